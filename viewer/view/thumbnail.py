"""Reduces a pattern to few enough rectangles to draw as a thumbnail or a preview."""

from dataclasses import replace

import numpy as np

from lifescope.engine.grid import raster
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours


def thumbnail_rects_with_states(
    cells: Cells, side: int, palette: StateColours
) -> list[tuple[Rect, int]]:
    """Return `(rectangle, cell state)` pairs that, when filled in, draw a pattern's thumbnail.

    The pattern is cut into a grid of up to roughly `side` by `side` squares. The rectangles are
    measured in cells from the top-left corner of the pattern's bounding box. The result holds
    states and not colours, so it can be drawn in any other palette.
    """
    if (bounds := cells.bounds) is None:
        return []
    shift = ((max(bounds[2:]) - 1) // side).bit_length()
    parts = runs_in(state_raster(cells, bounds, shift, palette))
    parts.sort(key=lambda part: part[1])
    return [(rect.moved(-bounds.x, -bounds.y), state) for rect, state in parts]


def state_raster(cells: Cells, area: Rect, shift: int, palette: StateColours) -> Raster:
    """Return an image of the cells in `area`, with one state for each square of side `2**shift`.

    That state is the one whose colour in `palette` is nearest to the mean colour of the square's
    non-zero cells.
    """
    if len(palette) <= 2:
        image = raster.of_cells(cells, area, shift)
        return replace(image, texels=(image.texels > 0).astype(np.uint8))
    image = raster.of_cells(cells, area, shift, np.resize(palette, (256, 3)))
    if not image.is_coloured:
        return image
    is_filled = image.texels[..., 3] > 0
    distinct, places = np.unique(image.texels[is_filled].view(np.uint32)[:, 0], return_inverse=True)
    colours = distinct.view(np.uint8).reshape(-1, 4)
    means, choices = colours[:, :3] * (255 / colours[:, 3:]), palette[1:].astype(float)
    # These are the squared distances, less a term that is the same for every choice.
    distances = np.square(choices).sum(axis=1) - 2 * means @ choices.T
    states = np.zeros(is_filled.shape, np.uint8)
    states[is_filled] = 1 + distances.argmin(axis=1)[places]
    return replace(image, texels=states)


def runs_in(states: Raster) -> list[tuple[Rect, int]]:
    """Return each horizontal run of one non-zero state in an image, as `(cells, state)`."""
    # A run starts at one change along its row, and ends at the next.
    padded, shift = np.pad(states.texels, ((0, 0), (1, 1))), states.shift
    rows, edges = np.nonzero(np.diff(padded, axis=1))
    runs = np.stack([rows, edges, np.roll(edges, -1) - edges, padded[rows, edges + 1]], axis=1)
    return [
        (Rect(states.x + (x << shift), states.y + (y << shift), length << shift, 1 << shift), state)
        for y, x, length, state in runs.tolist()
        if state
    ]
