"""Collects a run of small writes to a world's cells, so that they are applied as one edit.

The cells are held by a `Universe`, and one edit may make it rebuild its whole data structure, such
as a quadtree. Setting n cells one at a time would then take n² time. So small writes are XORed into
a dictionary of blocks of 64×64 cells, and small reads XOR those with the universe's cells.
Stepping, and any look at all the cells, first flushes the buffer.

The first few writes after a flush go straight to the universe, which refuses at once any that does
not fit the budget. If buffered writes prove not to fit, they stay in the buffer. The cells can
then still be read, saved and erased, but stepping is refused.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lifescope.engine.algorithms.auto import Selector
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK
from lifescope.engine.algorithms.hashlife import HashLife
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.cells import Cells, cells_from_states
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.interrupt import deferred_interrupt

_Key = tuple[int, int]
"""The (column, row) of a 64×64 block of cells, counted in blocks from `WriteBuffer._origin`."""
_Slices = tuple[slice, slice]

_DIRECT_WRITES = 8  # The writes after a flush that go straight to the universe.
_SMALL_BLOCKS = 256  # The most blocks that a small read or write may touch.
_BUDGET_DIVISOR = 16  # The buffered blocks would take at most this fraction of the budget as tiles.
_REACH = MAX_EXTENT // 4  # A write further than this from the buffer's origin is not buffered.


class WriteBuffer:
    """A buffer of edits to a world's cells. No edit may bypass the buffer.

    The cells themselves are in the engine that `selector` holds.
    """

    def __init__(self, selector: Selector) -> None:
        self._selector = selector
        self._planes = selector.factory.rule.state_bits
        self._blocks: dict[_Key, Words] = {}
        """The edits not yet applied: a map from each 64×64 block of cells to the bits to flip.

        Each value has shape (bits in a state, 64 rows, 1), with a row's 64 cells in one integer.
        """
        self._origin = 0, 0
        """The grid position (x, y) from which a buffer of pending edits counts its 64×64 blocks.

        It is the top left corner of the last rectangle of cells that `write` passed straight to the
        world's engine, without buffering it.
        """
        self._direct_writes = 0
        self._read_only_copy: Universe | None = None
        """A copy of the `Universe` with the buffered edits applied, or None.

        The copy is made only if applying the edits to the original would exceed the memory budget.
        """

    def is_small(self, rect: Rect) -> bool:
        """Return whether `rect` is small enough to be read or written through this edit buffer.

        For a larger rectangle, the buffered edits must first be applied to the cells.
        """
        blocks = (2 + rect.width // SIDE) * (2 + rect.height // SIDE)
        return blocks <= min(_SMALL_BLOCKS, self._capacity)

    def read(self, rect: Rect) -> States:
        """Return the states of a world's cells in a small rectangle, including any pending edits.

        Small edits wait in a buffer, so that many can be passed to the world's engine at once.
        """
        states = self._selector.lead.universe.read(rect)
        if self._blocks:
            for key, in_rect, in_block in self._split(rect):
                if key in self._blocks:
                    states[in_rect] ^= bits.unpack(self._blocks[key])[in_block]
        return states

    def write(self, rect: Rect, flips: States) -> None:
        """XOR the states of the cells in `rect` with `flips`. On an error nothing changes."""
        is_near = max(abs(rect.x - self._origin[0]), abs(rect.y - self._origin[1])) < _REACH
        if self._direct_writes >= _DIRECT_WRITES and is_near and self.is_small(rect):
            changed = self._changed_blocks(rect, flips)
            added = sum(key not in self._blocks for key in changed)
            if len(self._blocks) + added <= self._capacity:
                self._read_only_copy = None
                self._blocks.update(changed)
                return
        self.toggle(cells_from_states(flips, rect.x, rect.y))
        self._origin = rect.x, rect.y
        self._direct_writes += 1

    def toggle(self, change: Cells) -> None:
        """XOR `change` into a world's cells, along with any small edits that are still buffered.

        Raise `LimitError` if the result does not fit in memory.
        """
        if self._blocks:
            with suppress(LimitError):
                self._replace_buffer_by(self._as_blocks())
        # The change may erase the buffered cells that did not fit.
        self._replace_buffer_by(algebra.xor(self._as_blocks(), change) if self._blocks else change)

    def flush(self) -> None:
        """Apply the buffered edits to a world's cells, or raise `LimitError` and keep them."""
        if self._blocks:
            self._replace_buffer_by(self._as_blocks())
        self._direct_writes = 0

    def up_to_date(self) -> Universe:
        """Return a `Universe` that holds a world's cells, with all buffered edits applied.

        It may be read, but not stepped.
        """
        if self._read_only_copy:
            return self._read_only_copy
        try:
            self.flush()
        except LimitError:
            # A tree holds cells at any distance apart, and needs nothing more until it is stepped.
            factory, universe = self._selector.factory, self._selector.lead.universe
            tree = HashLife(universe.snapshot(), factory.rule, universe.generation, factory.budget)
            tree.toggle(self._as_blocks())
            self._read_only_copy = tree
        return self._read_only_copy or self._selector.lead.universe

    @property
    def _capacity(self) -> int:
        """The most 64×64 blocks of cells whose edits may be buffered before they are applied."""
        block_bytes = _BUDGET_DIVISOR * BYTES_PER_BLOCK * self._planes
        return self._selector.factory.budget.limit // block_bytes

    def _replace_buffer_by(self, change: Cells) -> None:
        """XOR `change` into a world's cells, and empty the buffer of pending edits.

        `change` must already include all those edits.
        """
        with deferred_interrupt():
            if change.bounds:
                self._selector.toggle(change)
            self._blocks = {}
            self._read_only_copy = None

    def _as_blocks(self) -> Blocks:
        words = np.stack(list(self._blocks.values()), axis=1)[..., 0]
        return Blocks.pruned(np.array(list(self._blocks), np.int64), words, *self._origin)

    def _changed_blocks(self, rect: Rect, flips: States) -> dict[_Key, Words]:
        """Return the buffered edits for each 64×64 block of cells that `rect` touches, updated.

        `flips`, an array of the state bits to flip in `rect`, is XORed into copies of those edits.
        """
        changed = {}
        for key, in_rect, in_block in self._split(rect):
            block = np.zeros((SIDE, SIDE), np.uint8)
            block[in_block] = flips[in_rect]
            changed[key] = bits.pack(block, self._planes)
            if key in self._blocks:
                changed[key] ^= self._blocks[key]
        return changed

    def _split(self, rect: Rect) -> Iterator[tuple[_Key, _Slices, _Slices]]:
        """Yield the (column, row) of each block of 64×64 cells that `rect` touches.

        With each come two numpy indices of the cells that the block and `rect` share: one into an
        array of `rect`, and one into the block.
        """
        columns = list(_split_range(rect.x - self._origin[0], rect.width))
        for row, rect_rows, block_rows in _split_range(rect.y - self._origin[1], rect.height):
            for column, rect_columns, block_columns in columns:
                yield (column, row), (rect_rows, rect_columns), (block_rows, block_columns)


def _split_range(start: int, length: int) -> Iterator[tuple[int, slice, slice]]:
    """Split a range of coordinates at multiples of 64, and yield a tuple for each piece.

    The tuple is the piece's `coordinate // 64`, then the piece as a Python slice counted from
    `start`, and then as a slice counted from the multiple of 64 at or below it.
    """
    for number in range(start // SIDE, bits.divided_up(start + length, SIDE)):
        edge = SIDE * number
        first, end = max(start, edge), min(start + length, edge + SIDE)
        yield number, slice(first - start, end - start), slice(first - edge, end - edge)
