"""The one thread that touches the world while the window is open."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from lifescope.engine.cells.raster import BLANK, Raster
from lifescope.engine.choose import Request
from lifescope.engine.errors import LifescopeError
from lifescope.engine.geometry import Rect
from lifescope.engine.topology import Topology
from lifescope.engine.world import World

_SLICE_SECONDS = 0.012


@dataclass(frozen=True)
class Report:
    """All that the window shows of a world, taken at one generation."""

    name: str
    rule: str
    states: int
    topology: Topology
    generation: int
    population: int
    engine: str
    subject: Rect | None
    """What a fit shows: the board, or else the pattern."""
    raster: Raster = BLANK

    @classmethod
    def of(cls, world: World, raster: Raster = BLANK) -> "Report":
        return cls(
            world.name,
            world.rule,
            world.states,
            world.topology,
            world.generation,
            world.population,
            world.engine,
            world.extent,
            raster,
        )


class Worker:
    """Callers only leave requests, so they never wait. `notify` comes from the worker's thread
    when there is a new report or a failure."""

    def __init__(self, world: World, notify: Callable[[], None]) -> None:
        self.report = Report.of(world)
        self.failures: deque[str] = deque()
        self.batch = 1
        """About how many generations fit in a slice."""
        self._world, self._notify = world, notify
        self._changed = threading.Condition()
        self._jobs: deque[Callable[[World], None]] = deque()
        self._owed = 0
        self._cancelled = self._closed = self._busy = False
        self._view: tuple[Rect, int] | None = None
        self._view_is_new = self._world_is_new = False
        self._report_is_taken = True
        self._report_seconds = 0.0
        self._thread = threading.Thread(target=self._serve, name="lifescope-worker", daemon=True)
        self._thread.start()

    def step(self, generations: int, most_owed: int | None = None) -> None:
        with self._changed:
            self._owed += generations
            if most_owed is not None:
                self._owed = min(self._owed, most_owed)
            self._changed.notify_all()

    def halt(self) -> None:
        """Drops the generations still owed, and breaks off the slice under way."""
        with self._changed:
            self._owed, self._cancelled = 0, True
            self._changed.notify_all()

    def submit(self, job: Callable[[World], None]) -> None:
        with self._changed:
            self._jobs.append(job)
            self.halt()

    def look_at(self, view: Rect, shift: int) -> None:
        with self._changed:
            if (view, shift) != self._view:
                self._view, self._view_is_new = (view, shift), True
                self._changed.notify_all()

    def take_report(self) -> Report:
        self._report_is_taken = True
        return self.report

    def wait_until_idle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not (self._busy or self._has_work()), timeout)

    def close(self, timeout: float | None = None) -> None:
        with self._changed:
            self._closed = True
            self.halt()
        self._thread.join(timeout)

    def _has_work(self) -> bool:
        return bool(self._jobs or self._owed or self._view_is_new or self._world_is_new)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._closed or self._has_work())
                if self._closed:
                    return
                self._busy, self._cancelled = True, False
                job, owed = self._jobs.popleft() if self._jobs else None, self._owed
            try:
                if job:
                    self._world_is_new = True
                    job(self._world)
                elif owed:
                    self._step(owed)
                # While more is to come, a report that nobody would draw is wasted work.
                is_news = self._world_is_new or self._view_is_new
                if is_news and (self._report_is_taken or not self._owed):
                    self._publish()
            except Exception as error:
                self.halt()
                known = isinstance(error, LifescopeError)
                self.failures.append(str(error) if known else f"{type(error).__name__}: {error}")
                self._notify()

    def _step(self, owed: int) -> None:
        world = self._world
        # Where a report is dear, spend longer than it takes on stepping.
        seconds = max(_SLICE_SECONDS, 2 * self._report_seconds)
        before, started = world.generation, time.perf_counter()
        request = Request(before + owed, lambda: self._cancelled, patient=False, most=self.batch)
        try:
            world.step_towards(request, seconds)
        finally:
            done, took = world.generation - before, time.perf_counter() - started
            self._world_is_new |= done > 0
        if done:
            self.batch = max(
                1, min(int(done * Fraction(seconds / max(took, 1e-6))), 4 * self.batch)
            )
        with self._changed:
            if not self._cancelled:
                self._owed = max(0, self._owed - done)

    def _publish(self) -> None:
        with self._changed:
            view, world_is_new = self._view, self._world_is_new
            self._view_is_new = self._world_is_new = False
        started = time.perf_counter()
        raster = self._world.raster(*view) if view else BLANK
        report = (
            Report.of(self._world, raster) if world_is_new else replace(self.report, raster=raster)
        )
        self._report_seconds = time.perf_counter() - started
        self.report, self._report_is_taken = report, False
        self._notify()
