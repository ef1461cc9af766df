"""HashLife's memory of every quadtree square so far: a `Pool` of nodes and a `Pool` of leaves.

Compiled code fills the pools, and gives up when one is full. Depending on the memory that is
left, `Memo.make_room` then does one of these:

    twice the pool fits the budget    ──►  double it
    some of the budget is unused      ──►  divide that between the pools, as they have been filling
    the budget is used up             ──►  collect garbage, and then divide the budget

A collection keeps the current pattern, and some of the most recently used *results* (the memoised
futures of squares). To know which those are, a clock ticks about 32 times while the pools fill, and
each use of a result is stamped with it. What is kept moves to the front of its pool, so every
square gets a new number.

`make_room` only begins the work. `catch_up` does the marking, and refills the hash tables, a slice
at a time. The cells can be read meanwhile.
"""

import numpy as np

from lifescope.engine.algorithms.hashlife import garbage, hash_tables, recursion, small_leaves
from lifescope.engine.algorithms.hashlife.hash_tables import CLOCK, LEAVES, NODE_INTS, NODES
from lifescope.engine.algorithms.hashlife.kernel import PLANE_WORDS, kernel_for
from lifescope.engine.grid.bits import Words, distinct
from lifescope.engine.grid.quadtree import LEAF_LEVEL, Nodes, Quadtree
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import Advice, LimitError
from lifescope.engine.system.memory import Budget, describe_bytes

_SLOTS_PER_ITEM = 1.5
_PIECE_BYTES = 1 << 20  # The least that is copied at a time when a pool moves.
_LEAF_PLANE_WORDS = 4  # One bit plane of a leaf: 16 rows of 16 cells.
_FIRST_CAPACITY = 1 << 13
_MAX_CAPACITY = 1 << 30
_ITEMS_PER_SLICE = 1 << 18
_POOLS_SHARE = 0.85  # The rest of the budget is for the tree that is drawn and saved.
_KEPT_SHARE = 0.4  # A collection keeps this much of the pools.
_TICKS_PER_FILLING = 32
_MAX_CLOCK = (1 << 15) - 1


class Pool:
    """An array of quadtree nodes or of leaves, with a hash table to find each by its contents.

    Compiled code reads the address and size of the array and of the table from
    `header[pool_offset:]`.
    """

    def __init__(self, header: np.ndarray, pool_offset: int, item_bytes: int) -> None:
        self._header = header
        self._pool_offset = pool_offset
        self._fields = header[pool_offset:]
        self.item_bytes = item_bytes
        self.bytes_with_slots = item_bytes + int(4 * _SLOTS_PER_ITEM)
        """The bytes that one quadtree node or leaf takes, with its share of the hash table."""
        self.items = np.zeros((1, item_bytes // 4), np.int32)
        self.table = np.zeros(0, np.int32)
        self.unindexed = range(0)
        """The indices of the quadtree nodes or leaves that are not yet in the hash table."""
        self._fields[hash_tables.USED] = 1  # Item 0 is the empty square.

    @property
    def used(self) -> int:
        return int(self._fields[hash_tables.USED])

    @property
    def capacity(self) -> int:
        return int(self._fields[hash_tables.CAPACITY])

    @property
    def is_full(self) -> bool:
        return self.used == self.capacity

    def resize(self, capacity: int) -> None:
        """Reallocate the array to hold `capacity` quadtree nodes or leaves.

        Their hash table is left empty, for the method `index` to fill.
        """
        self.table = np.zeros(0, np.int32)
        if capacity != len(self.items):
            self._move_items(capacity)
        slots = int(_SLOTS_PER_ITEM * capacity) + 1
        self.table = np.zeros(slots + hash_tables.GUESSED_SLOTS, np.int32)
        fields = self._fields
        fields[hash_tables.ITEMS] = self.items.ctypes.data
        fields[hash_tables.TABLE] = self.table.ctypes.data
        fields[hash_tables.SLOTS] = slots
        fields[hash_tables.CAPACITY] = capacity
        fields[hash_tables.NUMBER_MASK] = (1 << capacity.bit_length()) - 1
        self.unindexed = range(1, self.used)

    def index(self, most: int) -> None:
        """Continue refilling HashLife's hash table of quadtree nodes, or of leaves.

        Add up to `most` of those that exist but are not yet in the table.
        """
        if numbers := self.unindexed[:most]:
            hash_tables.index_items(
                self._header.ctypes.data, self._pool_offset, numbers.start, numbers.stop
            )
            self.unindexed = self.unindexed[most:]

    def _move_items(self, capacity: int) -> None:
        """Copy the quadtree nodes or leaves to a new array with room for `capacity` of them.

        The old array shrinks as it is copied, so that both are never held in full. Resizing in
        place will not do: numpy asks for huge pages, which make searches much faster, only for a
        new array.
        """
        old = self.items
        width = old.shape[1]
        new = np.empty((capacity, width), np.int32)
        piece = max(_PIECE_BYTES // self.item_bytes, self.used // 16)
        for end in range(self.used, 0, -piece):
            old.resize((end, width), refcheck=False)
            start = max(0, end - piece)
            new[start:end] = old[start:]
        self.items = new


class Memo:
    """HashLife's store of quadtree squares and their memoised futures.

    `root` is the number of the square that holds the current pattern. Squares keep their numbers
    until `make_room` is called.
    """

    def __init__(self, cells: Quadtree, rule: Rule, budget: Budget) -> None:
        self.budget = budget
        self._rule = rule
        self.collections = 0
        self._kernel = kernel_for(rule.circuit)
        self._has_small_leaves = rule.circuit.lookup is not None
        self._leaf_level = small_leaves.LEVEL if self._has_small_leaves else LEAF_LEVEL
        leaf_words = (
            small_leaves.WORDS if self._has_small_leaves else _LEAF_PLANE_WORDS * rule.planes
        )
        self._header = np.zeros(hash_tables.HEADER_WORDS, np.int64)
        self._address = self._header.ctypes.data
        self._header[hash_tables.KERNEL] = self._kernel.address
        self._header[hash_tables.LEAF_WORDS] = leaf_words
        self._header[hash_tables.BASE_LEVEL] = self._leaf_level + 1
        self._nodes = Pool(self._header, NODES, 4 * NODE_INTS)
        self._leaves = Pool(self._header, LEAVES, 8 * leaf_words)
        self._pools = self._nodes, self._leaves
        self._made_at_tick = 0
        self._marking: garbage.Marking | None = None
        self._scratch = np.empty((0, recursion.SCRATCH_PER_LEVEL), np.uint8)
        self._rows = np.zeros(max(rule.planes * PLANE_WORDS, small_leaves.SCRATCH_WORDS), np.int64)
        self._header[hash_tables.ROWS] = self._rows.ctypes.data
        self._new_leaves = np.empty((9 * recursion.BATCH, leaf_words), np.int64)
        self._header[hash_tables.NEW_LEAVES] = self._new_leaves.ctypes.data
        self._wanted = np.zeros(1, np.int32)
        self._wanted_at = self._wanted.ctypes.data

        if not self.set_root(cells):
            raise self.limit_error()

    def set_root(self, cells: Quadtree) -> bool:
        """Make `cells` HashLife's current pattern, and return whether they fit the memory budget.

        Everything that has been memoised is kept.
        """
        while self._marking:
            self.catch_up()
        leaves, levels = self._rule.encode(cells.leaves).transpose(1, 0, 2), cells.levels
        if self._has_small_leaves:
            leaves, quarters = small_leaves.split(leaves.transpose(1, 0, 2))
            levels = quarters, *levels
        counts = sum(map(len, levels)), len(leaves)
        needed = [pool.used + count for pool, count in zip(self._pools, counts, strict=True)]
        if self._bytes(needed) > self._limit:
            return False
        wanted = [
            count + _FIRST_CAPACITY if count > pool.capacity else pool.capacity
            for pool, count in zip(self._pools, needed, strict=True)
        ]
        self._resize_pools(wanted, least=needed)
        for pool in self._pools:
            pool.index(pool.used)
        # Going up from the leaves, `references` maps the tree's numbers in a level to the pools'.
        leaves = np.ascontiguousarray(leaves)
        references = np.empty(len(leaves), np.int32)
        hash_tables.intern_leaves(
            self._address, leaves.ctypes.data, len(leaves), references.ctypes.data
        )
        for nodes in levels:
            children = np.ascontiguousarray(references[nodes])
            references = np.empty(len(nodes), np.int32)
            hash_tables.join_all(
                self._address, children.ctypes.data, len(nodes), references.ctypes.data
            )
        self.root = int(references[cells.root])
        self.level = cells.level
        return True

    @property
    def nbytes(self) -> int:
        return self._bytes([pool.capacity for pool in self._pools])

    @property
    def is_full(self) -> bool:
        return any(pool.is_full for pool in self._pools)

    def limit_error(self) -> LimitError:
        """Return the error to raise when the pattern does not fit in the memory budget."""
        limit = describe_bytes(self.budget.limit)
        return LimitError(f"the pattern has outgrown the limit of {limit}", Advice.MORE_MEMORY)

    def quarters(self, node: int) -> list[int]:
        quarters: list[int] = self._nodes.items[node, :4].tolist()
        return quarters

    def join(self, *quarters: int) -> int | None:
        """Return the number of the quadtree node with these four quarters, making it if new.

        Return None if there is no room for a new node.
        """
        node: int = hash_tables.join(self._address, *quarters)
        return None if node == hash_tables.ABORT else node

    def result(
        self, quarters: list[int], level: int, exponent: int, odd: bool, work: int
    ) -> int | None:
        """Return a quadtree square's centre, half as wide, after `2**exponent` generations.

        Return None if the array of nodes or of leaves fills up, or once about `work` such results
        have been computed for smaller squares. Those results stay memoised for the next attempt.
        `odd` says that the first generation is odd, for a rule that depends on its parity.
        """
        header = self._header
        made = self._nodes.used
        header[hash_tables.RESULTS_ALLOWED] = work
        header[hash_tables.ODD] = odd
        if (
            made - self._made_at_tick
            > self._limit // self._nodes.bytes_with_slots // _TICKS_PER_FILLING
        ):
            header[CLOCK] = min(header[CLOCK] + 1, _MAX_CLOCK)
            self._made_at_tick = made
        node = self.join(*quarters)
        if not node:
            return node
        if len(self._scratch) <= level:
            self._scratch = np.empty((level + 1, recursion.SCRATCH_PER_LEVEL), np.uint8)
            header[hash_tables.SCRATCH] = self._scratch.ctypes.data
        self._wanted[0] = node
        if (
            recursion.compute_results(self._address, level, exponent, self._wanted_at, 1)
            == hash_tables.ABORT
        ):
            return None
        return int(self._nodes.items[node, hash_tables.RESULT])

    def make_room(self, keep_results: bool = True) -> bool:
        """Enlarge the array of quadtree nodes or leaves that has filled up, or collect garbage.

        Garbage is collected only if the memory budget is used up, and this call only starts the
        collection. Return whether a collection was started. In either case the caller must call
        `catch_up` afterwards. Without `keep_results`, a collection keeps only the current pattern,
        and no memoised HashLife results.
        """
        wanted = [
            min(pool.capacity * (2 if pool.is_full else 1), _MAX_CAPACITY) for pool in self._pools
        ]
        used = [pool.used for pool in self._pools]
        if self._bytes(wanted) <= self._limit and max(used) < _MAX_CAPACITY:
            self._resize_pools(wanted, least=used)
            return False
        if self._bytes(used) <= 0.9 * self._limit and max(used) < _MAX_CAPACITY:
            self._resize_in_proportion(used)
            return False
        for pool in self._pools:
            pool.table[:] = 0
        room = int(_KEPT_SHARE * self._bytes(used)) if keep_results else 0
        clock = int(self._header[CLOCK])
        self._marking = garbage.Marking(self._address, self.root, self._nodes.used, clock, room)
        return True

    def catch_up(self) -> bool:
        """Do a little of any unfinished garbage collection or rehashing of HashLife's quadtree.

        `make_room` starts that work. Return whether all of it is finished.
        """
        if self._marking:
            if self._marking.advance(_ITEMS_PER_SLICE):
                self._finish_collection()
            return False
        for pool in self._pools:
            if not len(pool.table):
                # The last resize ran out of memory before it had made the table.
                pool.resize(pool.used)
            pool.index(_ITEMS_PER_SLICE)
        return not any(pool.unindexed for pool in self._pools)

    def tree(self) -> Quadtree:
        """Return a copy of the pattern as a `Quadtree`, with plain state numbers in its leaves."""
        levels: list[Nodes] = []
        # Going down from the root, `numbers` lists the memo's distinct squares in each level.
        numbers = distinct([0, self.root])
        # `positions` is scratch, indexed by those numbers. Unwritten pages cost nothing.
        positions = np.zeros(max(pool.used for pool in self._pools), np.int32)
        for _ in range(self.level - self._leaf_level):
            children = np.abs(self._nodes.items[numbers, :4]).ravel()
            order = np.arange(len(children), dtype=np.int32)
            # Among equal children, one writes its position last, and only that one finds it there
            # again. This picks the distinct children without sorting them.
            positions[children] = order
            positions[0] = 0
            numbers = children[positions[children] == order]
            positions[numbers] = order[: len(numbers)]
            levels.append(positions[children].reshape(-1, 4))
        words: Words = self._leaves.items[numbers].view(np.uint64)
        if self._has_small_leaves:
            planes = small_leaves.merged(words, levels.pop(), self._rule.planes)
        else:
            planes = words.reshape(len(numbers), -1, _LEAF_PLANE_WORDS).transpose(1, 0, 2)
        return Quadtree(np.ascontiguousarray(self._rule.decode(planes)), tuple(reversed(levels)))

    @property
    def _limit(self) -> int:
        """The bytes that the quadtree's nodes and leaves may take, with their hash tables."""
        return int(_POOLS_SHARE * self.budget.limit)

    def _bytes(self, counts: list[int]) -> int:
        """Return the bytes that quadtree nodes and leaves take, with their hash tables.

        `counts` is the number of nodes and the number of leaves.
        """
        return sum(
            pool.bytes_with_slots * count for pool, count in zip(self._pools, counts, strict=True)
        )

    def _resize_pools(self, wanted: list[int], least: list[int]) -> None:
        """Resize the arrays of quadtree nodes and leaves, as near to `wanted` as memory allows.

        `wanted` and `least` are each a number of nodes and a number of leaves. The arrays get at
        least `least`, even if that exceeds the memory budget.
        """
        extra = [max(0, want - need) for want, need in zip(wanted, least, strict=True)]
        share = min(1.0, max(0, self._limit - self._bytes(least)) / max(1, self._bytes(extra)))
        sizes = [
            min(need + int(more * share), _MAX_CAPACITY)
            for need, more in zip(least, extra, strict=True)
        ]
        # A pool that shrinks goes first, so that the budget holds in between.
        plans = zip(self._pools, sizes, strict=True)
        for pool, size in sorted(plans, key=lambda plan: plan[1] - plan[0].capacity):
            if size != pool.capacity or not len(pool.table):
                pool.resize(size)

    def _resize_in_proportion(self, filled: list[int]) -> None:
        """Resize the arrays of quadtree nodes and leaves to use their share of the memory budget.

        The two arrays' lengths get the same ratio as `filled`, which is (node count, leaf count).
        """
        wanted = [count * self._limit // self._bytes(filled) + 16 for count in filled]
        self._resize_pools(wanted, least=[pool.used for pool in self._pools])

    def _finish_collection(self) -> None:
        """End a garbage collection: discard the quadtree nodes and leaves not marked to be kept.

        Their arrays are resized, and their hash tables are left empty for `catch_up` to refill.
        """
        filled = [pool.used for pool in self._pools]
        self._marking = None
        self.root = garbage.compact(self._address, self.root)
        for pool in self._pools:
            pool.table = np.zeros(0, np.int32)
        self._rows[:] = 0  # `small_leaves.py` lists still leaves here, by IDs that have changed.
        self._header[CLOCK] = 1
        self._made_at_tick = self._nodes.used
        self.collections += 1
        self._resize_in_proportion(filled)
