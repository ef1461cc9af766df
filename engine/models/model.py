"""The interface through which the viewer runs, draws and rewinds anything that is not a world.

`PythonModel` implements it for a user's step function, and `Recording` for a fixed array. A new
kind of model subclasses `Model`, and the window, the timeline and films then work with it.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.origin import Origin
from lifescope.engine.models.field import Field
from lifescope.engine.models.measures import Columns
from lifescope.engine.models.parameters import Parameter
from lifescope.engine.models.run_record import Patch, RunRecord
from lifescope.engine.models.view import Index, View
from lifescope.engine.system.memory import Budget


class ModelSnapshot(Protocol):
    """A saved copy of a model's state at one generation, which only that model can interpret."""

    nbytes: int


@runtime_checkable
class Model(Protocol):
    """A simulation or an array that the viewer can step and draw.

    One thread at a time may use a model, but any thread may set its `values` and its `seed`.
    """

    name: str
    generation: int
    budget: Budget
    """The model's memory limit.

    Snapshots may take a quarter of it, and so may the table of the user's statistics (measures).
    """
    parameters: Mapping[str, Parameter]
    """The kind, the range and the initial value of each of the model's parameters, by name."""
    values: dict[str, Any]
    """The present value of each parameter, which the next step will use."""
    step_names: tuple[str, ...] = ()
    """The names of the model's parameters that the user's `step` function takes.

    The others go only to the user's `setup` function, which makes the starting state.
    """
    seed: int = 0
    measure_names: tuple[str, ...]
    """The name of each measure, which is a user's statistic of the model's state.

    A measure has one plot, and gives one or more numbers for each generation.
    """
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
    """The panels and layers that the model shows, and which layers' arrays no step changes."""

    @property
    def record(self) -> RunRecord:
        """The history of the model's present run, for a replay. A `Recording` has an empty one."""
        return RunRecord()

    @property
    def uses_rng(self) -> bool:
        """Whether the model's steps or its first state may depend on `seed`."""
        return False

    @property
    def has_setup(self) -> bool:
        """Whether the user gave a `setup` function, which makes the simulation's starting state."""
        return False

    def step(self) -> None:
        """Advance the model one generation with its present parameters.

        If the model has been rewound, its history of later generations is discarded.
        """

    def repeat_step(self) -> None:
        """Replay one generation of a rewound model, with the parameters and seed that it had then.

        Any cells that the user painted in that generation are painted again. At the end of the
        run's recorded history, this is the same as `step`.
        """

    def reset_keeping_edits(self) -> None:
        """Start a new run that keeps the user's edits of generation 0, as the window's Reset does.

        The edits are the cells painted with the pen and, unless the user's `setup` function makes a
        new state, any change that the user's code made before the first step.
        """
        self.generation = 0

    def warn_of_unrestored_variable(self) -> None:
        """After a model is rewound, warn once if its steps change a variable outside its state."""
        return

    def rewind(self) -> None:
        """Go back to the start of the model's present run, keeping its history for a replay."""
        self.generation = 0

    def fields(self) -> list[Field]:
        """Return the array that each of the model's layers shows in the present generation."""

    def sample_fields(self, most: int) -> list[list[Field]]:
        """Return the layers' arrays in up to `most` frames, spread over the model's whole run.

        The list is empty unless the frames are known without stepping, as in a `Recording`.
        """
        return []

    def measure(self) -> list[float]:
        """Compute the user's statistics (measures) of the present state. Record and return them."""

    def measured(self) -> Columns:
        """Return the user's statistics (measures) of the run so far, as a dict of table columns.

        Generations after the present one are left out.
        """
        return {"generation": np.arange(self.generation + 1)}

    def snapshot(self) -> ModelSnapshot | None:
        """Return a snapshot of the model's present state, or None if it cannot be copied."""

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        """Go back to a snapshot that this model took at `generation`."""

    def bookmark(self) -> Callable[[], None] | None:
        """Return a function that puts the model's state and history back as they are now.

        The function works even after a reset. Return None if the model's state cannot be copied.
        """
        return None

    def restored_afterwards(self) -> AbstractContextManager[None]:
        """Return a context manager that, on exit, undoes the steps that the model took inside it.

        The run's history is put back too. Nothing is undone if the model's state cannot be copied.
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

    def watch_state(self) -> None:
        """Remember a checksum of the state, before handing the model to the user's code."""
        return

    def record_outside_changes(self) -> None:
        """If the user's code has changed the model, discard its history of later generations.

        The change may be to the state since `watch_state` was called, or to a parameter or the
        seed. A model has such history only after a rewind.
        """
        return

    def choose_value(self, name: str, value: Any) -> None:
        """Set a model's parameter from a control in the window. Any thread may call this.

        Unlike a change by the user's code, it keeps a rewound run's history of later generations.
        """
        self.values[name] = value

    def choose_seed(self, seed: int) -> None:
        """Set a model's random seed from a control in the window. Any thread may call this.

        Unlike a change by the user's code, it keeps a rewound run's history of later generations.
        """
        self.seed = seed

    def unsaved_paint(self) -> tuple[int, Patch] | None:
        """Return the latest cells that the user painted and has not saved, with their generation.

        Return None if all painted cells have been saved to a file.
        """
        return None

    def shares_state_with(self, other: "Model") -> bool:
        """Return whether stepping this model may change the state of the model `other`."""
        return False
