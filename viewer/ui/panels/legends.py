"""The legends of a model's layers: named swatches for categories, a colour bar for numbers.

Every pane has a strip at its right that is kept free of cells. The legends of the pane's layers lie
beside the picture of the model's grid, so they are in that strip only when the picture reaches it.

    ┌────────────── pane ──────────────┬─ strip ─┐
    │       ┌──────────────┐  fire     ┊         │
    │       │              │  ■ burnt  ┊         │
    │       │   picture    │  height   ┊         │
    │       │              │  ▓◄ 1800  ┊         │
    │       └──────────────┘  ░◄ 400   ┊         │
    └──────────────────────────────────┴─────────┘
"""

import math
from dataclasses import replace

from imgui_bundle import imgui

from lifescope.viewer.document.report import Report
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.colour_bar import ColourBars
from lifescope.viewer.ui.panels.overlays import picture_box
from lifescope.viewer.ui.panels.paint import SMALL_SIZE, Box
from lifescope.viewer.view.legends import ColourBar, Legend, Swatches
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.tabs import PaneSlot
from lifescope.viewer.workspace.workspace import Workspace

_MIN_WIDTH, _MAX_WIDTH, _MAX_SHARE = 104, 190, 1 / 3
_INDENT, _MARGIN, _GAP = 12, 8, 14
_LETTER_WIDTH = 7.3  # A letter's usual width, since imgui cannot measure text between frames.
_ROW_HEIGHT, _SWATCH_SIDE, _SWATCH_ROOM = 19, 13, 20
_MIN_BAR, _MOST_IN_ONE_COLUMN = 76, 10


def strip_width(workspace: Workspace, room: float) -> int:
    """Return the width to keep free for legends beside each pane, in logical pixels.

    `room` is the width that all the panes share. Hidden layers count, so that hiding one does not
    move the picture of the model's grid. The result is 0 if there are no legends, or if `room` is
    less than twice their least width.
    """
    legends = [
        legend
        for slot in workspace.layout.slots
        for legend in _legends_in(slot.document.report, slot.panel).values()
    ]
    if not legends or room < 2 * _MIN_WIDTH:
        return 0
    widths = [_LETTER_WIDTH * len(legend.title) for legend in legends]
    for legend in legends:
        if isinstance(legend, Swatches):
            widths += [_SWATCH_ROOM + _LETTER_WIDTH * len(one.label) for one in legend.swatches]
    most = min(_MAX_WIDTH, _MAX_SHARE * room / math.sqrt(len(workspace.layout.slots)))
    return round(max(_MIN_WIDTH, min(max(widths) + _INDENT + _MARGIN, most)))


def _legends_in(report: Report, panel: int) -> dict[int, Legend]:
    """Return the legends of the model layers that are stacked in one pane, top layer first.

    They are keyed by layer number. `panel` is the index of that stack in `report.panels`. A
    legend's title is left out if the stack has the same title.
    """
    if not report.panels:
        return {}
    title, numbers = report.panels[panel].title, report.panels[panel].layers
    return {
        number: replace(legend, title="") if legend.title == title else legend
        for number in reversed(numbers)
        if (legend := report.layers[number].legend)
    }


class Legends:
    """Draws the legends of every pane, and remembers where they are."""

    def __init__(self) -> None:
        self._bars = ColourBars()
        self._boxes: list[Box] = []

    def covers(self, x: float, y: float) -> bool:
        """Return whether `(x, y)`, in logical pixels, is on a layer's legend as last drawn."""
        return any(box.left <= x < box.right and box.top <= y < box.bottom for box in self._boxes)

    def draw(self, workspace: Workspace, top: float, ratio: float, strip: float) -> None:
        self._boxes = []
        if not strip:
            return
        for number, slot in enumerate(workspace.layout.slots):
            report = slot.document.report
            found = _legends_in(report, slot.panel).items()
            if legends := {key: one for key, one in found if report.layers[key].is_visible}:
                pane, picture = Box.of(slot.rect, top, ratio), picture_box(slot, top, ratio)
                heights = {key: _least_height(one, strip) for key, one in legends.items()}
                bars = [key for key, one in legends.items() if isinstance(one, ColourBar)]
                needed = sum(heights.values()) + _GAP * (len(heights) - 1)
                wanted = max(needed, picture.height if bars else 0)
                height = max(1, min(wanted, pane.height - 2 * _MARGIN))
                for key in bars:
                    heights[key] += max(0, height - needed) // len(bars)
                upper = max(pane.top + _MARGIN, min(picture.top, pane.bottom - _MARGIN - height))
                left, upper = math.floor(picture.right), round(upper)
                box = Box(left, upper, left + math.floor(strip), upper + math.ceil(height))
                self._boxes.append(box)
                self._draw_column(f"legends {number}", box, slot, heights, workspace.theme)

    def _draw_column(
        self, name: str, box: Box, slot: PaneSlot, heights: dict[int, float], theme: Theme
    ) -> None:
        """Draw a pane's legends one below another, with a scroll bar if they do not fit in `box`.

        `heights` gives the height of each layer's legend, by the layer's number.
        """
        document = slot.document
        legends = _legends_in(document.report, slot.panel)
        assert document.array_view
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, _GAP))
        imgui.push_font(None, SMALL_SIZE)
        behind = imgui.WindowFlags_.no_bring_to_front_on_focus
        with widgets.fixed_window(name, box.left, box.top, box.width, box.height, behind):
            imgui.begin_child("column")
            for layer, height in heights.items():
                legend = legends[layer]
                left, top = imgui.get_cursor_screen_pos()
                area = Box(left + _INDENT, top, box.right - _MARGIN, top + height)
                area = area._replace(top=top + _draw_title(legend.title, area, theme))
                imgui.push_id(layer)
                if isinstance(legend, Swatches):
                    _draw_swatches(legend, area, theme)
                else:
                    self._bars.draw(legend, area, document.array_view, layer, theme)
                imgui.pop_id()
                imgui.set_cursor_screen_pos((left, top))
                imgui.dummy((1, height))
            imgui.end_child()
        imgui.pop_font()
        imgui.pop_style_var(2)


def _least_height(legend: Legend, strip: float) -> float:
    width = strip - _INDENT - _MARGIN
    title = _title_height(paint.wrapped(legend.title, width, SMALL_SIZE))
    if isinstance(legend, ColourBar):
        return title + _MIN_BAR
    return title + _ROW_HEIGHT * math.ceil(len(legend.swatches) / _columns(legend, width))


def _columns(legend: Swatches, width: float) -> int:
    """Return how many columns a legend's swatches take. A short list is always one column."""
    if len(legend.swatches) <= _MOST_IN_ONE_COLUMN:
        return 1
    longest = max(len(one.label) for one in legend.swatches)
    return int(max(1, width // (_SWATCH_ROOM + _LETTER_WIDTH * longest + _MARGIN)))


def _title_height(lines: list[str]) -> float:
    return len(lines) * (SMALL_SIZE + 2) + 3 * bool(lines)


def _draw_title(title: str, area: Box, theme: Theme) -> float:
    """Draw a legend's title at the top of `area`, and return the height that it takes."""
    lines, canvas = paint.wrapped(title, area.width, SMALL_SIZE), imgui.get_window_draw_list()
    for number, line in enumerate(lines):
        middle = area.top + (number + 0.5) * (SMALL_SIZE + 2)
        paint.text(canvas, area.left, middle, line, theme.text, SMALL_SIZE)
    return _title_height(lines)


def _draw_swatches(legend: Swatches, area: Box, theme: Theme) -> None:
    canvas, columns = imgui.get_window_draw_list(), _columns(legend, area.width)
    rows, width = math.ceil(len(legend.swatches) / columns), area.width / columns
    for number, (code, label, colour) in enumerate(legend.swatches):
        column, row = divmod(number, rows)
        left, top = area.left + column * width, area.top + row * _ROW_HEIGHT
        imgui.set_cursor_screen_pos((left, top))
        imgui.dummy((width, _ROW_HEIGHT))
        if imgui.is_item_visible():
            widgets.tooltip(f"{label}: cells with the value {code}")
            middle = top + _ROW_HEIGHT / 2
            name = paint.shortened(label, width - _SWATCH_ROOM + _MARGIN, SMALL_SIZE)
            paint.swatch(canvas, left, middle, _SWATCH_SIDE, colour, theme)
            paint.text(canvas, left + _SWATCH_ROOM, middle, name, theme.text, SMALL_SIZE)
