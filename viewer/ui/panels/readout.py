"""The box that lists what each of a model's layers holds in the cell under the pointer."""

from imgui_bundle import imgui

from lifescope.viewer.ui.panels import paint
from lifescope.viewer.ui.panels.paint import SMALL_SIZE, Box
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_ROW_HEIGHT, _PADDING, _GAP, _MARGIN = 17, 9, 12, 10
_MOST_NAME, _MOST_VALUE = 150, 210
_WIDTH_STEP = 24  # The box's width changes by this many pixels at once, so that it is steady.
_CLEARANCE = 30  # The box moves to the top when the pointer comes within this many pixels.


def draw(workspace: Workspace, area: Box, ratio: float) -> None:
    """Draw a box that lists each model layer's value in the cell under the pointer.

    The box goes in a corner of `area`, away from the pointer. A model with one layer needs no box,
    as its value is in the status bar.
    """
    if not (workspace.pointer and len(workspace.pointed.report.layers) > 1):
        return
    rows = [
        (
            paint.shortened(name, _MOST_NAME, SMALL_SIZE),
            paint.shortened(value, _MOST_VALUE, SMALL_SIZE),
        )
        for name, value in status_text.pointer_rows(workspace)
    ]
    if not rows:
        return
    names, values = (max(paint.width_of(row[side], SMALL_SIZE) for row in rows) for side in (0, 1))
    width = names + _GAP + -(-values // _WIDTH_STEP) * _WIDTH_STEP + 2 * _PADDING
    height = len(rows) * _ROW_HEIGHT + 2 * _PADDING - 4
    left, upper = area.left + _MARGIN, max(area.top, area.bottom - _MARGIN - height)
    x, y = _pointer_position(workspace, area.top, ratio)
    if x < left + width + _CLEARANCE and y > upper - _CLEARANCE:
        upper = area.top + _MARGIN
    canvas, theme = imgui.get_window_draw_list(), workspace.theme
    paint.rounded_box(canvas, left, upper, width, height, theme, 6)
    for number, (name, value) in enumerate(rows):
        middle = upper + _PADDING - 2 + (number + 0.5) * _ROW_HEIGHT
        paint.text(canvas, left + _PADDING, middle, name, theme.quiet_text, SMALL_SIZE)
        paint.text(canvas, left + _PADDING + names + _GAP, middle, value, theme.text, SMALL_SIZE)


def _pointer_position(workspace: Workspace, top: float, ratio: float) -> tuple[float, float]:
    """Return the pointer's position in the window. imgui's own is out of date during a drag."""
    assert workspace.pointer
    left, upper = workspace.layout.pixel_in(workspace.pointed, workspace.pointed_panel, (0, 0))
    return (workspace.pointer[0] - left) / ratio, top + (workspace.pointer[1] - upper) / ratio
