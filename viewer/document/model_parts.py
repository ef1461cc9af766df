"""The helper objects of a tab that shows a user's grid model.

They hold the model's parameters and its colour range, and guard the calls to the user's code.
Painting on the model's array is handled elsewhere, by `Painter`.
"""

import logging
import threading
from collections import UserDict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from lifescope.engine.models.model import Model
from lifescope.engine.system import waits
from lifescope.engine.system.errors import printable
from lifescope.engine.system.interrupt import Interrupter
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.tools import Cell
from lifescope.viewer.document.worker import Worker

if TYPE_CHECKING:
    from lifescope.viewer.document.document import Document

_SILENT_SECONDS = 2  # A longer wait for the user's code is explained with a warning.


class _ChosenValues(UserDict[str, Any]):
    """A model's parameter values, through which the window's controls read and set them."""

    def __init__(self, model: Model) -> None:
        self.data, self._model = model.values, model

    def __setitem__(self, name: str, value: Any) -> None:
        self._model.choose_value(name, value)


class Parameters:
    """The data of the Model panel: a model's parameters and seed, and the names of its plots."""

    def __init__(self, model: Model) -> None:
        self.ranges, self.step_names = model.parameters, model.step_names
        self.values = _ChosenValues(model)
        """The parameters' values. Sliders set them at once, so a slow step cannot delay them."""
        self.measure_names, self.uses_rng = model.measure_names, model.uses_rng
        self._model = model

    @property
    def setup_values(self) -> Mapping[str, Any]:
        """The value that each parameter of the model's `setup` function had at the last Reset."""
        return self._model.record.setup_values

    @property
    def seed(self) -> int:
        return self._model.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._model.choose_seed(seed)


class ArrayView:
    """The viewer's state for a model's layers: their settings, and the cell under the pointer."""

    def __init__(self, document: "Document") -> None:
        self.pointed: Cell | None = None
        """The cell under the pointer. The model's next `Report` will hold that cell's value."""
        self._document = document

    def set_limits(self, low: float | None, high: float | None, layer: int = 0) -> None:
        """Set the numbers at the ends of a layer's colour scale. None leaves an end as it is."""
        ends = {"vmin": low, "vmax": high}
        self._change(layer, **{name: end for name, end in ends.items() if end is not None})

    def reset_limits(self, layer: int = 0) -> None:
        """Reset the ends of a layer's colour scale to the `vmin` and `vmax` that it was given.

        An end that was not given is fitted afresh to the array's numbers. Between resets such an
        end only moves outwards, which leaves the colour scale useless after a model has blown up.
        """
        self._change(layer, vmin=None, vmax=None)
        self._document.worker.submit(lambda content: content.refit_limits(layer))

    def set_opacity(self, opacity: float, layer: int) -> None:
        self._change(layer, opacity=min(max(opacity, 0.0), 1.0))

    def set_visible(self, is_visible: bool, layer: int) -> None:
        self._change(layer, is_visible=is_visible)

    def _change(self, layer: int, **settings: object) -> None:
        self._document.colours = self._document.colours.with_change(layer, **settings)


class UserCode:
    """A guard round a model's user-written functions, which may fail or hang on another thread.

    It passes their errors on to the user's script or notebook, and lets Ctrl-C stop one that hangs.
    """

    def __init__(
        self,
        worker: Worker[ModelContent],
        interrupter: Interrupter,
        on_failure: Callable[[Exception], object],
    ) -> None:
        self.on_failure = on_failure
        """The callback that passes a model's error on to the user's script or notebook."""
        self._worker, self._interrupter = worker, interrupter
        # numpy's handling of overflow and the like is set for each thread, so copy the user's.
        handling = np.geterr()
        worker.submit(lambda _: np.seterr(**handling))

    def wait_for(self, event: threading.Event) -> None:
        """Wait until the worker thread sets `event`; let Ctrl-C break off the model's step.

        A step function that never returns would otherwise hold up every later cell of a notebook.
        """
        try:
            if not waits.wait_for(event.wait, _SILENT_SECONDS):
                logging.getLogger("lifescope").warning(
                    "lifescope: waiting for the step of %s to end; interrupt to stop it",
                    printable(self._worker.report.name),
                )
                waits.wait_for(event.wait)
        except KeyboardInterrupt:
            self._interrupter.interrupt(_SILENT_SECONDS)
            raise

    def warn_if_slow_to_close(self, is_saving: bool) -> None:
        """Tell the worker thread to end, and if that is slow, log what the thread is busy with."""
        if not self._worker.close(_SILENT_SECONDS):
            awaited = "a file to be written" if is_saving else "the step to end"
            logging.getLogger("lifescope").warning("lifescope: waiting for %s", awaited)
