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
"""

from dataclasses import dataclass

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import Integers, Words
from lifescope.engine.cells.blocks import SIDE, Blocks
from lifescope.engine.support.memory import Budget

_MIX = np.uint64(0x9E3779B97F4A7C15)
_BYTES_PER_CELL = 128


@dataclass(frozen=True)
class Torus:
    width: int
    height: int
    shift: int
    """What is added to x on crossing the bottom edge."""
    has_offset_rows: bool

    def anchored(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        """The cells as they look from an anchor, and the x and y of every anchor.

        There is at least one cell, and the keys count from the torus's corner.
        """
        rows, row_ys = self._filled_rows(cells)
        # A few rows nearly always settle it, so the rows of the rarest population go first.
        populations = np.bitwise_count(bits.any_plane(rows)).sum(axis=1)
        values, frequencies = np.unique(populations, return_counts=True)
        is_rare = populations == values[frequencies.argmin()]
        anchors = self._anchors(rows[:, is_rare], row_ys[is_rare], budget)
        if len(anchors) > 1 and not is_rare.all():
            anchors = self._anchors(rows, row_ys, budget)
        x, y = anchors[0].tolist()
        return self._seen_from(x, y, rows, row_ys), anchors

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

    def _anchors(self, rows: Words, row_ys: Integers, budget: Budget) -> Integers:
        width = self.width
        row_count = len(row_ys)
        size = row_count * width + _BYTES_PER_CELL * bits.population(rows)
        budget.check(size, "comparing so many cells on a torus")
        states = bits.unpack(rows, width).ravel()
        # Cells are numbered in reading order. `firsts` has each row's first, and then their count.
        places = np.flatnonzero(states)
        row, x = np.divmod(places, width)
        y = row_ys[row]
        firsts = np.searchsorted(row, np.arange(row_count + 1))

        east = np.arange(len(places)) + 1
        east[firsts[1:] - 1] = firsts[:-1]
        next_row = (row + 1) % row_count
        x_below = np.where(next_row == 0, (x + self.shift) % width, x)
        south = np.searchsorted(places, next_row * width + x_below)
        south = np.where(south == firsts[next_row + 1], firsts[next_row], south)

        labels = states[places].astype(np.uint64)
        for measure in (
            (x[east] - x) % width,
            (x[south] - x_below) % width,
            (y[south] - y) % self.height,
            (y % 2) * self.has_offset_rows,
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
        sizes = np.array([self.width, self.height, (y % 2) * self.has_offset_rows])
        words = np.concatenate([from_anchor, after_crossing], axis=1)
        return sizes.tobytes() + distances.tobytes() + words.tobytes()

    def _rotated(self, rows: Words, left: int) -> Words:
        """With column `left` first, and those before it at the end."""
        return bits.window(rows, left, self.width) | bits.window(
            rows, left - self.width, self.width
        )


def _mixed(labels: Words, more: Words) -> Words:
    mixed = (labels * _MIX) + more + np.uint64(1)
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MIX
    return mixed ^ (mixed >> np.uint64(29))
