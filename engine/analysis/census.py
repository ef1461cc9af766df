"""Runs a pattern until it has settled, or grows steadily, or has had its share of work."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis import points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.fate import fate_at, growth_code, may_be_ash, settled
from lifescope.engine.analysis.ground import Ground
from lifescope.engine.analysis.growth import Source
from lifescope.engine.analysis.history import History
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.points import ROW
from lifescope.engine.analysis.populations import (
    UNSETTLED,
    irregular_code,
    linear_code,
    steady_tail,
)
from lifescope.engine.analysis.settling import Run, lifespan
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.memory import Budget

MAX_GENERATIONS = 100_000
_FIRST_LOOK = 256
_MOST_GAIN = 1.1  # In population, over the last quarter of a run that may have settled.
_LONGEST_WINDOW = 1 << 14  # Of populations.
# A pattern gets all its generations if it keeps to so many blocks, or to twice its first ones.
_LEAST_BLOCKS, _MOST_BLOCKS = 100, 10_000


@dataclass(frozen=True)
class Census:
    generation: int
    """The first in which the cells are these objects. If they never are, the last looked at."""
    objects: Counter[str]
    """By apgcode, the commonest first."""
    is_settled: bool
    names: dict[str, str]
    """Of those objects that have one."""
    _ground: Ground = field(repr=False, compare=False)
    _ash: Ash = field(repr=False, compare=False)
    _time_zero: int = field(repr=False, compare=False)
    _rest: tuple[str, Source | Rect] | None = field(repr=False, compare=False, default=None)

    @property
    def cycles(self) -> list[Cycle]:
        """The cycle of each kind of object that has settled."""
        return list(self._ash.places)

    @cached_property
    def places(self) -> dict[str, list[Rect]]:
        """The bounds of each object in `generation`."""
        return {code: self.places_of(code, self.generation) for code in self.objects}

    def places_of(self, code: str, generation: int) -> list[Rect]:
        """As `places`, in any later generation. For an earlier one, where they are going to be.

        They are in reading order. One that lies across a seam sticks out beyond the edge.
        """
        time = max(generation, self.generation) - self._time_zero
        if self._rest and self._rest[0] == code:
            rest = self._rest[1]
            if isinstance(rest, Rect):
                return [rest]
            dx, dy = (move * time // rest.period for move in rest.displacement)
            return [self._ground.rect(rest.engine).moved(dx, dy)]
        cycles = [cycle for cycle in self._ash.places if cycle.code == code]
        rects = [rect for cycle in cycles for rect in self._rects(cycle, time)]
        return sorted(rects, key=lambda rect: (rect.y, rect.x))

    def _rects(self, cycle: Cycle, time: int) -> list[Rect]:
        ground = self._ground
        periods, phase = divmod(time, cycle.period)
        # A ship may be further off than a point can be, so most of its move is added afterwards.
        whole = [periods * move for move in cycle.displacement]
        near_x, near_y = (move % (lap or 1) for move, lap in zip(whole, ground.laps(), strict=True))
        far = whole[0] * (not ground.topology.width), whole[1] * (not ground.topology.height)
        copies = self._ash.places[cycle][:, None] + cycle.phases[phase] + (ROW * near_y + near_x)
        return [rect.moved(*far) for rect in ground.rects(copies)]


def two_state_census(pattern: PatternData, budget: Budget, stop: Stop, limit: int) -> Census:
    """Take a census. It gives up after `limit` generations, or sooner if the cells grow large."""
    factory = UniverseFactory(pattern.rule, pattern.topology, budget)
    history = History(factory, pattern.cells.blocks(budget), pattern.generation, stop)
    run = Run(history)
    generation = start = history.start
    blocks = history.at(start).block_count
    limit = min(limit, points.REACH // 8)
    work = limit * min(max(_LEAST_BLOCKS, 2 * blocks), _MOST_BLOCKS)
    counts = np.array([history.at(start).population])
    look = _FIRST_LOOK
    while True:
        end = start + min(look, limit)
        while generation < end and work > 0:
            stride = min(end - generation, max(_FIRST_LOOK // 2, (generation - start) // 8))
            counts = np.append(counts, history.populations(generation, generation + stride))
            generation += stride
            work -= stride * history.at(generation).block_count
        window = steady_tail(counts[-min(math.ceil(len(counts) / 2), _LONGEST_WINDOW) :])
        if fate := fate_at(run, generation, window):
            break
        if generation >= start + limit or work <= 0:
            # Many periods together can make the population's too long to show.
            is_growing = counts[-1] > _MOST_GAIN * counts[len(counts) * 3 // 4 - 1] + 100
            if not is_growing and may_be_ash(run, generation):
                fate = settled(run, generation)
            break
        look *= 2

    if isinstance(fate, Ash):
        return _census(run, lifespan(run, fate, generation), fate, generation)
    if fate:
        code = growth_code(fate, window) or UNSETTLED
        return _census(run, generation, fate.debris, generation, (code, fate))
    code = UNSETTLED if pattern.topology.rect else linear_code(window) or irregular_code(counts)
    bounds = history.at(generation).bounds
    assert bounds
    return _census(run, generation, Ash({}), generation, (code, bounds))


def _census(
    run: Run,
    generation: int,
    ash: Ash,
    time_zero: int,
    rest: tuple[str, Source | Rect] | None = None,
) -> Census:
    objects, names = ash.count(), ash.names()
    if rest:
        objects[rest[0]] = 1
        # A code from populations alone may be a gun's that something is on its way to destroy.
        if isinstance(rest[1], Source) and (name := name_in(run.law, rest[0])):
            names[rest[0]] = name
    return Census(generation, objects, not rest, names, run.ground, ash, time_zero, rest)
