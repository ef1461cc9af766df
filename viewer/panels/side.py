"""The frame of the one side panel that may be open."""

from imgui_bundle import imgui

from lifescope.viewer.panels import insight, library, paint, widgets
from lifescope.viewer.panels.rule import RulePanel
from lifescope.viewer.workspace.workspace import Model


def width(window_width: float) -> float:
    return min(330, window_width // 2)


class SidePanel:
    def __init__(self) -> None:
        self._contents = {
            "Library": library.draw,
            "Rule": RulePanel().draw,
            "Population": insight.draw_population,
            "Comments": insight.draw_comments,
            "Identity": insight.draw_identity,
        }

    def draw(self, model: Model, left: float, top: float, width: float, height: float) -> None:
        if not (name := model.panel):
            return
        with widgets.fixed_window("side", left, top, width, height):
            canvas = imgui.get_window_draw_list()
            canvas.push_clip_rect_full_screen()
            canvas.add_rect_filled(
                (left, top), (left + 1, top + height), paint.packed(model.theme.grid)
            )
            canvas.pop_clip_rect()
            imgui.align_text_to_frame_padding()
            with widgets.tinted(text=model.theme.accent):
                imgui.text_unformatted(name.upper())
            imgui.same_line(width - 42)
            with widgets.tinted(button=None, text=model.theme.quiet_text):
                if imgui.button("\uf00d##close"):
                    model.panel = ""
            self._contents[name](model)
