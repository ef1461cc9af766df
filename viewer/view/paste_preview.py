"""The picture of a pattern being pasted: its cells as rectangles, and where it overlaps a world.

Only the part in view is pictured. The picture is exact if the cells can be told apart on the
screen, unless that would take too many rectangles to draw in a frame. All coordinates are in cells,
with (0, 0) under the pointer.
"""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Position, shear_at
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.thumbnail import runs_in, state_raster

_MOST_RECTS, _MOST_TEXELS = 6000, 1 << 21
_MOST_COARSENING = 16  # Beyond this many halvings, a world's raster is from an outdated zoom.
_SAME, _DIFFERENT = 1, 2  # The marks in an image of the cells that a paste covers.
_FAR = 1 << 30  # An offset in texels that is outside any raster.


@dataclass(frozen=True)
class PastePreview:
    """The visible part of a pattern that follows the pointer until it is pasted, ready to draw."""

    states: Raster
    """An image of a pattern that is being pasted, with one cell state for each texel."""
    parts: list[tuple[Rect, int]]
    """Rectangles that cover the non-zero cells of a pattern being pasted, each with its state."""

    @classmethod
    def of(cls, cells: Cells, area: Rect, shift: int, palette: StateColours) -> "PastePreview":
        """Return a picture of the part of a pattern being pasted, `cells`, that lies in `area`.

        Each texel is at least `2**shift` cells wide.
        """
        while area.width * area.height >> 2 * shift > _MOST_TEXELS:
            shift += 1
        images = (state_raster(cells, area, coarser, palette) for coarser in count(shift))
        states = next(one for one in images if _run_count(one) <= _MOST_RECTS)
        return cls(states, runs_in(states))

    def overlap(self, world: Drawable, cell: Position) -> list[tuple[Rect, bool]]:
        """Return the rectangles in which a pattern pasted at `cell` would cover non-zero cells.

        Each rectangle is paired with True if the pasted cells in it are known to have the same
        states as the cells of `world` that they cover.
        """
        own, under, shifted = self.states, world.raster, world.lattice.shifted
        coarsening = own.shift - under.shift
        if not (self.parts and under.texels.size and 0 <= coarsening <= _MOST_COARSENING):
            return []

        def texel_at(offset: int) -> int:
            return min(max(offset >> under.shift, -_FAR), _FAR)

        # On staggered hexagons, each row of the paste starts at a different column of the world.
        left, top = cell[0] + shear_at(cell[1], shifted) + own.x - under.x, cell[1] + own.y
        tops = (top + (row << own.shift) for row in range(len(own.texels)))
        starts = np.array([texel_at(left - shear_at(y, shifted)) for y in tops])
        rows, columns = own.texels.nonzero()
        x, y = (
            starts[rows] + (columns << coarsening),
            texel_at(top - under.y) + (rows << coarsening),
        )

        filled = under.texels[..., 3] if under.is_coloured else under.texels
        is_seen = (x >= 0) & (x < filled.shape[1]) & (y >= 0) & (y < filled.shape[0])
        seen, covered = (rows[is_seen], columns[is_seen]), filled[y[is_seen], x[is_seen]]
        is_same = (covered == own.texels[seen]) & (own.shift == 0)
        marks = np.zeros_like(own.texels)
        marks[seen] = np.where(is_same, _SAME, _DIFFERENT) * (covered > 0)
        image = replace(own, texels=marks)
        while _run_count(image) > _MOST_RECTS:
            image = _halved(image)
        return [(part, mark == _SAME) for part, mark in runs_in(image)]


def _halved(image: Raster) -> Raster:
    """Return an image at half the resolution, with the highest value of each 2×2 square."""
    even = np.pad(image.texels, [(0, side % 2) for side in image.texels.shape])
    rows = np.maximum(even[::2], even[1::2])
    return replace(image, texels=np.maximum(rows[:, ::2], rows[:, 1::2]), shift=image.shift + 1)


def _run_count(states: Raster) -> int:
    """Return the number of horizontal runs of one non-zero cell state in an image."""
    return int(np.count_nonzero((np.diff(states.texels, prepend=0) != 0) & (states.texels != 0)))
