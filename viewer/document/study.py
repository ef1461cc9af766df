"""Works something out about a world, on a copy and on a thread of its own, so the world runs on."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.edit_log import Design
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.report import WorldReport
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class _Moment:
    """When the copy was made."""

    generation: int
    design: Design
    has_script: bool


class AnalysisTask(Generic[Answer]):
    def __init__(self, worker: Worker[WorldContent, WorldReport], mailbox: Mailbox) -> None:
        self.answer: Answer | None = None
        self.error = ""
        self.is_busy = False
        self._worker, self._mailbox = worker, mailbox
        self._cancelled = threading.Event()
        self._moment: _Moment | None = None

    @property
    def is_outdated(self) -> bool:
        """Whether anything but time has changed the world. A script may do so at every step."""
        then, now = self._moment, self._worker.report
        if then is None:
            return False
        has_moved = then.generation != now.generation
        return then.design is not now.past.design or (then.has_script and has_moved)

    def start(self, work: Callable[[PatternData, Budget, Stop], Answer]) -> None:
        self.cancel()
        cancelled = self._cancelled = threading.Event()
        self.answer, self.error, self.is_busy, self._moment = None, "", True, None

        def show(answer: Answer | None, error: str, moment: _Moment | None) -> None:
            if not cancelled.is_set():
                self.answer, self.error, self.is_busy, self._moment = answer, error, False, moment

        def look(pattern: PatternData, budget: Budget, moment: _Moment) -> None:
            try:
                answer = work(pattern, budget, cancelled.is_set)
                self._mailbox.post(partial(show, answer, "", moment))
            except Exception as error:
                if not cancelled.is_set():
                    self._mailbox.post(partial(show, None, describe_error(error), moment))

        def copy(content: WorldContent) -> tuple[PatternData, Budget, _Moment]:
            moment = _Moment(
                content.generation, content.timeline.design, content.script is not None
            )
            return content.automaton.snapshot(), content.automaton.budget, moment

        def hand_over(copied: tuple[PatternData, Budget, _Moment]) -> None:
            threading.Thread(target=look, args=copied, name="lifescope-study", daemon=True).start()

        self._worker.submit(copy, hand_over, lambda error: show(None, describe_error(error), None))

    def cancel(self) -> None:
        self._cancelled.set()
        self.is_busy = False
