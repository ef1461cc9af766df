"""The numba side of HashLife. Everything works on `state`, the address of the words named below.

A reference is 0 for an empty square of any level, n > 0 for node n, and -n for leaf n. Children
always have lower numbers than their parents. No function allocates: one that finds a pool full, or
its work done, answers ABORT, and all that was memoised stays valid.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, ints_at, words_at

# A pool's words of the state. A table entry is a number, under spare bits of its hash.
ITEMS, TABLE, SLOTS, USED, CAPACITY, NUMBER_MASK = range(6)
NODES, LEAVES = 0, 6
KERNEL, LEAF_WORDS, WORK, CLOCK, ODD = range(12, 17)
STATE_WORDS = 17

# A node is four children, a result, and the result's tag under the clock of its last use.
RESULT, META = 4, 5
NODE_INTS = 6
TAG_MASK, CLOCK_SHIFT = 0xFFFF, 16
ABORT = -(1 << 31)
FIRST_NODE_LEVEL = 5

_MIX = 0x2545F4914F6CDD1D
_LOW = 0xFFFFFFFF


_inner = njit(_nrt=False, forceinline=True)


@_inner
def _node_hash(nw: int, ne: int, sw: int, se: int) -> int:
    mixed = nw * 0x61C8864680B583EB + ne * 0x3D4D51C2D82B14B1 + sw * 0x165667B19E3779F9 + se
    return (mixed ^ mixed >> 32 & _LOW) * _MIX


@_inner
def _leaf_hash(words: Any, count: int) -> int:
    mixed = 0
    for n in range(count):
        mixed = (mixed + words[n]) * _MIX
        mixed ^= mixed >> 32 & _LOW
    return mixed * _MIX


@_inner
def _home(pool: Any, hashed: int) -> tuple[int, int]:
    """Where the search for a hash starts, and the bits that mark its entries."""
    slot = (hashed >> 33 & _LOW >> 1) * pool[SLOTS] >> 31
    return slot, hashed >> 2 & _LOW >> 1 & ~pool[NUMBER_MASK]


@_inner
def _join(state: int, nw: int, ne: int, sw: int, se: int) -> int:
    """The one node with these children."""
    if not nw | ne | sw | se:
        return 0
    pool = words_at(state)
    nodes, table = ints_at(pool[ITEMS]), ints_at(pool[TABLE])
    slot, mark = _home(pool, _node_hash(nw, ne, sw, se))
    while table[slot]:
        found = table[slot] ^ mark
        if found <= pool[NUMBER_MASK]:
            at = found * NODE_INTS
            if (
                nodes[at] == nw
                and nodes[at + 1] == ne
                and nodes[at + 2] == sw
                and nodes[at + 3] == se
            ):
                return int(found)
        slot = slot + 1 if slot + 1 < pool[SLOTS] else 0
    new = pool[USED]
    if new == pool[CAPACITY]:
        return ABORT
    pool[USED], table[slot], at = new + 1, new | mark, new * NODE_INTS
    nodes[at], nodes[at + 1], nodes[at + 2], nodes[at + 3] = nw, ne, sw, se
    nodes[at + RESULT], nodes[at + META] = 0, 0
    return int(new)


@compiled(1)
def keep_leaf(state: int) -> int:
    """The one leaf with the cells that were written just past the last."""
    pool, count = words_at(state + 8 * LEAVES), words_at(state)[LEAF_WORDS]
    new = pool[USED]
    words, table = words_at(pool[ITEMS] + 8 * count * new), ints_at(pool[TABLE])
    filled = 0
    for n in range(count):
        filled |= words[n]
    if not filled:
        return 0
    slot, mark = _home(pool, _leaf_hash(words, count))
    while table[slot]:
        found = table[slot] ^ mark
        if found <= pool[NUMBER_MASK]:
            other, differs = words_at(pool[ITEMS] + 8 * count * found), 0
            for n in range(count):
                differs |= words[n] ^ other[n]
            if not differs:
                return int(-found)
        slot = slot + 1 if slot + 1 < pool[SLOTS] else 0
    if new == pool[CAPACITY]:
        return ABORT
    pool[USED], table[slot] = new + 1, new | mark
    return int(-new)


@compiled(6)
def _step_leaves(state: int, nw: int, ne: int, sw: int, se: int, generations: int) -> int:
    words = words_at(state)
    first, size = words[LEAVES + ITEMS], 8 * words[LEAF_WORDS]
    quarters = first - nw * size, first - ne * size, first - sw * size, first - se * size
    call(words[KERNEL], (*quarters, first + words[LEAVES + USED] * size, generations, -words[ODD]))
    return int(keep_leaf(state))


@compiled(5)
def join(state: int, nw: int, ne: int, sw: int, se: int) -> int:
    return int(_join(state, nw, ne, sw, se))


@compiled(6)
def _middle(state: int, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    """Of the square of this level that has these quarters."""
    if not nw | ne | sw | se:
        return 0
    if level == FIRST_NODE_LEVEL:
        return int(_step_leaves(state, nw, ne, sw, se, 0))
    nodes = ints_at(words_at(state)[ITEMS])
    inner = nodes[nw * NODE_INTS + 3], nodes[ne * NODE_INTS + 2], nodes[sw * NODE_INTS + 1]
    return int(join(state, inner[0], inner[1], inner[2], nodes[se * NODE_INTS]))


@_inner
def _quarters(nodes: Any, node: int) -> tuple[int, int, int, int]:
    at = node * NODE_INTS
    return nodes[at] + 0, nodes[at + 1] + 0, nodes[at + 2] + 0, nodes[at + 3] + 0


@compiled(7)
def result(state: int, level: int, exponent: int, nw: int, ne: int, sw: int, se: int) -> int:
    """The middle of the square of these quarters, `2**min(exponent, level - 2)` generations on."""
    node = _join(state, nw, ne, sw, se)
    if node <= 0:
        return int(node)
    words = words_at(state)
    nodes = ints_at(words[ITEMS])
    exponent = min(exponent, level - 2)
    at, tag = node * NODE_INTS, 2 * exponent + 2 + words[ODD]
    meta = tag | words[CLOCK] << CLOCK_SHIFT
    if nodes[at + META] & TAG_MASK == tag:
        nodes[at + META] = meta
        return int(nodes[at + RESULT])
    if words[WORK] <= 0:
        return ABORT

    if level == FIRST_NODE_LEVEL:
        found = _step_leaves(state, nw, ne, sw, se, 1 << exponent)
    else:
        #  a b c d    Nine overlapping squares give the 3×3 middles r to z,
        #  e f g h    half of the generations on if this is a full jump.
        #  i j k l    Their four 2×2 groups then give the result's quarters.
        #  m n o p
        a, b, e, f = _quarters(nodes, nw)
        c, d, g, h = _quarters(nodes, ne)
        i, j, m, n = _quarters(nodes, sw)
        k, l, o, p = _quarters(nodes, se)  # noqa: E741
        below = level - 1
        if exponent == level - 2:
            r = result(state, below, exponent, a, b, e, f)
            s = ABORT if r == ABORT else result(state, below, exponent, b, c, f, g)
            t = ABORT if s == ABORT else result(state, below, exponent, c, d, g, h)
            u = ABORT if t == ABORT else result(state, below, exponent, e, f, i, j)
            v = ABORT if u == ABORT else result(state, below, exponent, f, g, j, k)
            w = ABORT if v == ABORT else result(state, below, exponent, g, h, k, l)
            x = ABORT if w == ABORT else result(state, below, exponent, i, j, m, n)
            y = ABORT if x == ABORT else result(state, below, exponent, j, k, n, o)
            z = ABORT if y == ABORT else result(state, below, exponent, k, l, o, p)
        else:
            r, s = _middle(state, below, a, b, e, f), _middle(state, below, b, c, f, g)
            t, u = _middle(state, below, c, d, g, h), _middle(state, below, e, f, i, j)
            v, w = _middle(state, below, f, g, j, k), _middle(state, below, g, h, k, l)
            x, y = _middle(state, below, i, j, m, n), _middle(state, below, j, k, n, o)
            z = _middle(state, below, k, l, o, p)
        if min(r, s, t, u, v, w, x, y, z) == ABORT:
            return ABORT
        first = result(state, below, exponent, r, s, u, v)
        second = ABORT if first == ABORT else result(state, below, exponent, s, t, v, w)
        third = ABORT if second == ABORT else result(state, below, exponent, u, v, x, y)
        fourth = ABORT if third == ABORT else result(state, below, exponent, v, w, y, z)
        found = ABORT if fourth == ABORT else join(state, first, second, third, fourth)
    if found != ABORT:
        # Counting results, not attempts, makes every call get further than the one before.
        words[WORK] -= 1
        nodes[at + RESULT], nodes[at + META] = found, meta
    return int(found)


@compiled(4)
def join_all(state: int, children: int, count: int, out: int) -> int:
    """`count` nodes from their children, for which there must be room."""
    quarters, joined = ints_at(children), ints_at(out)
    for n in range(count):
        at = 4 * n
        joined[n] = join(state, quarters[at], quarters[at + 1], quarters[at + 2], quarters[at + 3])
    return 0


@compiled(4)
def keep_leaves(state: int, cells: int, count: int, out: int) -> int:
    """`count` leaves from their words, for which there must be room."""
    words, given, kept = words_at(state), words_at(cells), ints_at(out)
    size = words[LEAF_WORDS]
    for n in range(count):
        spare = words_at(words[LEAVES + ITEMS] + 8 * size * words[LEAVES + USED])
        for word in range(size):
            spare[word] = given[n * size + word]
        kept[n] = keep_leaf(state)
    return 0


@compiled(2)
def index(state: int, which: int) -> int:
    """Fills the empty table of NODES or LEAVES."""
    pool, size = words_at(state + 8 * which), words_at(state)[LEAF_WORDS]
    nodes, table = ints_at(pool[ITEMS]), ints_at(pool[TABLE])
    for number in range(1, pool[USED]):
        if which == NODES:
            nw, ne, sw, se = _quarters(nodes, number)
            hashed = _node_hash(nw, ne, sw, se)
        else:
            hashed = _leaf_hash(words_at(pool[ITEMS] + 8 * size * number), size)
        slot, mark = _home(pool, hashed)
        while table[slot]:
            slot = slot + 1 if slot + 1 < pool[SLOTS] else 0
        table[slot] = number | mark
    return 0


# While collecting, the emptied tables hold the marks, and then the new numbers.


@compiled(2)
def mark(state: int, reference: int) -> int:
    """Marks a square and all its parts. Gives the bytes of what was not marked before."""
    words = words_at(state)
    marks, number = ints_at(words[TABLE + (LEAVES if reference < 0 else NODES)]), abs(reference)
    if not reference or marks[number]:
        return 0
    marks[number] = 1
    if reference < 0:
        return int(8 * words[LEAF_WORDS])
    nodes, size = ints_at(words[ITEMS]), 4 * NODE_INTS
    for quarter in range(4):
        size += mark(state, nodes[number * NODE_INTS + quarter] + 0)
    return size


@compiled(4)
def mark_used(state: int, earliest: int, latest: int, room: int) -> int:
    """Marks the nodes last used at those clocks, and their results, in about `room` bytes."""
    words = words_at(state)
    nodes, size = ints_at(words[ITEMS]), 0
    for number in range(words[USED] - 1, 0, -1):
        meta = nodes[number * NODE_INTS + META]
        if meta and earliest <= meta >> CLOCK_SHIFT <= latest:
            size += mark(state, number) + mark(state, nodes[number * NODE_INTS + RESULT] + 0)
            if size > room:
                break
    return size


@compiled(2)
def compact(state: int, root: int) -> int:
    """Moves what is marked to the front, with its clock at 0. Gives the root's new number."""
    words = words_at(state)
    nodes, leaves, size = ints_at(words[ITEMS]), words_at(words[LEAVES + ITEMS]), words[LEAF_WORDS]
    new_nodes, new_leaves = ints_at(words[TABLE]), ints_at(words[LEAVES + TABLE])
    kept = 1
    for number in range(1, words[LEAVES + USED]):
        if new_leaves[number]:
            new_leaves[number] = -kept
            for word in range(size):
                leaves[kept * size + word] = leaves[number * size + word]
            kept += 1
    words[LEAVES + USED], kept = kept, 1
    for number in range(1, words[USED]):
        if new_nodes[number]:
            new_nodes[number] = kept
            kept += 1
    for number in range(1, words[USED]):
        if new_nodes[number]:
            at, to = number * NODE_INTS, new_nodes[number] * NODE_INTS
            had_result = nodes[at + RESULT] != 0
            for field in range(RESULT + 1):
                old = nodes[at + field]
                nodes[to + field] = new_leaves[-old] if old < 0 else new_nodes[old]
            lost = had_result and not nodes[to + RESULT]
            nodes[to + META] = 0 if lost else nodes[at + META] & TAG_MASK
    words[USED] = kept
    return int(new_nodes[root])
