"""The document of a simulation or an array, whose errors are those of the user's own code."""

import logging
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lifescope.engine.models.model import Model
from lifescope.engine.system.errors import LifescopeError, printable
from lifescope.viewer.document.content import ReportRequest
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.painter import Painter
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.simulation_report import SimulationReport
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.view.colours import Colours

_SILENT_SECONDS = 2


class SimulationDocument(Document):
    content: ModelContent
    report: SimulationReport
    worker: Worker[ModelContent, SimulationReport]

    def __init__(
        self,
        model: Model,
        colours: Colours,
        services: Services,
        on_failure: Callable[[Exception], object],
    ) -> None:
        content = ModelContent(model, services)
        super().__init__(content, content.report(ReportRequest(colours=colours)), services)
        self.is_from_script = True
        self.colours = self._given_colours = colours
        self.tools = self.painter = Painter(
            self.worker, services.messages, lambda: self.camera.view.scale
        )
        self.parameters, self.values = model.parameters, model.values
        """The sliders change `values` directly, so that a slow step does not hold them up."""
        self.has_measures = bool(model.measure_names)
        self.can_be_painted = model.can_be_painted
        self.pointed: tuple[int, int] | None = None
        self._on_failure = on_failure
        # numpy's handling of overflow and the like is set for each thread.
        handling = np.geterr()
        self.worker.submit(lambda _: np.seterr(**handling))
        if model.snapshot_error:
            services.messages.say(printable(model.snapshot_error), 8)

    def shows(self, subject: object) -> bool:
        # Running `show(array, step=f)` again makes another model of the same array.
        model = self.content.model
        return isinstance(subject, Model) and (subject is model or model.shares_state_with(subject))

    def set_limits(self, low: float | None, high: float | None) -> None:
        """None leaves that one as it is."""
        colours = self.colours
        vmin, vmax = colours.vmin if low is None else low, colours.vmax if high is None else high
        self.colours = replace(colours, vmin=vmin, vmax=vmax)

    def reset_limits(self) -> None:
        """Those that were not given start afresh, as after a model has blown up."""
        self.colours = self._given_colours
        self.worker.submit(ModelContent.refit_limits)

    def _asking_for(self, wanted: ReportRequest) -> ReportRequest:
        is_still = not (self.player.is_moving or self.camera.moving)
        return replace(wanted, is_still=is_still, pointed=self.pointed)

    def _wait_for(self, job: threading.Event) -> None:
        """A step that never ends would otherwise hold up every later cell of a notebook."""
        try:
            if not job.wait(_SILENT_SECONDS):
                logging.getLogger("lifescope").warning(
                    "lifescope: waiting for the step of %s to end; an interrupt breaks it off",
                    printable(self.latest.name),
                )
                job.wait()
        except KeyboardInterrupt:
            self.content.timeline.interrupter.interrupt(_SILENT_SECONDS)
            raise

    def close(self, discard: bool, patience: float | None = None) -> None:
        if (patience is None or self.saves_under_way) and not self.worker.close(_SILENT_SECONDS):
            awaited = "a file to be written" if self.saves_under_way else "the step to end"
            logging.getLogger("lifescope").warning("lifescope: waiting for %s", awaited)
        super().close(discard, patience)

    def fail(self, error: Exception) -> None:
        self._on_failure(error)
        super().fail(error)

    def _describe(self, error: Exception) -> str:
        if isinstance(error, LifescopeError):
            return str(error)
        # The first frame that is not ours is the user's function, whatever it went on to call.
        frames = traceback.walk_tb(error.__traceback__)
        theirs = (
            f" in {frame.f_code.co_name} ({Path(frame.f_code.co_filename).name}, line {line})"
            for frame, line in frames
            if not frame.f_globals.get("__name__", "").startswith("lifescope.")
        )
        return printable(f"{type(error).__name__}{next(theirs, '')}: {error}"[:500])
