"""Gives a step function a traced copy of the model's state, and writes its changes back.

The result is as if numpy had run. An array that the step changed in place is overwritten, a dict or
dataclass that it changed keeps its identity, and a view that it returned is still a view.

The *parts* of a state are its arrays and containers, numbered in the order of `parts_in`. The
*results* are the arrays that the step computed, numbered after the parts.
"""

import copy
from collections.abc import Callable, Iterator, Sized
from itertools import combinations
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.tracing.guards import has_no_methods
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS, Storage, StorageView
from lifescope.engine.models.compiled.tracing.trace import Trace, can_trace

_MOST_PARTS = 200  # A state of many objects, such as agents, takes too long to copy.

_Maker = Callable[[list[Any]], Any]
"""A function that rebuilds a value which a step function made while it was being compiled.

It puts real arrays in place of the compiler's stand-ins. It takes one list, `Outcome.values`: the
arrays and containers in the model's state, followed by the arrays that the compiled step computed.
"""


class Changes(NamedTuple):
    """What one call of a step function returned, and what it changed in the model's state.

    Arrays and containers are given by their indices in the list `Outcome.values`.
    """

    returned: _Maker
    overwritten: list[tuple[int, int]]
    """A pair for each array that the step function changed in place.

    The pair is the indices in `Outcome.values` of the array and of its new values.
    """
    contents: list[tuple[int, _Maker]]
    """A pair for each dict, list or other container in the model's state.

    The pair is the container's index in the list `Outcome.values`, and a function that builds the
    contents that the step function left in it.
    """


class Outcome(NamedTuple):
    """A model's next generation, computed but not yet written into its state."""

    changes: Changes
    values: list[Any]
    """The arrays and containers in a model's state, then the arrays that its compiled step made.

    The former are in the order that `parts_in` gives.
    """

    def overwritten(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Return each array that the step function changed in place, with its new values."""
        return [(self.values[part], self.values[new]) for part, new in self.changes.overwritten]

    def write_back(self, copy_into: Callable[[NDArray[Any], NDArray[Any]], None]) -> Any:
        """Apply a traced step function's changes to the model's real state.

        Return what the function returned.
        """
        for array, new_values in self.overwritten():
            copy_into(array, new_values)
        for part, make_contents in self.changes.contents:
            parts.set_contents(self.values[part], *make_contents(self.values))
        return self.changes.returned(self.values)


class TracedState:
    """A copy of a model's state, which the compiler passes to one call of the step function.

    Each array in it is replaced by a *traced array*, a stand-in that records operations on it.
    """

    def __init__(self, state: Any, trace: Trace) -> None:
        self._trace = trace
        self.parts, self.form = parts_in(state)
        arrays = [part for part in self.parts if type(part) is np.ndarray]
        if any(parts.overlap(*pair) for pair in combinations(arrays, 2)):
            raise CannotTrace("two arrays in the state share memory")
        self.stand_ins = {
            id(part): trace.wrap(part, is_in_state=True) if can_trace(part) else copy.copy(part)
            for part in self.parts
        }
        """A dict of the compiler's stand-ins for the objects in a model's state, by their ids.

        An array's stand-in records the operations done on it. A dict, list or other container has a
        shallow copy as its stand-in.
        """
        self._storages = [self.stand_ins[id(array)].storage for array in arrays]
        if not all(one.is_in_c_order or one.size < SMALL_CELLS for one in self._storages):
            raise CannotTrace("the state is in Fortran order (np.ascontiguousarray gives C order)")
        for part in self.parts:
            if type(part) is not np.ndarray:
                parts.set_contents(self.stand_ins[id(part)], *self._traced(parts.contents_of(part)))
        self.value = self._traced(state)
        """The copy of the model's state, with traced arrays, to pass to the step function."""
        self.leaves: list[Any] = []
        """The arrays and numbers that the step function returned or left in the model's state."""
        self.can_repeat = False
        """Whether the code compiled from one call of a step function also suits later generations.

        For example, it does not if the function needed an array's values before it returned, as in
        `if a.any()`, since other values might lead to other operations.
        """

    def _traced(self, value: Any) -> Any:
        """Return a value with the model's arrays and containers in it replaced by traced copies."""
        if id(value) in self.stand_ins:
            return self.stand_ins[id(value)]
        if type(value) is dict:  # Only `contents_of` makes dicts and lists that are not parts.
            return {key: self._traced(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return getattr(value, "_make", type(value))([self._traced(item) for item in value])
        return value

    @property
    def changed(self) -> list[Storage]:
        """The traced arrays of the model's state that the step function may have changed in place.

        Each is given as its `Storage`, which holds its values.
        """
        return [storage for storage in self._storages if storage.is_changed]

    def finish(self, returned: Any) -> Outcome:
        """Compute the arrays that a step function returned or changed, in one compiled run.

        While the function ran, the compiler only recorded the operations that make those arrays.
        """
        self.leaves = list(leaves_of((returned, self.value)))
        arrays = [one for one in self.leaves if isinstance(one, np.ndarray)]
        views = [array for array in arrays if isinstance(array, StorageView)]
        new = [view.storage for view in views if view.storage.original is None]
        results = list(dict.fromkeys([*self.changed, *new]))
        self.can_repeat = (
            self._trace.guards.are_complete
            and not self._trace.plans
            and all(has_no_methods(type(part)) for part in self.parts)
            and bool(results)
            and all(storage.is_pending for storage in results)
            and all(isinstance(one, StorageView) and not one.storage.is_fixed for one in arrays)
        )
        self._trace.compute([storage.node for storage in results if storage.node])

        self._check_no_view_of_a_copy([*arrays, *(storage.exposed for storage in new)])
        values = [*self.parts, *(storage.array() for storage in results)]
        return Outcome(self._changes(returned, results), values)

    def _check_no_view_of_a_copy(self, arrays: list[Any]) -> None:
        """Raise `CannotTrace` if one of `arrays` views a temporary copy of a model's state array.

        `Storage.expose` makes such copies, for calls that are left to numpy.
        """
        plain = [array for array in arrays if type(array) is np.ndarray]
        for exposed in (storage.exposed for storage in self.changed):
            if exposed is not None and any(parts.overlap(exposed, array) for array in plain):
                raise CannotTrace("it returns a view of the state, made by a call left to numpy")

    def _changes(self, returned: Any, results: list[Storage]) -> Changes:
        stand_ins = list(self.stand_ins.values())
        named = [one.storage if isinstance(one, StorageView) else one for one in stand_ins]
        numbers = {id(one): number for number, one in enumerate(named)}
        result_numbers = {id(one): number for number, one in enumerate(results, len(named))}
        numbers = result_numbers | numbers
        return Changes(
            _maker(returned, numbers),
            [(numbers[id(storage)], result_numbers[id(storage)]) for storage in self.changed],
            [
                (number, _maker(parts.contents_of(one), numbers))
                for number, one in enumerate(named)
                if not isinstance(one, Storage)
            ],
        )


def _maker(value: Any, numbers: dict[int, int]) -> _Maker:
    """Return a function that rebuilds `value` with real arrays in place of compiler stand-ins.

    `value` is anything that a step function returned or left in the model's state. The returned
    function takes a list of the real arrays and of the state's containers. `numbers` gives the
    index in that list for each stand-in array (by the id of its `Storage`) and each copied
    container (by its own id).
    """
    if isinstance(value, StorageView):
        if value.storage.is_fixed:
            return _maker(value.computed(), numbers)
        cells, number = value.cells, numbers[id(value.storage)]
        return lambda values: cells.view_of(values[number])
    if id(value) in numbers:
        return itemgetter(numbers[id(value)])
    if isinstance(value, tuple) or type(value) is list:
        make, items = getattr(value, "_make", type(value)), [_maker(one, numbers) for one in value]
        return lambda values: make([item(values) for item in items])
    if type(value) is dict:
        make_items = _maker(list(value.items()), numbers)
        return lambda values: dict(make_items(values))
    if parts.is_constant(value) or isinstance(value, np.ndarray):
        return lambda _: value
    make_contents = _maker(parts.contents_of(value), numbers)

    def make_container(values: list[Any]) -> Any:
        container = copy.copy(value)
        parts.set_contents(container, *make_contents(values))
        return container

    return make_container


def parts_in(state: Any) -> tuple[list[Any], list[object]]:
    """Return the arrays and containers in a model's state, and a description of its structure.

    The description covers everything in the state but the values in the arrays.
    """
    found: list[Any] = []
    numbers: dict[int, int] = {}
    form: list[object] = []
    for value in _walk(state):
        if parts.is_constant(value):
            form.append((type(value), value, repr(value) if value == 0 else ""))  # -0.0 equals 0.0.
        elif isinstance(value, tuple):
            form.append((type(value), len(value)))
        elif id(value) in numbers:
            form.append(numbers[id(value)])
        else:
            numbers[id(value)] = len(found)
            found.append(value)
            form.append(_form_of(value))
            if len(found) > _MOST_PARTS:
                raise CannotTrace("the state has too many objects")
    return found, form


def _form_of(part: Any) -> object:
    if not isinstance(part, np.ndarray):
        return type(part), isinstance(part, Sized) and len(part)
    if not can_trace(part):
        is_plain = type(part) is np.ndarray
        what = f"an array of {part.dtype} in the shape {part.shape}"
        raise CannotTrace(f"the state holds {what if is_plain else 'a ' + type(part).__name__}")
    return part.shape, part.dtype, part.strides, part.flags.writeable


def leaves_of(value: Any) -> Iterator[Any]:
    """Yield the arrays, numbers, keys and attribute names in a model's state, in a fixed order."""
    return (one for one in _walk(value) if parts.is_constant(one) or isinstance(one, np.ndarray))


def _walk(value: Any) -> Iterator[Any]:
    """Yield a value and everything nested in it. Each container's contents are yielded once."""
    waiting, entered = [value], {}
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, tuple):
            waiting += part
        elif not (parts.is_constant(part) or isinstance(part, np.ndarray) or id(part) in entered):
            is_special = isinstance(part, set) or parts.is_random_generator(part)
            if is_special or parts.is_array(part) or not parts.is_container(part):
                kind = type(part).__name__
                what = (
                    "a GridKit grid in place of its data"
                    if kind.startswith("PyO3")
                    else f"a {kind}"
                )
                raise CannotTrace(f"the state holds {what}")
            entered[id(part)] = part
            items, attributes = parts.contents_of(part)
            waiting += *(items or ()), *attributes.items()
