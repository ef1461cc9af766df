"""The buttons for a rule's counts and letters. Each function gives the one that was clicked."""

from imgui_bundle import imgui

from lifescope.engine.rules import neighbourhoods
from lifescope.engine.rules.neighbourhoods import bit_at
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.style import mixed
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.rule_switches import Switch, Switches

_GAP, _MARGIN = 3, 20
_COUNT_HEIGHT = 26
_TILE = 35, 50
_CELL = 8


def draw_counts(switches: Switches, theme: Theme) -> Switch | None:
    clicked = None
    width = (imgui.get_content_region_avail().x - _MARGIN + _GAP) // 9 - _GAP
    for is_survival in (False, True):
        left = _start_row("S" if is_survival else "B", theme)
        for count in switches.counts:
            switch = Switch(is_survival, count)
            imgui.same_line(left + count * (width + _GAP))
            if _button(str(count), switch, switches, (width, _COUNT_HEIGHT), theme):
                clicked = switch
            verb = "A live cell survives" if is_survival else "A dead cell is born"
            only = ", in some arrangements" * (0 < switches.fraction_on(switch) < 1)
            widgets.tooltip(f"{verb} with {count} live neighbour{'s' * (count != 1)}{only}")
    return clicked


def draw_letters(switches: Switches, is_survival: bool, theme: Theme) -> Switch | None:
    clicked = None
    across = max(1, int(imgui.get_content_region_avail().x - _MARGIN + _GAP) // (_TILE[0] + _GAP))
    for count in range(1, 8):
        for number, letter in enumerate(neighbourhoods.hensel_letters(count)):
            if number % across == 0:
                left = _start_row("" if number else str(count), theme)
            switch = Switch(is_survival, count, letter)
            imgui.same_line(left + (number % across) * (_TILE[0] + _GAP))
            if _button("", switch, switches, _TILE, theme):
                clicked = switch
            if imgui.is_item_visible():
                _draw_picture(switch, *_colours(switches.fraction_on(switch), theme))
    return clicked


def _start_row(label: str, theme: Theme) -> float:
    """Gives where its buttons start."""
    left = imgui.get_cursor_pos_x() + _MARGIN
    imgui.align_text_to_frame_padding()
    with widgets.tinted(text=theme.quiet_text):
        imgui.text_unformatted(label)
    return left


def _colours(fraction_on: float, theme: Theme) -> tuple[Colour, Colour]:
    """Of a button, and of what is on it."""
    if fraction_on == 1:
        return theme.accent, theme.panel
    if fraction_on:
        return mixed(theme.panel, theme.accent, 0.4), theme.text
    return mixed(theme.panel, theme.text, 0.1), theme.text


def _button(
    label: str, switch: Switch, switches: Switches, size: tuple[float, float], theme: Theme
) -> bool:
    face, ink = _colours(switches.fraction_on(switch), theme)
    lit = mixed(face, ink, 0.12)
    imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
    with widgets.tinted(button=face, button_hovered=lit, button_active=lit, text=ink):
        is_clicked = imgui.button(f"{label}##{switch.name}", size)
    imgui.pop_style_var()
    return is_clicked


def _draw_picture(switch: Switch, face: Colour, ink: Colour) -> None:
    """On the button that was drawn last."""
    canvas, corner = imgui.get_window_draw_list(), imgui.get_item_rect_min()
    alive, dead = paint.packed(ink), paint.packed(mixed(face, ink, 0.16))
    for row in range(3):
        for column in range(3):
            x, y = corner.x + 6 + column * _CELL, corner.y + 6 + row * _CELL
            colour = alive if switch.example & bit_at(column - 1, row - 1) else dead
            canvas.add_rect_filled((x, y), (x + _CELL - 1, y + _CELL - 1), colour)
    left = corner.x + (_TILE[0] - paint.width_of(switch.letter)) / 2
    paint.text(canvas, left, corner.y + 39, switch.letter, ink)
