"""The background task that scans the library's folders, and reads each new or changed file.

A scan first lists every file, with whatever the cache knows about it, so that all files can be
found by name at once. It then reads the remaining files one by one, and publishes a new catalogue
about once a second. A file counts as changed if its *stamp* (size and timestamps) has changed.
"""

import io
import os
import stat
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from lifescope.engine import formats
from lifescope.engine.formats import library
from lifescope.engine.rules.tables import rule_folders
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import LatestRequestTask
from lifescope.viewer.workspace.library import cache, previews
from lifescope.viewer.workspace.library.cache import FileRecord
from lifescope.viewer.workspace.library.entries import Entry, Metadata
from lifescope.viewer.workspace.library.previews import PreviewProcess
from lifescope.viewer.workspace.library.search import PATTERN_SUFFIXES, Catalogue

BUILT_IN = "Built in"
_PUBLISH_SECONDS, _SAVE_SECONDS = 1.0, 15.0
# The pause between automatic scans grows with the time that listing the files takes, so that
# listing uses under 2% of the time.
_MIN_REST_SECONDS, _REST_FACTOR = 3, 50
_UNREAD = FileRecord("", [Metadata()])
"""The placeholder metadata of a pattern file that has been found but not yet read."""


@dataclass
class _Root:
    """One of the folders that the user added to the library, and what is known of its files."""

    path: str
    label: str
    records: dict[str, FileRecord]
    """The metadata of each pattern file that has been read, keyed by the file's path."""
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    """The patterns that the last scan of this library folder found, keyed by their file's path.

    The files are in the order in which they were listed.
    """
    is_saved: bool = True
    """Whether this library folder's cache file holds all the patterns' metadata in `records`."""

    def entries_of(self, file: str, record: FileRecord) -> list[Entry]:
        inside = file.removeprefix(self.path).strip(os.sep)
        parts = [self.label, *(PurePath(inside).parts or [self.path])]
        entries = []
        for metadata in record.patterns:
            *folders, name = parts + (metadata.member.split("/") if metadata.member else [])
            entries.append(Entry(name, self.path, tuple(folders), file, metadata))
        return entries

    def save(self) -> None:
        if not self.is_saved:
            cache.save(self.path, self.records)
            self.is_saved = True


class Indexer:
    """A scanner of the pattern library's folders, which keeps a `Catalogue` of them up to date.

    The window's thread calls `index` and `close`, and reads the public attributes. The background
    task only ever replaces those attributes whole, so reading them needs no lock.
    """

    def __init__(self, mailbox: Mailbox) -> None:
        # The built-in patterns' comments are indexed at once, so that a search gives the same
        # results however soon it is typed.
        self._built_in = [
            _built_in(name, previews.describe_head(library.contents(name)))
            for name in library.kinds()
        ]
        self.catalogue = Catalogue(self._built_in)
        self.golly: str | None = None
        """The path of Golly's pattern collection, if Golly is installed."""
        self.unread = 0
        """The number of pattern files that the current scan of the library has yet to read."""
        self.next_scan_at = 0.0
        """The `time.monotonic()` after which the library's folders are due for another scan."""
        self._notify = mailbox.notify
        self._roots: dict[str, _Root] = {}
        self._reader = PreviewProcess()
        self._task = LatestRequestTask("library", mailbox, self._serve, self._give_up)

    @property
    def is_busy(self) -> bool:
        return self._task.is_busy

    def index(self, folders: Sequence[str], retries: bool) -> None:
        """Start to scan `folders` for pattern files, in place of any scan that is under way.

        With `retries`, files that could not be opened are read again even if they have not changed,
        because a rule file that they lacked may have been added since.
        """
        self._task.submit((folders, retries))

    def close(self) -> None:
        self._task.cancel()
        self._reader.kill()

    def _give_up(self, error: Exception) -> None:
        """Stop indexing the pattern library for good, and raise `error`.

        It is an internal error, which each later scan would only repeat.
        """
        self.close()
        raise error

    def _serve(self, request: tuple[Sequence[str], bool]) -> None:
        # Where no process can be started, files are still listed, by their names alone.
        with suppress(OSError), closing(self._reader):
            self._scan(*request)
        if self.unread:
            self.unread = 0
            self._ask_for_frame()

    def _scan(self, folders: Sequence[str], retries: bool) -> None:
        """List the pattern files in `folders`, and then read the new and changed ones.

        The reading ends early if the background task that runs this is asked to stop.
        """
        if not self._built_in[0].metadata.summary:
            self._find_golly()
            self._read_built_ins()
        started = time.monotonic()
        self._roots = {path: self._roots.get(path) or self._new_root(path) for path in folders}
        unread = [
            (root, *one) for root in self._roots.values() for one in self._list(root, retries)
        ]
        listed = time.monotonic()
        self.next_scan_at = listed + _MIN_REST_SECONDS + _REST_FACTOR * (listed - started)
        self.unread = len(unread)
        self._publish()
        published = saved = time.monotonic()
        for root, file, stamp in unread:
            if self._task.should_stop():
                break
            record = FileRecord(stamp, self._reader.read(file))
            if record != root.records.get(file) and not self._task.is_cancelled:
                root.records[file], root.is_saved = record, False
                root.entries[file] = root.entries_of(file, record)
            if time.monotonic() > published + _PUBLISH_SECONDS:
                self._publish()
                published = time.monotonic()
            if time.monotonic() > saved + _SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
            self.unread = max(1, self.unread - 1)  # Zero only once all are published.
        self._publish()
        self._save()

    def _save(self) -> None:
        for root in self._roots.values():
            root.save()

    def _find_golly(self) -> None:
        collections = (folder / "Patterns" for folder in rule_folders.golly_installations())
        self.golly = next((str(one) for one in collections if os.path.isdir(one)), None)  # noqa: PTH112 (never raises)

    def _read_built_ins(self) -> None:
        """Parse every built-in pattern, to get its size, its rule and its thumbnail."""
        entries = []
        for name in library.kinds():
            context = formats.ReadContext(name, previews.BUDGET)
            metadata = previews.describe(io.BytesIO(library.contents(name)), context)
            entries.append(_built_in(name, metadata))
        self._built_in = entries
        self._publish()

    def _new_root(self, path: str) -> _Root:
        label = "Golly" if path == self.golly else Path(path).name or path
        return _Root(path, label, cache.load(path))

    def _list(self, root: _Root, retries: bool) -> list[tuple[str, str]]:
        """Scan a library folder for pattern files, and store what is found in `root.entries`.

        Return the files that need parsing: those that are new or changed and, if `retries`, those
        that failed before. Each is returned as its path and a string of its size and timestamps.
        """
        before, root.entries = root.entries, {}
        unread = []
        for file, stamp in _walk(root.path, others=self._roots.keys()):
            if isinstance(stamp, OSError):
                metadata = Metadata(problem=f"this file or folder cannot be read: {stamp.strerror}")
                root.entries[file] = root.entries_of(file, FileRecord("", [metadata]))
                root.records.pop(file, None)
                continue
            record = root.records.get(file, _UNREAD)
            kept = before.get(file) if record is not _UNREAD else None
            root.entries[file] = kept or root.entries_of(file, record)
            if record.stamp != stamp or (retries and any(one.problem for one in record.patterns)):
                unread.append((file, stamp))
        # Forget deleted files, unless the whole folder could not be listed: its disk may come back.
        if root.path not in root.entries:
            for file in root.records.keys() - root.entries.keys():
                del root.records[file]
                root.is_saved = False
        return unread

    def _publish(self) -> None:
        """Make a new `Catalogue` and ask to redraw, if any pattern in the library has changed."""
        entries = self._built_in + [
            entry
            for root in self._roots.values()
            for file_entries in root.entries.values()
            for entry in file_entries
        ]
        if entries != self.catalogue.entries:
            self.catalogue = Catalogue(entries, self.catalogue)
            self._ask_for_frame()

    def _ask_for_frame(self) -> None:
        if not self._task.is_cancelled:
            self._notify()


def _built_in(name: str, metadata: Metadata) -> Entry:
    return Entry(name, "", (BUILT_IN, library.kinds()[name]), "", metadata)


def _walk(root: str, others: Collection[str]) -> Iterator[tuple[str, str | OSError]]:
    """Yield the path of each pattern file under `root`, with a string of its size and timestamps.

    A file or folder that cannot be read comes with its `OSError` instead. Links to folders are
    followed, but each folder is visited only once. The folders in `others` are skipped, because the
    library scans them separately.
    """
    seen = {os.path.realpath(other) for other in others if other != root}
    seen.discard(os.path.realpath(root))
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                found = [one for one in listing if not one.name.startswith((".", "__MACOSX"))]
        except OSError as error:
            yield folder, error
            continue
        found.sort(key=lambda one: one.name.casefold())
        subfolders = []
        for one in found:
            is_pattern = one.name.lower().removesuffix(".gz").endswith(PATTERN_SUFFIXES)
            try:
                if one.is_dir():
                    subfolders.append(one.path)
                elif is_pattern and stat.S_ISREG((status := one.stat()).st_mode):
                    yield one.path, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            except OSError as error:
                if is_pattern:
                    yield one.path, error
        waiting += reversed(subfolders)
