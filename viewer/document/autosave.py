"""Unsaved edits on disk, for a later launch to offer back if this one never gets to ask.

Each document has a recovery file of its own, and holds a lock beside it. The system drops the lock
however the process ends, so a file whose lock can be taken is one that no window is using.
"""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import filelock
import platformdirs

from lifescope.engine.system import atomic
from lifescope.viewer.document import recovery
from lifescope.viewer.document.recovery import Autosave

_REST = 4  # Times as long as a write took, before the next.


def folder() -> Path:
    return platformdirs.user_state_path("lifescope", appauthor=False) / "recovery"


class RecoveryFile:
    """One that its holder alone may write, offer or delete, until it is released."""

    def __init__(self, path: Path) -> None:
        """Raises `filelock.Timeout` if another has it."""
        self.path = path
        self._lock = filelock.FileLock(path.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)

    @classmethod
    def new(cls) -> "RecoveryFile":
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(folder() / f"{secrets.token_hex(8)}.npz")

    @classmethod
    def claim(cls, path: Path) -> "RecoveryFile | None":
        """None if it is in use, or gone."""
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
    """The oldest first."""
    atomic.sweep(folder())
    # A kill may leave a lock with no file.
    names = {path.stem for path in folder().glob("*") if path.suffix in (".npz", ".lock")}
    claimed = (RecoveryFile.claim(folder() / f"{name}.npz") for name in names)
    return sorted(filter(None, claimed), key=lambda file: file.path.stat().st_mtime)


class Autosaver:
    """Writes on a thread of its own. An `Autosave` is immutable and needs no world, so it can be
    written while the worker is busy, or after the graphics card has gone."""

    def __init__(
        self, on_failure: Callable[[Exception], None], file: RecoveryFile | None = None
    ) -> None:
        """`file` is one to take over. It stays as it is until `keep` is called."""
        self.file = file
        self._on_failure = on_failure
        self._changed = threading.Condition()
        self._wanted: list[Autosave | None] = []
        """The latest request, if it has not been taken up yet."""
        self._is_busy = self._is_failing = False
        self._hurry = threading.Event()

    def keep(self, autosave: Autosave | None) -> None:
        """None says that nothing is unsaved."""
        with self._changed:
            self._wanted = [autosave]
            if not self._is_busy:
                self._is_busy = True
                threading.Thread(target=self._serve, name="lifescope-autosave", daemon=True).start()

    def flush(self) -> None:
        self._hurry.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._is_busy)
        self._hurry.clear()

    def close(self) -> None:
        """Leaves any file for a later launch."""
        self.flush()
        if self.file:
            self.file.release()

    def _serve(self) -> None:
        while True:
            with self._changed:
                if not self._wanted:
                    self._is_busy = False
                    self._changed.notify_all()
                    return
                autosave = self._wanted.pop()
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
            recovery.write(self.file.path, autosave)
