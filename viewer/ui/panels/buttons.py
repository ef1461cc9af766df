"""Rows of icon buttons, for the toolbar and for the bar that floats beside the selection.

Each button runs an action from `actions.py`, and is known by that action's label. A row is a list
of groups of labels, with a gap between groups. Every action is in a menu too, so a row that is
short of room leaves out its least important buttons.
"""

from collections.abc import Sequence

from imgui_bundle import icons_fontawesome_4 as icons
from imgui_bundle import imgui

from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import paint, style, widgets
from lifescope.viewer.view.themes import Colour
from lifescope.viewer.workspace.workspace import Workspace

WIDTH, HEIGHT, GAP = 30, 27, 12

Groups = Sequence[Sequence[str]]
"""The labels of the actions in a row of buttons, group by group."""

_ICONS = {
    "Run or pause": icons.ICON_FA_PLAY,
    "Next generation (pause if running)": icons.ICON_FA_STEP_FORWARD,
    "Previous generation": icons.ICON_FA_STEP_BACKWARD,
    "Reset to last edit or start": icons.ICON_FA_FAST_BACKWARD,
    "Draw cells": "\uf040",
    "Select an area": "",  # The font has no dashed rectangle, so `_draw_dashed_square` draws one.
    "Pan the view": "\uf256",
    "Undo": "\uf112",
    "Zoom to fit the pattern": "\uf0b2",
    "Model sliders and plots": "\uf1de",
    "Open…": "\uf07c",
    "Pattern library": "\uf02d",
    "Identify the pattern": "\uf02b",
    "Take a census": "\uf0cb",
    "Soup search": "\uf1e5",
    "Change the rule": "\uf1de",
    "Pick a cell's state to draw with": "\uf1fb",
    "Population plot": "\uf201",
    "Redo": "\uf064",
    "Stop what is in progress": icons.ICON_FA_TIMES,
    "Copy as RLE": "\uf0c5",
    "Erase selection": "\uf12d",
    "Rotate clockwise": "\uf01e",
    "Flip left and right": "\uf07e",
    "Cut": "\uf0c4",
    "Fill selection at random": "\uf074",
    "Flip top and bottom": "\uf07d",
    "Deselect": icons.ICON_FA_TIMES,
    "Rotate anticlockwise": "\uf0e2",
    "Step selection only": "\uf101",
}
"""The Font Awesome character on each action's button, keyed by the action's label.

The most important come first, and a row that is short of room drops buttons from the end.
"""


def width_of(groups: Groups) -> int:
    """Return the width of a row of buttons, counting a gap after each group."""
    return sum(len(group) * WIDTH + GAP for group in groups if group)


def fitting(workspace: Workspace, groups: Groups, room: float) -> list[list[str]]:
    """Return only those buttons of `groups` that apply to the active tab and fit in a row.

    `room` is the row's width. The least important buttons are dropped first.
    """
    kept = [[label for label in group if ACTIONS[label].applies(workspace)] for group in groups]
    for least_important in reversed(_ICONS):
        if width_of(kept) <= room:
            break
        kept = [[label for label in group if label != least_important] for group in kept]
    return kept


def draw(workspace: Workspace, groups: Groups, left: float, top: float) -> float:
    """Draw a row of buttons, and return the x at which the gap after its last group ends."""
    for group in filter(None, groups):
        for label in group:
            imgui.set_cursor_screen_pos((left, top))
            _draw_button(workspace, label)
            left += WIDTH
        left += GAP
    return left


def _draw_button(workspace: Workspace, label: str) -> None:
    action, theme = ACTIONS[label], workspace.theme
    is_on, is_available = action.is_on(workspace), action.is_available(workspace)
    background = style.mixed(theme.panel, theme.accent, 0.2) if is_on else None
    plain = style.mixed(theme.panel, theme.text, 0.75 if is_available else 0.3)
    colour = theme.accent if is_on else plain
    with widgets.tinted(button=background):
        is_pressed = imgui.button(f"###{label}", (WIDTH, HEIGHT))
    left, top = imgui.get_item_rect_min()
    x, y = left + WIDTH / 2, top + HEIGHT / 2
    if icon := _icon_of(workspace, label):
        paint.text(imgui.get_window_draw_list(), x - paint.width_of(icon) / 2, y, icon, colour)
    else:
        _draw_dashed_square(round(x), round(y), colour)
    widgets.tooltip(action.tooltip(workspace))
    if is_pressed:
        action.perform(workspace)


def _icon_of(workspace: Workspace, label: str) -> str:
    if label == "Run or pause" and workspace.tools.paste:
        return icons.ICON_FA_CHECK
    if label == "Run or pause" and workspace.player.is_moving:
        return icons.ICON_FA_PAUSE
    return _ICONS[label]


def _draw_dashed_square(x: int, y: int, colour: Colour) -> None:
    """Draw the Select tool's icon, centred on `(x, y)`."""
    canvas, packed = imgui.get_window_draw_list(), paint.packed(colour)
    for side in -8, 6:
        for dash in -8, -2, 4:
            canvas.add_rect_filled((x + dash, y + side), (x + dash + 4, y + side + 2), packed)
            canvas.add_rect_filled((x + side, y + dash), (x + side + 2, y + dash + 4), packed)
