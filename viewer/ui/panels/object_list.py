"""The list of objects that the Census, Identity and Search panels share.

Each row has an object's thumbnail, name, apgcode and count, and a button that copies the apgcode.
A soup search's rows also give a spaceship's speed, and have a button that opens the object.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from imgui_bundle import imgui

from lifescope.engine import formats
from lifescope.engine.formats import apgcode
from lifescope.engine.grid.blocks import UNLIMITED
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import LifescopeError
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.workspace import search_results, status_text
from lifescope.viewer.workspace.library import previews
from lifescope.viewer.workspace.workspace import Workspace

_ROW_HEIGHT, _THUMBNAIL_SIZE, _BUTTON_WIDTH = 48, 44, 32
_COPY_ICON, _GROWTH_ICON, _OPEN_ICON = "\uf0c5", "\uf201", "\uf06e"


def draw(
    workspace: Workspace,
    counts: Mapping[str, int],
    names: Mapping[str, str],
    rule_name: str,
    click_hint: str = "",
    chosen: str = "",
    search_rule: Rule | None = None,
) -> str | None:
    """Draw a row for each apgcode in `counts`, and return the apgcode that was clicked, if any.

    Rows can be clicked only if there is a `click_hint`, which is their tooltip. The row of the
    apgcode `chosen` is highlighted. `search_rule` is given if a soup search found the objects.
    """
    clicked, clipper = None, imgui.ListClipper()
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, 0))
    clipper.begin(len(counts), _ROW_HEIGHT)
    while clipper.step():
        for code in islice(counts, clipper.display_start, clipper.display_end):
            left, top = imgui.get_cursor_screen_pos()
            buttons_width = _BUTTON_WIDTH * (2 if search_rule else 1)
            size = imgui.get_content_region_avail().x - buttons_width, _ROW_HEIGHT
            imgui.push_id(code)
            if not click_hint:
                imgui.dummy(size)
            elif imgui.selectable("##row", code == chosen, size=size)[0]:
                clicked = code
            if click_hint:
                widgets.tooltip(click_hint)
            imgui.same_line()
            if search_rule:
                _open_button(workspace, code, search_rule)
                imgui.same_line()
            copy_button(workspace, apgcode.with_rule(code, rule_name), _ROW_HEIGHT)
            imgui.pop_id()
            name = names.get(code) or status_text.describe_apgcode(code)
            speed = search_results.ship_speed(code, search_rule) if search_rule else ""
            count, right = f"{counts[code]:,}", left + size[0] - 6
            _draw_row(workspace, code, name, speed, count, left, top, right)
    imgui.pop_style_var()
    return clicked


def _open_button(workspace: Workspace, code: str, rule: Rule) -> None:
    """Draw a button that opens the object whose apgcode is `code`, as a world of its own.

    Leave a gap instead if the apgcode does not spell out the object's cells.
    """
    size = _BUTTON_WIDTH, _ROW_HEIGHT
    if not code.startswith("x"):
        imgui.dummy(size)
        return
    with widgets.tinted(button=None, text=workspace.theme.quiet_text):
        is_pressed = imgui.button(f"{_OPEN_ICON}##open", size)
    widgets.tooltip("Open this object alone")
    if is_pressed:
        workspace.opener.open_object(code, rule)
        workspace.services.mailbox.notify()


def copy_button(workspace: Workspace, text: str, height: float = 0) -> None:
    """Draw a button that copies `text` to the clipboard."""
    with widgets.tinted(button=None, text=workspace.theme.quiet_text):
        is_pressed = imgui.button(f"{_COPY_ICON}##copy", (_BUTTON_WIDTH, height))
    brief = text if len(text) <= 60 else f"{text[:60]}…"
    widgets.tooltip(f"Copy {brief}")
    if is_pressed:
        workspace.services.clipboard.text = text
        workspace.notices.say(f"Copied {brief}")
        workspace.services.mailbox.notify()


def _draw_row(
    workspace: Workspace,
    code: str,
    name: str,
    speed: str,
    count: str,
    left: float,
    top: float,
    right: float,
) -> None:
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    widgets.thumbnail(theme, _thumbnail_of(code), _GROWTH_ICON, left + 2, top + 2, _THUMBNAIL_SIZE)
    left += _THUMBNAIL_SIZE + 11
    before_count = right - paint.width_of(count)
    paint.text(canvas, before_count, top + 15, count, theme.accent)
    name = paint.shortened(name, before_count - left - 8, paint.FONT_SIZE)
    paint.text(canvas, left, top + 15, name, theme.text)
    detail = paint.shortened(f"{speed} · {code}" if speed else code, right - left, paint.SMALL_SIZE)
    paint.text(canvas, left, top + 33, detail, theme.quiet_text, paint.SMALL_SIZE)


@lru_cache(maxsize=1024)
def _thumbnail_of(code: str) -> str:
    """Return an apgcode's thumbnail as text, or "" if the apgcode does not spell out its cells."""
    if not code.startswith("x"):
        return ""
    try:
        return previews.encode_thumbnail(
            formats.read_text(code, formats.ReadContext(code, UNLIMITED))
        )
    except LifescopeError:  # The code may come from a search's file that was edited by hand.
        return ""
