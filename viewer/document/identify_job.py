"""Finds out what a world is, on a copy and on a thread of its own, so that the world runs on."""

import threading
from functools import partial

from lifescope.engine.analysis.identify import MAX_GENERATIONS, identify
from lifescope.engine.pattern import Pattern
from lifescope.engine.support.memory import Budget
from lifescope.viewer.document.failures import describe_error
from lifescope.viewer.document.live_world import LiveWorld
from lifescope.viewer.document.report import WorldReport
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.worker import Worker


class IdentifyJob:
    def __init__(self, worker: Worker[LiveWorld, WorldReport], mailbox: Mailbox) -> None:
        self.text = ""
        self._is_busy = False
        self._worker, self._mailbox = worker, mailbox
        self._cancelled = threading.Event()

    def start(self) -> None:
        self.cancel()
        cancelled = self._cancelled = threading.Event()
        self.text = "Looking for a repeat…"
        self._is_busy = True

        def show(text: str) -> None:
            if not cancelled.is_set():
                self.text = text
                self._is_busy = False

        def look(pattern: Pattern, budget: Budget) -> None:
            try:
                text = str(identify(pattern, budget, MAX_GENERATIONS, cancelled.is_set))
            except Exception as error:
                text = describe_error(error)
            self._mailbox.post(partial(show, text))

        def hand_over(copy: tuple[Pattern, Budget]) -> None:
            threading.Thread(target=look, args=copy, name="lifescope-identify", daemon=True).start()

        self._worker.submit(
            lambda live: (live.automaton.snapshot(), live.automaton.budget), hand_over
        )

    def cancel(self) -> None:
        self._cancelled.set()
        if self._is_busy:
            self.text = ""
            self._is_busy = False
