"""Objects that will never meet, and so are all the future that a pattern has.

Whether things that move steadily can ever meet.

Each has a box that moves at its velocity and holds all of its phases. Cells more than two apart
share no neighbour, so while the boxes keep that far apart, each thing runs as it would alone.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.analysis import points
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import RuleTable
from lifescope.engine.analysis.separation import PlacedCycle, objects_alone

Reals = NDArray[np.float64]

_NEAR = 2.001  # The excess is for rounding.


class Trajectories(NamedTuple):
    """Each is `[thing, (x, y)]`. A box is as at time 0, from its least cell to its greatest."""

    low: Reals
    high: Reals
    velocity: Reals

    @classmethod
    def of(cls, phases: Iterable[Points], velocity: tuple[float, float]) -> "Trajectories":
        """Of one thing."""
        boxes = np.array([points.bounds(cells) for cells in phases], float)
        low = boxes[:, :2] - np.arange(len(boxes))[:, None] * np.array(velocity)
        high = low + boxes[:, 2:] - 1
        return cls(low.min(0, keepdims=True), high.max(0, keepdims=True), np.array([velocity]))

    @classmethod
    def joined(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def copied_to(self, places: Points) -> "Trajectories":
        """Of one thing."""
        moves = np.column_stack(points.split(places))
        return Trajectories(
            self.low + moves, self.high + moves, self.velocity.repeat(len(places), 0)
        )

    def only(self, which: NDArray[np.bool_] | Sequence[int]) -> "Trajectories":
        return Trajectories(self.low[which], self.high[which], self.velocity[which])

    def hull(self) -> "Trajectories":
        """Of things with one velocity."""
        low, high = self.low.min(0, keepdims=True), self.high.max(0, keepdims=True)
        return Trajectories(low, high, self.velocity[:1])


def meeting_times(one: Trajectories, others: Trajectories, since: float = 0) -> Reals:
    """The first and last time at which one thing is near each of those that it ever is."""
    closing_speed = one.velocity - others.velocity
    with np.errstate(divide="ignore"):
        times = np.array(_near_range(one, others)) / closing_speed
    first, last = times.min(axis=0).max(axis=1).clip(since), times.max(axis=0).min(axis=1)
    stretches: Reals = np.column_stack([first, last])[first < last]
    return stretches


def meets_stream(others: Trajectories, newest: Trajectories, emitter_velocity: Reals) -> bool:
    """Whether any of them comes near a copy of `newest` that its source gives off from now on.

    By the time that a copy made at time s has the age a, another thing has gained s A + a B on it,
    for two vectors A and B. All such gains form a wedge, and those that bring the two near form a
    box. A wedge and a box are apart just if their shadows are, across a side of either.
    """
    least, most = _near_range(others, newest)
    middle, half = (least + most) / 2, (most - least) / 2
    sides = others.velocity - emitter_velocity, others.velocity - newest.velocity
    are_apart = np.zeros(len(middle), bool)
    for axis in (*np.eye(2), *(side[:, ::-1] * (1, -1) for side in sides)):
        centre, radius = (middle * axis).sum(axis=1), (half * abs(axis)).sum(axis=1)
        along = np.array([(side * axis).sum(axis=1) for side in sides])
        are_apart |= (centre - radius > 0) & (along <= 0).all(axis=0)
        are_apart |= (centre + radius < 0) & (along >= 0).all(axis=0)
    return not are_apart.all()


def _near_range(one: Trajectories, other: Trajectories) -> tuple[Reals, Reals]:
    """The least and the most that one may gain on the other, and be near it."""
    return other.low - one.high - _NEAR, other.high - one.low + _NEAR


@dataclass(frozen=True)
class Ash:
    places: dict[Cycle, Points]
    """Where each copy of each object has its first cell, at time 0."""
    span: int = 0
    """For this many generations from then, all were seen to run side by side as they do alone."""

    @classmethod
    def of(
        cls,
        rule_table: RuleTable,
        clusters: Iterable[Points],
        span: int,
        others: Iterable[PlacedCycle] = (),
    ) -> "Ash | None":
        """None unless each cluster comes round alone within `span`."""
        corners = defaultdict(list)
        for cells in clusters:
            first = cells[0]
            corners[(cells - first).tobytes()].append(first)
        places = defaultdict(list)
        for shape, firsts in corners.items():
            objects = objects_alone(rule_table, shape, span)
            if objects is None:
                return None
            for cycle, place in objects:
                places[cycle].append(np.array(firsts) + place)
        for cycle, place in others:
            places[cycle].append(np.array([place]))
        return cls({cycle: np.concatenate(parts) for cycle, parts in places.items()}, span)

    @classmethod
    def from_objects(cls, objects: Iterable[PlacedCycle]) -> "Ash":
        places = defaultdict(list)
        for cycle, place in objects:
            places[cycle].append(place)
        return cls({cycle: np.array(listed) for cycle, listed in places.items()})

    def __iter__(self) -> Iterator[PlacedCycle]:
        return ((cycle, one) for cycle, places in self.places.items() for one in places.tolist())

    def count(self) -> Counter[str]:
        """The commonest first."""
        counts: Counter[str] = Counter()
        for cycle, places in self.places.items():
            counts[cycle.code] += len(places)
        return Counter(dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))

    def names(self) -> dict[str, str]:
        """By apgcode, of the objects that have one."""
        named = (
            (cycle.code, name_in(cycle.rule_table, cycle.code, cycle)) for cycle in self.places
        )
        return {code: name for code, name in named if name}

    @property
    def ships(self) -> list[Cycle]:
        return [cycle for cycle in self.places if cycle.move]

    def population(self, time: int) -> int:
        return sum(
            len(cycle.phases[time % cycle.period]) * len(places)
            for cycle, places in self.places.items()
        )

    def at(self, time: int) -> Points:
        copies = ((places[:, None] + one.at(time)).ravel() for one, places in self.places.items())
        return np.sort(np.concatenate([points.NOTHING, *copies]))

    @cached_property
    def trajectories(self) -> Trajectories:
        """In the order of iteration. There is at least one object."""
        return Trajectories.joined(
            [
                Trajectories.of(cycle.phases, cycle.velocity).copied_to(places)
                for cycle, places in self.places.items()
            ]
        )

    def meetings(
        self, since: int = 0, wraps: tuple[bool, bool] = (False, False)
    ) -> Iterator[Reals]:
        """The stretches of time in which a ship may be near something else, some at a time.

        Along an axis that `wraps`, everything counts as near.
        """
        if not self.ships:
            return
        low, high, velocity = self.trajectories
        trajectories = Trajectories(
            np.where(wraps, -math.inf, low), np.where(wraps, math.inf, high), velocity
        )
        periods = np.concatenate([[one.period] * len(at) for one, at in self.places.items()])
        moves = np.asarray(velocity.any(axis=1))
        ships, rest, periods = trajectories.only(moves), trajectories.only(~moves), periods[moves]
        hull = rest.hull() if len(rest.low) else rest
        for number, period in enumerate(periods):
            ship = ships.only([number])
            # Those that keep step have been seen in every phase that they will have together.
            in_step = (ships.velocity == ship.velocity).all(axis=1)
            are_safe = in_step & (np.lcm(periods, period) <= self.span)
            are_safe[number:] = True
            if len(times := meeting_times(ship, ships.only(~are_safe), since)):
                yield times
            if len(meeting_times(ship, hull, since)) and len(
                times := meeting_times(ship, rest, since)
            ):
                yield times

    def may_meet(self, wraps: tuple[bool, bool] = (False, False)) -> bool:
        return next(self.meetings(wraps=wraps), None) is not None
