"""Adds fonts from the system whenever a character is shown that the built-in font lacks.

imgui records the width of every character that it has been asked to draw, and a missing character
gets the width of the replacement mark. After each frame, any new characters of that width are
checked, and fonts for the missing ones are searched for in the background. So no panel has to
declare the text that it shows, and a window with only Latin text never reads a system font.
"""

import ctypes

import numpy as np
from imgui_bundle import imgui

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.ui.panels.paint import FONT_SIZE, SMALL_SIZE
from lifescope.viewer.ui.panels.style import TITLE_SIZE
from lifescope.viewer.view.system_fonts import SystemFont, find_system_fonts, font_folders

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
        sizes = SMALL_SIZE, FONT_SIZE, TITLE_SIZE
        possible = {code for size in sizes for code in _possibly_missing(font, size)}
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
