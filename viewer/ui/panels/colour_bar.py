"""A legend's colour bar, which shows the colour of each number between a low and a high limit.

┌──┐◄ high      Dragging either half of the bar moves the limit at that end, inwards or
│▓▓│            outwards. The bar's end follows the pointer, and springs back on release.
│▒▒│
│░░│            A double click fits the limits to the data, except any that the user's code
└──┘◄ low       has set.
"""

import math
import re
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from imgui_bundle import imgui

from lifescope.viewer.document.model_parts import ArrayView
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.paint import SMALL_SIZE, Box
from lifescope.viewer.view import ticks
from lifescope.viewer.view.colour_parsing import Rgba
from lifescope.viewer.view.legends import ColourBar
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.status_text import describe_number

_BAR_WIDTH, _LABEL_INDENT, _LABEL_ROOM = 16, 12, 16
_MIN_GAP = 0.01  # The least distance between the limits, as a fraction of the bar.
_FURTHEST = 20  # A dragged end is drawn at most this many bar lengths away, outside the window.
_HINT = "Drag either end to change the colours. Double-click to reset the limits"


class _Drag(NamedTuple):
    """A mouse drag in progress on one end of a legend's colour bar, to change that limit."""

    start: ColourBar
    """A legend's colour bar, as it was when the user began to drag one of its limits.

    It is used throughout the drag to convert the pointer's position to a value.
    """
    moves_high: bool


class ColourBars:
    """Draws colour bars, and remembers the drag that is under way on one of them."""

    def __init__(self) -> None:
        self._drag: _Drag | None = None

    def draw(
        self, bar: ColourBar, area: Box, array_view: ArrayView, layer: int, theme: Theme
    ) -> None:
        """Draw the colour bar of the layer numbered `layer`, with its labels, within `area`."""
        canvas = imgui.get_window_draw_list()
        imgui.set_cursor_screen_pos((area.left, area.top))
        imgui.invisible_button("limits", (area.width, area.height))
        top, bottom = round(area.top + _LABEL_ROOM / 2), round(area.bottom - _LABEL_ROOM / 2)
        if bar.offset:
            paint.text(canvas, area.left, top, bar.offset, theme.quiet_text, SMALL_SIZE)
            top += _LABEL_ROOM
        position = (bottom - imgui.get_mouse_pos().y) / (bottom - top)
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            self._drag = None
            array_view.reset_limits(layer)
        elif imgui.is_item_activated():
            self._drag = _Drag(bar, position > 0.5)
        if not (imgui.is_item_active() and self._drag):
            widgets.tooltip(_HINT)
            _draw_bar(bar, area.left, top, bottom, theme)
            return
        if imgui.is_mouse_dragging(0, 2):
            _move_limit(self._drag, position, array_view, layer)
        start = self._drag.start
        least, most = start.number_at(-_FURTHEST), start.number_at(_FURTHEST)
        low, high = (start.position_of(min(max(end, least), most)) for end in bar.limits)
        canvas.push_clip_rect_full_screen()
        length = bottom - top
        top, bottom = round(bottom - high * length), round(bottom - low * length)
        _draw_bar(bar, area.left, top, bottom, theme)
        canvas.pop_clip_rect()


def _move_limit(drag: _Drag, position: float, array_view: ArrayView, layer: int) -> None:
    """Set the limit being dragged on a colour bar to the number at `position`.

    `position` runs from 0 at the bar's low end to 1 at its high end, as they were before the drag.
    The dragged limit always stops short of the other one.
    """
    position = max(position, _MIN_GAP) if drag.moves_high else min(position, 1 - _MIN_GAP)
    number = drag.start.number_at(position)
    # Keep only as many digits as one pixel can distinguish.
    step = abs(drag.start.number_at(position + _MIN_GAP / 2) - number)
    if math.isfinite(step) and step > 0:
        number = round(number, -math.floor(math.log10(step)))
        low, high = (None, number) if drag.moves_high else (number, None)
        array_view.set_limits(low, high, layer)


def _draw_bar(bar: ColourBar, left: float, top: int, bottom: int, theme: Theme) -> None:
    """Draw a legend's colour bar with its ticks, and a drag handle and a number at each end."""
    canvas, right, length = imgui.get_window_draw_list(), left + _BAR_WIDTH, bottom - top
    for start, end, colour in _bands(bar.colours, length, theme):
        paint.sharp_rect(canvas, (left, bottom - end, right, bottom - start), colour)
    edge = paint.packed(theme.edge)
    canvas.add_rect((left - 1, top - 1), (right + 1, bottom + 1), edge)

    # A short bar labels every second or third tick, so that the labels do not overlap.
    every = math.ceil(len(bar.ticks) * _LABEL_ROOM / max(1, length)) or 1
    zero = next((number for number, tick in enumerate(bar.ticks) if tick.text == "0"), 0)
    for number, tick in enumerate(bar.ticks):
        y = round(bottom - tick.position * length)
        canvas.add_rect_filled((right, y), (right + 5, y + 1), edge)
        if (number - zero) % every == 0 and top + SMALL_SIZE < y < bottom - SMALL_SIZE:
            paint.text(canvas, right + _LABEL_INDENT, y, tick.text, theme.quiet_text, SMALL_SIZE)
    # When the ends are close, their labels move apart so as not to overlap.
    spread = max(0, _LABEL_ROOM - length) / 2
    texts = _texts_of_limits(bar)
    for text, y, shift in zip(texts, (bottom, top), (spread, -spread), strict=True):
        corners = (right + 1, y), (right + 9, y - 5), (right + 9, y + 5)
        canvas.add_triangle_filled(*corners, paint.packed(theme.accent))
        paint.text(canvas, right + _LABEL_INDENT, y + shift, text, theme.text, SMALL_SIZE)


@lru_cache(maxsize=32)
def _bands(colours: tuple[Rgba, ...], length: int, theme: Theme) -> list[tuple[int, int, int]]:
    """Divide a colour bar `length` pixels long equally among `colours`.

    Return the start, end and packed imgui colour of each band that is at least a pixel long.
    """
    edges = pairwise(round(length * band / len(colours)) for band in range(len(colours) + 1))
    bands = zip(edges, colours, strict=True)
    return [(start, end, paint.blended(one, theme)) for (start, end), one in bands if start < end]


def _texts_of_limits(bar: ColourBar) -> list[str]:
    """Return the labels of a colour bar's low and high ends.

    Any offset that is subtracted from the tick labels to shorten them is subtracted here too.
    """
    offset = ticks.offset_of(bar.limits)
    low, high = (float(Fraction(end) - offset) for end in bar.limits)
    digits = 4 if bar.limits.half_span > abs(low) / 50 else 6
    return [re.sub(r"e\+?(-?)0*", r"e\1", describe_number(end, digits)) for end in (low, high)]
