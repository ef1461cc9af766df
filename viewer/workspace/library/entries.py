"""A pattern in the library, and the facts that are known of it.

The rows of the list: entries, the folders that hold them, and offers to add a folder.
"""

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
    """All are text, so that they pass through a pipe and the cache as they are."""

    title: str = ""
    author: str = ""
    comments: str = ""
    """The first few pages."""
    words: str = ""
    """Each word of all the comments once, as the search spells it."""
    summary: str = ""
    """Its size and its rule."""
    thumbnail: str = ""
    problem: str = ""
    """Why it cannot be opened."""
    member: str = ""
    """Its path in a zip that holds several patterns."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    name: str
    root: str
    """The library's folder that it lies in. Empty for a built-in pattern."""
    folders: tuple[str, ...]
    """From the root's own label down. A zip of several patterns is one too."""
    file: str
    """Empty for a built-in pattern."""
    metadata: Metadata

    @property
    def key(self) -> tuple[str, ...]:
        """It stays the same when the file is read again."""
        return self.file or self.name, self.metadata.member

    @property
    def path(self) -> Path | None:
        """It may lead through a zip."""
        return Path(self.file, self.metadata.member) if self.file else None

    @property
    def description(self) -> str:
        """In one line."""
        metadata = self.metadata
        lines = metadata.problem, *metadata.comments.split("\n", 3)[:3], metadata.title
        # Many files begin by giving their own name.
        return next((line for line in lines if line.strip() not in self.name), metadata.summary)

    def read(self, budget: Budget, default_rule: Rule = LIFE) -> PatternData:
        if not self.file:
            context = formats.ReadContext(self.name, budget, default_rule)
            return formats.read(io.BytesIO(library.contents(self.name)), context)
        path, member = Path(self.file), self.metadata.member or None
        nearby = rule_folders_near(path.parent)
        context = formats.ReadContext(path.name, budget, default_rule, nearby=nearby, member=member)
        with create.opened(path) as file:
            return formats.read(file, context)


RowKey = tuple[str, ...]


@dataclass(eq=False)
class Folder:
    name: str
    key: RowKey
    root: str = ""
    """Its path, if it is one that the user added."""
    count: int = 0
    """Of the entries at any depth."""
    folders: dict[str, "Folder"] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def add(self, entry: Entry, below: Iterable[str] = ()) -> None:
        folder = self
        folder.count += 1
        for name in below:
            if name not in folder.folders:
                folder.folders[name] = Folder(name, (*folder.key, name))
            folder = folder.folders[name]
            folder.count += 1
        folder.entries.append(entry)

    def rows(self, opened: Collection[RowKey], depth: int = 0) -> Iterator[tuple["Row", int]]:
        """Each with its depth."""
        yield self, depth
        if self.key in opened:
            for folder in self.folders.values():
                yield from folder.rows(opened, depth + 1)
            for entry in self.entries:
                yield entry, depth + 1


@dataclass(frozen=True)
class AddFolderRow:
    name: str
    description: str
    folder: str = ""
    """Empty for one that the user is to choose."""

    @property
    def key(self) -> RowKey:
        return ("offer", self.folder)


Row = Entry | Folder | AddFolderRow


def unopenable(entries: Iterable[Entry]) -> Folder:
    """Those that cannot be opened."""
    failed = [entry for entry in entries if entry.metadata.problem]
    return Folder("Cannot be opened", ("set apart",), count=len(failed), entries=failed)


def roots_of(entries: Iterable[Entry]) -> dict[str, Folder]:
    """By their paths, with the entries that can be opened."""
    roots: dict[str, Folder] = {}
    for entry in entries:
        if entry.root not in roots:
            roots[entry.root] = Folder(entry.folders[0], ("root", entry.root), entry.root)
        if not entry.metadata.problem:
            roots[entry.root].add(entry, entry.folders[1:])
    return roots
