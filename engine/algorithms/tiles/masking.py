"""A grid's mask, looked up by a tile's place. Its blocks lie just where tiles do."""

import numpy as np

from lifescope.engine.grid.bits import Integers, Words, words_for
from lifescope.engine.grid.blocks import SIDE
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Mask

_NONE_MASKED = np.zeros(SIDE, np.uint64)


class TileMasks:
    def __init__(self, mask: Mask, grid: Rect) -> None:
        blocks = mask.cells.rebased(grid.x, grid.y)
        self._words = np.ascontiguousarray(blocks.words[0])
        self._numbers = np.full((words_for(grid.height), words_for(grid.width)), -1)
        """`[row, column]`: the block at each place, or -1."""
        self._numbers[blocks.keys[:, 1], blocks.keys[:, 0]] = np.arange(blocks.block_count)
        in_blocks = self._words.ctypes.data + 8 * SIDE * self._numbers
        self.addresses = np.where(self._numbers < 0, _NONE_MASKED.ctypes.data, in_blocks)
        """For compiled code: where the 64 words of each place are."""

    def at(self, keys: Integers) -> Words:
        """As `[tile, row]`. A tile beyond the grid has no cells to mask, so any answer will do."""
        down, across = self._numbers.shape
        numbers = self._numbers[keys[:, 1].clip(0, down - 1), keys[:, 0].clip(0, across - 1)]
        return np.where(numbers[:, None] < 0, _NONE_MASKED, self._words[numbers])
