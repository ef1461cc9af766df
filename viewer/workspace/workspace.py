"""The `Workspace`: all of the window's state, which the actions change and the panels draw.

    keys and menus ─► actions ─► Workspace ─► the panels and the scene
                                   │  ▲
                              jobs ▼  │ the mailbox
                          workers and background tasks

The application (`viewer/hosts/app.py`) calls `prepare_frame` before it draws each frame.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from lifescope.engine.models.model import Model
from lifescope.engine.system import numbers
from lifescope.engine.system.errors import OptionError
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document import needs
from lifescope.viewer.document.analysis import Analysis
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.editor import Editor
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.player import Player
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Clipboard, Mailbox, MemoryPool, Services
from lifescope.viewer.document.timeline import Past
from lifescope.viewer.document.tools import Cell, Tools
from lifescope.viewer.document.world_content import Script, WorldContent
from lifescope.viewer.view.camera import Camera
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES, Theme
from lifescope.viewer.workspace import opening
from lifescope.viewer.workspace.closing import Closer
from lifescope.viewer.workspace.dialogs import FileDialog, Form, Notices
from lifescope.viewer.workspace.host import KeyConventions
from lifescope.viewer.workspace.library import Library
from lifescope.viewer.workspace.loader import Loader
from lifescope.viewer.workspace.model_saving import ModelSaver
from lifescope.viewer.workspace.opening import Opener, protect_library_file
from lifescope.viewer.workspace.saving import Saver
from lifescope.viewer.workspace.scripts.menu import ScriptMenu
from lifescope.viewer.workspace.scripts.runner import ScriptRunner
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.soup_search import Searcher
from lifescope.viewer.workspace.tabs import PaneLayout, Pixel, Tabs
from lifescope.viewer.workspace.text_size import TextSize
from lifescope.viewer.workspace.welcome import Welcome


@dataclass(frozen=True)
class LaunchOptions:
    """The worlds that the viewer opens with, and how they are first shown."""

    worlds: Sequence[World | Model]
    paused: bool = False
    speed: float | None = None
    side_by_side: bool = False
    from_script: Sequence[World] = ()
    """The worlds that the user's script passed to `lifescope.show`, and may still use itself."""
    script: Script | None = None
    """The `on_step` function given to `lifescope.show`; it applies only to that call's worlds."""
    colours: Colours = field(default_factory=Colours)
    """The colours passed to `lifescope.show`, which apply to the models and worlds passed to it."""
    theme: Theme | None = None
    """A theme that overrides the saved theme for this launch, without changing the settings."""
    on_failure: Callable[[Exception], object] = lambda _: None
    """A callback that gets any error raised by the user-supplied functions of a `Model`."""


class Workspace:
    """The state of one window, such as its tabs, dialogs and theme, with the commands on it."""

    # The application sets these two, since it owns the canvas.
    take_screenshot: Callable[[Path], None]
    toggle_full_screen: Callable[[], None]

    def __init__(
        self,
        options: LaunchOptions,
        settings: Settings,
        clipboard: Clipboard,
        conventions: KeyConventions,
        notify: Callable[[], None],
    ) -> None:
        """Set up a window's state, with a tab for each world or model in `options`.

        `notify` asks for the window to be redrawn, and any thread may call it.
        """
        self.settings = settings
        self.conventions = conventions
        self.notices = notices = Notices()
        automata = [automaton_of(one) for one in options.worlds if isinstance(one, World)]
        models = [one for one in options.worlds if isinstance(one, Model)]
        budgets = [one.budget for one in automata] + [one.budget for one in models]
        memory = MemoryPool(max(budget.limit for budget in budgets))
        self.services = services = Services(Mailbox(notify), notices, clipboard, memory)
        self.library = Library(services.mailbox)

        documents = [self._first_document(world, options) for world in options.worlds]
        self.tabs = tabs = Tabs(documents, lambda: self.layout.update_panes())
        self.layout: PaneLayout = PaneLayout(tabs, memory)
        self.layout.set_side_by_side(options.side_by_side)
        self.loader = Loader(tabs, notices, services)
        engine = automata[0].wanted_engine if automata else "auto"
        self.opener = Opener(tabs, self.loader, notices, settings, services, engine)
        self.saver = Saver(notices, settings, conventions)
        self.script_menu = ScriptMenu(notices)
        self.script_runner = ScriptRunner(tabs, self.loader, notices, services)
        self.welcome = Welcome(self.loader, self.opener, settings, services.mailbox)
        self.searcher = Searcher(services)
        self._showed_search = False
        self.closer = Closer(tabs, notices, self.saver, self.opener.blank)
        for document in documents:
            self.opener.remember(document)

        usual = next((theme for theme in THEMES if theme.name == settings.theme), THEMES[0])
        self.theme = options.theme or usual
        self.text_size = TextSize(settings, notices)
        has_overlay = any(len(panel.layers) > 1 for one in models for panel in one.view.panels)
        has_controls = has_overlay or any(one.parameters or one.measure_names for one in models)
        self._models_side_panel = "Model" if has_controls else ""
        """The name of the side panel shown beside models until the user picks one, or ""."""
        self._side_panels: dict[frozenset[bool], str] = {}
        """A dict from the kinds of tab that are on screen to the name of the open side panel.

        So there is one choice of panel for worlds, one for models, and one for a mix of both. The
        dict's keys come from `_visible_kinds`.
        """
        self.is_editing_notes = False
        """Whether the Comments panel shows its fields for editing."""
        self.notes_want_focus = False
        """Whether the Comments panel's first text field is to take the focus in the next frame."""
        self.shows_grid = bool(automata)
        self.shows_help = False
        self.pointer: Pixel | None = None
        """The mouse pointer's position within the pane under it, or None if it is over no pane."""
        self.pointed = tabs.active
        """The tab whose pane is under the mouse pointer, or the active tab if there is none."""
        self.pointed_panel = 0
        """The index of the model's pane that is under the pointer, or in which a drag began."""
        self.input_is_waiting = False
        """Whether input events are queued or a drag is in progress. `Controls` sets this.

        That input is meant for the active tab, so a newly loaded world must wait to replace it.
        """

    def _first_document(self, world: World | Model, options: LaunchOptions) -> Document:
        """Make the tab for one of the worlds or models that the viewer was launched with."""
        if isinstance(world, Model):
            colours = options.colours
            shown = ModelContent(world, colours, self.services)
            report = shown.report(ReportRequest(colours=colours))
            document = Document.of_model(shown, report, colours, self.services, options.on_failure)
        else:
            is_from_script = any(world is one for one in options.from_script)
            protect_library_file(world, self.settings)
            content = WorldContent(world, self.services, options.script if is_from_script else None)
            document = Document.of_world(content, content.report(ReportRequest()), self.services)
            document.is_from_script = is_from_script
            document.colours = options.colours if is_from_script else Colours()
        document.player.set_speed(options.speed or document.player.speed)
        document.player.running = not (
            options.paused or (isinstance(world, Model) and world.length == 1)
        )
        return document

    @property
    def panel(self) -> str:
        """The name of the side panel that is open, or "" if none is.

        Worlds' tabs share one choice of panel, and models' tabs share another. Worlds and models
        that are side by side have a third, so that a click on another pane does not open or close a
        panel. The Model panel is hidden where it would be empty, and the Welcome panel is hidden
        outside the tab that it was opened in.
        """
        is_world_only = all(one.editor for one in self.layout.panes)
        name = self._side_panels.get(
            self._visible_kinds, "" if is_world_only else self._models_side_panel
        )
        if name == "Model" and not any(map(needs.MODEL_CONTROLS.is_met_by, self.layout.panes)):
            return ""
        if name == "Welcome" and not any(map(self.welcome.is_beside, self.layout.panes)):
            return ""
        return name

    @panel.setter
    def panel(self, name: str) -> None:
        self._side_panels[self._visible_kinds] = name

    @property
    def _visible_kinds(self) -> frozenset[bool]:
        """A set of which kinds of tab are on screen: True stands for worlds, False for models."""
        return frozenset(one.editor is not None for one in self.layout.panes)

    # The active document, and those of its parts that are used most.

    @property
    def active(self) -> Document:
        return self.tabs.active

    @property
    def report(self) -> Report:
        return self.tabs.active.report

    @property
    def tools(self) -> Tools:
        return self.tabs.active.tools

    @property
    def editor(self) -> Editor:
        """The `Editor` that edits the active tab's cells. That tab must hold a world."""
        assert self.active.editor
        return self.active.editor

    @property
    def analysis(self) -> Analysis:
        """The object that identifies the active tab's pattern and takes its census.

        That tab must hold a world.
        """
        assert self.active.analysis
        return self.active.analysis

    @property
    def player(self) -> Player:
        return self.tabs.active.player

    @property
    def camera(self) -> Camera:
        return self.tabs.active.camera

    @property
    def cell(self) -> Cell:
        """The cell under the pointer or, with no pointer, the one in the middle of the view."""
        view = self.camera.view
        x, y = self.pointer or (view.width // 2, view.height // 2)
        return self.report.lattice.cell_at(view.point_drawn_at(x, y))

    # Methods that the application calls.

    def offer_recovery(self) -> None:
        opening.offer_recovery(self.tabs, self.loader, self.notices, self.services)

    def deliver_results(self) -> None:
        """Run the callbacks that other threads have posted, and show any newly loaded world."""
        self.services.mailbox.deliver(self.fail)
        self.loader.show_loaded(self.input_is_waiting)
        self.script_runner.finish(self.input_is_waiting)
        self.tabs.forget_closed(self.services.memory)

    def prepare_frame(self, now: float) -> bool:
        """Bring everything up to date for drawing, and return whether the camera is still moving.

        `now` is the time from `time.perf_counter()`.
        """
        self.deliver_results()
        if self.pointed not in self.layout.panes:
            self.pointed = self.active
        self.notices.expire(now)
        if self._showed_search and self.panel != "Search" and self.searcher.is_running:
            where = "" if self.active.editor else " in a world's tab"
            self.notices.say(f"The search is still running; press F8{where} to see it", 4)
        self._showed_search = self.panel == "Search"
        if self.pointed.array_view:
            self.pointed.array_view.pointed = self.cell if self.pointer else None
        has_plot = self.panel == ("Model" if self.active.parameters else "Population")
        self.layout.prepare_frame(now, self.theme, has_plot)
        return self.camera.moving

    @property
    def input_must_wait(self) -> bool:
        """Whether keys and clicks must be queued until a background job, such as a load, ends."""
        return self.loader.holds_input or any(one.worker.input_holds for one in self.tabs.open)

    def abort_jobs_blocking_input(self) -> None:
        """Abort the background jobs in each tab where a job is holding up keys and clicks.

        Some jobs make the window queue all user input until they finish.
        """
        for document in self.tabs.open:
            if document.worker.input_holds:
                document.player.abort()

    def fail(self, error: Exception) -> None:
        """Pause the active world, and show `error` to the user."""
        self.player.pause()
        self.notices.fail(describe_error(error))

    def acquire_worlds(self) -> Callable[[], None]:
        """Give the user's script sole use of the worlds that it passed to `lifescope.show`.

        The viewer's threads leave those worlds alone until the returned function is called.
        """
        with ExitStack() as on_return:
            on_return.callback(self.layout.resynchronise)
            for document in self.tabs.all:
                if document.is_from_script:
                    on_return.callback(document.acquire_content())
            return on_return.pop_all().close

    def close(self, timeout: float | None = None) -> None:
        """Stop all background work, and close every tab.

        Unless the user chose to quit, unsaved edits are kept for the next launch to offer back.
        `timeout` is the longest time, in seconds, to wait for each tab's thread that is not saving.
        """
        self.searcher.stop()
        self.script_runner.stop()
        self.library.close()
        self.loader.cancel()
        self.notices.cancel_all()
        for document in self.tabs.all:
            document.close(self.closer.has_quit, timeout)
        self.searcher.close()

    # Commands that keys, menus and panels call.

    def cancel(self) -> None:
        """Handle the Esc key, by doing the first of these that applies.

        1. Dismiss the help, an error message, or a pasted pattern that has yet to be placed.
        2. Stop a running script, or else cancel a world's loading.
        3. Cancel an analysis.
        4. Close the Library or Rule panel, if the world is paused and has no unfinished jobs.
        5. Pause the world, and abort any stepping in progress.
        """
        if self.shows_help or self.notices.failure or self.tools.paste:
            self.shows_help = False
            self.tools.paste = None
            self.notices.failure = self.notices.remark = ""
        elif self.script_runner.is_busy:
            self.script_runner.stop()
        elif self.loader.is_busy:
            self.loader.cancel()
        elif self.active.analysis and self.analysis.is_busy:
            self.analysis.cancel()
        elif self.panel in ("Library", "Rule") and not (
            self.player.is_moving or self.active.worker.pending
        ):
            self.panel = ""  # These panels' own shortcuts would be typed into their text fields.
        else:
            self.player.abort()

    def save(self, asks_for_name: bool = False) -> None:
        """Save the active world as a pattern, or the active model's run or a layer of it."""
        if not self.active.file:
            ModelSaver(self.active, self.notices).save()
        elif asks_for_name:
            self.saver.save_as(self.active)
        else:
            self.saver.save(self.active)

    def undo(self) -> None:
        self._remark_on_past(
            lambda past: f"Undid the {past.undo_name}" if past.undo_name else "Nothing to undo"
        )
        self.player.undo()
        self.tools.follow_undo()

    def redo(self) -> None:
        self._remark_on_past(
            lambda past: f"Redid the {past.redo_name}" if past.redo_name else "Nothing to redo"
        )
        self.player.redo()
        self.tools.follow_undo()

    def _remark_on_past(self, remark: Callable[[Past], str]) -> None:
        """Pause the active tab, and show the message that `remark` returns for its undo history.

        `remark` is called on the tab's worker thread, since the window's own summary of that
        history (a `Past`) may be from before a queued edit.
        """
        self.player.pause()
        self.active.worker.submit(lambda content: remark(content.timeline.past()), self.notices.say)

    def ask_for_generation(self) -> None:
        """Show a dialog that takes the active world to the generation that the user types.

        A number with a sign, such as +50 or -50, is relative to the current generation.
        """
        document = self.active
        field = "Frame" if document.latest.frames else "Generation"

        def accept(values: dict[str, str]) -> None:
            text = values[field].strip()
            count, report = numbers.count(text.lstrip("+-")), document.latest
            distance = {"+": count, "-": -count}.get(text[0])
            if (count if distance is None else report.generation + distance) < report.past.first:
                whole = "world" if document.editor else "stack" if report.frames else "run"
                raise OptionError(f"this {whole} starts at {field.lower()} {report.past.first:,}")
            if distance is None:
                document.player.go_to(count)
            else:
                document.player.go_by(distance)

        hints = {field: "1000, 1e9, 2^40, +50 or -50" if document.editor else "100, +50 or -50"}
        self.notices.ask(Form(f"Go to a {field.lower()}", "Go", {field: ""}, accept, hints))

    def reopen_tab(self) -> None:
        if self.tabs.closed:
            self.tabs.reopen()
        else:
            self.notices.say("There is no closed tab to reopen")

    def toggle_side_by_side(self) -> None:
        self.layout.set_side_by_side(not self.layout.is_side_by_side)
        if len(self.tabs.open) == 1:
            (key,) = self.conventions.hints(["Ctrl+D"])
            way_out = f"; {key} duplicates this one" if self.active.editor else ""
            self.notices.say(f"Side by side needs a second tab{way_out}", 5)
        elif len({document.latest.generation for document in self.layout.panes}) > 1:
            text = "These tabs are at different generations; press G to go to the same one in all"
            self.notices.say(text, 5)

    def toggle_panel(self, name: str) -> None:
        self.panel = name = "" if self.panel == name else name
        self.is_editing_notes = False
        if self.active.editor:
            self.editor.rule_error = ""
        if name == "Library":
            self.library.scan(self.settings.folders)
        elif name == "Welcome":
            self.welcome.open_beside(self.active)

    def identify(self) -> None:
        self.panel = "Identity"
        self.analysis.identify()

    def take_census(self) -> None:
        self.panel = "Census"
        self.analysis.take_census()

    def open_soup(self, name: str) -> None:
        """Open one of the soup search's soups by its name, in the search's rule."""
        if rule := self.searcher.rule:
            self.opener.open_soup(name, rule)

    def choose_library_folder(self) -> None:
        self.notices.ask(
            FileDialog(
                "Add a folder",
                "Add",
                Path(*self.settings.folders[-1:]),
                lambda target: self.add_library_folder(target.path),
                wants_folder=True,
            )
        )

    def remove_library_folder(self, folder: Path) -> None:
        self.settings.remove_folder(folder)
        self.library.scan(self.settings.folders)

    def add_library_folder(self, folder: Path) -> None:
        """Add `folder` to the pattern library. Save then asks before overwriting a file in it."""
        self.settings.add_folder(folder)
        self.library.scan(self.settings.folders)
        for document in self.tabs.all:
            if document.file:
                document.worker.submit(
                    lambda content: protect_library_file(content.world, self.settings)
                )

    def toggle_following(self) -> None:
        self.camera.toggle_following()
        verb = "follows" if self.camera.following else "does not follow"
        self.notices.say(f"The view {verb} the {'pattern' if self.active.editor else 'grid'}")

    def toggle_grid(self) -> None:
        self.shows_grid = not self.shows_grid
        self.notices.say(f"Grid lines are {'on' if self.shows_grid else 'off'}")

    def toggle_help(self) -> None:
        self.shows_help = not self.shows_help

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.settings.change(theme=theme.name)

    def next_theme(self) -> None:
        self.set_theme(THEMES[(THEMES.index(self.theme) + 1) % len(THEMES)])
