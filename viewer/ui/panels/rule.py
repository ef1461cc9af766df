"""The Rule panel, where a rule is typed, changed with switches, or picked by name.

A switch is a button that toggles one condition of birth or survival, such as B3 or S2a. The logic
behind the switches is in `viewer/workspace/rule_switches.py`.
"""

from imgui_bundle import imgui

from lifescope.engine.rules import Rule, neighbourhoods
from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.neighbourhoods import bit_at
from lifescope.engine.rules.tables import rule_folders
from lifescope.engine.system.errors import RuleError
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.style import mixed
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.rule_switches import Switch, Switches
from lifescope.viewer.workspace.workspace import Workspace

_HINT = (
    "Type a rule's name, the path of a .rule file, or a rule such as B36/S23, B2/S34H, 345/2/4 "
    "or B3/S23:T80,60."
)

_LONG_TABS_WIDTH = 272  # The room that the tabs need for their full titles.


class RulePanel:
    """The side panel in which the user types a rule, toggles its conditions or picks it by name."""

    def __init__(self) -> None:
        self._text = self._rule = ""
        self._table_names: list[str] = []
        self._last_frame = -2
        self._switches_rule: Rule | None = None
        self._switches: Switches | None = None

    def draw(self, workspace: Workspace) -> None:
        # A gap in the frames means that the panel has just opened, so look for rule files again.
        if imgui.get_frame_count() > self._last_frame + 1:
            self._table_names = rule_folders.findable_names()
        self._last_frame = imgui.get_frame_count()
        report, theme, opener = workspace.report, workspace.theme, workspace.opener
        if report.rule_text != self._rule:
            self._text = self._rule = report.rule_text
        if report.rule and report.rule is not self._switches_rule:
            self._switches_rule, self._switches = report.rule, Switches.of(report.rule)

        imgui.set_next_item_width(-66)
        entered, self._text = widgets.text_field("rule", "B3/S23", self._text)
        widgets.tooltip(_HINT)
        imgui.same_line()
        if imgui.button("Apply", (-1, 0)) or entered:
            _change_rule(workspace, self._text)
        if self._switches:
            self._flip(workspace, _draw_count_switches(self._switches, theme))
        if workspace.editor.rule_error:
            widgets.paragraph(workspace.editor.rule_error, theme.warning)
        elif not self._switches:
            widgets.paragraph(_HINT, theme.quiet_text)
        if workspace.active.latest.is_soup:
            label = "Restart the soup on a change"
            opener.reruns_soups = widgets.checkbox(label, opener.reruns_soups)[1]
        self._draw_pages(workspace)

    def _flip(self, workspace: Workspace, switch: Switch | None) -> None:
        """Toggle one condition of birth or survival in the rule. With None, do nothing."""
        if switch and self._switches:
            try:
                _change_rule(workspace, self._switches.flipped(switch, workspace.report.topology))
            except RuleError as error:
                workspace.editor.rule_error = str(error)

    def _draw_pages(self, workspace: Workspace) -> None:
        """Draw the list of named rules, with tabs for toggling Hensel letters if the rule allows.

        A Hensel letter, such as the "a" of B2a, names one arrangement of neighbours.
        """
        noun = " letters" if imgui.get_content_region_avail().x >= _LONG_TABS_WIDTH else ""
        if not (self._switches and self._switches.has_letters):
            self._draw_names(workspace)
        elif imgui.begin_tab_bar("pages"):
            if imgui.begin_tab_item_simple("Names"):
                self._draw_names(workspace)
                imgui.end_tab_item()
            for is_survival, title in enumerate(("Birth", "Survival")):
                if imgui.begin_tab_item_simple(f"{title}{noun}###{title}"):
                    imgui.begin_child(title)
                    letter = _draw_letter_switches(self._switches, is_survival > 0, workspace.theme)
                    self._flip(workspace, letter)
                    imgui.end_child()
                    imgui.end_tab_item()
            imgui.end_tab_bar()

    def _draw_names(self, workspace: Workspace) -> None:
        imgui.begin_child("names")
        for name, rule in sorted(NAMES.items(), key=lambda pair: pair[0].lower()):
            if imgui.selectable(name, rule == workspace.editor.rule.name)[0]:
                _change_rule(workspace, rule)
            right = imgui.get_window_width() - 18
            shown = rule
            if right - paint.width_of(rule) <= paint.width_of(name) + 10:
                widgets.tooltip(rule)
                shown = "…"
            imgui.same_line(right - paint.width_of(shown))
            imgui.text_disabled(shown)
        self._draw_tables(workspace)
        imgui.end_child()

    def _draw_tables(self, workspace: Workspace) -> None:
        """List the rule tables that can be found by name."""
        imgui.separator_text("Rule tables")
        where = f"Drop a .rule file on the window, or keep it in {rule_folders.user_rules_folder()}"
        widgets.paragraph(where, workspace.theme.quiet_text)
        clipper = imgui.ListClipper()
        clipper.begin(len(self._table_names))
        while clipper.step():
            for name in self._table_names[clipper.display_start : clipper.display_end]:
                is_current = name == workspace.editor.rule.name
                if imgui.selectable(f"{widgets.as_label(name)}##table", is_current)[0]:
                    _change_rule(workspace, name)


def _change_rule(workspace: Workspace, text: str) -> None:
    workspace.opener.change_rule(workspace.active, text)


_GAP, _MARGIN = 3, 20
_COUNT_HEIGHT = 26
_LETTER_SIZE = 35, 50
_CELL_SIZE = 8


def _draw_count_switches(switches: Switches, theme: Theme) -> Switch | None:
    """Draw a birth and a survival button for each number of neighbours; return any one clicked."""
    clicked = None
    width = (imgui.get_content_region_avail().x - _MARGIN + _GAP) // 9 - _GAP
    for is_survival in (False, True):
        left = _start_row("S" if is_survival else "B", theme)
        for count in switches.counts:
            switch = Switch(is_survival, count)
            imgui.same_line(left + count * (width + _GAP))
            if _switch_button(str(count), switch, switches, (width, _COUNT_HEIGHT), theme):
                clicked = switch
            verb = "A live cell survives" if is_survival else "A dead cell is born"
            only = ", in some arrangements" * (0 < switches.fraction_on(switch) < 1)
            widgets.tooltip(f"{verb} with {count} live neighbour{'s' * (count != 1)}{only}")
    return clicked


def _draw_letter_switches(switches: Switches, is_survival: bool, theme: Theme) -> Switch | None:
    """Draw a button for each condition with a Hensel letter, like B2a; return any one clicked."""
    clicked = None
    per_row = max(
        1, int(imgui.get_content_region_avail().x - _MARGIN + _GAP) // (_LETTER_SIZE[0] + _GAP)
    )
    for count in range(1, 8):
        for number, letter in enumerate(neighbourhoods.hensel_letters(count)):
            if number % per_row == 0:
                left = _start_row("" if number else str(count), theme)
            switch = Switch(is_survival, count, letter)
            imgui.same_line(left + (number % per_row) * (_LETTER_SIZE[0] + _GAP))
            if _switch_button("", switch, switches, _LETTER_SIZE, theme):
                clicked = switch
            if imgui.is_item_visible():
                _draw_arrangement(switch, *_switch_colours(switches.fraction_on(switch), theme))
    return clicked


def _start_row(label: str, theme: Theme) -> float:
    """Draw the label of a row of the Rule panel's buttons, and return the x of its first button."""
    left = imgui.get_cursor_pos_x() + _MARGIN
    imgui.align_text_to_frame_padding()
    with widgets.tinted(text=theme.quiet_text):
        imgui.text_unformatted(label)
    return left


def _switch_colours(fraction_on: float, theme: Theme) -> tuple[Colour, Colour]:
    """Return the background and foreground colours of the button for a condition such as B3.

    `fraction_on` is 1 if the rule has the condition, 0 if it does not, and in between if it has
    only some arrangements of those neighbours.
    """
    if fraction_on == 1:
        return theme.accent, theme.panel
    if fraction_on:
        return mixed(theme.panel, theme.accent, 0.4), theme.text
    return mixed(theme.panel, theme.text, 0.1), theme.text


def _switch_button(
    label: str, switch: Switch, switches: Switches, size: tuple[float, float], theme: Theme
) -> bool:
    """Draw the button that toggles a condition such as B3 or S2a; return whether it was clicked."""
    background, foreground = _switch_colours(switches.fraction_on(switch), theme)
    hovered = mixed(background, foreground, 0.12)
    imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
    with widgets.tinted(
        button=background, button_hovered=hovered, button_active=hovered, text=foreground
    ):
        is_clicked = imgui.button(f"{label}##{switch.name}", size)
    imgui.pop_style_var()
    return is_clicked


def _draw_arrangement(switch: Switch, background: Colour, foreground: Colour) -> None:
    """Draw the 3×3 neighbourhood and letter of a Hensel-notation term, such as B2a.

    They are drawn on top of the most recent imgui button.
    """
    canvas, corner = imgui.get_window_draw_list(), imgui.get_item_rect_min()
    alive, dead = paint.packed(foreground), paint.packed(mixed(background, foreground, 0.16))
    for row in range(3):
        for column in range(3):
            x, y = corner.x + 6 + column * _CELL_SIZE, corner.y + 6 + row * _CELL_SIZE
            colour = alive if switch.example & bit_at(column - 1, row - 1) else dead
            canvas.add_rect_filled((x, y), (x + _CELL_SIZE - 1, y + _CELL_SIZE - 1), colour)
    left = corner.x + (_LETTER_SIZE[0] - paint.width_of(switch.letter)) / 2
    paint.text(canvas, left, corner.y + 39, switch.letter, foreground)
