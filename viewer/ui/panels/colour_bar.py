"""The bar beside a simulation that shows which colour each number has.

The bar spans both the data and the two limits of the colour scale.

    ┌──┐
    │▓▓│◄ high      Dragging a handle moves that limit, even past the bar's end.
    │▒▒│
    │░░│◄ low       A double click fits the limits to the data, except any passed to `show`.
    └──┘
"""

import math
import sys
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from lifescope.viewer.document.model_parts import ArrayView
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.limits import Limits, widest
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.workspace import Workspace

_WIDTH, _BAR_WIDTH, _INDENT = 96, 16, 8
_MARGIN, _MAX_LENGTH = 36, 420
_LABEL_SIZE, _LABEL_ROOM = 13, 15
_MIN_GAP = 0.005  # The least distance between the limits, as a fraction of the bar.
_FAR_FROM_ZERO = 200  # A range this many half-spans from zero is labelled from an offset.
_HINT = "Drag a limit to change the colours. Double-click to reset the limits"


def width(workspace: Workspace) -> int:
    """Return the colour bar's width in logical pixels, or 0 if the active tab needs none."""
    return _WIDTH if workspace.report.scale else 0


class ColourBar:
    """The bar that shows the active tab's colour scale, with a handle to drag at each limit."""

    def __init__(self) -> None:
        self._offset: float = 0
        """A round number subtracted from every value on the colour bar, to preserve precision."""
        self._span = Limits(0, 1)
        """The values at the bottom and the top of the colour bar.

        Both have the round number `_offset` subtracted, to preserve precision.
        """
        self._top = self._length = 0.0
        self._drags_high: bool | None = None
        """The colour scale's limit being dragged: True for upper, False for lower, or None."""

    def draw(self, workspace: Workspace, left: float, top: float, height: float) -> None:
        document = workspace.active
        if not (document.array_view and (scale := document.report.scale)):
            return
        self._length = max(1, min(_MAX_LENGTH, height - 2 * _MARGIN))
        self._top = round(top + (height - self._length) / 2)
        with widgets.fixed_window("colour bar", left, top, _WIDTH, height):
            imgui.set_cursor_screen_pos((left, self._top - _LABEL_ROOM))
            imgui.invisible_button("limits", (_WIDTH, self._length + 2 * _LABEL_ROOM))
            if not imgui.is_item_active():
                # The bar's range is fixed during a drag, or the handle would flee the pointer.
                span = widest(scale.limits, document.report.seen) or scale.limits
                self._offset = _offset_of(span)
                self._span = self._from_offset(span)
                self._drags_high = None
                widgets.tooltip(_HINT)
            scale = replace(scale, limits=self._from_offset(scale.limits))
            self._handle_pointer(document.array_view, scale.limits)
            canvas = imgui.get_window_draw_list()
            canvas.push_clip_rect_full_screen()
            self._draw_colours(canvas, left + _INDENT, scale, workspace.theme)
            is_whole = bool(document.report.seen and document.report.seen.is_whole)
            self._draw_labels(
                canvas, left + _INDENT + _BAR_WIDTH, scale.limits, is_whole, workspace.theme
            )
            canvas.pop_clip_rect()

    def _from_offset(self, limits: Limits) -> Limits:
        return Limits(*(end - self._offset for end in limits))

    def _y_of(self, number: float) -> float:
        """Return the y on the screen at which the colour bar shows `number`.

        `number` and the bar's end values are halved before subtracting, to avoid overflow.
        """
        low, high = self._span
        return self._top + self._length * ((high / 2 - number / 2) / (high / 2 - low / 2))

    def _number_at(self, y: float) -> float:
        fraction = (y - self._top) / self._length
        return (1 - fraction) * self._span.high + fraction * self._span.low

    def _handle_pointer(self, array_view: ArrayView, limits: Limits) -> None:
        """Handle the mouse on the colour bar, which sets the colour scale's two limits.

        A drag moves the limit nearer to where the drag began. A double click resets both limits.
        """
        y = imgui.get_mouse_pos().y
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            array_view.reset_limits()
        elif imgui.is_item_activated():
            self._drags_high = y < (self._y_of(limits.low) + self._y_of(limits.high)) / 2
        elif self._drags_high is not None and imgui.is_mouse_dragging(0, 2):
            span = min(self._span.high - self._span.low, sys.float_info.max)
            # Keep only as many digits as one pixel can distinguish.
            number = round(self._number_at(y), 2 - math.floor(math.log10(span)))
            if self._drags_high:
                high = max(number, limits.low + _MIN_GAP * span)
                array_view.set_limits(None, self._offset + high)
            else:
                low = min(number, limits.high - _MIN_GAP * span)
                array_view.set_limits(self._offset + low, None)

    def _draw_colours(
        self, canvas: imgui.ImDrawList, left: float, scale: ColourScale, theme: Theme
    ) -> None:
        edges = np.linspace(self._top, self._top + self._length, 65).tolist()
        numbers = np.array([self._number_at(y) for y in edges])
        colours = [
            paint.packed(tuple(one[:3] / 255))
            for one in scale.colour(numbers)[:, None].view(np.uint8)
        ]
        for top, bottom, upper, lower in zip(edges, edges[1:], colours, colours[1:], strict=False):
            canvas.add_rect_filled_multi_color(
                (left, top), (left + _BAR_WIDTH, bottom), upper, upper, lower, lower
            )
        canvas.add_rect(
            (left - 1, edges[0] - 1),
            (left + _BAR_WIDTH + 1, edges[-1] + 1),
            paint.packed(theme.edge),
        )

    def _draw_labels(
        self, canvas: imgui.ImDrawList, left: float, limits: Limits, is_whole: bool, theme: Theme
    ) -> None:
        """Draw the colour bar's ticks, the handles of its two limits, and their numbers.

        If an offset has been subtracted from the numbers, write the offset above the bar.
        """
        handles = [self._y_of(limit) for limit in limits]
        if offset := self._offset:
            above = self._top - _LABEL_ROOM - 6
            paint.text(
                canvas, left - _BAR_WIDTH, above, f"{offset:.11g} +", theme.text, _LABEL_SIZE
            )
        for tick in _ticks(self._span, is_whole):
            y: float = round(self._y_of(tick))
            if all(abs(y - handle) > _LABEL_ROOM for handle in handles):
                canvas.add_line((left, y), (left + 5, y), paint.packed(theme.edge))
                paint.text(canvas, left + 13, y, f"{tick:.6g}", theme.quiet_text, _LABEL_SIZE)
        # When the handles are close, their labels move apart so as not to overlap.
        spread = max(0, _LABEL_ROOM - (handles[0] - handles[1])) / 2
        for limit, y, shift in zip(limits, handles, (spread, -spread), strict=True):
            corners = (left + 1, y), (left + 10, y - 6), (left + 10, y + 6)
            canvas.add_triangle_filled(*corners, paint.packed(theme.accent))
            paint.text(canvas, left + 13, y + shift, f"{limit:.4g}", theme.text, _LABEL_SIZE)


def _offset_of(span: Limits) -> float:
    """Return a round offset to subtract from the colour bar's labels, or 0 if none is needed.

    Without an offset, a narrow range far from zero would have labels that all look the same.
    """
    half = span.half_span
    if abs(span.low) < _FAR_FROM_ZERO * half:
        return 0
    return round(span.low, -math.ceil(math.log10(half)) - 1)


def _ticks(span: Limits, is_whole: bool) -> list[float]:
    """Return about four to ten round numbers within `span`, all integers if `is_whole`."""
    rough = span.high / 8 - span.low / 8
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    step = max(step, is_whole)
    return [n * step for n in range(math.ceil(span.low / step), math.floor(span.high / step) + 1)]
