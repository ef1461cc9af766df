"""The window's tab bar, which shows once more than one world or model is open."""

from imgui_bundle import imgui

from lifescope.viewer.document.document import Document
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.workspace.workspace import Workspace

_HEIGHT = 33
_BAR = imgui.TabBarFlags_.draw_selected_overline


def height(workspace: Workspace) -> int:
    """Return the tab bar's height in logical pixels, which is 0 while only one tab is open."""
    return _HEIGHT if len(workspace.tabs.open) > 1 else 0


def draw(workspace: Workspace, top: float, width: float) -> None:
    if not height(workspace):
        return
    imgui.push_style_var(imgui.StyleVar_.window_padding, (8, 5))
    with widgets.fixed_window("tabs", 0, top, width, _HEIGHT):
        imgui.pop_style_var()
        widgets.edge_line(0, top + _HEIGHT - 1, width, 1, paint.packed(workspace.theme.grid))
        if imgui.begin_tab_bar("tabs", _BAR):
            for document in list(workspace.tabs.open):
                _draw_tab(workspace, document)
            _draw_button(workspace, "New tab", "\uf067")
            _draw_button(workspace, "Show tabs side by side", "\uf0db")
            imgui.end_tab_bar()


def _draw_tab(workspace: Workspace, document: Document) -> None:
    """Draw one tab. `workspace.active` says which tab is active; imgui only reports clicks."""
    report, theme = document.latest, workspace.theme
    is_active = document is workspace.active
    # A tab whose close button is clicked stays until any question about its edits is answered.
    flags = imgui.TabItemFlags_.no_assumed_closure | imgui.TabItemFlags_.no_tooltip
    if is_active:
        flags |= imgui.TabItemFlags_.set_selected
    if report.past.is_unsaved:
        flags |= imgui.TabItemFlags_.unsaved_document  # A dot, seen even if the name is cut short.
    label = f"{widgets.as_label(report.name)}###{id(document)}"
    with widgets.tinted(text=theme.text if is_active else theme.quiet_text):
        is_selected, stays_open = imgui.begin_tab_item(label, True, flags)
    is_clicked = imgui.is_item_clicked()
    widgets.tooltip(str(report.origin.path) if report.origin else report.name)
    if is_selected:
        imgui.end_tab_item()
    if not stays_open:
        workspace.closer.close(document)
    elif is_clicked:
        workspace.tabs.activate(document)


def _draw_button(workspace: Workspace, label: str, icon: str) -> None:
    """Draw a button at the end of the tab bar, which runs the command `ACTIONS[label]`."""
    action, theme = ACTIONS[label], workspace.theme
    flags = imgui.TabItemFlags_.trailing | imgui.TabItemFlags_.no_tooltip
    with widgets.tinted(
        tab=None, text=theme.accent if action.is_on(workspace) else theme.quiet_text
    ):
        is_pressed = imgui.tab_item_button(f"{icon}###{label}", flags)
    widgets.tooltip(action.tooltip(workspace))
    if is_pressed and action.run:
        action.run(workspace)
