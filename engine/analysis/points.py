"""Represents cells as a sorted array of integers, called points.

The cell at (x, y) is the point `y * ROW + x`. Sorted points are therefore in reading order, and a
move by (dx, dy) is itself a point, so moving any number of cells is one addition. The census uses
this form because it handles many small objects, for which blocks of bits would be slow.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Symmetry

Points = Integers
"""An array of cells, each packed into the integer `y * ROW + x`. A set of cells is kept sorted."""

ROW = 1 << 32
REACH = 1 << 29
"""The greatest |x| or |y| of a position that is packed into one integer as `y * ROW + x`.

The limit is low enough for the difference of two positions to be packed too.
"""
NOTHING: Points = np.zeros(0, np.int64)


def square(reach: int) -> Points:
    """Return every offset (dx, dy) of up to `reach` cells along each axis, in reading order.

    Each is packed into one integer, `dy * ROW + dx`.
    """
    steps = np.arange(-reach, reach + 1)
    return (ROW * steps[:, None] + steps).ravel()


def split(points: Points) -> tuple[Integers, Integers]:
    """Return the x and the y of positions that are each packed into one integer, `y * ROW + x`."""
    y = (points + ROW // 2) >> 32
    return points - ROW * y, y


def from_states(states: States) -> Points:
    y, x = states.nonzero()
    return ROW * y.astype(np.int64) + x


def to_states(points: Points) -> States:
    """Return the cells as a 2D array that is cropped to their bounds."""
    x, y = split(points)
    x, y = x - x.min(), y - y.min()
    states = np.zeros((y.max() + 1, x.max() + 1), np.uint8)
    states[y, x] = 1
    return states


def bounds(points: Points) -> Rect:
    x, y = split(points)
    return Rect.between(int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1)


def turned(points: Points, symmetry: Symmetry) -> Points:
    """Return the cells rotated or reflected about the origin."""
    x, y = symmetry.map(*split(points))
    return np.sort(ROW * y + x)


def move_between(before: Points, after: Points) -> int | None:
    """Return the translation that takes the cells `before` to `after`, or None if none does.

    The result is packed into one integer, `dy * ROW + dx`, and the grid is infinite. `shapes.py`
    does the same on any grid, for cells that are stored in 64×64 blocks.
    """
    if len(before) != len(after):
        return None
    move = int(after[0] - before[0])
    return move if np.array_equal(before + move, after) else None


def find(wanted: Points, among: Points) -> tuple[NDArray[np.bool_], Integers]:
    """Return whether each item of `wanted` is in the sorted array `among`, and if so its index."""
    if not len(among):
        return np.zeros(wanted.shape, bool), np.zeros(wanted.shape, np.int64)
    index = np.minimum(among.searchsorted(wanted), len(among) - 1)
    return among[index] == wanted, index


def links(
    points: Points,
    others: Points,
    moves: Points,
    folded: Callable[[Points], Points] = lambda places: places,
) -> Integers:
    """Return the pairs (i, j) for which `others[j] == points[i] + move` for a move in `moves`.

    The result has a row of i and a row of j. On a grid whose edges wrap, `folded` first brings each
    sum that lies beyond an edge back onto the grid.
    """
    if len(points) < 500:
        is_there, index = find(folded(points[:, None] + moves), others)
        return np.array([is_there.nonzero()[0], index[is_there]])
    # One move at a time keeps the searches in order, and the memory small.
    found = (find(folded(points + move), others) for move in moves)
    return np.hstack([[is_there.nonzero()[0], index[is_there]] for is_there, index in found])


def components(count: int, pairs: Integers) -> Integers:
    """Label the connected components of a graph that has `count` nodes.

    Each column of `pairs` is an edge. A node's label is the lowest node in its component.
    """
    labels = np.arange(count)
    while (pairs := labels[pairs]).size:
        pairs = pairs[:, pairs[0] != pairs[1]]
        np.minimum.at(labels, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(further := labels[labels], labels):
            labels = further
    return labels


def grouped(points: Points, labels: Integers) -> dict[int, Points]:
    """Group `points` by the matching items of `labels`, keeping their order within each group."""
    if not len(points):
        return {}
    order = labels.argsort(kind="stable")
    points, labels = points[order], labels[order]
    starts = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist()]
    ends = [*starts[1:], len(points)]
    parts = (points[start:end] for start, end in zip(starts, ends, strict=True))
    return dict(zip(labels[starts].tolist(), parts, strict=True))
