"""The toolbar: buttons to run and step, the speed, the tools, the state to draw, and the timeline.

Each button runs an action from `actions.py`. The tables here map an action's label to its icon,
which is a character of the Font Awesome font.
"""

import math

from imgui_bundle import icons_fontawesome_4 as icons
from imgui_bundle import imgui

from lifescope.engine.grid.raster import StateColours
from lifescope.engine.system.errors import describe_count, printable
from lifescope.viewer.document.player import FLAT_OUT
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import paint, pen, style, widgets
from lifescope.viewer.view.appearance import Appearance, appearance_of
from lifescope.viewer.workspace.workspace import Workspace

HEIGHT = 37

_BUTTON_SIZE, _GAP = (30, 27), 14
# The speed slider goes up to 2**16 generations a second, and its last stop is as fast as possible.
# The + key reaches the speeds in between.
_FASTEST_POWER = 16
_SCRUB_STEPS = 1 << 20  # The timeline's stops. A generation itself may overflow imgui's integers.
_TIME_BUTTONS = {
    "Reset to last edit or start": icons.ICON_FA_FAST_BACKWARD,
    "Previous generation": icons.ICON_FA_STEP_BACKWARD,
    "Run or pause": "",
    "Next generation (pause if running)": icons.ICON_FA_STEP_FORWARD,
}
_TOOL_BUTTONS = {
    "Draw cells": "\uf040",
    "Pick a cell's state to draw with": "\uf1fb",
    "Select an area": "\uf096",
    "Pan the view": "\uf047",
}
_VIEW_BUTTONS = {
    "Zoom to fit the pattern": "\uf0b2",
    "Pattern library": "\uf02d",
    "Change the rule": "\uf1de",
    "Population plot": "\uf201",
}
_VIEW_BUTTONS_WITH_PARAMETERS = {
    "Zoom to fit the pattern": "\uf0b2",
    "Model sliders and plots": "\uf1de",
}


def draw(workspace: Workspace, top: float, width: float) -> None:
    imgui.push_style_var(imgui.StyleVar_.window_padding, (8, 4))
    with widgets.fixed_window("toolbar", 0, top, width, HEIGHT):
        imgui.pop_style_var()
        widgets.edge_line(0, top + HEIGHT - 1, width, 1, paint.packed(workspace.theme.grid))
        running = icons.ICON_FA_PAUSE if workspace.player.is_moving else icons.ICON_FA_PLAY
        _draw_buttons(workspace, _TIME_BUTTONS | {"Run or pause": running})
        _draw_speed(workspace, 130 if width > 700 else 70)
        _draw_buttons(workspace, _TOOL_BUTTONS)
        document = workspace.active
        if document.painter and document.painter.paintable:
            pen_width = 170 if width > 900 else 104
            pen.draw(document.painter, document.latest.layers, workspace.theme, pen_width)
            imgui.same_line(spacing=_GAP)
        elif document.report.rule and document.report.rule.states > 2:
            _draw_pen_state(workspace)
            imgui.same_line(spacing=_GAP)
        view_buttons = _VIEW_BUTTONS_WITH_PARAMETERS if document.parameters else _VIEW_BUTTONS
        buttons_width = len(view_buttons) * (_BUTTON_SIZE[0] + 2)
        room = width - imgui.get_cursor_pos_x() - buttons_width - _GAP - 8
        if room > 40:
            _draw_timeline(workspace, room)
        _draw_buttons(workspace, view_buttons)


def _draw_buttons(workspace: Workspace, buttons: dict[str, str]) -> None:
    """Draw a row of toolbar buttons. `buttons` maps the label of each `Action` to its icon."""
    theme = workspace.theme
    for number, (label, icon) in enumerate(buttons.items(), 1):
        action = ACTIONS[label]
        is_on, enabled = action.is_on(workspace), action.is_available(workspace)
        background = style.mixed(theme.panel, theme.accent, 0.2) if is_on else None
        foreground = (
            theme.accent if is_on else style.mixed(theme.panel, theme.text, 0.8 if enabled else 0.3)
        )
        with widgets.tinted(button=background, text=foreground):
            imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, 0))
            pressed = imgui.button(f"{icon}###{label}", _BUTTON_SIZE)
            imgui.pop_style_var()
        if pressed:
            action.perform(workspace)
        widgets.tooltip(widgets.describe_action(action, workspace.conventions))
        imgui.same_line(spacing=_GAP if number == len(buttons) else 2)


def _draw_speed(workspace: Workspace, width: float) -> None:
    speed, end = workspace.player.speed, _FASTEST_POWER + 1
    power = end if speed == FLAT_OUT else min(max(round(math.log2(speed)), 0), end)
    imgui.set_next_item_width(width)
    moved, power = widgets.slim_slider("speed", power, end, workspace.theme)
    if moved:
        workspace.player.set_speed(FLAT_OUT if power == end else 2.0**power)
    widgets.tooltip("Speed  (+, -)")
    imgui.same_line(spacing=_GAP)


def _draw_timeline(workspace: Workspace, width: float) -> None:
    """Draw the slider that moves through the generations reached so far."""
    first, last = workspace.report.past.first, workspace.report.last_position
    span = max(1, last - first)
    at = min(max((workspace.report.position - first) * _SCRUB_STEPS // span, 0), _SCRUB_STEPS)
    imgui.set_next_item_width(width)
    moved, at = widgets.slim_slider("timeline", at, _SCRUB_STEPS, workspace.theme)
    if moved or imgui.is_item_activated():
        workspace.player.scrub(
            first + (at * span + _SCRUB_STEPS // 2) // _SCRUB_STEPS, imgui.is_item_activated()
        )
    widgets.tooltip(
        f"Timeline: generations {describe_count(first)} to {describe_count(last)}  (B, G)"
    )
    imgui.same_line(spacing=_GAP)


_PEN_SIZE, _SWATCH_SIZE, _SWATCH_GAP = (30, 27), (28, 22), 4
_NUMBER_SIZE = 13
_MOST_LISTED = 48  # With more states than this, their names show only as tooltips.
_LIST_ROWS, _GRID_COLUMNS = 16, 16


def _draw_pen_state(workspace: Workspace) -> None:
    """Draw a swatch of the state that the pen draws, which opens a list of all the states."""
    rule, editor = workspace.editor.rule, workspace.editor
    appearance = appearance_of(rule)
    colours = workspace.active.colours.of_states(workspace.theme, rule)[: rule.states]
    if imgui.invisible_button("##pen", _PEN_SIZE):
        imgui.open_popup("states")
    _draw_swatch(workspace, editor.pen, colours, _PEN_SIZE)
    widgets.tooltip(f"Drawing {appearance.describe(editor.pen)}; click to choose another state")
    if imgui.begin_popup("states"):
        imgui.push_style_var(imgui.StyleVar_.item_spacing, (_SWATCH_GAP, _SWATCH_GAP))
        chosen = _draw_state_choices(workspace, colours, appearance)
        imgui.pop_style_var()
        if chosen is not None:
            editor.take_pen(chosen)
            imgui.close_current_popup()
        imgui.end_popup()


def _draw_state_choices(
    workspace: Workspace, colours: StateColours, appearance: Appearance
) -> int | None:
    """Draw a swatch for every state, and return the state that was clicked, if any.

    Named states are listed in columns with their names, and others fill a grid row by row.
    """
    count, chosen, size = len(colours), None, _SWATCH_SIZE
    is_listed = bool(appearance.names) and count <= _MOST_LISTED
    if is_listed:
        size = size[0] + 20 + round(max(map(paint.width_of, appearance.names.values()))), size[1]
    room = max(1, int((imgui.get_io().display_size.x - 40) // (size[0] + _SWATCH_GAP)))
    columns = min(room, -(-count // _LIST_ROWS) if is_listed else _GRID_COLUMNS)
    rows = -(-count // columns)
    left, top = imgui.get_cursor_pos()
    for state in range(count):
        row, column = divmod(state, rows)[::-1] if is_listed else divmod(state, columns)
        imgui.set_cursor_pos(
            (left + column * (size[0] + _SWATCH_GAP), top + row * (size[1] + _SWATCH_GAP))
        )
        if imgui.selectable(f"##{state}", state == workspace.editor.pen, size=size)[0]:
            chosen = state
        _draw_swatch(workspace, state, colours, _SWATCH_SIZE)
        if is_listed:
            x, y = imgui.get_item_rect_min()
            name, canvas = printable(appearance.names.get(state, "")), imgui.get_window_draw_list()
            paint.text(
                canvas,
                x + _SWATCH_SIZE[0] + 9,
                y + (_SWATCH_GAP + size[1] - 1) / 2,
                name,
                workspace.theme.text,
            )
        else:
            widgets.tooltip("S" + appearance.describe(state)[1:])
    return chosen


def _draw_swatch(
    workspace: Workspace, state: int, colours: StateColours, size: tuple[int, int]
) -> None:
    """Draw a cell state's colour and number at the left of the widget just drawn.

    The state that the user is drawing with gets a stronger border.
    """
    (left, top), bottom = imgui.get_item_rect_min(), imgui.get_item_rect_max().y
    top = (top + bottom - size[1]) // 2
    start, end = (left, top), (left + size[0], top + size[1])
    red, green, blue = (colours[state] / 255).tolist()
    canvas, theme, is_pen = (
        imgui.get_window_draw_list(),
        workspace.theme,
        state == workspace.editor.pen,
    )
    canvas.add_rect_filled(start, end, paint.packed((red, green, blue)), 4)
    border = paint.packed(theme.accent if is_pen else theme.edge)
    canvas.add_rect(start, end, border, 4, thickness=2 if is_pen else 1)

    grey = 0.0 if 0.3 * red + 0.6 * green + 0.1 * blue > 0.5 else 1.0
    x = left + (size[0] - paint.width_of(str(state), _NUMBER_SIZE)) / 2
    paint.text(canvas, x, top + size[1] / 2, str(state), (grey, grey, grey), _NUMBER_SIZE)
