"""A pattern as few enough rectangles for a panel to draw: thumbnails, and the paste's preview."""

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import raster
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours


def thumbnail_rects(cells: Cells, side: int) -> list[Rect]:
    """From the corner of the bounds, in squares so large that at most `side` span the pattern."""
    if (bounds := cells.bounds) is None:
        return []
    picture = _picture(cells, bounds, side)
    return _runs(picture.texels > 0, picture, bounds)


def thumbnail_rects_with_states(
    cells: Cells, side: int, palette: StateColours
) -> list[tuple[Rect, int]]:
    """As `thumbnail_rects`, with a state for each rectangle: the nearest in colour to the mean of its cells.

    `palette` has a row for each of the rule's states. The answer can be drawn in any other.
    """
    if (bounds := cells.bounds) is None:
        return []
    picture = _picture(cells, bounds, side, np.resize(palette, (256, 3)))
    states = picture.texels
    if picture.is_coloured:
        alpha = picture.texels[..., 3]
        means = picture.texels[..., :3] * (255 / np.maximum(alpha, 1))[..., None]
        nearest = 1 + np.square(means[:, :, None] - palette[1:]).sum(axis=3).argmin(axis=2)
        states = np.where(alpha, nearest, 0).astype(np.uint8)
    return [
        (rect, state)
        for state in np.unique(states[states > 0]).tolist()
        for rect in _runs(states == state, picture, bounds)
    ]


def _picture(cells: Cells, bounds: Rect, side: int, palette: StateColours | None = None) -> Raster:
    shift = ((max(bounds[2:]) - 1) // side).bit_length()
    return raster.of_cells(cells, bounds, shift, palette)


def _runs(filled: NDArray[np.bool_], picture: Raster, bounds: Rect) -> list[Rect]:
    # A run of filled texels starts at one change along its row, and ends at the next.
    rows, edges = np.nonzero(np.diff(np.pad(filled, ((0, 0), (1, 1))), axis=1))
    left, top, shift = picture.x - bounds.x, picture.y - bounds.y, picture.shift
    return [
        Rect(left + (start << shift), top + (row << shift), (end - start) << shift, 1 << shift)
        for row, start, end in zip(
            rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True
        )
    ]
