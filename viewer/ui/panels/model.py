"""The Model panel: a slider for each of a simulation's parameters, and a plot of each measure."""

import math

import numpy as np
from imgui_bundle import imgui, implot

from lifescope.engine.models.parameters import Parameter
from lifescope.viewer.document.series import Plot
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.status_text import describe_number
from lifescope.viewer.workspace.workspace import Workspace

_MAX_PLOTTED = 1e300  # Values are clipped to this, so that a plot's range cannot overflow.
_MIN_PLOT_HEIGHT, _MAX_PLOT_HEIGHT, _CAPTION_HEIGHT = 110, 220, 34


def draw(workspace: Workspace) -> None:
    parameters, theme = workspace.active.parameters, workspace.theme
    assert parameters
    imgui.begin_child("model")
    for name, parameter in parameters.ranges.items():
        _draw_slider(name, parameter, parameters.values, theme, workspace.conventions.command_name)
    lines = workspace.report.plots
    room = imgui.get_content_region_avail().y / max(1, len(lines)) - _CAPTION_HEIGHT
    for number, line in enumerate(lines):
        _draw_caption(line.name, float(line.ys[-1]), theme)
        _draw_plot(
            f"measure {number}", line, min(max(room, _MIN_PLOT_HEIGHT), _MAX_PLOT_HEIGHT), theme
        )
    if not (parameters.ranges or parameters.measure_names):
        text = "Give the Simulation parameters to get sliders here, and measures to get plots."
        widgets.paragraph(text, theme.quiet_text)
    imgui.end_child()


def _draw_caption(name: str, value: float, theme: Theme) -> None:
    widgets.paragraph(name, theme.text)
    text = describe_number(value)
    imgui.same_line(imgui.get_content_region_avail().x - paint.width_of(text))
    widgets.paragraph(text, theme.quiet_text)


def _draw_slider(
    name: str, parameter: Parameter, values: dict[str, float], theme: Theme, command_key: str
) -> None:
    """Draw the slider for one of a simulation's parameters, and write any change into `values`."""
    low, high, start = parameter
    _draw_caption(name, values[name], theme)
    imgui.push_id(name)
    imgui.set_next_item_width(-1)
    # The number is in the caption, since the handle would hide it. imgui draws nothing after "##".
    number_format = "##%.7g"
    flags = imgui.SliderFlags_.always_clamp
    is_moved, value = imgui.slider_float("##slider", values[name], low, high, number_format, flags)
    if is_moved:
        if imgui.is_mouse_down(imgui.MouseButton_.left):
            # Keep only as many digits as one pixel can distinguish.
            value = min(max(round(value, 3 - math.floor(math.log10(high - low))), low), high)
        # imgui uses 32-bit floats, which would turn 0.05 into 0.05000000074505806.
        values[name] = round(value) if parameter.is_whole else float(f"{value:.7g}")
    if imgui.is_item_clicked(imgui.MouseButton_.right):
        values[name] = start
    widgets.tooltip(
        f"From {low:g} to {high:g}. {command_key}+click to type a value; "
        f"right-click to reset it to {start:g}"
    )
    imgui.pop_id()


def _draw_plot(name: str, line: Plot, height: float, theme: Theme) -> None:
    values = line.ys.clip(-_MAX_PLOTTED, _MAX_PLOTTED)
    finite = values[np.isfinite(line.ys)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    margin = (high - low) / 15 or abs(high) / 10 or 1
    with widgets.plot_frame(name, height, theme) as is_shown:
        if is_shown:
            widgets.set_plot_limits(line.xs, low - margin, high + margin)
            implot.plot_line("##line", line.xs, values, widgets.plot_line_style(theme))
