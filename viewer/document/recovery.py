"""Keeps unsaved edits on disk, for the next launch if the viewer ends without offering to save.

Each world with unsaved edits has a recovery file of its own, and holds a lock beside it. The
system drops the lock however the process ends, so a file whose lock can be taken is one that no
window is using.

A recovery file is a numpy `.npz` with a JSON `header`, and the arrays that the header names. Two
versions have been released. Version 4 is the one written. Version 1, from lifescope 0.1.0, spells
each rule as the user typed it, and does not say which file the world came from. Both hold the
stored cells, which for a B0 rule may be the complement of the true cells.
"""

import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import platformdirs

from lifescope.engine.automaton import RuleChange
from lifescope.engine.formats import plain_data
from lifescope.engine.formats.origin import Origin
from lifescope.engine.formats.plain_data import Fields, GetArray
from lifescope.engine.grid.cells import describe_cells, read_cells
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Mask
from lifescope.engine.overrides import Overrides
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import RuleRequest
from lifescope.engine.system import atomic
from lifescope.engine.system.atomic import replacing
from lifescope.engine.system.errors import FileError
from lifescope.viewer.document.edit_log import CellEdit, Edit, EditLog, RuleEdit
from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import LatestRequestTask

_VERSION = 4


@dataclass(frozen=True, eq=False)
class Autosave:
    """The contents of a recovery file: the user's edits, and the world's name and source file."""

    name: str
    georeference: Georeference | None
    origin: Origin | None
    log: EditLog
    may_hold_draft: bool = False
    """Whether this recovery file may be the only copy of unsaved edits from several generations.

    This is true for a file written by lifescope 0.1.0, in version 1 of the format. Later releases
    keep unsaved edits from generations before that of the last edit in a second recovery file.
    """


def write(path: Path, autosave: Autosave) -> None:
    """Replace the recovery file at `path`, atomically."""
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def as_json(value: np.ndarray | np.generic) -> Any:
        """Convert a numpy value for JSON: a scalar to a Python number, or an array to a name.

        The array itself is set aside, to be saved under that name in the `.npz` file.
        """
        if isinstance(value, np.generic):
            return value.item()
        name = names.setdefault(id(value), f"array{len(names)}")
        arrays[name] = value
        return name

    origin = autosave.origin
    header = {
        "version": _VERSION,
        "name": autosave.name,
        "place": autosave.georeference and autosave.georeference.fields(),
        "origin": origin and asdict(origin) | {"path": str(origin.path)},
        **plain_data.describe_pattern(autosave.log.start),
        "edits": list(map(_describe_edit, autosave.log.edits)),
    }
    text = json.dumps(header, default=as_json)
    with replacing(path) as file:
        np.savez(file, header=np.array(text), **arrays)


def _describe_edit(edit: Edit) -> Fields:
    if isinstance(edit, CellEdit):
        return {"generation": edit.generation, "cells": describe_cells(edit.cells)}
    return {
        "generation": edit.generation,
        **plain_data.describe_rule(edit.change.rule, edit.change.topology),
        "keeps_true_cells": edit.change.keeps_true_cells,
    }


def name_in(path: Path) -> str:
    """Return the name of the world in a recovery file, without reading its cells."""
    with _opened(path) as (header, _):
        return str(header["name"])


def read(path: Path) -> Autosave:
    with _opened(path) as (header, get_array):
        start = plain_data.read_pattern(header, get_array)
        if header["version"] == 1:
            edits = tuple(_edits_of_version_1(header["deeds"], start, get_array))
        else:
            # No edit changes the mask, so it is stored once.
            mask = start.topology.mask
            edits = tuple(_edit(fields, get_array, mask) for fields in header["edits"])
        georeference, origin = header["place"], header.get("origin")
        return Autosave(
            header["name"],
            georeference and Georeference.from_fields(georeference),
            origin and _origin(**_with_tuples(origin)),
            EditLog(start, edits),
            may_hold_draft=header["version"] == 1,
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Fields, GetArray]]:
    """Open a recovery file, and yield its JSON header and a function that reads its arrays.

    An unexpected error in the `with` block is raised as a `FileError` that calls the file damaged.
    """
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["version"] > _VERSION:
                raise FileError(f"{path} is from a newer lifescope; upgrade to restore it")
            if header["version"] not in (1, _VERSION):
                raise FileError(
                    f"{path} has version {header['version']} of the recovery format, which no "
                    "release wrote; restore it with the development version that wrote it"
                )
            yield header, arrays.__getitem__
    except (FileError, MemoryError):
        raise
    except Exception:  # zipfile, numpy and json each report damage with their own errors.
        raise FileError(f"{path} is damaged, so its edits cannot be restored") from None


def _origin(path: str, **fields: Any) -> Origin:
    return Origin(Path(path), **fields)


def _edit(fields: Fields, get_array: GetArray, mask: Mask | None) -> Edit:
    if "cells" in fields:
        return CellEdit(fields["generation"], read_cells(fields["cells"], get_array))
    rule, topology = plain_data.read_rule(fields, get_array, mask)
    change = RuleChange(rule, topology, fields["keeps_true_cells"])
    return RuleEdit(fields["generation"], change)


def _edits_of_version_1(
    entries: list[Any], start: PatternData, get_array: GetArray
) -> Iterator[Edit]:
    rule, topology = start.rule, start.topology
    for generation, cells, typed in entries:
        if cells:
            yield CellEdit(generation, read_cells(cells, get_array))
        else:
            rule, topology = Overrides(RuleRequest.parse(typed)).apply_to(rule, topology)
            yield RuleEdit(generation, RuleChange(rule, topology))


def _with_tuples(fields: Fields) -> Fields:
    """Return a copy of a dict that was read from JSON, with its lists turned into tuples."""
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }


_REST = 4  # After a write, rest for this many times as long as the write took.


def folder() -> Path:
    """Return the folder that holds the user's recovery files."""
    return platformdirs.user_state_path("lifescope", appauthor=False) / "recovery"


class RecoveryFile:
    """A lock on one crash-recovery file. Hold the lock to write, restore or delete the file."""

    def __init__(self, path: Path) -> None:
        """Lock the recovery file at `path`, or raise `filelock.Timeout` if it is already locked."""
        self.path = path
        self._lock = filelock.FileLock(path.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)

    @classmethod
    def new(cls) -> "RecoveryFile":
        """Lock a fresh name for a crash-recovery file. The file itself is not written yet."""
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(folder() / f"{secrets.token_hex(8)}.npz")

    @classmethod
    def claim(cls, path: Path) -> "RecoveryFile | None":
        """Lock an existing recovery file, or return None if it is in use or has gone."""
        with suppress(filelock.Timeout, OSError):
            file = cls(path)
            if path.exists():
                return file
            file.delete()
        return None

    def release(self) -> None:
        self._lock.release()

    def delete(self) -> None:
        with suppress(OSError):
            self.path.unlink(missing_ok=True)
        self.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()


def claim_abandoned() -> list[RecoveryFile]:
    """Lock and return every recovery file that no window is using, the oldest first."""
    atomic.remove_abandoned_drafts(folder())
    # A kill may leave a lock with no file.
    names = {path.stem for path in folder().glob("*") if path.suffix in (".npz", ".lock")}
    claimed = (RecoveryFile.claim(folder() / f"{name}.npz") for name in names)
    return sorted(filter(None, claimed), key=lambda file: file.path.stat().st_mtime)


class Autosaver:
    """Keeps one world's crash-recovery file up to date, on a background thread.

    The data to write comes as an immutable `Autosave`, which needs no world. So it can be written
    while the thread that steps the world is busy, or after the GPU has been lost.
    """

    def __init__(
        self,
        mailbox: Mailbox,
        on_failure: Callable[[Exception], None],
        file: RecoveryFile | None = None,
    ) -> None:
        """Prepare to autosave a world's edits into `file`, or into a new file if that is None.

        Only `keep` starts a write. `on_failure` is called on the background thread when a write
        fails, and not again until a write has succeeded.
        """
        self.file = file
        self._on_failure = on_failure
        self._task = LatestRequestTask("autosave", mailbox, self._write_and_rest)
        self._is_failing = False
        self._hurry = threading.Event()

    def keep(self, autosave: Autosave | None) -> None:
        """Have `autosave` written to the recovery file in the background. None deletes the file."""
        self._task.submit(autosave)

    def flush(self) -> bool:
        """Wait until the recovery file is written or deleted; return whether that succeeded."""
        self._hurry.set()
        self._task.wait()
        self._hurry.clear()
        return not self._is_failing

    def close(self) -> None:
        """Finish writing the recovery file, and unlock it so that a later launch can restore it."""
        self.flush()
        if self.file:
            self.file.release()

    def _write_and_rest(self, autosave: Autosave | None) -> None:
        started = time.perf_counter()
        try:
            self._write(autosave)
            self._is_failing = False
        except Exception as error:
            if not self._is_failing:
                self._on_failure(error)
            self._is_failing = True
        self._hurry.wait(_REST * (time.perf_counter() - started))

    def _write(self, autosave: Autosave | None) -> None:
        if self.file and not autosave:
            self.file.delete()
            self.file = None
        elif autosave:
            if not (self.file and self.file.path.parent.is_dir()):
                self.file = RecoveryFile.new()
            write(self.file.path, autosave)
