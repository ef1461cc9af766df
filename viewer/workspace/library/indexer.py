"""The thread that walks the library's folders, and has each file that is new or changed read.

A pass first lists every file, with what the cache knows of it, so that all can be found by name at
once. It then reads the rest, and offers a new catalogue every so often.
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
_OFFER_SECONDS, _SAVE_SECONDS = 1.0, 15.0
_UNREAD = FileRecord("", [Metadata()])


@dataclass
class _Root:
    path: str
    label: str
    records: dict[str, FileRecord]
    """By the path of each file that has been read."""
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    """By the path of each file that is there, in order."""
    is_saved: bool = True

    def entries_of(self, file: str, record: FileRecord) -> list[Entry]:
        inside = file.removeprefix(self.path).strip(os.sep)
        place = [self.label, *(PurePath(inside).parts or [self.path])]
        entries = []
        for metadata in record.patterns:
            *folders, name = place + (metadata.member.split("/") if metadata.member else [])
            entries.append(Entry(name, self.path, tuple(folders), file, metadata))
        return entries

    def save(self) -> None:
        if not self.is_saved:
            cache.save(self.path, self.records)
            self.is_saved = True


class Indexer:
    """Other threads call `index` and `close`, and read the public attributes."""

    def __init__(self, mailbox: Mailbox) -> None:
        # Their comments are there from the start, so that no result depends on how fast one types.
        self._built_in = [
            _built_in(name, previews.describe_head(library.contents(name)))
            for name in library.kinds()
        ]
        self.catalogue = Catalogue(self._built_in)
        self.golly: str | None = None
        """Where its collection is."""
        self.unread = 0
        self.next_scan_at = 0.0
        """The time from which another look at the folders would be a small share of the work."""
        self._notify = mailbox.notify
        self._roots: dict[str, _Root] = {}
        self._reader = PreviewProcess()
        self._task = LatestRequestTask("library", mailbox, self._work, self._give_up)

    @property
    def is_busy(self) -> bool:
        return self._task.is_busy

    def index(self, folders: Sequence[str], retries: bool) -> None:
        """With `retries`, files that failed are read again, as their rule may have come since."""
        self._task.submit((folders, retries))

    def close(self) -> None:
        self._task.cancel()
        self._reader.kill()

    def _give_up(self, error: Exception) -> None:
        """Stop indexing after an internal error, which each later scan would only repeat."""
        self.close()
        raise error

    def _work(self, request: tuple[Sequence[str], bool]) -> None:
        # Where no process can be started, files are still listed, by their names alone.
        with suppress(OSError), closing(self._reader):
            self._pass(*request)
        if self.unread:
            self.unread = 0
            self._tell()

    def _pass(self, folders: Sequence[str], retries: bool) -> None:
        if not self._built_in[0].metadata.summary:
            self._draw_built_ins()
        started = time.monotonic()
        self._roots = {path: self._roots.get(path) or self._new_root(path) for path in folders}
        unread = [
            (root, *one) for root in self._roots.values() for one in self._list(root, retries)
        ]
        self.next_scan_at = time.monotonic() + 3 + 50 * (time.monotonic() - started)
        self.unread = len(unread)
        self._offer()
        offered = saved = time.monotonic()
        for root, file, stamp in unread:
            if self._task.should_stop():
                break
            record = FileRecord(stamp, self._reader.read(file))
            if record != root.records.get(file) and not self._task.is_cancelled:
                root.records[file], root.is_saved = record, False
                root.entries[file] = root.entries_of(file, record)
            if time.monotonic() > offered + _OFFER_SECONDS:
                self._offer()
                offered = time.monotonic()
            if time.monotonic() > saved + _SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
            self.unread = max(1, self.unread - 1)  # Until the last has been offered.
        self._offer()
        self._save()

    def _save(self) -> None:
        for root in self._roots.values():
            root.save()

    def _draw_built_ins(self) -> None:
        collections = (folder / "Patterns" for folder in rule_folders.golly_installations())
        self.golly = next((str(one) for one in collections if os.path.isdir(one)), None)  # noqa: PTH112 (never raises)
        drawn = []
        for name in library.kinds():
            context = formats.ReadContext(name, previews.BUDGET)
            metadata = previews.describe(io.BytesIO(library.contents(name)), context)
            drawn.append(_built_in(name, metadata))
        self._built_in = drawn
        self._offer()

    def _new_root(self, path: str) -> _Root:
        label = "Golly" if path == self.golly else Path(path).name or path
        return _Root(path, label, cache.load(path))

    def _list(self, root: _Root, retries: bool) -> list[tuple[str, str]]:
        """Brings its entries up to date. Gives the files that are to be read, with their stamps."""
        before, root.entries = root.entries, {}
        unread = []
        for file, stamp in _walk(root.path, others=self._roots.keys()):
            if isinstance(stamp, OSError):
                metadata = Metadata(problem=f"cannot be read: {stamp.strerror}")
                root.entries[file] = root.entries_of(file, FileRecord("", [metadata]))
                root.records.pop(file, None)
                continue
            record = root.records.get(file, _UNREAD)
            kept = before.get(file) if record is not _UNREAD else None
            root.entries[file] = kept or root.entries_of(file, record)
            if record.stamp != stamp or (retries and any(one.problem for one in record.patterns)):
                unread.append((file, stamp))
        # A folder that cannot be listed may be on a disk that will be back.
        if root.path not in root.entries:
            for file in root.records.keys() - root.entries.keys():
                del root.records[file]
                root.is_saved = False
        return unread

    def _offer(self) -> None:
        entries = self._built_in + [
            entry
            for root in self._roots.values()
            for of_a_file in root.entries.values()
            for entry in of_a_file
        ]
        if entries != self.catalogue.entries:
            self.catalogue = Catalogue(entries, self.catalogue)
            self._tell()

    def _tell(self) -> None:
        if not self._task.is_cancelled:
            self._notify()


def _built_in(name: str, metadata: Metadata) -> Entry:
    return Entry(name, "", (BUILT_IN, library.kinds()[name]), "", metadata)


def _walk(root: str, others: Collection[str]) -> Iterator[tuple[str, str | OSError]]:
    """Each pattern file with its stamp, and each file or folder that fails with its error.

    Links to folders are followed, to each folder once. Those that are roots too are left out.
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
