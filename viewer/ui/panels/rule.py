"""Typing a rule, switching its parts on and off, or picking one by name."""

from imgui_bundle import imgui

from lifescope.engine.rules import Rule
from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.tables import rule_folders
from lifescope.engine.system.errors import RuleError
from lifescope.viewer.ui.panels import paint, switches, widgets
from lifescope.viewer.workspace.rule_switches import Switch, Switches
from lifescope.viewer.workspace.workspace import Workspace

_HINT = "A name, the path of a .rule file, or like B36/S23, B2/S34H, 345/2/4 or B3/S23:T80,60."


class RulePanel:
    def __init__(self) -> None:
        self._text = self._rule = ""
        self._files: list[str] = []
        self._last_frame = -2
        self._switched: Rule | None = None
        self._switches: Switches | None = None

    def draw(self, workspace: Workspace) -> None:
        # The folders are looked through each time that the panel opens.
        if imgui.get_frame_count() > self._last_frame + 1:
            self._files = rule_folders.findable_names()
        self._last_frame = imgui.get_frame_count()
        report, theme, opener = workspace.report, workspace.theme, workspace.opener
        if report.rule_text != self._rule:
            self._text = self._rule = report.rule_text
        if report.rule and report.rule is not self._switched:
            self._switched, self._switches = report.rule, Switches.of(report.rule)

        imgui.set_next_item_width(-66)
        entered, self._text = widgets.text_field("rule", "B3/S23", self._text)
        widgets.tooltip(_HINT)
        imgui.same_line()
        if imgui.button("Apply", (-1, 0)) or entered:
            _change(workspace, self._text)
        if self._switches:
            self._flip(workspace, switches.draw_counts(self._switches, theme))
        if workspace.editor.rule_error:
            widgets.paragraph(workspace.editor.rule_error, theme.warning)
        elif not self._switches:
            widgets.paragraph(_HINT, theme.quiet_text)
        if workspace.active.latest.is_soup:
            label = "Rerun this soup at each change"
            opener.reruns_soups = imgui.checkbox(label, opener.reruns_soups)[1]
        self._draw_pages(workspace)

    def _flip(self, workspace: Workspace, switch: Switch | None) -> None:
        if switch and self._switches:
            try:
                _change(workspace, self._switches.flipped(switch, workspace.report.topology))
            except RuleError as error:
                workspace.editor.rule_error = str(error)

    def _draw_pages(self, workspace: Workspace) -> None:
        if not (self._switches and self._switches.has_letters):
            self._draw_names(workspace)
        elif imgui.begin_tab_bar("pages"):
            if imgui.begin_tab_item_simple("Names"):
                self._draw_names(workspace)
                imgui.end_tab_item()
            for is_survival, title in enumerate(("B letters", "S letters")):
                if imgui.begin_tab_item_simple(title):
                    imgui.begin_child(title)
                    letter = switches.draw_letters(self._switches, is_survival > 0, workspace.theme)
                    self._flip(workspace, letter)
                    imgui.end_child()
                    imgui.end_tab_item()
            imgui.end_tab_bar()

    def _draw_names(self, workspace: Workspace) -> None:
        imgui.begin_child("names")
        for name, rule in sorted(NAMES.items(), key=lambda pair: pair[0].lower()):
            if imgui.selectable(name, rule == workspace.editor.rule.name)[0]:
                _change(workspace, rule)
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
        where = f"Drop a .rule file on the window, or keep it in {rule_folders.user_rules_folder()}"
        widgets.paragraph(where, workspace.theme.quiet_text)
        clipper = imgui.ListClipper()
        clipper.begin(len(self._files))
        while clipper.step():
            for name in self._files[clipper.display_start : clipper.display_end]:
                is_current = name == workspace.editor.rule.name
                if imgui.selectable(f"{widgets.as_label(name)}##table", is_current)[0]:
                    _change(workspace, name)


def _change(workspace: Workspace, text: str) -> None:
    workspace.opener.change_rule(workspace.active, text)
