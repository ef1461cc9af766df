"""The frame of the one side panel that may be open."""

from imgui_bundle import imgui

from lifescope.viewer.document.document import Document
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import analysis, comments, model, paint, population, widgets
from lifescope.viewer.ui.panels.library import LibraryPanel
from lifescope.viewer.ui.panels.rule import RulePanel
from lifescope.viewer.ui.panels.search import SearchPanel
from lifescope.viewer.workspace.workspace import Workspace

_START_WITH_A_FIELD = "Library", "Rule"
_FOR_ANY_TAB = "Library", "Search"


def width(name: str, window_width: float) -> float:
    if name == "Library" and window_width >= 1200:  # Its comments then fit beside its list.
        return min(680, window_width * 7 // 16 + 20)
    return min(330, window_width // 2) if name else 0


def _has_part_for(document: Document, panel: str) -> bool:
    return bool(document.parameters if panel == "Model" else document.editor)


class SidePanelFrame:
    def __init__(self) -> None:
        self._name = ""
        self._wants_focus = False
        self._contents = {
            "Library": LibraryPanel().draw,
            "Rule": RulePanel().draw,
            "Population": population.draw,
            "Model": model.draw,
            "Comments": comments.draw,
            "Identity": analysis.draw_identity,
            "Census": analysis.draw_census,
            "Search": SearchPanel().draw,
        }

    def focus_field(self, key: str) -> bool:
        """The key that opened the panel goes back to its field. Says whether this is that key."""
        is_its_key = self._name in _START_WITH_A_FIELD and key in ACTIONS[self._name].keys
        self._wants_focus |= is_its_key
        return is_its_key

    def draw(
        self, workspace: Workspace, left: float, top: float, width: float, height: float
    ) -> None:
        name = workspace.panel
        wants_focus = self._wants_focus or name != self._name
        self._name, self._wants_focus = name, False
        if not name:
            return
        with widgets.fixed_window("side", left, top, width, height):
            widgets.edge_line(left, top, 1, height, paint.packed(workspace.theme.grid))
            imgui.align_text_to_frame_padding()
            with widgets.tinted(text=workspace.theme.accent):
                imgui.text_unformatted(name.upper())
            imgui.same_line(width - 42)
            with widgets.tinted(button=None, text=workspace.theme.quiet_text):
                if imgui.button("\uf00d##close"):
                    workspace.panel = ""
            if wants_focus and name in _START_WITH_A_FIELD:
                imgui.set_keyboard_focus_here()
            if name not in _FOR_ANY_TAB and not _has_part_for(workspace.active, name):
                kind = "simulations" if name == "Model" else "worlds"
                widgets.paragraph(f"This panel is for {kind}.", workspace.theme.quiet_text)
            else:
                self._contents[name](workspace)
