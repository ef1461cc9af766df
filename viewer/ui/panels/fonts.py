"""Adds the system's fonts to ours, as characters turn up that ours lacks.

imgui notes the width of every character that it has been asked for. Those that got the width of
the replacement mark are looked for in the background, so no panel has to say what it shows, and a
window that shows only Latin text never looks at a font.
"""

import ctypes
import threading
from collections.abc import Callable
from queue import SimpleQueue

import numpy as np
from imgui_bundle import imgui

from lifescope.viewer.render.private_api import font_folders
from lifescope.viewer.ui.panels import system_fonts
from lifescope.viewer.ui.panels.paint import FONT_SIZE
from lifescope.viewer.ui.panels.style import TITLE_SIZE

_OWN_LINE_HEIGHT = 1.172  # Roboto's, in ems.
_REPLACEMENT_MARK = 0xFFFD


class Fonts:
    def __init__(self, ask_for_frame: Callable[[], None]) -> None:
        self._ask_for_frame = ask_for_frame
        self._seen = {_REPLACEMENT_MARK}
        self._found: SimpleQueue[list[system_fonts.Font]] = SimpleQueue()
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
            threading.Thread(
                target=self._seek, args=(missing,), name="lifescope-fonts", daemon=True
            ).start()

    def _seek(self, missing: set[int]) -> None:
        self._found.put(system_fonts.covering(missing, font_folders()))
        self._ask_for_frame()

    def add_found(self) -> None:
        """Between frames."""
        if self._found.empty():
            return
        self.is_seeking = False
        for font in self._found.get():
            config = imgui.ImFontConfig()
            config.merge_mode, config.font_no = True, font.index
            # imgui sizes a font by its line, which would shrink one that has room for tall marks.
            config.extra_size_scale = font.line_height / _OWN_LINE_HEIGHT
            imgui.get_io().fonts.add_font_from_file_ttf(font.path, FONT_SIZE, config)
        self._ask_for_frame()  # Tabs take another to find their widths.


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
