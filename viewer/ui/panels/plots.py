"""The look that all plots share."""

from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import imgui, implot

from lifescope.viewer.document.series import Floats
from lifescope.viewer.view.themes import Theme

_FLAGS = implot.Flags_.canvas_only | implot.Flags_.no_inputs
_LEAST_SPAN = 10


@contextmanager
def frame(name: str, height: float, theme: Theme) -> Iterator[bool]:
    """Gives whether there is a plot to draw in."""
    implot.push_style_color(implot.Col_.frame_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.plot_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.axis_grid, (*theme.grid, 1))
    implot.push_style_var(implot.StyleVar_.plot_padding, (12, 6))
    is_shown = implot.begin_plot(f"##{name}", (-1, height), _FLAGS)
    yield is_shown
    if is_shown:
        implot.end_plot()
    implot.pop_style_var()
    implot.pop_style_color(3)


def set_limits(xs: Floats, low: float, high: float) -> None:
    last = max(xs[-1], xs[0] + _LEAST_SPAN)
    implot.setup_axes_limits(xs[0], last, low, high, imgui.Cond_.always)


def line_style(theme: Theme) -> implot.Spec:
    line = implot.Spec()
    line.line_color = imgui.ImVec4(*theme.accent, 1)
    line.line_weight = 1.6
    return line
