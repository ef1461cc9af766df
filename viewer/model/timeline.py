"""A world's past: going back, and undo.

Life is deterministic, so a past is just the first cells and the changes that were made, each at
its generation. Any moment of it is rebuilt from the nearest snapshot by stepping and replaying.
Snapshots only make that quick, so they can be thinned to a budget without losing anything.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.choose import Request
from lifescope.engine.pattern import Pattern
from lifescope.engine.placement import Wishes, settle
from lifescope.engine.universe import Stop
from lifescope.engine.world import World

_SNAPSHOT_BYTES, _LEAST_SNAPSHOTS, _MOST_SNAPSHOTS = 56 << 20, 8, 200
_CHANGE_BYTES, _BYTES_PER_CHANGE = 1 << 30, 1024
# Work, in multiples of a snapshot's cost, before the next is taken.
_WHILE_RUNNING, _WHILE_SEEKING = 25, 2
_LEAST_SECONDS = 2e-4


class Deed(NamedTuple):
    """An edit, or else a new rule."""

    generation: int
    cells: Cells | None
    rule: str | None


@dataclass(frozen=True)
class Story:
    """Enough to rebuild a world as it was last changed."""

    start: Pattern
    deeds: tuple[Deed, ...]


@dataclass(eq=False)
class _Change:
    """An edit or a new rule. The first of a line, which is neither, is the start."""

    generation: int
    depth: int = 0
    before: "_Change | None" = field(default=None, repr=False)
    cells: Cells | None = None
    rule: str | None = None

    def line(self) -> list["_Change"]:
        line = [self]
        while before := line[-1].before:
            line.append(before)
        return line[::-1]


@dataclass(frozen=True)
class _Moment:
    last: _Change
    generation: int
    furthest: int


@dataclass(frozen=True, eq=False)
class _Snapshot:
    change: _Change
    pattern: Pattern


def _leads_to(line: list[_Change], generation: int, change: _Change, at: int) -> bool:
    """Whether the world at generation `at` after `change` is on the way there."""
    if change.depth >= len(line) or line[change.depth] is not change:
        return False
    coming = line[change.depth + 1 : change.depth + 2]
    return at <= min([generation, *(one.generation for one in coming)])


class Timeline:
    """Once made, it must be the only thing to step its world. Edits reach it by themselves."""

    def __init__(self, world: World, on_step: Callable[[World], object] | None = None) -> None:
        self._world, self._on_step = world, on_step
        self._replaying = False
        world.on_edit = self._edited
        self.start_over()

    def start_over(self) -> None:
        world, started = self._world, time.perf_counter()
        self._line, self._applied = [_Change(world.generation)], 0
        self._snapshots = [_Snapshot(self._line[0], world.snapshot())]
        self._snapshot_seconds, self._work = time.perf_counter() - started, 0.0
        self._undo: list[_Moment] = []
        self._redo: list[_Moment] = []
        self._begun, self._change_bytes = True, 0
        self._saved: _Change | None = self._line[0]
        self.furthest = world.generation

    @property
    def first(self) -> int:
        return self._line[0].generation

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    @property
    def has_unsaved_edits(self) -> bool:
        return self._line[-1] is not self._saved and (len(self._line) > 1 or self._saved is None)

    @property
    def snapshot_bytes(self) -> int:
        return sum(snapshot.pattern.cells.nbytes for snapshot in self._snapshots)

    @property
    def change_bytes(self) -> int:
        return self._change_bytes

    def mark_saved(self) -> None:
        self._saved = self._line[self._applied]

    @property
    def version(self) -> object:
        """Is another object whenever the unsaved edits are others."""
        return self._line[-1] if self.has_unsaved_edits else None

    def story(self) -> Story:
        line = self._line
        best = self._nearest_snapshot(line, line[-1].generation)
        deeds = (Deed(one.generation, one.cells, one.rule) for one in line[best.change.depth + 1 :])
        return Story(best.pattern, tuple(deeds))

    def retell(self, deeds: Sequence[Deed], stop: Stop) -> None:
        """Of a story whose start the world is at. Its end counts as unsaved."""
        line = self._line[:1]
        for generation, cells, rule in deeds:
            line.append(_Change(generation, len(line), line[-1], cells, rule))
        self._saved = None
        self._go(line, line[-1].generation, stop)

    def rebuild(self, stop: Stop) -> None:
        """Makes the world anew as it was, without a look at its cells, which may be lost."""
        generation = self._world.generation
        self._restore(self._nearest_snapshot(self._line, generation))
        self._go(self._line, generation, stop)

    def begin(self) -> None:
        """What follows, until this is called again, is undone as one."""
        self._begun = True

    def advance(self, request: Request, seconds: float = math.inf) -> None:
        """As `World.step_towards`. Changes that were made further on are met again."""
        self._remember()
        if self._on_step is None:
            self._forward(request, seconds, _WHILE_RUNNING)
            return
        # The script will make its edits anew.
        del self._line[self._applied + 1 :]
        world, deadline = self._world, time.perf_counter() + seconds
        while (goal := world.generation + 1) <= request.goal and time.perf_counter() < deadline:
            self._forward(replace(request, goal=goal), math.inf, _WHILE_RUNNING)
            if world.generation < goal:
                return
            self._on_step(world)

    def seek(self, generation: int, stop: Stop) -> None:
        """To a generation that has been reached, or the nearest."""
        generation = min(max(generation, self.first), self.furthest)
        if generation != self._world.generation:
            self._remember()
            self._go(self._line, generation, stop)

    def reset(self, stop: Stop) -> None:
        self.seek(self._line[self._applied].generation, stop)

    def set_rule(self, text: str) -> None:
        world = self._world
        pattern = settle(world.snapshot(), Wishes(rule=text), "the pattern", world.budget)
        if pattern.rule != world.rule:
            world.restore(pattern)
            self._record(rule=text)

    def undo(self, stop: Stop) -> None:
        self._swap(self._undo, self._redo, stop)

    def redo(self, stop: Stop) -> None:
        self._swap(self._redo, self._undo, stop)

    def _swap(self, source: list[_Moment], target: list[_Moment], stop: Stop) -> None:
        now, self._begun = self._now(), True
        while source and (source[-1].last, source[-1].generation) == (now.last, now.generation):
            source.pop()
        if source:
            target.append(now)
            moment = source.pop()
            self.furthest = moment.furthest
            self._go(moment.last.line(), moment.generation, stop)

    def _now(self) -> _Moment:
        return _Moment(self._line[-1], self._world.generation, self.furthest)

    def _remember(self) -> None:
        if self._begun:
            self._undo.append(self._now())
            self._redo.clear()
            self._begun = False

    def _edited(self, cells: Cells) -> None:
        if not self._replaying:
            self._record(cells=cells)

    def _record(self, cells: Cells | None = None, rule: str | None = None) -> None:
        self._remember()
        del self._line[self._applied + 1 :]
        self.furthest = self._world.generation
        self._line.append(_Change(self.furthest, len(self._line), self._line[-1], cells, rule))
        self._applied += 1
        self._work += _LEAST_SECONDS
        self._change_bytes += _BYTES_PER_CHANGE + (cells.nbytes if cells else 0)
        is_crowded = self._change_bytes > min(_CHANGE_BYTES, self._world.budget.limit)
        if is_crowded and self._applied > _LEAST_SNAPSHOTS:
            self.start_over()
            self._saved = None

    def _go(self, line: list[_Change], generation: int, stop: Stop) -> None:
        world = self._world
        # Edits of this very generation are taken back by applying them again.
        while world.generation == generation and not _leads_to(
            line, generation, last := self._line[self._applied], generation
        ):
            if last.cells is None or last.generation != generation:
                break
            self._apply(last)
            self._applied -= 1
        best = self._nearest_snapshot(line, generation)
        on_the_way = _leads_to(line, generation, self._line[self._applied], world.generation)
        if not on_the_way or world.generation < best.pattern.generation:
            self._restore(best)
        self._line = line
        self._catch_up()
        # Strides that halve leave snapshots ever closer to the goal, for the next step back.
        while (left := generation - world.generation) and not stop():
            stride = 1 << left.bit_length() - 1
            self._forward(Request(world.generation + stride, stop), math.inf, _WHILE_SEEKING)

    def _nearest_snapshot(self, line: list[_Change], generation: int) -> _Snapshot:
        usable = (
            s
            for s in self._snapshots
            if _leads_to(line, generation, s.change, s.pattern.generation)
        )
        return max(usable, key=lambda s: (s.pattern.generation, s.change.depth))

    def _restore(self, snapshot: _Snapshot) -> None:
        self._world.restore(snapshot.pattern)
        self._applied, self._work = snapshot.change.depth, 0.0

    def _forward(self, request: Request, seconds: float, thrift: int) -> None:
        world, deadline = self._world, time.perf_counter() + seconds
        while world.generation < request.goal and not request.stop():
            coming = self._line[self._applied + 1 : self._applied + 2]
            goal = min([request.goal, *(change.generation for change in coming)])
            due, before = thrift * max(self._snapshot_seconds, _LEAST_SECONDS), world.seconds
            try:
                slice_seconds = min(deadline - time.perf_counter(), max(due - self._work, due / 4))
                world.step_towards(replace(request, goal=goal), slice_seconds)
            finally:
                self.furthest = max(self.furthest, world.generation)
                self._work += world.seconds - before
            self._catch_up()
            if self._work >= due:
                self._take_snapshot()
            if time.perf_counter() >= deadline:
                return

    def _catch_up(self) -> None:
        """Applies the changes that were made at this generation."""
        line = self._line
        while (
            self._applied + 1 < len(line)
            and line[self._applied + 1].generation == self._world.generation
        ):
            self._apply(line[self._applied + 1])
            self._applied += 1

    def _apply(self, change: _Change) -> None:
        world, self._replaying = self._world, True
        try:
            if change.cells:
                world.apply(change.cells)
            else:
                world.restore(settle(world.snapshot(), Wishes(rule=change.rule), "", world.budget))
        finally:
            self._replaying = False

    def _take_snapshot(self) -> None:
        started, change, now = (
            time.perf_counter(),
            self._line[self._applied],
            self._world.generation,
        )
        self._work = 0.0
        if any(s.change is change and s.pattern.generation == now for s in self._snapshots):
            return
        pattern = self._world.snapshot()
        self._snapshots.append(_Snapshot(change, pattern))
        most = min(
            max(_SNAPSHOT_BYTES, _LEAST_SNAPSHOTS * pattern.cells.nbytes),
            self._world.budget.limit // 4,
        )
        while len(self._snapshots) > 1 and (
            self.snapshot_bytes > most or len(self._snapshots) > _MOST_SNAPSHOTS
        ):
            self._snapshots.remove(self._least_missed(now))
        self._snapshot_seconds = time.perf_counter() - started

    def _least_missed(self, now: int) -> _Snapshot:
        """One of an abandoned line, or else the one whose gap is smallest for its distance."""
        line, (start, *others) = self._line, self._snapshots
        for snapshot in others:
            if snapshot.change not in line[snapshot.change.depth : snapshot.change.depth + 1]:
                return snapshot
        ordered = [start, *sorted(others, key=lambda s: s.pattern.generation)]
        at = [s.pattern.generation for s in ordered] + [self.furthest]

        def loss(n: int) -> float:
            return math.log(1 + abs(at[n + 1] - at[n - 1])) - math.log(1 + abs(now - at[n]))

        return ordered[min(range(1, len(ordered)), key=loss)]
