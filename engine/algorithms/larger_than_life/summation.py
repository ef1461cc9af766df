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
"""The offset (dx, dy) between successive cells of a prefix sum, such as (1, 0) along a row."""

PLAIN: Direction = (0, 0)
"""A sentinel for a term of a neighbourhood sum that is just one cell's value.

Other terms are prefix sums along a line of cells. This takes the place of that line's direction.
"""
EAST: Direction = (1, 0)

# The cost of keeping a running total in each direction, counted in taps.
_COSTS = {EAST: 7, (1, 1): 3, (-1, 1): 3}
# The choices for `SummationPlan.carry`. The second suits checkerboards and triangles, and the third
# Gaussian weights.
_CARRIES = ((1, 0), (0, 1), (2, -1))


class Tap(NamedTuple):
    """One term of a cell's neighbourhood sum: `weight` times a prefix sum of cell values.

    The prefix sum adds up a line of cells in `direction`, and ends at (dx, dy) from the cell.
    """

    weight: int
    direction: Direction
    dx: int
    dy: int


@dataclass(frozen=True)
class SummationPlan:
    """A plan for computing each cell's neighbourhood sum by adjusting the sums of earlier rows."""

    carry: tuple[int, int]
    """The coefficients (a, b) in a recurrence that gives neighbourhood sums row by row.

    `sums[y, x]` is `a * sums[y - 1, x] + b * sums[y - 2, x]` plus a few correcting terms. For a
    large neighbourhood, that is far cheaper than adding up every neighbour.
    """
    stencils: tuple[tuple[Tap, ...], ...]
    """The terms (each a `Tap`) to add to complete a cell's neighbourhood sum, sorted by weight.

    A cell's sum starts from the sums already found for the two rows above (see `carry`), and these
    terms make up the difference. There is one tuple of terms, except that a triangular grid has a
    second tuple for the cells with odd x + y.
    """
    values: tuple[int, ...]
    """What a cell in each state adds to a neighbourhood sum.

    State 0's value is subtracted from them all, so that empty space adds nothing.
    """
    start: int
    """The neighbourhood sum when all the neighbours are dead, minus the rule's least possible sum.

    Every sum is offset in that way, so that none is negative.
    """
    tap_bytes: int
    """The size in bytes of the integers that hold prefix sums of cells along rows and diagonals.

    The change in a neighbourhood sum from one row to the next is computed in this size too.
    """
    sum_bytes: int
    """The size in bytes of the integers that hold neighbourhood sums."""

    @property
    def directions(self) -> list[Direction]:
        """The directions (dx, dy) along which prefix sums are needed, to count neighbours.

        The list always starts with the placeholder `PLAIN`, which stands for the cells' own values,
        not summed along any line.
        """
        tapped = {tap.direction for taps in self.stencils for tap in taps}
        return [PLAIN, *sorted(tapped - {PLAIN})]

    @property
    def tap_count(self) -> int:
        return sum(map(len, self.stencils))


@lru_cache(maxsize=64)
def plan_summation(rule: LargerThanLife) -> SummationPlan:
    """Plan how to compute each cell's neighbourhood sum from earlier rows' neighbourhood sums."""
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
    """Return how many cells enter or leave a rule's neighbourhood when it is moved down one row.

    A 5×5 square gives 10. If the rule weights its neighbours, each cell counts as many times as the
    amount by which the move changes that cell's weight.
    """
    return int(abs(_outline(rule.neighbourhood.weights, (1, 0))).sum())


def entering_and_leaving(rule: LargerThanLife) -> list[Integers]:
    """Return the cells that enter, and those that leave, when a neighbourhood moves down one row.

    Each is a (dx, dy), listed once for each unit of weight that the cell gains or loses. The GPU
    updates a neighbourhood sum by adding and subtracting these cells one by one.
    """
    shape = rule.neighbourhood
    outline = _outline(shape.weights, (1, 0))
    middle = shape.reach, shape.radius + 2
    return [
        np.repeat(np.argwhere(signed > 0)[:, ::-1] - middle, signed[signed > 0], axis=0)
        for signed in (outline, -outline)
    ]


def _bytes_for(count: int) -> int:
    """Return the size in bytes (1, 2 or 4) of the smallest integer with `count` distinct values."""
    return next(size for size in (1, 2, 4) if count <= 256**size)


def _outline(weights: Weights, carry: tuple[int, int]) -> Weights:
    """Return the part of a neighbourhood's `weights` that two earlier rows' sums do not supply.

    With `carry` as (a, b), the neighbourhood sum at (x, y) starts as `a * sums[y - 1, x] + b *
    sums[y - 2, x]`. Adding the nearby cells, times the returned weights, completes it. The returned
    array has two more rows on top than `weights`.
    """
    outline = np.pad(weights, ((2, 0), (0, 0)))
    outline[1:-1] -= carry[0] * weights
    outline[:-2] -= carry[1] * weights
    return outline


def _taps(outline: Weights, middle_x: int, middle_y: int) -> tuple[Tap, ...]:
    """Turn a 2D array of weights into a list of terms (each a `Tap`) for a weighted sum of cells.

    Where it saves work, a line of cells with equal weights is summed as the difference of two
    prefix sums along that line.
    """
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
    """Find the straight runs of three or more equal weights in a rule's weighted neighbourhood.

    The runs lie along `direction`. Return the (x, y) of the cells in each.
    """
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
