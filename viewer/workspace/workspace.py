"""Everything that the actions change and the window draws."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lifescope.engine.automaton import Automaton
from lifescope.engine.errors import OptionError
from lifescope.engine.support import numbers
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.editor import Cell, Clipboard, Editor
from lifescope.viewer.document.player import Player
from lifescope.viewer.document.population_log import Insight
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.export.from_window import Exports
from lifescope.viewer.history.recovery import Autosave, Autosaver
from lifescope.viewer.history.timeline import Timeline
from lifescope.viewer.view.camera import Camera
from lifescope.viewer.view.themes import THEMES, Theme
from lifescope.viewer.view.trails import Trails
from lifescope.viewer.view.viewport import RASTER_MARGIN
from lifescope.viewer.workspace.dialogs import FileChoice, Form
from lifescope.viewer.workspace.library import Library
from lifescope.viewer.workspace.notices import Notices
from lifescope.viewer.workspace.opening import Documents
from lifescope.viewer.workspace.settings import Settings

_SMALL_SIDE = 64


class Model:
    take_screenshot: Callable[[Path], None]
    """Set by whatever draws."""

    def __init__(
        self,
        world: World,
        paused: bool,
        speed: float | None,
        notify: Callable[[], None],
        clipboard: Clipboard,
        settings: Settings,
        on_step: Callable[[World], object] | None = None,
    ) -> None:
        """`notify` asks for a new frame, from any thread."""
        self.settings, self.notices = settings, Notices()
        self._keeper = Autosaver(
            lambda message: self.worker.answer(partial(self.notices.fail, message))
        )
        self._kept: object = None
        script, shown, world_ = on_step, world, automaton_of(world)
        self._has_script = on_step is not None
        self.timeline = timeline = Timeline(world_, script and (lambda _: script(shown)))
        self.worker = worker = Worker(world_, timeline, notify, self.fail, self._keep_edits)
        self.report = self.shown = worker.report
        """The second has the theme's trails."""
        self.player = Player(worker, timeline, speed or _pleasant_speed(self.report), not paused)
        self.editor = Editor(worker, timeline, self.notices, clipboard)
        self.documents = Documents(
            worker,
            timeline,
            self.player,
            self.editor,
            self.notices,
            settings,
            self._keeper,
            self._on_replaced,
        )
        self.exports = Exports(worker, self.notices, self.documents)
        self.camera, self.insight, self.library = Camera(), Insight(worker), Library(notify)
        self.theme = next((theme for theme in THEMES if theme.name == settings.theme), THEMES[0])
        self.panel = self.rule_error = ""
        """The name of the side panel that is open."""
        self.pointer: tuple[float, float] | None = None
        """In the viewport's pixels, while it is over the cells."""
        self.shows_grid = self.asks_before_quitting = True
        self.shows_help = self.wants_to_quit = False
        self._world, self._trails = world_, Trails()
        self._last_frame: float | None = None
        if world_.origin:
            settings.remember(world_.origin.path)

    def close(self, patience: float | None = None) -> None:
        """Unless the user chose to quit, unsaved edits are kept for the next launch."""
        self.library.close()
        self.worker.close(None if self.documents.saving else patience)
        self._world.on_edit = None
        if self.wants_to_quit:
            self._keeper.keep(None)
        self._keeper.close()

    def lend_world(self) -> Callable[[], None]:
        """Keeps the worker off the world, for other code to use, until the answer is called."""
        lent, returned = threading.Event(), threading.Event()

        def wait(world: Automaton) -> None:
            before = world.generation, world.rule
            lent.set()
            returned.wait()
            if before != (world.generation, world.rule):
                self.timeline.start_over()

        self.worker.halt(steps_too=True)
        self.worker.submit(wait)
        lent.wait()
        return returned.set

    def take_answers(self) -> None:
        while self.worker.answers:
            self.worker.answers.popleft()()

    def prepare_frame(self, now: float) -> bool:
        """Takes in the worker's news and moves the camera. Says whether to draw again soon."""
        self.take_answers()
        before, report = self.report, self.worker.take_report()
        self.report, camera = report, self.camera
        self.shown = self._trails.added_to(report) if self.theme.trails else report
        self.insight.observe(report)
        self.editor.pen = min(self.editor.pen, report.rule.states - 1)
        if self.timeline.was_cut_short and not self._has_script:
            self.timeline.was_cut_short = False
            self.notices.say(
                "The edits outgrew the memory for undo, so the past now starts here", 8
            )
        if now >= self.notices.remark_ends:
            self.notices.remark = ""
        if report.lattice != before.lattice:
            camera.start_over()

        camera.watch(report.subject, report.topology.rect is not None)
        camera.advance(1 / 60 if self._last_frame is None else min(now - self._last_frame, 0.25))
        self._last_frame = now if camera.moving else None
        view = report.lattice.cells_under(camera.view.visible(RASTER_MARGIN))
        # Cut to the board, the request stays the same while a board that is all in sight is panned.
        board = report.topology.rect
        self.worker.look_at((board and view.overlap(board)) or view, camera.view.shift)
        return camera.moving

    @property
    def is_deciding(self) -> bool:
        """What the next key or click means depends on an answer that the worker has yet to give."""
        return self.editor.is_busy or self.worker.is_awaited

    @property
    def cell(self) -> Cell:
        """Under the pointer, or else in the middle of the view."""
        view = self.camera.view
        x, y = self.pointer or (view.width // 2, view.height // 2)
        return self.report.lattice.cell_at(view.point_drawn_at(x, y))

    def run_or_place(self) -> None:
        if self.editor.paste:
            self.place_paste()
        else:
            self.player.toggle()

    def undo(self) -> None:
        self.editor.forget_turn()
        self.player.undo()

    def redo(self) -> None:
        self.editor.forget_turn()
        self.player.redo()

    def place_paste(self) -> None:
        self.camera.hold_still()
        self.editor.place(self.cell)

    def ask_for_generation(self) -> None:
        def accept(values: dict[str, str]) -> None:
            text = values["Generation"].strip()
            goal = numbers.count(text.lstrip("+-"))
            goal = {"+": self.report.generation + goal, "-": self.report.generation - goal}.get(
                text[0], goal
            )
            if goal < self.timeline.first:
                raise OptionError(f"this world starts at generation {self.timeline.first:,}")
            self.player.go_to(goal)

        hints = {"Generation": "1000, 1e9, 2^40, +50 or -50"}
        self.notices.ask(Form("Go to a generation", "Go", {"Generation": ""}, accept, hints))

    def set_rule(self, text: str) -> None:
        self.rule_error = ""
        self.editor.edit(
            lambda _: self.timeline.set_rule(text),
            otherwise=lambda error: setattr(self, "rule_error", error),
        )

    def toggle_panel(self, name: str) -> None:
        self.panel, self.rule_error = "" if self.panel == name else name, ""
        if self.panel == "Library" and self.library.folder != self.settings.folder:
            self.library.browse(self.settings.folder)

    def identify(self) -> None:
        self.panel = "Identity"
        self.insight.identify()

    def choose_library_folder(self) -> None:
        start = Path(self.settings.folder)
        self.notices.ask(
            FileChoice("Add a folder", "Add", start, self.set_library_folder, wants_folder=True)
        )

    def set_library_folder(self, folder: Path | None) -> None:
        self.settings.folder = str(folder or "")
        self.settings.save()
        self.library.browse(self.settings.folder)

    def toggle_following(self) -> None:
        self.camera.toggle_following()
        self.notices.say(
            "Keeping the pattern in sight" if self.camera.following else "The view stays put"
        )

    def toggle_grid(self) -> None:
        self.shows_grid = not self.shows_grid
        self.notices.say(f"Grid lines {'on' if self.shows_grid else 'off'}")

    def set_theme(self, theme: Theme) -> None:
        self.theme, self.settings.theme, self._trails = theme, theme.name, Trails()
        self.settings.save()

    def next_theme(self) -> None:
        self.set_theme(THEMES[(THEMES.index(self.theme) + 1) % len(THEMES)])

    def toggle_help(self) -> None:
        self.shows_help = not self.shows_help

    def cancel(self) -> None:
        if self.shows_help or self.notices.failure or self.editor.paste:
            self.shows_help, self.editor.paste = False, None
            self.notices.say("")
        else:
            self.player.abort()

    def quit(self) -> None:
        if self.asks_before_quitting:
            self.documents.unless_edited(lambda: setattr(self, "wants_to_quit", True))
        else:
            self.wants_to_quit = True

    def _keep_edits(self, world: Automaton) -> None:
        """On the worker's thread. What a script does at every step is not the user's to lose."""
        if (version := self.timeline.version) is not self._kept and not self._has_script:
            self._kept = version
            self._keeper.keep(
                Autosave(world.name, world.place, self.timeline.story()) if version else None
            )

    def fail(self, message: str) -> None:
        self.player.pause()
        self.notices.fail(message)

    def _on_replaced(self, runs_on: bool) -> None:
        self.insight.start_over()
        self.player.restart_clock()
        if not runs_on:
            self.player.set_speed(_pleasant_speed(self.worker.report))
        if not runs_on or self.worker.report.topology.rect is None:
            self.camera.start_over()


def _pleasant_speed(report: Report) -> float:
    """Slow enough to follow single cells, where they can be told apart."""
    subject = report.subject
    return 15 if subject is None or max(subject.width, subject.height) <= _SMALL_SIDE else 30
