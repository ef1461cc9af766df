"""The library panel's contents: the built-in patterns, and a folder of the user's."""

import io
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from lifescope.engine import create, formats, library
from lifescope.engine.errors import ChoiceError, LifescopeError
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.tabulated.finding import Shelf
from lifescope.engine.space.geometry import Rect
from lifescope.engine.support.memory import Budget
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.thumbnail import sketch_states

PATTERN_SUFFIXES = (".rle", ".mc", ".cells", ".lif", ".life", ".mcl", ".zip")
_MOST_FILES, _MOST_FOLDERS = 5000, 2000
_THUMBNAIL_SIDE, _THUMBNAIL_BUDGET = 40, Budget(32 << 20)


@dataclass(eq=False)
class Entry:
    name: str
    path: Path | None = None
    """None for a built-in pattern."""
    description: str = ""
    size: tuple[int, int] = 1, 1
    rule: Rule = LIFE
    thumbnail: list[tuple[Rect, int]] = field(default_factory=list)
    """Rectangles, each with its state."""
    asked_for: bool = False

    def read(self, budget: Budget, default_rule: Rule = LIFE) -> Pattern:
        nearby = (Shelf.of(self.path.parent),) if self.path else ()
        context = formats.Context(self.name, budget, default_rule, nearby=nearby)
        if self.path is None:
            return formats.read(io.BytesIO(library.contents(self.name)), context)
        with create.opened(self.path) as file:
            return formats.read(file, context)


class Library:
    """Files are read on a thread of its own, and only once they are in sight."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self.query, self.folder = "", ""
        self.cursor = 0
        """The place among the matches of the one that Enter takes."""
        self._notify = notify
        self._built_in = [Entry(name) for name in library.names()]
        self._own: list[Entry] = []
        self._reader = ThreadPoolExecutor(1, "lifescope-library")

    def browse(self, folder: str) -> None:
        self.folder, self._own = folder, []
        if folder:
            self._reader.submit(self._list, folder)

    def matches(self) -> list[Entry]:
        """The user's own come first."""
        for entry in self._built_in:
            self.look_at(entry)
        wanted = self.query.lower().replace("-", " ").split()
        found = [
            entry
            for entry in self._own + self._built_in
            if all(word in f"{entry.name} {entry.description}".lower() for word in wanted)
        ]
        return sorted(found, key=lambda entry: not entry.name.startswith("-".join(wanted)))

    def look_at(self, entry: Entry) -> None:
        if not entry.asked_for:
            entry.asked_for = True
            self._reader.submit(self._describe, entry)

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _list(self, folder: str) -> None:
        paths = (
            Path(parent, name)
            for parent, _, names in islice(os.walk(folder), _MOST_FOLDERS)
            for name in names
            if name.lower().removesuffix(".gz").endswith(PATTERN_SUFFIXES)
        )
        found = [Entry(path.name, path) for path in islice(paths, _MOST_FILES) if path.is_file()]
        if folder == self.folder:
            self._own = sorted(found, key=lambda entry: entry.name.lower())
            self._notify()

    def _describe(self, entry: Entry) -> None:
        try:
            pattern = entry.read(_THUMBNAIL_BUDGET)
        except ChoiceError as error:
            entry.description = f"{len(error.choices):,} patterns"
        except LifescopeError as error:
            entry.description = str(error).removeprefix(entry.name).lstrip(",: ")
        else:
            notes, bounds = pattern.notes, pattern.cells.bounds
            entry.description = next((line for line in notes.comments if line.strip()), notes.name)
            entry.description += f" ({notes.author})" if notes.author else ""
            entry.size = (bounds.width, bounds.height) if bounds else entry.size
            entry.rule = rule = pattern.rule
            palette = Colours().of_states(THEMES[0], rule)[: rule.states]
            entry.thumbnail = sketch_states(pattern.cells, _THUMBNAIL_SIDE, palette)
        self._notify()
