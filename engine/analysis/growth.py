"""Proves that a gun or a puffer goes on for ever.

The cells are cut into an *engine*, round whatever is active, and objects that never meet:

    ┌────────┐
    │ engine │  ▸    ▸    ▸    ▸    ▸          ▪
    └────────┘ newest            oldest     debris
               ╰────── a stream ──────╯

A period later the engine must be back, perhaps moved, and must have made the newest object of each
stream again, while all the others ran undisturbed. Each object of a stream is then where the next
older one was. So the next period brings only three things that this one did not show: the oldest
objects and the debris go on to new places. If those can never come near the engine, or anything
that it will make, every period is like this one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.courses import Courses, meetings, meets_stream
from lifescope.engine.analysis.law import Law
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.separation import Placed, objects_alone
from lifescope.engine.analysis.settling import Run, links_within

_SPANS = 4, 32
_LARGEST_CLUSTER = 300  # One with more cells is likely to be a trail that touches its engine.
_MOST_CELLS = 200_000
_MULTIPLES = 1, 2, 3, 4, 6, 8  # Of the population's period, which may be a part of the true one.


@dataclass(frozen=True)
class Source:
    period: int
    displacement: tuple[int, int]
    engine: Points
    output: Ash
    """What it makes in a period."""
    debris: Ash


def source_at(run: Run, generation: int, lag: int) -> Source | None:
    """`lag` is the period of the gains in population."""
    if run.history.at(generation).population > _MOST_CELLS:
        return None
    quiet, active = _pieces(run, generation)
    if not active:
        return None
    zone = points.bounds(np.concatenate(active))
    age = generation - run.history.start
    longest = [lag * multiple for multiple in _MULTIPLES if lag * multiple <= age]
    periods = [one for one in range(1, longest[-1] + 1) if any(not n % one for n in longest)]
    boxes = [points.bounds(cells) for cells in quiet]
    cut_before = None
    # What is quiet now may yet belong to the engine, as an eater does.
    for margin in 4, 4 + age // 64, 4 + age // 24, 4 + age // 10:
        cut = [bool(box.overlap(zone.grown(margin, margin))) for box in boxes]
        if cut == cut_before:
            continue
        cut_before = cut
        inner = [cells for cells, is_inner in zip(quiet, cut, strict=True) if is_inner]
        engine = np.sort(np.concatenate(active + inner))
        outer = _ash_of(run.law, np.setdiff1d(run.at(generation), engine))
        for period in periods if outer else ():
            assert outer
            if source := _proved(run, generation, period, engine, outer):
                return source
    return None


def _pieces(run: Run, generation: int) -> tuple[list[Points], list[Points]]:
    """The lumps of cells that would come round alone, and those that would not."""
    envelope, cells = run.envelope(generation, 3), run.at(generation)
    index = envelope.searchsorted(cells)
    clusters, islands = (
        points.components(len(envelope), links_within(reach, envelope))[index] for reach in (2, 1)
    )

    def is_quiet(lump: Points) -> bool:
        return len(lump) <= _LARGEST_CLUSTER and bool(
            objects_alone(run.law, (lump - lump[0]).tobytes(), _SPANS[-1])
        )

    quiet: list[Points] = []
    active: list[Points] = []
    for cluster in run.unless_stopped(points.grouped(cells, clusters)):
        if is_quiet(cluster):
            quiet.append(cluster)
        else:
            for island in points.grouped(cluster, islands[cells.searchsorted(cluster)]).values():
                (quiet if is_quiet(island) else active).append(island)
    return quiet, active


def _ash_of(law: Law, cells: Points) -> Ash | None:
    """Of cells that are alone on the plane, if there are any."""
    for span in _SPANS if len(cells) else ():
        envelope = later = cells
        for _ in range(span):
            later = law.step(later)
            envelope = np.union1d(envelope, later)
        labels = points.components(len(envelope), links_within(2, envelope))
        clusters = points.grouped(cells, labels[envelope.searchsorted(cells)])
        if ash := Ash.of(law, clusters.values(), span):
            return None if ash.may_meet() else ash
    return None


def _proved(run: Run, generation: int, period: int, engine: Points, outer: Ash) -> Source | None:
    def engine_at(time: int) -> Points | None:
        """None if an outer object has been disturbed."""
        cells, objects = run.at(generation + time), outer.at(time)
        rest = np.setdiff1d(cells, objects, assume_unique=True)
        return rest if len(rest) == len(cells) - len(objects) else None

    later = engine_at(period)
    if later is None or len(later) <= len(engine):
        return None
    for move in _moves_into(engine, later):
        made = np.setdiff1d(later - move, engine, assume_unique=True)
        if not (streams := _streams(outer, made, period, move)):
            continue
        newest, oldest, debris = streams
        film = []
        for time in range(period + 1):
            if (cells := engine_at(time)) is None:
                return None
            film.append(cells)
        dx, dy = (int(part[0]) for part in points.split(np.array([move])))
        course = Courses.of(film, (dx / period, dy / period))
        leaders, output = Ash.listing(oldest + debris).courses, Ash.listing(newest)
        if not len(meetings(course, leaders)) and not any(
            meets_stream(leaders, output.courses.only([number]), course.velocity)
            for number in range(len(newest))
        ):
            return Source(period, (dx, dy), engine, output, Ash.listing(debris))
    return None


def _moves_into(part: Points, whole: Points) -> Iterator[int]:
    """Those that bring all of `part` onto cells of `whole`."""
    moves = whole - part[0]
    for cell in part[:: max(1, len(part) // 16)]:
        moves = moves[points.find(moves + cell, whole)[0]]
    return (move for move in moves.tolist() if points.find(part + move, whole)[0].all())


def _streams(
    outer: Ash, made: Points, period: int, move: int
) -> tuple[list[Placed], list[Placed], list[Placed]] | None:
    """The newest objects, the oldest, and the debris. None unless `made` is so many objects."""
    unclaimed = {(cycle.at(0) + place).tobytes(): (cycle, place) for cycle, place in outer}
    starts = set(made.tolist())
    newest = [(cycle, place) for cycle, place in outer if place in starts]
    if not np.array_equal(Ash.listing(newest).at(0), made):
        return None
    oldest = []
    for cycle, place in newest:
        del unclaimed[(cycle.at(0) + place).tobytes()]
    for cycle, place in newest:
        while older := unclaimed.pop((cycle.at(period) + place - move).tobytes(), None):
            cycle, place = older
        oldest.append((cycle, place))
    return newest, oldest, list(unclaimed.values())
