"""One open world or simulation, as the window's thread sees it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from lifescope.viewer.document.content import Content, ReportRequest
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.player import Player, WorkerClock
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Tools
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.view.camera import Camera
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import RASTER_MARGIN

_SMALL_SIDE = 64


class Document(ABC):
    """It keeps its world for life: opening another makes another document."""

    tools: Tools

    def __init__(self, content: Content[Any], report: Report, services: Services) -> None:
        """`report` is the first, taken where `content` was made."""
        self.content = content
        """For jobs alone to look inside."""
        self.is_from_script = False
        """Whether `show` was given its world, and so hands it back."""
        self.colours = Colours()
        """Those that `show` was given for it."""
        self.is_visible = True
        self.has_been_seen = False
        self.saves_under_way = 0
        self.report = report
        """The one that is being drawn."""
        self.shown: Drawable = report
        """`report` with the theme's trails added."""
        self.worker: Worker[Any, Any] = Worker(content, report, services, self.fail)
        # Side by side, `camera` and `player` are the ones that all share.
        self.own_camera = self.camera = Camera()
        self.own_player = self.player = Player(WorkerClock(self.worker), _pleasant_speed(report))
        self._services = services
        self._waits = 0

    @property
    def latest(self) -> Report:
        """For decisions. It may be ahead of what is drawn."""
        report: Report = self.worker.report
        return report

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing in it to lose."""
        return False

    @property
    def state_colours(self) -> Colours:
        """For the scene to give to a raster of states."""
        return Colours()

    @abstractmethod
    def shows(self, subject: object) -> bool:
        """Whether it would step what a document of that would."""

    def take_report(self) -> None:
        before, self.report = self.report, self.worker.take_report()
        if self.report.lattice != before.lattice:
            self.camera.start_over()

    def _as_drawn(self, theme: Theme) -> Drawable:
        return self.report

    def prepare_frame(self, theme: Theme, has_plot: bool) -> None:
        """Once the camera has moved."""
        self.has_been_seen = True
        report, view = self.report, self.camera.view
        self.shown = self._as_drawn(theme)
        cells = report.lattice.cells_under(view.visible(RASTER_MARGIN))
        # Cut to the board, the request stays the same while a board that is all in sight is panned.
        board = report.topology.rect
        cells = (board and cells.overlap(board)) or cells
        wanted = ReportRequest(cells, view.shift, has_plot, theme=theme, colours=self.colours)
        self.worker.request_report(self._asking_for(wanted))

    @abstractmethod
    def _asking_for(self, wanted: ReportRequest) -> ReportRequest:
        """With whatever only this kind of document needs."""

    def set_visible(self, is_visible: bool) -> None:
        """Out of sight it does nothing but finish the jobs that it was given."""
        if is_visible == self.is_visible:
            return
        self.is_visible = is_visible
        self.worker.suspend(not is_visible)
        if not is_visible:
            self.own_player.set_aside()
            self.own_camera.held.clear()
            self.tools.release()
            self.worker.submit(lambda content: content.trim())

    def set_open(self, is_open: bool) -> None:
        """Closing its tab gives up unsaved edits, until the tab is reopened."""

        def job(content: Content[Any]) -> None:
            content.is_open = is_open
            self._services.memory.forget(content)

        if not is_open:
            self.own_player.abort()
        self.worker.submit(job)

    @property
    def is_still(self) -> bool:
        """Whether nothing that could change it is under way."""
        return self.worker.pending == self._waits and not self.player.is_moving

    def pause_then(self, then: Callable[[], object]) -> None:
        """Pauses, and calls `then` once `latest` is sure to stay true until the next input."""

        def check(_: object) -> None:
            self._waits -= 1
            if self.is_still:
                then()
            else:
                self.pause_then(then)

        self.player.pause()
        self._waits += 1
        self.worker.submit_holding_input(lambda _: None, check, check)

    def submit_save(self, job: Callable[[Any], object]) -> None:
        """For a job that closing is to wait for, however long it takes."""

        def ended(error: Exception | None) -> None:
            self.saves_under_way -= 1
            if error:
                self.fail(error)

        self.saves_under_way += 1
        self.worker.submit(job, lambda _: ended(None), ended)

    def lend_content(self) -> Callable[[], None]:
        """Keeps the worker off the world, for other code to use, until the answer is called."""
        lent, returned = threading.Event(), threading.Event()

        def wait(content: Content[Any]) -> None:
            with content.lent():
                lent.set()
                returned.wait()

        self.worker.halt(steps_too=True)
        try:
            self.worker.submit(wait)
            self._wait_for(lent)
        except BaseException:  # An interrupt, which leaves nobody to give the world back.
            returned.set()
            raise
        return returned.set

    def _wait_for(self, job: threading.Event) -> None:
        job.wait()

    def fail(self, error: Exception) -> None:
        self.player.pause()
        is_only_one_seen = self.is_visible and self.player is self.own_player
        where = "" if is_only_one_seen else f"{self.latest.name}: "
        self._services.messages.fail(where + self._describe(error))

    def _describe(self, error: Exception) -> str:
        return describe_error(error)

    def close(self, discard: bool, patience: float | None = None) -> None:
        """Waits `patience` seconds at most for the worker, unless it is saving."""
        self.worker.close(None if self.saves_under_way else patience)
        self.content.close(discard)


def _pleasant_speed(report: Report) -> float:
    """Slow enough to follow single cells, where they can be told apart."""
    subject = report.subject
    return 15 if subject is None or max(subject.width, subject.height) <= _SMALL_SIDE else 30
