"""The ring of ghost cells round a board, which shows its edge cells what lies beyond.

A board's array is `[plane, row, word]`, with a spare row above and below and a spare word to
either side. The eastern ghost is the bit after a row's last cell, so it may share a word with
cells. Between steps the ring is empty.
"""

from functools import cached_property

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import Words
from lifescope.engine.kernels.layout import LANES
from lifescope.engine.space.topology import Surface, Topology

_ONE = np.uint64(1)


class Edges:
    def __init__(self, topology: Topology, width: int, height: int) -> None:
        self._topology = topology
        self.width, self.height = width, height
        self.words = bits.words_for(width)
        self.stride = -(-self.words // LANES) * LANES + 2
        self.twisted = topology.is_twisted
        straight_torus = topology.surface is Surface.TORUS and not self.twisted
        self.wrap_x = straight_torus and topology.width > 0
        self.wrap_y = straight_torus and topology.height > 0

    def fill(self, cells: Words) -> None:
        if self.twisted:
            ghost_word, ghost_bit, source_word, source_bit = self._ring
            for plane in cells.reshape(len(cells), -1):
                shown = (plane[source_word] >> source_bit & _ONE) << ghost_bit
                np.add.at(plane, ghost_word, shown)
        if self.wrap_x:
            cells[:, :, 0] = cells[:, :, self.words] << np.uint64(-self.width % 64)
            east_word, east_bit = divmod(self.width, 64)
            cells[:, :, 1 + east_word] |= (cells[:, :, 1] & _ONE) << np.uint64(east_bit)
        if self.wrap_y:
            cells[:, 0], cells[:, -1] = cells[:, -2], cells[:, 1]

    def clear(self, cells: Words) -> None:
        cells[:, 0] = cells[:, -1] = cells[:, :, 0] = cells[:, :, self.words + 1] = 0
        cells[:, :, self.words] &= bits.last_word_mask(self.width)

    @cached_property
    def _ring(self) -> tuple[bits.Integers, Words, bits.Integers, Words]:
        """The word and bit of each ghost, and of the cell that it shows."""
        across, down = np.arange(-1, self.width + 1), np.arange(self.height)
        x = np.concatenate([across, across, np.repeat([-1, self.width], len(down))])
        y = np.concatenate([np.repeat([-1, self.height], len(across)), down, down])

        def place(x: bits.Integers, y: bits.Integers) -> tuple[bits.Integers, Words]:
            return (y + 1) * self.stride + 1 + (x >> 6), (x & 63).astype(np.uint64)

        return *place(x, y), *place(*self._topology.source_of(x, y))
