"""The small bar of commands that floats beside the selection.

The bar is hidden while the user drags a selection, and while the Draw or Pick tool is chosen, so
that it does not take a click that was meant for a cell.
"""

from imgui_bundle import imgui

from lifescope.viewer.document.tools import Tool
from lifescope.viewer.ui.panels import buttons, overlays, paint, widgets
from lifescope.viewer.ui.panels.paint import Box
from lifescope.viewer.workspace.workspace import Workspace

_PADDING, _CLEARANCE = 3, 10
_HEIGHT = buttons.HEIGHT + 2 * _PADDING
_GROUPS = (
    ("Copy as RLE", "Cut", "Erase selection", "Fill selection at random"),
    ("Rotate anticlockwise", "Rotate clockwise", "Flip left and right", "Flip top and bottom"),
    ("Step selection only", "Deselect"),
)


def _is_wanted(workspace: Workspace) -> bool:
    tools = workspace.tools
    is_busy = tools.paste or tools.is_in_gesture or workspace.shows_help
    return bool(tools.selection) and tools.tool in (Tool.SELECT, Tool.PAN) and not is_busy


def place(selection: Box, pane: Box, width: float) -> Box:
    """Return where in `pane` a row of buttons of this `width` hides least of the selected cells.

    The row goes above the selection if there is room, or else below it, or else beside it.
    """

    def within_pane(x: float, y: float) -> Box:
        left = round(max(pane.left + _PADDING, min(x, pane.right - _PADDING - width)))
        top = round(max(pane.top + _PADDING, min(y, pane.bottom - _PADDING - _HEIGHT)))
        return Box(left, top, left + width, top + _HEIGHT)

    def hidden_area(bar: Box) -> float:
        across = min(bar.right, selection.right) - max(bar.left, selection.left)
        down = min(bar.bottom, selection.bottom) - max(bar.top, selection.top)
        return max(0, across) * max(0, down)

    centred, above = (
        (selection.left + selection.right - width) / 2,
        selection.top - _CLEARANCE - _HEIGHT,
    )
    places = (
        within_pane(centred, above),
        within_pane(centred, selection.bottom + _CLEARANCE),
        within_pane(selection.right + _CLEARANCE, above),
        within_pane(selection.left - _CLEARANCE - width, above),
    )
    return min(places, key=hidden_area)


class SelectionBar:
    def __init__(self) -> None:
        self._box: Box | None = None
        """Where the buttons beside the selection were last drawn, or None if they were hidden."""

    def covers(self, workspace: Workspace, x: float, y: float) -> bool:
        """Return whether the window position `(x, y)` is on the buttons beside the selection."""
        box = self._box
        is_inside = box and box.left <= x < box.right and box.top <= y < box.bottom
        return bool(is_inside) and _is_wanted(workspace)

    def draw(self, workspace: Workspace, top: float, ratio: float) -> None:
        """Draw the editing buttons that float beside the selection, if it is in view.

        `top` is the y at which the window's area for cells begins.
        """
        # The bar stays still while the pointer is on it, though rotating moves the selection.
        is_in_use = not workspace.pointer and self.covers(workspace, *imgui.get_io().mouse_pos)
        held, self._box = self._box if is_in_use else None, None
        selection = _is_wanted(workspace) and overlays.selection_box(workspace, top, ratio)
        if not selection:
            return
        pane = Box.of(workspace.layout.panes[workspace.active], top, ratio)
        groups = buttons.fitting(workspace, _GROUPS, pane.width - 4 * _PADDING + buttons.GAP)
        if not any(groups) or pane.height < 2 * _HEIGHT:
            return
        width = buttons.width_of(groups) - buttons.GAP + 2 * _PADDING
        self._box = box = held if held and held.width == width else place(selection, pane, width)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        with widgets.fixed_window("selection", box.left, box.top, width, _HEIGHT):
            imgui.pop_style_var()
            canvas = imgui.get_window_draw_list()
            paint.rounded_box(canvas, box.left, box.top, width, _HEIGHT, workspace.theme, 7)
            buttons.draw(workspace, groups, box.left + _PADDING, box.top + _PADDING)
