"""A world's changes, and the snapshots among them that make going back quick."""

import math
import time
from dataclasses import dataclass, field

from lifescope.engine.automaton import Automaton
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.pattern import Pattern

_BYTES, _LEAST, _MOST = 56 << 20, 8, 200
_LEAST_SECONDS = 2e-4


@dataclass(eq=False)
class Change:
    """An edit or a new rule. The first of a line, which is neither, is the start."""

    generation: int
    depth: int = 0
    before: "Change | None" = field(default=None, repr=False)
    cells: Cells | None = None
    rule: str | None = None

    def line(self) -> list["Change"]:
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


@dataclass(frozen=True, eq=False)
class Snapshot:
    change: Change
    pattern: Pattern


def leads_to(line: list[Change], generation: int, change: Change, at: int) -> bool:
    """Whether the world at generation `at` after `change` is on the way there."""
    if change.depth >= len(line) or line[change.depth] is not change:
        return False
    coming = line[change.depth + 1 : change.depth + 2]
    return at <= min([generation, *(one.generation for one in coming)])


class Snapshots:
    """The first is kept for good. The rest are thinned to a budget, least near the present."""

    def __init__(self, world: Automaton, start: Change) -> None:
        self._world = world
        self._all: list[Snapshot] = []
        self.seconds = _LEAST_SECONDS
        """What taking one costs."""
        self.take([start], start, start.generation)

    @property
    def nbytes(self) -> int:
        return sum(snapshot.pattern.cells.nbytes for snapshot in self._all)

    def nearest(self, line: list[Change], generation: int) -> Snapshot:
        usable = (
            s for s in self._all if leads_to(line, generation, s.change, s.pattern.generation)
        )
        return max(usable, key=lambda s: (s.pattern.generation, s.change.depth))

    def take(self, line: list[Change], change: Change, furthest: int) -> None:
        """Of the world as it is, which is after `change`."""
        started, now = time.perf_counter(), self._world.generation
        if any(s.change is change and s.pattern.generation == now for s in self._all):
            return
        pattern = self._world.snapshot()
        self._all.append(Snapshot(change, pattern))
        most = min(max(_BYTES, _LEAST * pattern.cells.nbytes), self._world.budget.limit // 4)
        while len(self._all) > 1 and (self.nbytes > most or len(self._all) > _MOST):
            self._all.remove(self._least_missed(line, now, furthest))
        self.seconds = max(time.perf_counter() - started, _LEAST_SECONDS)

    def _least_missed(self, line: list[Change], now: int, furthest: int) -> Snapshot:
        """One of an abandoned line, or else the one whose gap is smallest for its distance."""
        start, *others = self._all
        for snapshot in others:
            if snapshot.change not in line[snapshot.change.depth : snapshot.change.depth + 1]:
                return snapshot
        ordered = [start, *sorted(others, key=lambda s: s.pattern.generation)]
        at = [s.pattern.generation for s in ordered] + [furthest]

        def loss(n: int) -> float:
            return math.log(1 + abs(at[n + 1] - at[n - 1])) - math.log(1 + abs(now - at[n]))

        return ordered[min(range(1, len(ordered)), key=loss)]
