"""Writing a file so that a failure at any point leaves the old one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lifescope.engine.errors import FileError, quoted


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Unlike pathlib's, an unknown `~name` is just a name."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise FileError(f"a file's name is text or a path, not {quoted(repr(path))}")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_destination(path: Path) -> None:
    """Refuses now what would fail after a long run."""
    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (never raises)
        raise FileError(f"cannot write {path}: there is no folder {path.parent}; create it first")
    exists = os.path.lexists(target)
    if exists and not target.is_file():
        raise FileError(f"cannot write {path}: it is not a plain file; choose another name")
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise FileError(f"cannot write {path}: {os.strerror(errno.EACCES)}; choose another place")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, or of what it links to, once it is complete."""
    check_destination(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".lifescope-{secrets.token_hex(6)}.tmp")
    try:
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from None
