"""The table of actions, over the dimmed window."""

from imgui_bundle import imgui

from lifescope.viewer.ui.actions import MENUS
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.host import KeyConventions

_COLUMNS = ("Time", "Tabs", "Help"), ("View", "Explore"), ("Edit", "Tools"), ("Arrange", "File")
_COLUMN, _GUTTER, _PAD, _ROW, _HEADING = 276, 28, 24, 25, 32


def draw(theme: Theme, conventions: KeyConventions, width: float, height: float) -> None:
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
                keys = conventions.hints(action.keys)
                _draw_action(canvas, action.label, keys, x, y + zoom * _ROW / 2, zoom, theme)
                y += zoom * _ROW


def _draw_action(
    canvas: imgui.ImDrawList,
    label: str,
    keys: list[str],
    left: float,
    middle: float,
    zoom: float,
    theme: Theme,
) -> None:
    paint.text(canvas, left, middle, label.removesuffix("…"), theme.text, zoom * paint.FONT_SIZE)
    right, size = left + zoom * _COLUMN, min(13, zoom * 17)
    for name in reversed(keys):
        text_width = paint.width_of(name, size)
        cap = max(21 * zoom, text_width + 12 * zoom)
        paint.card(canvas, right - cap, middle - 10 * zoom, cap, 21 * zoom, theme, 5 * zoom)
        paint.text(canvas, right - (cap + text_width) / 2, middle, name, theme.text, size)
        right -= cap + 4 * zoom
