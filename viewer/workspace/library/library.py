"""The query, the rows that it gives and the cursor among them, on the window's thread."""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.workspace.library import entries
from lifescope.viewer.workspace.library.entries import AddFolderRow, Entry, Folder, Row, RowKey
from lifescope.viewer.workspace.library.indexer import Indexer
from lifescope.viewer.workspace.library.search import words_of


class Library:
    """Nothing is read until the panel is first opened."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.query = ""
        self.rows: list[Row] = []
        """A tree, or the matches if there is a query. `update` makes a new list."""
        self.depths: list[int] = []
        self.cursor = 0
        self.notify = mailbox.notify
        self.opened: frozenset[RowKey] = frozenset({("root", "")})
        self._mailbox = mailbox
        self._folders: tuple[str, ...] | None = None
        self._made_from: object = None
        self._terms: list[str] | None = None
        self._held: RowKey | None = None
        """The row that the cursor stays on while others come and go."""

    @cached_property
    def _indexer(self) -> Indexer:
        return Indexer(self._mailbox)

    @property
    def unread(self) -> int:
        """Files that can so far be found only by their names and folders."""
        return self._indexer.unread

    @property
    def is_indexing(self) -> bool:
        return self._indexer.is_busy

    @property
    def is_searching(self) -> bool:
        return bool(self._terms)

    @property
    def chosen(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def scan(self, folders: Sequence[str]) -> None:
        """Looks through them for what is new, changed or gone."""
        for path in folders:
            if self._folders is not None and path not in self._folders:
                self.query, self._terms, self._held = "", [], ("root", path)
                self.opened |= {self._held}
        self._folders = tuple(folders)
        self._indexer.index(self._folders, retries=True)

    def refresh_if_due(self, folders: Sequence[str]) -> None:
        """For each frame in which the panel shows. It looks again only now and then."""
        if tuple(folders) != self._folders:
            self.scan(folders)
        elif not self.is_indexing and time.monotonic() > self._indexer.next_scan_at:
            self._indexer.index(tuple(folders), retries=False)

    def matches(self) -> list[Entry]:
        """The best first, whether or not they can be opened."""
        return self._indexer.catalogue.search(self.query)

    def update(self) -> None:
        """Brings the rows up to date. The cursor is on the best match until the user moves it."""
        indexer, terms = self._indexer, words_of(self.query)
        made_from = indexer.catalogue, indexer.golly, terms, self.opened, self._folders
        if made_from == self._made_from:
            return
        if terms != self._terms:
            self._held = None
        self._made_from, self._terms = made_from, terms
        self.rows, self.depths = self._found() if terms else self._tree()
        if self._held:
            places = (at for at, row in enumerate(self.rows) if row.key == self._held)
        else:
            places = (at for at, row in enumerate(self.rows) if not isinstance(row, AddFolderRow))
        self.cursor = next(places, max(0, min(self.cursor, len(self.rows) - 1)))

    def move_to(self, place: int) -> None:
        if self.rows:
            self.cursor = max(0, min(place, len(self.rows) - 1))
            self._held = self.rows[self.cursor].key

    def toggle(self) -> None:
        """Opens or closes the folder at the cursor."""
        if isinstance(folder := self.chosen, Folder):
            self.opened ^= {folder.key}
            self._held = folder.key
            self.update()

    def expand(self) -> None:
        if isinstance(self.chosen, Folder) and self.chosen.key not in self.opened:
            self.toggle()
        elif isinstance(self.chosen, Folder):
            self.move_to(self.cursor + 1)

    def collapse(self) -> None:
        """Closes the folder at the cursor, or else goes to the one that it is in."""
        if isinstance(self.chosen, Folder) and self.chosen.key in self.opened:
            self.toggle()
        else:
            above = range(self.cursor, -1, -1)
            parents = (at for at in above if self.depths[at] < self.depths[self.cursor])
            self.move_to(next(parents, self.cursor))

    def close(self) -> None:
        if self._folders is not None:
            self._indexer.close()

    def _found(self) -> tuple[list[Row], list[int]]:
        found = self.matches()
        rows: list[Row] = [entry for entry in found if not entry.metadata.problem]
        depths = [0] * len(rows)
        if (failed := entries.unopenable(found)).count:
            for row, depth in failed.rows(self.opened):
                rows.append(row)
                depths.append(depth)
        return rows, depths

    def _tree(self) -> tuple[list[Row], list[int]]:
        catalogue, folders = self._indexer.catalogue, self._folders or ()
        golly, rows = self._indexer.golly, list[tuple[Row, int]]()
        rows.append((AddFolderRow("Add a folder…", "Its patterns stay where they are."), 0))
        if golly and golly not in folders:
            rows.append(
                (AddFolderRow("Add Golly's collection", f"It is installed in {golly}.", golly), 0)
            )
        for path in folders:
            empty = Folder(Path(path).name or path, ("root", path), path)
            rows += catalogue.roots.get(path, empty).rows(self.opened)
        rows += catalogue.roots[""].rows(self.opened)
        if catalogue.unopenable.count:
            rows += catalogue.unopenable.rows(self.opened)
        return [row for row, _ in rows], [depth for _, depth in rows]
