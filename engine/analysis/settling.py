"""Proves that a pattern has settled into objects that never meet, and finds when it did.

The proof watches a *span* of generations. The cells that are alive at any time in the span form the
*envelope*. Envelope cells within two of each other form a *cluster*. Different clusters share no
neighbour, so they cannot affect each other during the span:

    ..........O.....
    OO.......OOO....     two clusters: a block, and the envelope of a blinker
    OO........O.....

1. Each cluster must repeat within the span. One that repeats in place stays inside its envelope,
   and so goes on for ever unless something comes to it.
2. Only a ship can come to it, so no ship may be heading for another object or for an edge. `ash.py`
   tests that from the ships' trajectories. Where edges are joined and that test does not apply or
   fails, the pattern is run until every ship has gone right round the grid.

A cluster is at the *boundary* if it is next to an edge (joined to another or not) or to a cell that
is kept permanently dead. It may not run as it would on the infinite grid. So it is not stepped
alone, but is judged by its real cells in each generation of the span. Once any pieces on either
side of joined edges are put together, most such clusters repeat just as on the infinite grid. The
others depend on their grid, as this line does, which goes right round a narrow torus:

    │....│
    │OOOO│     Such a cycle is split into objects with the grid's own neighbours.
    │....│     It may also be a ship, if it travels along a torus or a tube.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lifescope.engine.analysis import points, shapes
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.replay import Replay, Stopped, first_generation_where
from lifescope.engine.analysis.rule_table import RuleTable, rule_table_of
from lifescope.engine.analysis.separation import PlacedCycle, separate
from lifescope.engine.analysis.unfolding import Unfolding
from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.topology import Surface
from lifescope.engine.system.memory import Budget

_BYTES_PER_CELL = 400
_MOST_CLUSTER_WORK = 5_000_000  # The limit of a cluster's cells × the span.
_CHECKS_IN_A_LAP = 16
_LONGEST_LAP_WORK = 10**8  # The limit of blocks × generations in a lap.


class PatternRun:
    """A pattern's history: its live cells in any generation, with its rule and grid.

    A census uses it to prove what the pattern finally settles into.
    """

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.rule_table = rule_table_of(replay.factory.rule)
        self.unfolding = Unfolding(replay.factory.topology, replay.at(replay.start).bounds)

    def at(self, generation: int) -> Points:
        return self.unfolding.points(self.replay.at(generation))

    def envelope(self, generation: int, span: int) -> Points:
        """Return the union of the pattern's live cells over `span + 1` consecutive generations.

        The first of those is `generation`.
        """
        ever = self.replay.at(generation)
        for later in range(generation + 1, generation + span + 1):
            ever = algebra.overlaid(ever, self.replay.at(later)).blocks(self.replay.factory.budget)
        self.replay.factory.budget.check(_BYTES_PER_CELL * ever.population, "a census")
        return self.unfolding.points(ever)

    def matches(self, ash: Ash, time: int, generation: int) -> bool:
        """Return whether the settled objects `ash` correctly predict the pattern being analysed.

        `ash` is run on by `time` steps, and is then compared with the cells that the pattern really
        has in generation number `generation`.
        """
        return self.replay.at(generation).population == ash.population(time) and np.array_equal(
            self.at(generation), np.sort(self.unfolding.folded(ash.at(time)))
        )

    def unless_stopped(self, clusters: dict[int, Points]) -> Iterator[Points]:
        """Yield each group of cells in `clusters`, but raise `Stopped` if the census must stop."""
        for cells in clusters.values():
            if self.replay.stop():
                raise Stopped
            yield cells


def links_within(reach: int, cells: Points) -> Integers:
    """Return the pairs (i, j) for which `cells[i]` is within `reach` of `cells[j]` in x and y."""
    moves = points.square(reach)
    return points.links(cells, cells, moves[moves > 0])


def prove_ash(run: PatternRun, generation: int, span: int) -> Ash | None:
    """Try to prove that a pattern is ash in `generation`, from the next `span` generations.

    Return the pattern's objects as they lie in `generation`, or None if the proof fails.
    """
    unfolding = run.unfolding
    envelope, cells = run.envelope(generation, span), run.at(generation)
    pairs = links_within(2, envelope)
    boundary = (
        points.NOTHING
        if unfolding.topology.is_open
        else np.flatnonzero(unfolding.is_at_boundary(envelope))
    )
    if unfolding.is_joined:
        beyond = unfolding.folded(envelope[boundary, None] + points.square(2))
        is_there, index = points.find(beyond, envelope)
        pairs = np.hstack([pairs, [boundary[is_there.nonzero()[0]], index[is_there]]])
    labels = points.components(len(envelope), pairs)
    clusters = points.grouped(cells, labels[envelope.searchsorted(cells)])
    if span * max(map(len, clusters.values()), default=0) > _MOST_CLUSTER_WORK:
        return None

    at_boundary: list[PlacedCycle] | None = []
    if len(boundary):
        seeds = bits.distinct(labels[boundary])
        for seed in seeds.tolist():
            del clusters[seed]
        chosen = np.isin(labels, seeds)
        at_boundary = _objects_at_boundary(run, generation, span, envelope[chosen], labels[chosen])
    if at_boundary is None:
        return None
    ash = Ash.of(run.rule_table, run.unless_stopped(clusters), span, at_boundary)
    return ash if ash and _ships_never_collide(run, ash, generation) else None


def _objects_at_boundary(
    run: PatternRun, generation: int, span: int, envelope: Points, labels: Integers
) -> list[PlacedCycle] | None:
    """Return the periodic objects in the groups of cells that touch the grid's boundary.

    The boundary is the grid's edges, and any cells that a mask keeps dead. `envelope` lists the
    cells of those groups that are alive at any time in the next `span` generations, and `labels`
    gives the group of each. Return None unless every group repeats.
    """
    unfolding, budget = run.unfolding, run.replay.factory.budget
    budget.check(8 * span * len(envelope), "a census")
    generations = []
    for later in range(generation, generation + span + 1):
        is_there, index = points.find(unfolding.points(run.replay.at(later), envelope), envelope)
        generations.append(points.grouped(envelope[index[is_there]], labels[index[is_there]]))

    objects = []
    for label in generations[0]:
        cluster = [clusters.get(label, points.NOTHING) for clusters in generations]
        if not (found := _split_boundary_cluster(run.rule_table, unfolding, cluster, budget)):
            return None
        objects += found
    return objects


def _ships_never_collide(run: PatternRun, ash: Ash, generation: int) -> bool:
    """Return True if it is proved that no ship in `ash` will hit an object or the grid's edge."""
    unfolding, grid = run.unfolding, run.unfolding.topology
    if not ash.ships:
        return True
    if not unfolding.is_joined:
        moves = (ship.displacement for ship in ash.ships)
        will_hit_an_edge = any((dx and grid.width) or (dy and grid.height) for dx, dy in moves)
        return not (will_hit_an_edge or ash.may_meet())
    is_uniform = grid.surface is Surface.TORUS and not grid.mask
    if is_uniform and not ash.may_meet(wraps=(bool(grid.width), bool(grid.height))):
        return True
    return _ships_complete_a_lap(run, ash, generation)


def _ships_complete_a_lap(run: PatternRun, ash: Ash, generation: int) -> bool:
    """Return whether the pattern is unchanged after its spaceships circle a grid that wraps."""
    lap = math.lcm(*(cycle.period for cycle in ash.places))
    for ship in ash.ships:
        for move, length in zip(ship.displacement, run.unfolding.lap_lengths(), strict=True):
            if move and not length:
                return False
            lap = math.lcm(lap, ship.period * (length // math.gcd(length, move) if move else 1))
    if lap * run.replay.at(generation).block_count > _LONGEST_LAP_WORK or lap > points.REACH:
        return False
    times = sorted({lap * check // _CHECKS_IN_A_LAP for check in range(1, _CHECKS_IN_A_LAP + 1)})
    return all(run.matches(ash, time, generation + time) for time in times) and np.array_equal(
        run.at(generation), run.at(generation + lap)
    )


def lifespan(run: PatternRun, ash: Ash, generation: int) -> int:
    """Return the first generation from which the pattern is nothing but its final objects.

    `ash` holds those objects as they lie in `generation`. They are traced back in time, and
    compared with the pattern's real earlier generations.
    """

    def is_ash(earlier: int) -> bool:
        return run.matches(ash, earlier - generation, earlier)

    start = run.replay.start
    first = start if is_ash(start) else first_generation_where(start, generation, is_ash)
    if not run.unfolding.topology.is_open:
        return first
    # Bisection assumes that the cells match the ash for good once they match it at all. But a ship
    # may later brush past an object and leave both unharmed, so check each near miss.
    passing: set[int] = set()
    for times in ash.meetings(since=first - generation):
        for began, ended in times.tolist():
            passing.update(range(math.ceil(began), math.floor(min(ended, 0)) + 1))
    disturbed = [time for time in sorted(passing) if not is_ash(generation + time + 1)]
    if not disturbed:
        return first
    return first_generation_where(generation + disturbed[-1] + 1, generation, is_ash)


def _split_boundary_cluster(
    rule_table: RuleTable, unfolding: Unfolding, generations: Sequence[Points], budget: Budget
) -> list[PlacedCycle] | None:
    """Split a group of cells that touches the grid's boundary into periodic objects.

    The boundary is the grid's edges, and any cells that a mask keeps dead. `generations` holds the
    group's cells in consecutive generations. Return None if the group does not repeat.
    """
    if cycle := _cycle_on_plane(rule_table, unfolding, generations):
        return separate(cycle)
    if not (cycle := _cycle_on_grid(rule_table, unfolding, generations, budget)):
        return None
    objects = []
    for part, place in separate(cycle, unfolding):
        if not (
            unfolding.is_joined
            and unfolding.is_at_boundary(np.concatenate(part.phases) + place).any()
        ):
            objects.append((part, place))
            continue
        # Alone, a part may have a shorter period than the cluster, or no need of the grid.
        own = [np.sort(unfolding.folded(part.at(time) + place)) for time in range(len(generations))]
        if alone := _cycle_on_plane(rule_table, unfolding, own):
            objects += separate(alone)
        elif alone := _cycle_on_grid(rule_table, unfolding, own, budget):
            objects.append((_in_one_piece(alone, unfolding, budget), 0))
        else:
            return None
    return objects


def _cycle_on_plane(
    rule_table: RuleTable, unfolding: Unfolding, generations: Sequence[Points]
) -> Cycle | None:
    """Return the `Cycle` that some cells on a bounded grid would have on the unbounded plane.

    `generations` holds the cells in consecutive generations. Return None unless they repeat, and
    would run the same on the plane.
    """
    cycle = Cycle.from_generations(rule_table, unfolding.unfolded(generations, generations[0][0]))
    if not (cycle and cycle.runs_in(rule_table)):
        return None
    # A ship that has run freely for a period may yet meet an edge, or a twist that changes it.
    times = range(cycle.period, len(generations)) if cycle.move else ()
    is_free = all(
        np.array_equal(np.sort(unfolding.folded(cycle.at(t))), generations[t]) for t in times
    )
    return cycle if is_free else None


def _cycle_on_grid(
    rule_table: RuleTable, unfolding: Unfolding, generations: Sequence[Points], budget: Budget
) -> Cycle | None:
    """Return the `Cycle` of an object whose evolution may depend on its grid's edges.

    `generations` holds the object's cells in consecutive generations. Return None if the object
    does not recur.
    """
    first, topology = generations[0], unfolding.topology
    may_move = shapes.allows_moves(topology)
    for period, cells in enumerate(generations[1:], 1):
        if np.array_equal(cells, first):
            return Cycle(rule_table, tuple(generations[:period]))
        if may_move and len(cells) == len(first):
            before, after = _shape(first, unfolding, budget), _shape(cells, unfolding, budget)
            if before.data == after.data:
                move = shapes.displacement(before, after, topology)
                if max(map(abs, move)) <= period and not shapes.is_half_lap(move, topology):
                    return Cycle(rule_table, tuple(generations[:period]), unfolding.point(*move))
                # This is no real move: waves have met round the torus. Look for an oscillator.
                may_move = False
    return None


def _in_one_piece(cycle: Cycle, unfolding: Unfolding, budget: Budget) -> Cycle:
    """Return a periodic object that is cut by a grid's joined edges, put back in one piece.

    Each phase is reassembled in the same way, whichever phase `cycle` starts from.
    """
    if not cycle.move:
        seed = min(cells[0] for cells in cycle.phases)
        return replace(cycle, phases=tuple(unfolding.unfolded(cycle.phases, seed)))
    # A ship has no fixed place, so each phase is unfolded from a cell that its shape picks out.
    phases = []
    for cells in cycle.phases:
        shape = _shape(cells, unfolding, budget)
        x, y = shape.anchors[0].tolist()
        anchor = unfolding.point(
            shape.corner[0] - unfolding.x + x, shape.corner[1] - unfolding.y + y
        )
        phases.append(
            unfolding.unfolded([np.sort(unfolding.folded(cells - anchor))], 0)[0] + anchor
        )
    return replace(cycle, phases=tuple(phases))


def _shape(cells: Points, unfolding: Unfolding, budget: Budget) -> shapes.Shape:
    return shapes.shape_of(unfolding.blocks(cells, budget), unfolding.topology, budget)
