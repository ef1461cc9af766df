"""The font and the few shapes that the panels are made of. Sizes are logical pixels."""

from importlib.resources import files

from imgui_bundle import imgui

from lifescope.viewer.model.themes import Colour, Theme

FONT_SIZE = 15.0


def load_fonts() -> None:
    roboto = files("imgui_bundle") / "assets" / "fonts" / "Roboto" / "Roboto-Regular.ttf"
    imgui.get_io().fonts.add_font_from_file_ttf(str(roboto), FONT_SIZE)


def packed(colour: Colour, alpha: float = 1.0) -> int:
    return imgui.color_convert_float4_to_u32(imgui.ImVec4(*colour, alpha))


def width_of(text: str, size: float = FONT_SIZE) -> float:
    return imgui.calc_text_size(text).x * size / FONT_SIZE


def text(x: float, middle: float, words: str, colour: Colour, size: float = FONT_SIZE) -> None:
    corner = round(x), round(middle - size / 2)
    imgui.get_foreground_draw_list().add_text(imgui.get_font(), size, corner, packed(colour), words)


def card(left: float, top: float, width: float, height: float, theme: Theme, radius: float) -> None:
    start, end = (round(left), round(top)), (round(left + width), round(top + height))
    canvas = imgui.get_foreground_draw_list()
    canvas.add_rect_filled(start, end, packed(theme.panel), radius)
    canvas.add_rect(start, end, packed(theme.grid), radius)
