"""The population plot, the pattern's comments, and what it is."""

import numpy as np
from imgui_bundle import imgui, implot

from lifescope.engine.errors import describe_count
from lifescope.viewer.panels import widgets
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.workspace import Model

_MOST_PLOTTED = 10**300
_MOST_COMMENTS = 2000


def draw_population(model: Model) -> None:
    theme, points = model.theme, model.insight.populations
    first, counts = points[0][0], [count for _, count in points]
    # Far out, neighbouring generations would be the same float.
    origin = first if first > 2**40 else 0
    xs = np.array([min(generation - origin, _MOST_PLOTTED) for generation, _ in points], float)
    ys = np.array([min(count, _MOST_PLOTTED) for count in counts], float)
    implot.push_style_color(implot.Col_.frame_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.plot_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.axis_grid, (*theme.grid, 1))
    implot.push_style_var(implot.StyleVar_.plot_padding, (0, 6))
    height = min(280, imgui.get_content_region_avail().y - 50)
    if implot.begin_plot(
        "##population", (-1, height), implot.Flags_.canvas_only | implot.Flags_.no_inputs
    ):
        implot.setup_axes(
            f"generations after {describe_count(origin)}" if origin else "generation", ""
        )
        implot.setup_axes_limits(
            xs[0], max(xs[-1], xs[0] + 10), 0, 1.1 * ys.max() + 1, imgui.Cond_.always
        )
        spec = implot.Spec()
        spec.line_color, spec.line_weight = imgui.ImVec4(*theme.accent, 1), 1.6
        implot.plot_line("##line", xs, ys, spec)
        implot.end_plot()
    implot.pop_style_var()
    implot.pop_style_color(3)
    now, least, most = (describe_count(count) for count in (counts[-1], min(counts), max(counts)))
    widgets.paragraph(f"Now {now} · least {least} · most {most}", theme.quiet_text)


def draw_comments(model: Model) -> None:
    notes, theme = model.report.notes, model.theme
    imgui.begin_child("comments")
    widgets.paragraph(notes.name or model.report.name, theme.text)
    if notes.author:
        widgets.paragraph(notes.author, theme.quiet_text)
    imgui.separator()
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (0, 3))
    for line in status_text.paragraphs(notes.all_comments[:_MOST_COMMENTS]):
        widgets.paragraph(line, theme.text)
    imgui.pop_style_var()
    if not notes.all_comments:
        widgets.paragraph("This pattern has no comments.", theme.quiet_text)
    imgui.end_child()


def draw_identity(model: Model) -> None:
    for number, part in enumerate(model.insight.identity.split(" · ")):
        widgets.paragraph(
            part if number else part.capitalize(),
            model.theme.quiet_text if number else model.theme.text,
        )
    if imgui.button("Identify again"):
        model.identify()
