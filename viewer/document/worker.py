"""The one thread that touches the world while the window is open."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

from lifescope.engine.automaton import Automaton
from lifescope.engine.cells.raster import BLANK
from lifescope.engine.errors import GpuError
from lifescope.engine.space.geometry import Rect
from lifescope.engine.universes.auto import Request
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.document.report import Report
from lifescope.viewer.history.timeline import Timeline

Answer = TypeVar("Answer")

_SLICE_SECONDS = 0.012
_TURN_SECONDS = 0.3  # A step that takes longer than this lets jobs past, and can be paused.


@dataclass(frozen=True)
class _Job:
    work: Callable[[Automaton], Any]
    then: Callable[[Any], object]
    otherwise: Callable[[str], object]
    needs_report: bool


class Worker:
    """Callers only leave requests, so they never wait. What comes back goes into `answers`, for
    the window's thread to call, and `notify` is called from the worker's."""

    def __init__(
        self,
        world: Automaton,
        timeline: Timeline,
        notify: Callable[[], None],
        on_failure: Callable[[str], None],
        after_job: Callable[[Automaton], None],
    ) -> None:
        self.report = Report.of(world)
        self.answers: deque[Callable[[], object]] = deque()
        self.batch = 1
        """About how many generations fit in a slice."""
        self._world, self._timeline = world, timeline
        self._notify, self._on_failure, self._after_job = notify, on_failure, after_job
        self._changed = threading.Condition()
        # A number in the queue is generations to step before what follows it.
        self._queue: deque[_Job | int] = deque()
        self._owed, self._owed_in_turn = 0, False
        self._turn_ends = 0.0
        self._when_idle: deque[Callable[[], object]] = deque()
        self.pending = self.aborts = 0
        """Jobs that have not been answered, and times that the user has called things off."""
        self._cancelled = self._busy = self.closed = False
        self._view: tuple[Rect, int] | None = None
        self._view_is_new = self._world_is_new = False
        self._report_is_taken = True
        self._report_seconds = 0.0
        self._thread = threading.Thread(target=self._serve, name="lifescope-worker", daemon=True)
        self._thread.start()

    def run(self, generations: int, most_owed: int | None = None) -> None:
        """Generations to step whenever there is nothing else to do."""
        with self._changed:
            if not self._owed_in_turn:
                self._owed = min(self._owed + generations, most_owed or self._owed + generations)
            self._changed.notify_all()

    def step(self, generations: int) -> None:
        """Generations to step in their turn among the jobs."""
        with self._changed:
            self._queue.append(generations)
            self._changed.notify_all()

    def halt(self, steps_too: bool = False) -> None:
        """Drops what `run` asked for, and breaks off the slice under way."""
        with self._changed:
            if steps_too:
                self._queue = deque(job for job in self._queue if isinstance(job, _Job))
            if steps_too or not self._owed_in_turn:
                self._owed, self._owed_in_turn, self._cancelled = 0, False, True

    def submit(
        self,
        work: Callable[[Automaton], Answer],
        then: Callable[[Answer], object] | None = None,
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """`then` gets the answer, or `otherwise` the message, on the window's thread."""

        def answered(callback: Callable[[Any], object] | None, answer: Any) -> None:
            self.pending -= 1
            if callback:
                callback(answer)
            self._call_if_idle()

        self.pending += 1
        job = _Job(
            work,
            partial(answered, then),
            partial(answered, otherwise or self._on_failure),
            bool(then),
        )
        with self._changed:
            self._queue.append(job)
            self._changed.notify_all()

    def when_idle(self, callback: Callable[[], object]) -> None:
        """Calls it on the window's thread, once every job has been answered."""
        self._when_idle.append(callback)
        self._call_if_idle()

    @property
    def is_awaited(self) -> bool:
        return bool(self._when_idle)

    def _call_if_idle(self) -> None:
        while self._when_idle and not self.pending:
            self._when_idle.popleft()()

    def answer(self, callback: Callable[[], object]) -> None:
        """Has the window's thread call this. From any thread."""
        self.answers.append(callback)
        self._notify()

    def look_at(self, view: Rect, shift: int) -> None:
        with self._changed:
            if (view, shift) != self._view:
                self._view, self._view_is_new = (view, shift), True
                self._changed.notify_all()

    def take_report(self) -> Report:
        self._report_is_taken = True
        return self.report

    @property
    def is_running(self) -> bool:
        return self._owed > 1 and not self._owed_in_turn

    def wait_until_idle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not (self._busy or self._has_work()), timeout)

    def close(self, timeout: float | None = None) -> None:
        """Jobs that are waiting, such as edits and saves, are still done."""
        with self._changed:
            self.closed = True
            self.halt(steps_too=True)
            self._changed.notify_all()
        self._thread.join(timeout)

    def _has_work(self) -> bool:
        return bool(self._queue or self._owed or self._view_is_new or self._world_is_new)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self.closed or self._has_work())
                if self.closed and not self._queue:
                    return
                self._busy, self._cancelled = True, False
                job = self._queue.popleft() if self._queue and not self._owed_in_turn else None
                if isinstance(job, int):
                    self._timeline.begin()
                    self._owed, self._owed_in_turn, job = job, True, None
                    self._turn_ends = time.perf_counter() + _TURN_SECONDS
                owed = self._owed
            self._do(job, owed)

    def _do(self, job: _Job | None, owed: int) -> None:
        answer: Callable[[], object] | None = None
        try:
            if job:
                self._world_is_new = True
                answer = partial(job.then, job.work(self._world))
            elif owed:
                self._step(owed)
        except Exception as error:
            answer = partial(
                job.otherwise if job else self._on_failure, self._explain(error, halts=not job)
            )
        try:
            if job:
                self._after_job(self._world)
            # While more is to come, a report that nobody would draw is wasted work.
            is_wanted = self._report_is_taken or not (self._owed or self._queue)
            is_news = self._world_is_new or self._view_is_new
            if is_news and (is_wanted or (job and job.needs_report)) and not self.closed:
                self._publish()
        except Exception as error:
            self.answer(partial(self._on_failure, self._explain(error, halts=True)))
        if answer:
            self.answer(answer)

    def _explain(self, error: Exception, halts: bool) -> str:
        if halts:
            self.halt(steps_too=True)
        if isinstance(error, GpuError) and self._world.engine == "gpu":
            with self._changed:
                self._queue.appendleft(
                    _Job(self._leave_the_card, lambda _: None, self._on_failure, True)
                )
        return describe_error(error)

    def _leave_the_card(self, world: Automaton) -> None:
        if world.engine == "gpu":
            world.wanted_engine = "numba"
            self._timeline.rebuild(lambda: self.closed)

    def _step(self, owed: int) -> None:
        world = self._world
        # Where a report is dear, spend longer than it takes on stepping.
        seconds = max(_SLICE_SECONDS, 2 * self._report_seconds)
        before, started = world.generation, time.perf_counter()
        request = Request(before + owed, lambda: self._cancelled, patient=False, most=self.batch)
        try:
            self._timeline.advance(request, seconds)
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
                self._owed_in_turn &= self._owed == 1 or (
                    self._owed > 1 and time.perf_counter() < self._turn_ends
                )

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
