"""Opening, making and saving worlds, none of which may lose an edit unasked."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from lifescope.engine import create, formats
from lifescope.engine.automaton import Automaton
from lifescope.engine.formats.origin import Origin, stamp_of
from lifescope.engine.space.placement import EDGES
from lifescope.engine.support import numbers
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document.editor import Editor, Tool
from lifescope.viewer.document.player import Player
from lifescope.viewer.document.worker import Worker
from lifescope.viewer.history import recovery
from lifescope.viewer.history.recovery import Autosaver
from lifescope.viewer.history.timeline import Timeline
from lifescope.viewer.workspace.dialogs import FileChoice, Form, Question
from lifescope.viewer.workspace.notices import Notices
from lifescope.viewer.workspace.settings import Settings

_SAVED_AS = (".rle", ".mc", ".cells", ".lif", ".npy", ".tif")
# Saving over any other kind of file would rewrite it in a poorer format.
_SAVED_OVER = (".rle", ".mc", ".cells", ".npy")


class Documents:
    def __init__(
        self,
        worker: Worker,
        timeline: Timeline,
        player: Player,
        editor: Editor,
        notices: Notices,
        settings: Settings,
        keeper: Autosaver,
        on_replaced: Callable[[bool], None],
    ) -> None:
        """`on_replaced` is told whether the new world is more of the same, which runs on."""
        self._worker, self._timeline, self._editor = worker, timeline, editor
        self._notices, self._settings, self._on_replaced = notices, settings, on_replaced
        self._player, self._keeper = player, keeper
        self.saving = 0
        self._written: set[Path] = set()

    @property
    def folder(self) -> Path:
        path = self._worker.report.path
        return path.parent if path else Path()

    def unless_edited(self, proceed: Callable[[], object]) -> None:
        """Proceeds, once the user has said what is to become of any unsaved edits."""

        def save_first() -> None:
            # The user may have stepped back to before the last of them.
            self._worker.submit(
                lambda _: self._timeline.reach_last_change(lambda: self._worker.closed)
            )
            self.save(lambda: self.unless_edited(proceed))

        if self._worker.pending:
            self._worker.halt(steps_too=True)
            self._worker.when_idle(lambda: self.unless_edited(proceed))
        elif self._timeline.has_unsaved_edits:
            text = f"Your edits to {self._worker.report.name} are not saved."
            answers = {"Save": save_first, "Discard": proceed}
            self._notices.ask(Question("Save your edits?", text, answers))
        else:
            proceed()

    def offer_recovery(self) -> None:
        """Of edits that an earlier launch never got to ask about. Cancelling keeps them."""
        if (path := recovery.abandoned()) is None:
            return

        def restore() -> None:
            draft = recovery.read(path)

            def retell(_: Automaton) -> None:
                self._keeper.adopt(path, draft)
                self._timeline.retell(draft.story.deeds, lambda: self._worker.closed)

            self._replace(
                lambda old: World(
                    draft.story.start, draft.name, "auto", old.budget, place=draft.place
                ),
                after=retell,
            )

        def discard() -> None:
            with suppress(OSError):
                path.unlink()

        text = "lifescope ended last time with edits that were not saved."
        self._notices.ask(
            Question("Restore your edits?", text, {"Restore": restore, "Discard": discard})
        )

    def choose_and_open(self) -> None:
        self._notices.ask(FileChoice("Open a pattern", "Open", self.folder, self.open))

    def open(self, path: Path) -> None:
        self._replace(lambda old: create.load(path.absolute(), **_like(old)))

    def open_built_in(self, name: str) -> None:
        self._replace(lambda old: create.built_in(name, **_like(old)))

    def open_clipboard(self) -> None:
        text = self._editor.clipboard.text
        self._replace(lambda old: create.parse(text, **_like(old)))

    def new(self) -> None:
        def empty(old: Automaton) -> World:
            rule = old.rule.name
            # The GPU engine has no plane.
            options = _like(old) | {"rule": old.rule_text if old.wanted_engine == "gpu" else rule}
            return _empty(**options)

        self._replace(empty, Tool.DRAW)

    def new_soup(self) -> None:
        self._replace(
            lambda old: create.another_soup(
                old.soup, old.rule, old.topology, old.wanted_engine, old.budget, old.place
            ),
            runs_on=True,
        )

    def describe_new(self) -> None:
        def accept(values: dict[str, str]) -> None:
            size, edges = numbers.size(values["Size"]), values["Edges"]
            density = numbers.number(values["Density"] or "0")
            seed = numbers.count(values["Seed"]) if values["Seed"].strip() else None

            def make(old: Automaton) -> World:
                options = _like(old) | {"rule": values["Rule"], "edges": edges}
                if density:
                    return create.soup(*size, density, seed, **options)
                return _empty(size=None if edges == "open" else size, **options)

            self._replace(
                make,
                None if density else Tool.DRAW,
                lambda error: self._notices.reopen(form, error),
            )

        rule = self._worker.report.rule.name
        values = {"Size": "256x256", "Edges": "wrap", "Density": "0.3", "Seed": "", "Rule": rule}
        hints = {"Size": "width x height", "Density": "0 for an empty world", "Seed": "random"}
        form = Form("New world", "Create", values, accept, hints, {"Edges": EDGES})
        self._notices.ask(form)

    def save(self, then: Callable[[], object] | None = None) -> None:
        def decide(path: Path | None) -> None:
            if path and (
                path in self._written or path.name.lower().removesuffix(".gz").endswith(_SAVED_OVER)
            ):
                self._save_to(path, then)
            else:
                self.save_as(then)

        # Another world may be on its way in, and must not be saved over this one's file.
        self._worker.when_idle(lambda: decide(self._worker.report.path))

    def save_as(self, then: Callable[[], object] | None = None, error: str = "") -> None:
        if self._worker.report.lattice.shifted is not None:
            self._notices.fail("no file format holds hexagons in offset rows; use to_grid()")
            return
        name = f"{self.stem}.rle"
        dialog = FileChoice(
            "Save as", "Save", self.folder, lambda path: self._save_to(path, then), name, _SAVED_AS
        )
        dialog.error = error or dialog.error
        self._notices.ask(dialog)

    @property
    def stem(self) -> str:
        """The world's name, as part of a file's."""
        name = Path(self._worker.report.name.removesuffix(".gz").replace("/", " ")).stem
        return "-".join("".join(c if c.isalnum() else " " for c in name).split()) or "pattern"

    def _save_to(self, path: Path, then: Callable[[], object] | None) -> None:
        def write(world: Automaton) -> None:
            formats.save(path, world.snapshot(), world.place, world.budget)
            world.name, world.origin = path.name, Origin(path, stamp_of(path), world.generation)
            self._timeline.mark_saved()

        def saved(_: None) -> None:
            self.saving -= 1
            self._written.add(path)
            self._settings.remember(path)
            self._notices.say(f"Saved {path.name}")
            if then:
                then()

        def failed(error: str) -> None:
            self.saving -= 1
            self.save_as(then, error)

        self.saving += 1
        self._worker.submit(write, saved, failed)

    def _replace(
        self,
        make: Callable[[Automaton], World],
        tool: Tool | None = None,
        otherwise: Callable[[str], object] | None = None,
        runs_on: bool = False,
        after: Callable[[Automaton], None] = lambda _: None,
    ) -> None:
        player = self._player

        def swap(world: Automaton) -> Path | None:
            vars(world).update(vars(automaton_of(make(world))), on_edit=world.on_edit)
            self._timeline.start_over()
            after(world)
            return world.origin.path if world.origin else None

        def swapped(path: Path | None) -> None:
            if path:
                self._settings.remember(path)
            editor = self._editor
            editor.selection = editor.paste = None
            editor.pen, editor.tool = 1, tool or editor.tool
            self._notices.say("")
            self._on_replaced(runs_on)

        def proceed() -> None:
            was_running = player.running
            player.pause(steps_too=True)

            def succeeded(path: Path | None) -> None:
                swapped(path)
                player.running = was_running and runs_on

            def failed(error: str) -> None:
                player.running = was_running
                (otherwise or self._notices.fail)(error)

            self._worker.submit(swap, succeeded, failed)

        self.unless_edited(proceed)


def _like(world: Automaton) -> create.Options:
    return {"engine": world.wanted_engine, "memory": world.budget.limit}


def _empty(size: create.Size = None, **options: Unpack[create.Options]) -> World:
    world = create.parse("x = 0, y = 0\n!", size=size, **options)
    automaton_of(world).name = "untitled"
    return world
