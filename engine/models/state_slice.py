"""Works out which part of a state an array is, so that a layer can show that part of later states.

    state = {"f": np.zeros((9, 50, 50))}
    Layer(state["f"][0])     ─►     path ("f",), index (0, :, :)

A numpy view does not remember the index that made it, so the index is rebuilt from the view's
address and strides. It is accepted only if it gives the very same view again.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import data_arrays, parts
from lifescope.engine.models.field import FieldLayout, array_of, has_layout
from lifescope.engine.models.state_lookup import cells_of, is_same_view, items_of, pick
from lifescope.engine.system.errors import OptionError

_MOST_OBJECTS = 5000  # A search visits at most this many objects of a state, outermost first.


@dataclass(frozen=True)
class StateSlice:
    """A callable that takes a state, and returns one slice of one of its arrays."""

    path: tuple[Any, ...]
    """The keys, indices and attribute names that lead from a model's state to a sliced array."""
    index: tuple[int | slice, ...]
    axes: tuple[int, ...] | None = None
    """The order of axes with which to transpose an array's slice, or None for no transpose."""
    shape: tuple[int, ...] | None = None
    """The shape of a layer that is cut from a flattened array, or None for any other layer.

    It is (50, 50) for a layer that shows `state[:2500].reshape(50, 50)`.
    """
    layout: FieldLayout | None = None
    """The map position, orientation, name and units of a layer that is a slice of a model's array.

    It is None unless the user gave the layer as a GridKit grid or an xarray DataArray.
    """

    @classmethod
    def find(cls, given: Any, state: Any) -> "StateSlice | None":
        """Work out the lookup, such as `state["f"][0]`, that gets `given` from a model's state.

        `given` should be a view of one of the state's arrays. Return None if no lookup is found.
        """
        part = cells_of(given)
        if np.ndim(part) < 2:
            return None
        holders = [one for one in _arrays_in(state) if np.may_share_memory(one[1], part)]
        for path, whole in sorted(holders, key=lambda one: one[1].size):
            if np.ma.isMaskedArray(part) and not np.ma.isMaskedArray(whole):
                continue  # A slice of this array would lack the part's mask.
            for guess in (_as_slice, _as_reshaped):
                with suppress(ValueError, IndexError, OptionError):
                    if is_same_view((found := guess(part, whole))._cut_from(whole), part):
                        return replace(found, path=path)
        return None

    def describe(self) -> dict[str, Any]:
        """Return this description of a slice of a model's array as plain data, for a pickle."""
        return vars(self) | {"layout": self.layout and self.layout.describe()}

    @classmethod
    def from_description(cls, fields: dict[str, Any]) -> "StateSlice":
        layout = fields["layout"] and FieldLayout.from_description(fields["layout"])
        return replace(cls(**fields), layout=layout)

    def __call__(self, state: Any) -> Any:
        for key in self.path:
            state = pick(key, state)
        try:
            return self._cut_from(state)
        except (ValueError, IndexError):
            raise OptionError(
                f"a layer shows a slice of the state, which an array of shape {np.shape(state)} "
                "does not have",
                "give the layer a function of the state",
            ) from None

    def _cut_from(self, whole: Any) -> Any:
        # The compiler's traced arrays, whose `__class__` is ndarray, must not be converted. A
        # DataArray is sliced unconverted where possible, to keep its coordinates and date.
        is_plain = not (self.shape or self.axes) and data_arrays.is_data_array(whole)
        array: Any = whole if is_plain or whole.__class__ is np.ndarray else array_of(whole)
        if self.shape:
            return array.reshape(-1)[self.index].reshape(self.shape)
        return array[self.index].transpose(self.axes) if self.axes else array[self.index]


def _arrays_in(state: Any) -> Iterator[tuple[tuple[Any, ...], NDArray[Any]]]:
    """Yield a (path, array) pair for each array in `state`. The path is a tuple of keys."""
    waiting = deque[tuple[tuple[Any, ...], Any]]([((), state)])
    seen: dict[int, Any] = {}  # The objects are kept, so that no other can take their ids.
    while waiting and len(seen) < _MOST_OBJECTS:
        path, thing = waiting.popleft()
        if id(thing) in seen or parts.is_constant(thing) or parts.is_never_copied(thing):
            continue
        seen[id(thing)] = thing
        if isinstance(thing, np.ndarray) and (thing.dtype.names or thing.dtype.kind == "c"):
            items = {name: pick(name, thing) for name in thing.dtype.names or ("real", "imag")}
        elif has_layout(thing) or parts.is_array(thing):
            if np.ndim(cells := cells_of(thing)) and np.size(cells):
                yield path, cells
            continue
        else:
            items = items_of(thing)
        waiting += (((*path, key), item) for key, item in islice(items.items(), _MOST_OBJECTS))


def _as_slice(part: NDArray[Any], whole: NDArray[Any]) -> StateSlice:
    """Guess the slices and the transpose that give the numpy view `part` from the array `whole`."""
    first = _position_of(part, whole)
    index: list[int | slice] = list(first)
    sources: list[int] = []
    for axis, length in enumerate(part.shape):
        if length == 1:
            # An axis of length 1 has no second cell to locate, so it is matched by its stride.
            source, step = whole.strides.index(part.strides[axis]), 1
        else:
            second = _position_of(part[(slice(None),) * axis + (slice(1, None),)], whole)
            source = int(np.flatnonzero(np.subtract(second, first))[0])
            step = second[source] - first[source]
        index[source] = _slice_of(first[source], step, length, whole.shape[source])
        sources.append(source)
    axes = tuple(sorted(sources).index(one) for one in sources)
    return StateSlice((), tuple(index), None if sources == sorted(sources) else axes)


def _as_reshaped(part: NDArray[Any], whole: NDArray[Any]) -> StateSlice:
    """Guess the slice of the flattened `whole` that `part` is, as in a solver's state vector."""
    flat = whole.reshape(-1)
    (start,), step = _position_of(part, flat), part.strides[-1] // (flat.strides[0] or 1)
    return StateSlice((), (slice(start, start + step * part.size, step),), shape=part.shape)


def _slice_of(start: int, step: int, count: int, length: int) -> slice:
    """Return the slice that takes `count` cells from an axis of `length` cells.

    An end that is nearer to the last cell is counted from there, as in `[1:-1]`, so that the slice
    still suits the array if a reset of the model gives it another size.
    """
    ends = start, start + step * count
    first, stop = (
        None if not 0 <= end < length else end - length if 2 * end > length else end for end in ends
    )
    return slice(first, stop, step)


def _position_of(part: NDArray[Any], whole: NDArray[Any]) -> list[int]:
    """Return the index in `whole` of the first cell of `part`, which shares its memory."""
    sides = list(zip(whole.shape, whole.strides, strict=True))
    lowest = whole.ctypes.data + sum((length - 1) * min(stride, 0) for length, stride in sides)
    rest, position = part.ctypes.data - lowest, [0] * whole.ndim
    for axis, (length, stride) in sorted(enumerate(sides), key=lambda one: -abs(one[1][1])):
        if length > 1 and stride:
            steps, rest = divmod(rest, abs(stride))
            position[axis] = steps if stride > 0 else length - 1 - steps
    return position
