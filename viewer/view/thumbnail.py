"""A pattern as few enough rectangles for a panel to draw: thumbnails, and the paste's preview."""

import numpy as np

from lifescope.engine.cells import raster
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.space.geometry import Rect


def sketch(cells: Cells, side: int) -> list[Rect]:
    """From the corner of the bounds, in squares so large that at most `side` span the pattern."""
    if (bounds := cells.bounds) is None:
        return []
    shift = ((max(bounds[2:]) - 1) // side).bit_length()
    if isinstance(cells, Blocks):
        picture = raster.of_blocks(cells, bounds, shift, lambda words: words)
    else:
        picture = raster.of_quadtree(cells, bounds, shift)
    # A run of filled texels starts at one change along its row, and ends at the next.
    rows, edges = np.nonzero(np.diff(np.pad(picture.texels > 0, ((0, 0), (1, 1))), axis=1))
    left, top = picture.x - bounds.x, picture.y - bounds.y
    return [
        Rect(left + (start << shift), top + (row << shift), (end - start) << shift, 1 << shift)
        for row, start, end in zip(
            rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True
        )
    ]
