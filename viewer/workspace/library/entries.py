"""The rows of the library's list: patterns, the folders that hold them, and "Add a folder"."""

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lifescope.engine import create, formats
from lifescope.engine.formats import library
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.tables.rule_folders import rule_folders_near
from lifescope.engine.system.memory import Budget


class Metadata(NamedTuple):
    """What the library knows about one pattern. Every field is text, so that it caches as JSON."""

    title: str = ""
    author: str = ""
    comments: str = ""
    """The pattern's comments, cut short after a few thousand characters."""
    words: str = ""
    """The distinct words of the pattern's comments, for searching, joined by spaces.

    They are normalised by `words_of`.
    """
    summary: str = ""
    """The pattern's size and rule, in one line."""
    thumbnail: str = ""
    """The text from `encode_thumbnail`, or empty if the pattern has no thumbnail."""
    problem: str = ""
    """The reason why the pattern cannot be opened, or empty if it can."""
    member: str = ""
    """The pattern's path inside a zip that holds several patterns, and otherwise empty."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """One pattern in the library. Entries compare by identity, which is quick."""

    name: str
    root: str
    """The path of the library folder that holds the pattern, or empty if it is built in."""
    folders: tuple[str, ...]
    """The names of the folders that enclose the pattern in the library's tree, outermost first.

    A zip that holds several patterns counts as a folder.
    """
    file: str
    """The path of the pattern's file, or empty if the pattern is built in."""
    metadata: Metadata

    @property
    def key(self) -> tuple[str, ...]:
        """An identifier of this library pattern that stays the same when its file is read again."""
        return self.file or self.name, self.metadata.member

    @property
    def path(self) -> Path | None:
        """The path from which to open the pattern, or None if it is built in.

        It may lead into a zip file.
        """
        return Path(self.file, self.metadata.member) if self.file else None

    @property
    def description(self) -> str:
        """The line of text that the Library panel shows under the pattern's name."""
        metadata = self.metadata
        lines = metadata.problem, *metadata.comments.split("\n", 3)[:3], metadata.title
        # Many files begin by repeating their own name, which is skipped.
        return next((line for line in lines if line.strip() not in self.name), metadata.summary)

    def read(self, budget: Budget, default_rule: Rule = LIFE) -> PatternData:
        """Read the whole pattern. `default_rule` applies if the file names no rule."""
        if not self.file:
            context = formats.ReadContext(self.name, budget, default_rule)
            return formats.read(io.BytesIO(library.contents(self.name)), context)
        path, member = Path(self.file), self.metadata.member or None
        nearby = rule_folders_near(path.parent)
        context = formats.ReadContext(path.name, budget, default_rule, nearby=nearby, member=member)
        with create.opened(path) as file:
            return formats.read(file, context)


RowKey = tuple[str, ...]
"""An identifier of a row in the pattern library's list, which survives rebuilding the list."""


@dataclass(eq=False)
class Folder:
    """A folder in the pattern library's tree, with its subfolders and patterns."""

    name: str
    key: RowKey
    root: str = ""
    """The path on disk of a folder that the user added to the pattern library, or else ""."""
    count: int = 0
    """The number of patterns in this folder of the library, including those in its subfolders."""
    folders: dict[str, "Folder"] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def add(self, entry: Entry, below: Iterable[str] = ()) -> None:
        """Add the pattern `entry` to this folder, or to the subfolder that `below` leads to.

        `below` holds the name of the subfolder at each level. Missing ones are created.
        """
        folder = self
        folder.count += 1
        for name in below:
            if name not in folder.folders:
                folder.folders[name] = Folder(name, (*folder.key, name))
            folder = folder.folders[name]
            folder.count += 1
        folder.entries.append(entry)

    def rows(self, opened: Collection[RowKey], depth: int = 0) -> Iterator[tuple["Row", int]]:
        """Yield `(row, depth)` for this library folder, and each subfolder and pattern shown in it.

        A folder shows its contents only if it is expanded, that is, if its `key` is in `opened`.
        """
        yield self, depth
        if self.key in opened:
            for folder in self.folders.values():
                yield from folder.rows(opened, depth + 1)
            for entry in self.entries:
                yield entry, depth + 1


@dataclass(frozen=True)
class AddFolderRow:
    """A row of the pattern library's list that, when clicked, adds a folder to the library."""

    name: str
    description: str
    folder: str = ""
    """The path of the folder to add to the pattern library, or "" to ask the user for one."""

    @property
    def key(self) -> RowKey:
        return ("offer", self.folder)


Row = Entry | Folder | AddFolderRow


def unopenable(entries: Iterable[Entry]) -> Folder:
    """Return a `Folder` for the library's list, holding the `entries` that cannot be opened."""
    failed = [entry for entry in entries if entry.metadata.problem]
    return Folder("Cannot be opened", ("unopenable",), count=len(failed), entries=failed)


def roots_of(entries: Iterable[Entry]) -> dict[str, Folder]:
    """Arrange `entries` as one tree for each of the library's folders, keyed by its path.

    Patterns that cannot be opened are left out.
    """
    roots: dict[str, Folder] = {}
    for entry in entries:
        if entry.root not in roots:
            roots[entry.root] = Folder(entry.folders[0], ("root", entry.root), entry.root)
        if not entry.metadata.problem:
            roots[entry.root].add(entry, entry.folders[1:])
    return roots
