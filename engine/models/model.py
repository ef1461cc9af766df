"""The interface through which the viewer runs, draws and rewinds anything that is not a world.

`PythonModel` implements it for a user's step function, and `Recording` for a fixed array. A new
kind of model subclasses `Model`, and the window, the timeline and films then work with it.
"""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.field import Field
from lifescope.engine.models.parameters import Parameter
from lifescope.engine.system.memory import Budget

Index = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The rows and the columns of some cells, which index an array as `values[index]`."""


class ModelSnapshot(Protocol):
    """A model's state at one generation. Only the model that took it knows what is inside."""

    nbytes: int


@runtime_checkable
class Model(Protocol):
    """A state that can be stepped and drawn.

    One thread at a time may use a model, except that any thread may change `values`.
    """

    name: str
    generation: int
    budget: Budget
    """The memory limit. The window keeps snapshots in up to a quarter of it."""
    parameters: Mapping[str, Parameter]
    """The range of each parameter's slider, by name."""
    values: dict[str, float]
    """The present value of each parameter, which the next step will use."""
    measure_names: tuple[str, ...]
    first: ModelSnapshot | None
    """The snapshot of generation 0, or None if the model cannot take snapshots."""
    snapshot_error: str
    """The message that says why `first` is None. It is empty for a model that can go back."""
    length: int | None
    """The number of frames in a recording, whose `generation` may be set freely; otherwise None."""
    can_be_painted: bool
    """Whether to offer the pen. `paint` may still refuse, as it does for a read-only array."""

    def step(self) -> None:
        """Advance one generation with the present parameters, and record those."""

    def repeat_step(self) -> None:
        """Take one step of the past again, with the parameters that it had then."""

    def field(self) -> Field:
        """Return the array to draw for the present generation."""

    def sample_fields(self, most: int) -> list[Field]:
        """Return arrays to draw from across the whole run, if they are known without stepping."""
        return []

    def measure(self) -> list[float]:
        """Return the present value of each measure, in the order of `measure_names`."""

    def snapshot(self) -> ModelSnapshot | None:
        """Save the present state, or return None if it cannot be copied."""

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        """Go back to a snapshot that this model took at `generation`."""

    def restored_afterwards(self) -> AbstractContextManager[None]:
        """Undo the steps that are taken inside the `with` block, if the state can be copied."""

    def paint(self, cells: Index, values: Any) -> NDArray[Any]:
        """Set some cells of the shown array and return their old values, or raise `OptionError`."""

    def checksum(self) -> Hashable:
        """Return a value that changes with the state, to notice changes made by other code."""

    def shares_state_with(self, other: "Model") -> bool:
        """Return whether stepping this model may change the other's state."""
        return False
