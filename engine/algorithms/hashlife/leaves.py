"""The foot of the recursion, in numba: squares of four leaves, whose results are leaves."""

# mypy: allow-untyped-decorators
from lifescope.engine.algorithms.hashlife.hash_tables import (
    KERNEL,
    LEAF_WORDS,
    NEW_LEAVES,
    ODD,
    ROWS,
    four_at,
    inlined,
    intern_leaves,
    leaf_at,
)
from lifescope.engine.algorithms.hashlife.intrinsics import lay_side_by_side, prefetch, take_apart
from lifescope.engine.algorithms.hashlife.kernel import PLANE_WORDS, ROW_WORDS, SIDE_BY_SIDE
from lifescope.engine.codegen.cache import compiled
from lifescope.engine.codegen.intrinsics import call_kernel, ints_at, words_at

_ROW_BYTES = 8 * ROW_WORDS
_WEST_OF_ROWS = 0x00FF00FF00FF00FF  # A word of a leaf is four rows.


@inlined
def _step_side_by_side(state: int, groups_at: int, generations: int, cells_at: int) -> None:
    fields = words_at(state)
    leaf_bytes = 8 * fields[LEAF_WORDS]
    planes = leaf_bytes >> 5
    for plane in range(planes):
        leaves_at = leaf_at(state, 0) + 32 * plane
        rows_at = fields[ROWS] + 8 * PLANE_WORDS * plane
        lay_side_by_side(groups_at, leaves_at, leaf_bytes, rows_at)
        lay_side_by_side(groups_at + 8, leaves_at, leaf_bytes, rows_at + 16 * _ROW_BYTES)
    top = fields[ROWS] + (8 - generations) * _ROW_BYTES
    call_kernel(fields[KERNEL], (top, generations, -fields[ODD]))
    for plane in range(planes):
        take_apart(top + 8 * PLANE_WORDS * plane, cells_at + 32 * plane, leaf_bytes)


@compiled(5)
def step_leaves(state: int, groups_at: int, count: int, generations: int, results_at: int) -> int:
    """Lists the leaf in the middle of each group of four, 1 to 8 generations on.

    The list of groups must have room to be filled up for the kernel. Gives 0 or ABORT.
    """
    fields = words_at(state)
    groups = ints_at(groups_at)
    for place in range(4 * count, 4 * (count + SIDE_BY_SIDE)):
        groups[place] = 0
    for first in range(0, count, SIDE_BY_SIDE):
        following = first + SIDE_BY_SIDE
        for place in range(4 * following, 4 * min(following + SIDE_BY_SIDE, count)):
            prefetch(leaf_at(state, groups[place]))
        cells_at = fields[NEW_LEAVES] + 8 * fields[LEAF_WORDS] * first
        _step_side_by_side(state, groups_at + 16 * first, generations, cells_at)
    return int(intern_leaves(state, fields[NEW_LEAVES], count, results_at))


@inlined
def _between(west: int, east: int) -> int:
    """Four rows, of the eastern half of one leaf and the western half of the other."""
    return ((west >> 8) & _WEST_OF_ROWS) | ((east & _WEST_OF_ROWS) << 8)


@compiled(4)
def middles_of_leaves(state: int, groups_at: int, count: int, middles_at: int) -> int:
    """Lists the leaf in the middle of each group of four, as it is now. Gives 0 or ABORT."""
    fields = words_at(state)
    for group in range(count):
        quarters = four_at(ints_at(groups_at), 4 * group)
        north_west = words_at(leaf_at(state, quarters[0]))
        north_east = words_at(leaf_at(state, quarters[1]))
        south_west = words_at(leaf_at(state, quarters[2]))
        south_east = words_at(leaf_at(state, quarters[3]))
        middle = words_at(fields[NEW_LEAVES] + 8 * fields[LEAF_WORDS] * group)
        for plane in range(0, fields[LEAF_WORDS], 4):
            for word in range(plane, plane + 2):
                middle[word] = _between(north_west[word + 2], north_east[word + 2])
                middle[word + 2] = _between(south_west[word], south_east[word])
    return int(intern_leaves(state, fields[NEW_LEAVES], count, middles_at))
