"""Takes a census: runs a pattern until it settles, and counts its objects by apgcode.

The pattern runs for 256 generations, then 512, and so on. After each stretch `populations.py` tries
to prove that it has become ash, a gun or a puffer. If the limit of generations or of work comes
first, the pattern is classified by how its population grew.

The proofs need a two-state rule. In a History, Super or Investigator rule, trails and marks never
change which cells live, so the live cells are studied alone in the underlying rule. Otherwise a
glider would never repeat, as its trail keeps growing. Walls do change which cells live, so they are
ignored only if no live cell ever comes next to one.
"""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis import points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.growth import Emitter
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.points import ROW
from lifescope.engine.analysis.populations import (
    UNSETTLED,
    growth_code,
    irregular_code,
    linear_code,
    may_be_ash,
    prove_outcome,
    prove_settled,
    steady_tail,
)
from lifescope.engine.analysis.replay import Replay, Stopped
from lifescope.engine.analysis.rule_table import has_census, rule_table_of
from lifescope.engine.analysis.settling import PatternRun, lifespan
from lifescope.engine.analysis.unfolding import Unfolding
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import conversion
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.extended import History, Investigator
from lifescope.engine.system.errors import RuleError
from lifescope.engine.system.memory import Budget

MAX_GENERATIONS = 100_000
_FIRST_ATTEMPT = 256
_MOST_GAIN = 1.1  # A run that grew by more than this in its last quarter has not settled.
_LONGEST_WINDOW = 1 << 14  # The most populations in which a period is looked for.
# A census may do the work of running every generation with twice its first number of blocks. That
# number is clamped to this range.
_LEAST_BLOCKS, _MOST_BLOCKS = 100, 10_000


@dataclass(frozen=True)
class Census:
    """The objects that a pattern settles into, and where they are."""

    generation: int
    """The first generation in which the pattern has settled into ash.

    If the pattern did not settle, this is the last generation that was run.
    """
    objects: Counter[str]
    """The number of each object by apgcode, with the commonest first."""
    is_settled: bool
    names: dict[str, str]
    """The common names of the objects that have one, by apgcode."""
    unfolding: Unfolding = field(repr=False, compare=False)
    ash: Ash = field(repr=False, compare=False)
    """The periodic objects that remain once the pattern has settled.

    Their positions are not in the world's coordinates, but `self.unfolding` converts them.
    """
    ash_generation: int = field(repr=False, compare=False)
    """The generation for which `self.ash` records the position of each object in the ash."""
    _unsettled: tuple[str, Emitter | Rect] | None = field(repr=False, compare=False, default=None)
    """The part of the pattern that never settles, if any, as a pair.

    The first item is the census code under which that part is counted, such as "zz_LINEAR". The
    second is an `Emitter`, which describes a gun or puffer, if the part is proved to be one.
    Otherwise it is the part's bounding box.
    """

    @property
    def cycles(self) -> list[Cycle]:
        """The `Cycle`, or sequence of phases, of each kind of object in the ash."""
        return list(self.ash.places)

    @cached_property
    def places(self) -> dict[str, list[Rect]]:
        """The bounding boxes of the objects that a pattern settled into, by apgcode.

        They are the boxes in `self.generation`, when the pattern settled or the census gave up.
        """
        return {code: self.places_of(code, self.generation) for code in self.objects}

    def places_of(self, code: str, generation: int) -> list[Rect]:
        """Return the bounding box at `generation` of each object whose apgcode is `code`.

        If the pattern has not yet settled by `generation`, the boxes are for the generation in
        which it settles. They are in reading order. The box of an object that lies across a grid's
        joined edges sticks out beyond the edge.
        """
        time = max(generation, self.generation) - self.ash_generation
        if self._unsettled and self._unsettled[0] == code:
            unsettled = self._unsettled[1]
            if isinstance(unsettled, Rect):
                return [unsettled]
            dx, dy = (move * time // unsettled.period for move in unsettled.displacement)
            return [self.unfolding.rect(unsettled.core).moved(dx, dy)]
        cycles = [cycle for cycle in self.ash.places if cycle.code == code]
        rects = [rect for cycle in cycles for rect in self._rects(cycle, time)]
        return sorted(rects, key=lambda rect: (rect.y, rect.x))

    @property
    def unsettled_code(self) -> str | None:
        """The census code, such as "zz_LINEAR", of any part of the pattern that never settles."""
        return self._unsettled[0] if self._unsettled else None

    @property
    def emitter(self) -> Emitter | None:
        """The gun or puffer that the pattern is proved to be, if any."""
        part = self._unsettled[1] if self._unsettled else None
        return part if isinstance(part, Emitter) else None

    def _rects(self, cycle: Cycle, time: int) -> list[Rect]:
        """Return the bounding box of every copy of one object, `cycle`, that the ash contains.

        The boxes are those of generation `self.ash_generation + time`.
        """
        unfolding = self.unfolding
        periods, phase = divmod(time, cycle.period)
        # A ship may have gone further than a point can express. So its move is reduced by whole
        # laps along a joined axis, and is added to the finished bounds along an endless one.
        whole = [periods * move for move in cycle.displacement]
        near_x, near_y = (
            move % (lap or 1) for move, lap in zip(whole, unfolding.lap_lengths(), strict=True)
        )
        far = whole[0] * (not unfolding.topology.width), whole[1] * (not unfolding.topology.height)
        copies = self.ash.places[cycle][:, None] + cycle.phases[phase] + (ROW * near_y + near_x)
        return [rect.moved(*far) for rect in unfolding.rects(copies)]


def two_state_census(pattern: PatternData, budget: Budget, stop: Stop, limit: int) -> Census:
    """Take the census of a pattern in a two-state rule.

    Stop waiting for the pattern to settle after `limit` generations, or sooner if it grows large.
    """
    factory = UniverseFactory(pattern.rule, pattern.topology, budget)
    replay = Replay(factory, pattern.cells.blocks(budget), pattern.generation, stop)
    run = PatternRun(replay)
    generation = start = replay.start
    blocks = replay.at(start).block_count
    limit = min(limit, points.REACH // 8)
    work = limit * min(max(_LEAST_BLOCKS, 2 * blocks), _MOST_BLOCKS)
    counts = np.array([replay.at(start).population])
    next_attempt = _FIRST_ATTEMPT
    while True:
        end = start + min(next_attempt, limit)
        while generation < end and work > 0:
            stride = min(end - generation, max(_FIRST_ATTEMPT // 2, (generation - start) // 8))
            counts = np.append(counts, replay.populations(generation, generation + stride))
            generation += stride
            work -= stride * replay.at(generation).block_count
        window = steady_tail(counts[-min(math.ceil(len(counts) / 2), _LONGEST_WINDOW) :])
        if outcome := prove_outcome(run, generation, window):
            break
        if generation >= start + limit or work <= 0:
            # Ash with many different periods may have a population whose period is too long to have
            # shown, so make one last attempt without it.
            is_growing = counts[-1] > _MOST_GAIN * counts[len(counts) * 3 // 4 - 1] + 100
            if not is_growing and may_be_ash(run, generation):
                outcome = prove_settled(run, generation)
            break
        next_attempt *= 2

    if isinstance(outcome, Ash):
        return _make_census(run, lifespan(run, outcome, generation), outcome, generation)
    if outcome:
        code = growth_code(outcome, window) or UNSETTLED
        return _make_census(run, generation, outcome.debris, generation, (code, outcome))
    code = UNSETTLED if pattern.topology.rect else linear_code(window) or irregular_code(counts)
    bounds = replay.at(generation).bounds
    assert bounds
    return _make_census(run, generation, Ash({}), generation, (code, bounds))


def _make_census(
    run: PatternRun,
    generation: int,
    ash: Ash,
    ash_generation: int,
    unsettled: tuple[str, Emitter | Rect] | None = None,
) -> Census:
    objects, names = ash.count(), ash.names()
    if unsettled:
        objects[unsettled[0]] = 1
        # Only a proved emitter is named. Other cells may have a gun's populations while a ship is
        # on its way to destroy the gun.
        if isinstance(unsettled[1], Emitter) and (name := name_in(run.rule_table, unsettled[0])):
            names[unsettled[0]] = name
    return Census(
        generation, objects, not unsettled, names, run.unfolding, ash, ash_generation, unsettled
    )


def take_census(
    pattern: PatternData, budget: Budget, stop: Stop = lambda: False, limit: int = MAX_GENERATIONS
) -> Census:
    """Count the objects that the live cells settle into, within `limit` generations.

    Raise `RuleError` if the census does not support the rule, or if cells in other states may
    affect the live ones. Raise `Stopped` if `stop()` returns True.
    """
    rule_table_of(pattern.rule)  # Refuse an unsuitable rule before doing any work.
    return two_state_census(live_pattern(pattern, budget, stop, limit), budget, stop, limit)


def live_pattern(
    pattern: PatternData, budget: Budget, stop: Stop = lambda: False, limit: int = MAX_GENERATIONS
) -> PatternData:
    """Reduce a History, Super or Investigator pattern to live cells in its two-state base rule.

    A pattern in any other rule is unchanged. Raise `RuleError` if the pattern has states that may
    affect its live cells.
    """
    cells, rule = pattern.cells, pattern.rule
    live = replace(
        pattern, cells=conversion.live_cells(cells, rule), rule=conversion.live_rule(rule)
    )
    if isinstance(rule, Investigator) and cells.highest_state() > 1:
        states = "states above 1"
    elif _may_touch_walls(live, conversion.walls(cells, rule).blocks(budget), budget, stop, limit):
        states = "walls (state 6)"
    else:
        return live
    raise RuleError(
        f"{states} may change which cells live in {rule.name}, so the live cells cannot be "
        "studied alone",
        "erase those cells first",
    )


def _may_touch_walls(
    live: PatternData, walls: Blocks, budget: Budget, stop: Stop, limit: int
) -> bool:
    """Return False only if it is proved that no live cell ever comes next to a cell of `walls`.

    A wall is a cell that never changes and kills its neighbours. The proof leaves the walls out,
    and runs the live cells in a History rule, whose trail marks each cell that has lived. It runs
    them until they have settled, and every ship has flown past all the walls.
    """
    if not (walls.bounds and live.cells.bounds):
        return False
    near_walls, topology = walls.bounds.grown(1, 1), live.topology
    if not (has_census(live.rule) and topology.holds(near_walls)):
        return True
    census = two_state_census(live, budget, stop, limit)
    has_ships = any(cycle.move for cycle in census.cycles)
    if not census.is_settled or (has_ships and not topology.is_open):
        return True
    # A ship moves at least one cell in each period, and starts no further off than light could go.
    area = near_walls.union(live.cells.bounds)
    distance = max(area.width, area.height) + 2 * (census.generation - live.generation)
    period = max((cycle.period for cycle in census.cycles), default=1)
    goal = census.generation + period * (distance if has_ships else 1)

    assert isinstance(live.rule, Binary)
    factory = auto.UniverseFactory(History(live.rule), topology, budget)
    selector = auto.start(factory, "auto", live.cells, live.generation)
    while selector.lead.universe.generation < goal:
        if stop():
            raise Stopped
        selector.advance(auto.Request(goal, stop))
    lived = selector.lead.universe.extract(near_walls)
    around = (walls.moved(dx, dy) for dx, dy in product((-1, 0, 1), repeat=2))
    return any(algebra.erased(lived, one).population < lived.population for one in around)
