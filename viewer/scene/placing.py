"""The small numbers that tell a shader where the raster, the grid and the board are."""

import math
from fractions import Fraction
from typing import Any

from lifescope.viewer.document.report import Report
from lifescope.viewer.view.viewport import Viewport

_FAR = 1 << 20  # Off any screen, yet exact in a float32.
_SHARP_FROM = 4  # Pixels a texel from which an uneven size shows less than a soft edge would.


def _near(value: Fraction | int) -> float:
    return float(min(max(Fraction(value), Fraction(-_FAR)), Fraction(_FAR)))


def squares(report: Report, view: Viewport, tonal: bool) -> dict[str, Any]:
    raster, scale = report.raster, Fraction(view.scale)
    texel = scale * 2**raster.shift
    # An endless side runs off the screen, and a pixel belongs to the cell under its middle.
    board = report.topology.span(view.visible(_FAR))
    corners = *view.pixel_of(board.x, board.y), *view.pixel_of(board.right, board.bottom)
    left, top, right, bottom = (math.ceil(_near(corner) - 0.5) for corner in corners)
    return {
        "board": [left, top, max(right, left + 1), max(bottom, top + 1)],
        "raster_origin": [_near(-corner / texel) for corner in view.pixel_of(raster.x, raster.y)],
        "grid_origin": [float(-corner / scale % 10) for corner in view.pixel_of(0, 0)],
        "texels_per_pixel": _near(1 / texel),
        "pixels_per_texel": _near(texel),
        "cells_per_pixel": 1 / max(view.scale, 1),
        "blend": tonal and texel < _SHARP_FROM and texel.denominator > 1,
    }


def hexagons(report: Report, view: Viewport) -> dict[str, Any]:
    raster, lattice, unit = report.raster, report.lattice, 2**view.shift
    x, y = lattice.cell_at(view.point_at(0, 0))
    pixels, texel = Fraction(view.scale) * unit, 2**raster.shift
    board = report.topology.span(lattice.cells_under(view.visible(_FAR))).moved(-x, -y)
    is_sheared = lattice.shifted is None
    return {
        "board": [
            _near(Fraction(side, unit)) for side in (board.x, board.y, board.right, board.bottom)
        ],
        "raster_origin": [
            _near(Fraction(x - raster.x, texel)),
            _near(Fraction(y - raster.y, texel)),
        ],
        "grid_origin": [_near(-at / pixels) for at in view.pixel_of(*lattice.middle_of(x, y))],
        "texels_per_unit": _near(Fraction(unit, texel)),
        "cells_per_pixel": _near(1 / pixels),
        "shear": -0.5 * is_sheared,
        "stagger": 0
        if is_sheared or unit > 1
        else float(lattice.indent(y + 1) - lattice.indent(y)),
        "transposed": lattice.transposed,
    }
