"""Adds the system's fonts to ours, as characters turn up that ours lacks.

imgui notes the width of every character that it has been asked for. Those that got the width of
the replacement mark are looked for in the background, so no panel has to say what it shows, and a
window that shows only Latin text never looks at a font.
"""

import ctypes

import numpy as np
from imgui_bundle import imgui

from lifescope.viewer.document.services import Mailbox
from lifescope.viewer.document.tasks import Task
from lifescope.viewer.render.private_api import font_folders
from lifescope.viewer.ui.panels import system_fonts
from lifescope.viewer.ui.panels.paint import FONT_SIZE
from lifescope.viewer.ui.panels.style import TITLE_SIZE

_OWN_LINE_HEIGHT = 1.172  # Roboto's, in ems.
_REPLACEMENT_MARK = 0xFFFD


class Fonts:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._seen = {_REPLACEMENT_MARK}
        self._found: list[system_fonts.Font] | None = None
        self.is_seeking = False

    def seek_missing(self) -> None:
        """At the end of a frame."""
        if self.is_seeking:
            return
        font = imgui.get_font()
        suspects = {code for size in (FONT_SIZE, TITLE_SIZE) for code in _suspects(font, size)}
        new = suspects - self._seen
        self._seen |= new
        if missing := {
            code for code in new if chr(code).isprintable() and not font.is_glyph_in_font(code)
        }:
            self.is_seeking = True
            Task("fonts", self._mailbox).start(
                lambda: system_fonts.covering(missing, font_folders()), self._keep_found
            )

    def _keep_found(self, fonts: list[system_fonts.Font]) -> None:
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


def _suspects(font: imgui.ImFont, size: float) -> list[int]:
    """The characters that are as wide as the replacement mark."""
    baked = font.get_font_baked(size)
    widths = baked.index_advance_x
    if widths.empty():
        return []
    # Reading them one by one would take several milliseconds of every frame.
    in_place = (ctypes.c_float * widths.size()).from_address(widths.data_address())
    is_suspect = np.frombuffer(memoryview(in_place), np.float32) == baked.fallback_advance_x
    return list(np.flatnonzero(is_suspect).tolist())
