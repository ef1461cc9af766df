"""A set of periodic objects, and the test of whether any two of them can ever collide.

*Ash* is what a pattern leaves when it has settled: still lifes, oscillators and spaceships that
never meet. Its cells at any time follow from the objects' cycles, with no stepping.

To show that objects never meet, each is given a *trajectory*: a box that holds all its phases and
glides at its average velocity. Cells more than two apart share no neighbour, so while the boxes
stay that far apart, each object runs as it would alone. The boxes move in straight lines, so the
times at which two are near follow from a division on each axis. The test is cautious: objects whose
boxes come near may in fact miss each other.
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

_NEAR = 2.001  # Cells this near may interact. The excess over 2 allows for rounding errors.


class Trajectories(NamedTuple):
    """Boxes that each move at a constant velocity. Every array is indexed `[box, axis]`.

    `low` and `high` are the least and greatest coordinates inside a box at time 0.
    """

    low: Reals
    high: Reals
    velocity: Reals

    @classmethod
    def of(cls, phases: Iterable[Points], velocity: tuple[float, float]) -> "Trajectories":
        """Return the smallest box that moves at a steady `velocity` and always encloses an object.

        `phases` are the object's cells in generations 0, 1, 2 and so on.
        """
        boxes = np.array([points.bounds(cells) for cells in phases], float)
        low = boxes[:, :2] - np.arange(len(boxes))[:, None] * np.array(velocity)
        high = low + boxes[:, 2:] - 1
        return cls(low.min(0, keepdims=True), high.max(0, keepdims=True), np.array([velocity]))

    @classmethod
    def joined(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def copied_to(self, places: Points) -> "Trajectories":
        """Return a copy of a steadily moving box for each offset in `places`.

        Each copy starts at that offset from the original, and has the same constant velocity.
        """
        moves = np.column_stack(points.split(places))
        return Trajectories(
            self.low + moves, self.high + moves, self.velocity.repeat(len(places), 0)
        )

    def only(self, which: NDArray[np.bool_] | Sequence[int]) -> "Trajectories":
        """Return the bounding boxes and velocities of some objects, such as ships.

        `which` selects the objects, as a boolean mask or a list of indices.
        """
        return Trajectories(self.low[which], self.high[which], self.velocity[which])

    def hull(self) -> "Trajectories":
        """Return one moving box that encloses the moving bounding boxes of several objects.

        The boxes must share one velocity, which the result has too.
        """
        low, high = self.low.min(0, keepdims=True), self.high.max(0, keepdims=True)
        return Trajectories(low, high, self.velocity[:1])


def meeting_times(one: Trajectories, others: Trajectories, since: float = 0) -> Reals:
    """Return the time intervals in which the box `one` is within two cells of a box of `others`.

    Each box encloses a Life object and travels at that object's velocity. The result has a row
    (first generation, last generation) for each box of `others` that comes so near. Times before
    `since` are ignored.
    """
    closing_speed = one.velocity - others.velocity
    with np.errstate(divide="ignore"):
        times = np.array(_near_range(one, others)) / closing_speed
    first, last = times.min(axis=0).max(axis=1).clip(since), times.max(axis=0).min(axis=1)
    stretches: Reals = np.column_stack([first, last])[first < last]
    return stretches


def meets_stream(others: Trajectories, newest: Trajectories, emitter_velocity: Reals) -> bool:
    """Return whether any of `others` comes near an object that a gun or puffer has yet to make.

    `others` are objects' bounding boxes, each with a velocity, and `newest` is the box of the
    object just made. Take a later copy of that object, made at time s, that has reached the age a.
    A box of `others` has by then moved s A + a B relative to the copy, where A is the box's
    velocity relative to the gun or puffer, and B its velocity relative to the copy. For all s, a ≥
    0 these displacements fill a wedge, and the displacements that bring the box near the copy fill
    a rectangle. By the separating axis theorem, the wedge and the rectangle are apart exactly if
    their projections are apart on a line perpendicular to an edge of either shape.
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
    """Return the least and greatest shifts that put the box `one` within two cells of `other`.

    Each axis is treated separately.
    """
    return other.low - one.high - _NEAR, other.high - one.low + _NEAR


def commonest_first(counts: Counter[str]) -> Counter[str]:
    """Return counts of objects in order of falling number, and then of apgcode."""
    return Counter(dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))


@dataclass(frozen=True)
class Ash:
    """Periodic objects and their positions. `may_meet` says whether they might ever collide."""

    places: dict[Cycle, Points]
    """A map from each kind of object in a pattern's ash to the positions of all its copies.

    The positions are all from one generation, from which `at` and `population` count their `time`.
    A position is that of the object's first live cell in reading order, packed into one integer as
    `y * ROW + x`.
    """
    span: int = 0
    """The number of generations for which the ash was simulated to see that its objects repeat.

    No objects interacted in that time.
    """

    @classmethod
    def of(
        cls,
        rule_table: RuleTable,
        clusters: Iterable[Points],
        span: int,
        others: Iterable[PlacedCycle] = (),
    ) -> "Ash | None":
        """Build an `Ash` by splitting each group of cells in `clusters` into periodic objects.

        `others` are further objects, already split. Return None unless each group, stepped in
        isolation, repeats within `span` generations.
        """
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
        """Count the objects by apgcode, with the commonest first."""
        counts: Counter[str] = Counter()
        for cycle, places in self.places.items():
            counts[cycle.code] += len(places)
        return commonest_first(counts)

    def names(self) -> dict[str, str]:
        """Return the common names of the objects that have one, by apgcode."""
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
        """Return the live cells of a set of still lifes, oscillators and ships, at a given time.

        `time` is how many generations to advance the objects by, and may be negative.
        """
        copies = ((places[:, None] + one.at(time)).ravel() for one, places in self.places.items())
        return np.sort(np.concatenate([points.NOTHING, *copies]))

    @cached_property
    def trajectories(self) -> Trajectories:
        """A bounding box for each object in the ash, which moves at the object's velocity.

        The boxes are in the order of `iter(self)`. The ash must not be empty.
        """
        return Trajectories.joined(
            [
                Trajectories.of(cycle.phases, cycle.velocity).copied_to(places)
                for cycle, places in self.places.items()
            ]
        )

    def meetings(
        self, since: int = 0, wraps: tuple[bool, bool] = (False, False)
    ) -> Iterator[Reals]:
        """Yield arrays of the time intervals in which a spaceship may be near another object.

        Each row is (first generation, last generation). `wraps` says whether x and y wrap round the
        grid. Distance along such an axis is ignored, since a ship may travel the whole axis.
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
            # Ships with one velocity are safe from each other if `span` covered every combination
            # of their phases. Each pair of ships is tested only once.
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
