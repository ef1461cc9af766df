"""The model for an array that is only shown: a still picture, or a film that loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from lifescope.engine.models import data_arrays
from lifescope.engine.models.field import CHANNELS, Field, array_of, has_layout
from lifescope.engine.models.frame_series import FrameSeries, is_lazy
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.models.view import Index, View
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.system.memory import Budget

_ARRAY_ATTRIBUTES = "shape", "__array__", "__array_interface__"
_MOST_SAMPLED_BYTES = 128 << 20  # At most this is read from disk to find a film's colour limits.


@dataclass
class _EmptySnapshot:
    """The snapshot of a model that only plays an array as a film.

    It is empty, since the generation number alone says which frame to show.
    """

    nbytes: int = 0


class Recording(Model):
    """A model that plays an array as a looping film: generation n is frame `n % length`.

    The array is never modified. One that is not in memory is read a frame at a time.
    """

    length: int

    def __init__(self, thing: Any, is_film: bool | None, view: object = None) -> None:
        """Make a model that shows an array, as a film if `is_film` is true and else as a picture.

        If `is_film` is None, the shape decides. `thing` may also be a `FrameSeries`. `view` is as
        for a `Simulation` whose state is the present frame.
        """
        if isinstance(thing, FrameSeries):
            self._frames = thing
        else:
            self._frames, is_film = _frames_of(thing, is_film)
        self.length = self._frames.length
        # The name of a dask array is a hash.
        name = None if hasattr(thing, "dask") else getattr(thing, "name", None)
        self.name = name if isinstance(name, str) else "film" if is_film else "array"
        self.generation = 0
        self.budget = Budget.of()
        self.parameters, self.values, self.measure_names = {}, {}, ()
        self.first, self.snapshot_error = _EmptySnapshot(), ""
        self.view = View(view, self._frames.read(0))

    def step(self) -> None:
        self.generation += 1

    def repeat_step(self) -> None:
        self.step()

    def fields(self) -> list[Field]:
        return self.view.fields(self._frames.read(self.generation % self.length))

    def sample_fields(self, most: int) -> list[list[Field]]:
        most_bytes = min(_MOST_SAMPLED_BYTES, self.budget.limit // 4)
        numbers = self._frames.sample_numbers(most, most_bytes)
        return [self.view.fields(self._frames.read(number)) for number in numbers]

    def measure(self) -> list[float]:
        return []

    def snapshot(self) -> ModelSnapshot:
        return _EmptySnapshot()

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        self.generation = generation

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        generation = self.generation
        try:
            yield
        finally:
            self.generation = generation

    def paint(self, layer: int, cells: Index, values: Any) -> NoReturn:
        raise OptionError(
            "the pen cannot paint in an array that has no step function; pass step= to show"
        )


def _frames_of(thing: Any, is_film: bool | None) -> tuple[FrameSeries, bool]:
    """Split an array-like into frames to show, and say whether it is a film or a still picture."""
    is_array = any(hasattr(thing, name) for name in _ARRAY_ATTRIBUTES)
    if not (is_array or isinstance(thing, list | tuple)):
        raise OptionError(
            f"{describe_value(thing)} is not a world, a simulation or an array; "
            "make one with load, from_array or Simulation"
        )
    if data_arrays.is_data_array(thing) and (time := data_arrays.time_dimension(thing)) is not None:
        thing = thing.transpose(time, ...)
        is_film = True if is_film is None else is_film
    if is_lazy(thing):
        is_film = has_time_axis(thing.shape, is_film)
        return FrameSeries.of(thing if is_film else [thing.compute()]), is_film
    array = array_of(thing)
    is_film = has_time_axis(array.shape, is_film)
    # Grids and DataArrays stay unconverted, to keep their coordinates and nodata value.
    one_frame = thing[0] if is_film and isinstance(thing, list | tuple) else thing
    frames = thing if has_layout(one_frame) else array
    return FrameSeries.of(frames if is_film else [frames]), is_film


def has_time_axis(shape: tuple[int, ...], is_film: bool | None) -> bool:
    """Return whether an array of this shape is a film, or refuse a shape that cannot be shown.

    `is_film` is the user's choice. If it is None, a last axis of 3 or 4 is colour, and any other
    third axis longer than 1 makes a film.
    """
    if is_film is None:
        is_film = len(shape) > 3 or (len(shape) == 3 and shape[2] not in (1, *CHANNELS))
    has_frames = len(shape) == 3 or (len(shape) == 4 and shape[3] in CHANNELS)
    if not all(shape) or not (has_frames if is_film else len(shape) in (2, 3)):
        wanted = "(time, row, column)" if is_film else "(row, column)"
        raise OptionError(
            f"the array's shape is {shape}; it must be {wanted}, "
            "with perhaps a last axis of 3 or 4 colours"
        )
    return is_film
