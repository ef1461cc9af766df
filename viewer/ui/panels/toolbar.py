"""The buttons for time, the speed, the tools and the timeline."""

import math
from contextlib import AbstractContextManager

from imgui_bundle import icons_fontawesome_4 as icons
from imgui_bundle import imgui

from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.painter import Painter
from lifescope.viewer.document.player import FLAT_OUT
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import paint, style, swatches, widgets
from lifescope.viewer.workspace.workspace import Workspace

HEIGHT = 37

_BUTTON, _GAP = (30, 27), 14
_FASTEST_POWER = 16  # The slider's end, beyond it, is flat out. The + key goes on.
_SCRUB_STEPS = 1 << 20
_TIME = {
    "Reset": icons.ICON_FA_FAST_BACKWARD,
    "One generation back": icons.ICON_FA_STEP_BACKWARD,
    "Run or pause": "",
    "Pause, or one generation": icons.ICON_FA_STEP_FORWARD,
}
_TOOLS = {"Draw": "\uf040", "Pick a state": "\uf1fb", "Select": "\uf096", "Pan": "\uf047"}
_PANELS = {"Fit": "\uf0b2", "Library": "\uf02d", "Rule": "\uf1de", "Population": "\uf201"}
_SIMULATION_PANELS = {"Fit": "\uf0b2", "Model": "\uf1de"}


def draw(workspace: Workspace, top: float, width: float) -> None:
    imgui.push_style_var(imgui.StyleVar_.window_padding, (8, 4))
    with widgets.fixed_window("toolbar", 0, top, width, HEIGHT):
        imgui.pop_style_var()
        widgets.rule_off(0, top + HEIGHT - 1, width, 1, paint.packed(workspace.theme.grid))
        running = icons.ICON_FA_PAUSE if workspace.player.is_moving else icons.ICON_FA_PLAY
        _draw_buttons(workspace, _TIME | {"Run or pause": running})
        _draw_speed(workspace, 130 if width > 700 else 70)
        _draw_buttons(workspace, _TOOLS)
        document = workspace.active
        if document.painter and document.painter.can_paint and document.report.scale:
            _draw_value(document.painter)
        elif document.report.rule and document.report.rule.states > 2:
            swatches.draw(workspace)
            imgui.same_line(spacing=_GAP)
        panels = _SIMULATION_PANELS if document.parameters else _PANELS
        room = width - imgui.get_cursor_pos_x() - len(panels) * (_BUTTON[0] + 2) - _GAP - 8
        if room > 40:
            _draw_timeline(workspace, room)
        _draw_buttons(workspace, panels)


def _draw_buttons(workspace: Workspace, buttons: dict[str, str]) -> None:
    theme = workspace.theme
    for number, (label, icon) in enumerate(buttons.items(), 1):
        action = ACTIONS[label]
        is_on, enabled = action.is_on(workspace), action.is_available(workspace)
        back = style.mixed(theme.panel, theme.accent, 0.2) if is_on else None
        ink = (
            theme.accent if is_on else style.mixed(theme.panel, theme.text, 0.8 if enabled else 0.3)
        )
        with widgets.tinted(button=back, text=ink):
            imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, 0))
            pressed = imgui.button(f"{icon}###{label}", _BUTTON)
            imgui.pop_style_var()
        if pressed:
            action.perform(workspace)
        widgets.tooltip(widgets.describe(action, workspace.conventions))
        imgui.same_line(spacing=_GAP if number == len(buttons) else 2)


def _draw_speed(workspace: Workspace, width: float) -> None:
    speed, end = workspace.player.speed, _FASTEST_POWER + 1
    power = end if speed == FLAT_OUT else min(max(round(math.log2(speed)), 0), end)
    imgui.set_next_item_width(width)
    with _slim():
        moved, power = imgui.slider_int("##speed", power, 0, end, "", imgui.SliderFlags_.no_input)
    _draw_track(workspace, power / end)
    if moved:
        workspace.player.set_speed(FLAT_OUT if power == end else 2.0**power)
    widgets.tooltip("Speed  (+, -)")
    imgui.same_line(spacing=_GAP)


def _draw_timeline(workspace: Workspace, width: float) -> None:
    first, last = workspace.report.past.first, workspace.report.last_position
    span = max(1, last - first)
    at = min(max((workspace.report.position - first) * _SCRUB_STEPS // span, 0), _SCRUB_STEPS)
    imgui.set_next_item_width(width)
    with _slim():
        moved, at = imgui.slider_int(
            "##timeline", at, 0, _SCRUB_STEPS, "", imgui.SliderFlags_.no_input
        )
    _draw_track(workspace, at / _SCRUB_STEPS)
    if moved or imgui.is_item_activated():
        workspace.player.scrub(
            first + (at * span + _SCRUB_STEPS // 2) // _SCRUB_STEPS, imgui.is_item_activated()
        )
    widgets.tooltip(
        f"Timeline: generations {describe_count(first)} to {describe_count(last)}  (B, G)"
    )
    imgui.same_line(spacing=_GAP)


def _slim() -> AbstractContextManager[None]:
    """Hides imgui's own slider, for `_draw_track` to draw."""
    parts = "frame_bg", "frame_bg_hovered", "frame_bg_active", "slider_grab", "slider_grab_active"
    return widgets.tinted(**dict.fromkeys(parts))


def _draw_track(workspace: Workspace, share: float) -> None:
    (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    left, right, middle = left + 7, right - 7, round((top + bottom) / 2)
    at, canvas, theme = left + share * (right - left), imgui.get_window_draw_list(), workspace.theme
    canvas.add_rect_filled((left, middle - 2), (right, middle + 2), paint.packed(theme.grid), 2)
    canvas.add_rect_filled((left, middle - 2), (at, middle + 2), paint.packed(theme.accent), 2)
    canvas.add_circle_filled(
        (at, middle), 7 if imgui.is_item_hovered() else 6, paint.packed(theme.accent)
    )


def _draw_value(painter: Painter) -> None:
    """The one that the pen paints."""
    imgui.set_next_item_width(86)
    is_changed, value = imgui.input_double("##value", painter.pen, format="%.4g")
    if is_changed and math.isfinite(value):
        painter.pen = value
    widgets.tooltip("The value that the pen paints. F3 picks one from the picture")
    imgui.same_line(spacing=_GAP)
