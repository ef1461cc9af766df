"""The interface between a worker and the world or model that it works on."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.timeline import Timeline


class Content(ABC):
    """A world or a model with its timeline: the half of a document that its worker owns.

    Once the worker has started, only its thread may use the content, so other code sends it jobs.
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
        """Return whether stepping this document's content changes `subject`, a world or a model.

        The window's thread may call this method.
        """

    @abstractmethod
    def report(self, request: ReportRequest, unchanged: Report | None = None) -> Report:
        """Return a report of the world or model at its present generation.

        If nothing but `request` has changed since the last report, that report is passed as
        `unchanged`, so that its parts can be reused.
        """

    def fallback_report(self, last: Report) -> Report:
        """Return the `last` `Report` with its generation and timeline brought up to date.

        No cells are read, so this can stand in when the `report` method fails.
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
        """Limit the world or model to its share of the window's memory, before work on it."""

    @abstractmethod
    def trim(self) -> None:
        """Free the memory that a hidden tab does not need."""

    def autosave(self) -> None:  # noqa: B027
        """Write any unsaved edits to a recovery file. The `Worker` calls this after each job."""

    def lent(self) -> AbstractContextManager[None]:
        """Let other code, such as a notebook's cell, use the world or model in a `with` block."""
        return self.timeline.lent()

    def close(self, discard: bool) -> None:
        """Let go of the world or model after the worker has ended.

        Unsaved edits stay on disk for the next launch, unless `discard` is true.
        """
        self._services.memory.forget(self)

    def _claim_memory(self, nbytes: int) -> None:
        """Tell the window's memory pool how much this document cannot do without."""
        if self.is_open:
            self._services.memory.set_need(self, nbytes)
