"""The toolbar button that chooses the layer, value and brush size for painting on a model."""

import math

from imgui_bundle import imgui

from lifescope.viewer.document.painter import BRUSH_WIDTHS, Painter
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.colour_parsing import Rgba
from lifescope.viewer.view.legends import ColourBar, ShownLayer, Swatches
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace import status_text

_HEIGHT, _SWATCH_SIDE, _PADDING = 27, 14, 8
_LABEL_WIDTH, _FIELD_WIDTH = 66, 170
_MOST_ROWS = 8  # A longer list of classes scrolls.
_ARROW = "\uf0d7"


def draw(painter: Painter, layers: tuple[ShownLayer, ...], theme: Theme, width: float) -> None:
    """Draw a button that shows the value to paint on a model, and its pop-up of brush settings."""
    layer, canvas = layers[painter.layer], imgui.get_window_draw_list()
    if imgui.button("##pen", (width, _HEIGHT)):
        imgui.open_popup("pen")
    (left, top), words = imgui.get_item_rect_min(), status_text.describe_pen(painter, layers)
    middle, arrow = top + _HEIGHT / 2, left + width - _PADDING - 8
    widgets.tooltip(f"The pen paints {words}. Click to choose the layer, value and brush size")
    x = left + _PADDING
    if colour := _colour_of(painter.pen, layer):
        paint.swatch(canvas, x, middle, _SWATCH_SIDE, colour, theme)
        x += _SWATCH_SIDE + 6
    paint.text(
        canvas, x, middle, paint.shortened(words, arrow - x - 2, paint.FONT_SIZE), theme.text
    )
    paint.text(canvas, arrow, middle, _ARROW, theme.quiet_text)
    imgui.set_next_window_pos((min(left, imgui.get_io().display_size.x - 260), top + _HEIGHT + 4))
    if imgui.begin_popup("pen"):
        imgui.push_item_width(_FIELD_WIDTH)
        # Changing any of the pen's settings also selects the Draw tool.
        if _draw_layer(painter, layers) | _draw_value(painter, layer, theme) | _draw_size(painter):
            painter.tool = Tool.DRAW
        imgui.pop_item_width()
        imgui.end_popup()


def _colour_of(value: object, layer: ShownLayer) -> Rgba | None:
    """Return the colour in which a layer shows `value`, or None if its legend does not say."""
    legend = layer.legend
    if isinstance(legend, Swatches):
        return next((one.colour for one in legend.swatches if one.code == value), None)
    if isinstance(legend, ColourBar) and isinstance(value, int | float):
        position = legend.position_of(min(max(value, legend.limits.low), legend.limits.high))
        return legend.colours[min(int(position * len(legend.colours)), len(legend.colours) - 1)]
    return None


def _label(text: str) -> None:
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(text)
    imgui.same_line(_LABEL_WIDTH)


def _draw_layer(painter: Painter, layers: tuple[ShownLayer, ...]) -> bool:
    """Draw a drop-down list of the model's layers to paint on; return whether one was picked.

    Nothing is drawn for a model with one layer.
    """
    if len(layers) == 1:
        return False
    _label("Layer")
    numbers = painter.paintable
    names = [layers[number].name for number in numbers]
    chosen = widgets.drop_down("layer", names, layers[painter.layer].name)
    if chosen is not None:
        painter.layer = numbers[chosen]
    return chosen is not None


def _draw_value(painter: Painter, layer: ShownLayer, theme: Theme) -> bool:
    """Draw an input box for the value to paint on a model's layer; return whether it changed.

    If the layer has *classes* (named categories, such as "burnt"), they are listed to pick from.
    """
    pen = painter.pen
    if layer.legend is None or isinstance(pen, list):
        _label("Colour")
        imgui.text_disabled("Pick one with F3")
        return False
    _label("Value")
    with widgets.outlined():
        is_changed, value = imgui.input_double("##value", pen, format="%.7g")
    widgets.tooltip("Press F3 and click a cell to pick its value")
    if is_changed and math.isfinite(value):
        painter.pen = value
    if isinstance(layer.legend, Swatches) and (swatches := layer.legend.swatches):
        imgui.set_cursor_pos_x(_LABEL_WIDTH)
        rows = min(len(swatches), _MOST_ROWS) * imgui.get_text_line_height_with_spacing()
        imgui.begin_child("classes", (_FIELD_WIDTH, rows))
        imgui.set_cursor_pos_y(4)
        for number, (code, label, colour) in enumerate(swatches):
            if imgui.selectable(f"##{number}", code == pen)[0]:
                painter.pen, is_changed = code, True
            (left, top), canvas = imgui.get_item_rect_min(), imgui.get_window_draw_list()
            middle = (top + imgui.get_item_rect_max().y) / 2
            paint.swatch(canvas, left + 12, middle, _SWATCH_SIDE, colour, theme)
            name = paint.shortened(label, _FIELD_WIDTH - 42, paint.FONT_SIZE)
            paint.text(canvas, left + 20 + _SWATCH_SIDE, middle, name, theme.text)
        imgui.end_child()
    return is_changed


def _draw_size(painter: Painter) -> bool:
    _label("Brush")
    names = list(map(_describe_width, BRUSH_WIDTHS))
    chosen = widgets.drop_down("brush", names, _describe_width(painter.brush_width))
    if chosen is not None:
        painter.brush_width = BRUSH_WIDTHS[chosen]
    return chosen is not None


def _describe_width(cells: int | None) -> str:
    return f"{status_text.count_with_noun(cells, 'cell')} wide" if cells else "to suit the zoom"
