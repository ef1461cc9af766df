"""The ring of ghost cells round a finite grid, which gives its edge cells their outer neighbours.

A *ghost* is a copy of the cell that lies across a joined edge. With the ghosts filled in, the edge
cells can be stepped just as the inner ones are.

The grid's array is indexed `[plane, row, word]`, with a spare row above and below and a spare word
to either side. Cells are `o` here, and ghosts `g`:

    word 0     words 1 to `words`   padding, up to `stride`
    .......g   gggggggg gggg....    ........
    .......g   oooooooo ooog....    ........
    .......g   oooooooo ooog....    ........
    .......g   gggggggg gggg....    ........

The eastern ghost is the bit after a row's last cell, so it may share a word with cells. Between
steps the ring is empty, which is all that dead edges need.

A plain torus copies whole rows and columns. *Twisted* edges, which are joined with a flip, a turn
or a shift, copy each ghost separately from a list of positions.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifescope.engine.codegen import LANES
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, Words
from lifescope.engine.grid.topology import Surface, Topology

_ONE = np.uint64(1)


class _BitPositions(NamedTuple):
    """The positions of some cells in a flattened bit plane, as word indices and bit numbers."""

    word: Integers
    bit: Words


class Edges:
    """The layout of a grid's array of cells, with methods to fill and clear its border.

    The border is a ring of *ghost cells*, which give the cells at the edges their outer neighbours.
    """

    def __init__(self, topology: Topology, width: int, height: int) -> None:
        self._topology = topology
        self.width = width
        self.height = height
        self.words = bits.words_for(width)
        """The number of 64-bit words that hold one row of the grid's cells, a bit each."""
        self.stride = bits.divided_up(self.words, LANES) * LANES + 2
        """The number of 64-bit words from one row of the array of cells to the next.

        A row is padded to a whole number of SIMD vectors, and has an extra word at either end.
        """
        self.twisted = topology.is_twisted
        is_plain_torus = topology.surface is Surface.TORUS and not self.twisted
        self.wrap_x = is_plain_torus and topology.width > 0
        self.wrap_y = is_plain_torus and topology.height > 0

    @property
    def nbytes(self) -> int:
        """The size in bytes of the index arrays that copy a grid's edge cells into its halo.

        The halo is the ring of cells just outside the grid. Only edges that are joined with a flip,
        a turn or a shift need those arrays.
        """
        return 32 * self._ghost_count if self.twisted else 0

    def fill(self, cells: Words) -> None:
        """Fill the border round the grid with copies of the cells that wrap round to there.

        The border is one cell wide, and must start as all 0.
        """
        if self.twisted:
            for plane in cells.reshape(len(cells), -1):
                for ghost, source in self._ghost_sources:
                    copied = (plane[source.word] >> source.bit) & _ONE
                    np.add.at(plane, ghost.word, copied << ghost.bit)
        if self.wrap_x:
            # The last cell moves up to the top bit of the western spare word.
            cells[:, :, 0] = cells[:, :, self.words] << np.uint64(-self.width % 64)
            east_word, east_bit = divmod(self.width, 64)
            cells[:, :, 1 + east_word] |= (cells[:, :, 1] & _ONE) << np.uint64(east_bit)
        if self.wrap_y:
            cells[:, 0] = cells[:, -2]
            cells[:, -1] = cells[:, 1]

    def clear(self, cells: Words) -> None:
        """Set to 0 the border of extra cells that lies just outside the grid."""
        cells[:, 0] = cells[:, -1] = 0
        cells[:, :, 0] = cells[:, :, self.words + 1] = 0
        cells[:, :, self.words] &= bits.last_word_mask(self.width)

    @property
    def _ghost_count(self) -> int:
        return 2 * (self.width + 2 + self.height)

    @cached_property
    def _ghost_sources(self) -> list[tuple[_BitPositions, _BitPositions]]:
        """The positions of the *ghost cells* just outside the grid, and of the cells they copy.

        They come in batches, which keeps the temporary arrays small.
        """
        return [
            (self._positions(x, y), self._positions(*self._topology.source_of(x, y)))
            for x, y in self._ghosts()
        ]

    def _ghosts(self) -> Iterator[tuple[Integers, Integers]]:
        """Yield, in batches, the x and y of all the *ghost cells*: the ring just outside the grid.

        Ghosts of the top and bottom rows alternate, and then those of the left and right columns.
        """
        for part in bits.pieces(self._ghost_count, 1):
            along, is_far_side = np.divmod(np.arange(part.start, part.stop), 2)
            in_a_row = along < self.width + 2
            x = np.where(in_a_row, along - 1, np.where(is_far_side, self.width, -1))
            y = np.where(in_a_row, np.where(is_far_side, self.height, -1), along - self.width - 2)
            yield x, y

    def _positions(self, x: Integers, y: Integers) -> _BitPositions:
        return _BitPositions((y + 1) * self.stride + 1 + (x >> 6), (x & 63).astype(np.uint64))
