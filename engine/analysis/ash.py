"""Objects that will never meet, and so are all the future that a pattern has."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.courses import Courses, Reals, meetings
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.law import Law
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.separation import Placed, objects_alone


@dataclass(frozen=True)
class Ash:
    places: dict[Cycle, Points]
    """Where each copy of each object has its first cell, at time 0."""
    span: int = 0
    """For this many generations from then, all were seen to run side by side as they do alone."""

    @classmethod
    def of(
        cls, law: Law, clusters: Iterable[Points], span: int, others: Iterable[Placed] = ()
    ) -> "Ash | None":
        """None unless each cluster comes round alone within `span`."""
        corners = defaultdict(list)
        for cells in clusters:
            first = cells[0]
            corners[(cells - first).tobytes()].append(first)
        places = defaultdict(list)
        for shape, firsts in corners.items():
            objects = objects_alone(law, shape, span)
            if objects is None:
                return None
            for cycle, place in objects:
                places[cycle].append(np.array(firsts) + place)
        for cycle, place in others:
            places[cycle].append(np.array([place]))
        return cls({cycle: np.concatenate(parts) for cycle, parts in places.items()}, span)

    @classmethod
    def listing(cls, objects: Iterable[Placed]) -> "Ash":
        places = defaultdict(list)
        for cycle, place in objects:
            places[cycle].append(place)
        return cls({cycle: np.array(listed) for cycle, listed in places.items()})

    def __iter__(self) -> Iterator[Placed]:
        return ((cycle, one) for cycle, places in self.places.items() for one in places.tolist())

    def count(self) -> Counter[str]:
        """The commonest first."""
        counts: Counter[str] = Counter()
        for cycle, places in self.places.items():
            counts[cycle.code] += len(places)
        return Counter(dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))

    def names(self) -> dict[str, str]:
        """By apgcode, of the objects that have one."""
        named = ((cycle.code, name_in(cycle.law, cycle.code, cycle)) for cycle in self.places)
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
    def courses(self) -> Courses:
        """In the order of iteration. There is at least one object."""
        return Courses.joined(
            [
                Courses.of(cycle.phases, cycle.velocity).copied_to(places)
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
        low, high, velocity = self.courses
        courses = Courses(
            np.where(wraps, -math.inf, low), np.where(wraps, math.inf, high), velocity
        )
        periods = np.concatenate([[one.period] * len(at) for one, at in self.places.items()])
        moves = np.asarray(velocity.any(axis=1))
        ships, rest, periods = courses.only(moves), courses.only(~moves), periods[moves]
        hull = rest.hull() if len(rest.low) else rest
        for number, period in enumerate(periods):
            ship = ships.only([number])
            # Those that keep step have been seen in every phase that they will have together.
            in_step = (ships.velocity == ship.velocity).all(axis=1)
            are_safe = in_step & (np.lcm(periods, period) <= self.span)
            are_safe[number:] = True
            if len(times := meetings(ship, ships.only(~are_safe), since)):
                yield times
            if len(meetings(ship, hull, since)) and len(times := meetings(ship, rest, since)):
                yield times

    def may_meet(self, wraps: tuple[bool, bool] = (False, False)) -> bool:
        return next(self.meetings(wraps=wraps), None) is not None
