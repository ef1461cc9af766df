"""Every square seen so far, in two pools that grow as needed and are collected at the budget."""

import numpy as np

from lifescope.engine.cells.bits import Words
from lifescope.engine.cells.quadtree import LEAF_LEVEL, Nodes, Quadtree
from lifescope.engine.errors import Advice, LimitError
from lifescope.engine.kernels.layout import LEAF_WORDS
from lifescope.engine.rules import Rule
from lifescope.engine.support.memory import Budget, describe_bytes
from lifescope.engine.universes.hashlife import compiled
from lifescope.engine.universes.hashlife.compiled import CLOCK, LEAVES, NODE_INTS, NODES
from lifescope.engine.universes.hashlife.kernel import leaf_kernel

_SLOTS_PER_ITEM = 1.5
_FIRST_CAPACITY, _MAX_CAPACITY = 1 << 13, 1 << 30
_POOLS_SHARE = 0.85  # Of the budget. The rest is for the tree that is drawn and saved.
_KEPT_SHARE = 0.4  # Of the pools, by a collection.
_MAX_CLOCK = (1 << 15) - 1


class _Pool:
    """Items of one size, and a hash table of their numbers."""

    def __init__(self, state: np.ndarray, which: int, item_bytes: int) -> None:
        self._state, self._which = state, which
        self._fields = state[which:]
        self.item_bytes = item_bytes
        self.cost = item_bytes + int(4 * _SLOTS_PER_ITEM)
        self.items = np.zeros((1, item_bytes // 4), np.int32)
        self.table = np.zeros(0, np.int32)
        self._fields[compiled.USED] = 1

    @property
    def used(self) -> int:
        return int(self._fields[compiled.USED])

    @property
    def capacity(self) -> int:
        return int(self._fields[compiled.CAPACITY])

    def resize(self, capacity: int) -> None:
        """Also rebuilds the table. In place, so the old and new are never held at once."""
        self.table = np.zeros(0, np.int32)
        # One spare item is where a new leaf is put together.
        self.items.resize((capacity + 1, self.items.shape[1]), refcheck=False)
        self.table = np.zeros(int(_SLOTS_PER_ITEM * capacity) + 1, np.int32)
        fields = self._fields
        fields[compiled.ITEMS], fields[compiled.TABLE] = (
            self.items.ctypes.data,
            self.table.ctypes.data,
        )
        fields[compiled.SLOTS], fields[compiled.CAPACITY] = len(self.table), capacity
        fields[compiled.NUMBER_MASK] = (1 << capacity.bit_length()) - 1
        compiled.index(self._state.ctypes.data, self._which)


class Memo:
    """Holds one root, whose references stay valid until `make_room` is called."""

    def __init__(self, cells: Quadtree, rule: Rule, budget: Budget) -> None:
        self.budget, self._rule = budget, rule
        self.collections = 0
        self._kernel = leaf_kernel(rule.circuit)
        self._state = np.zeros(compiled.STATE_WORDS, np.int64)
        self._address = self._state.ctypes.data
        self._state[compiled.KERNEL] = self._kernel.address
        self._state[compiled.LEAF_WORDS] = LEAF_WORDS * rule.planes
        self._nodes = _Pool(self._state, NODES, 4 * NODE_INTS)
        self._leaves = _Pool(self._state, LEAVES, 8 * LEAF_WORDS * rule.planes)
        self._pools = self._nodes, self._leaves
        self._made_at_tick = 0

        if not self.adopt(cells):
            raise self.outgrown()

    def adopt(self, cells: Quadtree) -> bool:
        """Makes these cells the root, beside all that is known. Says whether there was room."""
        counts = sum(map(len, cells.levels)), cells.leaves.shape[1]
        needed = [pool.used + count for pool, count in zip(self._pools, counts, strict=True)]
        if self._bytes(needed) > self._limit:
            return False
        self._share_out(
            [
                max(pool.capacity, count + _FIRST_CAPACITY * (count > pool.capacity))
                for pool, count in zip(self._pools, needed, strict=True)
            ],
            least=needed,
        )
        leaves = np.ascontiguousarray(self._rule.encode(cells.leaves).transpose(1, 0, 2))
        references = np.empty(len(leaves), np.int32)
        compiled.keep_leaves(self._address, leaves.ctypes.data, len(leaves), references.ctypes.data)
        for nodes in cells.levels:
            children = np.ascontiguousarray(references[nodes])
            references = np.empty(len(nodes), np.int32)
            compiled.join_all(
                self._address, children.ctypes.data, len(nodes), references.ctypes.data
            )
        self.root, self.level = int(references[cells.root]), cells.level
        return True

    @property
    def nbytes(self) -> int:
        return self._bytes([pool.capacity for pool in self._pools])

    @property
    def is_full(self) -> bool:
        return any(pool.used == pool.capacity for pool in self._pools)

    def outgrown(self) -> LimitError:
        limit = describe_bytes(self.budget.limit)
        return LimitError(f"the pattern has outgrown the limit of {limit}", Advice.MORE_MEMORY)

    def quarters(self, node: int) -> list[int]:
        quarters: list[int] = self._nodes.items[node, :4].tolist()
        return quarters

    def join(self, *quarters: int) -> int | None:
        """None if there is no room."""
        node: int = compiled.join(self._address, *quarters)
        return None if node == compiled.ABORT else node

    def result(
        self, quarters: list[int], level: int, exponent: int, odd: bool, work: int
    ) -> int | None:
        """None if there is no room, or it takes more than `work` new results."""
        state, made = self._state, self._nodes.used
        state[compiled.WORK], state[compiled.ODD] = work, odd
        if made - self._made_at_tick > self._limit // self._nodes.cost // 32:
            state[CLOCK], self._made_at_tick = min(state[CLOCK] + 1, _MAX_CLOCK), made
        node: int = compiled.result(self._address, level, exponent, *quarters)
        return None if node == compiled.ABORT else node

    def make_room(self, keep_results: bool = True) -> bool:
        """Grows a full pool if the budget allows, and else collects. Says whether it collected."""
        wanted = [
            min(pool.capacity * (1 + (pool.used == pool.capacity)), _MAX_CAPACITY)
            for pool in self._pools
        ]
        used = [pool.used for pool in self._pools]
        if self._bytes(wanted) <= self._limit and max(used) < _MAX_CAPACITY:
            self._share_out(wanted, least=used)
            return False
        # What is left is shared out as the pools have been filling.
        proportional = [count * self._limit // self._bytes(used) for count in used]
        collecting = self._bytes(used) > 0.9 * self._limit or max(used) == _MAX_CAPACITY
        if collecting:
            self._collect(int(_KEPT_SHARE * self._bytes(used)) * keep_results)
        self._share_out(
            [count + 16 for count in proportional], least=[pool.used for pool in self._pools]
        )
        return collecting

    def restore_tables(self) -> None:
        """If the machine ran out of memory while one was being rebuilt."""
        for pool in self._pools:
            if not len(pool.table):
                pool.resize(pool.used)

    def tree(self) -> Quadtree:
        """The root's cells, as the bits of their states."""
        levels: list[Nodes] = []
        numbers = np.unique([0, self.root])
        # Pages of this that are never written cost nothing.
        places = np.zeros(max(pool.used for pool in self._pools), np.int32)
        for _ in range(self.level - LEAF_LEVEL):
            children = np.abs(self._nodes.items[numbers, :4]).ravel()
            order = np.arange(len(children), dtype=np.int32)
            places[children], places[0] = order, 0
            numbers = children[places[children] == order]
            places[numbers] = order[: len(numbers)]
            levels.append(places[children].reshape(-1, 4))
        words: Words = self._leaves.items[numbers].view(np.uint64)
        planes = words.reshape(len(numbers), -1, LEAF_WORDS).transpose(1, 0, 2)
        return Quadtree(np.ascontiguousarray(self._rule.decode(planes)), tuple(reversed(levels)))

    @property
    def _limit(self) -> int:
        return int(_POOLS_SHARE * self.budget.limit)

    def _bytes(self, counts: list[int]) -> int:
        return sum(pool.cost * count for pool, count in zip(self._pools, counts, strict=True))

    def _share_out(self, wanted: list[int], least: list[int]) -> None:
        """Gives each pool what it wants, as far as the budget allows, and rebuilds its table."""
        extra = [max(0, want - need) for want, need in zip(wanted, least, strict=True)]
        share = min(1.0, max(0, self._limit - self._bytes(least)) / max(1, self._bytes(extra)))
        sizes = [
            min(need + int(more * share), _MAX_CAPACITY)
            for need, more in zip(least, extra, strict=True)
        ]
        for pool, size in sorted(
            zip(self._pools, sizes, strict=True), key=lambda pair: pair[1] - pair[0].capacity
        ):
            if size != pool.capacity or not len(pool.table):
                pool.resize(size)

    def _collect(self, room: int) -> None:
        """Keeps the root and, in `room` bytes, the results that were used last."""
        for pool in self._pools:
            pool.table[:] = 0
        room -= compiled.mark(self._address, self.root)
        clock = int(self._state[CLOCK])
        while room > 0 and clock >= 0:
            room -= compiled.mark_used(self._address, clock - 2, clock, room)
            clock -= 3
        self.root = compiled.compact(self._address, self.root)
        for pool in self._pools:
            pool.table = np.zeros(0, np.int32)
        self._state[CLOCK], self._made_at_tick = 1, self._nodes.used
        self.collections += 1
