"""The arrays that hold the nodes, or the leaves, and how they change size."""

import numpy as np

from lifescope.engine.algorithms.hashlife import tables

_SLOTS_PER_ITEM = 1.5
_PIECE_BYTES = 1 << 20


class Pool:
    """Items of one size, and a hash table of their numbers."""

    def __init__(self, state: np.ndarray, which: int, item_bytes: int) -> None:
        self._state = state
        self._which = which
        self._fields = state[which:]
        self.item_bytes = item_bytes
        self.cost = item_bytes + int(4 * _SLOTS_PER_ITEM)
        """The bytes of an item, with its share of the table."""
        self.items = np.zeros((1, item_bytes // 4), np.int32)
        self.table = np.zeros(0, np.int32)
        self.unindexed = range(0)
        self._fields[tables.USED] = 1  # Item 0 is the empty square.

    @property
    def used(self) -> int:
        return int(self._fields[tables.USED])

    @property
    def capacity(self) -> int:
        return int(self._fields[tables.CAPACITY])

    @property
    def is_full(self) -> bool:
        return self.used == self.capacity

    def resize(self, capacity: int) -> None:
        """Leaves the table empty, for `index` to fill."""
        self.table = np.zeros(0, np.int32)
        if capacity != len(self.items):
            self._move_items(capacity)
        slots = int(_SLOTS_PER_ITEM * capacity) + 1
        self.table = np.zeros(slots + tables.GUESSED_SLOTS, np.int32)
        fields = self._fields
        fields[tables.ITEMS] = self.items.ctypes.data
        fields[tables.TABLE] = self.table.ctypes.data
        fields[tables.SLOTS] = slots
        fields[tables.CAPACITY] = capacity
        fields[tables.NUMBER_MASK] = (1 << capacity.bit_length()) - 1
        self.unindexed = range(1, self.used)

    def index(self, most: int) -> None:
        """Enters up to so many of the items that the table lacks."""
        if numbers := self.unindexed[:most]:
            tables.index(self._state.ctypes.data, self._which, numbers.start, numbers.stop)
            self.unindexed = self.unindexed[most:]

    def _move_items(self, capacity: int) -> None:
        """numpy asks for huge pages, which make searches much faster, only for a new array.

        The old one is given back a piece at a time, so the two are never both held in full.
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
