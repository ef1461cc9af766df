"""Works out the uniforms that tell a shader where the cells, grid lines and board's edges are.

A pattern may lie 2^100 cells out, and a shader has only float32, which cannot tell cells apart
beyond 2^24. So a shader never gets an absolute position. The *raster* is the image of the cells,
and the *pane* is the rectangle of the canvas that shows it. Everything is worked out here in exact
fractions, as a distance from the pane's top-left corner, and only that is rounded:

    (0, 0) of the infinite grid, however far away
       ╲   ┌ raster ───────────────┐
           │    ┌ pane ───────┐    │      raster_origin   the pane's corner, in texels of the raster
           │    │   ┌ board ──┼────┼──    grid_origin     the same in cells, modulo 10
           │    └───┼─────────┘    │      board           its sides, in pixels of the pane
           └────────┼──────────────┘

`sharpness` is the number of pixels to a texel. `squeeze` is 1 over a cell's width and height, which
differ on some geographic maps. A texel stands for 2**shift cells a side. The raster may have been
made for an earlier view, at another scale.
"""

import math
from fractions import Fraction
from typing import Any

from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.viewport import Viewport

_FAR = 1 << 20  # A distance that is off any screen, yet exact in a float32.
# From this many pixels a texel, cells of uneven size are less noticeable than soft edges would be.
_SHARP_FROM = 4
# From this many pixels a texel, every hexagon holds the middle of some pixel.
_HEXAGONS_FROM = 1.5


def _clamped(value: Fraction | int) -> float:
    return float(min(max(Fraction(value), Fraction(-_FAR)), Fraction(_FAR)))


def needs_blending(drawable: Drawable, view: Viewport, is_mean: bool) -> bool:
    """Return whether each pixel should mix the texels that it covers, instead of taking one.

    Mixing is needed if texels are so small that some would be missed. `is_mean` says that a mixed
    colour would not mislead, as a mixture of two states' colours might. If `is_mean` is true,
    texels are also mixed where they would otherwise be drawn at visibly uneven sizes.
    """
    texel_pixels = Fraction(view.scale) * (1 << drawable.raster.shift)
    if drawable.lattice.hexagonal:
        return texel_pixels < _HEXAGONS_FROM
    is_uneven = texel_pixels < _SHARP_FROM and texel_pixels.denominator > 1
    return texel_pixels < 1 or (is_mean and is_uneven)


def square_uniforms(drawable: Drawable, view: Viewport) -> dict[str, Any]:
    """Return the uniforms of `CellsMaterial` that place square or rectangular cells."""
    raster, lattice = drawable.raster, drawable.lattice
    width, height = lattice.stretch
    cell_pixels = Fraction(view.scale)
    texel_pixels = cell_pixels * 2**raster.shift

    def corner_of(x: int, y: int, unit_pixels: Fraction) -> list[Fraction]:
        """Return the offset from cell `(x, y)` to the viewport's top left corner.

        The unit is a cell or a texel, whose size on screen is `unit_pixels` pixels.
        """
        pixels = view.pixel_of(x * width, y * height)
        return [-at / unit_pixels / side for at, side in zip(pixels, lattice.stretch, strict=True)]

    # An endless side runs off the screen, and a pixel belongs to the cell under its middle.
    board = drawable.topology.span(lattice.cells_under(view.visible(_FAR)))
    top_left, _, bottom_right, _ = lattice.outline(board)
    sides = *view.pixel_of(*top_left), *view.pixel_of(*bottom_right)
    left, top, right, bottom = (math.ceil(_clamped(side) - 0.5) for side in sides)
    return {
        "board": [left, top, max(right, left + 1), max(bottom, top + 1)],
        "raster_origin": [_clamped(at) for at in corner_of(raster.x, raster.y, texel_pixels)],
        "grid_origin": [float(at % 10) for at in corner_of(0, 0, cell_pixels)],
        "squeeze": [float(1 / width), float(1 / height)],
        "texels_per_pixel": _clamped(1 / texel_pixels),
        "sharpness": _clamped(texel_pixels),
        "cells_per_pixel": 1 / max(view.scale, 1),
    }


def hexagon_uniforms(drawable: Drawable, view: Viewport) -> dict[str, Any]:
    """Return the uniforms of `CellsMaterial` that place hexagonal cells.

    Positions, including those of the board's edges, are relative to the cell at the view's top left
    corner. The unit is one hexagon's width or, when zoomed out, roughly one pixel's width.
    """
    raster = drawable.raster
    lattice = drawable.lattice
    x, y = lattice.cell_at(view.point_at(0, 0))
    unit_cells = 2**view.shift
    unit_pixels = Fraction(view.scale) * unit_cells
    texel_cells = 2**raster.shift
    board = drawable.topology.span(lattice.cells_under(view.visible(_FAR))).moved(-x, -y)
    sides = board.x, board.y, board.right, board.bottom
    # Golly's rows each lie half a cell further left (shear). GridKit's alternate (stagger).
    is_sheared = lattice.shifted is None
    shows_stagger = not is_sheared and unit_cells == 1
    return {
        "board": [_clamped(Fraction(side, unit_cells)) for side in sides],
        "raster_origin": [
            _clamped(Fraction(at, texel_cells)) for at in (x - raster.x, y - raster.y)
        ],
        "grid_origin": [
            _clamped(-at / unit_pixels) for at in view.pixel_of(*lattice.middle_of(x, y))
        ],
        "texels_per_unit": _clamped(Fraction(unit_cells, texel_cells)),
        "sharpness": _clamped(Fraction(view.scale) * texel_cells),
        "cells_per_pixel": _clamped(1 / unit_pixels),
        "shear": -0.5 if is_sheared else 0,
        "stagger": float(lattice.indent(y + 1) - lattice.indent(y)) if shows_stagger else 0,
        "transposed": lattice.transposed,
        "squeeze": [1, 1],
    }
