"""All that a worker asks of what it works on: a world, or a simulation."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.world_timeline import Past
from lifescope.viewer.view.chase import Chase
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES, Theme

ItsReport = TypeVar("ItsReport", bound=Report)


@dataclass(frozen=True)
class ReportRequest:
    """What the window needs in a report."""

    cells: Rect | None = None
    shift: int = 0
    plot: bool = False
    whole_plot: bool = False
    """Whether spare time is to go on the plot's gaps."""
    theme: Theme = THEMES[0]
    colours: Colours = field(default_factory=Colours)
    is_still: bool = False
    """Whether neither time nor the view is moving."""
    pointed: tuple[int, int] | None = None
    """A cell whose value is wanted."""
    selection: Rect | None = None
    """Cells whose population is wanted."""
    chase: tuple[Chase, int] | None = None
    """A ship that the view keeps pace with, and the generation that `cells` are meant for."""


class Time(Protocol):
    """`history/timeline.py` explains these."""

    def past(self) -> Past: ...

    def begin(self) -> None: ...

    def advance(self, request: Request, seconds: float = ...) -> None: ...

    def seek(self, generation: int, stop: Stop) -> None: ...

    def reset(self, stop: Stop) -> None: ...

    def undo(self, stop: Stop) -> None: ...

    def redo(self, stop: Stop) -> None: ...


class Content(Protocol[ItsReport]):
    is_open: bool
    """A closed tab that may yet be reopened is not autosaved, and has no share of memory."""

    @property
    def timeline(self) -> Time: ...

    @property
    def generation(self) -> int: ...

    def update_budget(self) -> None:
        """Before any work."""

    def autosave(self) -> None:
        """After any job."""

    def trim(self) -> None:
        """On going out of sight."""

    def report(self, wanted: ReportRequest, unchanged: ItsReport | None = None) -> ItsReport:
        """`unchanged` is the last one, if only the view has moved since."""

    def without_cells(self, old: ItsReport) -> ItsReport:
        """For when a report fails."""

    def has_idle_work(self, wanted: ReportRequest) -> bool: ...

    def do_idle_work(self, seconds: float) -> None: ...

    def lent(self) -> AbstractContextManager[None]:
        """For other code to use it meanwhile."""

    def close(self, discard: bool) -> None:
        """Once the worker has ended."""
