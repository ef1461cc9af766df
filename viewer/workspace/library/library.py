"""The state of the Library panel: the search text, the rows listed, and which is highlighted.

Everything here runs on the window's thread, and reads the `Indexer`'s latest catalogue.
"""

import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.workspace.library import entries
from lifescope.viewer.workspace.library.entries import AddFolderRow, Entry, Folder, Row, RowKey
from lifescope.viewer.workspace.library.indexer import Indexer
from lifescope.viewer.workspace.library.search import words_of

_ADD_FOLDER_TEXT = "Choose a folder of patterns to list here. No file is moved or copied."


class Library:
    """The Library panel's searchable list of patterns. No file is read until the panel opens."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.query = ""
        self.rows: list[Row] = []
        """The rows that the Library panel lists: the folder tree, or the results of a search.

        `update` replaces this list, and never changes it in place.
        """
        self.depths: list[int] = []
        """How deeply each of `rows` is nested in the library's folder tree, from 0 at the top."""
        self.cursor = 0
        self.notify = mailbox.notify
        """The function that asks for the window to be redrawn."""
        self.opened: frozenset[RowKey] = frozenset({("root", "")})
        """The `Folder.key` of each expanded folder in the pattern library; at first, "Built in"."""
        self._mailbox = mailbox
        self._folders: tuple[str, ...] | None = None
        self._made_from: object = None
        """The inputs, such as the search words, from which the list of patterns was last built.

        The Library panel shows that list, which is rebuilt only when these inputs change.
        """
        self._terms: list[str] | None = None
        self._cursor_key: RowKey | None = None
        """The identifier of the library's highlighted row, to find it again in a rebuilt list."""

    @cached_property
    def _indexer(self) -> Indexer:
        return Indexer(self._mailbox)

    @property
    def unread(self) -> int:
        """The number of library files not yet read, which a search can match only by path."""
        return self._indexer.unread

    @property
    def is_indexing(self) -> bool:
        return self._indexer.is_busy

    @property
    def chosen(self) -> Row | None:
        """The highlighted row of the pattern library's list, or None if the list is empty."""
        return self.rows[self.cursor] if self.rows else None

    def scan(self, folders: Sequence[str]) -> None:
        """Scan `folders` in the background for pattern files that are new, changed or gone.

        If the user has just added one of the folders, it is expanded and highlighted in the list,
        and the search field is cleared.
        """
        for path in folders:
            if self._folders is not None and path not in self._folders:
                self.query, self._terms, self._cursor_key = "", [], ("root", path)
                self.opened |= {self._cursor_key}
        self._folders = tuple(folders)
        self._indexer.index(self._folders, retries=True)

    def refresh_if_due(self, folders: Sequence[str]) -> None:
        """Scan for pattern files if `folders` has changed since the last scan, or a rescan is due.

        The Library panel calls this in every frame.
        """
        if tuple(folders) != self._folders:
            self.scan(folders)
        elif not self.is_indexing and time.monotonic() > self._indexer.next_scan_at:
            self._indexer.index(tuple(folders), retries=False)

    def matches(self) -> list[Entry]:
        """Return the library's patterns that match the search text, best first.

        Those that cannot be opened are included.
        """
        return self._indexer.catalogue.search(self.query)

    def update(self) -> None:
        """Rebuild the pattern library's list, if the search text or the folders have changed.

        After a new search, the best match is highlighted until the user moves the cursor.
        """
        indexer, terms = self._indexer, words_of(self.query)
        made_from = indexer.catalogue, indexer.golly, terms, self.opened, self._folders
        if made_from == self._made_from:
            return
        if terms != self._terms:
            self._cursor_key = None
        self._made_from, self._terms = made_from, terms
        self.rows, self.depths = self._search_rows() if terms else self._tree_rows()
        if self._cursor_key:
            indices = (at for at, row in enumerate(self.rows) if row.key == self._cursor_key)
        else:
            indices = (at for at, row in enumerate(self.rows) if not isinstance(row, AddFolderRow))
        self.cursor = next(indices, max(0, min(self.cursor, len(self.rows) - 1)))

    def move_to(self, index: int) -> None:
        if self.rows:
            self.cursor = max(0, min(index, len(self.rows) - 1))
            self._cursor_key = self.rows[self.cursor].key

    def toggle(self) -> None:
        """Expand or collapse the highlighted folder in the pattern library's list."""
        if isinstance(folder := self.chosen, Folder):
            self.opened ^= {folder.key}
            self._cursor_key = folder.key
            self.update()

    def expand(self) -> None:
        """Expand the library's highlighted folder or, if it is expanded, highlight the next row."""
        if isinstance(self.chosen, Folder) and self.chosen.key not in self.opened:
            self.toggle()
        elif isinstance(self.chosen, Folder):
            self.move_to(self.cursor + 1)

    def collapse(self) -> None:
        """Collapse the library's highlighted row if it is an expanded folder.

        Otherwise, highlight the folder that holds that row.
        """
        if isinstance(self.chosen, Folder) and self.chosen.key in self.opened:
            self.toggle()
        else:
            above = range(self.cursor, -1, -1)
            parents = (at for at in above if self.depths[at] < self.depths[self.cursor])
            self.move_to(next(parents, self.cursor))

    def close(self) -> None:
        if self._folders is not None:
            self._indexer.close()

    def _search_rows(self) -> tuple[list[Row], list[int]]:
        """Return the rows that list the library's search results, and the nesting depth of each.

        Files that cannot be opened come last, in a folder of their own.
        """
        found = self.matches()
        rows: list[Row] = [entry for entry in found if not entry.metadata.problem]
        depths = [0] * len(rows)
        if (failed := entries.unopenable(found)).count:
            for row, depth in failed.rows(self.opened):
                rows.append(row)
                depths.append(depth)
        return rows, depths

    def _tree_rows(self) -> tuple[list[Row], list[int]]:
        """Return the rows of the pattern library's folder tree, and the nesting depth of each.

        The tree shows while the search field is empty.
        """
        catalogue, folders = self._indexer.catalogue, self._folders or ()
        golly, rows = self._indexer.golly, list[tuple[Row, int]]()
        rows.append((AddFolderRow("Add a folder…", _ADD_FOLDER_TEXT), 0))
        if golly and golly not in folders:
            rows.append(
                (AddFolderRow("Add Golly's collection", f"The collection is in {golly}.", golly), 0)
            )
        for path in folders:
            empty = Folder(Path(path).name or path, ("root", path), path)
            rows += catalogue.roots.get(path, empty).rows(self.opened)
        rows += catalogue.roots[""].rows(self.opened)
        if catalogue.unopenable.count:
            rows += catalogue.unopenable.rows(self.opened)
        return [row for row, _ in rows], [depth for _, depth in rows]
