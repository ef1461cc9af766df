"""The table of actions, over the dimmed cells."""

import sys
from itertools import groupby

from imgui_bundle import imgui

from lifescope.viewer.actions import ACTIONS, Action
from lifescope.viewer.model.themes import Theme
from lifescope.viewer.panels import paint

_COLUMN, _GUTTER, _PAD, _ROW, _HEADING = 296, 44, 30, 28, 38


def draw(theme: Theme, width: float, height: float) -> None:
    groups = [
        (name, list(actions)) for name, actions in groupby(ACTIONS, lambda action: action.group)
    ]
    columns = groups[::2], groups[1::2]
    tallest = max(
        sum(_HEADING + _ROW * len(actions) for _, actions in column) for column in columns
    )
    wide, tall = 2 * (_COLUMN + _PAD) + _GUTTER, tallest + 1.3 * _PAD
    # In a small window the whole card shrinks.
    zoom = min(1, (width - 16) / wide, (height - 16) / tall)
    left, top = (width - zoom * wide) / 2, (height - zoom * tall) / 2

    dim = paint.packed(theme.outside, 0.8)
    imgui.get_foreground_draw_list().add_rect_filled((0, 0), (width, height), dim)
    paint.card(left, top, zoom * wide, zoom * tall, theme, 12)
    for number, column in enumerate(columns):
        x, y = left + zoom * (_PAD + number * (_COLUMN + _GUTTER)), top + zoom * _PAD / 2
        for name, actions in column:
            paint.text(x, y + zoom * (_HEADING - _ROW / 2), name.upper(), theme.accent, zoom * 13)
            y += zoom * _HEADING
            for action in actions:
                _draw_action(action, x, y + zoom * _ROW / 2, zoom, theme)
                y += zoom * _ROW


def _draw_action(action: Action, left: float, middle: float, zoom: float, theme: Theme) -> None:
    paint.text(left, middle, action.label, theme.text, zoom * paint.FONT_SIZE)
    right, size = left + zoom * _COLUMN, zoom * 14
    for key in reversed(action.keys):
        name = key.replace("Ctrl", "Cmd") if sys.platform == "darwin" else key
        text_width = paint.width_of(name, size)
        cap = max(22 * zoom, text_width + 14 * zoom)
        paint.card(right - cap, middle - 11 * zoom, cap, 22 * zoom, theme, 5 * zoom)
        paint.text(right - (cap + text_width) / 2, middle, name, theme.text, size)
        right -= cap + 5 * zoom
