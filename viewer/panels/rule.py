"""Typing a rule, or picking one by name."""

from imgui_bundle import imgui

from lifescope.engine.rules.names import NAMES
from lifescope.viewer.panels import paint, widgets
from lifescope.viewer.workspace.workspace import Workspace


class RulePanel:
    def __init__(self) -> None:
        self._text = self._rule = ""

    def draw(self, workspace: Workspace) -> None:
        if workspace.world.report.rule_text != self._rule:
            self._text = self._rule = workspace.world.report.rule_text
        imgui.set_next_item_width(-66)
        entered, self._text = widgets.text_field("rule", "B3/S23", self._text)
        imgui.same_line()
        if imgui.button("Apply", (-1, 0)) or entered:
            workspace.editor.set_rule(self._text)
        if workspace.editor.rule_error:
            widgets.paragraph(workspace.editor.rule_error, workspace.theme.warning)
        else:
            widgets.paragraph(
                "A name, or like B36/S23, B2/S34H, 345/2/4 or B3/S23:T80,60.",
                workspace.theme.quiet_text,
            )

        imgui.begin_child("names")
        for name, rule in sorted(NAMES.items(), key=lambda pair: pair[0].lower()):
            if imgui.selectable(name, rule == workspace.world.report.rule.name)[0]:
                workspace.editor.set_rule(rule)
            imgui.same_line(imgui.get_window_width() - paint.width_of(rule) - 18)
            imgui.text_disabled(rule)
        imgui.end_child()
