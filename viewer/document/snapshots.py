"""Copies of a world at some of its generations, which make going back quick."""

import math
import time
from dataclasses import dataclass

from lifescope.engine.automaton import Automaton
from lifescope.engine.pattern_data import PatternData
from lifescope.viewer.document.edit_log import Change, leads_to

_BYTES = 56 << 20
_LEAST, _MOST = 8, 200  # A large world may go past `_BYTES` to keep the least number.
_LEAST_SECONDS = 2e-4


@dataclass(frozen=True, eq=False)
class Snapshot:
    change: Change
    """The last that had been applied."""
    pattern: PatternData

    @property
    def generation(self) -> int:
        return self.pattern.generation


class Snapshots:
    """The first is kept for good. The rest are thinned to a budget, least near the present."""

    def __init__(self, automaton: Automaton, start: Change) -> None:
        self._automaton = automaton
        self._all: list[Snapshot] = []
        self.nbytes = 0
        self.seconds = _LEAST_SECONDS
        """What taking one costs."""
        self.take([start], start, start.generation)

    @property
    def first(self) -> Snapshot:
        return self._all[0]

    def nearest(self, line: list[Change], generation: int) -> Snapshot:
        """The latest that is on the way to this generation of this line."""
        usable = (
            snapshot
            for snapshot in self._all
            if leads_to(line, generation, snapshot.change, snapshot.generation)
        )
        return max(usable, key=lambda snapshot: (snapshot.generation, snapshot.change.depth))

    def take(self, line: list[Change], change: Change, furthest: int) -> None:
        """Of the world as it is, which is after `change`."""
        started = time.perf_counter()
        now = self._automaton.generation
        if any(old.change is change and old.generation == now for old in self._all):
            return
        pattern = self._automaton.snapshot()
        self._all.append(Snapshot(change, pattern))
        self.nbytes += pattern.cells.nbytes
        wanted = max(_BYTES, _LEAST * pattern.cells.nbytes)
        room = min(wanted, self._automaton.factory.budget.limit // 4)
        while len(self._all) > 1 and (self.nbytes > room or len(self._all) > _MOST):
            dropped = self._least_missed(line, now, furthest)
            self._all.remove(dropped)
            self.nbytes -= dropped.pattern.cells.nbytes
        self.seconds = max(time.perf_counter() - started, _LEAST_SECONDS)

    def set_aside(self, line: list[Change], change: Change) -> None:
        """Keeps only the first, and one of the world as it is, which is after `change`."""
        del self._all[1:]
        self.nbytes = self.first.pattern.cells.nbytes
        self.take(line, change, self._automaton.generation)

    def _least_missed(self, line: list[Change], now: int, furthest: int) -> Snapshot:
        """One of an abandoned line, or else the one whose gap is smallest for its distance."""
        start, *others = self._all
        for snapshot in others:
            depth = snapshot.change.depth
            if snapshot.change not in line[depth : depth + 1]:
                return snapshot
        ordered = [start, *sorted(others, key=lambda snapshot: snapshot.generation)]
        generations = [*(snapshot.generation for snapshot in ordered), furthest]

        def loss(index: int) -> float:
            gap = abs(generations[index + 1] - generations[index - 1])
            distance = abs(now - generations[index])
            return math.log(1 + gap) - math.log(1 + distance)

        return ordered[min(range(1, len(ordered)), key=loss)]
