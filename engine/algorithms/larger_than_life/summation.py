"""Plans how to sum a neighbourhood in a few additions, however large it is.

A cell's sum is that of the cell above it, plus what enters the neighbourhood and less what leaves.
Only the *outline* is left to add, and each straight stretch of the outline is the difference of two
running totals along its direction:

    neighbourhood     less the one above     as totals along the rows

                          - - - - -             + . . . . -
      1 1 1 1 1           . . . . .             . . . . . .
      1 1 1 1 1           . . . . .             . . . . . .
      1 1 1 1 1           + + + + +             - . . . . +

Each sign on the right is a *tap*, as in a digital filter: one number to read and add. A square has
four taps, a diamond eight, and a circle of radius r about 4r. Totals may overflow, as the
differences still come out right. So narrow integers will do, and many of those fit in a vector.
"""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifescope.engine.grid.bits import Integers
from lifescope.engine.rules.larger_than_life import LargerThanLife, Weights

Direction = tuple[int, int]
"""The step (dx, dy) along which a running total is kept."""

PLAIN: Direction = (0, 0)
"""The `Direction` of a term that reads a cell's own value, and not a running total."""
EAST: Direction = (1, 0)

# The cost of keeping a running total in each direction, counted in taps.
_COSTS = {EAST: 7, (1, 1): 3, (-1, 1): 3}
# The choices for `SummationPlan.carry`. The second suits checkerboards and triangles, and the third
# Gaussian weights.
_CARRIES = ((1, 0), (0, 1), (2, -1))


class Tap(NamedTuple):
    """One term of a sum: `weight` times the running total in `direction`, at an offset (dx, dy)."""

    weight: int
    direction: Direction
    dx: int
    dy: int


@dataclass(frozen=True)
class SummationPlan:
    """The additions that give a cell's sum from the sums above it, for one rule."""

    carry: tuple[int, int]
    """The multiples of the sums one and two rows up, from which a cell's sum starts."""
    stencils: tuple[tuple[Tap, ...], ...]
    """The terms to add to a cell's sum, sorted by weight.

    Triangular cells have a second set, for odd x + y.
    """
    values: tuple[int, ...]
    """The value of each state in a sum, less that of state 0, so that empty space adds nothing."""
    start: int
    """The neighbourhood sum in empty space.

    Sums count from the rule's least possible one, so that none is negative.
    """
    tap_bytes: int
    """The size in bytes of the integers that hold running totals and add up the terms."""
    sum_bytes: int
    """The size in bytes of the integers that hold neighbourhood sums."""

    @property
    def directions(self) -> list[Direction]:
        """The directions of the running totals that the terms read, always with `PLAIN` first."""
        tapped = {tap.direction for taps in self.stencils for tap in taps}
        return [PLAIN, *sorted(tapped - {PLAIN})]

    @property
    def tap_count(self) -> int:
        return sum(map(len, self.stencils))


@lru_cache(maxsize=64)
def plan_summation(rule: LargerThanLife) -> SummationPlan:
    """Plan how to sum a rule's neighbourhoods, reusing as much of the sums above as possible."""
    shape = rule.neighbourhood
    weights = shape.weights
    carry = min(_CARRIES, key=lambda one: np.count_nonzero(_outline(weights, one)))
    kinds = [weights, weights[::-1]] if shape.is_triangular else [weights]
    outlines = [_outline(one, carry) for one in kinds]
    values = tuple(value - rule.values[0] for value in rule.values)
    # An outline's weights add up to 0, so the positive ones are half of their absolute total. That
    # bounds how much a sum can change from one row to the next.
    swing = max(int(abs(one).sum()) for one in outlines) // 2 * (max(values) - min(values))
    sum_bytes = _bytes_for(len(rule.sums))
    return SummationPlan(
        carry,
        tuple(_taps(one, shape.reach, shape.radius + 2) for one in outlines),
        values,
        rule.empty_sum - rule.sums.start,
        min(sum_bytes, _bytes_for(2 * swing + 1)),
        sum_bytes,
    )


@lru_cache(maxsize=64)
def outline_size(rule: LargerThanLife) -> int:
    """Return the number of cells that `entering_and_leaving` lists."""
    return int(abs(_outline(rule.neighbourhood.weights, (1, 0))).sum())


def entering_and_leaving(rule: LargerThanLife) -> list[Integers]:
    """Return the cells that enter the neighbourhood as it moves down a row, and those that leave.

    Each is a (dx, dy), listed as many times as its weight. The GPU adds these cells one by one, and
    keeps no running totals.
    """
    shape = rule.neighbourhood
    outline = _outline(shape.weights, (1, 0))
    middle = shape.reach, shape.radius + 2
    return [
        np.repeat(np.argwhere(signed > 0)[:, ::-1] - middle, signed[signed > 0], axis=0)
        for signed in (outline, -outline)
    ]


def _bytes_for(count: int) -> int:
    """Return the smallest size of integer that can tell `count` values apart."""
    return next(size for size in (1, 2, 4) if count <= 256**size)


def _outline(weights: Weights, carry: tuple[int, int]) -> Weights:
    """Return the weights that are left to add once a sum has reused the sums above it.

    The array has two more rows on top than the neighbourhood has.
    """
    outline = np.pad(weights, ((2, 0), (0, 0)))
    outline[1:-1] -= carry[0] * weights
    outline[:-2] -= carry[1] * weights
    return outline


def _taps(outline: Weights, middle_x: int, middle_y: int) -> tuple[Tap, ...]:
    """Turn an array of weights into terms to add, using running totals where they save work."""
    remaining = {
        (x - middle_x, y - middle_y): int(outline[y, x]) for y, x in np.argwhere(outline).tolist()
    }
    weights: Counter[tuple[Direction, int, int]] = Counter()
    for direction, cost in _COSTS.items():
        stretches = _stretches(remaining, direction)
        if sum(len(cells) - 2 for cells in stretches) <= cost:
            continue
        for cells in stretches:
            (first_x, first_y), last = cells[0], cells[-1]
            weights[direction, *last] += remaining[last]
            weights[direction, first_x - direction[0], first_y - direction[1]] -= remaining[last]
            for cell in cells:
                del remaining[cell]
    weights.update({(PLAIN, *cell): weight for cell, weight in remaining.items()})
    return tuple(sorted(Tap(weight, *position) for position, weight in weights.items() if weight))


def _stretches(
    weights: dict[tuple[int, int], int], direction: Direction
) -> list[list[tuple[int, int]]]:
    """Return the cells of each straight line of three or more equal weights in this direction."""
    dx, dy = direction
    found = []
    for (x, y), weight in weights.items():
        if weights.get((x - dx, y - dy)) == weight:
            continue
        cells = [(x, y)]
        while weights.get(following := (cells[-1][0] + dx, cells[-1][1] + dy)) == weight:
            cells.append(following)
        if len(cells) >= 3:
            found.append(cells)
    return found
