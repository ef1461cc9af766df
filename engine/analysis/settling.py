"""Whether a generation has settled, and since when.

The cells that live at any time in a *span* of generations form an envelope. Envelope cells within
two of each other form a *cluster*, so no cluster can affect another during the span:

    ..........O.....
    OO.......OOO....     a block, and the envelope of a blinker
    OO........O.....

If each cluster comes round within the span, those that stay put go on so for ever. What is left is
to see that no ship is on its way to anything.
"""

import math
from collections.abc import Iterator

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.ground import Ground
from lifescope.engine.analysis.history import History, Stopped, first_generation
from lifescope.engine.analysis.law import law_of
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rim import objects_at_rim
from lifescope.engine.analysis.separation import Placed
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.topology import Surface

_BYTES_PER_CELL = 400
_MOST_CLUSTER_WORK = 5_000_000  # In generations of cells, each of which is listed.
_LOOKS_IN_A_LAP = 16
_LONGEST_LAP_WORK = 10**8  # In generations of blocks.


class Run:
    """A pattern's generations, as points."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.law = law_of(history.factory.rule)
        self.ground = Ground(history.factory.topology, history.at(history.start).bounds)

    def at(self, generation: int) -> Points:
        return self.ground.points(self.history.at(generation))

    def envelope(self, generation: int, span: int) -> Points:
        ever = self.history.at(generation)
        for later in range(generation + 1, generation + span + 1):
            ever = algebra.overlaid(ever, self.history.at(later)).blocks(
                self.history.factory.budget
            )
        self.history.factory.budget.check(_BYTES_PER_CELL * ever.population, "a census")
        return self.ground.points(ever)

    def shows(self, ash: Ash, time: int, generation: int) -> bool:
        """Whether that generation is the ash at that time."""
        return self.history.at(generation).population == ash.population(time) and np.array_equal(
            self.at(generation), np.sort(self.ground.folded(ash.at(time)))
        )

    def unless_stopped(self, clusters: dict[int, Points]) -> Iterator[Points]:
        for cells in clusters.values():
            if self.history.stop():
                raise Stopped
            yield cells


def links_within(reach: int, cells: Points) -> Integers:
    moves = points.square(reach)
    return points.links(cells, cells, moves[moves > 0])


def ash_at(run: Run, generation: int, span: int) -> Ash | None:
    """With that generation as its time 0. None if it cannot be shown with this span."""
    ground = run.ground
    envelope, cells = run.envelope(generation, span), run.at(generation)
    pairs = links_within(2, envelope)
    rim = points.NOTHING if ground.topology.is_open else np.flatnonzero(ground.is_at_rim(envelope))
    if ground.is_joined:
        beyond = ground.folded(envelope[rim, None] + points.square(2))
        is_there, index = points.find(beyond, envelope)
        pairs = np.hstack([pairs, [rim[is_there.nonzero()[0]], index[is_there]]])
    labels = points.components(len(envelope), pairs)
    clusters = points.grouped(cells, labels[envelope.searchsorted(cells)])
    if span * max(map(len, clusters.values()), default=0) > _MOST_CLUSTER_WORK:
        return None

    at_rim: list[Placed] | None = []
    if len(rim):
        seeds = np.unique(labels[rim])
        for seed in seeds.tolist():
            del clusters[seed]
        chosen = np.isin(labels, seeds)
        at_rim = _rim_objects(run, generation, span, envelope[chosen], labels[chosen])
    if at_rim is None:
        return None
    ash = Ash.of(run.law, run.unless_stopped(clusters), span, at_rim)
    return ash if ash and _ships_are_clear(run, ash, generation) else None


def _rim_objects(
    run: Run, generation: int, span: int, envelope: Points, labels: Integers
) -> list[Placed] | None:
    """Those of clusters that may not run as they would on the plane, and so are watched."""
    ground, budget = run.ground, run.history.factory.budget
    budget.check(8 * span * len(envelope), "a census")
    generations = []
    for later in range(generation, generation + span + 1):
        is_there, index = points.find(ground.points(run.history.at(later), envelope), envelope)
        generations.append(points.grouped(envelope[index[is_there]], labels[index[is_there]]))

    objects = []
    for label in generations[0]:
        cluster = [clusters.get(label, points.NOTHING) for clusters in generations]
        if not (found := objects_at_rim(run.law, ground, cluster, budget)):
            return None
        objects += found
    return objects


def _ships_are_clear(run: Run, ash: Ash, generation: int) -> bool:
    ground, grid = run.ground, run.ground.topology
    if not ash.ships:
        return True
    if not ground.is_joined:
        moves = (ship.displacement for ship in ash.ships)
        will_hit_an_edge = any((dx and grid.width) or (dy and grid.height) for dx, dy in moves)
        return not (will_hit_an_edge or ash.may_meet())
    is_uniform = grid.surface is Surface.TORUS and not grid.mask
    if is_uniform and not ash.may_meet(wraps=(bool(grid.width), bool(grid.height))):
        return True
    return _ships_come_home(run, ash, generation)


def _ships_come_home(run: Run, ash: Ash, generation: int) -> bool:
    """On joined edges: whether they go round until everything is as it was, and hit nothing."""
    lap = math.lcm(*(cycle.period for cycle in ash.places))
    for ship in ash.ships:
        for move, length in zip(ship.displacement, run.ground.laps(), strict=True):
            if move and not length:
                return False
            lap = math.lcm(lap, ship.period * (length // math.gcd(length, move) if move else 1))
    if lap * run.history.at(generation).block_count > _LONGEST_LAP_WORK or lap > points.REACH:
        return False
    times = sorted({lap * look // _LOOKS_IN_A_LAP for look in range(1, _LOOKS_IN_A_LAP + 1)})
    return all(run.shows(ash, time, generation + time) for time in times) and np.array_equal(
        run.at(generation), run.at(generation + lap)
    )


def lifespan(run: Run, ash: Ash, generation: int) -> int:
    """The first generation from which the cells are that generation's ash, run backwards."""

    def is_ash(earlier: int) -> bool:
        return run.shows(ash, earlier - generation, earlier)

    start = run.history.start
    first = start if is_ash(start) else first_generation(start, generation, is_ash)
    if not run.ground.topology.is_open:
        return first
    # A ship may have brushed past something since, and left both as they were.
    passing: set[int] = set()
    for times in ash.meetings(since=first - generation):
        for began, ended in times.tolist():
            passing.update(range(math.ceil(began), math.floor(min(ended, 0)) + 1))
    disturbed = [time for time in sorted(passing) if not is_ash(generation + time + 1)]
    if not disturbed:
        return first
    return first_generation(generation + disturbed[-1] + 1, generation, is_ash)
