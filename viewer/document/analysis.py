"""Identifies a world and takes its census, on a copy in the background, while the world runs on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis import Census, take_census
from lifescope.engine.analysis.identify import identify
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS
from lifescope.engine.system.errors import describe_count
from lifescope.engine.system.memory import Budget
from lifescope.viewer.document.edit_log import Design
from lifescope.viewer.document.editor import Editor
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.services import Mailbox, Services
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent

if TYPE_CHECKING:
    from lifescope.viewer.document.document import Document

Result = TypeVar("Result")

_SURROUNDINGS = 14  # The cells that are shown on each side of a visited object.


class Analysis:
    """Runs the analyses of one tab's world, and holds the results for the panels to show.

    The Identity panel says what kind of pattern it is, and the Census panel counts its objects.
    """

    def __init__(self, document: "Document", editor: Editor, services: Services) -> None:
        self.identity: AnalysisTask[Identity] = AnalysisTask(document.worker, services.mailbox)
        self.identified_area: Rect | None = None
        """The selected area that the Identity panel last analysed, or None for the whole world."""
        self.census: AnalysisTask[Census] = AnalysisTask(document.worker, services.mailbox)
        self.visited_code = ""
        """The apgcode of the object that the user last zoomed to from the Census panel."""
        self._visited_index = 0
        self._document, self._editor, self._messages = document, editor, services.messages

    @property
    def is_busy(self) -> bool:
        return self.identity.is_busy or self.census.is_busy

    def identify(self) -> None:
        """Start identifying the selection, or else the whole world."""
        area = self.identified_area = self._editor.selection
        self.identity.start(
            lambda pattern, budget, stop: identify(
                pattern, budget, IDENTIFY_GENERATIONS, stop, area
            )
        )

    def take_census(self) -> None:
        self.visited_code = ""
        self.census.start(take_census)

    def cancel(self) -> None:
        self.identity.cancel()
        self.census.cancel()

    def visit_next(self, code: str) -> None:
        """Pause the world, then select and zoom to an object with this apgcode in its census.

        Repeated calls visit each such object in turn.
        """

        def visit() -> None:
            if self.census.is_outdated:
                self._messages.say("The world has been edited, so the census is being taken again")
                self.take_census()
            elif (census := self.census.answer) and code in census.objects:
                self._visit_next(census, code)

        self._document.pause_then(visit)

    def _visit_next(self, census: Census, code: str) -> None:
        """Select and zoom to an object in `census` that has this apgcode, in a paused world.

        Repeated calls visit each such object in turn. A world that has not reached
        `census.generation` is first stepped to that generation.
        """
        document = self._document
        report = document.latest
        areas = census.places_of(code, report.generation)
        index = (self._visited_index + 1) % len(areas) if code == self.visited_code else 0
        self.visited_code, self._visited_index, area = code, index, areas[index]
        remark = f"{census.names.get(code, code)}: {index + 1:,} of {len(areas):,}"
        if report.generation < census.generation:
            document.player.go_to(census.generation)
            remark += f", at generation {describe_count(census.generation)}; Undo goes back"
        board = report.topology.rect
        self._editor.select((board and area.overlap(board)) or area)
        around = area.grown(_SURROUNDINGS, _SURROUNDINGS)
        document.camera.fit_to(report.lattice.layout_rect(around))
        self._messages.say(remark, 4)


@dataclass(frozen=True)
class _WorldVersion:
    """A world's generation and last edit when it was analysed, to tell if it is edited later."""

    generation: int
    design: Design
    has_script: bool


class AnalysisTask(Generic[Result]):
    """One analysis of a world, such as a census, with its latest result or error.

    The thread that steps the world makes a copy of it, and another thread analyses the copy.
    """

    def __init__(self, worker: Worker[WorldContent], mailbox: Mailbox) -> None:
        self.answer: Result | None = None
        self.error = ""
        self._worker, self._mailbox = worker, mailbox
        self._task: Task | None = None
        self._answered_version: _WorldVersion | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and self._task.is_active

    @property
    def is_outdated(self) -> bool:
        """Whether the world has been edited since it was analysed.

        If the world has an `on_step` script, which may edit at each step, any change of generation
        counts as an edit.
        """
        then, now = self._answered_version, self._worker.report
        if then is None:
            return False
        has_moved = then.generation != now.generation
        return then.design is not now.past.design or (then.has_script and has_moved)

    def start(self, work: Callable[[PatternData, Budget, Stop], Result]) -> None:
        """Analyse a copy of the world with `work` in the background, discarding any old result."""
        self.cancel()
        task = self._task = Task("analysis", self._mailbox)
        self.answer, self.error, self._answered_version = None, "", None

        def copy(content: WorldContent) -> tuple[PatternData, Budget, _WorldVersion]:
            has_script = content.script is not None
            version = _WorldVersion(content.generation, content.timeline.design, has_script)
            return content.automaton.snapshot(), content.automaton.budget, version

        def copied(result: tuple[PatternData, Budget, _WorldVersion]) -> None:
            pattern, budget, version = result
            task.start(
                partial(work, pattern, budget, task.should_stop),
                partial(self._answered, version),
                partial(self._failed, version),
            )

        def not_copied(error: Exception) -> None:
            if task.is_active:
                task.cancel()
                self._failed(None, error)

        self._worker.submit(copy, copied, not_copied)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _answered(self, version: _WorldVersion, answer: Result) -> None:
        self.answer, self._answered_version = answer, version

    def _failed(self, version: _WorldVersion | None, error: Exception) -> None:
        self.error, self._answered_version = describe_error(error), version
