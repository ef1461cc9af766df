"""Divides a pattern among rectangles (*regions*), so that the space between them takes no memory.

The cells are cut apart along empty strips, across and down in turn. Each cluster that is left gets
a region, with room round it to grow into. Regions never overlap, so while each one's next
generation lies within it, they cannot affect each other.

    ┌───────┐ ┆ ┌─────────┐
    │  ▪▪   │ ┆ │  ▪▪ ▪   │
    └───────┘ ┆ └─────────┘
              ┆┄┄┄┄┄┄┄┄┄┄┄┄
              ┆     ┌─────┐
              ┆     │  ▪  │
              ┆     └─────┘

A dead edge cuts a region short. On a torus a cluster may lie across the joined edges, and one that
leaves no empty strip along an axis gets a region that goes all the way round.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lifescope.engine.algorithms.larger_than_life.region import ALIGNMENT, region_bytes
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.rules.larger_than_life import LargerThanLife, is_triangular
from lifescope.engine.system.errors import Advice
from lifescope.engine.system.memory import Budget

Partition = list[tuple[Rect, Blocks]]
"""A pattern divided among separate rectangles, as a list of each rectangle and the cells in it."""

_SMALL_GRID = 1 << 24  # A grid of up to this many cells is not worth dividing.
_SMALL_GRID_BYTES = 1 << 26  # Rows are padded, so a narrow grid takes far more than its cells.
_SPARE_BYTES = 1 << 26  # Memory that may be spent on room, to put off the next partition.


def partition_cells(
    cells: Blocks, rule: LargerThanLife, topology: Topology, budget: Budget
) -> Partition:
    """Divide a pattern among separate rectangles, each of which can be stepped by itself.

    Raise `LimitError` if they would not fit in the memory budget. A finite grid stays one rectangle
    if it is small, has a mask of cells that must stay dead, has births in empty space, or would
    save little by being divided. On any finite grid, the positions of the 64×64 blocks in `cells`
    must count from the grid's corner.
    """
    grid = topology.rect
    if grid is None:
        partition = _partition_by_cluster(cells, rule, topology, budget)
        budget.check(_bytes_of(partition, rule, topology), "the pattern")
        return partition
    whole_bytes = region_bytes(grid, rule, topology)
    is_small = grid.width * grid.height <= _SMALL_GRID
    is_cheap = is_small and whole_bytes <= min(_SMALL_GRID_BYTES, budget.limit)
    if not (is_cheap or topology.mask or rule.fills_empty_space):
        partition = _partition_by_cluster(cells.plain_blocks(budget), rule, topology, budget)
        cluster_bytes = _bytes_of(partition, rule, topology)
        if cluster_bytes <= whole_bytes // 2 or cluster_bytes <= budget.limit < whole_bytes:
            budget.check(cluster_bytes, "the pattern")
            return partition
    budget.check(whole_bytes, f"a {grid.width}×{grid.height} board", Advice.USE_PLANE)
    return [(grid, cells)]


def _bytes_of(partition: Partition, rule: LargerThanLife, topology: Topology) -> int:
    return sum(region_bytes(rect, rule, topology) for rect, _ in partition)


def _partition_by_cluster(
    cells: Blocks, rule: LargerThanLife, topology: Topology, budget: Budget
) -> Partition:
    """Put a rectangle round each cluster of cells, with an empty margin for them to spread into.

    The margins are wide if memory allows, and otherwise just wide enough for the next generation.
    """
    # Room is counted in blocks. A region's box may be a little wider than its cells, so even the
    # least room allows more than the rule's reach.
    least = bits.divided_up(rule.reach + ALIGNMENT, SIDE)
    ample = 2 + bits.divided_up(4 * rule.reach, SIDE) + math.isqrt(cells.block_count) // 8
    roomy = list(_cluster_regions(cells, SIDE * ample, rule, topology))
    roomy_bytes = _bytes_of(roomy, rule, topology)
    if roomy_bytes <= min(budget.limit, _SPARE_BYTES):
        return roomy
    tight = list(_cluster_regions(cells, SIDE * least, rule, topology))
    affordable = min(budget.limit, 2 * _bytes_of(tight, rule, topology) + _SPARE_BYTES)
    return roomy if roomy_bytes <= affordable else tight


class _Cluster(NamedTuple):
    """A set of 64×64 blocks of cells that lie near enough together to be stored in one 2D array.

    The set may yet be split, if a wide enough empty strip is found between its blocks.
    """

    numbers: Integers
    """The indices of a group of nearby 64×64 squares of cells, among all the pattern's squares."""
    corners: Integers
    """The x and y of the top left cell of each 64×64 square of cells in a group of nearby squares.

    If the group crosses a torus's joined edge, the coordinates go on rising and do not wrap.
    """
    wrap_lengths: tuple[int, ...]
    """The torus's width and height, for a cluster of cells that may reach all the way round it.

    The width is replaced by 0 once a wide band of empty columns shows that the cluster does not go
    all the way round, and the height likewise for empty rows. Both are 0 if there is no torus.
    """


def _cluster_regions(
    cells: Blocks, room: int, rule: LargerThanLife, topology: Topology
) -> Iterator[tuple[Rect, Blocks]]:
    """Split a pattern at wide empty strips, and yield a rectangle and the cells for each part.

    The pattern is stored as 64×64 blocks of cells. A part's rectangle covers the blocks in that
    part and a margin of `room` cells round them, where the grid allows.
    """
    wraps = topology.surface is Surface.TORUS
    wrap_lengths = (topology.width, topology.height) if wraps else (0, 0)
    everything = _Cluster(np.arange(cells.block_count), SIDE * cells.keys, wrap_lengths)
    uncut = [everything] if cells.block_count else []
    while uncut:
        cluster = uncut.pop()
        if parts := _cut(cluster, 0, room, rule) or _cut(cluster, 1, room, rule):
            uncut += parts
            continue
        (x, width), (y, height) = (_span(cluster, axis, room) for axis in (0, 1))
        rect = Rect(cells.x + x, cells.y + y, width, height)
        if topology.rect and not wraps:
            rect = rect.overlap(topology.rect) or rect
        yield (
            rect,
            Blocks(cells.keys[cluster.numbers], cells.words[:, cluster.numbers], cells.x, cells.y),
        )


def _span(cluster: _Cluster, axis: int, room: int) -> tuple[int, int]:
    """Return the start and length, along one axis, of the rectangle to hold a cluster of cells.

    It leaves `room` empty cells at either end, unless it goes all the way round a torus.
    """
    if cluster.wrap_lengths[axis]:
        return 0, cluster.wrap_lengths[axis]
    positions = cluster.corners[:, axis]
    first, last = int(positions.min()), int(positions.max())
    return first - room, last - first + SIDE + 2 * room


def _cut(cluster: _Cluster, axis: int, room: int, rule: LargerThanLife) -> list[_Cluster]:
    """Split a group of 64×64 squares of cells at each wide enough empty gap along `axis`.

    Return the smaller groups, or [] if no gap is wide enough to give both sides `room` cells to
    grow into. A group that goes round a torus is a ring, and is cut at just one gap. The result is
    then a single group, which no longer wraps round and can be split by another call.
    """
    order = cluster.corners[:, axis].argsort()
    numbers, corners = cluster.numbers[order], cluster.corners[order]
    positions, wrap_length = corners[:, axis], cluster.wrap_lengths[axis]
    wide_enough = SIDE + 2 * room
    starts = (np.flatnonzero(np.diff(positions) >= wide_enough) + 1).tolist()
    if not wrap_length:
        ranges = pairwise([0, *starts, len(numbers)] if starts else [])
        return [_Cluster(numbers[a:b], corners[a:b], cluster.wrap_lengths) for a, b in ranges]

    before_first, after_last = int(positions[0]), wrap_length - int(positions[-1])
    if wrap_length % 2 and is_triangular(rule):
        # Triangles do not alternate across the join of an odd side, so no region may cross it.
        if before_first < room or after_last < SIDE + room:
            return []
    # A region as long as the torus would be taken to wrap, so the gap must be wider than that.
    elif before_first + after_last <= wide_enough:
        wider = np.flatnonzero(np.diff(positions) > wide_enough)
        if not len(wider):
            return []
        positions[: wider[0] + 1] += wrap_length
    return [
        _Cluster(
            numbers,
            corners,
            (0, cluster.wrap_lengths[1]) if axis == 0 else (cluster.wrap_lengths[0], 0),
        )
    ]
