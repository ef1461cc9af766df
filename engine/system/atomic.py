"""Writes a file so that a failure at any point leaves the old one whole.

The new contents go to a *draft* in the same folder, which is then renamed over the old file. A
process that is killed leaves its draft behind, so a draft's name says who is writing it, and
`remove_abandoned_drafts` deletes those whose writer has gone.
"""

import errno
import itertools
import os
import re
import stat
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lifescope.engine.system.errors import FileError, describe_value

# .lifescope-MACHINE-PID-RANDOM.tmp, or .lifescope-RANDOM.tmp as version 0.1.0 named them.
_DRAFT_NAME = re.compile(
    r"\.lifescope-(?:(?P<machine>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{12}\.tmp"
)
_ABANDONED_AFTER_SECONDS = 24 * 60 * 60  # Used if the writer cannot be looked up.
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1) if os.name == "nt" else ()

_swept: set[Path] = set()
"""The folders that this process has already cleared of abandoned temporary files."""


class WriteError(FileError):
    """A file cannot be written because of where it is, and not because of its contents."""


class InUseError(WriteError):
    """The error raised when Windows cannot replace a file because another program has it open."""


def expanded(path: str | os.PathLike[str]) -> Path:
    """Return a user's file name as a `Path`, with `~` expanded to the home folder.

    Unlike in pathlib, an unknown `~name` is left as it is. Anything that cannot name
    a file raises `FileError`.
    """
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not _can_name_a_file(name):
        raise FileError(f"a file's name is text or a path, not {describe_value(path)}")
    return Path(os.path.expanduser(name))  # noqa: PTH111


def _can_name_a_file(name: str) -> bool:
    try:
        return b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        return False


def absolute(path: Path) -> Path:
    """Return `path` as an absolute path.

    Raise `WriteError` if it is relative and the working folder has been deleted.
    """
    try:
        return path.absolute()
    except OSError:
        raise WriteError(f"{path}: the working folder is gone", "give the full path") from None


def check_destination(path: Path) -> None:
    """Raise `WriteError` if `path` cannot be written, so that a long run is not wasted."""
    target = Path(os.path.realpath(absolute(path)))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (never raises)
        raise WriteError(
            f"cannot write {path}: there is no folder {path.parent}", "create it first"
        )
    try:
        exists = True
        if not stat.S_ISREG(target.stat().st_mode):
            raise WriteError(f"cannot write {path}: it is not a plain file", "choose another name")
    except FileNotFoundError:
        exists = False
    except OSError as error:
        raise _failed(path, error) from None
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise WriteError(
            f"cannot write {path}: {os.strerror(errno.EACCES)}", "choose another place"
        )


def full_suffix(path: Path) -> str:
    """Return a file's suffix, such as ".mc", or its last two if it is gzipped, as in ".rle.gz"."""
    return "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix


def free_name(path: Path) -> Path:
    """Return `path` if it is unused, or else the first unused name such as name-2.rle."""
    suffix = full_suffix(path)
    stem = path.name.removesuffix(suffix)
    numbered = (path.with_name(f"{stem}-{number}{suffix}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not os.path.lexists(name))


@contextmanager
def replacing(path: Path, waits_for_disk: bool = True) -> Iterator[BinaryIO]:
    """Yield a file to write, which replaces `path` only if the `with` block raises no error.

    If `path` is a symbolic link, its target is replaced. An `OSError` is raised as a `WriteError`.
    Without `waits_for_disk` the write is quicker, but a power cut may leave the file incomplete.
    """
    check_destination(path)
    target = Path(os.path.realpath(path))
    if target.parent not in _swept:
        _swept.add(target.parent)
        remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".lifescope-{_machine_id()}-{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                if waits_for_disk:
                    os.fsync(file.fileno())
            try:
                retry_while_in_use(lambda: draft.replace(target))
            except OSError as error:
                if error.errno != errno.EACCES:
                    raise
                raise InUseError(
                    f"cannot write {path}: {error.strerror}", "close any program that has it open"
                ) from None
        finally:
            # A temporary file that cannot be removed now is left to `remove_abandoned_drafts`.
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise _failed(path, error) from None


def retry_while_in_use(change: Callable[[], object]) -> None:
    """Call `change`, and retry briefly while Windows refuses because a file is open elsewhere."""
    for pause in _RETRY_SECONDS:
        with suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()


@contextmanager
def reserved(path: Path) -> Iterator[Path]:
    """Yield `path`, or an unused name such as name-2.rle, after creating an empty file there.

    That file stops other processes from taking the name. If the `with` block fails, the file is
    deleted unless something has been written to it.
    """
    while True:
        name = free_name(path)
        try:
            name.touch(exist_ok=False)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise _failed(name, error) from None
    try:
        yield name
    except BaseException:
        with suppress(OSError):
            if not name.stat().st_size:
                name.unlink()
        raise


def _failed(path: Path, error: OSError) -> WriteError:
    return WriteError(f"cannot write {path}: {error.strerror or error}")


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete the temporary files that killed processes left in a folder. Errors are ignored."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if name := _DRAFT_NAME.fullmatch(entry.name):
                with suppress(OSError):
                    if _is_abandoned(Path(entry), name):
                        Path(entry).unlink()


def _is_abandoned(draft: Path, name: re.Match[str]) -> bool:
    """Return whether the process that was writing a temporary file has ended.

    A file from another machine is judged by its age.
    """
    if name["machine"] != _machine_id():
        return time.time() - draft.lstat().st_mtime > _ABANDONED_AFTER_SECONDS
    import psutil

    try:
        return bool(psutil.Process(int(name["pid"])).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess) and not psutil.pid_exists(int(name["pid"]))


def _machine_id() -> str:
    """Return a hash of the host and the container, within which a process ID has one meaning."""
    import socket

    place = socket.gethostname()
    with suppress(OSError):
        place += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(place)):08x}"
