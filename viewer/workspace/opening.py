"""The commands that bring a world into the window: open, new, duplicate, and recover after a crash.

Each command gives the `Loader` a `LoadRequest`, whose `make` function builds the world in the
background. The new world usually replaces the active tab, unless that tab has edits.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from lifescope.engine import create, formats
from lifescope.engine.data_files import netcdf
from lifescope.engine.data_files.opening import open_world_or_data
from lifescope.engine.formats import catalogue
from lifescope.engine.grid.soup import SOUP_FAMILY_NAMES
from lifescope.engine.overrides import Overrides
from lifescope.engine.rules import LIFE, Rule, RuleRequest
from lifescope.engine.rules.tables import TableRule, rule_folders
from lifescope.engine.subjects import Subject
from lifescope.engine.system import atomic, numbers
from lifescope.engine.system.choices import EDGES
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_log import EditLog
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.recovery import RecoveryFile
from lifescope.viewer.document.report import ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.document.world_content import Script, WorldContent
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace.dialogs import (
    DISCARD_KEY,
    Answer,
    FileDialog,
    Form,
    MemberDialog,
    Notices,
    Question,
)
from lifescope.viewer.workspace.loader import Loader, LoadRequest
from lifescope.viewer.workspace.saving import folder_for, is_in_library
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.tabs import Tabs

MakeContent = Callable[[Budget], WorldContent]
"""A function that takes a memory budget, and makes a world for a tab within that budget."""

_NO_SYMMETRY = "none"
_MAX_NAMES_LISTED = 5
_LISTED_SUFFIXES = (
    *catalogue.TEXT_SUFFIXES,
    *(".gz", ".zip", ".txt", ".csv"),
    *catalogue.ARRAY_SUFFIXES,
    *(".png", ".gif", ".bmp", ".pbm", ".jpg", ".webp"),
    *(".nc", ".nc4"),
    *rule_folders.SUFFIXES,
)
"""The suffixes that the Open dialog lists at first.

Any other file can be opened too, because a file's format is recognised from its content.
"""


class Opener:
    """The commands that open or create a world.

    This object also remembers the user's choices, such as the values in the New world dialog.
    """

    def __init__(
        self,
        tabs: Tabs,
        loader: Loader,
        notices: Notices,
        settings: Settings,
        services: Services,
        engine: str,
    ) -> None:
        """Create the object that carries out the window's New and Open commands.

        `engine` names the stepping engine that was chosen at launch, which new worlds use.
        """
        self._tabs, self._loader, self._notices = tabs, loader, notices
        self._settings, self._services, self._engine = settings, services, engine
        self._form_values = {
            "Size": "256x256",
            "Edges": "wrap",
            "Density": "0.3",
            "Symmetry": _NO_SYMMETRY,
            "Seed": "",
        }
        """The values last entered in the New world dialog, keyed by the field's label.

        "Rule" is left out until the user chooses one, so that it defaults to the active world's.
        """
        self.reruns_soups = False
        """Whether changing a soup's rule also restarts the soup from its first random cells."""

    @property
    def _active_rule(self) -> Rule:
        return self._tabs.active.latest.rule or LIFE

    @property
    def _rule_for_new_world(self) -> RuleRequest:
        """The rule to give a new empty world, which is the active world's.

        If that rule would fill an infinite grid, the `RuleRequest` also holds the active world's
        size and edges.
        """
        rule, active = self._active_rule, self._tabs.active
        if rule.fills_empty_space:
            grid = replace(active.latest.topology, offset_rows=None, mask=None, truly_dead=False)
            return RuleRequest(rule, grid=grid)
        return RuleRequest(rule)

    @property
    def _engine_for_plane(self) -> str:
        """The name of the engine to use for a world on the infinite grid.

        This is the engine chosen at launch, except that "gpu" becomes "auto", because the "gpu"
        engine needs a finite grid.
        """
        return "auto" if self._engine == "gpu" else self._engine

    def choose_and_open(self) -> None:
        """Ask the user for a file, and open it."""
        folder = folder_for(self._tabs.active.latest)
        self._notices.ask(
            FileDialog(
                "Open a pattern, a rule or data",
                "Open",
                folder,
                lambda target: self.open([target.path]),
                kinds=_LISTED_SUFFIXES,
            )
        )

    def open(self, paths: Sequence[Path], in_new_tabs: bool = False) -> None:
        """Open files of patterns or data, each in a tab, and at most one rule file.

        The first pattern takes over the active tab, unless `in_new_tabs` is true or that tab has
        edits. The rule is applied to the first pattern, or to the active world if `paths` has no
        pattern. A `.colors` file is read only as a part of the `.table` or `.tree` file beside it.
        """
        self._notices.user_acted()  # Files that are dropped on the window come with no click.
        rules = [path for path in paths if path.suffix.lower() in rule_folders.SUFFIXES]
        colours = [path for path in paths if path.suffix.lower() == ".colors"]
        patterns = [path for path in paths if path not in rules and path not in colours]
        for path in colours:
            if str(path) not in (rule_folders.colours_file_for(str(rule)) for rule in rules):
                self._notices.fail(
                    f"{path.name} holds only a rule's colours; keep it beside {path.stem}.table or "
                    f"{path.stem}.tree, and open that file"
                )
        if len(rules) > 1:
            self._notices.fail(
                f"a world has one rule, but {len(rules)} rule files were given; open only one"
            )
        rule = rules[0] if len(rules) == 1 else None
        if patterns:
            self._open_pattern(patterns[0], None if in_new_tabs else self._tabs.active, rule)
        for path in patterns[1:]:
            self._open_pattern(path, None, None)
        if rule and not patterns:
            self._open_rule(rule.name, partial(rule_folders.read_rule, rule))

    def _open_pattern(self, path: Path, replaces: Document | None, rule: Path | None) -> None:
        """Open the file at `path`, and give its world the rule in the file `rule`, if any.

        Without a rule, `path` may be a file of data rather than a pattern.
        """

        def prepare(document: Document) -> None:
            self.remember(document)
            if rule and document.editor:
                document.editor.read_rule(rule.name, partial(rule_folders.read_rule, rule))

        def choose(members: Sequence[Path]) -> None:
            held = "variables" if netcdf.recognises(path) else "patterns"
            self._notices.ask(
                MemberDialog(
                    f"{path.name} holds {len(members):,} {held}",
                    "Open",
                    path,
                    lambda target: self._open_pattern(target.path, replaces, rule),
                    entries=[member.relative_to(path).as_posix() for member in members],
                )
            )

        make = partial(self._load, path, create.load if rule else open_world_or_data)
        self._loader.load(LoadRequest(path.name, make, replaces, prepare, on_choices=choose))

    def _open_rule(self, name: str, read: Callable[[], Rule]) -> None:
        """Give the active world the rule that the function `read` returns.

        If the active tab shows a model, which has no rule, open an empty world in a new tab.
        """

        def make(budget: Budget) -> WorldContent:
            return self.make_content(_empty(rule=read(), memory=budget.limit))

        if editor := self._tabs.active.editor:
            editor.read_rule(name, read)
        else:
            self._loader.load(LoadRequest(name, make, None, _select_pen))

    def _load(
        self, path: Path, load: Callable[..., Subject], budget: Budget
    ) -> WorldContent | ModelContent:
        subject = load(path, **self._options(budget))
        atomic.remove_abandoned_drafts(path.parent)
        if isinstance(subject, World):
            return self.make_content(subject)
        return ModelContent(subject, Colours(), self._services)

    def remember(self, document: Document) -> None:
        """Add the file that a tab was opened from, if any, to the list of recent files."""
        if origin := document.latest.origin:
            self._settings.remember(origin.path)

    def open_built_in(self, name: str) -> None:
        make = self._maker(partial(create.built_in, name))
        self._loader.load(LoadRequest(name, make, self._tabs.active))

    def open_soup(self, name: str, rule: Rule) -> None:
        load = partial(create.load, name)
        make = self._maker(load, rule=rule, engine=self._engine_for_plane)
        self._loader.load(LoadRequest(name, make, self._tabs.active))

    def open_object(self, code: str, rule: Rule) -> None:
        """Open the object whose cells an apgcode spells out."""
        make = self._maker(partial(create.parse, code), rule=rule, engine=self._engine_for_plane)
        self._loader.load(LoadRequest(code, make, self._tabs.active))

    def open_clipboard(self) -> None:
        """Open the pattern on the clipboard, or apply the rule table that is there."""
        self._services.read_clipboard(self._open_text)

    def _open_text(self, text: str) -> None:
        name = "the clipboard"
        if formats.is_only_a_rule(text):
            self._open_rule(name, partial(TableRule.of, text, name))
        else:
            make = self._maker(partial(create.parse, text))
            self._loader.load(LoadRequest(name, make, self._tabs.active, takes_input=True))

    def new(self, in_new_tab: bool = False) -> None:
        """Open an empty world with the active world's rule."""
        active = self._tabs.active
        make = self._maker(_empty, rule=self._rule_for_new_world, engine=self._engine_for_plane)
        replaces = None if in_new_tab else active
        self._loader.load(LoadRequest("a new world", make, replaces, _select_pen, takes_input=True))

    def blank(self) -> Document:
        """Return a `Document` with an empty world, to show when the user closes the only tab.

        The world is made at once, and not in the background. So it uses the `auto` engine, which
        has nothing to load before it starts.
        """
        content = self.make_content(_empty(rule=self._rule_for_new_world))
        document = Document.of_world(content, content.report(ReportRequest()), self._services)
        _select_pen(document)
        return document

    def ask_for_new_world(self) -> None:
        """Show the New world form, and create the soup or the empty world that it describes."""

        def accept(values: dict[str, str]) -> None:
            size, edges = numbers.size(values["Size"]), values["Edges"]
            density = numbers.number(values["Density"] or "0")
            seed = numbers.count(values["Seed"]) if values["Seed"].strip() else None
            if density:
                shape = "C1" if values["Symmetry"] == _NO_SYMMETRY else values["Symmetry"]
                make_world = partial(create.soup, *size, density, seed, symmetry=shape)
            else:
                make_world = partial(_empty, None if edges == "open" else size)
            rule = RuleRequest.of(values["Rule"]).preferring(own)
            make = self._maker(make_world, rule=rule, edges=edges)
            has_chosen_rule = "Rule" in self._form_values or values["Rule"] != own.name
            self._form_values = dict(values)
            if not has_chosen_rule:
                del self._form_values["Rule"]
            ask_again = partial(self._notices.ask, form)
            request = LoadRequest("a new world", make, active, on_error=ask_again, takes_input=True)
            self._loader.load(request if density else replace(request, prepare=_select_pen))

        active = self._tabs.active
        own = self._active_rule
        values = self._form_values | {"Rule": self._form_values.get("Rule", own.name)}
        hints = {"Size": "width x height", "Density": "0 for an empty world", "Seed": "random"}
        choices = {"Edges": EDGES, "Symmetry": (_NO_SYMMETRY, *SOUP_FAMILY_NAMES[1:])}
        form = Form("New world", "Create", values, accept, hints, choices)
        self._notices.ask(form)

    def change_rule(self, document: Document, text: str) -> None:
        """Give the rule in `text` to the world in `document`, which is the active tab.

        If that world is a soup and `reruns_soups` is set, open the same soup afresh with that rule
        instead. The fresh soup gets a new tab if the old one has edits.
        """

        editor = document.editor
        assert editor

        def on_error(message: str) -> None:
            editor.rule_error = message

        if self.reruns_soups and document.latest.is_soup:
            editor.rule_error = ""
            self.new_soup(text, on_error)
        else:
            editor.set_rule(text)

    def new_soup(
        self, new_rule: str | None = None, on_error: Callable[[str], object] | None = None
    ) -> None:
        """Open a new random soup with the active world's rule, grid, speed and `on_step` function.

        If the soup has the same finite grid as that world, the pan and zoom are kept too. With
        `new_rule`, open the same soup (the same random seed) in that rule instead. `on_error` gets
        the message of any failure.
        """
        old = self._tabs.active
        speed, running = old.player.speed, old.player.running

        def capture(content: WorldContent) -> MakeContent:
            """Return a function that makes a random soup with an existing world's settings.

            The settings, such as the rule, grid and engine, are read now, on that world's thread.
            """
            automaton, script = content.automaton, content.script
            soup, rule, topology = automaton.soup, automaton.rule, automaton.topology
            engine, georeference = automaton.wanted_engine, automaton.georeference
            keeps_seed = new_rule is not None

            def make(budget: Budget) -> WorldContent:
                its_rule, grid = Overrides(RuleRequest.of(new_rule)).apply_to(rule, topology)
                world = create.another_soup(
                    soup, its_rule, grid, engine, budget, georeference, keeps_seed
                )
                return self.make_content(world, script)

            return make

        def prepare(new: Document) -> None:
            new.player.set_speed(speed)
            new.player.running = running
            if new.latest.topology.rect and new.latest.fit_area == old.latest.fit_area:
                new.camera = new.own_camera = old.camera.copy()

        def request(make: MakeContent) -> None:
            self._loader.load(LoadRequest("a soup", make, old, prepare, on_error, takes_input=True))

        old.worker.submit_holding_input(capture, request)

    def duplicate(self) -> None:
        """Open a copy of the active world in a new tab.

        The copy has no file, and any unsaved edits count as unsaved in both.
        """
        old = self._tabs.active
        name = _name_for_copy(old.latest.name, {one.latest.name for one in self._tabs.open})

        def capture(content: WorldContent) -> MakeContent:
            """Snapshot the world on its `Worker` thread; return a function that builds a copy."""
            automaton, timeline = content.automaton, content.timeline
            first = automaton.snapshot(), name, automaton.wanted_engine
            last = automaton.soup, automaton.georeference
            unsaved = timeline.design_log() if timeline.is_unsaved else None
            return lambda budget: self.make_content(World(*first, budget, *last), None, unsaved)

        def prepare(new: Document) -> None:
            new.player.set_speed(old.player.speed)
            new.camera = new.own_camera = old.camera.copy()
            new.colours = old.colours
            new.tools.tool = old.tools.tool

        def request(make: MakeContent) -> None:
            self._loader.load(LoadRequest("a copy", make, None, prepare, takes_input=True))

        # Pause first, so that the original and the copy are at the same generation.
        old.pause_then(lambda: old.worker.submit_holding_input(capture, request))

    def make_content(
        self, world: World, script: Script | None = None, unsaved: EditLog | None = None
    ) -> WorldContent:
        """Wrap a new `world` for display in a tab, and let it use the window's whole memory budget.

        The world was made within the memory that was free, but may use more once other tabs close.
        """
        automaton_of(world).allow(Budget(self._services.memory.limit))
        protect_library_file(world, self._settings)
        return WorldContent(world, self._services, script, unsaved)

    def _maker(
        self, make: Callable[..., World], **options: Unpack[create.WorldOptions]
    ) -> MakeContent:
        """Return a `LoadRequest.make` function that builds a world by calling `make(**options)`.

        The call also gets a memory limit, and the engine chosen at launch unless `options` has one.
        """
        return lambda budget: self.make_content(make(**self._options(budget) | options))

    def _options(self, budget: Budget) -> create.WorldOptions:
        return {"engine": self._engine, "memory": budget.limit}


def protect_library_file(world: World, settings: Settings) -> None:
    """Make Save ask before it overwrites the file of `world`, if that is in the pattern library."""
    automaton = automaton_of(world)
    if automaton.origin and is_in_library(automaton.origin.path, settings):
        automaton.origin = replace(automaton.origin, loss="is part of the library")


def _name_for_copy(name: str, taken: set[str]) -> str:
    """Return the first of "NAME copy", "NAME copy 2" and so on that is not in `taken`."""
    first = re.sub(r" copy( \d+)?$", "", name) + " copy"
    numbered = (f"{first} {number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([first], numbered) if one not in taken)


def _select_pen(document: Document) -> None:
    document.tools.tool = Tool.DRAW


def _empty(size: create.Size = None, **options: Unpack[create.WorldOptions]) -> World:
    world = create.parse("x = 0, y = 0\n!", size=size, **options)
    automaton_of(world).name = "untitled"
    return world


def offer_recovery(tabs: Tabs, loader: Loader, notices: Notices, services: Services) -> None:
    """Offer to restore the unsaved edits that earlier launches left in recovery files.

    Each restored world gets a tab of its own. Cancelling keeps the files for the next launch.
    """
    files = {file: _name_in(file) for file in recovery.claim_abandoned()}
    if not files:
        return

    def restore() -> None:
        # A world that was named on the command line, or passed to `show`, keeps its tab.
        is_wanted = tabs.active.latest.origin or tabs.active.is_from_script or len(tabs.open) > 1
        replaces = None if is_wanted else tabs.active
        for file, name in files.items():
            loader.load(LoadRequest(name, partial(_restored, file, services), replaces))
            replaces = None

    def discard() -> None:
        for file in files:
            file.delete()

    def keep() -> None:
        for file in files:
            file.release()

    names = ", ".join(list(files.values())[:_MAX_NAMES_LISTED])
    if len(files) > _MAX_NAMES_LISTED:
        names += f" and {len(files) - _MAX_NAMES_LISTED} more"
    notices.ask(
        Question(
            "Restore your edits?",
            text=f"An earlier run of lifescope ended with unsaved edits to {names}.",
            answers=(Answer("Restore", restore, "R"), Answer("Discard", discard, DISCARD_KEY)),
            on_cancel=keep,
        )
    )


def _name_in(file: RecoveryFile) -> str:
    try:
        return recovery.name_in(file.path)
    except FileError:
        return "a world that cannot be read"


def _restored(file: RecoveryFile, services: Services, budget: Budget) -> WorldContent:
    """Rebuild the world in a recovery file, by replaying its edits on its snapshot."""
    saved = recovery.read(file.path)
    world = World(saved.log.start, saved.name, "auto", budget, georeference=saved.georeference)
    automaton_of(world).origin = saved.origin
    automaton_of(world).allow(Budget(services.memory.limit))
    content = WorldContent(world, services, unsaved=EditLog(saved.log.start), recovery_file=file)
    content.timeline.load_recovered(saved.log.edits, saved.may_hold_draft)
    return content
