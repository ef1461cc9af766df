"""The built-in patterns, an RLE file each. Its first comment is its description.

This only finds the files, on any thread. `create.built_in` makes a world of one.
"""

import difflib
from functools import cache
from importlib.resources import files

from lifescope.engine.errors import Advice, WayOut


@cache
def names() -> tuple[str, ...]:
    entries = (entry.name for entry in files(__name__).iterdir())
    return tuple(sorted(name.removesuffix(".rle") for name in entries if name.endswith(".rle")))


def find(text: str) -> str | None:
    """Letter case does not matter, and a space or an underscore does for a hyphen."""
    name = "-".join(text.lower().replace("_", " ").split())
    return name if name in names() else None


def suggest(text: str) -> WayOut:
    close = difflib.get_close_matches(text.lower(), names(), 1, cutoff=0.75)
    return f"did you mean {close[0]}?" if close else Advice.KNOWN_PATTERN


def contents(name: str) -> bytes:
    return files(__name__).joinpath(f"{name}.rle").read_bytes()
