"""The numba side of HashLife: storing each square once, and working out results.

Squares live in two pools, one of leaves and one of nodes. A reference is 0 for an empty square of
any level, n > 0 for node n, and -n for leaf n. Children always have lower numbers than their
parents. A node is six 32-bit integers:

    north-west │ north-east │ south-west │ south-east │ result │ clock and tag

The tag says which jump the result is for, and the clock when it was last of use. Each pool has a
hash table, probed one slot after another, which finds a square from its contents. An entry is the
square's number with spare bits of its hash above, so most misses never touch the pool.

Every function takes `state`, the address of the words that are named below, which `memo.py` sets
up. None allocates. One that finds a pool full, or its share of work done, answers ABORT, and all
that was remembered stays valid; the caller makes room and asks again.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, ints_at, words_at

# The state begins with six words for each pool, at NODES and at LEAVES.
ITEMS, TABLE, SLOTS, USED, CAPACITY, NUMBER_MASK = range(6)
NODES = 0
LEAVES = 6
# Then come the leaf kernel's address, the words in a leaf, the number of new results that may
# still be worked out, the clock, and whether the jump starts from an odd generation.
KERNEL, LEAF_WORDS, WORK, CLOCK, ODD = range(12, 17)
STATE_WORDS = 17

NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST, RESULT, CLOCK_AND_TAG = range(6)
NODE_INTS = 6
TAG_MASK = 0xFFFF
CLOCK_SHIFT = 16

ABORT = -(1 << 31)
FIRST_NODE_LEVEL = 5

_MIX = 0x2545F4914F6CDD1D
_LOW_32 = 0xFFFFFFFF
_LOW_31 = 0x7FFFFFFF

_inlined = njit(_nrt=False, forceinline=True)


# Storing each square once.


@_inlined
def _node_hash(north_west: int, north_east: int, south_west: int, south_east: int) -> int:
    mixed = (
        north_west * 0x61C8864680B583EB
        + north_east * 0x3D4D51C2D82B14B1
        + south_west * 0x165667B19E3779F9
        + south_east
    )
    return (mixed ^ ((mixed >> 32) & _LOW_32)) * _MIX


@_inlined
def _leaf_hash(words: Any, count: int) -> int:
    mixed = 0
    for word in range(count):
        mixed = (mixed + words[word]) * _MIX
        mixed ^= (mixed >> 32) & _LOW_32
    return mixed * _MIX


@_inlined
def _first_slot(pool: Any, hashed: int) -> tuple[int, int]:
    """Where the search for a hash starts, and the spare bits that its entries carry."""
    # The top 31 bits are taken as a fraction of the table, which may thus have any size.
    slot = (((hashed >> 33) & _LOW_31) * pool[SLOTS]) >> 31
    return slot, (hashed >> 2) & _LOW_31 & ~pool[NUMBER_MASK]


@_inlined
def _next_slot(pool: Any, slot: int) -> int:
    return slot + 1 if slot + 1 < pool[SLOTS] else 0


@_inlined
def _join(state: int, north_west: int, north_east: int, south_west: int, south_east: int) -> int:
    """The one node with these quarters."""
    if not (north_west | north_east | south_west | south_east):
        return 0
    pool = words_at(state)
    nodes = ints_at(pool[ITEMS])
    table = ints_at(pool[TABLE])
    slot, hash_bits = _first_slot(pool, _node_hash(north_west, north_east, south_west, south_east))
    while table[slot]:
        # If the entry has the same spare bits, they cancel and leave a number.
        found = table[slot] ^ hash_bits
        if found <= pool[NUMBER_MASK]:
            at = found * NODE_INTS
            if (
                nodes[at + NORTH_WEST] == north_west
                and nodes[at + NORTH_EAST] == north_east
                and nodes[at + SOUTH_WEST] == south_west
                and nodes[at + SOUTH_EAST] == south_east
            ):
                return int(found)
        slot = _next_slot(pool, slot)

    new = pool[USED]
    if new == pool[CAPACITY]:
        return ABORT
    pool[USED] = new + 1
    table[slot] = new | hash_bits
    at = new * NODE_INTS
    nodes[at + NORTH_WEST] = north_west
    nodes[at + NORTH_EAST] = north_east
    nodes[at + SOUTH_WEST] = south_west
    nodes[at + SOUTH_EAST] = south_east
    nodes[at + RESULT] = 0
    nodes[at + CLOCK_AND_TAG] = 0
    return int(new)


@compiled(5)
def join(state: int, north_west: int, north_east: int, south_west: int, south_east: int) -> int:
    """As `_join`, but called and not copied into its caller."""
    return int(_join(state, north_west, north_east, south_west, south_east))


@compiled(1)
def keep_leaf(state: int) -> int:
    """The one leaf with the cells that have been written just past the last leaf."""
    pool = words_at(state + 8 * LEAVES)
    leaf_words = words_at(state)[LEAF_WORDS]
    new = pool[USED]
    cells = words_at(pool[ITEMS] + 8 * leaf_words * new)
    table = ints_at(pool[TABLE])
    filled = 0
    for word in range(leaf_words):
        filled |= cells[word]
    if not filled:
        return 0
    slot, hash_bits = _first_slot(pool, _leaf_hash(cells, leaf_words))
    while table[slot]:
        found = table[slot] ^ hash_bits
        if found <= pool[NUMBER_MASK]:
            other = words_at(pool[ITEMS] + 8 * leaf_words * found)
            differs = 0
            for word in range(leaf_words):
                differs |= cells[word] ^ other[word]
            if not differs:
                return int(-found)
        slot = _next_slot(pool, slot)

    if new == pool[CAPACITY]:
        return ABORT
    pool[USED] = new + 1
    table[slot] = new | hash_bits
    return int(-new)


@_inlined
def _quarters(nodes: Any, node: int) -> tuple[int, int, int, int]:
    at = node * NODE_INTS
    # Adding 0 widens each to 64 bits.
    return nodes[at] + 0, nodes[at + 1] + 0, nodes[at + 2] + 0, nodes[at + 3] + 0


@compiled(4)
def join_all(state: int, quarters_at: int, count: int, nodes_at: int) -> int:
    """Makes `count` nodes from their quarters. There must be room."""
    quarters = ints_at(quarters_at)
    joined = ints_at(nodes_at)
    for node in range(count):
        at = 4 * node
        joined[node] = join(
            state, quarters[at], quarters[at + 1], quarters[at + 2], quarters[at + 3]
        )
    return 0


@compiled(4)
def keep_leaves(state: int, cells_at: int, count: int, leaves_at: int) -> int:
    """Makes `count` leaves from their words. There must be room."""
    fields = words_at(state)
    cells = words_at(cells_at)
    kept = ints_at(leaves_at)
    leaf_words = fields[LEAF_WORDS]
    for leaf in range(count):
        spare = words_at(fields[LEAVES + ITEMS] + 8 * leaf_words * fields[LEAVES + USED])
        for word in range(leaf_words):
            spare[word] = cells[leaf * leaf_words + word]
        kept[leaf] = keep_leaf(state)
    return 0


@compiled(2)
def index(state: int, which: int) -> int:
    """Fills the empty table of NODES or of LEAVES."""
    pool = words_at(state + 8 * which)
    leaf_words = words_at(state)[LEAF_WORDS]
    table = ints_at(pool[TABLE])
    for number in range(1, pool[USED]):
        if which == NODES:
            quarters = _quarters(ints_at(pool[ITEMS]), number)
            hashed = _node_hash(quarters[0], quarters[1], quarters[2], quarters[3])
        else:
            hashed = _leaf_hash(words_at(pool[ITEMS] + 8 * leaf_words * number), leaf_words)
        slot, hash_bits = _first_slot(pool, hashed)
        while table[slot]:
            slot = _next_slot(pool, slot)
        table[slot] = number | hash_bits
    return 0


# Working out results.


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
        nw_nw, nw_ne, nw_sw, nw_se = _quarters(nodes, north_west)
        ne_nw, ne_ne, ne_sw, ne_se = _quarters(nodes, north_east)
        sw_nw, sw_ne, sw_sw, sw_se = _quarters(nodes, south_west)
        se_nw, se_ne, se_sw, se_se = _quarters(nodes, south_east)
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


# Collecting garbage. The hash tables have been emptied. Indexed by a square's number, they hold
# first a mark if it is to be kept, and then its new reference.


@compiled(2)
def mark(state: int, reference: int) -> int:
    """Marks a square and all its parts. Gives the bytes of what was not marked before."""
    fields = words_at(state)
    marks = ints_at(fields[TABLE + (LEAVES if reference < 0 else NODES)])
    number = abs(reference)
    if not reference or marks[number]:
        return 0
    marks[number] = 1
    if reference < 0:
        return int(8 * fields[LEAF_WORDS])
    nodes = ints_at(fields[ITEMS])
    size = 4 * NODE_INTS
    for quarter in range(4):
        size += mark(state, nodes[number * NODE_INTS + quarter] + 0)
    return size


@compiled(4)
def mark_used(state: int, earliest: int, latest: int, room: int) -> int:
    """Marks the nodes last used at those clocks, and their results, in about `room` bytes."""
    fields = words_at(state)
    nodes = ints_at(fields[ITEMS])
    size = 0
    for number in range(fields[USED] - 1, 0, -1):
        clock_and_tag = nodes[number * NODE_INTS + CLOCK_AND_TAG]
        if clock_and_tag and earliest <= (clock_and_tag >> CLOCK_SHIFT) <= latest:
            size += mark(state, number) + mark(state, nodes[number * NODE_INTS + RESULT] + 0)
            if size > room:
                break
    return size


@compiled(2)
def compact(state: int, root: int) -> int:
    """Moves what is marked to the front, with its clock at 0. Gives the root's new number."""
    fields = words_at(state)
    nodes = ints_at(fields[ITEMS])
    leaves = words_at(fields[LEAVES + ITEMS])
    leaf_words = fields[LEAF_WORDS]
    new_nodes = ints_at(fields[TABLE])
    new_leaves = ints_at(fields[LEAVES + TABLE])

    kept = 1
    for number in range(1, fields[LEAVES + USED]):
        if new_leaves[number]:
            new_leaves[number] = -kept
            for word in range(leaf_words):
                leaves[kept * leaf_words + word] = leaves[number * leaf_words + word]
            kept += 1
    fields[LEAVES + USED] = kept

    # A result may have a higher number than its node, so all are renumbered before any is moved.
    kept = 1
    for number in range(1, fields[USED]):
        if new_nodes[number]:
            new_nodes[number] = kept
            kept += 1
    for number in range(1, fields[USED]):
        if new_nodes[number]:
            source = number * NODE_INTS
            target = new_nodes[number] * NODE_INTS
            had_result = nodes[source + RESULT] != 0
            for field in range(RESULT + 1):
                old = nodes[source + field]
                nodes[target + field] = new_leaves[-old] if old < 0 else new_nodes[old]
            lost_result = had_result and not nodes[target + RESULT]
            tag = nodes[source + CLOCK_AND_TAG] & TAG_MASK
            nodes[target + CLOCK_AND_TAG] = 0 if lost_result else tag
    fields[USED] = kept
    return int(new_nodes[root])
