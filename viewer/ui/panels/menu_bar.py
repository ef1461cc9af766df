"""The table of actions as menus, and the cell under the pointer."""

from pathlib import Path

from imgui_bundle import imgui

from lifescope.viewer.ui.actions import MENUS, Group
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

HEIGHT = 27


def draw(workspace: Workspace) -> None:
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (14, 8))
    with widgets.tinted(window_bg=None):
        is_shown = imgui.begin_main_menu_bar()
    if is_shown:
        for name, groups in MENUS.items():
            if imgui.begin_menu(name):
                for number, group in enumerate(groups):
                    if number:
                        imgui.separator()
                    _draw_group(workspace, group)
                imgui.end_menu()
        cell = status_text.pointed_cell(workspace)
        left = imgui.get_window_width() - paint.width_of(cell) - 14
        if left > imgui.get_cursor_pos_x():
            imgui.set_cursor_pos_x(left)
            imgui.text_disabled(cell)
        imgui.end_main_menu_bar()
    imgui.pop_style_var()


def _draw_group(workspace: Workspace, group: Group) -> None:
    for action in group:
        if action.run is None:
            continue
        key = next(iter(workspace.conventions.hints(action.keys)), "")
        enabled = action.is_available(workspace)
        if imgui.menu_item(action.label, key, action.is_on(workspace), enabled)[0]:
            action.perform(workspace)
        if action.label == "Open…":
            _draw_recent(workspace)
        elif action.label == "Next theme":
            _draw_themes(workspace)


def _draw_recent(workspace: Workspace) -> None:
    if imgui.begin_menu("Open recent", bool(workspace.settings.recent)):
        for number, name in enumerate(workspace.settings.recent):
            if imgui.menu_item(f"{widgets.as_label(Path(name).name)}##{number}", "", False)[0]:
                workspace.opener.open([Path(name)])
            widgets.tooltip(name)
        imgui.end_menu()


def _draw_themes(workspace: Workspace) -> None:
    if imgui.begin_menu("Theme"):
        for theme in THEMES:
            if imgui.menu_item(theme.name.capitalize(), "", theme is workspace.theme)[0]:
                workspace.set_theme(theme)
        imgui.end_menu()
