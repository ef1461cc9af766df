"""Everything that the actions change and the window draws."""

import time
from collections.abc import Callable

from lifescope.engine import create
from lifescope.engine.pattern import Pattern
from lifescope.engine.world import World
from lifescope.viewer.model.camera import Camera
from lifescope.viewer.model.player import Player
from lifescope.viewer.model.themes import THEMES
from lifescope.viewer.model.viewport import RASTER_MARGIN
from lifescope.viewer.model.worker import Report, Worker

_NOTICE_SECONDS = 2.0
_SMALL_SIDE = 64


class Model:
    def __init__(
        self, world: World, paused: bool, speed: float | None, notify: Callable[[], None]
    ) -> None:
        """`notify` asks for a new frame, from any thread."""
        self._start: Pattern = world.snapshot()
        self.worker = Worker(world, notify)
        self.report = self.worker.report
        self.player = Player(self.worker, speed or _pleasant_speed(self.report), not paused)
        self.camera = Camera()
        self.theme = THEMES[0]
        self.shows_grid = True
        self.shows_help = self.wants_to_quit = False
        self.failure = ""
        """Stays on screen until dismissed."""
        self.notice, self.notice_ends = "", 0.0
        self._last_frame: float | None = None

    def prepare_frame(self, now: float) -> bool:
        """Takes in the worker's news and moves the camera. Says whether to draw again soon."""
        before, self.report = self.report, self.worker.take_report()
        if self.report.name != before.name and self.report.topology.rect is None:
            self.camera.start_over()
        while self.worker.failures:
            self.failure = self.worker.failures.popleft()
            self.player.pause()
        if now >= self.notice_ends:
            self.notice = ""

        camera = self.camera
        camera.watch(self.report.subject, self.report.topology.rect is not None)
        camera.advance(1 / 60 if self._last_frame is None else min(now - self._last_frame, 0.25))
        self._last_frame = now if camera.moving else None
        view = camera.view.visible(RASTER_MARGIN)
        # Cut to the board, the request stays the same while a board that is all in sight is panned.
        board = self.report.topology.rect
        self.worker.look_at((board and view.overlap(board)) or view, camera.view.shift)
        return camera.moving

    def reset(self) -> None:
        self.player.pause()
        self.failure = ""
        self.worker.submit(lambda world: world.restore(self._start))

    def new_soup(self) -> None:
        def replace_cells(world: World) -> None:
            self._start = create.reseed(world)

        self.player.restart_clock()
        self.worker.submit(replace_cells)

    def toggle_following(self) -> None:
        self.camera.toggle_following()
        self._announce(
            "Keeping the pattern in sight" if self.camera.following else "The view stays put"
        )

    def toggle_grid(self) -> None:
        self.shows_grid = not self.shows_grid
        self._announce(f"Grid lines {'on' if self.shows_grid else 'off'}")

    def next_theme(self) -> None:
        self.theme = THEMES[(THEMES.index(self.theme) + 1) % len(THEMES)]

    def toggle_help(self) -> None:
        self.shows_help = not self.shows_help

    def cancel(self) -> None:
        if self.shows_help or self.failure:
            self.shows_help, self.failure = False, ""
        else:
            self.player.pause()

    def quit(self) -> None:
        self.wants_to_quit = True

    def _announce(self, text: str) -> None:
        self.notice, self.notice_ends = text, time.perf_counter() + _NOTICE_SECONDS


def _pleasant_speed(report: Report) -> float:
    """Slow enough to follow single cells, where they can be told apart."""
    subject = report.subject
    return 15 if subject is None or max(subject.width, subject.height) <= _SMALL_SIDE else 30
