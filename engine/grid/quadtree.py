"""Cells as a tree of shared squares, which can stand for far more of them than fit in memory.

Each level is a table, in which a square is the numbers of its four quarters in the table below.
The lowest squares, the leaves, are 16×16 cells. Equal squares may share a number:

    level 6    1: (1, 0, 0, 1)       ┌───┬───┬───────┐
                                     │ 1 │ 2 │       │      Two leaves and two nodes hold
    level 5    1: (1, 2, 0, 1)       ├───┼───┤       │      these 64×64 cells.
                                     │   │ 1 │       │
    leaves     1, 2: their cells     ├───┴───┼───┬───┤
                                     │       │ 1 │ 2 │
                                     │       ├───┼───┤
                                     │       │   │ 1 │
                                     └───────┴───┴───┘

Nothing here recurses. Each operation takes a whole level at a time with numpy, going up from the
leaves or down from the root.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, Words
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import Advice, LimitError, WayOut
from lifescope.engine.system.memory import Budget

LEAF_LEVEL = 4
LEAF_SIDE = 16
BLOCK_LEVEL = 6
MAX_LEVEL = 2048
"""The greatest depth allowed for a quadtree, so that recursion in compiled code fits the stack."""

Nodes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Quadtree:
    """Immutable cells in a tree, where a node of level n is a square of side `2**n`.

    Node 0 of each level is the empty square, and no other node is empty or unreachable.

    The root is node 1 of the top level, or node 0 if there are no cells. As in Golly's macrocell
    files, the root's south-eastern quarter starts at (0, 1). The root's level is at least 7.
    """

    leaves: Words
    """The cells of the quadtree's 16×16 leaves, as bit planes `[plane, leaf, word]`.

    Each 64-bit word holds four rows of 16 cells.
    """
    levels: tuple[Nodes, ...]
    """The quadtree's nodes above the leaves, with an array for each level from 5 (32×32 cells) up.

    Each is `[node, quarter]`, and holds indices into the level below. The quarters are north-west,
    north-east, south-west and south-east.
    """

    is_compressed: ClassVar[bool] = True

    @classmethod
    def reachable(cls, leaves: Words, levels: list[Nodes], root: int) -> "Quadtree":
        """Make a quadtree from arrays of leaves and nodes, dropping empty or unreachable ones."""
        # Going up, every empty square becomes number 0.
        filled = np.asarray(bits.any_plane(leaves).any(axis=1))
        tidy = []
        for nodes in levels:
            tidy.append(nodes * filled[nodes])
            filled = np.asarray(tidy[-1].any(axis=1))
        # Going down, only what the level above uses is kept, and is numbered anew.
        used = bits.distinct([0, root * filled[root]])
        kept = []
        for nodes in reversed(tidy):
            children = nodes[used]
            is_used = np.zeros(children.max() + 1, bool)
            is_used[children] = True
            used = np.flatnonzero(is_used)
            kept.append((is_used.cumsum(dtype=np.int32) - 1)[children])
        return cls(leaves[:, used], tuple(reversed(kept)))

    @property
    def level(self) -> int:
        """The level of the quadtree's root, which covers a square of `2**level` cells a side."""
        return LEAF_LEVEL + len(self.levels)

    @property
    def root(self) -> int:
        return len(self.levels[-1]) - 1

    @property
    def corner(self) -> tuple[int, int]:
        """The (x, y) of the top left cell of the square that the quadtree's root covers."""
        return -(1 << (self.level - 1)), 1 - (1 << (self.level - 1))

    @property
    def planes(self) -> int:
        return len(self.leaves)

    @cached_property
    def nbytes(self) -> int:
        return self.leaves.nbytes + sum(nodes.nbytes for nodes in self.levels)

    def nodes(self, level: int) -> Nodes:
        """Return the children of each quadtree node `2**level` cells wide, as `[node, quarter]`.

        The level must be above that of the leaves.
        """
        return self.levels[level - LEAF_LEVEL - 1]

    @cached_property
    def populations(self) -> dict[int, NDArray[Any]]:
        """The number of live cells in each node of the quadtree, as an array for each level."""
        counts = np.bitwise_count(bits.any_plane(self.leaves)).sum(axis=1, dtype=np.int64)
        return dict(self._totals(counts, LEAF_LEVEL))

    @property
    def population(self) -> int:
        return int(self.populations[self.level][self.root])

    @cached_property
    def block_count(self) -> int:
        """The number of 64×64 squares that hold live cells, which `Blocks` would have to store."""
        ones = np.minimum(np.arange(len(self.nodes(BLOCK_LEVEL))), 1)
        *_, (_, counts) = self._totals(ones, BLOCK_LEVEL)
        return int(counts[self.root])

    def _totals(self, counts: NDArray[Any], start: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """Sum `counts`, a number for each quadtree node of level `start`, under each higher node.

        Yield (level, sum for each node of that level), from `start` up to the root.
        """
        yield start, counts
        for level in range(start + 1, self.level + 1):
            if counts.dtype != object and counts.max() >> 60:
                # The sums could overflow, so Python's integers take over.
                counts = counts.astype(object)
            quarters = counts[self.nodes(level)]
            counts = quarters[:, 0] + quarters[:, 1] + quarters[:, 2] + quarters[:, 3]
            yield level, counts

    @cached_property
    def bounds(self) -> Rect | None:
        if not self.root:
            return None
        left, top, right, bottom = (self._margin(side) for side in range(4))
        side = 1 << self.level
        return Rect.between(left, top, side - right, side - bottom).moved(*self.corner)

    def _margin(self, side: int) -> int:
        """Return how many empty rows or columns lie between the pattern and a side of the quadtree.

        `side` is 0 for the left, 1 for the top, 2 for the right or 3 for the bottom.
        """
        near = ([0, 2], [0, 1], [1, 3], [2, 3])[side]
        far = [quarter for quarter in range(4) if quarter not in near]
        # `nearest` are the squares of each level in turn that are closest to that side.
        margin = 0
        nearest = np.array([self.root])
        for level in range(self.level, LEAF_LEVEL, -1):
            children = self.nodes(level)[nearest]
            if not (chosen := children[:, near]).any():
                chosen = children[:, far]
                margin += 1 << (level - 1)
            nearest = bits.distinct(chosen) if chosen.size > 8 else chosen[chosen != 0]
        merged = np.bitwise_or.reduce(self.leaves[:, nearest], axis=(0, 1))
        cells = bits.unpack(merged[None]).reshape(LEAF_SIDE, LEAF_SIDE)
        lines = np.flatnonzero(cells.any(axis=side & 1))
        return margin + int(lines[0] if side < 2 else LEAF_SIDE - 1 - lines[-1])

    def grid(self, area: Rect, level: int) -> Nodes:
        """Return the quadtree's nodes of one level that lie in `area`, as `[row, column]`.

        `area` is in units of `2**level` cells from the root's corner, and must lie within the root.
        Only those nodes and their ancestors are visited.
        """
        held = Rect(0, 0, 1, 1)
        grid = np.array([[self.root]], np.int32)
        for above in range(self.level, level, -1):
            quarters = self.nodes(above)[grid].reshape(held.height, held.width, 2, 2)
            grid = quarters.transpose(0, 2, 1, 3).reshape(2 * held.height, -1)
            wanted = area.coarsened(above - 1 - level)
            part = wanted.moved(-2 * held.x, -2 * held.y)
            held = wanted
            grid = grid[part.y : part.bottom, part.x : part.right]
        return grid

    def dense(self, rect: Rect) -> Words:
        """Return the bit planes of the cells in `rect`, as `[plane, row, word]`.

        Cells outside the square that this `Quadtree` covers are 0.
        """
        local = rect.moved(*(-side for side in self.corner))
        area = local.coarsened(BLOCK_LEVEL)
        wanted = Rect(*(4 * number for number in area))
        grid = np.zeros((wanted.height, wanted.width), np.int32)
        leaves_across = 1 << (self.level - LEAF_LEVEL)
        if held := wanted.overlap(Rect(0, 0, leaves_across, leaves_across)):
            part = held.moved(-wanted.x, -wanted.y)
            grid[part.y : part.bottom, part.x : part.right] = self.grid(held, LEAF_LEVEL)
        rows = self.leaves.view(np.uint16)[:, grid].transpose(0, 1, 3, 2)
        words = (
            np.ascontiguousarray(rows).reshape(self.planes, SIDE * area.height, -1).view(np.uint64)
        )
        return bits.crop(words[:, local.y % SIDE :][:, : rect.height], local.x % SIDE, rect.width)

    def framed(self, level: int) -> "Quadtree":
        """Return the quadtree, padded with empty space to at least `2**level` cells a side."""
        if level <= self.level:
            return self
        # Each quarter goes into the inner corner of ever larger squares.
        quarters = self.levels[-1][self.root]
        levels = list(self.levels[:-1])
        for _ in range(level - self.level):
            levels.append(_table(np.diag(quarters)[:, ::-1]))
            quarters = np.arange(1, 5)
        return Quadtree.reachable(self.leaves, [*levels, _table(quarters)], 1)

    def highest_state(self) -> int:
        return bits.highest(self.leaves)

    def blocks(self, budget: Budget, way_out: WayOut = Advice.MORE_MEMORY) -> Blocks:
        """Convert the quadtree to `Blocks`, or raise `LimitError` at once if memory is short."""
        budget.check(
            2 * 8 * SIDE * self.planes * self.block_count, "holding every cell separately", way_out
        )
        if self.bounds is None:
            return Blocks.empty()
        if max(self.bounds[2:]) > MAX_EXTENT // 2:
            raise LimitError("the pattern spans more than 2^59 cells", way_out)
        # Keys count from the node that holds the corner of the bounds, so they stay small.
        left, top = self.bounds.x - self.corner[0], self.bounds.y - self.corner[1]
        nodes = np.array([self.root])
        keys = np.zeros((1, 2), np.int64)
        for level in range(self.level, BLOCK_LEVEL, -1):
            children = self.nodes(level)[nodes]
            parent, quarter = np.nonzero(children)
            first = (left >> (level - 1)) & 1, (top >> (level - 1)) & 1
            keys = 2 * keys[parent] + np.column_stack([quarter & 1, quarter >> 1]) - first
            nodes = children[parent, quarter]
        # A block's leaves come by quarter and then by corner, and are put in rows and columns.
        leaves = self.nodes(5)[self.nodes(6)].reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        rows = self.leaves.view(np.uint16)[:, leaves.reshape(-1, 4, 4)].transpose(0, 1, 2, 4, 3)
        words = np.ascontiguousarray(rows).view(np.uint64).reshape(self.planes, -1, SIDE)
        x, y = self.corner[0] + (left & -SIDE), self.corner[1] + (top & -SIDE)
        return Blocks(keys, words[:, nodes], x, y)

    def plain_blocks(self, budget: Budget, way_out: WayOut = Advice.MORE_MEMORY) -> Blocks:
        return self.blocks(budget, way_out)

    @classmethod
    def of(cls, cells: "Blocks | Quadtree") -> "Quadtree":
        """Return cells as a `Quadtree`, converting them if they are held another way."""
        if isinstance(cells, Quadtree):
            return cells
        cells = cells.aligned(0, 1)
        # Each block becomes sixteen leaves, four nodes of level 5, and one of level 6.
        planes = cells.planes
        count = cells.block_count
        rows = (
            np.ascontiguousarray(cells.words)
            .view(np.uint16)
            .reshape(planes, count, 4, LEAF_SIDE, 4)
        )
        leaves = np.ascontiguousarray(rows.transpose(0, 1, 2, 4, 3)).view(np.uint64)
        leaves = np.pad(leaves.reshape(planes, 16 * count, 4), ((0, 0), (1, 0), (0, 0)))
        quarters = 1 + np.arange(16 * count).reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        levels = [_table(quarters), _table(1 + np.arange(4 * count))]

        # Those are joined in fours until only the root's quarters are left. Node n + 1 of the
        # newest level lies at offset + keys[n], counted in nodes from the cell (0, 1).
        keys = cells.keys
        offset = (cells.x >> BLOCK_LEVEL, (cells.y - 1) >> BLOCK_LEVEL)
        while len(keys) and not _are_root_quarters(keys, offset):
            if LEAF_LEVEL + len(levels) >= MAX_LEVEL - 1:
                raise LimitError(
                    f"the pattern lies more than 2^{MAX_LEVEL - 1} cells from the origin"
                )
            keys = keys + np.array([offset[0] & 1, offset[1] & 1])
            parents, parent = bits.distinct_pairs(keys >> 1)
            levels.append(_joined(len(parents), parent, keys & 1))
            keys = parents
            offset = (offset[0] >> 1, offset[1] >> 1)
        halves = keys + np.array(offset) + 1 if len(keys) else keys
        levels.append(_joined(1, np.zeros(len(keys), np.int64), halves))
        return cls.reachable(leaves, levels, 1)


def _table(children: NDArray[Any]) -> Nodes:
    """Return one level of a quadtree as an array with a row of four child indices for each node.

    Row 0 is the empty node, and the given nodes follow.
    """
    return np.pad(children.reshape(-1, 4).astype(np.int32), ((1, 0), (0, 0)))


def _joined(count: int, parent: Integers, halves: Integers) -> Nodes:
    """Build a quadtree level of `count` nodes, plus the empty one, from the level below it.

    For each node below, `parent` says which new node it is in, and `halves` gives its column and
    row there, each 0 or 1.
    """
    nodes = np.zeros((count, 4), np.int32)
    nodes[parent, 2 * halves[:, 1] + halves[:, 0]] = 1 + np.arange(len(parent))
    return _table(nodes)


def _are_root_quarters(keys: Integers, offset: tuple[int, int]) -> bool:
    """Return whether quadtree nodes of one level all touch the origin, as a root's quarters do.

    `offset + keys[n]` is the (column, row) of node n, in units of a node's width.
    """
    return all(
        int(column.min()) + shift >= -1 and int(column.max()) + shift <= 0
        for column, shift in zip(keys.T, offset, strict=True)
    )
