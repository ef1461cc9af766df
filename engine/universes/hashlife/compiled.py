"""The recursion that works out results, in numba."""

# mypy: allow-untyped-decorators
from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, ints_at, words_at
from lifescope.engine.universes.hashlife.tables import (
    ABORT,
    CLOCK,
    CLOCK_AND_TAG,
    CLOCK_SHIFT,
    ITEMS,
    KERNEL,
    LEAF_WORDS,
    LEAVES,
    NODE_INTS,
    NORTH_EAST,
    NORTH_WEST,
    ODD,
    RESULT,
    SOUTH_EAST,
    SOUTH_WEST,
    TAG_MASK,
    USED,
    WORK,
    _join,
    join,
    keep_leaf,
    quarters_of,
)

FIRST_NODE_LEVEL = 5


@compiled(6)
def _step_leaves(
    state: int, north_west: int, north_east: int, south_west: int, south_east: int, generations: int
) -> int:
    """The leaf in the middle of these four, up to 8 generations on."""
    fields = words_at(state)
    leaves_at = fields[LEAVES + ITEMS]
    leaf_bytes = 8 * fields[LEAF_WORDS]
    # A leaf's reference is its number negated.
    arguments = (
        leaves_at - north_west * leaf_bytes,
        leaves_at - north_east * leaf_bytes,
        leaves_at - south_west * leaf_bytes,
        leaves_at - south_east * leaf_bytes,
        leaves_at + fields[LEAVES + USED] * leaf_bytes,
        generations,
        -fields[ODD],
    )
    call(fields[KERNEL], arguments)
    return int(keep_leaf(state))


@compiled(6)
def _middle(
    state: int, level: int, north_west: int, north_east: int, south_west: int, south_east: int
) -> int:
    """The middle half, as it is now, of the square of this level that has these quarters."""
    if not (north_west | north_east | south_west | south_east):
        return 0
    if level == FIRST_NODE_LEVEL:
        return int(_step_leaves(state, north_west, north_east, south_west, south_east, 0))
    nodes = ints_at(words_at(state)[ITEMS])
    middle = join(
        state,
        nodes[north_west * NODE_INTS + SOUTH_EAST],
        nodes[north_east * NODE_INTS + SOUTH_WEST],
        nodes[south_west * NODE_INTS + NORTH_EAST],
        nodes[south_east * NODE_INTS + NORTH_WEST],
    )
    return int(middle)


@compiled(7)
def result(
    state: int,
    level: int,
    exponent: int,
    north_west: int,
    north_east: int,
    south_west: int,
    south_east: int,
) -> int:
    """The middle of the square of these quarters, `2**min(exponent, level - 2)` generations on.

    The square is sixteen parts, named below by quarter and then by corner: `nw_se` is the
    south-eastern corner of the north-western quarter.

        nw_nw  nw_ne │ ne_nw  ne_ne
        nw_sw  nw_se │ ne_sw  ne_se         top_left   top     top_right
        ─────────────┼─────────────   ──►   left       centre  right        ──►   four quarters
        sw_nw  sw_ne │ se_nw  se_ne         low_left   low     low_right          of the result
        sw_sw  sw_se │ se_sw  se_se

    Each of the nine overlapping groups of 2×2 parts gives its middle, and each of the four groups
    of 2×2 middles gives a quarter of the result. For the longest jump that this level allows, both
    stages go half of the way. For a shorter one, only the second moves on in time.
    """
    node = _join(state, north_west, north_east, south_west, south_east)
    if node <= 0:
        return int(node)
    fields = words_at(state)
    nodes = ints_at(fields[ITEMS])
    exponent = min(exponent, level - 2)
    at = node * NODE_INTS
    tag = 2 * exponent + 2 + fields[ODD]  # Never 0, which means that there is no result.
    clock_and_tag = (fields[CLOCK] << CLOCK_SHIFT) | tag
    if (nodes[at + CLOCK_AND_TAG] & TAG_MASK) == tag:
        nodes[at + CLOCK_AND_TAG] = clock_and_tag
        return int(nodes[at + RESULT])
    if fields[WORK] <= 0:
        return ABORT

    if level == FIRST_NODE_LEVEL:
        found = _step_leaves(state, north_west, north_east, south_west, south_east, 1 << exponent)
    else:
        nw_nw, nw_ne, nw_sw, nw_se = quarters_of(nodes, north_west)
        ne_nw, ne_ne, ne_sw, ne_se = quarters_of(nodes, north_east)
        sw_nw, sw_ne, sw_sw, sw_se = quarters_of(nodes, south_west)
        se_nw, se_ne, se_sw, se_se = quarters_of(nodes, south_east)
        below = level - 1
        if exponent == level - 2:
            # Each call may go deep, so none is made after one has given up.
            top_left = result(state, below, exponent, nw_nw, nw_ne, nw_sw, nw_se)
            top = top_right = left = centre = right = low_left = low = low_right = ABORT
            if top_left != ABORT:
                top = result(state, below, exponent, nw_ne, ne_nw, nw_se, ne_sw)
            if top != ABORT:
                top_right = result(state, below, exponent, ne_nw, ne_ne, ne_sw, ne_se)
            if top_right != ABORT:
                left = result(state, below, exponent, nw_sw, nw_se, sw_nw, sw_ne)
            if left != ABORT:
                centre = result(state, below, exponent, nw_se, ne_sw, sw_ne, se_nw)
            if centre != ABORT:
                right = result(state, below, exponent, ne_sw, ne_se, se_nw, se_ne)
            if right != ABORT:
                low_left = result(state, below, exponent, sw_nw, sw_ne, sw_sw, sw_se)
            if low_left != ABORT:
                low = result(state, below, exponent, sw_ne, se_nw, sw_se, se_sw)
            if low != ABORT:
                low_right = result(state, below, exponent, se_nw, se_ne, se_sw, se_se)
        else:
            top_left = _middle(state, below, nw_nw, nw_ne, nw_sw, nw_se)
            top = _middle(state, below, nw_ne, ne_nw, nw_se, ne_sw)
            top_right = _middle(state, below, ne_nw, ne_ne, ne_sw, ne_se)
            left = _middle(state, below, nw_sw, nw_se, sw_nw, sw_ne)
            centre = _middle(state, below, nw_se, ne_sw, sw_ne, se_nw)
            right = _middle(state, below, ne_sw, ne_se, se_nw, se_ne)
            low_left = _middle(state, below, sw_nw, sw_ne, sw_sw, sw_se)
            low = _middle(state, below, sw_ne, se_nw, sw_se, se_sw)
            low_right = _middle(state, below, se_nw, se_ne, se_sw, se_se)
        # ABORT is less than any reference.
        if min(top_left, top, top_right, left, centre, right, low_left, low, low_right) == ABORT:
            return ABORT

        new_nw = result(state, below, exponent, top_left, top, left, centre)
        new_ne = new_sw = new_se = found = ABORT
        if new_nw != ABORT:
            new_ne = result(state, below, exponent, top, top_right, centre, right)
        if new_ne != ABORT:
            new_sw = result(state, below, exponent, left, centre, low_left, low)
        if new_sw != ABORT:
            new_se = result(state, below, exponent, centre, right, low, low_right)
        if new_se != ABORT:
            found = join(state, new_nw, new_ne, new_sw, new_se)

    if found != ABORT:
        # Counting results, not attempts, makes every call get further than the one before.
        fields[WORK] -= 1
        nodes[at + RESULT] = found
        nodes[at + CLOCK_AND_TAG] = clock_and_tag
    return int(found)
