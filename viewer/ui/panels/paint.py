"""Text and boxes that are drawn directly, without a widget. Sizes are in logical pixels."""

from bisect import bisect_right

from imgui_bundle import imgui

from lifescope.engine.system.errors import printable
from lifescope.viewer.view.themes import Colour, Theme

FONT_SIZE = 15.0


def overlay_layer() -> imgui.ImDrawList:
    """Return the draw list that lies over the cells, and under every imgui window and menu."""
    return imgui.get_background_draw_list()


def packed(colour: Colour, alpha: float = 1.0) -> int:
    """Return a colour as the 32-bit integer that imgui's draw lists take."""
    return imgui.color_convert_float4_to_u32(imgui.ImVec4(*colour, alpha))


def width_of(text: str, size: float = FONT_SIZE) -> float:
    """Return the width of `text` at the font size `size`."""
    return imgui.calc_text_size(text).x * size / FONT_SIZE


def text(
    canvas: imgui.ImDrawList,
    x: float,
    middle: float,
    words: str,
    colour: Colour,
    size: float = FONT_SIZE,
) -> None:
    """Draw one line of text that starts at `x` and is centred vertically on `middle`."""
    corner = round(x), round(middle - size / 2)
    canvas.add_text(imgui.get_font(), size, corner, packed(colour), words)


def rounded_box(
    canvas: imgui.ImDrawList,
    left: float,
    top: float,
    width: float,
    height: float,
    theme: Theme,
    radius: float,
) -> None:
    """Draw a box with rounded corners and a border, in the panels' colours."""
    start, end = (round(left), round(top)), (round(left + width), round(top + height))
    canvas.add_rect_filled(start, end, packed(theme.panel), radius)
    canvas.add_rect(start, end, packed(theme.grid), radius)


def shortened(words: str, width: float, size: float) -> str:
    """Return `words`, cut short with "…" if they are wider than `width` at the font size `size`."""
    words = printable(words[:120])
    if width_of(words, size) <= width:
        return words
    fitting = bisect_right(
        range(len(words)), width, key=lambda length: width_of(words[:length] + "…", size)
    )
    return words[: max(0, fitting - 1)].rstrip() + "…"
