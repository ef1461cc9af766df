"""A world's past: going back, and undo.

Life is deterministic, so a past is just the first cells and the changes that were made, each at
its generation. Any moment of it is rebuilt from the nearest snapshot by stepping and replaying.
Snapshots only make that quick, so they can be thinned to a budget without losing anything.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lifescope.engine.automaton import Automaton
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.pattern import Pattern
from lifescope.engine.space.placement import Overrides, settle
from lifescope.engine.universes.auto import Request
from lifescope.engine.universes.protocol import Stop
from lifescope.viewer.history.snapshots import Change, Snapshot, Snapshots, leads_to

_CHANGE_BYTES, _BYTES_PER_CHANGE, _LEAST_CHANGES = 1 << 30, 1024, 8
# Work, in multiples of a snapshot's cost, before the next is taken.
_WHILE_RUNNING, _WHILE_SEEKING = 25, 2
_SECONDS_PER_CHANGE = 2e-4


class Edit(NamedTuple):
    """An edit, or else a new rule."""

    generation: int
    cells: Cells | None
    rule: str | None


@dataclass(frozen=True)
class EditLog:
    """Enough to rebuild a world as it was last changed."""

    start: Pattern
    deeds: tuple[Edit, ...]


@dataclass(frozen=True)
class _Moment:
    last: Change
    generation: int
    furthest: int


class Timeline:
    """Once made, it must be the only thing to step its world. Edits reach it by themselves."""

    def __init__(
        self, world: Automaton, on_step: Callable[[Automaton], object] | None = None
    ) -> None:
        self._world, self._on_step = world, on_step
        self._replaying = self.was_cut_short = False
        world.on_edit = self._edited
        self.start_over()

    def start_over(self) -> None:
        world = self._world
        self._line, self._applied = [Change(world.generation)], 0
        self.snapshots, self._work = Snapshots(world, self._line[0]), 0.0
        self._undo: list[_Moment] = []
        self._redo: list[_Moment] = []
        self._begun, self.change_bytes = True, 0
        self._saved: Change | None = self._line[0]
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
        return self._line[-1] is not self._saved

    def mark_saved(self) -> None:
        self._saved = self._line[self._applied]

    @property
    def version(self) -> object:
        """Is another object whenever the unsaved edits are others."""
        return self._line[-1] if self.has_unsaved_edits else None

    def story(self) -> EditLog:
        line = self._line
        best = self.snapshots.nearest(line, line[-1].generation)
        deeds = (Edit(one.generation, one.cells, one.rule) for one in line[best.change.depth + 1 :])
        return EditLog(best.pattern, tuple(deeds))

    def retell(self, deeds: Sequence[Edit], stop: Stop) -> None:
        """Of a story whose start the world is at. Its end counts as unsaved."""
        line = self._line[:1]
        for generation, cells, rule in deeds:
            line.append(Change(generation, len(line), line[-1], cells, rule))
        self._saved = None
        self._go(line, line[-1].generation, stop)

    def rebuild(self, stop: Stop) -> None:
        """Makes the world anew as it was, without a look at its cells, which may be lost."""
        generation = self._world.generation
        self._restore(self.snapshots.nearest(self._line, generation))
        self._go(self._line, generation, stop)

    def begin(self) -> None:
        """What follows, until this is called again, is undone as one."""
        self._begun = True

    def advance(self, request: Request, seconds: float = math.inf) -> None:
        """As `Automaton.step_towards`. Changes that were made further on are met again."""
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

    def reach_last_change(self, stop: Stop) -> None:
        self.seek(max(self._world.generation, self._line[-1].generation), stop)

    def set_rule(self, text: str) -> None:
        world = self._world
        pattern = settle(world.snapshot(), Overrides(rule=text), "the pattern", world.budget)
        if pattern.rule_text != world.rule_text:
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
        self._line.append(Change(self.furthest, len(self._line), self._line[-1], cells, rule))
        self._applied += 1
        self._work += _SECONDS_PER_CHANGE
        self.change_bytes += _BYTES_PER_CHANGE + (cells.nbytes if cells else 0)
        is_crowded = self.change_bytes > min(_CHANGE_BYTES, self._world.budget.limit)
        if is_crowded and self._applied > _LEAST_CHANGES:
            self.start_over()
            self._saved, self.was_cut_short = None, True

    def _go(self, line: list[Change], generation: int, stop: Stop) -> None:
        world = self._world
        # Edits of this very generation are taken back by applying them again.
        while world.generation == generation and not leads_to(
            line, generation, last := self._line[self._applied], generation
        ):
            if last.cells is None or last.generation != generation:
                break
            self._apply(last)
            self._applied -= 1
        best = self.snapshots.nearest(line, generation)
        on_the_way = leads_to(line, generation, self._line[self._applied], world.generation)
        if not on_the_way or world.generation < best.pattern.generation:
            self._restore(best)
        self._line = line
        self._catch_up()
        # Strides that halve leave snapshots ever closer to the goal, for the next step back.
        while (left := generation - world.generation) and not stop():
            stride = 1 << left.bit_length() - 1
            self._forward(Request(world.generation + stride, stop), math.inf, _WHILE_SEEKING)

    def _restore(self, snapshot: Snapshot) -> None:
        self._world.restore(snapshot.pattern)
        self._applied, self._work = snapshot.change.depth, 0.0

    def _forward(self, request: Request, seconds: float, thrift: int) -> None:
        world, deadline = self._world, time.perf_counter() + seconds
        while world.generation < request.goal and not request.stop():
            coming = self._line[self._applied + 1 : self._applied + 2]
            goal = min([request.goal, *(change.generation for change in coming)])
            due, before = thrift * self.snapshots.seconds, world.seconds
            try:
                slice_seconds = min(deadline - time.perf_counter(), max(due - self._work, due / 4))
                world.step_towards(replace(request, goal=goal), slice_seconds)
            finally:
                self.furthest = max(self.furthest, world.generation)
                self._work += world.seconds - before
            self._catch_up()
            if self._work >= due:
                self._work = 0.0
                self.snapshots.take(self._line, self._line[self._applied], self.furthest)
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

    def _apply(self, change: Change) -> None:
        world, self._replaying = self._world, True
        try:
            if change.cells:
                world.apply(change.cells)
            else:
                world.restore(
                    settle(world.snapshot(), Overrides(rule=change.rule), "", world.budget)
                )
        finally:
            self._replaying = False
