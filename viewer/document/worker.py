"""The one thread that touches a tab's world or model: a queue of jobs, and a scheduler of steps.

The window only leaves requests, so it never waits. In order of precedence, the worker does:

1. jobs, and steps that were asked for with `step`, in the order given;
2. the generations that are *owed* to a running world, in slices of a few milliseconds;
3. a new `Report` (an image of the visible cells, with statistics) for a view that has moved;
4. idle work, such as filling the gaps in the population plot.

Steps that come from the queue are *in turn*: the jobs behind them wait, so that a key pressed after
Step acts on the new generation. A long step loses its turn after a moment, and its remaining
generations are then owed, as in item 2.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Generic, TypeVar

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system import notices, waits
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Services

Result = TypeVar("Result")
ContentType = TypeVar("ContentType", bound=Content)
OnError = Callable[[Exception], object]

_SLICE_SECONDS = 0.012
_TURN_SECONDS = 0.3  # A step that takes longer than this lets jobs past, and can be paused.
_SLICES_TO_FINISH = 16  # On pausing, a step of up to this many slices is finished first.


@dataclass(frozen=True)
class _Job:
    work: Callable[[Any], Any]
    then: Callable[[Any], object] | None
    otherwise: OnError
    holds_input: bool = False
    """Whether the window must put off the user's keys and clicks until this job is done."""


class Worker(Generic[ContentType]):
    """The background thread that steps and edits one tab's world or model.

    Results and errors go back to the window's thread through a `Mailbox`, a queue of callbacks.
    """

    def __init__(
        self, content: ContentType, report: Report, services: Services, on_error: OnError
    ) -> None:
        self.report = report
        """The latest `Report` of the world or model, which the window may not have drawn yet."""
        self.batch = 1
        """About how many generations can be stepped in one time slice of a few milliseconds."""
        self.pending = 0
        """The number of the worker thread's jobs whose result has not yet reached the window."""
        self.input_holds = 0
        """How many of the worker thread's jobs must finish before a key or click is handled."""
        self.is_closed = False
        self._content, self._mailbox, self._on_error = content, services.mailbox, on_error
        self._post_failure = services.post_failure
        self._changed = threading.Condition()
        self._queue: deque[_Job | int] = deque()
        """The jobs waiting for the worker thread. An integer is a number of generations to step."""
        self._owed = 0
        self._unit = 1
        """The step size in generations. Playback tries to show only whole steps in the window."""
        self._last_report = 0.0
        self._owed_in_turn = False
        """Whether queued jobs, such as edits, must wait until the current stepping has finished.

        That is so when the stepping was itself queued, by the `step` method.
        """
        self._turn_ends = 0.0
        self._aborts = 0
        self._is_cancelled = self._is_busy = self._is_suspended = False
        self._report_request = ReportRequest()
        self._view_is_new = self._content_is_new = self._has_idle_work = False
        self._report_is_taken = True
        self._report_seconds = 0.0
        self._thread = threading.Thread(target=self._serve, name="lifescope-worker", daemon=True)
        self._thread.start()

    # The window's thread calls these methods.

    def submit(
        self,
        work: Callable[[ContentType], Result],
        then: Callable[[Result], object] | None = None,
        otherwise: OnError | None = None,
    ) -> None:
        """Queue a job: the worker thread will call `work` with the tab's `Content` object.

        Afterwards the callback `then` gets the result, or the callback `otherwise` gets the error,
        on the window's thread. By the time that either is called, `self.report`, the summary of the
        world or model that the window draws, shows what the job did.
        """
        self._enqueue(_Job(work, then, otherwise or self._on_error))

    def submit_holding_input(
        self,
        work: Callable[[ContentType], Result],
        then: Callable[[Result], object],
        otherwise: OnError | None = None,
    ) -> None:
        """Queue a job as `submit` does, and make the user's input wait for its result."""
        self._enqueue(_Job(work, then, otherwise or self._on_error, holds_input=True))

    def _enqueue(self, job: _Job) -> None:
        self.pending += 1
        self.input_holds += job.holds_input
        with self._changed:
            self._queue.append(job)
            self._changed.notify_all()

    def _answer(self, job: _Job, callback: Callable[[Any], object] | None, value: Any) -> None:
        self.pending -= 1
        self.input_holds -= job.holds_input
        if callback:
            callback(value)

    def run(self, generations: int, most_owed: int | None = None, unit: int = 1) -> None:
        """Add `generations` to the number that the worker thread has yet to step.

        Queued jobs take priority over this stepping. If more than `most_owed` generations are then
        waiting, the excess is dropped in multiples of `unit`.
        """
        with self._changed:
            if not self._owed_in_turn:
                owed = self._owed + generations
                excess = max(0, owed - (most_owed or owed))
                self._owed, self._unit = owed - (excess - excess % unit), unit
            self._changed.notify_all()

    def wind_down(self) -> None:
        """Stop playback, after finishing the current multi-generation step if that is quick."""
        with self._changed:
            if 1 < self._unit <= _SLICES_TO_FINISH * self.batch and not self._owed_in_turn:
                self._owed %= self._unit
            else:
                self.halt()

    def step(self, generations: int) -> None:
        """Have the worker thread step `generations`, after the jobs that are already waiting."""
        with self._changed:
            self._queue.append(generations)
            self._changed.notify_all()

    def halt(self, steps_too: bool = False) -> None:
        """Stop playback at once, and forget the generations that `run` had asked for.

        With `steps_too`, also forget those that were queued by `step`.
        """
        with self._changed:
            if steps_too:
                self._queue = deque(job for job in self._queue if isinstance(job, _Job))
            if steps_too or not self._owed_in_turn:
                self._owed = 0
                self._owed_in_turn = False
                self._is_cancelled = True

    def abort(self) -> None:
        """Stop all stepping, and ask the worker thread's long jobs to end early.

        The functions that `stop_check` has already returned become true.
        """
        self._aborts += 1
        self.halt(steps_too=True)

    def stop_check(self, on_closing: bool = True) -> Stop:
        """Return a function that a long job polls to learn whether it should stop.

        The function returns true once `Worker.abort` has been called. With `on_closing`, it also
        returns true once the worker has been closed.
        """
        aborts = self._aborts
        return lambda: (on_closing and self.is_closed) or self._aborts != aborts

    def suspend(self, is_suspended: bool) -> None:
        """Suspend or resume the worker thread's continuous stepping and its low-priority work.

        An example of such work is filling gaps in the population plot. Queued jobs are still done
        meanwhile, and generations that are due to be stepped wait until the thread resumes.
        """
        with self._changed:
            self._is_suspended = is_suspended
            self._changed.notify_all()

    def request_report(self, report_request: ReportRequest) -> None:
        """Set what each `Report` of the world or model must hold, such as the cells in view.

        If the request differs from the previous one, the worker thread makes a new report.
        """
        with self._changed:
            if report_request != self._report_request:
                self._report_request = report_request
                self._view_is_new = True
                self._changed.notify_all()

    def take_report(self) -> Report:
        """Return the latest `Report` of the world's or model's cells and statistics, to draw.

        This also tells a busy worker thread that it may make the next report.
        """
        self._report_is_taken = True
        return self.report

    @property
    def is_running(self) -> bool:
        """Whether playback, or a skip to a later generation, has more than one generation to go.

        Generations asked for with the `step` method are ignored for their first `_TURN_SECONDS` of
        stepping, so a quick step does not count as running.
        """
        return self._owed > 1 and not self._owed_in_turn

    def wait_until_idle(self, timeout: float) -> bool:
        """Block for at most `timeout` seconds, and return whether the worker thread is idle."""

        def is_idle() -> bool:
            return not (self._is_busy or self._has_work())

        with self._changed:
            return waits.wait_for(partial(self._changed.wait_for, is_idle), timeout)

    def close(self, timeout: float | None = None) -> bool:
        """End the worker thread once its waiting jobs, such as edits and saves, are done.

        Wait at most `timeout` seconds, and return whether the thread has ended.
        """
        with self._changed:
            self.is_closed = True
            self.halt(steps_too=True)
            self._changed.notify_all()
        return waits.join(self._thread, timeout)

    # The worker's thread runs these methods.

    def _has_work(self) -> bool:
        if self._queue or self._owed_in_turn or self._content_is_new or self._view_is_new:
            return True
        return not self._is_suspended and bool(self._owed or self._has_idle_work)

    def _serve(self) -> None:
        notices.listener.set(self._post_failure)
        while True:
            with self._changed:
                self._is_busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self.is_closed or self._has_work())
                if self.is_closed and not self._queue:
                    return
                self._is_busy = True
                self._is_cancelled = False
                job = self._queue.popleft() if self._queue and not self._owed_in_turn else None
                if isinstance(job, int):
                    self._start_turn(job)
                    job = None
                owed = self._owed if self._owed_in_turn or not self._is_suspended else 0
            if job:
                self._do_job(job)
            else:
                self._guarded(partial(self._step, owed) if owed else self._do_idle_work)
                self._guarded(self._publish)

    def _start_turn(self, generations: int) -> None:
        self._content.timeline.begin_undo_step()
        self._owed, self._unit = generations, 1
        self._owed_in_turn = True
        self._turn_ends = time.perf_counter() + _TURN_SECONDS

    def _do_job(self, job: _Job) -> None:
        self._content_is_new = True
        callback: Callable[[Any], object] | None
        try:
            self._content.update_budget()
            callback, value = job.then, job.work(self._content)
        except Exception as error:
            callback, value = job.otherwise, error
        # The rest of a report may be put off, but whether there are edits must never be stale.
        self.report = replace(self.report, past=self._content.timeline.past())
        self._guarded(self._content.autosave)
        self._guarded(partial(self._publish, is_awaited=callback is not None))
        self._mailbox.post(partial(self._answer, job, callback, value))

    def _guarded(self, work: Callable[[], None]) -> None:
        """Call `work`. If it raises, stop stepping the world or model, and report the error.

        The error is passed to the window's thread.
        """
        try:
            work()
        except Exception as error:
            self.halt(steps_too=True)
            self._has_idle_work = False
            self._mailbox.post(partial(self._on_error, error))

    def _do_idle_work(self) -> None:
        if self._has_idle_work and not (self._view_is_new or self._content_is_new):
            self._content.do_idle_work(_SLICE_SECONDS)
            self._has_idle_work = self._content.has_idle_work(self._report_request)
            # The final result must be reported, even if the window has not drawn the last report.
            self._content_is_new = self._report_is_taken or not self._has_idle_work

    def _step(self, owed: int) -> None:
        """Step the world or model for a few milliseconds, by at most `owed` generations.

        Also update `batch`, the estimate of how many generations fit in that time.
        """
        content = self._content
        # If reports are slow, spend longer on stepping than on making them.
        seconds = max(_SLICE_SECONDS, 2 * self._report_seconds)
        if (unit := self._unit) > 1:
            # Go about one batch ahead, and end at the end of a step.
            owed = min(owed, (owed - 1) % unit + 1 + (self.batch // unit) * unit)
        before, started = content.generation, time.perf_counter()
        request = Request(
            before + owed, lambda: self._is_cancelled, blocking=False, max_slice=self.batch
        )
        try:
            content.update_budget()
            content.timeline.advance(request, seconds)
        finally:
            done, took = content.generation - before, time.perf_counter() - started
            self._content_is_new |= done > 0
        if done:
            possible = int(done * Fraction(seconds / max(took, 1e-6)))
            self.batch = max(1, min(possible, 4 * self.batch))
        with self._changed:
            if not self._is_cancelled:
                left = self._owed - done
                self._owed = left if left >= 0 else left % self._unit
                is_in_time = time.perf_counter() < self._turn_ends
                self._owed_in_turn &= self._owed == 1 or (self._owed > 1 and is_in_time)

    def _publish(self, is_awaited: bool = False) -> None:
        """Make a new `Report` of the world or model for the window to draw, if one is needed.

        One is needed if the world, the model or the view has changed. While more work is queued the
        report may be put off, unless `is_awaited` is true.
        """
        with self._changed:
            # While more is to come, a report that nobody would draw is wasted work.
            more_is_coming = self._queue or (self._owed and not self._is_suspended)
            if more_is_coming and not (self._report_is_taken or is_awaited):
                return
            is_recent = time.perf_counter() - self._last_report < _TURN_SECONDS
            if more_is_coming and self._owed % self._unit and is_recent and not is_awaited:
                return
            report_request, content_is_new, view_is_new = (
                self._report_request,
                self._content_is_new,
                self._view_is_new,
            )
            self._view_is_new = self._content_is_new = False
        if self.is_closed or not (content_is_new or view_is_new):
            return
        started = time.perf_counter()
        try:
            self.report = self._content.report(
                report_request, None if content_is_new else self.report
            )
        except Exception:
            self.report = self._content.fallback_report(self.report)
            raise
        self._last_report = time.perf_counter()
        self._report_seconds = self._last_report - started
        self._report_is_taken = False
        self._has_idle_work = self._content.has_idle_work(report_request)
        self._mailbox.notify()
