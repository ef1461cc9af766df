"""Typing a rule, or picking one by name."""

from imgui_bundle import imgui

from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.tabulated import finding
from lifescope.viewer.panels import paint, widgets
from lifescope.viewer.workspace.workspace import Workspace


class RulePanel:
    def __init__(self) -> None:
        self._text = self._rule = ""
        self._files: list[str] = []
        self._last_frame = -2

    def draw(self, workspace: Workspace) -> None:
        # The folders are looked through each time that the panel opens.
        if imgui.get_frame_count() > self._last_frame + 1:
            self._files = finding.names()
        self._last_frame = imgui.get_frame_count()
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
                "A name, the path of a .rule file, or like B36/S23, B2/S34H, 345/2/4 or "
                "B3/S23:T80,60.",
                workspace.theme.quiet_text,
            )

        imgui.begin_child("names")
        for name, rule in sorted(NAMES.items(), key=lambda pair: pair[0].lower()):
            if imgui.selectable(name, rule == workspace.world.report.rule.name)[0]:
                workspace.editor.set_rule(rule)
            left = imgui.get_window_width() - paint.width_of(rule) - 18
            if left > paint.width_of(name) + 10:
                imgui.same_line(left)
                imgui.text_disabled(rule)
            else:
                widgets.tooltip(rule)
        self._draw_files(workspace)
        imgui.end_child()

    def _draw_files(self, workspace: Workspace) -> None:
        imgui.separator_text("Rule tables")
        where = f"Drop a .rule file on the window, or keep it in {finding.own_folder()}"
        widgets.paragraph(where, workspace.theme.quiet_text)
        clipper = imgui.ListClipper()
        clipper.begin(len(self._files))
        while clipper.step():
            for name in self._files[clipper.display_start : clipper.display_end]:
                is_current = name == workspace.world.report.rule.name
                if imgui.selectable(f"{widgets.as_label(name)}##table", is_current)[0]:
                    workspace.editor.set_rule(name)
