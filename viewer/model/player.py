"""Running and pausing: turns time into generations that are due."""

import math
from collections import deque
from numbers import Real

from lifescope.engine.errors import OptionError
from lifescope.viewer.model.worker import Worker

FLAT_OUT = math.inf
SPEEDS = (1, 2, 4, 8, 15, 30, 60, 120, 250, 500, 1000, 2000, 4000, 8000, FLAT_OUT)
"""Generations a second."""

_TICK_SECONDS = 1 / 60
_BACKLOG_SECONDS = 0.25  # A world that falls further behind than this does not race to catch up.
_ENDLESS = 1 << 62


def check_speed(speed: float | None) -> None:
    if speed is not None and not (isinstance(speed, Real) and speed > 0):
        raise OptionError(f"the speed must be above 0 generations a second, not {speed!r}")


class Player:
    def __init__(self, worker: Worker, speed: float, running: bool) -> None:
        self.speed, self.running = speed, running
        self._worker = worker
        self._due = 0.0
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
        if self.speed * _BACKLOG_SECONDS >= _ENDLESS:
            self._worker.step(_ENDLESS, _ENDLESS)
            return _BACKLOG_SECONDS
        self._due += 0 if last is None else (now - last) * self.speed
        whole, self._due = divmod(self._due, 1)
        if whole:
            self._worker.step(int(whole), math.ceil(self.speed * _BACKLOG_SECONDS))
        return max((1 - self._due) / self.speed, _TICK_SECONDS / 2)

    @property
    def actual_speed(self) -> float | None:
        """Over the last two seconds, once there is enough to tell."""
        if not self._progress:
            return None
        (start, first), (end, last) = self._progress[0], self._progress[-1]
        return (last - first) / (end - start) if end - start > 0.9 and last > first else None

    def pause(self) -> None:
        if self.running:
            self._worker.halt()
        self.running = False
        self.restart_clock()

    def toggle(self) -> None:
        if self.running:
            self.pause()
        else:
            # The first generation comes at once, so that the key is seen to work.
            self.running, self._due = True, 1.0

    def next_generation(self) -> None:
        if self.running:
            self.pause()
        else:
            self._worker.step(1)

    def next_step(self) -> None:
        """As many generations as pass in a frame at this speed."""
        self.pause()
        flat_out = self.speed == FLAT_OUT
        self._worker.step(
            self._worker.batch if flat_out else max(1, round(self.speed * _TICK_SECONDS))
        )

    def faster(self) -> None:
        self._set_speed(min((speed for speed in SPEEDS if speed > self.speed), default=FLAT_OUT))

    def slower(self) -> None:
        self._set_speed(max((speed for speed in SPEEDS if speed < self.speed), default=self.speed))

    def restart_clock(self) -> None:
        self._last_tick = None
        self._progress.clear()

    def _set_speed(self, speed: float) -> None:
        if self.running and speed < self.speed:
            self._worker.halt()
        self.speed = speed
        self._progress.clear()
