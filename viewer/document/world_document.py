"""The document of a world, which can also be edited, saved, identified and counted."""

from dataclasses import replace

from lifescope.engine.analysis import Census, take_census
from lifescope.engine.analysis.identify import MAX_GENERATIONS, identify
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.document.census_tour import CensusTour
from lifescope.viewer.document.content import ReportRequest
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.editor import Editor
from lifescope.viewer.document.report import WorldReport
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.study import AnalysisTask
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.chase import Chase
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.trails import Trails

# While a world runs, the plot's gaps are filled only up to these. Any faster, and they would never
# be closed; any larger, and that would cost frames.
_FILLING_SPEED, _FILLING_POPULATION = 256, 50_000
_MOST_COUNTED_WHILE_MOVING = 1 << 20  # The area of a selection.


class WorldDocument(Document):
    content: WorldContent
    report: WorldReport
    worker: Worker[WorldContent, WorldReport]

    def __init__(self, content: WorldContent, report: WorldReport, services: Services) -> None:
        super().__init__(content, report, services)
        self.tools = self.editor = Editor(self.worker, services, self._hold_still)
        self.identity: AnalysisTask[Identity] = AnalysisTask(self.worker, services.mailbox)
        self.identified_area: Rect | None = None
        """The selection that `identity` is of, if any."""
        self.census: AnalysisTask[Census] = AnalysisTask(self.worker, services.mailbox)
        self.tour = CensusTour(self, self._select, services.messages.say)
        self._chase: Chase | None = None
        self._trails: Trails | None = None
        if report.past.is_unsaved:
            self.worker.submit(WorldContent.autosave)

    def _hold_still(self) -> None:
        """While cells are moved, which a view that kept fitting them would hide."""
        self.player.pause()
        self.camera.hold_still()

    @property
    def latest(self) -> WorldReport:
        return self.worker.report

    @property
    def state_colours(self) -> Colours:
        return self.colours

    @property
    def is_blank(self) -> bool:
        """An empty world that nothing has been done to."""
        report, past = self.latest, self.latest.past
        has_past = past.has_edits or past.can_undo or past.can_redo or self.worker.pending
        return not (report.population or report.origin or has_past or self.is_from_script)

    def shows(self, subject: object) -> bool:
        return subject is self.content.world

    @property
    def chase(self) -> Chase | None:
        """Of the ship that the view is following, until the user takes the view elsewhere."""
        return self._chase if self.camera.chase is self._chase else None

    def follow_selection(self) -> None:
        def start(chase: Chase) -> None:
            self._chase = chase
            self.camera.start_chase(chase)
            self.editor.deselect()
            self._services.messages.say("Following the ship, until you pan or edit")

        if self.chase and not self.editor.selection:
            self.camera.hold_still()
        else:
            self.editor.chase(start)

    def identify(self) -> None:
        area = self.identified_area = self.editor.selection
        self.identity.start(
            lambda pattern, budget, stop: identify(pattern, budget, MAX_GENERATIONS, stop, area)
        )

    def take_census(self) -> None:
        self.tour.code = ""
        self.census.start(take_census)

    def visit_next(self, code: str) -> None:
        """Of the census's objects with that code."""

        def visit() -> None:
            if self.census.is_outdated:
                self._services.messages.say("The world has been edited, so it is counted again")
                self.take_census()
            elif (census := self.census.answer) and code in census.objects:
                self.tour.visit_next(census, code)

        self.pause_then(visit)

    def _select(self, cells: Rect) -> None:
        self.editor.adapt_to_rule()
        self.editor.selection = cells

    def cancel_studies(self) -> None:
        self.identity.cancel()
        self.census.cancel()

    def take_report(self) -> None:
        before = self.report
        super().take_report()
        self.editor.adapt_to_rule()
        if chase := self.chase:
            self.camera.keep_pace(chase.middle_at(self.report.generation))
        if self.report.past.forks != before.past.forks:
            text = "This edit replaces the later ones; Undo brings them back"
            self._services.messages.say(text, 8)
        if self.report.past.fresh_starts != before.past.fresh_starts:
            text = "The edits outgrew the memory for undo, so the past now starts here"
            self._services.messages.say(text, 8)

    def _as_drawn(self, theme: Theme) -> Drawable:
        self._trails = (self._trails or Trails()) if theme.trails else None
        report = self.report
        return report.with_trails(self._trails, report.generation) if self._trails else report

    def _asking_for(self, wanted: ReportRequest) -> ReportRequest:
        player = self.player
        is_light = player.speed <= _FILLING_SPEED and self.report.population <= _FILLING_POPULATION
        selection = self.editor.selection
        if selection and selection.width * selection.height > _MOST_COUNTED_WHILE_MOVING:
            selection = None if player.is_moving else selection
        return replace(
            wanted,
            whole_plot=wanted.plot and (is_light or not player.running),
            selection=selection,
            chase=(self.chase, self.report.generation) if self.chase else None,
        )

    def set_visible(self, is_visible: bool) -> None:
        super().set_visible(is_visible)
        if not is_visible:
            self.cancel_studies()

    def close(self, discard: bool, patience: float | None = None) -> None:
        self.cancel_studies()
        super().close(discard, patience)
