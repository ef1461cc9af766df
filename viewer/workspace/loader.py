"""Makes documents in the background, one at a time, and gives each a tab."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lifescope.engine.system.errors import Advice, ChoiceError, LimitError
from lifescope.engine.system.memory import Budget, describe_bytes
from lifescope.engine.system.notices import listener
from lifescope.viewer.document.content import ReportRequest
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.report import WorldReport
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.document.world_document import WorldDocument
from lifescope.viewer.workspace.dialogs import Notices
from lifescope.viewer.workspace.tabs import Tabs

_NOTICE_SECONDS = 10
_PATIENCE_SECONDS = 0.5
_WORTH_FREEING = 0.1  # What other tabs hold, as a share of what is free.


@dataclass(eq=False)
class LoadRequest:
    name: str
    make: Callable[[Budget], WorldContent]
    """Runs on the loader's thread, within the memory that is free."""
    over: Document | None = None
    """The tab to replace, if that turns out to have no edits."""
    prepare: Callable[[WorldDocument], object] = lambda _: None
    """Is called before the document is shown."""
    otherwise: Callable[[str], object] | None = None
    takes_input: bool = False
    """Whether the next keys are meant for it, as after Ctrl+N, and so wait for it a moment."""
    choose: Callable[[Sequence[Path]], object] | None = None
    """Is given the patterns in a zip that turns out to have several."""
    given_at: float = field(default_factory=time.perf_counter)

    @property
    def is_late(self) -> bool:
        return time.perf_counter() - self.given_at > _PATIENCE_SECONDS


class _Loaded(NamedTuple):
    content: WorldContent
    report: WorldReport
    notices: list[str]
    """What the file's reader had to tell the user."""


class Loader:
    def __init__(self, tabs: Tabs, notices: Notices, services: Services) -> None:
        self._tabs, self._notices, self._services = tabs, notices, services
        self._orders: deque[LoadRequest] = deque()
        """The first is under way."""
        self._task: Task | None = None
        self._made: _Loaded | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._orders)

    @property
    def holds_input(self) -> bool:
        return any(order.takes_input and not order.is_late for order in self._orders)

    @property
    def progress(self) -> str:
        is_late = self._orders and self._orders[0].is_late and not self._made
        return f"Opening {self._orders[0].name}… Esc cancels" if is_late else ""

    def order(self, order: LoadRequest) -> None:
        self._orders.append(order)
        if len(self._orders) == 1:
            self._start()

    def cancel(self) -> None:
        self._orders.clear()
        if self._task:
            self._task.cancel()
        if self._made:
            _discard(self._made)
            self._made = None

    def hand_over(self, input_is_waiting: bool) -> None:
        """Shows a document that is ready, unless the user is in the middle of something."""
        if not self._made or self._notices.dialog or (input_is_waiting and not self.holds_input):
            return
        order = self._orders[0]
        old = order.over if self._may_replace(order.over) else None
        if old and old.worker.pending:
            old.player.abort()  # An edit may be among its jobs, so they must be done first.
            return
        document = WorldDocument(self._made.content, self._made.report, self._services)
        self._made = None
        self._orders.popleft()
        for later in self._orders:
            later.over = document if later.over is old and old else later.over
        self._start()
        order.prepare(document)
        if old:
            self._tabs.replace(old, document)
        else:
            self._tabs.add(document)

    def _may_replace(self, document: Document | None) -> bool:
        return bool(document and document in self._tabs.open and not document.latest.past.has_edits)

    def _start(self) -> None:
        if self._orders:
            order = self._orders[0]
            leaving = [order.over.content] if order.over and self._may_replace(order.over) else []
            budget = Budget(max(1, self._services.memory.free(without=leaving)))
            self._task = Task("loader", self._services.mailbox)
            self._task.start(
                partial(self._make, order, budget), self._arrived, self._failed, _discard
            )

    def _make(self, order: LoadRequest, budget: Budget) -> _Loaded:
        told: list[str] = []
        listener.set(told.append)
        try:
            content = order.make(budget)
            return _Loaded(content, content.report(ReportRequest()), told)
        except LimitError as error:
            others = self._services.memory.limit - budget.limit
            if others > budget.limit * _WORTH_FREEING:
                cause = f"{error.cause}, as other tabs hold {describe_bytes(others)}"
                raise LimitError(cause, Advice.MORE_MEMORY) from None
            raise

    def _arrived(self, loaded: _Loaded) -> None:
        self._made = loaded
        for notice in loaded.notices:
            self._notices.say(notice, _NOTICE_SECONDS)

    def _failed(self, error: Exception) -> None:
        order = self._orders.popleft()
        self._start()
        if order.choose and isinstance(error, ChoiceError):
            order.choose(error.choices)
        else:
            (order.otherwise or self._notices.fail)(describe_error(error))


def _discard(loaded: _Loaded) -> None:
    """Close a world that will get no tab. A recovery file that it came from is kept."""
    loaded.content.close(discard=False)
