"""`WorldContent`: an open world and its history, which only their tab's worker thread touches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from lifescope.engine.automaton import Automaton
from lifescope.engine.formats.origin import Origin
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.engine.rules.conversion import live_cells
from lifescope.engine.rules.notation import GivenRule, RuleRequest
from lifescope.engine.system.errors import LimitError, describe_count
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.edit_log import Change, Design, EditLog
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.population import PopulationCounter
from lifescope.viewer.document.recovery import Autosave, Autosaver, RecoveryFile
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.selection_mover import SelectionMover
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.world_timeline import WorldTimeline
from lifescope.viewer.view.appearance import appearance_of
from lifescope.viewer.view.lattice import Lattice

Script = Callable[[World], object]
"""The function that was passed to `show` as `on_step`, which is called after each generation."""

_UNTRIMMED_SHARE = 1 / 64  # A hidden world may keep this share of memory, to restart quickly.

_left_unsaved: WeakKeyDictionary[Automaton, tuple[EditLog, Path | None]] = WeakKeyDictionary()
"""For each world whose viewer closed with unsaved edits, those edits and their recovery file.

The next viewer to show that world keeps the edits as unsaved, and reuses the file.
"""


class WorldContent(Content):
    """A tab's world, with its history of edits, its population log and its crash-recovery files."""

    timeline: WorldTimeline

    def __init__(
        self,
        world: World,
        services: Services,
        script: Script | None = None,
        unsaved: EditLog | None = None,
        recovery_file: RecoveryFile | None = None,
    ) -> None:
        """Wrap a world for use by a tab's worker thread, and start the world's undo history.

        `unsaved` holds any edits that the world arrives with and that were never saved. They may
        already be on disk, in `recovery_file`.
        """
        super().__init__(services)
        self.world = world
        self.script = script
        self.automaton = automaton = automaton_of(world)
        self.own_budget = automaton.budget
        """The world's own memory limit, which caps its share of the window's memory."""
        if automaton in _left_unsaved:
            unsaved, path = _left_unsaved.pop(automaton)
            recovery_file = RecoveryFile.claim(path) if path else None
        self.timeline = WorldTimeline(
            automaton, partial(script, world) if script else None, unsaved
        )
        self.mover = SelectionMover(automaton, self.timeline)
        self._autosaver = Autosaver(services.mailbox, self._autosave_failed, recovery_file)
        self._draft_autosaver = Autosaver(services.mailbox, self._autosave_failed)
        """The writer of a second recovery file, for when unsaved edits span several generations.

        If the user draws at generation 0, runs the world and edits it again, this file keeps the
        drawing and the main file keeps the later version. With only one file, recovery would have
        to step from one to the other, which could take hours.
        """
        self._autosaved: object = None
        """The tuple (last edit, `Notes`, source file) of the latest autosave, to detect changes."""
        self._autosaved_draft: Design = None
        self._counter = PopulationCounter(automaton, self.timeline)

    def shows(self, subject: object) -> bool:
        return subject is self.world

    @property
    def origin(self) -> Origin | None:
        """The file that the world was opened from or last saved to, if any.

        It is marked as unsafe to overwrite if the user has since set the generation to 0, because
        the file's generation number can then no longer be compared with the world's.
        """
        origin = self.automaton.origin
        if origin and self.timeline.is_renumbered:
            return replace(origin, loss="is from before the generation was set to 0")
        return origin

    def set_rule(self, rule: GivenRule) -> None:
        """Change the rule, and tell the user if that clears any cells."""
        if notice := self.automaton.set_rule(RuleRequest.of(rule)):
            told = f"{notice[0].upper()}{notice[1:]}; Undo reverses this"
            self._services.mailbox.post(partial(self._services.messages.say, told, 10))

    def update_budget(self) -> None:
        allowed = self._services.memory.allowance(self).limit
        self.automaton.allow(Budget(min(self.own_budget.limit, allowed)))

    def trim(self) -> None:
        if self.automaton.nbytes > _UNTRIMMED_SHARE * self._services.memory.limit:
            self.automaton.trim()

    def report(self, request: ReportRequest, unchanged: Report | None = None) -> Report:
        request = self._follow_ship(request)
        # The raster comes first, since a GPU sends the population along with it.
        raster = self._raster(request)
        report = unchanged or self._report_without_view()
        plots = (
            (report.plots or self._counter.plots(report.population)) if request.needs_plots else ()
        )
        mask = request.cells and self.automaton.mask_raster(request.cells, request.shift)
        selected = report.selected
        if not selected or selected[0] != request.selection:
            selected = self._count_selection(request.selection) if request.selection else None
        if request.counts_live_cells and report.live_population is None:
            report = replace(report, live_population=self._count_live_cells())
        return replace(report, raster=raster, mask=mask or None, plots=plots, selected=selected)

    def _report_without_view(self) -> Report:
        """Make the part of a world's `Report` that does not depend on which cells are in view."""
        automaton = self.automaton
        lattice, extent = Lattice.of(automaton), automaton.extent
        report = Report(
            name=automaton.name,
            generation=automaton.generation,
            topology=automaton.topology,
            lattice=lattice,
            fit_area=extent and lattice.layout_rect(extent),
            georeference=automaton.georeference,
            origin=self.origin,
            rule=automaton.rule,
            population=automaton.population,
            engine=automaton.engine,
            is_soup=bool(automaton.soup),
            notes=automaton.notes,
            past=self.timeline.past(),
            nbytes=self._needed_bytes(),
        )
        # Read the appearance here, so that the window's thread finds it cached.
        appearance_of(automaton.rule)
        self._counter.record(report.population)
        self._claim_memory(report.nbytes)
        return report

    def _follow_ship(self, request: ReportRequest) -> ReportRequest:
        """Return `request` with its rectangle of cells to draw moved along with a spaceship.

        The ship is the one that the view follows. The rectangle moves as far as the ship has gone
        since the generation on the screen, so it covers where the view will be in the next frame.
        """
        if not (request.ship_track and request.cells):
            return request
        ship_track, generation = request.ship_track
        x, y = ship_track.lattice.cell_at(ship_track.middle_at(generation))
        new_x, new_y = ship_track.lattice.cell_at(ship_track.middle_at(self.generation))
        board = self.automaton.topology.rect
        cells = request.cells.moved(new_x - x, new_y - y)
        if board:
            # The request was cut to the board, so more of the board may be coming into view.
            cells = cells.grown(abs(new_x - x), abs(new_y - y)).overlap(board) or request.cells
        return replace(request, cells=cells)

    def _count_live_cells(self) -> int | None:
        """Return how many of the world's cells are alive, or None if memory runs out.

        This is for a world under a History or Super rule, where only the odd states are alive.
        """
        try:
            return live_cells(self.automaton.snapshot().cells, self.automaton.rule).population
        except LimitError:
            return None

    def _count_selection(self, selection: Rect) -> tuple[Rect, int] | None:
        """Return the selection's rectangle and its number of live cells.

        Return None if counting is too costly, or if the rectangle is not all on the board.
        """
        automaton, mask = self.automaton, self.automaton.topology.mask
        if not automaton.topology.holds(selection):
            return None
        try:
            count = automaton.cells_in(selection).population
        except LimitError:
            return None
        if automaton.inverted_area:
            masked = mask.cells.cropped(selection).population if mask else 0
            count = selection.width * selection.height - masked - count
        return selection, count

    def _raster(self, request: ReportRequest) -> Raster:
        if not request.cells:
            return BLANK
        palette = request.colours.for_raster(request.theme, self.automaton.rule)
        return self.automaton.raster(request.cells, request.shift, palette)

    def _needed_bytes(self) -> int:
        """Return the bytes that the world, its snapshots and its edit history need.

        HashLife's cache does not count, because the cache shrinks to fit any memory budget.
        """
        automaton = self.automaton
        is_memoised = automaton.engine == "hashlife"
        cells = automaton.snapshot().cells.nbytes if is_memoised else automaton.nbytes
        return cells + self.timeline.nbytes

    def fallback_report(self, last: Report) -> Report:
        # The window must still learn what there is to save, and to which file.
        return replace(super().fallback_report(last), name=self.automaton.name, origin=self.origin)

    def has_idle_work(self, request: ReportRequest) -> bool:
        return request.fills_plot_gaps and self._counter.is_worth_filling

    def do_idle_work(self, seconds: float) -> None:
        self._counter.fill(seconds)

    def autosave(self) -> None:
        timeline, automaton = self.timeline, self.automaton
        is_wanted = self.is_open and timeline.is_unsaved
        version = (timeline.design, automaton.notes, self.origin) if is_wanted else None
        if version == self._autosaved:
            return
        self._autosaved = version
        draft, origin = timeline.past().draft if is_wanted else None, self.origin
        if draft and draft is not self._autosaved_draft and not self._autosave_draft(draft):
            return  # The main recovery file may be the only one that holds the draft's edits.
        if draft and origin:
            # The draft's edits are restored in another tab, so the restored world could not tell
            # that its source file lacks them. Mark that file as unsafe to overwrite.
            loss = f"is from before your edits at generation {describe_count(draft.generation)}"
            origin = replace(origin, loss=loss)
        if is_wanted:
            log = timeline.design_log()
            self._autosaver.keep(Autosave(automaton.name, automaton.georeference, origin, log))
        else:
            self._autosaver.keep(None)
        if self._autosaved_draft and not draft:
            # After an undo, the draft's edits may be the latest ones. Their own recovery file must
            # stay until the main one holds them.
            if not self._autosaver.flush():
                return
            self._draft_autosaver.keep(None)
        self._autosaved_draft = draft

    def _autosave_draft(self, draft: Change | EditLog) -> bool:
        """Write a world's edits, up to the edit `draft`, to a recovery file of their own.

        Return whether that worked.
        """
        name = f"{self.automaton.name} at {describe_count(draft.generation)}"
        log = self.timeline.log_of(draft)
        self._draft_autosaver.keep(Autosave(name, self.automaton.georeference, None, log))
        # This file must be written before the main one, as the newest file is restored in front.
        return self._draft_autosaver.flush()

    def direct_access(self) -> AbstractContextManager[None]:
        self.automaton.allow(self.own_budget)
        return super().direct_access()

    def close(self, discard: bool) -> None:
        automaton = self.automaton
        automaton.on_edit = None
        automaton.origin = self.origin
        automaton.allow(self.own_budget)
        super().close(discard)
        for autosaver in (self._autosaver, self._draft_autosaver):
            if discard:
                autosaver.keep(None)
            autosaver.close()
        if self.timeline.is_unsaved:
            file = self._autosaver.file
            _left_unsaved[automaton] = self.timeline.design_log(), file.path if file else None

    def _autosave_failed(self, error: Exception) -> None:
        cause = error if isinstance(error, OSError) else describe_error(error)
        self._services.post_failure(f"edits will not survive a crash, so save often: {cause}")
