"""The model for an array that is only shown: a still picture, or a film that loops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from lifescope.engine.grid.arrays import is_grid
from lifescope.engine.models import data_arrays
from lifescope.engine.models.field import CHANNELS, Field, array_of, is_colour
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.models.view import Index, View
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.system.memory import Budget

_ARRAY_ATTRIBUTES = "shape", "__array__", "__array_interface__"


@dataclass
class _EmptySnapshot:
    """The saved state of an array that is played as a film, for going back to a generation.

    Nothing need be saved, since the generation number alone says which frame to show.
    """

    nbytes: int = 0


class Recording(Model):
    """A model that plays an array as a looping film: generation n is frame `n % length`.

    The array is never modified.
    """

    length: int

    def __init__(self, thing: Any, is_film: bool | None, view: object = None) -> None:
        """Make a model that shows an array, as a film if `is_film` is true and else as a picture.

        If `is_film` is None, the shape decides: a last axis of 3 or 4 is colour, and any other
        third axis longer than 1 makes a film. `view` is as for a `Simulation` whose state is
        the present frame.
        """
        is_array = any(hasattr(thing, name) for name in _ARRAY_ATTRIBUTES)
        if not (is_array or isinstance(thing, list | tuple)):
            raise OptionError(
                f"{describe_value(thing)} is not a world, a simulation or an array; "
                "make one with load, from_array or Simulation"
            )
        if data_arrays.is_data_array(thing):
            time = data_arrays.time_dimension(thing)
            # A lazy array is computed once here, and not again whenever a frame is drawn.
            thing = thing.compute() if time is None else thing.compute().transpose(time, ...)
            is_film = True if is_film is None and time is not None else is_film
        array = array_of(thing)
        if is_film is None:
            is_film = array.ndim > 2 and not is_colour(array) and array.shape[2:] != (1,)
        has_frames = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in CHANNELS)
        if not array.size or not (has_frames if is_film else array.ndim in (2, 3)):
            wanted = "(time, row, column)" if is_film else "(row, column)"
            raise OptionError(
                f"the array's shape is {array.shape}; it must be {wanted}, "
                "with perhaps a last axis of 3 or 4 colours"
            )
        # A plain array would not have the coordinates, or a grid's nodata value.
        one_frame = thing[0] if is_film and isinstance(thing, list | tuple) else thing
        frames = thing if is_grid(one_frame) or data_arrays.is_data_array(one_frame) else array
        self._frames = frames if is_film else [frames]
        self.length = len(self._frames)
        name = getattr(thing, "name", None)
        self.name = name if isinstance(name, str) else "film" if is_film else "array"
        self.generation = 0
        self.budget = Budget.of()
        self.parameters, self.values, self.measure_names = {}, {}, ()
        self.first, self.snapshot_error = _EmptySnapshot(), ""
        self.view = View(view, self._frames[0])

    def step(self) -> None:
        self.generation += 1

    def repeat_step(self) -> None:
        self.step()

    def fields(self) -> list[Field]:
        return self.view.fields(self._frames[self.generation % self.length])

    def sample_fields(self, most: int) -> list[list[Field]]:
        numbers = {(self.length - 1) * step // (most - 1) for step in range(most)}
        return [self.view.fields(self._frames[number]) for number in numbers]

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

    def checksum(self) -> None:
        return None
