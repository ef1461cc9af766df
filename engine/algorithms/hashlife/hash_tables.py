"""Stores each distinct square of HashLife's quadtree once (*interns* it), in numba.

Squares live in two pools, one of leaves and one of nodes. A *reference* is 0 for an empty square of
any level, n > 0 for node n, and -n for leaf n. Children always have lower numbers than their
parents. A node is six 32-bit integers:

    north-west │ north-east │ south-west │ south-east │ result │ clock and tag

The result is the square's middle half, some generations on. The tag says how many generations, and
the clock when the result was last used. Each pool is an array with a hash table, which finds a
square from its contents by linear probing. An entry is the square's number, with more of its hash
in the spare high bits, so most misses never touch the array.

Every compiled function of this package takes `header`, the address of an array whose words are
named below; `memo.py` sets it up. None of them allocates memory. One that finds a pool full, or has
computed as many results as it may, returns ABORT. Everything remembered so far stays valid, and the
caller makes room and calls again.
"""

from typing import Any

from lifescope.engine.codegen.functions import compiled, inlined
from lifescope.engine.codegen.intrinsics import ints_at, prefetch, select, words_at

# The header begins with six words for each pool, at NODES and at LEAVES: the addresses of its items
# and its hash table, the table's size, the items used and possible, and the bits of an entry that
# hold an item's number.
ITEMS, TABLE, SLOTS, USED, CAPACITY, NUMBER_MASK = range(6)
NODES = 0
LEAVES = 6
# Then come the kernel's address, the words in a leaf, the number of new results that may still be
# computed, the clock, and whether the jump starts from an odd generation.
KERNEL, LEAF_WORDS, RESULTS_ALLOWED, CLOCK, ODD = range(12, 17)
# Next are three addresses of scratch memory: for the recursion's lists, for the kernel's rows, and
# for the cells of leaves that have yet to be interned.
SCRATCH, ROWS, NEW_LEAVES = range(17, 20)
# Then comes the level of the smallest nodes: 5, or 4 with `small_leaves.py`.
BASE_LEVEL = 20
# The rest holds the hashes of the searches that are under way together.
_HASHES = 21
_PREFETCH_BATCH = 32  # A processor ignores prefetches beyond about this many at once.
HEADER_WORDS = _HASHES + _PREFETCH_BATCH

NORTH_WEST, NORTH_EAST, SOUTH_WEST, SOUTH_EAST, RESULT, CLOCK_AND_TAG = range(6)
NODE_INTS = 6
TAG_MASK = 0xFFFF
CLOCK_SHIFT = 16

ABORT = -(1 << 31)

GUESSED_SLOTS = 4
"""How many consecutive hash table slots are read in a quick search for a quadtree square.

`_guess_number` does that search. Each hash table has that many spare slots at its end, so that the
reads need not wrap round.
"""

_MIX = 0x2545F4914F6CDD1D
_LOW_32 = 0xFFFFFFFF
_LOW_31 = 0x7FFFFFFF


@inlined
def _folded(word: int) -> int:
    """Return `word` with its upper 32 bits XORed into its lower 32, as a stage of hashing.

    The hash's multiplications mix bits only upwards.
    """
    return word ^ ((word >> 32) & _LOW_32)


@inlined
def _hash_of_four(first: int, second: int, third: int, fourth: int) -> int:
    mixed = (
        first * 0x61C8864680B583EB
        + second * 0x3D4D51C2D82B14B1
        + third * 0x165667B19E3779F9
        + fourth
    )
    return int(_folded(mixed) * _MIX)


@inlined
def _leaf_hash(words: Any, count: int) -> int:
    mixed = 0
    # A plane's four words are multiplied independently, so the processor overlaps them.
    for plane in range(0, count, 4):
        mixed = _hash_of_four(
            _folded(words[plane]),
            _folded(words[plane + 1]),
            _folded(words[plane + 2]),
            _folded(words[plane + 3]) + _folded(mixed),
        )
    return mixed


@inlined
def _first_slot(pool: Any, hashed: int) -> tuple[int, int]:
    """Return the hash table slot at which to start looking for `hashed`, and its check bits.

    The check bits are further bits of the hash. A matching table entry has them as its high bits,
    and the index of a quadtree node or leaf as its low bits.
    """
    # The top 31 bits are taken as a fraction of the table, which may thus have any size.
    slot = (((hashed >> 33) & _LOW_31) * pool[SLOTS]) >> 31
    return slot, (hashed >> 2) & _LOW_31 & ~pool[NUMBER_MASK]


@inlined
def _next_slot(pool: Any, slot: int) -> int:
    return slot + 1 if slot + 1 < pool[SLOTS] else 0


@compiled()
def join(header: int, north_west: int, north_east: int, south_west: int, south_east: int) -> int:
    """Return the number of the quadtree node with these four quarters, making it if it is new.

    Return `ABORT` if there is no room for a new node.
    """
    if not (north_west | north_east | south_west | south_east):
        return 0
    pool = words_at(header)
    nodes = ints_at(pool[ITEMS])
    table = ints_at(pool[TABLE])
    slot, hash_bits = _first_slot(
        pool, _hash_of_four(north_west, north_east, south_west, south_east)
    )
    while table[slot]:
        # If the entry has the same high bits, they cancel and leave a node's number.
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


@inlined
def leaf_at(header: int, reference: int) -> int:
    """Return the address of a quadtree leaf's cells.

    `reference` is the leaf's number, negated. A reference of 0 means the empty leaf.
    """
    fields = words_at(header)
    return int(fields[LEAVES + ITEMS] - 8 * fields[LEAF_WORDS] * reference)


@inlined
def _intern_leaf(header: int, cells: Any, hashed: int) -> int:
    """Return the negated number of the quadtree leaf with these cells, storing it if it is new.

    Return 0 if the cells are all dead, and `ABORT` if there is no room for a new leaf.
    """
    pool = words_at(header + 8 * LEAVES)
    leaf_words = words_at(header)[LEAF_WORDS]
    table = ints_at(pool[TABLE])
    filled = 0
    for word in range(leaf_words):
        filled |= cells[word]
    if not filled:
        return 0
    slot, hash_bits = _first_slot(pool, hashed)
    while table[slot]:
        found = table[slot] ^ hash_bits
        if found <= pool[NUMBER_MASK]:
            other = words_at(leaf_at(header, -found))
            differs = 0
            for word in range(leaf_words):
                differs |= cells[word] ^ other[word]
            if not differs:
                return int(-found)
        slot = _next_slot(pool, slot)

    new = pool[USED]
    if new == pool[CAPACITY]:
        return ABORT
    pool[USED] = new + 1
    table[slot] = new | hash_bits
    stored = words_at(leaf_at(header, -new))
    for word in range(leaf_words):
        stored[word] = cells[word]
    return int(-new)


@inlined
def four_at(references: Any, at: int) -> tuple[int, int, int, int]:
    """Return `references[at : at + 4]` as a tuple. Each item is the ID of a quadtree square."""
    # Adding 0 widens each to 64 bits.
    return (
        references[at] + 0,
        references[at + 1] + 0,
        references[at + 2] + 0,
        references[at + 3] + 0,
    )


@inlined
def quarters_of(nodes: Any, node: int) -> tuple[int, int, int, int]:
    quarters: tuple[int, int, int, int] = four_at(nodes, node * NODE_INTS)
    return quarters


@inlined
def _differ(first_at: int, second_at: int) -> int:
    """Return non-zero if the lists of four 32-bit quadtree node IDs at two addresses differ.

    Each list is compared as two 64-bit integers.
    """
    first = words_at(first_at)
    second = words_at(second_at)
    return int((first[0] ^ second[0]) | (first[1] ^ second[1]))


@inlined
def _guess_number(pool: Any, hashed: int) -> int:
    """Guess the index of the quadtree node or leaf with this hash, without checking its contents.

    Return 0 if there is no candidate. Only a few hash table slots are read, by branch-free code.
    """
    slot, hash_bits = _first_slot(pool, hashed)
    guess = 0
    for later in range(GUESSED_SLOTS - 1, -1, -1):
        found = ints_at(pool[TABLE])[slot + later] ^ hash_bits
        guess = select(found <= pool[NUMBER_MASK], found, guess)
    return guess


@inlined
def _prefetch_slot(pool: Any, hashed: int) -> None:
    slot, _ = _first_slot(pool, hashed)
    prefetch(pool[TABLE] + 4 * slot)


@compiled()
def join_all(header: int, groups_at: int, count: int, joined_at: int) -> int:
    """Find or make `count` quadtree nodes, each given by its four quarters at `groups_at`.

    Write the nodes' numbers to `joined_at`. Return 0, or `ABORT` if there is no room for a node.

    A search of the hash table waits for memory twice: for a slot, and then for the node that the
    slot names. So a batch of searches is done in three loops, which prefetch the slots, prefetch
    the nodes, and compare. Many searches then wait together.
    """
    pool = words_at(header)
    nodes_at = pool[ITEMS]
    hashes = words_at(header + 8 * _HASHES)
    groups = ints_at(groups_at)
    joined = ints_at(joined_at)
    for first in range(0, count, _PREFETCH_BATCH):
        end = min(first + _PREFETCH_BATCH, count)
        for group in range(first, end):
            hashes[group - first] = _hash_of_four(*four_at(groups, 4 * group))
            _prefetch_slot(pool, hashes[group - first])
        for group in range(first, end):
            joined[group] = _guess_number(pool, hashes[group - first])
            prefetch(nodes_at + 4 * NODE_INTS * joined[group])
        # A guess of 0 is right for an empty group, as node 0 has empty quarters.
        for group in range(first, end):
            if _differ(groups_at + 16 * group, nodes_at + 4 * NODE_INTS * joined[group]):
                joined[group] = join(header, *four_at(groups, 4 * group))
                if joined[group] == ABORT:
                    return ABORT
    return 0


@compiled()
def intern_leaves(header: int, cells_at: int, count: int, leaves_at: int) -> int:
    """Look up `count` quadtree leaves in the hash table of leaves, adding any that are new.

    Their cells lie one after another at the address `cells_at`. Write each leaf's ID to the address
    `leaves_at`; the ID is its index, negated to tell it from a node's. Return 0, or `ABORT` if
    there is no room for a leaf. The lookups are batched and prefetched, as in `join_all`.
    """
    pool = words_at(header + 8 * LEAVES)
    leaf_words = words_at(header)[LEAF_WORDS]
    hashes = words_at(header + 8 * _HASHES)
    kept = ints_at(leaves_at)
    for first in range(0, count, _PREFETCH_BATCH):
        end = min(first + _PREFETCH_BATCH, count)
        for leaf in range(first, end):
            cells = words_at(cells_at + 8 * leaf_words * leaf)
            hashes[leaf - first] = _leaf_hash(cells, leaf_words)
            _prefetch_slot(pool, hashes[leaf - first])
        for leaf in range(first, end):
            prefetch(leaf_at(header, -_guess_number(pool, hashes[leaf - first])))
        for leaf in range(first, end):
            cells = words_at(cells_at + 8 * leaf_words * leaf)
            kept[leaf] = _intern_leaf(header, cells, hashes[leaf - first])
            if kept[leaf] == ABORT:
                return ABORT
    return 0


@inlined
def _hash_of(header: int, pool_offset: int, number: int) -> int:
    items_at = words_at(header + 8 * pool_offset)[ITEMS]
    if pool_offset == NODES:
        return int(_hash_of_four(*quarters_of(ints_at(items_at), number)))
    leaf_words = words_at(header)[LEAF_WORDS]
    return int(_leaf_hash(words_at(items_at + 8 * leaf_words * number), leaf_words))


@compiled()
def index_items(header: int, pool_offset: int, start: int, stop: int) -> int:
    """Enter the quadtree nodes or leaves numbered `start` to `stop - 1` in their hash table.

    `pool_offset` says which kind they are: `NODES` or `LEAVES`.
    """
    pool = words_at(header + 8 * pool_offset)
    table = ints_at(pool[TABLE])
    hashes = words_at(header + 8 * _HASHES)
    for first in range(start, stop, _PREFETCH_BATCH):
        end = min(first + _PREFETCH_BATCH, stop)
        for number in range(first, end):
            hashes[number - first] = _hash_of(header, pool_offset, number)
            _prefetch_slot(pool, hashes[number - first])
        for number in range(first, end):
            slot, hash_bits = _first_slot(pool, hashes[number - first])
            while table[slot]:
                slot = _next_slot(pool, slot)
            table[slot] = number | hash_bits
    return 0
