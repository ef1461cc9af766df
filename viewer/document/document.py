"""The `Document`: one tab's world or model, as the window's thread sees it."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from lifescope.engine.system import waits
from lifescope.engine.system.errors import printable
from lifescope.viewer.document.analysis import Analysis
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.editor import Editor
from lifescope.viewer.document.error_messages import describe_error, describe_user_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.model_parts import ArrayView, Parameters, UserCode
from lifescope.viewer.document.painter import Painter
from lifescope.viewer.document.player import Player, WorkerClock
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.saving import WorldFile
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Tools
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.document.world_content import WorldContent
from lifescope.viewer.view.camera import Camera, ShipTrack
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.trails import Trails
from lifescope.viewer.view.viewport import RASTER_MARGIN

Result = TypeVar("Result")

_SMALL_SIDE = 64  # Patterns up to this many cells wide and high start at a slower speed.
# While a world runs, the gaps in its plot are filled only up to this speed and population. At a
# higher speed they would never be closed, and with more cells the work would cost frames.
_FILLING_SPEED, _FILLING_POPULATION = 256, 50_000
# A larger selection, or the live cells of a larger world, are counted only while time stands still.
_MOST_COUNTED_WHILE_MOVING = 1 << 20


class Document:
    """One tab's world or model, with its worker thread, playback controls and camera.

    Make one with `of_world` or `of_model`. Some attributes, such as `editor` and `parameters`,
    apply to only one kind of content and are otherwise None. So callers test for the attribute that
    they need, and never for the kind of content. A document keeps its content for life: opening
    another file makes another document.
    """

    tools: Tools
    """The handler of pointer gestures: the `editor` of a world, or the `painter` of a model."""
    editor: Editor | None = None
    file: WorldFile | None = None
    analysis: Analysis | None = None
    painter: Painter | None = None
    parameters: Parameters | None = None
    array_view: ArrayView | None = None
    _user_code: UserCode | None = None

    def __init__(self, content: Content, report: Report, services: Services) -> None:
        self.content = content
        """The tab's world or model, with its history. Only the worker thread may use its state."""
        self.is_from_script = False
        """Whether the user's code passed this world or model to `show`, and may still use it."""
        self.colours = Colours()
        """The colour settings passed to `show`, with any later changes to a model's layers."""
        self.is_visible = True
        self.has_been_seen = False
        self.saves_under_way = 0
        self.report = report
        """The `Report` of the world or model that the window is drawing."""
        self.shown: Drawable = report
        """The image of the cells that the window draws, with fading trails in some themes."""
        self.worker: Worker[Any] = Worker(content, report, services, self.fail)
        # Side by side, `camera` and `player` are replaced by ones that all the panes share.
        self.own_camera = self.camera = Camera()
        clock = WorkerClock(self.worker, content.timeline)
        self.own_player = self.player = Player(clock, _first_speed(report))
        content.timeline.on_replay = services.mailbox.notify
        self._services = services
        self._checked_past = report.past
        """A summary of the world's or model's history, as it was when last checked.

        Comparing it with the latest summary shows whether to warn the user that a new edit has
        discarded later ones, or that the undo history was dropped to free memory.
        """
        self._pause_checks = 0
        """The number of jobs in the worker thread's queue that are only markers, and do no work.

        `pause_then` queues such a job to learn when the jobs ahead of it have finished.
        """
        self._failure = ""
        """The message of the last error that stopped the world or model, or "" once it runs on."""
        self._furthest_at_failure: int | None = None
        """The furthest generation that the world or model had reached when an error stopped it.

        It is None until the worker thread has reported the steps that led to the error.
        """
        self._ship_track: ShipTrack | None = None
        self._trails: Trails | None = None

    @classmethod
    def of_world(cls, content: WorldContent, report: Report, services: Services) -> "Document":
        """Make the `Document` that shows a world in a tab.

        `report` is the world's first `Report`. It can be slow to compute, so the code that loads
        the world computes it beforehand.
        """
        document = cls(content, report, services)
        editor = Editor(document.worker, services, document._hold_still)
        document.tools = document.editor = editor
        document.file = WorldFile(document, content)
        document.analysis = Analysis(document, editor, services)
        if report.past.is_unsaved:
            document.worker.submit(WorldContent.autosave)
        return document

    @classmethod
    def of_model(
        cls,
        content: ModelContent,
        report: Report,
        colours: Colours,
        services: Services,
        on_failure: Callable[[Exception], object],
    ) -> "Document":
        """Make the `Document` that shows a model in a tab.

        `report` is the model's first `Report`, drawn with the settings `colours`. `on_failure` is
        given each error that stops the model.
        """
        model = content.model
        document = cls(content, report, services)
        document.is_from_script = True
        document.colours = colours
        document.tools = document.painter = Painter(document, services)
        document.parameters = Parameters(model)
        document.array_view = ArrayView(document)
        document._user_code = UserCode(document.worker, content.timeline.interrupter, on_failure)
        if model.snapshot_error:
            services.messages.say(printable(model.snapshot_error), 8)
        return document

    @property
    def latest(self) -> Report:
        """The newest `Report` of the world or model, which commands should consult.

        The window may not have drawn it yet.
        """
        return self.worker.report

    @property
    def is_blank(self) -> bool:
        """Whether this is an empty world that nothing has been done to, so nothing can be lost."""
        report, past = self.latest, self.latest.past
        has_past = past.has_edits or past.can_undo or past.can_redo or self.worker.pending
        return not (report.population or report.origin or has_past or self.is_from_script)

    def shows(self, subject: object) -> bool:
        """Return whether this tab holds `subject`, a world or a model, or shares state with it."""
        return self.content.shows(subject)

    # Drawing.

    def take_report(self) -> None:
        """Fetch the newest `Report` from the worker thread, for the window to draw."""
        before, self.report = self.report, self.worker.take_report()
        if self.report.lattice != before.lattice:
            self.camera.reset()
        if self.editor:
            self.editor.adapt_to_rule()
        if ship_track := self.ship_track:
            self.camera.centre_on(ship_track.middle_at(self.report.generation))
        # Wait for any edit to finish, since its own message would replace the warning.
        if not self.worker.input_holds:
            self._warn_of_lost_history()
        if self._failure:
            self._withdraw_failure_if_over()

    def _withdraw_failure_if_over(self) -> None:
        """Stop showing the last error once the world or model has run past it, or restarted."""
        if self._furthest_at_failure is None:
            # An error can arrive before the report of the steps that led to it.
            if self.player.is_moving or self.worker.wait_until_idle(0):
                self._furthest_at_failure = self.latest.past.furthest
        elif self.latest.past.furthest != self._furthest_at_failure:
            self._services.messages.withdraw(self._failure)
            self._failure = ""

    def _warn_of_lost_history(self) -> None:
        """Warn the user if edits or undo steps have been discarded since the last call."""
        before, self._checked_past = self._checked_past, self.report.past
        if self.report.past.forks != before.forks:
            text = "This edit discards your edits in later generations; Undo brings them back"
            self._services.messages.say(text, 8)
        if self.report.past.fresh_starts != before.fresh_starts:
            text = "The memory for undo is full, so you cannot undo or rewind past this point"
            self._services.messages.say(text, 8)

    def prepare_frame(self, theme: Theme, needs_plots: bool) -> None:
        """Choose what the next frame draws, and tell the worker thread which cells are in view.

        Call this after moving the camera.
        """
        self.has_been_seen = True
        report = self.report
        self._trails = (self._trails or Trails()) if theme.trails else None
        self.shown = report.with_trails(self._trails, report.generation) if self._trails else report
        self.worker.request_report(self._request(theme, needs_plots))

    def _request(self, theme: Theme, needs_plots: bool) -> ReportRequest:
        report, view, player = self.report, self.camera.view, self.player
        cells = report.lattice.cells_under(view.visible(RASTER_MARGIN))
        # Clipping to the board keeps the request unchanged while a fully visible board is panned.
        board = report.topology.rect
        cells = (board and cells.overlap(board)) or cells
        request = ReportRequest(cells, view.shift, theme, self.colours, needs_plots)
        if self.editor:
            is_cheap = player.speed <= _FILLING_SPEED and report.population <= _FILLING_POPULATION
            selection = self.editor.selection
            if selection and selection.width * selection.height > _MOST_COUNTED_WHILE_MOVING:
                selection = None if player.is_moving else selection
            size = board.width * board.height if board else report.population
            can_count = size <= _MOST_COUNTED_WHILE_MOVING or not player.is_moving
            request = replace(
                request,
                counts_live_cells=report.has_dead_marks and can_count,
                fills_plot_gaps=needs_plots and (is_cheap or not player.running),
                selection=selection,
                ship_track=(self.ship_track, report.generation) if self.ship_track else None,
            )
        if self.array_view:
            is_at_rest = not (player.is_moving or self.camera.moving)
            request = replace(request, refines_raster=is_at_rest, pointed=self.array_view.pointed)
        return request

    # Following a ship.

    @property
    def ship_track(self) -> ShipTrack | None:
        """The trajectory of the spaceship that the view is following, or else None.

        It becomes None when the user moves the view away.
        """
        return self._ship_track if self.camera.ship_track is self._ship_track else None

    def follow_selection(self) -> None:
        """Make the view follow the selected ship. With nothing selected, stop following."""

        def start(ship_track: ShipTrack) -> None:
            self._ship_track = ship_track
            self.camera.start_tracking(ship_track)
            self.tools.selection = None
            self._services.messages.say("Following the ship, until you pan or edit")

        if self.ship_track and not self.tools.selection:
            self.camera.hold_still()
        elif self.editor:
            self.editor.identify_ship(start)

    # Pausing.

    @property
    def is_still(self) -> bool:
        """Whether the tab's world or model is paused, with no queued job that could change it."""
        return self.worker.pending == self._pause_checks and not self.player.is_moving

    def pause_then(self, then: Callable[[], object]) -> None:
        """Pause the world or model, and call `then` once no queued job is left to change it.

        The latest `Report` of it then stays accurate until the user's next input.
        """

        def check(_: object) -> None:
            self._pause_checks -= 1
            if self.is_still:
                then()
            else:
                self.pause_then(then)

        self.player.pause()
        self._pause_checks += 1
        self.worker.submit_holding_input(lambda _: None, check, check)

    def _hold_still(self) -> None:
        """Pause the world and stop the camera, before the user moves some cells.

        A camera that followed the cells would make them seem to stay where they were.
        """
        self.player.pause()
        self.camera.hold_still()

    def acquire_content(self) -> Callable[[], None]:
        """Block until the worker thread releases the world or model, so other code can use it.

        Return the function that lets the worker thread carry on.
        """
        acquired, released = threading.Event(), threading.Event()

        def wait(content: Content) -> None:
            with content.direct_access():
                acquired.set()
                released.wait()

        self.worker.halt(steps_too=True)
        try:
            self.worker.submit(wait)
            if self._user_code:
                self._user_code.wait_for(acquired)
            else:
                waits.wait_for(acquired.wait)
        except BaseException:  # After an interrupt, the caller cannot release the content.
            released.set()
            raise
        return released.set

    # Saving and failing.

    def submit_save(
        self,
        job: Callable[[Any], Result],
        then: Callable[[Result], object] = lambda _: None,
        otherwise: Callable[[Exception], object] | None = None,
    ) -> None:
        """Queue a job that writes a file. `Document.close` waits for it, however long it takes."""

        def succeeded(result: Result) -> None:
            self.saves_under_way -= 1
            then(result)

        def failed(error: Exception) -> None:
            self.saves_under_way -= 1
            (otherwise or self.fail)(error)

        self.saves_under_way += 1
        self.worker.submit(job, succeeded, failed)

    def fail(self, error: Exception) -> None:
        """Pause the world or model, and show `error` to the user.

        The message names the world or model, unless it is the only one on the screen.
        """
        if self._user_code:
            self._user_code.on_failure(error)
        self.player.pause()
        is_only_one_seen = self.is_visible and self.player is self.own_player
        where = "" if is_only_one_seen else f"{self.latest.name}: "
        describe = describe_user_error if self._user_code else describe_error
        self._failure, self._furthest_at_failure = where + describe(error), None
        self._services.messages.fail(self._failure)

    # Hiding and closing.

    def set_visible(self, is_visible: bool) -> None:
        """Show or hide the tab. A hidden tab stops running, but finishes its queued jobs."""
        if is_visible == self.is_visible:
            return
        self.is_visible = is_visible
        self.worker.suspend(not is_visible)
        if not is_visible:
            self.own_player.suspend()
            self.own_camera.held.clear()
            self.tools.release()
            self.worker.submit(lambda content: content.trim())
            if self.analysis:
                self.analysis.cancel()

    def set_open(self, is_open: bool) -> None:
        """Tell a world or model that its tab has been closed, or has been reopened.

        A closed tab's world or model is kept for reopening. Meanwhile it does not run, claims no
        share of memory, and has no recovery file for its unsaved edits.
        """

        def job(content: Content) -> None:
            content.is_open = is_open
            self._services.memory.forget(content)

        if not is_open:
            self.own_player.abort()
        self.worker.submit(job)

    def close(self, discard: bool, timeout: float | None = None) -> None:
        """Close the tab for good. With `discard`, no recovery file is kept of its unsaved edits.

        Wait at most `timeout` seconds for the worker thread to end, or without limit during a save.
        """
        if self.analysis:
            self.analysis.cancel()
        if self.saves_under_way:
            timeout = None
        if self._user_code and timeout is None:
            self._user_code.warn_if_slow_to_close(is_saving=self.saves_under_way > 0)
        self.worker.close(timeout)
        self.content.close(discard)


def _first_speed(report: Report) -> float:
    """Return a tab's initial playback speed in generations a second, lower for a small pattern."""
    area = report.fit_area
    return 15 if area is None or max(area.width, area.height) <= _SMALL_SIDE else 30
