"""Moves, turns and deduplicates a `Quadtree`, in time proportional to its nodes, not its cells.

After a move, each square of the new tree lies across a group of 2×2 squares of the old one, and at
the same offset for every square of its level. So each distinct group becomes one new node:

    ┌───────┬───────┐
    │   ┌───┼───┐   │
    ├───┼───┼───┼───┤      The group's 4×4 quarters hold the groups for the new node's own quarters.
    │   └───┼───┘   │
    └───────┴───────┘
"""

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.grid.quadtree import BLOCK_LEVEL, LEAF_LEVEL, LEAF_SIDE, MAX_LEVEL, Quadtree
from lifescope.engine.system.errors import LimitError


def moved(tree: Quadtree, dx: int, dy: int) -> Quadtree:
    """Return the cells of a quadtree, moved `dx` to the right and `dy` down."""
    if tree.bounds is None or not (dx or dy):
        return tree
    new = tree.bounds.moved(dx, dy)
    furthest = max(map(abs, (dx, dy, new.x, new.y - 1, new.right, new.bottom)))
    top = max(BLOCK_LEVEL + 1, tree.level - 1, furthest.bit_length() + 1)
    if top >= MAX_LEVEL:
        raise LimitError(
            f"the pattern would lie more than 2^{MAX_LEVEL - 2} cells from the origin",
            "move it less far",
        )
    tree = tree.framed(top + 1)
    x, y = (1 << (top - 1)) - dx, (1 << (top - 1)) - dy
    groups = tree.nodes(top + 1).astype(np.int64)
    levels = []
    for level in range(top, LEAF_LEVEL, -1):
        grid = tree.nodes(level)[groups].reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)
        column, row = (x >> (level - 1)) & 1, (y >> (level - 1)) & 1
        quarters = [
            grid[:, row + south : row + south + 2, column + east : column + east + 2]
            for south, east in np.ndindex(2, 2)
        ]
        groups, numbers = _distinct_groups(np.stack(quarters, 1).astype(np.int64))
        levels.append(numbers.reshape(-1, 4).astype(np.int32))
    # Each row of a leaf is 16 bits, so a row of a group is 32.
    rows = np.ascontiguousarray(tree.leaves).view(np.uint16)[:, groups].astype(np.uint32)
    wide = (rows[:, :, 0::2] | (rows[:, :, 1::2] << LEAF_SIDE)).reshape(tree.planes, -1, 32)
    kept = wide[:, :, y % LEAF_SIDE :][:, :, :LEAF_SIDE] >> (x % LEAF_SIDE)
    leaves = kept.astype(np.uint16, order="C").view(np.uint64)
    return deduplicated(Quadtree.reachable(leaves, levels[::-1], 1))


def deduplicated(tree: Quadtree) -> Quadtree:
    """Return a quadtree of the same cells, in which equal squares share one node.

    Moving or combining trees makes many equal nodes, and each further operation multiplies them.
    """
    rows = np.ascontiguousarray(tree.leaves.swapaxes(0, 1)).reshape(-1, 4 * tree.planes)
    as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
    # The empty square sorts first at every level, so it stays number 0.
    _, firsts, numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
    levels = []
    for nodes in tree.levels:
        groups, numbers = _distinct_groups(numbers[nodes])
        levels.append(groups.astype(np.int32))
    return Quadtree(np.take(tree.leaves, firsts, axis=1), tuple(levels))


def _distinct_groups(groups: Integers) -> tuple[Integers, Integers]:
    """Deduplicate 2×2 groups of quadtree nodes, each given as four node numbers.

    Return the distinct groups, sorted, and the index of each original group among them.
    """
    halves, half_numbers = bits.distinct_pairs(groups.reshape(-1, 2))
    pairs, numbers = bits.distinct_pairs(half_numbers.reshape(-1, 2).astype(np.int64))
    return halves[pairs].reshape(-1, 4), numbers


def turned(tree: Quadtree, symmetry: Symmetry) -> Quadtree:
    """Apply one of the square's eight symmetries to a quadtree, about the middle of its root."""
    order = symmetry.map_array(np.arange(4).reshape(2, 2)).ravel()
    leaves = np.empty(tree.leaves.shape, np.uint64)
    for part in bits.pieces(tree.leaves.shape[1], 4):
        squares = bits.unpack(tree.leaves[:, part]).reshape(-1, LEAF_SIDE, LEAF_SIDE)
        images = symmetry.map_array(squares.transpose(1, 2, 0)).transpose(2, 0, 1)
        leaves[:, part] = bits.pack(images.reshape(len(images), -1), tree.planes)
    return Quadtree(leaves, tuple(np.ascontiguousarray(nodes[:, order]) for nodes in tree.levels))
