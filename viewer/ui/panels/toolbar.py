"""The toolbar's layout: buttons, the choice of what to draw (the pen), and two sliders.

    wide    │ file  tools pen  time buttons  speed  timeline ───────────────  explore │

    narrow  │ file  tools pen                   explore │
            │ time buttons  speed  timeline ─────────── │

While a pattern that is being pasted follows the pointer, buttons that rotate or cancel it replace
the speed and timeline sliders. If those buttons floated over the cells, they could not be reached
without moving the pattern, and would hide where it may go.
"""

import math

from imgui_bundle import imgui

from lifescope.viewer.document import needs
from lifescope.viewer.document.player import FLAT_OUT
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import buttons, paint, palette, pen, timeline_slider, widgets
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_ROW_HEIGHT, _MARGIN, _BUTTON_TOP = 37, 8, 4
_LEAST_TIME_WIDTH = 568  # With less room than this, the controls for time get a row of their own.
_ROOMY_WIDTH = 600  # With less room, the pen's button and the speed's slider are narrower.
# The speed slider goes up to 2**16 generations a second, and its last stop is as fast as possible.
# The + key also reaches the powers of two above 2**16.
_FASTEST_POWER = 16
_PEN_WIDTH, _NARROW_PEN_WIDTH, _PASTE_MODE_WIDTH = 170, 120, 108

_FILE = "Open…", "Undo", "Redo"
_TOOLS = "Draw cells", "Pick a cell's state to draw with", "Select an area", "Pan the view"
_TIME = (
    "Reset to last edit or start",
    "Previous generation",
    "Run or pause",
    "Next generation (pause if running)",
)
_EXPLORE = (
    "Zoom to fit the pattern",
    "Pattern library",
    "Change the rule",
    "Population plot",
    "Identify the pattern",
    "Take a census",
    "Soup search",
    "Model sliders and plots",
)
_FIRST_ROW = _FILE, _TOOLS, _EXPLORE
_PASTE = (
    "Rotate anticlockwise",
    "Rotate clockwise",
    "Flip left and right",
    "Flip top and bottom",
    "Step selection only",
    "Stop what is in progress",
)


def height(workspace: Workspace, width: float) -> int:
    """Return the toolbar's height in a window of this width, both in logical pixels."""
    painter, groups = workspace.active.painter, buttons.fitting(workspace, _FIRST_ROW, math.inf)
    pen_room = _PEN_WIDTH + buttons.GAP if painter and painter.paintable else 0
    room = width - 2 * _MARGIN - buttons.width_of(groups) - pen_room
    has_two_rows = room < _LEAST_TIME_WIDTH and needs.TIME.is_met_by(workspace.active)
    return _ROW_HEIGHT * (2 if has_two_rows else 1)


def draw(workspace: Workspace, top: float, width: float) -> None:
    bottom = top + height(workspace, width)
    imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
    with widgets.fixed_window("toolbar", 0, top, width, bottom - top):
        imgui.pop_style_var()
        widgets.edge_line(0, bottom - 1, width, 1, paint.packed(workspace.theme.grid))
        left, right = _draw_first_row(workspace, top + _BUTTON_TOP, width)
        if needs.TIME.is_met_by(workspace.active):
            if bottom - top > _ROW_HEIGHT:
                left, right = _MARGIN, width - _MARGIN
            _draw_time(workspace, paint.Box(left, bottom - _ROW_HEIGHT, right, bottom))


def _draw_first_row(workspace: Workspace, top: float, width: float) -> tuple[float, float]:
    """Draw the buttons at the left and right ends of the toolbar's first row.

    Return the x at which the free space between them starts, and the x at which it ends.
    """
    painter = workspace.active.painter
    has_pen = painter.paintable if painter else palette.needs_button(workspace)
    model_pen_width = _PEN_WIDTH if width > _ROOMY_WIDTH else _NARROW_PEN_WIDTH
    pen_width = model_pen_width if painter else palette.BUTTON_WIDTH
    pen_room = pen_width + buttons.GAP if has_pen else 0
    end = width - _MARGIN + buttons.GAP
    *groups, explore = buttons.fitting(workspace, _FIRST_ROW, end - _MARGIN - pen_room)
    left = buttons.draw(workspace, groups, _MARGIN, top)
    if has_pen:
        imgui.set_cursor_screen_pos((left, top))
        if painter:
            pen.draw(painter, workspace.active.latest.layers, workspace.theme, pen_width)
        else:
            palette.draw_button(workspace, pen_width)
    right = end - buttons.width_of([explore])
    buttons.draw(workspace, [explore], right, top)
    return left + pen_room, right - buttons.GAP


def _draw_time(workspace: Workspace, box: paint.Box) -> None:
    """Fill `box` with the toolbar's run and step buttons, then the speed and timeline sliders.

    While a pattern is being pasted, the buttons that act on it replace the sliders.
    """
    left = buttons.draw(workspace, [_TIME], box.left, box.top + _BUTTON_TOP)
    if workspace.tools.paste:
        _draw_paste_commands(workspace, box._replace(left=left))
    else:
        speed_width = 120 if box.width > _ROOMY_WIDTH else 100
        _draw_speed(workspace, left, box.top, speed_width)
        timeline_slider.draw(workspace, box._replace(left=left + speed_width + buttons.GAP))


def _draw_speed(workspace: Workspace, left: float, top: float, width: float) -> None:
    """Draw the toolbar's slider for the playback speed, with its label and value above it."""
    speed, end, theme = workspace.player.speed, _FASTEST_POWER + 1, workspace.theme
    canvas, middle = imgui.get_window_draw_list(), top + timeline_slider.LABELS_Y
    size, x = paint.SMALL_SIZE, left + 2 + paint.width_of("Speed ", paint.SMALL_SIZE)
    paint.text(canvas, left + 2, middle, "Speed", theme.quiet_text, size)
    value = paint.shortened(status_text.describe_speed(speed), left + width - x, size)
    paint.text(canvas, x, middle, value, theme.text, size)

    power = end if speed == FLAT_OUT else min(max(round(math.log2(speed)), 0), end)
    slider_top = top + timeline_slider.TRACK_Y - imgui.get_frame_height() / 2
    imgui.set_cursor_screen_pos((left, slider_top))
    imgui.set_next_item_width(width)
    moved, power = widgets.slim_slider("speed", power, end, theme)
    if moved:
        workspace.player.set_speed(FLAT_OUT if power == end else 2.0**power)
    widgets.tooltip(f"Speed, in {timeline_slider.unit_of(workspace.report)}s a second  (+, -)")


def _draw_paste_commands(workspace: Workspace, box: paint.Box) -> None:
    """Draw the button that changes the paste mode, and those that turn and cancel the paste."""
    action, top = ACTIONS["Change the paste mode"], box.top + _BUTTON_TOP
    imgui.set_cursor_screen_pos((box.left, top))
    label = f"Paste: {workspace.editor.paste_mode.value}###paste mode"
    if imgui.button(label, (_PASTE_MODE_WIDTH, buttons.HEIGHT)):
        action.perform(workspace)
    widgets.tooltip(action.tooltip(workspace))
    left = box.left + _PASTE_MODE_WIDTH + buttons.GAP
    groups = buttons.fitting(workspace, [_PASTE], box.right + buttons.GAP - left)
    buttons.draw(workspace, groups, left, top)
