"""Finds which of the system's fonts have some characters. It reads files, so keep it off the
window's thread."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import freetype

_SUFFIXES = ".ttf", ".otf", ".ttc", ".otc"
# These have every character, as a box or as nothing.
_PLACEHOLDERS = re.compile(rb"last ?resort|adobe ?(blank|notdef)", re.IGNORECASE)
_SANS = re.compile(rb"sans|gothic|hei|segoe|helvetica|arial", re.IGNORECASE)
_PLAIN_STYLE = re.compile(rb"regular|book|normal|roman|w3", re.IGNORECASE)


@dataclass(frozen=True)
class Font:
    path: str
    index: int
    """Within a file that holds several."""
    line_height: float
    """In ems."""


def covering(wanted: set[int], folders: Iterable[str]) -> list[Font]:
    """Few fonts, and plain ones, that between them have as many of these characters as any do."""
    offers: list[tuple[Font, int, set[int]]] = []
    for path in _font_files(folders):
        # A damaged font is of no use, and no concern of ours.
        with suppress(freetype.FT_Exception, OSError, UnicodeError):
            offers += _offers_of(path, wanted)
    chosen, missing = [], set(wanted)
    while offers := [offer for offer in offers if offer[2] & missing]:
        font, _, has = max(offers, key=lambda offer: (offer[1], len(offer[2] & missing)))
        chosen.append(font)
        missing -= has
    return chosen


def _font_files(folders: Iterable[str]) -> Iterator[str]:
    for folder in sorted(folders):
        for parent, _, names in sorted(os.walk(folder)):
            fonts = (name for name in sorted(names) if name.lower().endswith(_SUFFIXES))
            yield from (str(Path(parent, name)) for name in fonts)


def _offers_of(path: str, wanted: set[int]) -> Iterator[tuple[Font, int, set[int]]]:
    """Each font in the file, how well it goes with ours, and the characters that it has."""
    first = freetype.Face(path)
    for index in range(first.num_faces):
        face = freetype.Face(path, index) if index else first
        family, height = face.family_name or b"", face.ascender - face.descender
        if not face.is_scalable or height <= 0 or _PLACEHOLDERS.search(family):
            continue
        if has := {code for code in wanted if face.get_char_index(code)}:
            face.load_char(min(has), freetype.FT_LOAD_NO_SCALE)  # Raises if it cannot be drawn.
            is_plain = bool(_PLAIN_STYLE.fullmatch(face.style_name or b""))
            suits = 4 * is_plain + 2 * bool(_SANS.search(family)) + (b"Mono" not in family)
            yield Font(path, index, height / face.units_per_EM), suits, has
