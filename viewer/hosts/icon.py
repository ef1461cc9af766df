"""The window's icon: a glider under a lens. It is drawn afresh for each size."""

from PIL import Image, ImageDraw

SIDES = 16, 32, 64
_GLIDER = (1, 0), (2, 1), (0, 2), (1, 2), (2, 2)
_RIM, _GLASS, _CELL = "#3d9bf0", "#10213a", "#ffffff"
_SMOOTHING = 4


def icon(side: int) -> Image.Image:
    """Laid out on a grid of 16, so that the cells are sharp at the smallest size."""
    image = Image.new("RGBA", (side * _SMOOTHING,) * 2, _RIM + "00")
    pen, unit = ImageDraw.Draw(image), side * _SMOOTHING / 16

    def box(left: float, top: float, size: float) -> tuple[float, ...]:
        return left * unit, top * unit, (left + size) * unit - 1, (top + size) * unit - 1

    pen.line((11 * unit, 11 * unit, 14.6 * unit, 14.6 * unit), _RIM, round(2.6 * unit))
    pen.ellipse(box(13.3, 13.3, 2.6), _RIM)
    pen.ellipse(box(0, 0, 14), _GLASS, _RIM, round(1.4 * unit))
    gap = 0.125 * (side > 32)
    for column, row in _GLIDER:
        pen.rectangle(box(4 + 2 * column + gap, 4 + 2 * row + gap, 2 - 2 * gap), _CELL)
    return image.reduce(_SMOOTHING)
