"""The interface between a tab's worker thread and the world or model that it steps and edits."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.timeline import Timeline


class Content(ABC):
    """The world or model that one tab shows, together with its history for undo and rewinding.

    Once the tab's worker thread has started, only that thread may use this object. Other threads
    submit jobs to the worker instead.
    """

    timeline: Timeline[Any, Any]

    def __init__(self, services: Services) -> None:
        self.is_open = True
        """False while the tab is closed. A closed tab is not autosaved and gets no memory."""
        self._services = services

    @property
    def generation(self) -> int:
        return self.timeline.generation

    @abstractmethod
    def shows(self, subject: object) -> bool:
        """Return whether this tab holds `subject`, a world or a model, or shares state with it.

        The window's thread may call this method.
        """

    @abstractmethod
    def report(self, request: ReportRequest, unchanged: Report | None = None) -> Report:
        """Return a `Report` of the world or model: an image of its cells, its generation and so on.

        `request` says what the window wants in it, such as which cells are in view. If the world or
        model has not changed since the previous report, the caller passes that report as
        `unchanged`, so that its parts can be reused.
        """

    def fallback_report(self, last: Report) -> Report:
        """Return a copy of the `Report` `last`, with only its generation and history updated.

        No cells are read, so this works even when the `report` method fails to make a new `Report`.
        """
        return replace(last, generation=self.generation, past=self.timeline.past())

    @abstractmethod
    def has_idle_work(self, request: ReportRequest) -> bool:
        """Return whether `do_idle_work` has anything to do, such as filling a plot's gaps."""

    @abstractmethod
    def do_idle_work(self, seconds: float) -> None:
        """Spend about `seconds` on optional work, such as filling the gaps in a plot."""

    @abstractmethod
    def update_budget(self) -> None:
        """Limit the world or model to its share of the memory budget that all tabs draw on.

        Call this before stepping or editing.
        """

    @abstractmethod
    def trim(self) -> None:
        """Free the memory that a hidden tab does not need."""

    def autosave(self) -> None:  # noqa: B027
        """Write any unsaved edits to a recovery file. The `Worker` calls this after each job."""

    def direct_access(self) -> AbstractContextManager[None]:
        """Let other code, such as a notebook's cell, use the world or model in a `with` block."""
        return self.timeline.direct_access()

    def close(self, discard: bool) -> None:
        """Give up the world's or model's share of memory, after its worker thread has ended.

        Unsaved edits stay in a recovery file for the next launch, unless `discard` is true.
        """
        self._services.memory.forget(self)

    def _claim_memory(self, nbytes: int) -> None:
        """Tell the memory pool that all tabs share that this tab needs at least `nbytes` bytes."""
        if self.is_open:
            self._services.memory.set_need(self, nbytes)
