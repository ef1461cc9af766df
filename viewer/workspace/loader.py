"""Opens worlds and files of data in the background, one at a time, and gives each a tab.

    load(request) ─► queue ─► a task makes the content ─► show_loaded() gives it a tab

A tab's *content* is a world, or a model that shows a file of data. The commands that make
requests are in `opening.py`.
"""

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
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace.dialogs import Notices
from lifescope.viewer.workspace.tabs import Tabs

_NOTICE_SECONDS = 10
_SLOW_SECONDS = 0.5
# An out-of-memory error names the other tabs if they hold more than this share of the free memory.
_WORTH_FREEING = 0.1


@dataclass(eq=False)
class LoadRequest:
    """A request to make a world or a model in the background and show it in a tab."""

    name: str
    """What the progress message calls the world or file, such as "gun.rle" or "a new world"."""
    make: Callable[[Budget], WorldContent | ModelContent]
    """The function that makes the world or model to be opened, given a memory budget.

    It is called on a background thread.
    """
    replaces: Document | None = None
    """The tab that the world or model being loaded will take over, or None for a new tab.

    If that tab has been edited by then, a new tab is opened instead.
    """
    prepare: Callable[[Document], object] = lambda _: None
    """A callback that sets up a newly loaded world or model before its tab appears.

    For example, it may set the playback speed.
    """
    on_error: Callable[[str], object] | None = None
    """A callback that gets the error message if a world or model fails to load.

    If there is no callback, the window shows the message.
    """
    takes_input: bool = False
    """Whether the user's next keystrokes are meant for the tab being opened, as after Ctrl+N.

    The keystrokes are queued until that tab is shown, or until loading turns out to be slow.
    """
    on_choices: Callable[[Sequence[Path]], object] | None = None
    """A callback that lets the user choose, if the file being opened holds several items.

    It gets the path of each one: a pattern in a zip, or a variable in a NetCDF file.
    """
    requested_at: float = field(default_factory=time.perf_counter)

    @property
    def is_slow(self) -> bool:
        return time.perf_counter() - self.requested_at > _SLOW_SECONDS


class _Loaded(NamedTuple):
    """A world or model that has finished loading, and is waiting to be shown in a tab."""

    content: WorldContent | ModelContent
    report: Report
    notices: list[str]
    """The warnings that came up while a world or model was being loaded."""


class Loader:
    """A queue that loads worlds and models in the background, one at a time, each into a tab.

    `_make` runs on a background thread, and all other methods on the window's thread.
    """

    def __init__(self, tabs: Tabs, notices: Notices, services: Services) -> None:
        self._tabs, self._notices, self._services = tabs, notices, services
        self._requests: deque[LoadRequest] = deque()
        """The queued requests to load a world or model. Only the first and oldest is under way."""
        self._task: Task | None = None
        self._loaded: _Loaded | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._requests)

    @property
    def holds_input(self) -> bool:
        """Whether key presses and clicks must be queued for a tab that is still loading."""
        return any(request.takes_input and not request.is_slow for request in self._requests)

    @property
    def progress(self) -> str:
        """The message to show while a world or file is slow to open, or else ""."""
        is_slow = self._requests and self._requests[0].is_slow and not self._loaded
        return f"Opening {self._requests[0].name}… Esc cancels" if is_slow else ""

    def load(self, request: LoadRequest) -> None:
        self._requests.append(request)
        if len(self._requests) == 1:
            self._start_next()

    def cancel(self) -> None:
        """Cancel the loading of every queued world and model.

        One that is already being made is discarded once it is ready.
        """
        self._requests.clear()
        if self._task:
            self._task.cancel()
        if self._loaded:
            _discard(self._loaded)
            self._loaded = None

    def show_loaded(self, input_is_waiting: bool) -> None:
        """Show any newly loaded world or model in a tab, and start to load the next in the queue.

        Nothing happens while a dialog is open, or while `input_is_waiting` says that queued keys or
        a drag are meant for the current tab.
        """
        if not self._loaded or self._notices.dialog or (input_is_waiting and not self.holds_input):
            return
        request = self._requests[0]
        old = request.replaces if self._may_replace(request.replaces) else None
        if old and old.worker.pending:
            old.player.abort()  # Its jobs may include an edit, so try again once they are done.
            return
        content, report, _ = self._loaded
        if isinstance(content, ModelContent):
            document = Document.of_model(content, report, Colours(), self._services, lambda _: None)
        else:
            document = Document.of_world(content, report, self._services)
        self._loaded = None
        self._requests.popleft()
        for later in self._requests:
            later.replaces = document if later.replaces is old and old else later.replaces
        self._start_next()
        request.prepare(document)
        if old:
            self._tabs.replace(old, document)
        else:
            self._tabs.add(document)

    def _may_replace(self, document: Document | None) -> bool:
        return bool(document and document in self._tabs.open and not document.latest.past.has_edits)

    def _start_next(self) -> None:
        if self._requests:
            request = self._requests[0]
            old = request.replaces
            leaving = [old.content] if old and self._may_replace(old) else []
            budget = Budget(max(1, self._services.memory.free(without=leaving)))
            self._task = Task("loader", self._services.mailbox)
            self._task.start(
                partial(self._make, request, budget), self._on_loaded, self._on_failed, _discard
            )

    def _make(self, request: LoadRequest, budget: Budget) -> _Loaded:
        notices: list[str] = []
        listener.set(notices.append)
        try:
            content = request.make(budget)
            return _Loaded(content, content.report(ReportRequest()), notices)
        except LimitError as error:
            others = self._services.memory.limit - budget.limit
            if others > budget.limit * _WORTH_FREEING:
                cause = f"{error.cause}, because other tabs hold {describe_bytes(others)}"
                raise LimitError(cause, Advice.MORE_MEMORY) from None
            raise

    def _on_loaded(self, loaded: _Loaded) -> None:
        self._loaded = loaded
        for notice in loaded.notices:
            self._notices.say(notice, _NOTICE_SECONDS)

    def _on_failed(self, error: Exception) -> None:
        request = self._requests.popleft()
        self._start_next()
        if request.on_choices and isinstance(error, ChoiceError):
            request.on_choices(error.choices)
        else:
            (request.on_error or self._notices.fail)(describe_error(error))


def _discard(loaded: _Loaded) -> None:
    """Close a loaded world or model that will not be shown.

    If a world was restored from a crash-recovery file, that file is kept.
    """
    loaded.content.close(discard=False)
