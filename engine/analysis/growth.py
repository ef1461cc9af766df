"""Proves that a gun or a puffer, together called an *emitter*, goes on for ever.

The cells are divided into a *core*, round whatever is active, and outer objects that never meet.
The objects that the core has made form *streams*, and any others are *debris*:

    ┌────────┐
    │  core  │  ▸    ▸    ▸    ▸    ▸          ▪
    └────────┘ newest            oldest     debris
               ╰────── a stream ──────╯

The proof is by induction, from one period that is really stepped:

1. After the period the core must be back, perhaps moved, and must have made the newest object of
   each stream again. All the outer objects must have run undisturbed.
2. Relative to the core, each object of a stream is then where the next older one was. So the next
   period is a copy of this one, except that the oldest objects and the debris reach new places.
3. If those can never come near the core, or near anything that it will make, then every later
   period is like this one. `ash.py` tests that from their trajectories.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.ash import Ash, Trajectories, meeting_times, meets_stream
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable
from lifescope.engine.analysis.separation import PlacedCycle, objects_alone
from lifescope.engine.analysis.settling import PatternRun, links_within

_SPANS = 4, 32  # The numbers of generations within which outer objects must repeat.
_LARGEST_CLUSTER = 300  # A larger cluster is probably a trail that touches its core.
_MOST_CELLS = 200_000
_MULTIPLES = 1, 2, 3, 4, 6, 8  # The true period may be a multiple of the population's.


@dataclass(frozen=True)
class Emitter:
    """A gun or a puffer that is proved to run for ever, as seen in one particular generation."""

    period: int
    displacement: tuple[int, int]
    """The distance that a puffer moves in one period, or (0, 0) for a gun."""
    core: Points
    output: Ash
    """The objects that the gun or puffer makes in one period."""
    debris: Ash
    """The objects round a gun or puffer that are not part of its regular output."""


def prove_emitter(run: PatternRun, generation: int, lag: int) -> Emitter | None:
    """Try to prove that the pattern, as it is in `generation`, is a gun or puffer.

    `lag` is the period with which the gains in population repeat. Several guesses are made at which
    cells form the gun or puffer itself, and each is tried with every period that divides a small
    multiple of `lag`. Return None if no proof is found.
    """
    if run.replay.at(generation).population > _MOST_CELLS:
        return None
    periodic, active = _periodic_and_active(run, generation)
    if not active:
        return None
    zone = points.bounds(np.concatenate(active))
    age = generation - run.replay.start
    multiples = [lag * multiple for multiple in _MULTIPLES if lag * multiple <= age]
    periods = [one for one in range(1, multiples[-1] + 1) if any(not n % one for n in multiples)]
    boxes = [points.bounds(cells) for cells in periodic]
    chosen_before = None
    # An object that is periodic alone, such as an eater, may still be a part of the core.
    for margin in 4, 4 + age // 64, 4 + age // 24, 4 + age // 10:
        chosen = [bool(box.overlap(zone.grown(margin, margin))) for box in boxes]
        if chosen == chosen_before:
            continue
        chosen_before = chosen
        inner = [cells for cells, is_inner in zip(periodic, chosen, strict=True) if is_inner]
        core = np.sort(np.concatenate(active + inner))
        outer = _ash_of(run.rule_table, np.setdiff1d(run.at(generation), core))
        for period in periods if outer else ():
            assert outer
            if emitter := _prove_period(run, generation, period, core, outer):
                return emitter
    return None


def _periodic_and_active(run: PatternRun, generation: int) -> tuple[list[Points], list[Points]]:
    """Split a generation's live cells into groups of nearby cells, and return two lists.

    The first has the groups that would be periodic in isolation, and the second has the rest.
    """
    envelope, cells = run.envelope(generation, 3), run.at(generation)
    index = envelope.searchsorted(cells)
    clusters, islands = (
        points.components(len(envelope), links_within(reach, envelope))[index] for reach in (2, 1)
    )

    def is_periodic(group: Points) -> bool:
        return len(group) <= _LARGEST_CLUSTER and bool(
            objects_alone(run.rule_table, (group - group[0]).tobytes(), _SPANS[-1])
        )

    periodic: list[Points] = []
    active: list[Points] = []
    for cluster in run.unless_stopped(points.grouped(cells, clusters)):
        if is_periodic(cluster):
            periodic.append(cluster)
        else:
            for island in points.grouped(cluster, islands[cells.searchsorted(cluster)]).values():
                (periodic if is_periodic(island) else active).append(island)
    return periodic, active


def _ash_of(rule_table: RuleTable, cells: Points) -> Ash | None:
    """Return `cells` as an `Ash`: periodic objects that are proved never to collide.

    The rest of the grid is taken to be empty. Return None if `cells` is empty or the proof fails.
    """
    for span in _SPANS if len(cells) else ():
        envelope = later = cells
        for _ in range(span):
            later = rule_table.step(later)
            envelope = np.union1d(envelope, later)
        labels = points.components(len(envelope), links_within(2, envelope))
        clusters = points.grouped(cells, labels[envelope.searchsorted(cells)])
        if ash := Ash.of(rule_table, clusters.values(), span):
            return None if ash.may_meet() else ash
    return None


def _prove_period(
    run: PatternRun, generation: int, period: int, core: Points, outer: Ash
) -> Emitter | None:
    """Try to prove that the cells `core` are a gun or puffer with the given period.

    `outer` holds the periodic objects that make up the rest of the pattern. Return a description of
    the gun or puffer, or None if the proof fails.
    """

    def core_at(time: int) -> Points | None:
        """Return the cells of a suspected gun or puffer in generation `generation + time`.

        They are the whole pattern minus `outer`, the periodic objects that surround the gun or
        puffer. Return None if one of those objects has been damaged.
        """
        cells, objects = run.at(generation + time), outer.at(time)
        rest = np.setdiff1d(cells, objects, assume_unique=True)
        return rest if len(rest) == len(cells) - len(objects) else None

    later = core_at(period)
    if later is None or len(later) <= len(core):
        return None
    for move in _moves_into(core, later):
        made = np.setdiff1d(later - move, core, assume_unique=True)
        if not (streams := _trace_streams(outer, made, period, move)):
            continue
        newest, oldest, debris = streams
        core_phases = []
        for time in range(period + 1):
            if (cells := core_at(time)) is None:
                return None
            core_phases.append(cells)
        dx, dy = (int(part[0]) for part in points.split(np.array([move])))
        core_path = Trajectories.of(core_phases, (dx / period, dy / period))
        leaders, output = Ash.from_objects(oldest + debris).trajectories, Ash.from_objects(newest)
        if not len(meeting_times(core_path, leaders)) and not any(
            meets_stream(leaders, output.trajectories.only([number]), core_path.velocity)
            for number in range(len(newest))
        ):
            return Emitter(period, (dx, dy), core, output, Ash.from_objects(debris))
    return None


def _moves_into(part: Points, whole: Points) -> Iterator[int]:
    """Yield each translation that brings every cell of `part` onto a cell of `whole`."""
    moves = whole - part[0]
    for cell in part[:: max(1, len(part) // 16)]:
        moves = moves[points.find(moves + cell, whole)[0]]
    return (move for move in moves.tolist() if points.find(part + move, whole)[0].all())


def _trace_streams(
    outer: Ash, made: Points, period: int, move: int
) -> tuple[list[PlacedCycle], list[PlacedCycle], list[PlacedCycle]] | None:
    """Sort `outer`, the objects round a gun or puffer, into emitted streams and other debris.

    Return three lists: the newest object of each stream, the oldest of each, and the debris. `move`
    is how far a puffer travels in one period. `made` holds the cells emitted in one period, with
    `move` subtracted from their positions. Return None unless the cells of `made` are exactly some
    of the objects in `outer`.
    """
    unclaimed = {(cycle.at(0) + place).tobytes(): (cycle, place) for cycle, place in outer}
    starts = set(made.tolist())
    newest = [(cycle, place) for cycle, place in outer if place in starts]
    if not np.array_equal(Ash.from_objects(newest).at(0), made):
        return None
    oldest = []
    for cycle, place in newest:
        del unclaimed[(cycle.at(0) + place).tobytes()]
    for cycle, place in newest:
        while older := unclaimed.pop((cycle.at(period) + place - move).tobytes(), None):
            cycle, place = older
        oldest.append((cycle, place))
    return newest, oldest, list(unclaimed.values())
