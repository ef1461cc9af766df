"""Running and pausing: turns time into generations that are due."""

import math
from collections import deque
from collections.abc import Callable
from numbers import Real

from lifescope.engine.automaton import Automaton
from lifescope.engine.errors import OptionError
from lifescope.engine.universes.protocol import Stop
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.history.timeline import Timeline

FLAT_OUT = math.inf
"""Other speeds are generations a second."""

_FASTEST = 2.0**1000
_FRAME_RATE = 64
_BACKLOG_SECONDS = 0.25  # A world that falls further behind than this does not race to catch up.
_FLAT_OUT_OWED = 1 << 62


def check_speed(speed: float | None) -> None:
    if speed is not None and not (isinstance(speed, Real) and speed > 0):
        raise OptionError(f"the speed must be above 0 generations a second, not {speed!r}")


class Player:
    def __init__(self, worker: Worker, timeline: Timeline, speed: float, running: bool) -> None:
        self.speed, self.running = (float(speed) if speed <= _FASTEST else FLAT_OUT), running
        self._worker, self._timeline = worker, timeline
        self._due = 0.0
        self._sought: int | None = None
        self._last_tick: float | None = None
        self._progress: deque[tuple[float, int]] = deque()

    def tick(self, now: float) -> float | None:
        """Hands the worker what is due. Says in how many seconds to call again, if at all."""
        if not self.running:
            return None
        last, self._last_tick = self._last_tick, now
        self._progress.append((now, self._worker.report.generation))
        while len(self._progress) > 2 and self._progress[1][0] < now - 2:
            self._progress.popleft()
        if self.speed == FLAT_OUT:
            self._worker.run(_FLAT_OUT_OWED, _FLAT_OUT_OWED)
            return _BACKLOG_SECONDS
        stride = self._stride
        self._due += 0 if last is None else (now - last) * (self.speed / stride)
        strides, self._due = divmod(self._due, 1)
        if strides:
            most = math.ceil(self.speed / stride * _BACKLOG_SECONDS)
            self._worker.run(int(strides) * stride, most * stride)
        return max((1 - self._due) * stride / self.speed, 0.5 / _FRAME_RATE)

    @property
    def _stride(self) -> int:
        """The generations in a frame, as a power of two, which suits HashLife."""
        return 1 << max(0, int(self.speed / _FRAME_RATE).bit_length() - 1)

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
        return self.running or self._worker.is_running

    def pause(self, steps_too: bool = False) -> None:
        self._worker.halt(steps_too)
        self.running = False
        self.restart_clock()

    def abort(self) -> None:
        """Also breaks off a journey through the past."""
        self._worker.aborts += 1
        self.pause(steps_too=True)

    def toggle(self) -> None:
        if self.is_moving:
            self.pause()
        else:
            self._worker.submit(lambda _: self._timeline.begin())
            # The first generation comes at once, so that the key is seen to work.
            self.running, self._due = True, 1.0

    def next_generation(self) -> None:
        was_running = self.is_moving
        self.pause()
        if not was_running:
            self._worker.step(1)

    def back(self) -> None:
        self._travel(lambda world, stop: self._timeline.seek(world.generation - 1, stop))

    def reset(self) -> None:
        self.pause(steps_too=True)
        self._travel(lambda _, stop: self._timeline.reset(stop))

    def undo(self) -> None:
        self._travel(lambda _, stop: self._timeline.undo(stop))

    def redo(self) -> None:
        self._travel(lambda _, stop: self._timeline.redo(stop))

    def go_to(self, generation: int) -> None:
        def travel(world: Automaton, stop: Stop) -> None:
            self._timeline.seek(generation, stop)
            # What lies beyond is run as usual, so that it shows and can be stopped.
            if not stop():
                self._worker.run(max(0, generation - world.generation))

        self._travel(travel)

    def scrub(self, generation: int, begins: bool) -> None:
        """Only the latest of the generations asked for is visited."""

        def travel(_: Automaton, stop: Stop) -> None:
            if self._sought is not None:
                self._timeline.seek(self._sought, stop)

        self._sought = generation
        self._travel(travel, begins)

    def _travel(self, how: Callable[[Automaton, Stop], None], begins: bool = True) -> None:
        def job(world: Automaton) -> None:
            if begins:
                self._timeline.begin()
            how(world, lambda: worker.closed or worker.aborts != aborts)

        worker, aborts = self._worker, self._worker.aborts
        self.pause()
        self._worker.submit(job)

    def next_step(self) -> None:
        """As many generations as pass in a frame at this speed."""
        self.pause()
        self._worker.step(self._worker.batch if self.speed == FLAT_OUT else self._stride)

    def faster(self) -> None:
        """To the next power of two, unless that is too near to notice."""
        if self.speed < _FASTEST:
            self.set_speed(2.0 ** max(0, math.ceil(math.log2(1.15 * self.speed))))

    def slower(self) -> None:
        """From the real speed, if the engine is far short of the chosen one."""
        real = self.actual_speed or self._worker.batch * _FRAME_RATE
        speed = (
            min(self.speed, 4 * real) if self.actual_speed or self.speed == FLAT_OUT else self.speed
        )
        if self.speed > 1:
            self.set_speed(2.0 ** max(0, math.floor(math.log2(speed / 1.15))))

    def restart_clock(self) -> None:
        self._last_tick = None
        self._progress.clear()

    def set_speed(self, speed: float) -> None:
        if self.running and speed < self.speed:
            self._worker.halt()
        self.speed = speed
        self._progress.clear()
