"""The interface through which the viewer runs, draws and rewinds anything that is not a world.

`PythonModel` implements it for a user's step function, and `Recording` for a fixed array. A new
kind of model subclasses `Model`, and the window, the timeline and films then work with it.
"""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from lifescope.engine.formats.origin import Origin
from lifescope.engine.models.field import Field
from lifescope.engine.models.parameters import Parameter
from lifescope.engine.models.view import Index, View
from lifescope.engine.system.memory import Budget


class ModelSnapshot(Protocol):
    """A saved copy of a model's state at one generation, which only that model can interpret."""

    nbytes: int


@runtime_checkable
class Model(Protocol):
    """A simulation or an array that the viewer can step and draw.

    One thread at a time may use a model, but any thread may set its parameters through `values`.
    """

    name: str
    generation: int
    budget: Budget
    """The model's memory limit. The window keeps snapshots in up to a quarter of it."""
    parameters: Mapping[str, Parameter]
    """The slider range and initial value of each of the model's parameters, by name."""
    values: dict[str, float]
    """The present value of each parameter, which the next step will use."""
    measure_names: tuple[str, ...]
    first: ModelSnapshot | None
    """The model's snapshot of generation 0, or None if its state cannot be copied."""
    snapshot_error: str
    """The message that says why the model cannot take snapshots, or "" if it can."""
    length: int | None
    """The number of frames if the model is a `Recording`, and otherwise None.

    A recording's `generation` may be set freely.
    """
    origin: Origin | None = None
    """The file of data that the model shows, if it was opened from one."""
    view: View
    """The panels and layers that the model shows, and which of the layers are fixed."""

    def step(self) -> None:
        """Advance the model one generation, recording its parameters' values for `repeat_step`."""

    def repeat_step(self) -> None:
        """Redo a step that the model has taken before, with the parameter values it used then."""

    def fields(self) -> list[Field]:
        """Return the array of each of the view's layers, in the present generation."""

    def sample_fields(self, most: int) -> list[list[Field]]:
        """Return the layers' arrays in up to `most` frames, spread over the model's whole run.

        The list is empty unless the frames are known without stepping, as in a `Recording`.
        """
        return []

    def measure(self) -> list[float]:
        """Return the numbers that are plotted for the model now, in `measure_names` order."""

    def snapshot(self) -> ModelSnapshot | None:
        """Return a snapshot of the model's present state, or None if it cannot be copied."""

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        """Go back to a snapshot that this model took at `generation`."""

    def restored_afterwards(self) -> AbstractContextManager[None]:
        """Return a context manager that undoes the model's steps on exit.

        The steps stay if the model's state cannot be copied.
        """

    def can_paint(self, layer: int, field: Field) -> bool:
        """Return whether `field`, a layer's present array, is part of the model's state.

        `paint` may still refuse, as it does for a read-only array.
        """
        return False

    def paint(self, layer: int, cells: Index, values: Any) -> NDArray[Any]:
        """Set some cells of the layer that has this number, and return their old values.

        Raise `OptionError` if the layer cannot be painted in.
        """

    def checksum(self) -> Hashable:
        """Return a value that changes with the model's state, to notice changes by other code."""

    def shares_state_with(self, other: "Model") -> bool:
        """Return whether stepping this model may change the state of the model `other`."""
        return False
