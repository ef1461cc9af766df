"""What the side panels tell of a world: its population over time, and what it is."""

import threading
from collections import deque

from lifescope.engine.analysis import identify
from lifescope.engine.automaton import Automaton
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.worker import Worker

_MOST_POINTS = 2000


class Insight:
    def __init__(self, worker: Worker) -> None:
        self.populations: deque[tuple[int, int]] = deque(maxlen=_MOST_POINTS)
        """Of the generations that were shown."""
        self.identity = ""
        self._worker = worker
        self._search: object = None

    def observe(self, report: Report) -> None:
        while self.populations and self.populations[-1][0] >= report.generation:
            self.populations.pop()
        self.populations.append((report.generation, report.population))

    def start_over(self) -> None:
        self.populations.clear()
        self.identity, self._search = "", None

    def identify(self) -> None:
        """On a copy and on a thread of its own, so that the world runs on."""
        search = self._search = object()
        self.identity = "Looking for a repeat…"

        def is_stale() -> bool:
            return self._search is not search or self._worker.closed

        def show(found: str) -> None:
            if not is_stale():
                self.identity = found

        def start(world: Automaton) -> None:
            arguments = world.snapshot(), world.budget

            def look() -> None:
                try:
                    found = str(identify.identify(*arguments, identify.MAX_GENERATIONS, is_stale))
                except Exception as error:
                    found = describe_error(error)
                self._worker.answer(lambda: show(found))

            threading.Thread(target=look, name="lifescope-identify", daemon=True).start()

        self._worker.submit(start)
