"""The file that a world came from, and what it held then."""

from dataclasses import dataclass
from pathlib import Path

Stamp = tuple[int, ...]
"""Differs once a file has been written to, or replaced."""


def stamp_of(path: Path) -> Stamp | None:
    """None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    # The time of change is there for tools that put the time of modification back.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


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


OVERRIDDEN = "was opened with another rule or grid than its own"


def dropping(what: str) -> str:
    """A loss, for something in a file that no writer puts back."""
    return f"has {what}, which saving would drop"


def in_other_format(name: str) -> str:
    """A loss, for a file that would be saved in another format than it is in."""
    return f"is in {name} format, which lifescope does not write under that name"
