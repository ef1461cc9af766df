"""The plot of the population over time."""

import numpy as np
from imgui_bundle import imgui, implot

from lifescope.engine.errors import describe_count
from lifescope.viewer.document.population_log import Plot
from lifescope.viewer.panels import widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.workspace import Workspace

_FLAGS = implot.Flags_.canvas_only | implot.Flags_.no_inputs
_LEAST_SPAN = 10


def draw(workspace: Workspace) -> None:
    theme, plot = workspace.theme, workspace.report.plot
    if plot is None:
        return  # The worker has only just been asked for it.
    implot.push_style_color(implot.Col_.frame_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.plot_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.axis_grid, (*theme.grid, 1))
    implot.push_style_var(implot.StyleVar_.plot_padding, (0, 6))
    height = min(280, imgui.get_content_region_avail().y - 50)
    if implot.begin_plot("##population", (-1, height), _FLAGS):
        _draw_plot(plot, theme)
        implot.end_plot()
    implot.pop_style_var()
    implot.pop_style_color(3)

    now, least, most = map(describe_count, (workspace.report.population, plot.least, plot.most))
    seen = "" if plot.is_complete else " seen"
    widgets.paragraph(f"Now {now} · least{seen} {least} · most{seen} {most}", theme.quiet_text)
    if len(plot.gaps):
        widgets.paragraph("The shaded generations were not counted.", theme.quiet_text)


def _draw_plot(plot: Plot, theme: Theme) -> None:
    first, last = plot.xs[0], plot.xs[-1]
    top = 1.1 * np.nanmax(plot.ys) + 1
    label = f"generations after {describe_count(plot.origin)}" if plot.origin else "generation"
    implot.setup_axes(label, "")
    implot.setup_axes_limits(first, max(last, first + _LEAST_SPAN), 0, top, imgui.Cond_.always)
    line, shade, dots = implot.Spec(), implot.Spec(), implot.Spec()
    line.line_color = dots.line_color = dots.fill_color = imgui.ImVec4(*theme.accent, 1)
    line.line_weight = 1.6
    shade.fill_color = imgui.ImVec4(*theme.grid, 0.45)
    for gap in plot.gaps:
        xs, ys = np.ascontiguousarray(gap.T)
        implot.plot_shaded("##gap", xs, np.zeros(2), np.full(2, top), shade)
        implot.plot_scatter("##ends", xs, ys, dots)
    implot.plot_line("##line", plot.xs, plot.ys, line)
