"""The table of actions, over the dimmed window."""

from imgui_bundle import imgui

from lifescope.viewer.actions import MENUS, Action
from lifescope.viewer.panels import paint, widgets
from lifescope.viewer.view.themes import Theme

_COLUMNS = ("Time", "View"), ("Edit", "Explore"), ("File", "Tools", "Help")
_COLUMN, _GUTTER, _PAD, _ROW, _HEADING = 262, 30, 24, 25, 32


def draw(theme: Theme, width: float, height: float) -> None:
    columns = [[(name, sum(MENUS[name], ())) for name in names] for names in _COLUMNS]
    tallest = max(sum(_HEADING + _ROW * len(actions) for _, actions in one) for one in columns)
    wide, tall = len(columns) * (_COLUMN + _GUTTER) - _GUTTER + 2 * _PAD, tallest + 1.3 * _PAD
    # In a small window the whole card shrinks.
    zoom = min(1, (width - 12) / wide, (height - 12) / tall)
    left, top = (width - zoom * wide) / 2, (height - zoom * tall) / 2

    canvas = imgui.get_foreground_draw_list()
    canvas.add_rect_filled((0, 0), (width, height), paint.packed(theme.outside, 0.7))
    paint.card(canvas, left, top, zoom * wide, zoom * tall, theme, 12)
    for number, column in enumerate(columns):
        x, y = left + zoom * (_PAD + number * (_COLUMN + _GUTTER)), top + zoom * _PAD / 2
        for name, actions in column:
            paint.text(
                canvas, x, y + zoom * (_HEADING - _ROW / 2), name.upper(), theme.accent, zoom * 13
            )
            y += zoom * _HEADING
            for action in actions:
                _draw_action(canvas, action, x, y + zoom * _ROW / 2, zoom, theme)
                y += zoom * _ROW


def _draw_action(
    canvas: imgui.ImDrawList, action: Action, left: float, middle: float, zoom: float, theme: Theme
) -> None:
    paint.text(
        canvas, left, middle, action.label.removesuffix("…"), theme.text, zoom * paint.FONT_SIZE
    )
    right, size = left + zoom * _COLUMN, zoom * 13
    for name in map(widgets.key_name, reversed(action.keys)):
        text_width = paint.width_of(name, size)
        cap = max(21 * zoom, text_width + 12 * zoom)
        paint.card(canvas, right - cap, middle - 10 * zoom, cap, 21 * zoom, theme, 5 * zoom)
        paint.text(canvas, right - (cap + text_width) / 2, middle, name, theme.text, size)
        right -= cap + 4 * zoom
