"""The recursion that computes HashLife's results, in numba. Start at `compute_results`.

The *result* of a quadtree square is its middle half, some generations on.

A square is sixteen parts, named by quarter and then by corner: `nw_se` is the south-eastern corner
of the north-western quarter.

    nw_nw  nw_ne │ ne_nw  ne_ne
    nw_sw  nw_se │ ne_sw  ne_se         TOP_LEFT     TOP     TOP_RIGHT
    ─────────────┼─────────────   ──►   LEFT         CENTRE  RIGHT          ──►   four quarters
    sw_nw  sw_ne │ se_nw  se_ne         BOTTOM_LEFT  BOTTOM  BOTTOM_RIGHT         of the result
    sw_sw  sw_se │ se_sw  se_se

A *group* is four references that make a square, before that square has been looked up. In the first
stage, each of the nine overlapping groups of 2×2 parts gives its middle. In the second, each of the
four groups of 2×2 middles gives a quarter of the result. For the longest jump that a level allows,
each stage advances half of the way. For a shorter jump, only the second stage advances in time.

Nearly every group has been seen before, so the time goes on waiting for memory to find it. To wait
for many groups at once, a whole batch of squares goes through each stage together:

    batch ─► groups ─► their squares ─► those with no result yet ─► batches of the level below
                             └────────► their results ─► the groups of the next stage
"""

from typing import Any

from lifescope.engine.algorithms.hashlife.hash_tables import (
    ABORT,
    BASE_LEVEL,
    CLOCK,
    CLOCK_AND_TAG,
    CLOCK_SHIFT,
    ITEMS,
    NODE_INTS,
    NORTH_EAST,
    NORTH_WEST,
    ODD,
    RESULT,
    RESULTS_ALLOWED,
    SCRATCH,
    SOUTH_EAST,
    SOUTH_WEST,
    TAG_MASK,
    join_all,
    leaf_at,
    quarters_of,
)
from lifescope.engine.algorithms.hashlife.leaves import middles_of_leaves, step_leaves
from lifescope.engine.algorithms.hashlife.small_leaves import step_small
from lifescope.engine.codegen.functions import compiled, helper, inlined
from lifescope.engine.codegen.intrinsics import ints_at, prefetch, words_at

_BIT_PLANE_BASE_LEVEL = 5  # Four 16×16 leaves. A lower BASE_LEVEL means `small_leaves.py`.

# A list for the first stage has the TOP of every square in the batch, then every LEFT, and so on.
# The corners come last: they are the square's own quarters, and need not be searched for.
TOP, LEFT, CENTRE, RIGHT, BOTTOM, TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT = range(9)
_SEARCHED = 5

BATCH = 16
# Each level has three lists in the scratch, at these offsets in bytes: its batch, the squares of a
# stage, and those of them that have no result.
_SQUARES = 4 * BATCH
_MISSING = _SQUARES + 4 * 9 * BATCH
SCRATCH_PER_LEVEL = _MISSING + 4 * 9 * BATCH
# Levels below the base level need no lists. Their space holds the groups, which all levels share.


@inlined
def _put(groups: Any, group: int, quarters: tuple[int, int, int, int]) -> None:
    at = 4 * group
    groups[at], groups[at + 1], groups[at + 2], groups[at + 3] = quarters


@helper
def _group_parts(header: int, batch_at: int, size: int, squares_at: int) -> int:
    """List the nine overlapping half-width squares within each quadtree node of a batch.

    `size` counts the nodes. The four corner squares are a node's own quarters, so their IDs are
    written straight to the address `squares_at`. The other five have yet to be looked up in the
    hash table, so each is written as its four quarters to the address in `header[SCRATCH]`.
    """
    fields = words_at(header)
    nodes = ints_at(fields[ITEMS])
    for member in range(size):
        north_west, north_east, south_west, south_east = quarters_of(
            nodes, ints_at(batch_at)[member]
        )
        _, nw_ne, nw_sw, nw_se = quarters_of(nodes, north_west)
        ne_nw, _, ne_sw, ne_se = quarters_of(nodes, north_east)
        sw_nw, sw_ne, _, sw_se = quarters_of(nodes, south_west)
        se_nw, se_ne, se_sw, _ = quarters_of(nodes, south_east)
        groups = ints_at(fields[SCRATCH] + 16 * member)
        _put(groups, TOP * size, (nw_ne, ne_nw, nw_se, ne_sw))
        _put(groups, LEFT * size, (nw_sw, nw_se, sw_nw, sw_ne))
        _put(groups, CENTRE * size, (nw_se, ne_sw, sw_ne, se_nw))
        _put(groups, RIGHT * size, (ne_sw, ne_se, se_nw, se_ne))
        _put(groups, BOTTOM * size, (sw_ne, se_nw, sw_se, se_sw))
        squares = ints_at(squares_at + 4 * member)
        squares[TOP_LEFT * size] = north_west
        squares[TOP_RIGHT * size] = north_east
        squares[BOTTOM_LEFT * size] = south_west
        squares[BOTTOM_RIGHT * size] = south_east
    return 0


@helper
def _take_middles(header: int, level: int, squares_at: int, size: int) -> int:
    """Cut out the centres of the nine overlapping half-width squares in each of a batch of nodes.

    This takes the place of stepping those squares, when HashLife advances by fewer generations than
    the nodes' width allows. `size` counts the nodes, and `level` is the quadtree level of the nine
    squares. The centres' IDs are written to the address `squares_at`. Return 0, or `ABORT` if there
    is no room to store a centre.
    """
    fields = words_at(header)
    nodes = ints_at(fields[ITEMS])
    groups = ints_at(fields[SCRATCH])
    for group in range(_SEARCHED * size, 9 * size):
        _put(groups, group, quarters_of(nodes, ints_at(squares_at)[group]))
    if level == fields[BASE_LEVEL]:
        if level < _BIT_PLANE_BASE_LEVEL:
            return int(step_small(header, fields[SCRATCH], 9 * size, 0, squares_at))
        return int(middles_of_leaves(header, fields[SCRATCH], 9 * size, squares_at))
    for index in range(4 * 9 * size):
        # The inner corner of the north-western quarter is its south-eastern one, and so on.
        groups[index] = nodes[groups[index] * NODE_INTS + 3 - (index & 3)]
    return int(join_all(header, fields[SCRATCH], 9 * size, squares_at))


@inlined
def _group_middles(header: int, middles_at: int, size: int) -> None:
    """List the four overlapping 2×2 groups within each of several 3×3 arrays of quadtree squares.

    `size` counts the arrays, each of which comes from one node that HashLife is stepping. Stepping
    a group gives a quarter of that node's result. The groups are written to the buffer whose
    address is `header[SCRATCH]`.
    """
    for member in range(size):
        middles = ints_at(middles_at + 4 * member)
        top = middles[TOP * size]
        left = middles[LEFT * size]
        centre = middles[CENTRE * size]
        right = middles[RIGHT * size]
        bottom = middles[BOTTOM * size]
        groups = ints_at(words_at(header)[SCRATCH] + 4 * 16 * member)
        _put(groups, NORTH_WEST, (middles[TOP_LEFT * size], top, left, centre))
        _put(groups, NORTH_EAST, (top, middles[TOP_RIGHT * size], centre, right))
        _put(groups, SOUTH_WEST, (left, centre, middles[BOTTOM_LEFT * size], bottom))
        _put(groups, SOUTH_EAST, (centre, right, bottom, middles[BOTTOM_RIGHT * size]))


@inlined
def _tag(header: int, level: int, exponent: int) -> int:
    """Return an integer tag that says how many generations ahead a node's HashLife result lies.

    The tag also says whether the steps began at an odd generation. No tag is 0, since 0 marks a
    node with no memoised result.
    """
    return int(2 * min(exponent, level - 2) + 2 + words_at(header)[ODD])


@inlined
def _lacks_result(nodes: Any, node: int, tag: int) -> bool:
    return bool(((nodes[node * NODE_INTS + CLOCK_AND_TAG] & TAG_MASK) != tag) & (node != 0))


@inlined
def _list_missing(nodes: Any, squares: Any, count: int, tag: int, missing: Any) -> int:
    """Copy to `missing` those quadtree nodes in `squares` that lack a memoised HashLife result.

    `tag` encodes how many generations ahead the result must be (see `_tag`); a result with another
    tag is ignored. Return how many nodes were copied.
    """
    listed = 0
    for index in range(count):
        # Write every square, but count only the missing ones: a branch would be mispredicted.
        missing[listed] = squares[index]
        listed += _lacks_result(nodes, squares[index], tag)
    return listed


@inlined
def _take_results(nodes: Any, squares: Any, count: int, stamp: int, results: Any) -> None:
    """Fill `results` with the memoised HashLife result of each quadtree node listed in `squares`.

    Each node is stamped as recently used, so that garbage collection tends to keep it.
    """
    for index in range(count):
        at = squares[index] * NODE_INTS
        nodes[at + CLOCK_AND_TAG] = stamp
        results[index] = nodes[at + RESULT]


@inlined
def _address_of(header: int, reference: int) -> int:
    if reference < 0:
        return int(leaf_at(header, reference))
    return int(words_at(header)[ITEMS] + reference * 4 * NODE_INTS)


@inlined
def _fill_batch(
    header: int, wanted: Any, start: int, count: int, tag: int, batch: Any
) -> tuple[int, int]:
    """Fill `batch` with distinct quadtree nodes whose HashLife result has yet to be computed.

    They are taken in order from `wanted[start:count]`. Return how many were put in `batch`, and the
    index in `wanted` at which to go on.
    """
    nodes_at = words_at(header)[ITEMS]
    nodes = ints_at(nodes_at)
    size = 0
    while start < count and size < BATCH:
        node = wanted[start]
        start += 1
        is_new = _lacks_result(nodes, node, tag)
        for member in range(size):
            is_new &= batch[member] != node
        batch[size] = node
        size += is_new
        for quarter in quarters_of(nodes, node):
            prefetch(_address_of(header, quarter))
    return size, start


@compiled()
def compute_results(header: int, level: int, exponent: int, wanted_at: int, count: int) -> int:
    """Compute and memoise the HashLife results of `count` quadtree nodes, all of this `level`.

    The nodes are listed at the address `wanted_at`. A node's result is its centre, half as wide,
    after `2**min(exponent, level - 2)` generations. Return 0, or `ABORT` if memory fills up or the
    quota of new results in `header[RESULTS_ALLOWED]` runs out.
    """
    fields = words_at(header)
    nodes = ints_at(fields[ITEMS])
    groups_at = fields[SCRATCH]
    batch_at = groups_at + level * SCRATCH_PER_LEVEL
    squares_at = batch_at + _SQUARES
    missing_at = batch_at + _MISSING
    batch = ints_at(batch_at)
    squares = ints_at(squares_at)
    below = level - 1
    tag = _tag(header, level, exponent)
    tag_below = _tag(header, below, exponent)
    clock = fields[CLOCK] << CLOCK_SHIFT

    taken = 0
    while taken < count:
        size, taken = _fill_batch(header, ints_at(wanted_at), taken, count, tag, batch)
        if not size:
            break
        if fields[RESULTS_ALLOWED] <= 0:
            return ABORT

        if level == fields[BASE_LEVEL]:
            # The base case: the quarters are leaves, so their cells are stepped directly.
            generations = 1 << min(exponent, level - 2)
            for member in range(size):
                _put(ints_at(groups_at), member, quarters_of(nodes, batch[member]))
            if level < _BIT_PLANE_BASE_LEVEL:
                outcome = step_small(header, groups_at, size, generations, squares_at)
            else:
                outcome = step_leaves(header, groups_at, size, generations, squares_at)
            if outcome == ABORT:
                return ABORT
        else:
            # The first stage: nine middles for each node.
            _group_parts(header, batch_at, size, squares_at)
            if exponent >= level - 2:
                if join_all(header, groups_at, _SEARCHED * size, squares_at) == ABORT:
                    return ABORT
                missing = _list_missing(nodes, squares, 9 * size, tag_below, ints_at(missing_at))
                if (
                    missing
                    and compute_results(header, below, exponent, missing_at, missing) == ABORT
                ):
                    return ABORT
                _take_results(nodes, squares, 9 * size, clock | tag_below, squares)
            elif _take_middles(header, below, squares_at, size) == ABORT:
                return ABORT

            # The second stage: four quarters, which are joined to make the result.
            _group_middles(header, squares_at, size)
            if join_all(header, groups_at, 4 * size, squares_at) == ABORT:
                return ABORT
            missing = _list_missing(nodes, squares, 4 * size, tag_below, ints_at(missing_at))
            if missing and compute_results(header, below, exponent, missing_at, missing) == ABORT:
                return ABORT
            _take_results(nodes, squares, 4 * size, clock | tag_below, ints_at(groups_at))
            if join_all(header, groups_at, size, squares_at) == ABORT:
                return ABORT

        for member in range(size):
            at = batch[member] * NODE_INTS
            nodes[at + RESULT] = squares[member]
            nodes[at + CLOCK_AND_TAG] = clock | tag
        # Counting results, not attempts, makes every call get further than the one before.
        fields[RESULTS_ALLOWED] -= size
    return 0
