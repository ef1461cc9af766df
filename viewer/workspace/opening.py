"""The commands that bring a world into the window. Each is an order for the loader.

Offers back the edits that earlier launches never got to ask about.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from lifescope.engine import create, formats
from lifescope.engine.grid.soup import SOUP_FAMILY_NAMES
from lifescope.engine.overrides import EDGES, Overrides
from lifescope.engine.rules import LIFE, Rule, RuleRequest
from lifescope.engine.rules.tables import TableRule, rule_folders
from lifescope.engine.system import atomic, numbers
from lifescope.engine.system.errors import FileError
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.document.document import Document
from lifescope.viewer.document.edit_log import EditLog
from lifescope.viewer.document.recovery import RecoveryFile
from lifescope.viewer.document.report import ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.document.world_content import Script, WorldContent
from lifescope.viewer.workspace.dialogs import (
    DISCARD_KEY,
    Answer,
    FileDialog,
    Form,
    Notices,
    Question,
    ZipMemberDialog,
)
from lifescope.viewer.workspace.loader import Loader, LoadRequest
from lifescope.viewer.workspace.saving import folder_for, is_in_library
from lifescope.viewer.workspace.settings import Settings
from lifescope.viewer.workspace.tabs import Tabs

Make = Callable[[Budget], WorldContent]

_NO_SYMMETRY = "none"
_OPENED = (
    *(".rle", ".mc", ".cells", ".lif", ".life", ".mcl", ".gz", ".zip", ".txt", ".csv"),
    *(".npy", ".npz", ".tif", ".tiff", ".png", ".gif", ".bmp", ".pbm", ".jpg", ".webp"),
    *rule_folders.SUFFIXES,
)
"""What the dialog lists at first. Any file can be opened, as its content tells its format."""


class Opener:
    def __init__(
        self,
        tabs: Tabs,
        loader: Loader,
        notices: Notices,
        settings: Settings,
        services: Services,
        engine: str,
    ) -> None:
        """`engine` is the one that the window was started with."""
        self._tabs, self._loader, self._notices = tabs, loader, notices
        self._settings, self._services, self._engine = settings, services, engine
        self._described = {
            "Size": "256x256",
            "Edges": "wrap",
            "Density": "0.3",
            "Symmetry": _NO_SYMMETRY,
            "Seed": "",
        }
        """What the last new world was. Its rule is among them once the user has chosen one."""
        self.reruns_soups = False
        """Whether a change of rule starts a soup again."""

    @property
    def _own_rule(self) -> Rule:
        return self._tabs.active.latest.rule or LIFE

    @property
    def _rule(self) -> RuleRequest:
        """For a new world, which is on the plane unless the rule would fill that."""
        rule, active = self._own_rule, self._tabs.active
        if rule.fills_empty_space:
            grid = replace(active.latest.topology, offset_rows=None, mask=None, truly_dead=False)
            return RuleRequest(rule, grid=grid)
        return RuleRequest(rule)

    @property
    def _engine_for_plane(self) -> str:
        """The GPU engine has none."""
        return "auto" if self._engine == "gpu" else self._engine

    def choose_and_open(self) -> None:
        folder = folder_for(self._tabs.active.latest)
        self._notices.ask(
            FileDialog(
                "Open a pattern or a rule",
                "Open",
                folder,
                lambda target: self.open([target.path]),
                kinds=_OPENED,
            )
        )

    def open(self, paths: Sequence[Path], in_new_tabs: bool = False) -> None:
        """Only the first pattern may replace a tab. A rule's file goes to that pattern, or if there
        is none, to the active world."""
        rules = [path for path in paths if path.suffix.lower() in rule_folders.SUFFIXES]
        patterns = [path for path in paths if path not in rules]
        if len(rules) > 1:
            self._notices.fail(f"a world has one rule, and those are {len(rules)}; give only one")
        rule = rules[0] if len(rules) == 1 else None
        if patterns:
            self._open_pattern(patterns[0], None if in_new_tabs else self._tabs.active, rule)
        for path in patterns[1:]:
            self._open_pattern(path, None, None)
        if rule and not patterns:
            self._open_rule(rule.name, partial(rule_folders.read_rule, rule))

    def _open_pattern(self, path: Path, over: Document | None, rule: Path | None) -> None:
        def prepare(document: Document) -> None:
            self.remember(document)
            if rule and document.editor:
                document.editor.read_rule(rule.name, partial(rule_folders.read_rule, rule))

        def choose(members: Sequence[Path]) -> None:
            self._notices.ask(
                ZipMemberDialog(
                    f"{path.name} holds {len(members):,} patterns",
                    "Open",
                    path,
                    lambda target: self._open_pattern(target.path, over, rule),
                    entries=[member.relative_to(path).as_posix() for member in members],
                )
            )

        make = partial(self._load, path)
        self._loader.load(LoadRequest(path.name, make, over, prepare, on_several_patterns=choose))

    def _open_rule(self, name: str, read: Callable[[], Rule]) -> None:
        """A simulation has no rule to replace, so an empty world opens beside it."""

        def make(budget: Budget) -> WorldContent:
            return self.make_content(_empty(rule=read(), memory=budget.limit))

        if editor := self._tabs.active.editor:
            editor.read_rule(name, read)
        else:
            self._loader.load(LoadRequest(name, make, None, _take_the_pen))

    def _load(self, path: Path, budget: Budget) -> WorldContent:
        world = create.load(path, **self._options(budget))
        atomic.remove_abandoned_drafts(path.parent)
        return self.make_content(world)

    def remember(self, document: Document) -> None:
        if origin := document.latest.origin:
            self._settings.remember(origin.path)

    def open_built_in(self, name: str) -> None:
        make = self._making(partial(create.built_in, name))
        self._loader.load(LoadRequest(name, make, self._tabs.active))

    def open_soup(self, name: str, rule: Rule) -> None:
        load = partial(create.load, name)
        make = self._making(load, rule=rule, engine=self._engine_for_plane)
        self._loader.load(LoadRequest(name, make, self._tabs.active))

    def open_clipboard(self) -> None:
        self._services.read_clipboard(self._open_text)

    def _open_text(self, text: str) -> None:
        name = "the clipboard"
        if formats.is_only_a_rule(text):
            self._open_rule(name, partial(TableRule.of, text, name))
        else:
            make = self._making(partial(create.parse, text))
            self._loader.load(LoadRequest(name, make, self._tabs.active, takes_input=True))

    def new(self, in_new_tab: bool = False) -> None:
        """An empty plane, with the active world's rule."""
        active = self._tabs.active
        make = self._making(_empty, rule=self._rule, engine=self._engine_for_plane)
        over = None if in_new_tab else active
        self._loader.load(LoadRequest("a new world", make, over, _take_the_pen, takes_input=True))

    def blank(self) -> Document:
        """At once, for when the last tab closes. `auto` has nothing to load first."""
        content = self.make_content(_empty(rule=self._rule))
        document = Document.of_world(content, content.report(ReportRequest()), self._services)
        _take_the_pen(document)
        return document

    def ask_for_new_world(self) -> None:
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
            make = self._making(make_world, rule=rule, edges=edges)
            has_chosen_rule = "Rule" in self._described or values["Rule"] != own.name
            self._described = dict(values)
            if not has_chosen_rule:
                del self._described["Rule"]
            ask_again = partial(self._notices.ask, form)
            order = LoadRequest("a new world", make, active, on_error=ask_again, takes_input=True)
            self._loader.load(order if density else replace(order, prepare=_take_the_pen))

        active = self._tabs.active
        own = self._own_rule
        values = self._described | {"Rule": self._described.get("Rule", own.name)}
        hints = {"Size": "width x height", "Density": "0 for an empty world", "Seed": "random"}
        choices = {"Edges": EDGES, "Symmetry": (_NO_SYMMETRY, *SOUP_FAMILY_NAMES[1:])}
        form = Form("New world", "Create", values, accept, hints, choices)
        self._notices.ask(form)

    def change_rule(self, document: Document, text: str) -> None:
        """Of the active world. A soup that starts again is a new world, so no edit is lost."""

        editor = document.editor
        assert editor

        def refused(message: str) -> None:
            editor.rule_error = message

        if self.reruns_soups and document.latest.is_soup:
            editor.rule_error = ""
            self.new_soup(text, refused)
        else:
            editor.set_rule(text)

    def new_soup(
        self, new_rule: str | None = None, refused: Callable[[str], object] | None = None
    ) -> None:
        """More of the same, so it keeps the speed, any script, and a board's view.

        Under a new rule it keeps the seed too.
        """
        old = self._tabs.active
        speed, running = old.player.speed, old.player.running

        def recipe(content: WorldContent) -> Make:
            own, script = content.automaton, content.script
            soup, rule, topology = own.soup, own.rule, own.topology
            engine, georeference, keeps_seed = (
                own.wanted_engine,
                own.georeference,
                new_rule is not None,
            )

            def make(budget: Budget) -> WorldContent:
                laws = Overrides(RuleRequest.of(new_rule)).apply_to(rule, topology)
                world = create.another_soup(soup, *laws, engine, budget, georeference, keeps_seed)
                return self.make_content(world, script)

            return make

        def prepare(new: Document) -> None:
            new.player.set_speed(speed)
            new.player.running = running
            if new.latest.topology.rect and new.latest.fit_area == old.latest.fit_area:
                new.camera = new.own_camera = old.camera.copy()

        def order(make: Make) -> None:
            self._loader.load(LoadRequest("a soup", make, old, prepare, refused, takes_input=True))

        old.worker.submit_holding_input(recipe, order)

    def duplicate(self) -> None:
        """The world as it is now, with no file. Edits that are unsaved are so in both."""
        old = self._tabs.active
        name = _name_for_copy(old.latest.name, {one.latest.name for one in self._tabs.open})

        def recipe(content: WorldContent) -> Make:
            own, timeline = content.automaton, content.timeline
            first = own.snapshot(), name, own.wanted_engine
            last = own.soup, own.georeference
            unsaved = timeline.design_log() if timeline.is_unsaved else None
            return lambda budget: self.make_content(World(*first, budget, *last), None, unsaved)

        def prepare(new: Document) -> None:
            new.player.set_speed(old.player.speed)
            new.camera = new.own_camera = old.camera.copy()
            new.colours = old.colours
            new.tools.tool = old.tools.tool

        def order(make: Make) -> None:
            self._loader.load(LoadRequest("a copy", make, None, prepare, takes_input=True))

        # Paused, so that the two are at the same generation.
        old.pause_then(lambda: old.worker.submit_holding_input(recipe, order))

    def make_content(
        self, world: World, script: Script | None = None, unsaved: EditLog | None = None
    ) -> WorldContent:
        """Of a world that was made within the free memory, and may later have more."""
        automaton_of(world).allow(Budget(self._services.memory.limit))
        protect_library_file(world, self._settings)
        return WorldContent(world, self._services, script, unsaved)

    def _making(self, make: Callable[..., World], **options: Unpack[create.WorldOptions]) -> Make:
        return lambda budget: self.make_content(make(**self._options(budget) | options))

    def _options(self, budget: Budget) -> create.WorldOptions:
        return {"engine": self._engine, "memory": budget.limit}


def protect_library_file(world: World, settings: Settings) -> None:
    automaton = automaton_of(world)
    if automaton.origin and is_in_library(automaton.origin.path, settings):
        automaton.origin = replace(automaton.origin, loss="is part of the library")


def _name_for_copy(name: str, taken: set[str]) -> str:
    first = re.sub(r" copy( \d+)?$", "", name) + " copy"
    numbered = (f"{first} {number}" for number in itertools.count(2))
    return next(one for one in itertools.chain([first], numbered) if one not in taken)


def _take_the_pen(document: Document) -> None:
    document.tools.tool = Tool.DRAW


def _empty(size: create.Size = None, **options: Unpack[create.WorldOptions]) -> World:
    world = create.parse("x = 0, y = 0\n!", size=size, **options)
    automaton_of(world).name = "untitled"
    return world


_MOST_NAMED = 5


def offer_recovery(tabs: Tabs, loader: Loader, notices: Notices, services: Services) -> None:
    """Each in a tab of its own. Cancelling keeps them for the next launch."""
    files = {file: _name_in(file) for file in recovery.claim_abandoned()}
    if not files:
        return

    def restore() -> None:
        # What was named on the command line, or given to `show`, keeps its tab.
        is_wanted = tabs.active.latest.origin or tabs.active.is_from_script or len(tabs.open) > 1
        over = None if is_wanted else tabs.active
        for file, name in files.items():
            loader.load(LoadRequest(name, partial(_restored, file, services), over))
            over = None

    def discard() -> None:
        for file in files:
            file.delete()

    def keep() -> None:
        for file in files:
            file.release()

    names = ", ".join(list(files.values())[:_MOST_NAMED])
    if len(files) > _MOST_NAMED:
        names += f" and {len(files) - _MOST_NAMED} more"
    notices.ask(
        Question(
            "Restore your edits?",
            text=f"lifescope ended with unsaved edits to {names}.",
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
    saved = recovery.read(file.path)
    world = World(saved.log.start, saved.name, "auto", budget, georeference=saved.georeference)
    automaton_of(world).origin = saved.origin
    automaton_of(world).allow(Budget(services.memory.limit))
    content = WorldContent(world, services, unsaved=EditLog(saved.log.start), recovery_file=file)
    content.timeline.replay(saved.log.edits, lambda: False)
    return content
