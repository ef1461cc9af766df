"""Collecting garbage, in numba: marking the squares to keep, and moving them to the front.

The hash tables have been emptied. Indexed by a square's number, they hold first a mark if it is to
be kept, and then its new reference.
"""

# mypy: allow-untyped-decorators
from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import ints_at, words_at
from lifescope.engine.universes.hashlife.tables import (
    CLOCK_AND_TAG,
    CLOCK_SHIFT,
    ITEMS,
    LEAF_WORDS,
    LEAVES,
    NODE_INTS,
    NODES,
    RESULT,
    TABLE,
    TAG_MASK,
    USED,
)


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
