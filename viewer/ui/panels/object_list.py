"""A list of objects by apgcode, each with its picture, its name and its count."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from imgui_bundle import imgui

from lifescope.engine import formats
from lifescope.engine.formats import apgcode
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.system.errors import LifescopeError
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.library import previews
from lifescope.viewer.workspace.workspace import Workspace

_ROW, _PICTURE, _BUTTON, _SMALL = 48, 44, 32, 13
_COPY_SIGN, _GROWTH_SIGN = "\uf0c5", "\uf201"


def draw(
    workspace: Workspace,
    counts: Mapping[str, int],
    names: Mapping[str, str],
    rule_name: str,
    click_hint: str = "",
    chosen: str = "",
) -> str | None:
    """Gives the code that was clicked. Rows can be clicked only if there is a hint."""
    clicked, clipper = None, imgui.ListClipper()
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, 0))
    clipper.begin(len(counts), _ROW)
    while clipper.step():
        for code in islice(counts, clipper.display_start, clipper.display_end):
            left, top = imgui.get_cursor_screen_pos()
            size = imgui.get_content_region_avail().x - _BUTTON, _ROW
            imgui.push_id(code)
            if not click_hint:
                imgui.dummy(size)
            elif imgui.selectable("##row", code == chosen, size=size)[0]:
                clicked = code
            if click_hint:
                widgets.tooltip(click_hint)
            imgui.same_line()
            copy_button(workspace, apgcode.with_rule(code, rule_name), _ROW)
            imgui.pop_id()
            name = names.get(code) or status_text.describe_apgcode(code)
            _draw_row(workspace, code, name, f"{counts[code]:,}", left, top, left + size[0] - 6)
    imgui.pop_style_var()
    return clicked


def copy_button(workspace: Workspace, text: str, height: float = 0) -> None:
    with widgets.tinted(button=None, text=workspace.theme.quiet_text):
        is_pressed = imgui.button(f"{_COPY_SIGN}##copy", (_BUTTON, height))
    brief = text if len(text) <= 60 else f"{text[:60]}…"
    widgets.tooltip(f"Copy {brief}")
    if is_pressed:
        workspace.services.clipboard.text = text
        workspace.notices.say(f"Copied {brief}")
        workspace.services.mailbox.notify()


def _draw_row(
    workspace: Workspace, code: str, name: str, count: str, left: float, top: float, right: float
) -> None:
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    widgets.thumbnail(theme, _thumbnail_of(code), _GROWTH_SIGN, left + 2, top + 2, _PICTURE)
    left += _PICTURE + 11
    before_count = right - paint.width_of(count)
    paint.text(canvas, before_count, top + 15, count, theme.accent)
    name = paint.shortened(name, before_count - left - 8, paint.FONT_SIZE)
    paint.text(canvas, left, top + 15, name, theme.text)
    code = paint.shortened(code, right - left, _SMALL)
    paint.text(canvas, left, top + 33, code, theme.quiet_text, _SMALL)


@lru_cache(maxsize=1024)
def _thumbnail_of(code: str) -> str:
    """Empty if the code does not spell out its cells."""
    if not code.startswith("x"):
        return ""
    try:
        return previews.encode_thumbnail(
            formats.read_text(code, formats.ReadContext(code, UNLIMITED))
        )
    except LifescopeError:  # A search's file may have been edited.
        return ""
