"""Chooses the size of each jump, and makes it in slices."""

import time

from lifescope.engine.cells.quadtree import MAX_LEVEL, Quadtree
from lifescope.engine.errors import LimitError
from lifescope.engine.rules import Rule
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes.hashlife.memo import Memo

_SLICE_SECONDS = 0.008
_LEAST_LEVEL = 7


class Jumper:
    def __init__(self, cells: Quadtree, rule: Rule, budget: Budget) -> None:
        self.memo = Memo(cells, rule, budget)
        self._alternates = rule.circuit.alternates
        self._work = 200_000 // max(1, rule.circuit.gates)
        # Each jump is at most as long as all before it. Progress then shows from the start, and
        # the jumps begin at multiples of their length, where earlier results fit.
        self._travelled = 0
        self._ceiling = MAX_LEVEL
        self._under_way: int | None = None
        self._collections_in_jump = self._clear_jumps = 0

    def step(self, generation: int, wanted: int) -> int:
        """Says how many generations were done."""
        self.memo.restore_tables()
        exponent = min(wanted.bit_length(), max(1, self._travelled.bit_length())) - 1
        exponent = min(
            exponent, self._ceiling, MAX_LEVEL if self._under_way is None else self._under_way
        )
        self._under_way = exponent
        if self._jump(exponent, self._alternates and generation % 2 == 1):
            self._clear_jumps = 0 if self._collections_in_jump else self._clear_jumps + 1
            if self._clear_jumps >= 2 and exponent == self._ceiling:
                self._ceiling, self._clear_jumps = self._ceiling + 1, 0
            self._under_way, self._collections_in_jump = None, 0
            self._travelled += 1 << exponent
            return 1 << exponent
        if self.memo.is_full:
            self._make_room(exponent)
        return 0

    def _make_room(self, exponent: int) -> None:
        # If a single generation has not fitted beside the kept results, try it once without.
        last_try = exponent == 0 and self._collections_in_jump > 0
        if exponent == 0 and self._collections_in_jump > 2:
            self._collections_in_jump = 0
            raise self.memo.outgrown()
        if self.memo.make_room(keep_results=not last_try):
            self._collections_in_jump = 1 if exponent else self._collections_in_jump + 1
            self._ceiling = max(0, exponent - 1)

    def _jump(self, exponent: int, odd: bool) -> bool:
        """The result is the root's middle half, so the cells must lie far enough inside that."""
        memo = self.memo
        quarters, level = memo.quarters(memo.root), memo.level
        while level > _LEAST_LEVEL and (middle := self._middle(quarters)):
            quarters, level = middle, level - 1
        for _ in range(max(2, exponent + 3 - level)):
            nw, ne, sw, se = quarters
            corners = (0, 0, 0, nw), (0, 0, ne, 0), (0, sw, 0, 0), (se, 0, 0, 0)
            framed = [memo.join(*corner) for corner in corners]
            quarters, level = [node for node in framed if node is not None], level + 1
            if len(quarters) < 4:
                return False
        if level > MAX_LEVEL:
            raise LimitError(f"HashLife ends at 2^{MAX_LEVEL - 3} generations a jump, or cells out")

        started = time.perf_counter()
        root = memo.result(quarters, level, exponent, odd, self._work)
        if root is not None:
            memo.root, memo.level = root, level - 1
        elif not memo.is_full:
            pace = _SLICE_SECONDS / (time.perf_counter() - started)
            self._work = max(1000, int(self._work * min(pace, 1.5)))
        return root is not None

    def _middle(self, quarters: list[int]) -> list[int] | None:
        """The quarters of the middle half, if all the cells lie there."""
        parts = [self.memo.quarters(quarter) for quarter in quarters]
        middle = [part.pop(3 - n) for n, part in enumerate(parts)]
        return None if any(map(any, parts)) else middle
