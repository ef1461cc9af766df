"""Tests whether two sets of cells are the same but moved, on any grid, and finds the move.

`shape_of` puts cells in a canonical form, which is equal for two sets exactly if one is the other
moved. Only moves that keep the cells' future count: those along an endless side, or round a torus
with no permanently dead cells. On any other grid the position is part of the form. So is which way
up the triangles are, in a triangular rule.

On the plane, the canonical form is the cells as seen from the corner of their bounds. On a torus a
pattern may lie across the seam, or fill the grid, and so has no such corner. It is seen from a live
cell instead, its *anchor*, which is chosen only by how the other cells lie around it. The same cell
is then chosen after any move.

To choose the anchor, each live cell is linked to two others: the next one east in its row, and the
first one at or east of it in the next row that has any. Both links wrap round the torus.

    . A ──east──► B .
    . │ . . . . . . .
    . ╰─south─► C . .

A cell's label starts as a hash of its state and the lengths of its links. Each round mixes in the
label at the end of a link and doubles that link's reach: first eastwards, until a label covers the
whole row, and then southwards, until it covers every row. The anchor has the least label. If
several cells still share that, the pattern looks exactly the same from each, and any will do.

A sparse pattern is handled as a list of cells, so that neither time nor memory depends on the area
of the torus. A dense one is handled as rows of bits, and only some of its rows are listed.
"""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.orientations import TRANSPOSE
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.system.memory import Budget

_Coordinate = TypeVar("_Coordinate", int, Integers)

_MIX = np.uint64(0x9E3779B97F4A7C15)
_TASK = "comparing so many cells on a torus"
_BYTES_PER_CELL = 128
_WORDS_PER_CELL = 16  # On an emptier torus, a list of the cells is smaller than its rows.


class _CellList(NamedTuple):
    """A pattern's live cells in reading order, as three parallel arrays: x, y and state."""

    x: Integers
    y: Integers
    states: States


@dataclass(frozen=True)
class Torus:
    """A torus's size and twist, with methods to encode a pattern regardless of its position."""

    width: int
    height: int
    shift: int
    """The twist of a shifted torus: the amount added to x on crossing the bottom edge."""
    has_offset_rows: bool
    has_triangles: bool = False

    def anchored(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        """Return the cells as bytes that stay the same when the pattern is moved round the torus.

        Positions are measured from one live cell, the *anchor*. Also return the x and y of every
        cell that, as the anchor, would give the same bytes.

        There must be at least one live cell. `cells` is stored in blocks of 64×64 cells, whose
        positions, `cells.keys`, must be relative to the torus's corner.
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
        return b"list" + self._header(x, y) + table.tobytes(), anchors

    def _anchored_as_rows(self, cells: Blocks, budget: Budget) -> tuple[bytes, Integers]:
        rows, row_ys = self._filled_rows(cells)
        # A few rows nearly always decide the anchor, so try those of the rarest population first.
        populations = np.bitwise_count(bits.any_plane(rows)).sum(axis=1)
        values, frequencies = np.unique(populations, return_counts=True)
        is_rare = populations == values[frequencies.argmin()]
        anchors = self._anchors(self._list_rows(rows[:, is_rare], row_ys[is_rare], budget))
        if len(anchors) > 1 and not is_rare.all():
            anchors = self._anchors(self._list_rows(rows, row_ys, budget))
        x, y = anchors[0].tolist()
        return b"rows" + self._header(x, y) + self._seen_from(x, y, rows, row_ys), anchors

    def _header(self, x: int, y: int) -> bytes:
        return np.array([self.width, self.height, self._kind(x, y)]).tobytes()

    def _kind(self, x: _Coordinate, y: _Coordinate) -> _Coordinate:
        """Return a cell's parity, 0 or 1, which a pattern must keep if it is to run the same.

        It tells odd rows from even on a hexagonal grid with offset rows, and upward triangles from
        downward ones on a triangular grid. On other grids it is always 0.
        """
        return (y * self.has_offset_rows + (x + y) * self.has_triangles) % 2

    def _filled_rows(self, cells: Blocks) -> tuple[Words, Integers]:
        """Return a pattern's non-empty rows, packed 64 cells to a word, and the y of each row.

        The words are indexed `[bit of the cell's state, row, word]`.
        """
        columns, block_rows = cells.keys.T
        strips, strip_of_block = np.unique(block_rows, return_inverse=True)
        grid = np.zeros((cells.planes, len(strips), SIDE, bits.words_for(self.width)), np.uint64)
        grid.transpose(0, 1, 3, 2)[:, strip_of_block, columns] = cells.words
        rows = grid.reshape(cells.planes, SIDE * len(strips), -1)
        row_ys = (SIDE * strips[:, None] + np.arange(SIDE)).ravel()
        is_filled = rows.any(axis=(0, 2))
        return rows[:, is_filled], row_ys[is_filled]

    def _list_rows(self, rows: Words, row_ys: Integers, budget: Budget) -> _CellList:
        budget.check(len(row_ys) * self.width + _BYTES_PER_CELL * bits.population(rows), _TASK)
        states = bits.unpack(rows, self.width)
        row, x = states.nonzero()
        return _CellList(x, row_ys[row], states[row, x])

    def _anchors(self, cells: _CellList) -> Integers:
        """Return the x and y of the live cells that may serve as a pattern's origin on a torus.

        Each live cell gets a hash of how the others lie round it, and the cells with the least hash
        are chosen. So the choice does not depend on where the pattern is.
        """
        width = self.width
        x, y, states = cells
        # Number only the rows that hold a cell. `firsts` has the index of each row's first cell,
        # and then the number of cells.
        starts_row = np.diff(y, prepend=-1) != 0
        row = np.cumsum(starts_row) - 1
        firsts = np.append(np.flatnonzero(starts_row), len(x))
        row_count = len(firsts) - 1

        east = np.arange(len(x)) + 1
        east[firsts[1:] - 1] = firsts[:-1]
        next_row = (row + 1) % row_count
        x_below = np.where(next_row == 0, (x + self.shift) % width, x)
        # Number only the occupied columns too, or a position on a vast torus would overflow.
        columns = bits.distinct(x)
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
        """Encode a pattern that lies on a torus as bytes, after moving its cell (x, y) to (0, 0).

        The move wraps round in both x and y.
        """
        # The rows above the anchor come last, as they are met after crossing the bottom edge.
        above = int(np.searchsorted(row_ys, y))
        from_anchor = self._rotated(rows[:, above:], x)
        after_crossing = self._rotated(rows[:, :above], (x + self.shift) % self.width)
        distances = np.sort((row_ys - y) % self.height)
        words = np.concatenate([from_anchor, after_crossing], axis=1)
        return distances.tobytes() + words.tobytes()

    def _rotated(self, rows: Words, left: int) -> Words:
        """Rotate each bit-packed row of cells, so that column `left` becomes column 0."""
        return bits.window(rows, left, self.width) | bits.window(
            rows, left - self.width, self.width
        )


def _list_blocks(cells: Blocks) -> _CellList:
    block, row = bits.any_plane(cells.words).nonzero()
    states = bits.unpack(cells.words[:, block, row, None])
    word, column = states.nonzero()
    x = SIDE * cells.keys[block[word], 0] + column
    y = SIDE * cells.keys[block[word], 1] + row[word]
    order = np.lexsort((x, y))
    return _CellList(x[order], y[order], states[word, column][order])


def _mixed(labels: Words, more: Words) -> Words:
    """Return a 64-bit hash of each pair `(labels[i], more[i])`."""
    mixed = (labels * _MIX) + more + np.uint64(1)
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MIX
    return mixed ^ (mixed >> np.uint64(29))


@dataclass(frozen=True)
class Shape:
    """A pattern, described by a translation-invariant encoding of its cells and by its position."""

    data: bytes
    """An encoding of a pattern, shared by two patterns exactly if one is the other moved."""
    corner: tuple[int, int] = (0, 0)
    anchors: Integers = field(default_factory=lambda: np.zeros((1, 2), np.int64))
    """The points from which a pattern's cell positions can be measured, as rows of (x, y).

    The pattern's encoding, `self.data`, measures from the first point. There are more only if the
    pattern repeats round a torus, and then each would give the same encoding. The points are
    relative to `self.corner`.
    """


def shape_of(
    cells: Blocks, topology: Topology, budget: Budget, has_triangles: bool = False
) -> Shape:
    """Return a `Shape` that holds an encoding of the pattern `cells` and, separately, its position.

    Moving the pattern does not change the encoding, except on a grid where position affects how a
    pattern evolves.
    """
    if cells.bounds is None:
        return Shape(b"")
    frame = topology.span(cells.bounds)
    corner = frame.x, frame.y
    # Along an odd side, two triangles that are the same way up meet at the seam.
    has_seam = has_triangles and (topology.width % 2 or topology.height % 2)
    if topology.surface is not Surface.TORUS or topology.mask or has_seam:
        cells = cells.aligned(*corner)
        order = np.lexsort(cells.keys.T)
        keys = cells.keys[order] + ((cells.x - frame.x) // SIDE, (cells.y - frame.y) // SIDE)
        way_up = bytes([sum(corner) % 2 * has_triangles])
        return Shape(way_up + keys.tobytes() + cells.words[:, order].tobytes(), corner)

    if topology.shift_y:
        # Rows must close on themselves, so a shift along y is turned into one along x.
        cells, frame = algebra.turned(cells, frame, TRANSPOSE)
        torus = Torus(frame.width, frame.height, topology.shift_y, False)
    else:
        # A tube is treated as a torus so long that the pattern's two ends cannot be confused.
        width = topology.width or 2 * frame.width + 1
        height = topology.height or 2 * frame.height + 1
        torus = Torus(
            width, height, topology.shift_x, topology.offset_rows is not None, has_triangles
        )
    data, anchors = torus.anchored(cells.rebased(frame.x, frame.y), budget)
    return Shape(data, corner, anchors[:, ::-1] if topology.shift_y else anchors)


def displacement(before: Shape, after: Shape, topology: Topology) -> tuple[int, int]:
    """Return the (dx, dy) that takes the pattern `before` to its translated copy `after`.

    On a grid that wraps there are many such translations, and the shortest is returned.
    """
    corner_move = [
        later - earlier for earlier, later in zip(before.corner, after.corner, strict=True)
    ]
    moves = after.anchors - before.anchors[0] + corner_move
    if topology.shift_y:
        dy, dx = _shortest_move(moves[:, ::-1], topology.height, topology.width, topology.shift_y)
        return dx, dy
    return _shortest_move(moves, topology.width, topology.height, topology.shift_x)


def allows_moves(topology: Topology) -> bool:
    """Return whether a pattern can be moved along some axis of a grid and still evolve the same."""
    return not topology.rect or (topology.surface is Surface.TORUS and not topology.mask)


def is_half_lap(move: tuple[int, int], topology: Topology) -> bool:
    """Return whether a translation goes exactly halfway round a torus, along one axis or both.

    That is where a pattern that spreads both ways round the torus meets itself.
    """
    sides = topology.width, topology.height
    return any(move) and all(
        2 * abs(one) in (0, side) for one, side in zip(move, sides, strict=True)
    )


def _shortest_move(moves: Integers, width: int, height: int, shift: int) -> tuple[int, int]:
    """Return the shortest (dx, dy) that is equivalent on a torus to any move in `moves`."""
    dx, dy = moves.T
    best = (np.inf, 0, 0)
    for laps in itertools.count():
        for signed_laps in laps, -laps:
            # Going a lap further down comes to the same as going `shift` further right.
            lapped_x = dx - signed_laps * shift
            lapped_y = dy + signed_laps * height
            if width:
                lapped_x = ((lapped_x + width // 2) % width) - width // 2
            lengths = np.hypot(lapped_x, lapped_y)
            least = np.lexsort((lapped_y, lapped_x, lengths))[0]
            best = min(best, (lengths[least], int(lapped_x[least]), int(lapped_y[least])))
        if not height or laps * height >= best[0]:
            break
    return best[1:]
