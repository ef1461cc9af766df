"""The Model panel's plots of a model's *measures*: numbers computed from each generation.

A plot with several lines has a key that names them.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import groupby

import numpy as np
from imgui_bundle import imgui, implot

from lifescope.viewer.document.report import Report
from lifescope.viewer.document.series import Plot
from lifescope.viewer.ui import plot_axes
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.ui.panels.paint import SMALL_SIZE
from lifescope.viewer.view import contrast
from lifescope.viewer.view.colour_parsing import Rgba
from lifescope.viewer.view.legends import Swatches
from lifescope.viewer.view.limits import widest
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.status_text import describe_number

_MIN_HEIGHT, _MAX_HEIGHT = 120, 260
_TICK_GAP, _TICK_HEIGHT = 26, 26  # The gap between x labels, and the room for each y label.
_Y_LABELS = 40  # The usual width of the labels at a plot's left.
_DASH_WIDTH, _KEY_GAP, _DOT_RADIUS = 14, 14, 3.5


def draw(report: Report, theme: Theme, room: float) -> None:
    """Plot each of a model's measures (numbers computed from its state) against generation.

    The plots share a height of `room`, unless they would then be too small.
    """
    groups = [(name, list(lines)) for name, lines in groupby(report.plots, lambda one: one.group)]
    is_aligned = implot.begin_aligned_plots("measures")
    for number, (name, lines) in enumerate(groups):
        top = imgui.get_cursor_pos_y()
        colours = line_colours(_class_colours(lines, report), theme)
        if [line.name for line in lines] == [name]:
            widgets.caption(name, _last_value(lines[0]), theme)
        else:
            widgets.paragraph(name, theme.text)
            _draw_key(lines, colours, theme)
        height = room / len(groups) - (imgui.get_cursor_pos_y() - top) - 8
        height = min(max(height, _MIN_HEIGHT), _MAX_HEIGHT)
        imgui.push_font(None, SMALL_SIZE)
        with widgets.plot_frame(f"measure {number}", height, theme) as is_shown:
            if is_shown:
                _draw_lines(lines, colours, report, height, number == len(groups) - 1)
        imgui.pop_font()
    if is_aligned:
        implot.end_aligned_plots()


def _last_value(line: Plot) -> str:
    return describe_number(float(line.ys[-1]), separator=",")


def _class_colours(lines: Sequence[Plot], report: Report) -> tuple[Rgba | None, ...]:
    """Return the colour of the category that each plotted line is named after, or else None.

    The categories, such as "burnt", are those in the legends of the model's layers.
    """
    legends = [one.legend for one in report.layers if isinstance(one.legend, Swatches)]
    known = {one.label.casefold(): one.colour for legend in legends for one in legend.swatches}
    return tuple(known.get(line.name.casefold()) for line in lines)


@lru_cache(maxsize=32)
def line_colours(classes: tuple[Rgba | None, ...], theme: Theme) -> list[Colour]:
    """Return a different colour for each plotted line, which contrasts with the panel's background.

    A line may be named after a category in a layer's legend, such as "burnt". `classes` holds that
    category's colour for each such line, and None for the others.
    """
    background = np.array(theme.outside)
    own = {classes.index(colour): colour for colour in classes if colour}
    taken = contrast.apart_from(np.reshape([*own.values()], (-1, 4))[:, :3] / 255, background)
    others = contrast.well_separated(
        len(classes) + len(own) + 1, background, np.array(theme.accent)
    )
    # The second colour in `others` is a blue that looks too like the theme's accent.
    spare = np.vstack([theme.accent, np.delete(others, 1, axis=0)])
    for colour in taken:
        spare = np.delete(spare, np.square(spare - colour).sum(axis=1).argmin(), axis=0)
    by_line, unused = dict(zip(own, taken.tolist(), strict=True)), iter(spare.tolist())
    colours = (by_line.get(number) or next(unused) for number in range(len(classes)))
    return [(red, green, blue) for red, green, blue in colours]


def _draw_key(lines: Sequence[Plot], colours: Sequence[Colour], theme: Theme) -> None:
    """Draw a plot's key: each line's colour, name and last value, in as many columns as fit."""
    room, canvas = imgui.get_content_region_avail().x, imgui.get_window_draw_list()
    left, top = imgui.get_cursor_screen_pos()
    # The columns allow for a long number, so that they do not change as the values do.
    needed = max(paint.width_of(line.name, SMALL_SIZE) for line in lines) + _DASH_WIDTH + 78
    columns = int(max(1, min(len(lines), (room + _KEY_GAP) // needed)))
    width, row_height = (room + _KEY_GAP) / columns, SMALL_SIZE + 5
    for number, (line, colour) in enumerate(zip(lines, colours, strict=True)):
        row, column = divmod(number, columns)
        x: float = round(left + column * width)
        y = round(top + row * row_height + SMALL_SIZE / 2)
        canvas.add_rect_filled((x, y - 1), (x + _DASH_WIDTH, y + 2), paint.packed(colour), 1)
        x, value = x + _DASH_WIDTH + 5, _last_value(line)
        free = width - _DASH_WIDTH - _KEY_GAP - paint.width_of(value, SMALL_SIZE)
        name = paint.shortened(line.name, free, SMALL_SIZE)
        paint.text(canvas, x, y, name, theme.text, SMALL_SIZE)
        x += paint.width_of(name, SMALL_SIZE) + 6
        paint.text(canvas, x, y, value, theme.quiet_text, SMALL_SIZE)
    imgui.dummy((room, -(-len(lines) // columns) * row_height - 8))


def _draw_lines(
    lines: Sequence[Plot], colours: Sequence[Colour], report: Report, height: float, is_last: bool
) -> None:
    """Draw the axes and lines of one plot in the Model panel.

    The x axis is titled "generation" only if `is_last` says that this is the bottom plot.
    """
    widest_label = paint.width_of(f"{lines[0].xs[-1]:,.0f}", SMALL_SIZE)
    across = max(2, int((imgui.get_window_width() - _Y_LABELS) // (widest_label + _TICK_GAP)))
    x_axis = plot_axes.generation_axis(lines[0].xs, across)
    is_float32 = any(layer.dtype == np.float32 for layer in report.layers)
    cells = reduce(widest, (layer.seen for layer in report.layers))
    most_ticks, count = (
        int(height - 30) // _TICK_HEIGHT,
        report.topology.width * report.topology.height,
    )
    y_axis = plot_axes.value_axis(lines, most_ticks, is_float32, cells, count)
    implot.setup_axes("generation" if is_last else "", "")
    implot.setup_axes_limits(*x_axis[:2], *y_axis[:2], imgui.Cond_.always)
    for name, axis in (implot.ImAxis_.x1, x_axis), (implot.ImAxis_.y1, y_axis):
        implot.setup_axis_ticks(name, list(axis.ticks), list(axis.ticks.values()))
    for line, colour in zip(lines, colours, strict=True):
        values = line.ys.clip(-plot_axes.LARGEST, plot_axes.LARGEST)
        implot.plot_line("##line", line.xs, values, widgets.plot_line_style(colour))
        if len(values) == 1 and np.isfinite(line.ys[0]):  # A line of one point has no length.
            centre = implot.plot_to_pixels(float(line.xs[0]), float(values[0]))
            canvas = imgui.get_window_draw_list()
            canvas.add_circle_filled(centre, _DOT_RADIUS, paint.packed(colour))
