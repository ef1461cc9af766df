"""Adds fonts from the system whenever a character is shown that the built-in font lacks.

imgui records the width of every character that it has been asked to draw, and a missing character
gets the width of the replacement mark. After each frame, any new characters of that width are
checked, and fonts for the missing ones are searched for in the background. So no panel has to
declare the text that it shows, and a window with only Latin text never reads a system font.
"""

import ctypes
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import freetype
import numpy as np
from imgui_bundle import imgui

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.render.private_api import font_folders
from lifescope.viewer.ui.panels.paint import FONT_SIZE
from lifescope.viewer.ui.panels.style import TITLE_SIZE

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


_OWN_LINE_HEIGHT = 1.172  # The line height of the built-in font, Roboto, in ems.
_REPLACEMENT_MARK = 0xFFFD


class FallbackFonts:
    """A finder of system fonts for the characters that one imgui context's own font lacks."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._seen = {_REPLACEMENT_MARK}
        self._found: list[SystemFont] | None = None
        self.is_seeking = False

    def seek_missing(self) -> None:
        """Start a search for system fonts, if newly drawn characters are missing from the font.

        Call this at the end of a frame.
        """
        if self.is_seeking:
            return
        font = imgui.get_font()
        possible = {
            code for size in (FONT_SIZE, TITLE_SIZE) for code in _possibly_missing(font, size)
        }
        new = possible - self._seen
        self._seen |= new
        if missing := {
            code for code in new if chr(code).isprintable() and not font.is_glyph_in_font(code)
        }:
            self.is_seeking = True
            Task("fonts", self._mailbox).start(
                lambda: find_system_fonts(missing, font_folders()), self._keep_found
            )

    def _keep_found(self, fonts: list[SystemFont]) -> None:
        self._found = fonts

    def add_found(self) -> None:
        """Give imgui any system fonts that the background search has found. Call between frames."""
        if self._found is None:
            return
        found, self._found, self.is_seeking = self._found, None, False
        for font in found:
            config = imgui.ImFontConfig()
            config.merge_mode, config.font_no = True, font.index
            # imgui scales a font by its line height, which would shrink a font with tall lines.
            config.extra_size_scale = font.line_height / _OWN_LINE_HEIGHT
            imgui.get_io().fonts.add_font_from_file_ttf(font.path, FONT_SIZE, config)
        self._mailbox.notify()  # Tabs need one more frame to find their new widths.


def _possibly_missing(font: imgui.ImFont, size: float) -> list[int]:
    """Return the code points that `font` may lack: those as wide as its replacement character."""
    baked = font.get_font_baked(size)
    widths = baked.index_advance_x
    if widths.empty():
        return []
    # Reading the widths one by one would take several milliseconds of every frame.
    in_place = (ctypes.c_float * widths.size()).from_address(widths.data_address())
    is_suspect = np.frombuffer(memoryview(in_place), np.float32) == baked.fallback_advance_x
    return list(np.flatnonzero(is_suspect).tolist())
