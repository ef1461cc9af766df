"""The cells of a board that stay dead for ever, as outside a coastline.

They are 0 in the true cells and in the picture alike, so whatever counts, draws or saves cells need
not know of them. Only stepping, editing and a B0 rule's complement must leave them out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import Cells
from lifescope.engine.grid.ribbon import cells_from_states

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Mask:
    cells: Blocks
    """1 where the board is masked."""

    @classmethod
    def of(cls, masked: Flags | None) -> "Mask | None":
        """For a board of that shape. None if no cell is masked."""
        if masked is None or not masked.any():
            return None
        board = Rect.centred(masked.shape[1], masked.shape[0])
        return cls(cells_from_states(masked.astype(np.uint8), board.x, board.y))

    def read(self, rect: Rect) -> Flags:
        """As `[row, column]`. Nothing beyond the board is masked."""
        if not (rect.width and rect.height):
            return np.zeros((rect.height, rect.width), bool)
        return self.cells.states(rect).view(bool)

    def cleared(self, cells: Cells) -> Cells:
        """Those of these cells that are not masked."""
        return algebra.erased(cells, self.cells.cropped(cells.bounds)) if cells.bounds else cells

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Mask) and algebra.same(self.cells, other.cells))

    def __hash__(self) -> int:
        return hash((self.cells.population, self.cells.bounds))
