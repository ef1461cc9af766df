"""The Model panel: a model's layers, parameters and seed, and plots of its measured values."""

import math

from imgui_bundle import imgui

from lifescope.engine.models.parameters import Checkbox, Choice, Slider
from lifescope.engine.system import numbers
from lifescope.engine.system.errors import OptionError
from lifescope.viewer.document.model_parts import ArrayView, Parameters
from lifescope.viewer.ui.actions import ACTIONS
from lifescope.viewer.ui.panels import measures, paint, widgets
from lifescope.viewer.view.legends import ShownLayer
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Workspace

_OVERHANG = 6  # The pixels by which the scrolling area extends into each margin of the panel.
_OPACITY_WIDTH, _PERCENT_WIDTH = 84, 38
_SAVE = "Save the measures as CSV…"


def draw(workspace: Workspace) -> None:
    document, report, theme = workspace.active, workspace.report, workspace.theme
    parameters, array_view = document.parameters, document.array_view
    assert parameters and array_view
    _begin_scrolling()
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (7, 3))
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (8, 5))
    for number in report.stacked:
        # Only a model's sole layer can lack a name. Hiding it would show nothing, so it has no row.
        if report.layers[number].name:
            imgui.push_id(number)
            _draw_layer(workspace, array_view, number, report.layers[number])
            imgui.pop_id()
    if parameters.ranges or parameters.uses_rng:
        _divide()
    for number, name in enumerate(parameters.ranges):
        imgui.push_id(f"parameter {number}")
        _draw_parameter(workspace, parameters, name)
        imgui.pop_id()
    if parameters.uses_rng:
        _draw_seed(workspace, parameters)
    if parameters.measure_names:
        _divide()
        room = imgui.get_content_region_avail().y - imgui.get_frame_height_with_spacing()
        measures.draw(report, theme, room)
        if imgui.button("Save as CSV…"):
            ACTIONS[_SAVE].perform(workspace)
        widgets.tooltip(ACTIONS[_SAVE].tooltip(workspace))
    if not (parameters.ranges or parameters.measure_names or report.frames):
        text = "Give the Simulation parameters to get sliders here, and measures to get plots."
        widgets.paragraph(text, theme.quiet_text)
    imgui.pop_style_var(2)
    imgui.end_child()


def _begin_scrolling() -> None:
    """Open a child window that extends into the panel's margins, to make room for a scroll bar."""
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() - _OVERHANG)
    imgui.push_style_var(imgui.StyleVar_.window_padding, (_OVERHANG, 0))
    width = imgui.get_content_region_avail().x + _OVERHANG
    imgui.begin_child("model", (width, 0), imgui.ChildFlags_.always_use_window_padding)
    imgui.pop_style_var()


def _divide() -> None:
    """Draw a line across the panel, unless there is nothing above it."""
    if imgui.get_cursor_pos_y():
        imgui.spacing()
        imgui.separator()
        imgui.spacing()


def _draw_layer(
    workspace: Workspace, array_view: ArrayView, number: int, layer: ShownLayer
) -> None:
    """Draw a layer's row: the checkbox that shows it, its name, and the slider for its opacity."""
    # Visibility and opacity are read from the `Document`, as a slow step delays its `Report`.
    change = workspace.active.colours.change_to(number)
    opacity = layer.opacity if change.opacity is None else change.opacity
    width = imgui.get_content_region_avail().x
    slider = min(_OPACITY_WIDTH, width // 4)
    left = width - slider - _PERCENT_WIDTH - 8
    name = paint.shortened(layer.name, left - 34, paint.FONT_SIZE)
    is_switched, is_visible = widgets.checkbox(
        f"{widgets.as_label(name)}###shown", change.is_visible
    )
    widgets.tooltip(f"Show or hide {layer.name}")
    if is_switched:
        array_view.set_visible(is_visible, number)
    imgui.same_line(left)
    imgui.set_next_item_width(slider)
    imgui.push_style_var_y(imgui.StyleVar_.frame_padding, 1)  # This matches the checkbox.
    is_moved, percent = widgets.slim_slider("opacity", round(100 * opacity), 100, workspace.theme)
    imgui.pop_style_var()
    widgets.tooltip("Opacity")
    if is_moved:
        array_view.set_opacity(percent / 100, number)
    imgui.same_line()
    widgets.caption("", f"{percent}%", workspace.theme)


def _draw_parameter(workspace: Workspace, parameters: Parameters, name: str) -> None:
    """Draw the control for a model's parameter `name`, and store any change in `parameters`."""
    parameter, values, theme = parameters.ranges[name], parameters.values, workspace.theme
    if isinstance(parameter, Checkbox):
        is_changed, value = widgets.checkbox(f"{widgets.as_label(name)}###on", bool(values[name]))
        if is_changed:
            values[name] = value
    elif isinstance(parameter, Choice):
        _draw_name_before_field(workspace, name)
        chosen = widgets.drop_down("choice", parameter.options, str(values[name]))
        if chosen is not None:
            values[name] = parameter.options[chosen]
    else:
        widgets.caption(name, status_text.describe_number(values[name], digits=9), theme)
        _draw_slider(workspace, parameters, name, parameter)
    if imgui.is_item_clicked(imgui.MouseButton_.right):
        values[name] = parameter.start
    _draw_note(workspace, *status_text.reset_note(parameters, name))
    imgui.spacing()


def _draw_name_before_field(workspace: Workspace, name: str) -> None:
    """Draw a parameter's name in the left half of a panel's row, leaving the rest to its widget."""
    middle = imgui.get_content_region_avail().x // 2 - 20
    imgui.align_text_to_frame_padding()
    widgets.paragraph(paint.shortened(name, middle - 8, paint.FONT_SIZE), workspace.theme.text)
    imgui.same_line(middle)
    imgui.set_next_item_width(-1)


def _draw_note(workspace: Workspace, text: str, is_highlighted: bool) -> None:
    if text:
        theme = workspace.theme
        imgui.push_font(None, paint.SMALL_SIZE)
        widgets.paragraph(text, theme.accent if is_highlighted else theme.quiet_text)
        imgui.pop_font()


def _draw_slider(workspace: Workspace, parameters: Parameters, name: str, slider: Slider) -> None:
    (low, high, start), values = slider, parameters.values
    imgui.set_next_item_width(-1)
    # The number is in the caption, since the track would hide it. imgui draws nothing after "##".
    number_format = "##%.7g"
    flags = imgui.SliderFlags_.always_clamp
    is_typing = imgui.internal.temp_input_is_active(imgui.get_id("##slider"))
    with widgets.outlined() if is_typing else widgets.hidden_slider():
        is_moved, value = imgui.slider_float(
            "##slider", float(values[name]), low, high, number_format, flags
        )
    if not is_typing:
        widgets.slider_track(min(max((value - low) / (high - low), 0), 1), workspace.theme)
    if is_moved:
        if imgui.is_mouse_down(imgui.MouseButton_.left):
            # Keep only as many digits as one pixel can distinguish.
            value = min(max(round(value, 3 - math.floor(math.log10(high - low))), low), high)
        # imgui uses 32-bit floats, which would turn 0.05 into 0.05000000074505806.
        values[name] = round(value) if slider.is_whole else float(f"{value:.7g}")
    widgets.tooltip(
        f"From {low:g} to {high:g}. {workspace.conventions.command_name}+click to type a value; "
        f"right-click to reset it to {start:g}"
    )


def _draw_seed(workspace: Workspace, parameters: Parameters) -> None:
    _draw_name_before_field(workspace, "seed")
    flags = imgui.InputTextFlags_.auto_select_all
    with widgets.outlined():
        _, text = imgui.input_text("##seed", str(parameters.seed), flags)
    if imgui.is_item_deactivated_after_edit():
        try:
            parameters.seed = numbers.count(text)
        except OptionError as error:
            workspace.notices.fail(f"the seed is unchanged: {error}")
        else:
            workspace.notices.say("Press R to start a new run with this seed", 4)
    widgets.tooltip("The same seed gives the same run. Type another, and press R to start again")
