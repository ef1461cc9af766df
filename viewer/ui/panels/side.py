"""The frame round the open side panel: its width, its heading and its close button.

The panels themselves are listed in `viewer/ui/side_panels.py`. At most one is open at a time.
"""

import pkgutil
from collections.abc import Callable

from imgui_bundle import imgui

from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.side_panels import SIDE_PANELS, SidePanel
from lifescope.viewer.workspace.workspace import Workspace

Draw = Callable[[Workspace], None]

_BY_NAME = {panel.name: panel for panel in SIDE_PANELS}
_LEAST_WIDTH, _MOST_WIDTH = 260, 330
_LEAST_HEIGHTS = {
    "Census": 240,
    "Comments": 210,
    "Identity": 240,
    "Library": 260,
    "Population": 230,
    "Rule": 280,
    "Search": 310,
}
"""The height in logical pixels that each side panel needs inside its margins, by its name.

With less room, the panel scrolls.
"""
_CLOSE_ICON = "\uf00d"


def width(name: str, window_width: float) -> float:
    """Return the width of the side panel `name` in logical pixels, or 0 if `name` is empty."""
    # In a narrow window, the panel keeps the width that it needs, and the cells get the rest.
    return min(_MOST_WIDTH, max(_LEAST_WIDTH, window_width * 39 // 100)) if name else 0


def load_contents(panel: SidePanel) -> Draw:
    """Import and return the function that draws the contents of `panel`.

    If `panel.contents` names a class, return the `draw` method of a new instance.
    """
    found = pkgutil.resolve_name(f"{__package__}.{panel.contents}")
    draw: Draw = found().draw if isinstance(found, type) else found
    return draw


class SidePanelFrame:
    """The area to the right of the cells, in which the panel named by `Workspace.panel` shows."""

    def __init__(self) -> None:
        self._shown: SidePanel | None = None
        """The side panel that was drawn in the previous frame, or None if none was open."""
        self._wants_focus = False
        self._contents = {panel.name: load_contents(panel) for panel in SIDE_PANELS}

    def focus_field(self, key: str) -> bool:
        """Focus the open side panel's text field, if `key` is that panel's shortcut.

        Return whether it was focused.
        """
        panel = self._shown
        is_its_key = panel is not None and panel.starts_with_field and key == panel.key
        self._wants_focus |= is_its_key
        return is_its_key

    def draw(
        self, workspace: Workspace, left: float, top: float, width: float, height: float
    ) -> None:
        panel, theme = _BY_NAME.get(workspace.panel), workspace.theme
        wants_focus = self._wants_focus or panel is not self._shown
        self._shown, self._wants_focus = panel, False
        if not panel:
            return
        least_height = _LEAST_HEIGHTS.get(panel.name, 0)
        scrolls = height - 2 * imgui.get_style().window_padding.y < least_height
        if scrolls:
            imgui.set_next_window_content_size((0, least_height))
        if wants_focus or not scrolls:
            imgui.set_next_window_scroll((0, 0))
        with widgets.fixed_window("side", left, top, width, height, scrolls=scrolls):
            widgets.edge_line(left, top, 1, height, paint.packed(theme.grid))
            imgui.align_text_to_frame_padding()
            with widgets.tinted(text=theme.accent):
                imgui.text_unformatted(panel.name.upper())
            imgui.same_line(width - 42)
            with widgets.tinted(button=None, text=theme.quiet_text):
                if imgui.button(f"{_CLOSE_ICON}##close"):
                    workspace.panel = ""
            if wants_focus and panel.starts_with_field:
                imgui.set_keyboard_focus_here()
            if panel.need.is_met_by(workspace.active):
                self._contents[panel.name](workspace)
            else:
                refusal = panel.need.refusal(panel.label, workspace.active)
                widgets.paragraph(f"{refusal}.", theme.quiet_text)
