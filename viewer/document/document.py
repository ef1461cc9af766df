"""One open world or simulation, as the window's thread sees it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from lifescope.viewer.document.clock import OwnClock
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.document.live import Live, Wanted
from lifescope.viewer.document.player import Player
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

    def __init__(self, live: Live[Any], report: Report, services: Services) -> None:
        """`report` is the first, taken where `live` was made."""
        self.live = live
        """For jobs alone to look inside."""
        self.is_from_script = False
        """Whether `show` was given its world, and so hands it back."""
        self.colours = Colours()
        """Those that `show` was given for it."""
        self.is_in_sight = True
        self.has_been_seen = False
        self.saves_under_way = 0
        self.report = report
        """The one that is being drawn."""
        self.shown: Drawable = report
        """`report` with the theme's trails added."""
        self.worker: Worker[Any, Any] = Worker(live, report, services, self.fail)
        # Side by side, `camera` and `player` are the ones that all share.
        self.own_camera = self.camera = Camera()
        self.own_player = self.player = Player(OwnClock(self.worker), _pleasant_speed(report))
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
        wanted = Wanted(cells, view.shift, has_plot, theme=theme, colours=self.colours)
        self.worker.want(self._asking_for(wanted))

    @abstractmethod
    def _asking_for(self, wanted: Wanted) -> Wanted:
        """With whatever only this kind of document needs."""

    def set_in_sight(self, is_in_sight: bool) -> None:
        """Out of sight it does nothing but finish the jobs that it was given."""
        if is_in_sight == self.is_in_sight:
            return
        self.is_in_sight = is_in_sight
        self.worker.suspend(not is_in_sight)
        if not is_in_sight:
            self.own_player.set_aside()
            self.own_camera.held.clear()
            self.tools.release()
            self.worker.submit(lambda live: live.trim())

    def set_open(self, is_open: bool) -> None:
        """Closing its tab gives up unsaved edits, until the tab is reopened."""

        def job(live: Live[Any]) -> None:
            live.is_open = is_open
            self._services.memory.forget(live)

        if not is_open:
            self.own_player.abort()
        self.worker.submit(job)

    @property
    def is_still(self) -> bool:
        """Whether nothing that could change it is under way."""
        return self.worker.pending == self._waits and not self.player.is_moving

    def stand_still(self, then: Callable[[], object]) -> None:
        """Pauses, and calls `then` once `latest` is sure to stay true until the next input."""

        def check(_: object) -> None:
            self._waits -= 1
            if self.is_still:
                then()
            else:
                self.stand_still(then)

        self.player.pause()
        self._waits += 1
        self.worker.decide(lambda _: None, check, check)

    def save_in_turn(self, job: Callable[[Any], object]) -> None:
        """For a job that closing is to wait for, however long it takes."""

        def ended(error: Exception | None) -> None:
            self.saves_under_way -= 1
            if error:
                self.fail(error)

        self.saves_under_way += 1
        self.worker.submit(job, lambda _: ended(None), ended)

    def lend_world(self) -> Callable[[], None]:
        """Keeps the worker off the world, for other code to use, until the answer is called."""
        lent, returned = threading.Event(), threading.Event()

        def wait(live: Live[Any]) -> None:
            with live.lent():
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
        is_only_one_seen = self.is_in_sight and self.player is self.own_player
        where = "" if is_only_one_seen else f"{self.latest.name}: "
        self._services.messages.fail(where + self._describe(error))

    def _describe(self, error: Exception) -> str:
        return describe_error(error)

    def close(self, discard: bool, patience: float | None = None) -> None:
        """Waits `patience` seconds at most for the worker, unless it is saving."""
        self.worker.close(None if self.saves_under_way else patience)
        self.live.close(discard)


def _pleasant_speed(report: Report) -> float:
    """Slow enough to follow single cells, where they can be told apart."""
    subject = report.subject
    return 15 if subject is None or max(subject.width, subject.height) <= _SMALL_SIDE else 30
