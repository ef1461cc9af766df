"""The list in our own file dialog, and its keys."""

from imgui_bundle import imgui

from lifescope.engine.system.errors import LifescopeError
from lifescope.viewer.ui.panels import widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.dialogs import FileDialog

_ROW = imgui.SelectableFlags_.allow_double_click | imgui.SelectableFlags_.no_auto_close_popups


def draw_list(choice: FileDialog, height: float, theme: Theme) -> bool:
    """Says whether a file was double-clicked."""
    steps = imgui.is_key_pressed(imgui.Key.down_arrow) - imgui.is_key_pressed(imgui.Key.up_arrow)
    if steps:
        choice.move_highlight(steps)
    # Not on repeats, or clearing the field with a held key would run on up the folders.
    if imgui.is_key_pressed(imgui.Key.backspace, False) and not choice.name:
        _enter(choice, "../")

    chosen, clipper, shown = False, imgui.ListClipper(), choice.shown
    imgui.begin_child(f"files in {id(shown)}", (0, height), imgui.ChildFlags_.borders)
    clipper.begin(len(shown))
    if steps and choice.highlight is not None:
        clipper.include_item_by_index(choice.highlight)
    while clipper.step():
        for number in range(clipper.display_start, clipper.display_end):
            chosen |= _draw_entry(choice, shown[number], number)
            if steps and number == choice.highlight:
                imgui.set_scroll_here_y()
    if not shown:
        widgets.paragraph("Nothing here has that in its name", theme.quiet_text)
    imgui.end_child()
    return chosen


def enter_marked_folder(choice: FileDialog) -> bool:
    """Says whether the mark was on one."""
    if is_folder := choice.highlighted.endswith("/"):
        _enter(choice, choice.highlighted)
    return is_folder


def _enter(choice: FileDialog, name: str) -> None:
    try:
        choice.go_into(name)
    except LifescopeError as error:
        choice.error = str(error)


def _draw_entry(choice: FileDialog, name: str, number: int) -> bool:
    is_folder = name.endswith("/")
    icon = "\uf07b" if is_folder else "\uf016"
    label = f"{icon}  {widgets.as_label(name.removesuffix('/'))}##{number}"
    if not imgui.selectable(label, number == choice.highlight, _ROW)[0]:
        return False
    twice = imgui.is_mouse_double_clicked(imgui.MouseButton_.left)
    choice.highlight = number
    if not is_folder:
        choice.name = name
    elif twice:
        _enter(choice, name)
    return twice and not is_folder
