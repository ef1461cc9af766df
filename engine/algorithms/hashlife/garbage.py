"""HashLife's garbage collector, in numba: it marks the squares to keep, and compacts them.

The hash tables must be rebuilt afterwards anyway, so they are emptied first and serve as scratch.
Indexed by a square's number, they first hold a mark if the square is to be kept. Later they hold
its new reference.
"""

from lifescope.engine.algorithms.hashlife.hash_tables import (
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
from lifescope.engine.codegen.functions import compiled
from lifescope.engine.codegen.intrinsics import ints_at, words_at

_TICKS_PER_PASS = 3  # Marking reads every node in each pass, so it takes several clock ticks.


@compiled()
def mark(header: int, reference: int) -> int:
    """Mark a quadtree square and its descendants to be kept, and return the bytes newly marked."""
    fields = words_at(header)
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
        size += mark(header, nodes[number * NODE_INTS + quarter] + 0)
    return size


@compiled()
def _mark_used(header: int, start: int, stop: int, latest: int, room: int) -> int:
    """Mark recently used quadtree nodes and their HashLife results to survive garbage collection.

    Only nodes numbered from `start` to `stop - 1` are examined. Each node has a stamp, a counter's
    value at its last use. A node is marked if its stamp is among the `_TICKS_PER_PASS` values that
    end at `latest`. Stop after marking about `room` bytes of nodes, and return the bytes marked.
    """
    fields = words_at(header)
    nodes = ints_at(fields[ITEMS])
    earliest = latest - _TICKS_PER_PASS + 1
    size = 0
    for number in range(stop - 1, start - 1, -1):
        clock_and_tag = nodes[number * NODE_INTS + CLOCK_AND_TAG]
        if clock_and_tag and earliest <= (clock_and_tag >> CLOCK_SHIFT) <= latest:
            size += mark(header, number) + mark(header, nodes[number * NODE_INTS + RESULT] + 0)
            if size > room:
                break
    return size


class Marking:
    """The marking phase of HashLife's garbage collection, which can be done a little at a time.

    The quadtree of the current pattern is marked to be kept first. Other nodes follow, each with
    its memoised HashLife result, the most recently used first. Marking ends when the marked nodes
    and leaves take up `room` bytes.
    """

    def __init__(self, header: int, root: int, nodes: int, clock: int, room: int) -> None:
        self._header = header
        self._nodes = nodes
        self._clock = clock
        self._room = room - mark(header, root)
        self._stop = nodes  # The present pass has yet to see the nodes with lower numbers.

    def advance(self, most: int) -> bool:
        """Go on marking the quadtree nodes to keep, and return whether that is finished.

        One call examines at most `most` nodes.
        """
        while self._room > 0 and self._clock >= 0:
            if most <= 0:
                return False
            start = max(0, self._stop - most)
            self._room -= _mark_used(self._header, start, self._stop, self._clock, self._room)
            most -= self._stop - start
            self._stop = start or self._nodes
            if not start:
                self._clock -= _TICKS_PER_PASS
        return True


@compiled()
def compact(header: int, root: int) -> int:
    """Discard the quadtree nodes and leaves that the garbage collector has not marked to be kept.

    The rest move to the front of their arrays. Return the new index of the node `root`. Every
    node's time of last use is reset to 0, and a node forgets its memoised HashLife result if that
    result was discarded.
    """
    fields = words_at(header)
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
