"""Reduces a pattern to few enough rectangles for a panel to draw, as a thumbnail or a preview."""

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import raster
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours


def thumbnail_rects(cells: Cells, side: int) -> list[Rect]:
    """Return rectangles that cover a pattern's live cells, for drawing its thumbnail.

    The pattern is cut into a grid of squares, up to roughly `side` by `side` of them. Each
    rectangle is a horizontal run of non-empty squares, measured in cells from the top-left corner
    of the pattern's bounding box.
    """
    if (bounds := cells.bounds) is None:
        return []
    coarse = _coarse_raster(cells, bounds, side)
    return _runs(coarse.texels > 0, coarse, bounds)


def thumbnail_rects_with_states(
    cells: Cells, side: int, palette: StateColours
) -> list[tuple[Rect, int]]:
    """Return `(rectangle, cell state)` pairs that, when filled in, draw a pattern's thumbnail.

    Each state is the one whose colour in `palette` is nearest to the mean colour of the rectangle's
    cells. The result holds states and not colours, so it can be drawn in any other palette.
    """
    if (bounds := cells.bounds) is None:
        return []
    coarse = _coarse_raster(cells, bounds, side, np.resize(palette, (256, 3)))
    states = coarse.texels
    if coarse.is_coloured:
        alpha = coarse.texels[..., 3]
        means = coarse.texels[..., :3] * (255 / np.maximum(alpha, 1))[..., None]
        nearest = 1 + np.square(means[:, :, None] - palette[1:]).sum(axis=3).argmin(axis=2)
        states = np.where(alpha, nearest, 0).astype(np.uint8)
    return [
        (rect, state)
        for state in np.unique(states[states > 0]).tolist()
        for rect in _runs(states == state, coarse, bounds)
    ]


def _coarse_raster(
    cells: Cells, bounds: Rect, side: int, palette: StateColours | None = None
) -> Raster:
    shift = ((max(bounds[2:]) - 1) // side).bit_length()
    return raster.of_cells(cells, bounds, shift, palette)


def _runs(filled: NDArray[np.bool_], coarse: Raster, bounds: Rect) -> list[Rect]:
    """Return a rectangle for each horizontal run of True in the boolean image `filled`.

    `filled` lines up with `coarse`, a low-resolution raster of the pattern, which gives the
    position and size of each element. The rectangles are measured in cells from the top-left corner
    of `bounds`.
    """
    # A run of filled texels starts at one change along its row, and ends at the next.
    rows, edges = np.nonzero(np.diff(np.pad(filled, ((0, 0), (1, 1))), axis=1))
    left, top, shift = coarse.x - bounds.x, coarse.y - bounds.y, coarse.shift
    return [
        Rect(left + (start << shift), top + (row << shift), (end - start) << shift, 1 << shift)
        for row, start, end in zip(
            rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True
        )
    ]
