"""Remembers the file that a world came from, so that Save can tell whether to overwrite it.

Overwriting is safe only if nobody has changed the file since (see `Stamp`), and if the world holds
all that the file did (see `Origin.loss`).
"""

import hashlib
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Stamp = tuple[int | str, ...]
"""A file's size, mtime and ctime, and then the SHA-256 of its content if that was read.

Crash recovery files store this tuple as JSON. Files from 0.2.0 and earlier lack the SHA-256.
"""

_MAX_BYTES_HASHED = 256 << 20  # Hashing a larger file would keep the window waiting.


def stamp_of(path: Path) -> Stamp | None:
    """Return a file's size, times and hash, for `is_unchanged`, or None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    # Reading a pipe would take its content away from the real reader.
    if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_BYTES_HASHED:
        with suppress(OSError), path.open("rb") as file:
            return *stamp, hashlib.file_digest(file, "sha256").hexdigest()
    return stamp


def is_unchanged(path: Path, stamp: Stamp | None) -> bool:
    """Return whether a file has the same content as when `stamp_of` saw it, or is still missing.

    Times alone cannot tell: some tools put the mtime back after writing, and setting an attribute
    changes the ctime. So the size and times are compared only if a hash is lacking, and then any
    difference counts as a change.
    """
    now = stamp_of(path)
    if now is None or stamp is None:
        return now == stamp
    if now[3:] and stamp[3:]:
        return now[3:] == stamp[3:]
    return now[:3] == stamp[:3]


@dataclass(frozen=True)
class Origin:
    """A record of the file that a world was last loaded from or saved to.

    The record is also stored for crash recovery.
    """

    path: Path
    """The absolute path of the file that a world was last loaded from or saved to."""
    stamp: Stamp | None
    """The size, times and hash of a world's file, just before it was loaded or after a save."""
    generation: int
    """The generation that a world was at when it was last loaded from or saved to its file."""
    loss: str = ""
    """The reason why saving a world over its own file would lose something, or "" if it would not.

    The words follow the file's name in a sentence, as in "has a second rule, which saving would
    drop". If there is a loss, the window asks before it overwrites the file.
    """


OVERRIDE_LOSS = "was opened with another rule or grid than its own"
"""The warning against saving over a pattern's file if the user overrode its rule or grid."""


def content_loss(what: str) -> str:
    """Return a warning, to keep in `Origin.loss`, that saving over a file would drop `what`."""
    return f"has {what}, which saving would drop"


def format_loss(name: str) -> str:
    """Return a warning, to keep in `Origin.loss`, that saving would change a file's format.

    `name` is the file's real format, which differs from the format that the file's suffix selects.
    """
    return f"is in {name} format, which lifescope does not write under that name"
