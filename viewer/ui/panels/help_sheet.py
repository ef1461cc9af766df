"""The help sheet, which lists the keys of every action that applies to the active tab.

The sheet has as many columns as fit across the window, and scrolls if it is still too tall.
"""

from typing import NamedTuple

from imgui_bundle import imgui

from lifescope.viewer.ui.actions import menus_for
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.workspace import Workspace

ROW_HEIGHT = 23
_HEADING_HEIGHT, _GUTTER, _PAD, _MARGIN = 32, 22, 16, 8
_CAP_HEIGHT, _CAP_PAD, _CAP_GAP, _LABEL_GAP = 20, 5, 4, 8
_MOST_COLUMNS = 4
_FIRST_MENUS = "Time", "View", "Tools", "Explore", "Tabs"  # The other menus follow these.


class _Section(NamedTuple):
    """The part of the help sheet that lists one menu's actions."""

    name: str
    rows: list[tuple[str, list[str]]]
    """The label and the keyboard shortcuts of each command in one section of the help sheet."""


class _Layout(NamedTuple):
    columns: list[list[_Section]]
    column_width: float
    font_size: float

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the help sheet that lists the shortcuts, with its padding."""
        width = len(self.columns) * (self.column_width + _GUTTER) - _GUTTER + 2 * _PAD
        return width, max(map(_height_of, self.columns)) + _PAD


def draw(workspace: Workspace, width: float, height: float) -> None:
    """Dim the window and draw the help sheet. Any click but one on its scroll bar closes it."""
    theme, sections = workspace.theme, _sections(workspace)
    bar, most_height = imgui.get_style().scrollbar_size, height - 2 * _MARGIN
    for font_size in paint.FONT_SIZE, paint.SMALL_SIZE:
        layout = _lay_out(sections, font_size, width - 2 * _MARGIN - bar)
        if layout.size[1] <= most_height:
            break
    size = layout.size[0] + bar * (layout.size[1] > most_height), min(layout.size[1], most_height)
    left, top = (width - size[0]) // 2, (height - size[1]) // 2

    with widgets.fixed_window("help", 0, 0, width, height):
        imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
        widgets.edge_line(0, 0, width, height, paint.packed(theme.outside, 0.7))
        canvas = imgui.get_window_draw_list()
        canvas.push_clip_rect_full_screen()
        paint.rounded_box(canvas, left, top, *size, theme, 10)
        canvas.pop_clip_rect()
        imgui.set_cursor_screen_pos((left, top + 1))
        imgui.push_clip_rect((0, 0), (width, height), False)
        imgui.begin_child("rows", (size[0] - 1, size[1] - 2))
        _draw_columns(layout, theme)
        if distance := _scroll_by_keys(size[1] - 2 * ROW_HEIGHT):
            imgui.set_scroll_y(imgui.get_scroll_y() + distance)
            workspace.services.mailbox.notify()  # imgui scrolls in the next frame.
        imgui.end_child()
        imgui.pop_clip_rect()
    if any(map(imgui.is_mouse_clicked, range(3))) and not imgui.is_any_item_active():
        workspace.shows_help = False


def _sections(workspace: Workspace) -> list[_Section]:
    menus, hints = menus_for(workspace), workspace.conventions.hints
    sections = []
    for name in dict.fromkeys([*_FIRST_MENUS, *menus]):
        actions = (action for group in menus.get(name, ()) for action in group)
        rows = [(one.label_in(workspace).removesuffix("…"), hints(one.keys)) for one in actions]
        # An action is left out if the browser or the system intercepts all of its keys.
        if rows := [(label, keys) for label, keys in rows if keys]:
            sections.append(_Section(name, rows))
    return sections


def _lay_out(sections: list[_Section], font_size: float, width: float) -> _Layout:
    """Lay out the help sheet's `sections` in as many columns as fit in `width`.

    Each section in turn goes to the shortest column.
    """
    widest = max(
        paint.width_of(label, font_size) + _LABEL_GAP + sum(map(_cap_stride, keys))
        for section in sections
        for label, keys in section.rows
    )
    room = width - 2 * _PAD
    count = min(max(1, int((room + _GUTTER) // (widest + _GUTTER))), _MOST_COLUMNS, len(sections))
    columns: list[list[_Section]] = [[] for _ in range(count)]
    for section in sections:
        min(columns, key=_height_of).append(section)
    return _Layout(columns, min(widest, room), font_size)


def _height_of(column: list[_Section]) -> int:
    return sum(_HEADING_HEIGHT + ROW_HEIGHT * len(section.rows) for section in column)


def _draw_columns(layout: _Layout, theme: Theme) -> None:
    canvas, (left, top) = imgui.get_window_draw_list(), imgui.get_cursor_screen_pos()
    for number, column in enumerate(layout.columns):
        x, y = left + _PAD + number * (layout.column_width + _GUTTER), top
        for name, rows in column:
            y += _HEADING_HEIGHT
            paint.text(canvas, x, y - ROW_HEIGHT / 2, name.upper(), theme.accent, paint.SMALL_SIZE)
            for label, keys in rows:
                draw_row(label, keys, x, y, layout.column_width, theme, layout.font_size)
                y += ROW_HEIGHT
    imgui.dummy((0, layout.size[1] - 2))


def _scroll_by_keys(page: float) -> float:
    """Return how many pixels to scroll the help sheet down, if the user has just pressed a key.

    The Up and Down arrows move it by three rows, and Page Up and Page Down by `page` pixels.
    """
    is_pressed, key = imgui.is_key_pressed, imgui.Key
    rows = is_pressed(key.down_arrow) - is_pressed(key.up_arrow)
    return 3 * ROW_HEIGHT * rows + page * (is_pressed(key.page_down) - is_pressed(key.page_up))


def _cap_stride(key: str) -> float:
    """Return the width of a key's keycap, with the gap before it."""
    return max(_CAP_HEIGHT, paint.width_of(key, paint.SMALL_SIZE) + 2 * _CAP_PAD) + _CAP_GAP


def draw_row(
    label: str,
    keys: list[str],
    left: float,
    top: float,
    width: float,
    theme: Theme,
    font_size: float = paint.FONT_SIZE,
) -> None:
    """Draw a command's label at the left of a row, and its shortcuts as keycaps at the right."""
    canvas, middle, right = imgui.get_window_draw_list(), top + ROW_HEIGHT / 2, left + width
    for key in reversed(keys):
        cap = _cap_stride(key) - _CAP_GAP
        paint.rounded_box(canvas, right - cap, top + 2, cap, _CAP_HEIGHT, theme, 5)
        start = right - (cap + paint.width_of(key, paint.SMALL_SIZE)) / 2
        paint.text(canvas, start, middle, key, theme.text, paint.SMALL_SIZE)
        right -= cap + _CAP_GAP
    label = paint.shortened(label, right - left, font_size)
    paint.text(canvas, left, middle, label, theme.text, font_size)
