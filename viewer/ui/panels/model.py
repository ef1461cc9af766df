"""The Model panel: a slider for each of a simulation's parameters, and a plot of each measure."""

import math

from imgui_bundle import imgui

from lifescope.engine.models.parameters import Parameter
from lifescope.viewer.ui.panels import measures, widgets
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.status_text import describe_number
from lifescope.viewer.workspace.workspace import Workspace


def draw(workspace: Workspace) -> None:
    parameters, theme = workspace.active.parameters, workspace.theme
    assert parameters
    imgui.begin_child("model")
    for name, parameter in parameters.ranges.items():
        _draw_slider(name, parameter, parameters.values, theme, workspace.conventions.command_name)
    measures.draw(workspace.report, theme, imgui.get_content_region_avail().y)
    if not (parameters.ranges or parameters.measure_names):
        text = "Give the Simulation parameters to get sliders here, and measures to get plots."
        widgets.paragraph(text, theme.quiet_text)
    imgui.end_child()


def _draw_slider(
    name: str, parameter: Parameter, values: dict[str, float], theme: Theme, command_key: str
) -> None:
    """Draw the slider for one of a simulation's parameters, and write any change into `values`."""
    low, high, start = parameter
    widgets.caption(name, describe_number(values[name]), theme)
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
