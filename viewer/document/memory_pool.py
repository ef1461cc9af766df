"""One memory budget for all the documents of a window."""

import threading
from collections.abc import Collection

from lifescope.engine.system.memory import Budget


class MemoryPool:
    """Each document says what it cannot do without. The rest is shared evenly among those that
    are in sight, since only they grow. Any thread may use it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.in_sight = 1
        self._needs: dict[object, int] = {}
        self._lock = threading.Lock()

    def set_need(self, owner: object, nbytes: int) -> None:
        with self._lock:
            self._needs[owner] = nbytes

    def forget(self, owner: object) -> None:
        with self._lock:
            self._needs.pop(owner, None)

    def free(self, without: Collection[object] = ()) -> int:
        """What would be left over if those owners were gone."""
        with self._lock:
            taken = sum(need for owner, need in self._needs.items() if owner not in without)
        return max(0, self.limit - taken)

    def allowance(self, owner: object) -> Budget:
        return Budget(max(1, self._needs.get(owner, 0) + self.free() // self.in_sight))
