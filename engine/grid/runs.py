"""Horizontal runs of equal cells, which text formats are parsed into and written from."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import SIDE, UNLIMITED, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.ribbon import LONG, Ribbon, is_thin
from lifescope.engine.system.memory import Budget

_WORDS_PER_BATCH = 1 << 11
_BLOCKS_PER_RIBBON = 1 << 16


class Runs(NamedTuple):
    """A batch of horizontal runs of cells in the same state, as parallel arrays.

    Each run's leftmost cell is at (x, y), and no state is 0.
    """

    x: Integers
    y: Integers
    length: Integers
    state: States

    @classmethod
    def of_cells(cls, live: list[tuple[int, int]]) -> "Runs":
        """Run-length encode a list of live cells (x, y), giving each cell a run of length 1."""
        x, y = np.array(live, np.int64).reshape(-1, 2).T
        return cls(x, y, np.ones_like(x), np.ones(len(x), np.uint8))


def _changes(*columns: Integers) -> Integers:
    """Return the indices at which runs of equal items start in some parallel arrays.

    They are index 0, and each index at which any array's item differs from the one before.
    """
    differs = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.concatenate([[0], np.flatnonzero(differs) + 1])


class BlocksBuilder:
    """Collects horizontal runs of equal cells, in any order, into the 64×64 tiles of a `Blocks`.

    It raises `LimitError` if the tiles exceed the memory budget. Tiles would waste memory on a
    long, thin pattern, so whenever many tiles lie in a line they are converted to a `Ribbon`. The
    ribbons are joined at the end, or converted back to tiles if the pattern is not thin.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._ribbons: list[Ribbon] = []
        self._may_be_thin = True
        # Making ribbons takes time, so it waits until the blocks are many or crowd the budget.
        self._enough_blocks = min(_BLOCKS_PER_RIBBON, max(LONG // SIDE, budget.limit // 4096))
        self._clear_blocks()

    def _clear_blocks(self) -> None:
        self._numbers: dict[tuple[int, int], int] = {}
        self._words = np.zeros((1, 16, SIDE), np.uint64)

    def add(self, runs: Runs) -> None:
        if not len(runs.x):
            return
        column = runs.x >> 6
        offset = runs.x & 63
        self._add_words(
            column, runs.y, bits.low_bits(runs.length) << offset.view(np.uint64), runs.state
        )

        # The few runs that reach beyond their first word.
        long = np.flatnonzero(offset + runs.length > 64)
        if len(long):
            rest = offset[long] + runs.length[long] - 64
            extra = (rest + 63) >> 6
            self._check_budget(max(int(extra.max()), int(extra.sum(dtype=float)) // SIDE))
            run = np.repeat(np.arange(len(long)), extra)
            nth = np.arange(len(run)) - (np.cumsum(extra) - extra)[run]
            filled = bits.low_bits(rest[run] - 64 * nth)
            run = long[run]
            self._add_words(column[run] + 1 + nth, runs.y[run], filled, runs.state[run])

        if self._may_be_thin and len(self._numbers) >= self._enough_blocks:
            self._convert_to_ribbon_if_thin()

    def finish(self) -> Blocks:
        """Return the pattern made of all the horizontal runs of cells that were passed to `add`."""
        if self._ribbons:
            parts = [*self._ribbons, self._blocks()]
            if frame := _thin_frame(parts):
                planes = max(part.planes for part in parts)
                self._budget.check(2 * planes * (frame.width * frame.height // 8), "this pattern")
                return Ribbon.of_parts(parts, frame)
            self._convert_ribbons_to_blocks()
        return self._blocks()

    def _blocks(self) -> Blocks:
        keys = np.array(list(self._numbers), np.int64).reshape(-1, 2)
        return Blocks(keys, self._words[:, : len(keys)])

    def _convert_to_ribbon_if_thin(self) -> None:
        blocks = self._blocks()
        if not _thin_frame([*self._ribbons, blocks]):
            self._convert_ribbons_to_blocks()
        elif blocks.bounds and is_thin(blocks.bounds.width, blocks.bounds.height):
            self._ribbons.append(Ribbon.of(blocks, blocks.bounds))
            self._clear_blocks()

    def _convert_ribbons_to_blocks(self) -> None:
        self._may_be_thin = False
        while self._ribbons:
            blocks = self._ribbons.pop().rebased(0, 0)
            numbers = self._block_numbers(blocks.keys[:, 0], blocks.keys[:, 1], blocks.planes)
            self._words[: blocks.planes, numbers] |= blocks.words

    def _add_words(self, column: Integers, y: Integers, words: Words, state: States) -> None:
        """OR 64-bit words of cells into the pattern that is being built.

        Word n covers the cells from x = 64 * `column[n]` in row `y[n]`. Its set bits are cells in
        the state `state[n]`.
        """
        starts = _changes(column, y)
        column = column[starts]
        y = y[starts]
        planes = int(state.max()).bit_length()
        numbers = self._block_numbers(column, y >> 6, planes)
        for plane in range(planes):
            chosen = words if planes == 1 else words * ((state >> plane) & 1)
            merged = np.bitwise_or.reduceat(chosen, starts)
            np.bitwise_or.at(self._words[plane].reshape(-1), SIDE * numbers + (y & 63), merged)

    def _block_numbers(self, column: Integers, row: Integers, planes: int) -> Integers:
        """Return where this pattern builder stores the 64×64 block of cells at each given position.

        The results are indices into `_words`, and positions are counted in blocks. An empty block
        is added wherever there is none yet.
        """
        keys, key = bits.distinct_pairs(np.column_stack([column, row]))
        self._check_budget(len(keys))
        known = self._numbers
        numbers: Integers = np.array(
            [known.setdefault((x, y), len(known)) for x, y in keys.tolist()]
        )[key]

        had_planes, capacity, _ = self._words.shape
        if planes > had_planes or len(known) > capacity:
            grown = np.zeros((max(planes, had_planes), 2 * max(len(known), 8), SIDE), np.uint64)
            kept = min(capacity, len(known))
            grown[:had_planes, :kept] = self._words[:, :kept]
            self._words = grown
        self._check_budget(len(known))
        return numbers

    def _check_budget(self, blocks: int) -> None:
        # The size is doubled because a universe keeps two generations.
        held = 8 * SIDE * len(self._words) * blocks + sum(part.nbytes for part in self._ribbons)
        self._budget.check(2 * held, "this pattern")


def _thin_frame(parts: list[Blocks]) -> Rect | None:
    """Return the bounds of several patterns together, if a `Ribbon` would hold them best.

    That is so if the bounds are long and thin, and the blocks of 64×64 cells that store the
    patterns add up to at least twice the area of the bounds. Otherwise return None.
    """
    frame = reduce(Rect.union, (part.bounds for part in parts if part.bounds))
    block_area = SIDE * SIDE * sum(part.block_count for part in parts)
    is_wasteful = block_area >= 2 * frame.width * frame.height
    return frame if is_wasteful and is_thin(frame.width, frame.height) else None


def runs_of(cells: Blocks, whole_rows: bool = True) -> Iterator[Runs]:
    """Yield a pattern's horizontal runs of equal cells, in batches and in reading order.

    x and y count from the top left of the pattern's bounds. Without `whole_rows`, a long row and
    even a run may continue in the next batch, so that batches stay small at any width.
    """
    if (bounds := cells.bounds) is None:
        return
    # The parts of a wide ribbon are pieces of its rows.
    must_join = whole_rows and isinstance(cells, Ribbon) and not cells.is_tall
    parts = [cells.plain_blocks(UNLIMITED)] if must_join else cells.in_reading_order()
    for part in parts:
        if part.block_count:
            yield from _runs_of_part(part, bounds, whole_rows)


def _runs_of_part(cells: Blocks, bounds: Rect, whole_rows: bool) -> Iterator[Runs]:
    """Yield the horizontal runs of equal cells in one part of a pattern, in batches.

    x and y count from the top left of `bounds`.
    """
    order = np.lexsort(cells.keys.T)
    strip_starts = _changes(cells.keys[order, 1])
    for group in np.split(order, _cuts(strip_starts, len(order), bits.PIECE // SIDE)):
        words = cells.words[:, group]
        block, row = np.nonzero(bits.any_plane(words))
        y = SIDE * cells.keys[group, 1][block] + row
        x = SIDE * cells.keys[group, 0][block]
        reading = np.argsort(y, kind="stable")
        cuts = _cuts(_changes(y[reading]), len(y), _WORDS_PER_BATCH)
        for batch in _batches(np.split(reading, cuts), whole_rows):
            yield _runs_in_words(
                words[:, block[batch], row[batch]],
                x[batch] + (cells.x - bounds.x),
                y[batch] + (cells.y - bounds.y),
            )


def _batches(row_groups: list[Integers], whole_rows: bool) -> Iterator[Integers]:
    for words in row_groups:
        size = len(words) if whole_rows else 4 * _WORDS_PER_BATCH
        yield from (words[start : start + size] for start in range(0, len(words), size))


def _cuts(allowed: Integers, total: int, size: int) -> Integers:
    """Return the indices at which to split a list of `total` items into parts of about `size`.

    The indices are chosen from those in `allowed`.
    """
    nearest = bits.distinct(np.searchsorted(allowed, np.arange(size, total, size)))
    return allowed[nearest[nearest < len(allowed)]]


def _runs_in_words(words: Words, x: Integers, y: Integers) -> Runs:
    """Find the horizontal runs of equal cells in the bit planes `[plane, word]`.

    Word n holds the 64 cells from `(x[n], y[n])` rightwards, and the words are in reading order.
    """
    states = bits.unpack(words)
    differs = np.ones(len(states) + 1, bool)
    np.not_equal(states[1:], states[:-1], out=differs[1:-1])
    # A run also ends where the next word does not lie straight after its own.
    differs[64:-1:64] |= (x[1:] != x[:-1] + 64) | (y[1:] != y[:-1])
    edges = np.flatnonzero(differs)
    live = np.flatnonzero(states[edges[:-1]] != 0)
    starts = edges[live]
    word = starts >> 6
    return Runs(x[word] + (starts & 63), y[word], edges[live + 1] - starts, states[starts])
