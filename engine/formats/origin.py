"""The file that a world came from, and what it held then."""

import hashlib
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Stamp = tuple[int | str, ...]
"""A file's size, mtime and ctime, and then the SHA-256 of its content if that was read.

Recovery files store a stamp as JSON. Those of version 0.2.0 and earlier have no digest.
"""

_MOST_BYTES_HASHED = 256 << 20  # A larger file would keep the window waiting.


def stamp_of(path: Path) -> Stamp | None:
    """Return what `is_unchanged` will compare the file with, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    # Reading a pipe would take its content away from the real reader.
    if stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES_HASHED:
        with suppress(OSError), path.open("rb") as file:
            return *stamp, hashlib.file_digest(file, "sha256").hexdigest()
    return stamp


def is_unchanged(path: Path, stamp: Stamp | None) -> bool:
    """Return whether the file has the content that it had when stamped, or is still missing.

    Times alone cannot tell: some tools put the mtime back after writing, and setting an attribute
    changes the ctime. They decide only where a digest is lacking, and then any difference counts.
    """
    now = stamp_of(path)
    if now is None or stamp is None:
        return now == stamp
    if now[3:] and stamp[3:]:
        return now[3:] == stamp[3:]
    return now[:3] == stamp[:3]


@dataclass(frozen=True)
class Origin:
    path: Path
    """Absolute."""
    stamp: Stamp | None
    """Taken before reading, or after writing."""
    generation: int
    """The one that the file holds."""
    loss: str = ""
    """Why writing the world back would drop something, worded to follow the file's name."""


OVERRIDE_LOSS = "was opened with another rule or grid than its own"


def content_loss(what: str) -> str:
    """A loss, for something in a file that no writer puts back."""
    return f"has {what}, which saving would drop"


def format_loss(name: str) -> str:
    """A loss, for a file that would be saved in another format than it is in."""
    return f"is in {name} format, which lifescope does not write under that name"
