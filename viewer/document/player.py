"""Running and pausing: a `Player` turns the passing of time into generations that are due.

The player gives its orders to a `Clock`. A tab's own clock is a `WorkerClock`, which passes them on
to the tab's worker thread. Worlds that stand side by side share a clock that keeps them in step,
which is in `workspace/shared_clock.py`.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, Protocol

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.timeline import Jump, Timeline
from lifescope.viewer.document.worker import Worker

FLAT_OUT = math.inf
"""The speed that means as fast as possible. Other speeds are in generations a second."""

_FASTEST = 2.0**1000
_LARGEST_STEP = 2**900
_FRAME_RATE = 64
_BACKLOG_SECONDS = 0.25  # A world that falls further behind than this does not race to catch up.
_FLAT_OUT_OWED = 1 << 62  # At full speed, this many steps are kept queued, so the run never waits.

TimelineMove = Callable[[Content, Stop], object]
"""A function, such as undo, that the worker thread calls to move a world or model in time."""


class Clock(Protocol):
    """The interface through which playback steps one world or model, or several side by side."""

    @property
    def generation(self) -> int:
        """The generation of the active tab's world or model."""

    @property
    def batch(self) -> int:
        """About how many generations can be stepped in the time of one displayed frame."""

    @property
    def is_running(self) -> bool:
        """Whether playback, or a skip to a later generation, still has generations to step."""

    @property
    def replay(self) -> Jump | None:
        """The progress of re-stepping from a snapshot, for a jump, Reset, undo or redo, or None."""

    def begin_undo_step(self) -> None:
        """Start a new undo step, so that one Undo takes back all the playback that follows."""

    def run(self, generations: int, most_owed: int, unit: int) -> None:
        """Add `generations` to the backlog of generations to be stepped in the background.

        If the backlog then exceeds `most_owed`, drop the excess in whole multiples of `unit`.
        """

    def wind_down(self) -> None:
        """Stop playback, after finishing the current multi-generation step if that is quick."""

    def step(self, generations: int) -> None:
        """Queue a request to step `generations`, behind any edits that are already waiting."""

    def halt(self, steps_too: bool = False) -> None:
        """Stop playback at once. With `steps_too`, also drop queued requests to step."""

    def abort(self) -> None:
        """Stop playback at once, and break off any move to another generation, undo or redo."""

    def go_by(self, generations: int) -> None: ...

    def go_to(self, generation: int) -> None: ...

    def scrub(self, generation: int, begins: bool) -> None:
        """Go to a generation of the past, for a drag on the timeline's slider.

        Only the latest of the generations asked for need be visited. `begins` is true on the first
        call of a drag, so that one Undo reverts the whole drag.
        """

    def reset(self) -> None: ...

    def travel(self, move: TimelineMove) -> None:
        """Call `move`, a function such as undo that moves the active world through its history.

        Any worlds that run side by side with that one go forward or back in time to match.
        """


class WorkerClock:
    """A `Clock` that passes each playback command to the worker thread of one world or model."""

    def __init__(self, worker: Worker[Any], timeline: Timeline[Any, Any]) -> None:
        self._worker, self._timeline = worker, timeline
        self._sought = 0

    @property
    def generation(self) -> int:
        return self._worker.report.generation

    @property
    def batch(self) -> int:
        return self._worker.batch

    @property
    def is_running(self) -> bool:
        return self._worker.is_running

    @property
    def replay(self) -> Jump | None:
        return self._timeline.progress

    def begin_undo_step(self) -> None:
        self._worker.submit(lambda content: content.timeline.begin_undo_step())

    def run(self, generations: int, most_owed: int, unit: int) -> None:
        self._worker.run(generations, most_owed, unit)

    def wind_down(self) -> None:
        self._worker.wind_down()

    def step(self, generations: int) -> None:
        self._worker.step(generations)

    def halt(self, steps_too: bool = False) -> None:
        self._worker.halt(steps_too)

    def abort(self) -> None:
        self._worker.abort()

    def go_by(self, generations: int) -> None:
        self.travel(lambda content, stop: self._go(content, content.generation + generations, stop))

    def go_to(self, generation: int) -> None:
        self.travel(lambda content, stop: self._go(content, generation, stop))

    def _go(self, content: Content, generation: int, stop: Stop) -> None:
        content.timeline.seek(generation, stop)
        # Generations not reached before are run as usual, so that they show and can be paused.
        if generation > content.timeline.past().furthest and not stop():
            self._worker.run(generation - content.generation)

    def scrub(self, generation: int, begins: bool) -> None:
        self._sought = generation
        self.travel(self._follow_slider, begins)

    def _follow_slider(self, content: Content, stop: Stop) -> None:
        """Go to the generation chosen on the timeline's slider.

        Abandon a slow replay if the user moves the slider again.
        """
        goal = self._sought

        def is_outdated() -> bool:
            return self._sought != goal and self.replay is not None and self.replay.is_slow

        content.timeline.seek(goal, lambda: stop() or is_outdated())

    def reset(self) -> None:
        self.travel(lambda content, stop: content.timeline.reset(stop))

    def travel(self, move: TimelineMove, begins: bool = True) -> None:
        stop = self._worker.stop_check()

        def job(content: Content) -> None:
            if begins:
                content.timeline.begin_undo_step()
            move(content, stop)

        self._worker.submit(job)


def check_speed(speed: float | None) -> None:
    if speed is not None and not (isinstance(speed, Real) and speed > 0):
        raise OptionError(
            f"the speed must be above 0 generations a second, not {describe_value(speed)}"
        )


class Player:
    """A tab's playback controls: run, pause, step, jump, and set the speed or step size."""

    def __init__(self, clock: Clock, speed: float, running: bool = False) -> None:
        self.speed = speed
        self.running = running
        self.step_size: int | None = None
        """The number of generations that the user has chosen as one step, if any.

        A run shows only whole steps, so a gun whose period is the step size seems to stand still.
        """
        self._clock = clock
        self._jump: Jump | None = None
        """The start and goal of the last skip to a later generation, for showing its progress."""
        self._due = 0.0
        """How much stepping is due at the playback speed, but has not yet been requested.

        The unit is `_stride`, the number of generations per displayed frame.
        """
        self._last_tick: float | None = None
        self._progress: deque[tuple[float, int]] = deque()
        """The (time, generation) pairs of the last two seconds, for measuring the actual speed."""

    def tick(self, now: float) -> float | None:
        """Request the generations that are due by the time `now`, at the chosen playback speed.

        Return the number of seconds until the next call is needed, or None if paused.
        """
        if not self.running:
            return None
        last, self._last_tick = self._last_tick, now
        self._progress.append((now, self._clock.generation))
        while len(self._progress) > 2 and self._progress[1][0] < now - 2:
            self._progress.popleft()
        unit = self.step_size or 1
        if self.speed == FLAT_OUT:
            self._clock.run(_FLAT_OUT_OWED * unit, _FLAT_OUT_OWED * unit, unit)
            return _BACKLOG_SECONDS
        stride = self._stride
        self._due += 0 if last is None else (now - last) * (self.speed / stride)
        strides, self._due = divmod(self._due, 1)
        if strides:
            most = math.ceil(self.speed / stride * _BACKLOG_SECONDS)
            self._clock.run(int(strides) * stride, most * stride, unit)
        return max((1 - self._due) * stride / self.speed, 0.5 / _FRAME_RATE)

    @property
    def _stride(self) -> int:
        """The number of generations to run per displayed frame.

        It is a power of two, because HashLife is fastest at such jumps. If the user has chosen to
        see only every nth generation (`step_size`), it is n times a power of two.
        """
        unit = self.step_size or 1
        return unit << max(0, int(self.speed / unit / _FRAME_RATE).bit_length() - 1)

    @property
    def jump(self) -> Jump | None:
        """The progress of a skip to a later generation or of a slow replay, or else None."""
        skip, replay = self._jump, self._clock.replay
        if replay and replay.is_slow:
            # A skip from the past replays the known generations before it runs the new ones.
            if skip and skip.goal > replay.goal:
                return replace(skip, reached=replay.reached)
            return replay
        if skip and not self.running and self._clock.is_running:
            return replace(skip, reached=self._clock.generation)
        return None

    @property
    def is_jumping(self) -> bool:
        """Whether a skip to a later generation, or a replay from a snapshot, is under way."""
        return bool(self._clock.replay or self.jump)

    @property
    def actual_speed(self) -> float | None:
        """The playback speed measured over the last two seconds, in generations a second.

        It is None for about the first second, and while the generation does not advance.
        """
        if not self._progress:
            return None
        (start, first), (end, last) = self._progress[0], self._progress[-1]
        return (
            min(last - first, int(_FASTEST)) / (end - start)
            if end - start > 0.9 and last > first
            else None
        )

    @property
    def is_moving(self) -> bool:
        """Whether playback is on, or a skip to a later generation is still under way."""
        return self.running or self._clock.is_running

    def pause(self, steps_too: bool = False) -> None:
        self._clock.halt(steps_too)
        self._jump = None
        self.running = False
        self._restart_timing()

    def abort(self) -> None:
        """Pause playback, and also break off any move to another generation, undo or redo."""
        self._clock.abort()
        self.pause()

    def suspend(self) -> None:
        """Stop playback because this world's tab in the window is about to be hidden.

        When the tab is shown again, playback resumes without making up for the lost time. An
        unfinished skip to a later generation resumes too.
        """
        if self.running:
            self._clock.halt()
        self._restart_timing()

    def toggle(self) -> None:
        """Run or pause. Pausing first finishes a multi-generation step, if that is quick."""
        if self.running and self.step_size:
            self._clock.wind_down()
            self.running = False
            self._restart_timing()
        elif self.is_moving:
            self.pause()
        else:
            self._clock.begin_undo_step()
            self.running = True
            self._due = 1.0  # The first generation comes at once, so the key is seen to work.

    def next_generation(self) -> None:
        """Pause if playing or skipping to a later generation; otherwise step one generation."""
        if self.is_moving:
            self.toggle()
        else:
            self.pause()
            self._clock.step(1)

    def next_step(self) -> None:
        """Advance by the user's step size or, if none is set, as far as one frame of playback."""
        self.pause()
        in_a_frame = self._clock.batch if self.speed == FLAT_OUT else self._stride
        self._note_jump(self.step_size or in_a_frame)
        self._clock.step(self.step_size or in_a_frame)

    def go_by(self, generations: int) -> None:
        self.pause()
        self._note_jump(generations)
        self._clock.go_by(generations)

    def go_to(self, generation: int) -> None:
        self.pause()
        self._note_jump(generation - self._clock.generation)
        self._clock.go_to(generation)

    def _note_jump(self, generations: int) -> None:
        if generations > 0:
            start = self._clock.generation
            self._jump = Jump(start, start, start + generations)

    def pause_for_edit(self) -> None:
        """Pause playback and start a new undo step.

        The command that renumbers the present generation as 0 calls this first. If several worlds
        run side by side, Undo then returns them all to the generations that they were at.
        """
        self.pause(steps_too=True)
        self._clock.begin_undo_step()

    def scrub(self, generation: int, begins: bool) -> None:
        self.pause()
        self._clock.scrub(generation, begins)

    def reset(self) -> None:
        self.pause(steps_too=True)
        self._clock.reset()

    def undo(self) -> None:
        self.pause()
        self._clock.travel(lambda content, stop: content.timeline.undo(stop))

    def redo(self) -> None:
        self.pause()
        self._clock.travel(lambda content, stop: content.timeline.redo(stop))

    def faster(self) -> None:
        """Raise the playback speed to the next power of two that is noticeably higher."""
        if self.speed < _FASTEST:
            self.set_speed(2.0 ** max(0, math.ceil(math.log2(1.15 * self.speed))))

    def slower(self) -> None:
        """Lower the playback speed to the next power of two that is noticeably lower.

        If the engine falls far short of the chosen speed, start from near the measured speed.
        """
        real = self.actual_speed or self._clock.batch * _FRAME_RATE
        speed = (
            min(self.speed, 4 * real) if self.actual_speed or self.speed == FLAT_OUT else self.speed
        )
        if self.speed > 1:
            self.set_speed(2.0 ** max(0, math.floor(math.log2(speed / 1.15))))

    def _restart_timing(self) -> None:
        self._last_tick = None
        self._progress.clear()

    def set_step_size(self, size: int | None) -> None:
        """Set the number of generations per step, keeping about the same steps per second."""
        if size is not None and not 1 <= size <= _LARGEST_STEP:
            raise OptionError("the step size must be from 1 to 2^900 generations")
        self._clock.halt()
        if self.speed != FLAT_OUT:
            self.speed = max(1.0, self.speed / self._stride) * (size or 1)
        self.step_size = size
        self._restart_timing()

    def set_speed(self, speed: float) -> None:
        if self.running and speed < self.speed:
            self._clock.wind_down()
        self.speed = float(speed) if speed <= _FASTEST else FLAT_OUT
        self._progress.clear()
