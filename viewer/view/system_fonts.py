"""Finds installed fonts for the characters that the built-in font, Roboto, lacks."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import freetype

_FOLDERS = {
    "linux": (
        *("/usr/share/fonts", "/usr/local/share/fonts", "/usr/X11R6/lib/X11/fonts"),
        *("~/.local/share/fonts", "$XDG_DATA_HOME/fonts", "~/.fonts"),
    ),
    "darwin": (
        *("/System/Library/Fonts", "/Library/Fonts", "/Network/Library/Fonts"),
        *("/opt/local/share/fonts", "~/Library/Fonts"),
    ),
    "win32": (
        "%WINDIR%/Fonts",
        "%LOCALAPPDATA%/Microsoft/Windows/Fonts",
        "%APPDATA%/Microsoft/Windows/Fonts",
    ),
}
_SUFFIXES = ".ttf", ".otf", ".ttc", ".otc"
# Fonts with these names claim every character, but draw each as a box or as nothing.
_PLACEHOLDERS = re.compile(rb"last ?resort|adobe ?(blank|notdef)", re.IGNORECASE)
_SANS = re.compile(rb"sans|gothic|hei|segoe|helvetica|arial", re.IGNORECASE)
_PLAIN_STYLE = re.compile(rb"regular|book|normal|roman|w3", re.IGNORECASE)


@dataclass(frozen=True)
class SystemFont:
    """A font that is installed on this computer."""

    path: str
    index: int
    """The font's position within its file, which may hold several."""
    line_height: float
    """The height of a line of text, in ems."""


def font_folders() -> set[str]:
    """Return the folders in which this kind of system keeps fonts. Some may not exist."""
    folders = _FOLDERS.get(sys.platform, _FOLDERS["linux"])
    return {os.path.expandvars(os.path.expanduser(one)) for one in folders}  # noqa: PTH111


def find_system_fonts(wanted: set[int], folders: Iterable[str]) -> list[SystemFont]:
    """Return a few fonts from `folders` that cover as many of the `wanted` code points as possible.

    Plain sans-serif fonts are preferred. This reads every font file, so keep it off
    the window's thread.
    """
    candidates: list[tuple[SystemFont, int, set[int]]] = []
    for path in _font_files(folders):
        # Damaged fonts are skipped.
        with suppress(freetype.FT_Exception, OSError, UnicodeError):
            candidates += _candidates_in(path, wanted)
    chosen, missing = [], set(wanted)
    while candidates := [candidate for candidate in candidates if candidate[2] & missing]:
        # Take the best match for our font, and among equals the one that covers the most.
        font, _, has = max(candidates, key=lambda one: (one[1], len(one[2] & missing)))
        chosen.append(font)
        missing -= has
    return chosen


def _font_files(folders: Iterable[str]) -> Iterator[str]:
    for folder in sorted(folders):
        for parent, _, names in sorted(os.walk(folder)):
            fonts = (name for name in sorted(names) if name.lower().endswith(_SUFFIXES))
            yield from (str(Path(parent, name)) for name in fonts)


def _candidates_in(path: str, wanted: set[int]) -> Iterator[tuple[SystemFont, int, set[int]]]:
    """Yield `(font, score, code points)` for each useful font in the file at `path`.

    A font is useful if it has some of the `wanted` code points, and those are the ones yielded. The
    score says how closely the font resembles the built-in font.
    """
    first = freetype.Face(path)
    for index in range(first.num_faces):
        face = freetype.Face(path, index) if index else first
        family, height = face.family_name or b"", face.ascender - face.descender
        if not face.is_scalable or height <= 0 or _PLACEHOLDERS.search(family):
            continue
        if has := {code for code in wanted if face.get_char_index(code)}:
            face.load_char(min(has), freetype.FT_LOAD_NO_SCALE)  # Raises if the glyph is damaged.
            is_plain = bool(_PLAIN_STYLE.fullmatch(face.style_name or b""))
            score = 4 * is_plain + 2 * bool(_SANS.search(family)) + (b"Mono" not in family)
            yield SystemFont(path, index, height / face.units_per_EM), score, has
