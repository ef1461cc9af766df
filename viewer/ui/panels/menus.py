"""The menu bar, which lists the actions in `actions.py` that apply to the active tab."""

from pathlib import Path

from imgui_bundle import imgui

from lifescope.viewer.ui.actions import Group, menus_for, refresh_scripts
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.scripts.reading import ScriptFile
from lifescope.viewer.workspace.workspace import Workspace

BAR_HEIGHT = 27
_SPACING, _BAR_MARGINS = 14, 16
_WIDEST_NAME = 360


def draw_menu_bar(workspace: Workspace) -> None:
    """Draw the menus, and at the right the position of the cell under the pointer."""
    menus = _menus_with_commands(workspace)
    font_size, spacing = _fit_titles(list(menus))
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (spacing, 8))
    with widgets.tinted(window_bg=None):
        is_shown = imgui.begin_main_menu_bar()
    if is_shown:
        imgui.push_font(None, font_size)
        for name, groups in menus.items():
            if imgui.begin_menu(name):
                imgui.push_style_var(imgui.StyleVar_.item_spacing, (_SPACING, 8))
                if name == "Scripts":
                    _draw_scripts(workspace)
                for number, group in enumerate(groups):
                    if number:
                        imgui.separator()
                    _draw_group(workspace, group)
                imgui.pop_style_var()
                imgui.end_menu()
        imgui.pop_font()
        cell = status_text.pointed_cell(workspace)
        left = imgui.get_window_width() - paint.width_of(cell) - 14
        if left > imgui.get_cursor_pos_x():
            imgui.set_cursor_pos_x(left)
            imgui.text_disabled(cell)
        imgui.end_main_menu_bar()
    imgui.pop_style_var()


def _fit_titles(titles: list[str]) -> tuple[float, float]:
    """Return a font size, and the space on each side of a title, with which the menus all fit."""
    room = imgui.get_io().display_size.x - _BAR_MARGINS
    for font_size in paint.FONT_SIZE, paint.SMALL_SIZE:
        spare = room - sum(paint.width_of(title, font_size) for title in titles)
        if (spacing := spare // (2 * len(titles))) >= _SPACING // 2:
            break
    return font_size, min(max(spacing, 1), _SPACING)


def _menus_with_commands(workspace: Workspace) -> dict[str, list[Group]]:
    """Return the groups of commands in each menu that applies to the active tab, by menu title.

    The Scripts menu gets an empty list, because its items are script files and not `Action`s.
    """
    menus = {
        name: groups
        for name, groups in menus_for(workspace).items()
        if any(action.run for group in groups for action in group)
    }
    if workspace.active.editor:
        menus["Scripts"] = []
        menus["Help"] = menus.pop("Help")  # Help stays last.
    return menus


def _draw_group(workspace: Workspace, group: Group) -> None:
    """Draw a menu item for each action in `group`.

    The submenu of recent files follows "Open…", and that of themes follows "Next theme".
    """
    for action in group:
        if action.run is None:
            continue
        key = next(iter(workspace.conventions.hints(action.keys)), "")
        enabled = action.is_available(workspace)
        if imgui.menu_item(action.title(workspace), key, action.is_on(workspace), enabled)[0]:
            action.perform(workspace)
        if action.label == "Open…":
            _draw_recent(workspace)
        elif action.label == "Next theme":
            _draw_themes(workspace)


def _draw_recent(workspace: Workspace) -> None:
    if imgui.begin_menu("Open recent", bool(workspace.settings.recent)):
        for number, name in enumerate(workspace.settings.recent):
            label = paint.shortened(Path(name).name, _WIDEST_NAME, paint.FONT_SIZE)
            if imgui.menu_item(f"{widgets.as_label(label)}##{number}", "", False)[0]:
                workspace.opener.open([Path(name)])
            widgets.tooltip(name)
        imgui.end_menu()


def _draw_scripts(workspace: Workspace) -> None:
    """Draw the Scripts menu's items: the scripts that come with lifescope, then the user's own."""
    if imgui.is_window_appearing():
        refresh_scripts(workspace)
    menu = workspace.script_menu
    for scripts in filter(None, (menu.shipped, menu.own)):
        for script in scripts:
            _draw_script(workspace, script)
        imgui.separator()
    if imgui.menu_item("Where to put your own scripts", "", False)[0]:
        menu.show_folder()


def _draw_script(workspace: Workspace, script: ScriptFile) -> None:
    """Draw one Python script's item in the Scripts menu.

    Its tooltip gives any error in the script, or else the first paragraph of its docstring.
    """
    fault = script.error or script.key_error
    label = widgets.as_label(script.name) + "…" * bool(script.parameters)
    key = "error" if fault else next(iter(workspace.conventions.hints([script.key])), "")
    imgui.push_id(repr(script.path))
    if imgui.menu_item(label, key, False)[0]:
        workspace.script_runner.choose(script)
    imgui.pop_id()
    if fault or script.hint:
        widgets.tooltip(fault or script.hint)


def _draw_themes(workspace: Workspace) -> None:
    if imgui.begin_menu("Theme"):
        for theme in THEMES:
            if imgui.menu_item(theme.name.capitalize(), "", theme is workspace.theme)[0]:
                workspace.set_theme(theme)
        imgui.end_menu()
