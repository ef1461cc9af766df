"""Whether things that move steadily can ever meet.

Each has a box that moves at its velocity and holds all of its phases. Cells more than two apart
share no neighbour, so while the boxes keep that far apart, each thing runs as it would alone.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.analysis import points
from lifescope.engine.analysis.points import Points

Reals = NDArray[np.float64]

_NEAR = 2.001  # The excess is for rounding.


class Courses(NamedTuple):
    """Each is `[thing, (x, y)]`. A box is as at time 0, from its least cell to its greatest."""

    low: Reals
    high: Reals
    velocity: Reals

    @classmethod
    def of(cls, phases: Iterable[Points], velocity: tuple[float, float]) -> "Courses":
        """Of one thing."""
        boxes = np.array([points.bounds(cells) for cells in phases], float)
        low = boxes[:, :2] - np.arange(len(boxes))[:, None] * np.array(velocity)
        high = low + boxes[:, 2:] - 1
        return cls(low.min(0, keepdims=True), high.max(0, keepdims=True), np.array([velocity]))

    @classmethod
    def joined(cls, parts: Sequence["Courses"]) -> "Courses":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def copied_to(self, places: Points) -> "Courses":
        """Of one thing."""
        moves = np.column_stack(points.split(places))
        return Courses(self.low + moves, self.high + moves, self.velocity.repeat(len(places), 0))

    def only(self, which: NDArray[np.bool_] | Sequence[int]) -> "Courses":
        return Courses(self.low[which], self.high[which], self.velocity[which])

    def hull(self) -> "Courses":
        """Of things with one velocity."""
        low, high = self.low.min(0, keepdims=True), self.high.max(0, keepdims=True)
        return Courses(low, high, self.velocity[:1])


def meetings(one: Courses, others: Courses, since: float = 0) -> Reals:
    """The first and last time at which one thing is near each of those that it ever is."""
    closing = one.velocity - others.velocity
    with np.errstate(divide="ignore"):
        times = np.array(_gaps(one, others)) / closing
    first, last = times.min(axis=0).max(axis=1).clip(since), times.max(axis=0).min(axis=1)
    stretches: Reals = np.column_stack([first, last])[first < last]
    return stretches


def meets_stream(others: Courses, newest: Courses, source_velocity: Reals) -> bool:
    """Whether any of them comes near a copy of `newest` that its source gives off from now on.

    By the time that a copy made at time s has the age a, another thing has gained s A + a B on it,
    for two vectors A and B. All such gains form a wedge, and those that bring the two near form a
    box. A wedge and a box are apart just if their shadows are, across a side of either.
    """
    least, most = _gaps(others, newest)
    middle, half = (least + most) / 2, (most - least) / 2
    sides = others.velocity - source_velocity, others.velocity - newest.velocity
    are_apart = np.zeros(len(middle), bool)
    for axis in (*np.eye(2), *(side[:, ::-1] * (1, -1) for side in sides)):
        centre, radius = (middle * axis).sum(axis=1), (half * abs(axis)).sum(axis=1)
        along = np.array([(side * axis).sum(axis=1) for side in sides])
        are_apart |= (centre - radius > 0) & (along <= 0).all(axis=0)
        are_apart |= (centre + radius < 0) & (along >= 0).all(axis=0)
    return not are_apart.all()


def _gaps(one: Courses, other: Courses) -> tuple[Reals, Reals]:
    """The least and the most that one may gain on the other, and be near it."""
    return other.low - one.high - _NEAR, other.high - one.low + _NEAR
