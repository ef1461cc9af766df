"""Pieces that several panels use."""

from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.actions import Action
from lifescope.viewer.view.themes import Colour
from lifescope.viewer.workspace.host import KeyConventions

_Flags = imgui.WindowFlags_
_FIXED = (
    _Flags.no_decoration
    | _Flags.no_move
    | _Flags.no_saved_settings
    | _Flags.no_nav
    | _Flags.no_focus_on_appearing
)


@contextmanager
def fixed_window(name: str, x: float, y: float, width: float, height: float) -> Iterator[None]:
    imgui.set_next_window_pos((x, y))
    imgui.set_next_window_size((width, height))
    # The frame is cleared to the right colour, and filling it again is dear on a software adapter.
    imgui.begin(name, flags=_FIXED | _Flags.no_scroll_with_mouse | _Flags.no_background)
    try:
        yield
    finally:
        imgui.end()


@contextmanager
def tinted(**colours: Colour | None) -> Iterator[None]:
    """Names are imgui's. None is transparent."""
    for name, colour in colours.items():
        imgui.push_style_color(getattr(imgui.Col_, name), (*colour, 1) if colour else (0, 0, 0, 0))
    try:
        yield
    finally:
        imgui.pop_style_color(len(colours))


def paragraph(text: str, colour: Colour) -> None:
    with tinted(text=colour):
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(printable(text))
        imgui.pop_text_wrap_pos()


def text_field(name: str, hint: str, text: str) -> tuple[bool, str]:
    """Whether Enter was pressed in it, and its text."""
    flags = imgui.InputTextFlags_.auto_select_all | imgui.InputTextFlags_.enter_returns_true
    return imgui.input_text_with_hint(f"##{name}", hint, text, flags)


def as_label(text: str) -> str:
    """Users' text for a widget, which would hide whatever follows a "##"."""
    return printable(text).replace("##", "# #")


def rule_off(x: float, y: float, width: float, height: float, colour: int) -> None:
    """A line along the edge of the current window, beyond its padding."""
    canvas = imgui.get_window_draw_list()
    canvas.push_clip_rect_full_screen()
    canvas.add_rect_filled((x, y), (x + width, y + height), colour)
    canvas.pop_clip_rect()


def tooltip(text: str) -> None:
    if imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(420)
        imgui.text_unformatted(printable(text))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def describe(action: Action, conventions: KeyConventions) -> str:
    keys = ", ".join(conventions.hints(action.keys))
    return f"{action.label}  ({keys})" if keys else action.label
