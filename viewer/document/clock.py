"""What a player moves through time: one world, or several side by side."""

from collections.abc import Callable
from typing import Any, Protocol

from lifescope.engine.algorithms.protocol import Stop
from lifescope.viewer.document.live import Live
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.worker import Worker

Journey = Callable[[Live[Any], Stop], object]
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

    def begin(self) -> None:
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

    def travel(self, journey: Journey) -> None:
        """Of the active world, such as an undo. Any others move as far in time."""


class OwnClock:
    """Of one world."""

    def __init__(self, worker: Worker[Any, Any]) -> None:
        self._worker = worker
        self._sought = 0

    @property
    def generation(self) -> int:
        report: Report = self._worker.report
        return report.generation

    @property
    def batch(self) -> int:
        return self._worker.batch

    @property
    def is_running(self) -> bool:
        return self._worker.is_running

    def begin(self) -> None:
        self._worker.submit(lambda live: live.timeline.begin())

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
        self.travel(lambda live, stop: self._go(live, live.generation + generations, stop))

    def go_to(self, generation: int) -> None:
        self.travel(lambda live, stop: self._go(live, generation, stop))

    def _go(self, live: Live[Any], generation: int, stop: Stop) -> None:
        live.timeline.seek(generation, stop)
        # What lies beyond is run as usual, so that it shows and can be stopped.
        if generation > live.timeline.past().furthest and not stop():
            self._worker.run(generation - live.generation)

    def scrub(self, generation: int, begins: bool) -> None:
        self._sought = generation
        self.travel(lambda live, stop: live.timeline.seek(self._sought, stop), begins)

    def reset(self) -> None:
        self.travel(lambda live, stop: live.timeline.reset(stop))

    def travel(self, journey: Journey, begins: bool = True) -> None:
        stop = self._worker.stopper()

        def job(live: Live[Any]) -> None:
            if begins:
                live.timeline.begin()
            journey(live, stop)

        self._worker.submit(job)
