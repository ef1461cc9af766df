"""Adds the system's fonts to ours, as characters turn up that ours lacks.

imgui notes the width of every character that it has been asked for. Those that got the width of
the replacement mark are looked for in the background, so no panel has to say what it shows, and a
window that shows only Latin text never looks at a font.

Finds which of the system's fonts have some characters. It reads files, so keep it off the
window's thread.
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
# These have every character, as a box or as nothing.
_PLACEHOLDERS = re.compile(rb"last ?resort|adobe ?(blank|notdef)", re.IGNORECASE)
_SANS = re.compile(rb"sans|gothic|hei|segoe|helvetica|arial", re.IGNORECASE)
_PLAIN_STYLE = re.compile(rb"regular|book|normal|roman|w3", re.IGNORECASE)


@dataclass(frozen=True)
class SystemFont:
    path: str
    index: int
    """Within a file that holds several."""
    line_height: float
    """In ems."""


def find_system_fonts(wanted: set[int], folders: Iterable[str]) -> list[SystemFont]:
    """Few fonts, and plain ones, that between them have as many of these characters as any do."""
    offers: list[tuple[SystemFont, int, set[int]]] = []
    for path in _font_files(folders):
        # A damaged font is of no use, and no concern of ours.
        with suppress(freetype.FT_Exception, OSError, UnicodeError):
            offers += _candidates_in(path, wanted)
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


def _candidates_in(path: str, wanted: set[int]) -> Iterator[tuple[SystemFont, int, set[int]]]:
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
            yield SystemFont(path, index, height / face.units_per_EM), suits, has


_OWN_LINE_HEIGHT = 1.172  # Roboto's, in ems.
_REPLACEMENT_MARK = 0xFFFD


class FallbackFonts:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._seen = {_REPLACEMENT_MARK}
        self._found: list[SystemFont] | None = None
        self.is_seeking = False

    def seek_missing(self) -> None:
        """At the end of a frame."""
        if self.is_seeking:
            return
        font = imgui.get_font()
        suspects = {
            code for size in (FONT_SIZE, TITLE_SIZE) for code in _possibly_missing(font, size)
        }
        new = suspects - self._seen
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
        """Between frames."""
        if self._found is None:
            return
        found, self._found, self.is_seeking = self._found, None, False
        for font in found:
            config = imgui.ImFontConfig()
            config.merge_mode, config.font_no = True, font.index
            # imgui sizes a font by its line, which would shrink one that has room for tall marks.
            config.extra_size_scale = font.line_height / _OWN_LINE_HEIGHT
            imgui.get_io().fonts.add_font_from_file_ttf(font.path, FONT_SIZE, config)
        self._mailbox.notify()  # Tabs take another to find their widths.


def _possibly_missing(font: imgui.ImFont, size: float) -> list[int]:
    """The characters that are as wide as the replacement mark."""
    baked = font.get_font_baked(size)
    widths = baked.index_advance_x
    if widths.empty():
        return []
    # Reading them one by one would take several milliseconds of every frame.
    in_place = (ctypes.c_float * widths.size()).from_address(widths.data_address())
    is_suspect = np.frombuffer(memoryview(in_place), np.float32) == baked.fallback_advance_x
    return list(np.flatnonzero(is_suspect).tolist())
