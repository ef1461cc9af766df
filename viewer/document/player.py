"""Running and pausing: turns time into generations that are due.

What a player moves through time: one world, or several side by side.
"""

import math
from collections import deque
from collections.abc import Callable
from numbers import Real
from typing import Any, Protocol

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.worker import Worker

TimelineMove = Callable[[Content, Stop], object]
"""A move through the past, made on a worker."""


class Clock(Protocol):
    """Generations are those of the active world."""

    @property
    def generation(self) -> int: ...

    @property
    def batch(self) -> int:
        """About how many generations can be stepped in a frame."""

    @property
    def is_running(self) -> bool:
        """Whether it is on its way to a later generation."""

    def begin_undo_step(self) -> None:
        """What `run` does from now on is undone as one."""

    def run(self, generations: int, most_owed: int, unit: int) -> None:
        """Adds to what is owed, which is only ever cut by multiples of `unit`."""

    def wind_down(self) -> None:
        """Halts, at the end of a unit if that is near."""

    def step(self, generations: int) -> None:
        """In its turn among the edits."""

    def halt(self, steps_too: bool = False) -> None: ...

    def abort(self) -> None:
        """Also breaks off a journey."""

    def go_by(self, generations: int) -> None: ...

    def go_to(self, generation: int) -> None: ...

    def scrub(self, generation: int, begins: bool) -> None:
        """Within the past. Only the latest of the generations asked for need be visited."""

    def reset(self) -> None: ...

    def travel(self, move: TimelineMove) -> None:
        """Of the active world, such as an undo. Any others move as far in time."""


class WorkerClock:
    """Of one world."""

    def __init__(self, worker: Worker[Any]) -> None:
        self._worker = worker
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
        # What lies beyond is run as usual, so that it shows and can be stopped.
        if generation > content.timeline.past().furthest and not stop():
            self._worker.run(generation - content.generation)

    def scrub(self, generation: int, begins: bool) -> None:
        self._sought = generation
        self.travel(lambda content, stop: content.timeline.seek(self._sought, stop), begins)

    def reset(self) -> None:
        self.travel(lambda content, stop: content.timeline.reset(stop))

    def travel(self, move: TimelineMove, begins: bool = True) -> None:
        stop = self._worker.stop_check()

        def job(content: Content) -> None:
            if begins:
                content.timeline.begin_undo_step()
            move(content, stop)

        self._worker.submit(job)


FLAT_OUT = math.inf
"""Other speeds are generations a second."""

_FASTEST = 2.0**1000
_LARGEST_STEP = 2**900
_FRAME_RATE = 64
_BACKLOG_SECONDS = 0.25  # A world that falls further behind than this does not race to catch up.
_FLAT_OUT_OWED = 1 << 62


def check_speed(speed: float | None) -> None:
    if speed is not None and not (isinstance(speed, Real) and speed > 0):
        raise OptionError(
            f"the speed must be above 0 generations a second, not {describe_value(speed)}"
        )


class Player:
    def __init__(self, clock: Clock, speed: float, running: bool = False) -> None:
        self.speed = speed
        self.running = running
        self.step_size: int | None = None
        """If set, a run shows only whole steps of this many generations, so a gun stands still."""
        self._clock = clock
        self._jump = 0, 0
        """The generations that the last one was from and to."""
        self._due = 0.0
        """Strides, of which less than one is carried from tick to tick."""
        self._last_tick: float | None = None
        self._progress: deque[tuple[float, int]] = deque()
        """Times and generations, over the last two seconds."""

    def tick(self, now: float) -> float | None:
        """Hands the clock what is due. Says in how many seconds to call again, if at all."""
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
        """The generations in a frame: a power of two of steps, which suits HashLife."""
        unit = self.step_size or 1
        return unit << max(0, int(self.speed / unit / _FRAME_RATE).bit_length() - 1)

    @property
    def jump(self) -> tuple[int, float] | None:
        """While one is under way, the generation that it is to, and the share that is done."""
        start, goal = self._jump
        if self.running or goal <= start or not self._clock.is_running:
            return None
        return goal, min(max(self._clock.generation - start, 0), goal - start) / (goal - start)

    @property
    def actual_speed(self) -> float | None:
        """Over the last two seconds, once there is enough to tell."""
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
        """Running, or on its way to a generation."""
        return self.running or self._clock.is_running

    def pause(self, steps_too: bool = False) -> None:
        self._clock.halt(steps_too)
        self._jump = 0, 0
        self.running = False
        self._restart_timing()

    def abort(self) -> None:
        """Also breaks off a journey through the past."""
        self._clock.abort()
        self.pause()

    def suspend(self) -> None:
        """On going out of sight. A jump is taken up again, but lost time is not made good."""
        if self.running:
            self._clock.halt()
        self._restart_timing()

    def toggle(self) -> None:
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
        if self.is_moving:
            self.toggle()
        else:
            self.pause()
            self._clock.step(1)

    def next_step(self) -> None:
        """The step size, or else as many generations as pass in a frame at this speed."""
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
        self._jump = self._clock.generation, self._clock.generation + generations

    def pause_for_edit(self) -> None:
        """For an edit that changes the generation, so that undo brings all the worlds back."""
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
        """To the next power of two, unless that is too near to notice."""
        if self.speed < _FASTEST:
            self.set_speed(2.0 ** max(0, math.ceil(math.log2(1.15 * self.speed))))

    def slower(self) -> None:
        """From the real speed, if the engine is far short of the chosen one."""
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
        """About as many steps pass in a second as did before."""
        if size is not None and not 1 <= size <= _LARGEST_STEP:
            raise OptionError("a step is from 1 to 2^900 generations")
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
