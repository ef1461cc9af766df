"""A pattern's small picture, in a square frame."""

from imgui_bundle import imgui

from lifescope.viewer.ui.panels import paint
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.workspace.library import previews


def draw(theme: Theme, encoded: str, sign: str, left: float, top: float, side: int) -> None:
    """`sign` stands in for a picture that is empty."""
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
            canvas.add_rect_filled(start, end, colours[colour])
    else:
        middle = left + (side - paint.width_of(sign)) / 2
        paint.text(canvas, middle, top + side / 2, sign, theme.quiet_text)
    canvas.add_rect((left, top), corner, paint.packed(theme.grid), 4)
