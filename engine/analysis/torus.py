"""Where to measure a pattern from, on a surface that has no corner.

On the plane, a pattern that has moved looks the same from the corner of its bounds. On a torus it
may lie across the seam, or fill it. So it is measured from a live cell instead, its anchor, which
is chosen only by how the other cells lie around it. The same cell is then chosen after any move.

Each live cell is linked to two others: the next one east in its row, and the first one at or east
of it in the next row that has any. Both links wrap round the torus.

    . A ──east──► B .
    . │ . . . . . . .
    . ╰─south─► C . .

A cell's label starts as a hash of its state and the lengths of its links. Each round mixes in the
label at the end of a link and doubles that link's reach: first eastwards, until a label covers
the whole row, and then southwards, until it covers every row. The anchor has the least label. If
several cells still share that, the pattern looks exactly the same from each, and any will do.

Cells that are few for their torus are handled as a list throughout, so that neither time nor memory
follows its area. Others are handled as rows of bits, and only some rows are listed.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.system.memory import Budget

Place = TypeVar("Place", int, Integers)

_MIX = np.uint64(0x9E3779B97F4A7C15)
_TASK = "comparing so many cells on a torus"
_BYTES_PER_CELL = 128
_WORDS_PER_CELL = 16  # On an emptier torus, a list of the cells is smaller than its rows.


class _Listed(NamedTuple):
    """Live cells in reading order."""

    x: Integers
    y: Integers
    states: States


@dataclass(frozen=True)
class Torus:
    width: int
    height: int
    shift: int
    """What is added to x on crossing the bottom edge."""
    has_offset_rows: bool
    has_triangles: bool = False

    def anchored(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        """The cells as they look from an anchor, and the x and y of every anchor.

        There is at least one cell, and the keys count from the torus's corner.
        """
        if cells.population * _WORDS_PER_CELL < self.height * bits.words_for(self.width):
            return self._anchored_as_list(cells, budget)
        return self._anchored_as_rows(cells, budget)

    def _anchored_as_list(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        budget.check(_BYTES_PER_CELL * cells.population, _TASK)
        listed = _list_blocks(cells)
        anchors = self._anchors(listed)
        x, y = anchors[0].tolist()
        # The cells above the anchor are met after crossing the bottom edge.
        across = (listed.x - x - self.shift * (listed.y < y)) % self.width
        down = (listed.y - y) % self.height
        table = np.column_stack([across, down, listed.states])[np.lexsort((across, down))]
        return b"list" + self._heading(x, y) + table.tobytes(), anchors

    def _anchored_as_rows(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        rows, row_ys = self._filled_rows(cells)
        # A few rows nearly always settle it, so the rows of the rarest population go first.
        populations = np.bitwise_count(bits.any_plane(rows)).sum(axis=1)
        values, frequencies = np.unique(populations, return_counts=True)
        is_rare = populations == values[frequencies.argmin()]
        anchors = self._anchors(self._list_rows(rows[:, is_rare], row_ys[is_rare], budget))
        if len(anchors) > 1 and not is_rare.all():
            anchors = self._anchors(self._list_rows(rows, row_ys, budget))
        x, y = anchors[0].tolist()
        return b"rows" + self._heading(x, y) + self._seen_from(x, y, rows, row_ys), anchors

    def _heading(self, x: int, y: int) -> bytes:
        return np.array([self.width, self.height, self._kind(x, y)]).tobytes()

    def _kind(self, x: Place, y: Place) -> Place:
        """0 or 1, where a grid has two kinds of cell that no move may mix."""
        return (y * self.has_offset_rows + (x + y) * self.has_triangles) % 2

    def _filled_rows(self, cells: Blocks) -> tuple[Words, Integers]:
        """The rows that hold a cell, as `[plane, row, word]`, and the y of each."""
        columns, block_rows = cells.keys.T
        strips, strip_of_block = np.unique(block_rows, return_inverse=True)
        grid = np.zeros((cells.planes, len(strips), SIDE, bits.words_for(self.width)), np.uint64)
        grid.transpose(0, 1, 3, 2)[:, strip_of_block, columns] = cells.words
        rows = grid.reshape(cells.planes, SIDE * len(strips), -1)
        row_ys = (SIDE * strips[:, None] + np.arange(SIDE)).ravel()
        is_filled = rows.any(axis=(0, 2))
        return rows[:, is_filled], row_ys[is_filled]

    def _list_rows(self, rows: Words, row_ys: Integers, budget: Budget) -> _Listed:
        budget.check(len(row_ys) * self.width + _BYTES_PER_CELL * bits.population(rows), _TASK)
        states = bits.unpack(rows, self.width)
        row, x = states.nonzero()
        return _Listed(x, row_ys[row], states[row, x])

    def _anchors(self, cells: _Listed) -> Integers:
        width = self.width
        x, y, states = cells
        # Only rows that hold a cell are counted. `firsts` has each one's first, and then their end.
        starts_row = np.diff(y, prepend=-1) != 0
        row = np.cumsum(starts_row) - 1
        firsts = np.append(np.flatnonzero(starts_row), len(x))
        row_count = len(firsts) - 1

        east = np.arange(len(x)) + 1
        east[firsts[1:] - 1] = firsts[:-1]
        next_row = (row + 1) % row_count
        x_below = np.where(next_row == 0, (x + self.shift) % width, x)
        # Likewise for columns, or a place on a vast torus would not fit in a word.
        columns = np.unique(x)
        places = row * len(columns) + np.searchsorted(columns, x)
        south = np.searchsorted(places, next_row * len(columns) + np.searchsorted(columns, x_below))
        south = np.where(south == firsts[next_row + 1], firsts[next_row], south)

        labels = states.astype(np.uint64)
        for measure in (
            (x[east] - x) % width,
            (x[south] - x_below) % width,
            (y[south] - y) % self.height,
            self._kind(x, y),
        ):
            labels = _mixed(labels, measure.view(np.uint64))
        for link, longest_loop in (east, int(np.diff(firsts).max())), (south, row_count):
            for _ in range(longest_loop.bit_length()):
                if np.count_nonzero(labels == labels.min()) == 1:
                    break
                labels = _mixed(labels, labels[link])
                link = link[link]
        is_least = labels == labels.min()
        return np.column_stack([x[is_least], y[is_least]])

    def _seen_from(self, x: int, y: int, rows: Words, row_ys: Integers) -> bytes:
        # The rows above the anchor come last, as they are met after crossing the bottom edge.
        above = int(np.searchsorted(row_ys, y))
        from_anchor = self._rotated(rows[:, above:], x)
        after_crossing = self._rotated(rows[:, :above], (x + self.shift) % self.width)
        distances = np.sort((row_ys - y) % self.height)
        words = np.concatenate([from_anchor, after_crossing], axis=1)
        return distances.tobytes() + words.tobytes()

    def _rotated(self, rows: Words, left: int) -> Words:
        """With column `left` first, and those before it at the end."""
        return bits.window(rows, left, self.width) | bits.window(
            rows, left - self.width, self.width
        )


def _list_blocks(cells: Blocks) -> _Listed:
    block, row = bits.any_plane(cells.words).nonzero()
    states = bits.unpack(cells.words[:, block, row, None])
    word, column = states.nonzero()
    x = SIDE * cells.keys[block[word], 0] + column
    y = SIDE * cells.keys[block[word], 1] + row[word]
    order = np.lexsort((x, y))
    return _Listed(x[order], y[order], states[word, column][order])


def _mixed(labels: Words, more: Words) -> Words:
    mixed = (labels * _MIX) + more + np.uint64(1)
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MIX
    return mixed ^ (mixed >> np.uint64(29))
