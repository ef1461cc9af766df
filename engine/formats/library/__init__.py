"""The built-in patterns, an RLE file each, in a folder for each kind.

A file's first comment is its description, which tests/test_library.py checks.
This only finds the files, on any thread. `create.built_in` makes a world of one.
"""

import difflib
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from lifescope.engine.system.errors import Advice, WayOut

KINDS = (
    "Spaceships",
    "Guns",
    "Eaters",
    "Reflectors",
    "Still lifes",
    "Oscillators",
    "Puffers",
    "Methuselahs",
    "Other rules",
)


@cache
def kinds() -> dict[str, str]:
    """Each pattern's kind, by its name. They come in the order of `KINDS`."""
    return {
        name.removesuffix(".rle"): kind
        for kind in KINDS
        for name in sorted(entry.name for entry in _folder(kind).iterdir())
        if name.endswith(".rle")
    }


def names() -> tuple[str, ...]:
    return tuple(sorted(kinds()))


def find(text: str) -> str | None:
    """Letter case does not matter, and a space or an underscore does for a hyphen."""
    name = "-".join(text.lower().replace("_", " ").split())
    return name if name in kinds() else None


def suggest(text: str) -> WayOut:
    close = difflib.get_close_matches(text.lower(), names(), 1, cutoff=0.75)
    return f"did you mean {close[0]}?" if close else Advice.KNOWN_PATTERN


def contents(name: str) -> bytes:
    return _folder(kinds()[name]).joinpath(f"{name}.rle").read_bytes()


def _folder(kind: str) -> Traversable:
    return files(__name__) / kind.lower().replace(" ", "-")
