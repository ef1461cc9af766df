"""Converts between pixels and layout coordinates, in which a square cell is 1 by 1.

Positions are exact fractions, so a pattern is drawn correctly however far out it lies.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from lifescope.engine.grid.geometry import Rect

MIN_SCALE, MAX_SCALE = 2.0**-1000, 64.0
RASTER_MARGIN = 48
"""The margin, in pixels, of cells rendered beyond the view so that a pan shows them at once."""

_MOST_TEXELS_PER_PIXEL = 2  # The most that a shader can blend, along each side.
_MOST_TEXELS = 4800  # Even with hexagons' shear, a texture is within the 8192 that all GPUs allow.
_GRAIN = 1 << 32  # Positions are rounded to this many parts of a cell.


def _rounded(position: Fraction) -> Fraction:
    """Round a coordinate to a multiple of `1 / _GRAIN`, so that its denominator stays bounded."""
    return Fraction(round(position * _GRAIN), _GRAIN)


def middle_of(rect: Rect) -> tuple[Fraction, Fraction]:
    return rect.x + Fraction(rect.width, 2), rect.y + Fraction(rect.height, 2)


@dataclass(frozen=True)
class Viewport:
    """A view of `width` by `height` physical pixels, with the point `(x, y)` in its middle."""

    width: int
    height: int
    x: Fraction = Fraction(0)
    y: Fraction = Fraction(0)
    scale: float = 1.0
    """The zoom, in pixels per cell. An oblong cell is measured along its shorter side."""

    def point_at(self, pixel_x: float, pixel_y: float) -> tuple[Fraction, Fraction]:
        """Convert a position in pixels from the view's top left into a point among the cells.

        The point is in layout coordinates, in which a square cell is 1 by 1.
        """
        scale = Fraction(self.scale)
        return (
            self.x + Fraction(pixel_x - self.width / 2) / scale,
            self.y + Fraction(pixel_y - self.height / 2) / scale,
        )

    def point_drawn_at(self, pixel_x: float, pixel_y: float) -> tuple[Fraction, Fraction]:
        """Return the position in the world that is drawn at the centre of a pixel.

        The position is in layout coordinates, in which a square cell is 1 by 1. It allows for the
        rounding that `pixel_of` does.
        """
        left, top = self.pixel_of(0, 0)
        middle_x = math.floor(pixel_x) + Fraction(1, 2)
        middle_y = math.floor(pixel_y) + Fraction(1, 2)
        scale = Fraction(self.scale)
        return (middle_x - left) / scale, (middle_y - top) / scale

    def pixel_of(self, x: int | Fraction, y: int | Fraction) -> tuple[Fraction, Fraction]:
        """Convert a point on the grid to pixels from the view's top left.

        The point is in layout coordinates, in which a square cell is 1 by 1.
        The result is shifted slightly, so that the world's origin falls on a whole pixel.
        """
        scale = Fraction(self.scale)
        left, top = self.point_at(0, 0)
        # Fitting often lands on a half, so round at a quarter to stay clear of ties.
        nudge = Fraction(1, 4)
        first_column = math.floor(left * scale + nudge)
        first_row = math.floor(top * scale + nudge)
        return x * scale - first_column, y * scale - first_row

    def centred(self, x: Fraction, y: Fraction) -> "Viewport":
        return replace(self, x=_rounded(x), y=_rounded(y))

    def panned(self, dx: float, dy: float) -> "Viewport":
        """Return the viewport in which the cells have moved by this many pixels."""
        return self.centred(*self.point_at(self.width / 2 - dx, self.height / 2 - dy))

    def zoomed(self, scale: float, pixel_x: float, pixel_y: float) -> "Viewport":
        """Return a copy of this viewport, zoomed to `scale` about `(pixel_x, pixel_y)`."""
        about = replace(self.centred(*self.point_at(pixel_x, pixel_y)), scale=scale)
        return about.panned(pixel_x - self.width / 2, pixel_y - self.height / 2)

    def fitted(
        self, rect: Rect, fill: float = 0.94, largest: float = MAX_SCALE, least_area: float = 0
    ) -> "Viewport":
        """Return a copy of this viewport that is centred on `rect` and zoomed to fit it.

        `rect` takes up at most the fraction `fill` of the view's width and height. The scale is at
        most `largest`. It is rounded down to a whole number, unless `rect` would then cover less
        than the fraction `least_area` of the largest area that it could cover in the view.
        """
        room = min(Fraction(self.width, rect.width), Fraction(self.height, rect.height))
        scale = min(max(fill * float(room), MIN_SCALE), largest)
        # A whole number of pixels makes all cells the same size.
        if scale >= 2 and math.floor(scale) >= math.sqrt(least_area) * float(room):
            scale = float(math.floor(scale))
        return replace(self, scale=scale).centred(*middle_of(rect))

    def visible(self, margin: float = 0) -> Rect:
        """Return the part of the world that is in view, plus `margin` pixels on each side.

        The rectangle is not in pixels but in layout coordinates, in which a square cell is 1 by 1.
        """
        left, top = self.point_at(-margin, -margin)
        right, bottom = self.point_at(self.width + margin, self.height + margin)
        return Rect.between(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))

    @property
    def shift(self) -> int:
        """The level of detail n to draw at, where one texel stands for `2**n` by `2**n` cells.

        n is chosen so that a texel is about one pixel wide. When zooming out, the change from 0 to
        1 is put off for as long as possible, since the loss of single cells is the most noticeable.
        """
        covering = self.covering_shift
        finer_texels_per_pixel = 2 / math.ldexp(self.scale, covering)
        most = self.most_texels_per_pixel
        if covering > 1:
            most = min(most, math.sqrt(2))
        return covering - 1 if covering and finer_texels_per_pixel < most else covering

    @property
    def covering_shift(self) -> int:
        """The least n for which `2**n` cells span at least one pixel at the current zoom."""
        return max(0, 1 - math.frexp(self.scale)[1])

    @property
    def most_texels_per_pixel(self) -> float:
        """The most texels that may be drawn across the width of one screen pixel.

        The limit comes from what the shader can blend, and from the largest size of a texture.
        """
        room = _MOST_TEXELS / (max(self.width, self.height) + 2 * RASTER_MARGIN)
        return max(1, min(_MOST_TEXELS_PER_PIXEL, room))
