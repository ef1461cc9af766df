"""Small widgets and helpers that several panels use. Positions are in logical pixels."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from imgui_bundle import imgui, implot

from lifescope.engine.system.errors import printable
from lifescope.viewer.ui.panels import paint
from lifescope.viewer.ui.panels.style import mixed
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.library import previews

_Col, _Flags = imgui.Col_, imgui.WindowFlags_
_FIXED = (
    _Flags.no_decoration
    | _Flags.no_move
    | _Flags.no_saved_settings
    | _Flags.no_nav
    | _Flags.no_focus_on_appearing
)


@contextmanager
def fixed_window(
    name: str,
    x: float,
    y: float,
    width: float,
    height: float,
    flags: int = 0,
    scrolls: bool = False,
) -> Iterator[None]:
    """Open an imgui window that has a fixed position and size, and no title or background."""
    imgui.set_next_window_pos((x, y))
    imgui.set_next_window_size((width, height))
    # The canvas is already cleared to the panels' colour, and filling it again is slow with no GPU.
    flags |= _FIXED | _Flags.no_background
    flags |= _Flags.always_vertical_scrollbar if scrolls else _Flags.no_scroll_with_mouse
    imgui.begin(name, flags=flags)
    try:
        yield
    finally:
        imgui.end()


@contextmanager
def tinted(**colours: Colour | None) -> Iterator[None]:
    """Change some of imgui's colours within a `with` block.

    Each keyword is the name of a member of `imgui.Col_`, and None makes that colour transparent.
    """
    for name, colour in colours.items():
        imgui.push_style_color(getattr(imgui.Col_, name), (*colour, 1) if colour else (0, 0, 0, 0))
    try:
        yield
    finally:
        imgui.pop_style_color(len(colours))


def paragraph(text: str, colour: Colour) -> None:
    """Draw text that wraps at the edge of the window."""
    with tinted(text=colour):
        imgui.push_text_wrap_pos(0)
        imgui.text_unformatted(printable(text))
        imgui.pop_text_wrap_pos()


def caption(name: str, value: str, theme: Theme) -> None:
    """Draw one row of text in a panel, with `name` aligned left and `value` aligned right."""
    right = imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - paint.width_of(value)
    paragraph(paint.shortened(name, right - 8, paint.FONT_SIZE), theme.text)
    imgui.same_line(right)
    with tinted(text=theme.quiet_text):
        imgui.text_unformatted(value)


@contextmanager
def outlined() -> Iterator[None]:
    """Outline the fields and checkboxes in a `with` block, so that they differ from buttons."""
    quiet, inside = (
        (colour.x, colour.y, colour.z)
        for colour in map(imgui.get_style_color_vec4, (_Col.text_disabled, _Col.frame_bg))
    )
    imgui.push_style_var(imgui.StyleVar_.frame_border_size, 1)
    try:
        # A field's hint is paler than other quiet text, so that it is not taken for a value.
        with tinted(border=mixed(quiet, inside, 0.35), text_disabled=mixed(quiet, inside, 0.2)):
            yield
    finally:
        imgui.pop_style_var()


@contextmanager
def _small_box() -> Iterator[None]:
    """Make the next checkbox or radio button outlined, and little taller than its label."""
    imgui.push_style_var_y(imgui.StyleVar_.frame_padding, 1)
    imgui.push_style_var(imgui.StyleVar_.frame_rounding, 3)
    imgui.push_style_var_x(imgui.StyleVar_.item_inner_spacing, 7)
    try:
        with outlined():
            yield
    finally:
        imgui.pop_style_var(3)


def checkbox(label: str, is_ticked: bool) -> tuple[bool, bool]:
    """Draw a checkbox, and return whether it was clicked, and whether it is ticked."""
    with _small_box():
        return imgui.checkbox(label, is_ticked)


def radio_button(label: str, is_chosen: bool) -> bool:
    """Draw a radio button, and return whether it was clicked."""
    with _small_box():
        return imgui.radio_button(label, is_chosen)


def text_field(name: str, hint: str, text: str) -> tuple[bool, str]:
    """Draw a one-line text field, and return whether Enter was pressed in it, and its text."""
    flags = imgui.InputTextFlags_.auto_select_all | imgui.InputTextFlags_.enter_returns_true
    room = imgui.calc_item_width() - 2 * imgui.get_style().frame_padding.x
    short_hint = paint.shortened(hint, room, paint.FONT_SIZE)
    with outlined():
        result = imgui.input_text_with_hint(f"##{name}", short_hint, text, flags)
    if short_hint != hint:
        tooltip(hint)
    return result


def drop_down(name: str, options: Sequence[str], shown: str) -> int | None:
    """Draw a drop-down list that displays `shown`, and return the index of any option clicked."""
    chosen = None
    with outlined():
        is_open = imgui.begin_combo(f"##{name}", as_label(shown), imgui.ComboFlags_.height_large)
    if is_open:
        for number, option in enumerate(options):
            if imgui.selectable(f"{as_label(option)} ##{number}", option == shown)[0]:
                chosen = number
            if option == shown:
                imgui.set_item_default_focus()
        imgui.end_combo()
    return chosen


def slim_slider(name: str, value: int, most: int, theme: Theme) -> tuple[bool, int]:
    """Draw a slider from 0 to `most` as a thin track. Return whether it moved, and its value."""
    with hidden_slider():
        moved, value = imgui.slider_int(
            f"##{name}", value, 0, most, "", imgui.SliderFlags_.no_input
        )
    slider_track(value / most, theme)
    return moved, value


def hidden_slider() -> AbstractContextManager[None]:
    """Make imgui's own slider invisible within a `with` block, for `slider_track` to draw it."""
    parts = "frame_bg", "frame_bg_hovered", "frame_bg_active", "slider_grab", "slider_grab_active"
    return tinted(**dict.fromkeys(parts))


def slider_track(fraction: float, theme: Theme) -> None:
    """Draw a thin track over the last widget, with a handle `fraction` of the way along it."""
    (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    left, right, middle = left + 7, right - 7, round((top + bottom) / 2)
    at, canvas = left + fraction * (right - left), imgui.get_window_draw_list()
    canvas.add_rect_filled((left, middle - 2), (right, middle + 2), paint.packed(theme.grid), 2)
    canvas.add_rect_filled((left, middle - 2), (at, middle + 2), paint.packed(theme.accent), 2)
    canvas.add_circle_filled(
        (at, middle), 7 if imgui.is_item_hovered() else 6, paint.packed(theme.accent)
    )


def as_label(text: str) -> str:
    """Return a widget's label that shows a user's text exactly.

    imgui hides whatever follows "##" in a label. It skips a carriage return when it draws or
    measures text, so one is put after each "#" to break up any "##" invisibly.
    """
    return printable(text).replace("#", "#\r")


def edge_line(x: float, y: float, width: float, height: float, colour: int) -> None:
    """Draw a line along an edge of the current imgui window, without clipping it to the padding."""
    canvas = imgui.get_window_draw_list()
    canvas.push_clip_rect_full_screen()
    canvas.add_rect_filled((x, y), (x + width, y + height), colour)
    canvas.pop_clip_rect()


def tooltip(text: str) -> None:
    """Show `text` while the pointer rests on the widget that was drawn last."""
    imgui.push_style_var(imgui.StyleVar_.window_padding, (10, 8))
    is_shown = imgui.begin_item_tooltip()
    imgui.pop_style_var()
    if is_shown:
        imgui.push_text_wrap_pos(420)
        imgui.text_unformatted(printable(text))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def thumbnail(theme: Theme, encoded: str, icon: str, left: float, top: float, side: int) -> None:
    """Draw a pattern's thumbnail in a square frame, or draw `icon` there if `encoded` is empty.

    `encoded` comes from `previews.encode_thumbnail`.
    """
    canvas, corner = imgui.get_window_draw_list(), (left + side, top + side)
    if encoded:
        width, height, runs, palettes = previews.decode_thumbnail(encoded)
        colours = palettes[theme.name]
        canvas.add_rect_filled((left, top), corner, colours[0], 4)
        scale = max(1, min(side // 7, (side - 4) // max(width, height)))
        x0, y0 = round(left + (side - width * scale) / 2), round(top + (side - height * scale) / 2)
        for x, y, length, colour in runs:
            start = x0 + x * scale, y0 + y * scale
            end = start[0] + length * scale, start[1] + scale
            paint.sharp_rect(canvas, (*start, *end), colours[colour])
    else:
        middle = left + (side - paint.width_of(icon)) / 2
        paint.text(canvas, middle, top + side / 2, icon, theme.quiet_text)
    canvas.add_rect((left, top), corner, paint.packed(theme.grid), 4)


_PLOT_FLAGS = implot.Flags_.canvas_only | implot.Flags_.no_inputs


@contextmanager
def plot_frame(name: str, height: float, theme: Theme) -> Iterator[bool]:
    """Open a plot in the style that all plots share, and yield whether it is visible."""
    implot.push_style_color(implot.Col_.frame_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.plot_bg, (0, 0, 0, 0))
    implot.push_style_color(implot.Col_.axis_grid, (*theme.grid, 1))
    implot.push_style_var(implot.StyleVar_.plot_padding, (12, 6))
    is_shown = implot.begin_plot(f"##{name}", (-1, height), _PLOT_FLAGS)
    yield is_shown
    if is_shown:
        implot.end_plot()
    implot.pop_style_var()
    implot.pop_style_color(3)


def plot_line_style(colour: Colour) -> implot.Spec:
    line = implot.Spec()
    line.line_color = imgui.ImVec4(*colour, 1)
    line.line_weight = 1.6
    return line
