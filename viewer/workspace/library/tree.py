"""The rows of the list: entries, the folders that hold them, and offers to add a folder."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from lifescope.viewer.workspace.library.entries import Entry

Key = tuple[str, ...]


@dataclass(eq=False)
class Folder:
    name: str
    key: Key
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

    def rows(self, opened: Collection[Key], depth: int = 0) -> Iterator[tuple["Row", int]]:
        """Each with its depth."""
        yield self, depth
        if self.key in opened:
            for folder in self.folders.values():
                yield from folder.rows(opened, depth + 1)
            for entry in self.entries:
                yield entry, depth + 1


@dataclass(frozen=True)
class Offer:
    name: str
    description: str
    folder: str = ""
    """Empty for one that the user is to choose."""

    @property
    def key(self) -> Key:
        return ("offer", self.folder)


Row = Entry | Folder | Offer


def set_apart(entries: Iterable[Entry]) -> Folder:
    """Those that cannot be opened."""
    failed = [entry for entry in entries if entry.facts.problem]
    return Folder("Cannot be opened", ("set apart",), count=len(failed), entries=failed)


def roots_of(entries: Iterable[Entry]) -> dict[str, Folder]:
    """By their paths, with the entries that can be opened."""
    roots: dict[str, Folder] = {}
    for entry in entries:
        if entry.root not in roots:
            roots[entry.root] = Folder(entry.folders[0], ("root", entry.root), entry.root)
        if not entry.facts.problem:
            roots[entry.root].add(entry, entry.folders[1:])
    return roots
