"""Steps rectangles of cells (each a `Region`) with numpy, following a `SummationPlan`.

The plan makes each cell's neighbourhood sum by adding a few terms (each a `Tap`) to the sums of the
rows above. Additions may be done in any order, so this module accumulates the cells' values down
the columns first. The terms are then needed only for the band of rows that is being stepped.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.larger_than_life.region import (
    PARITY,
    WRAPS_X,
    WRAPS_Y,
    Region,
    box_around,
)
from lifescope.engine.algorithms.larger_than_life.summation import (
    EAST,
    PLAIN,
    Direction,
    Tap,
    plan_summation,
)
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import LargerThanLife

Numbers = NDArray[Any]

_BAND_CELLS = 1 << 18
_WIDE = 512  # numpy accumulates a column at a time, so rows this long are better added in Python.
_ABOVE = 3  # Taps reach this many rows above the neighbourhood, and one column to either side.


class NumpyRegionStepper:
    """Steps rectangles of cells under a Larger than Life rule with numpy, one generation a call."""

    def __init__(self, rule: LargerThanLife) -> None:
        self._rule = rule
        self._plan = plan = plan_summation(rule)
        self._type = np.dtype(f"u{plan.sum_bytes}")
        self._values = np.array(plan.values).astype(self._type)
        self._outcomes = rule.outcomes()

    def step(
        self, regions: list[Region], table: Integers, phase: int, wanted: int, stop: Stop
    ) -> int:
        has_room = all(region.has_room(phase) for region in regions)
        return int(has_room and all(self._step_region(region, phase, stop) for region in regions))

    def _step_region(self, region: Region, phase: int, stop: Stop) -> bool:
        """Step a rectangle of cells by one generation; return False if `stop()` ended it early."""
        area = region.area_to_step(phase)
        if not area.height:
            return True
        region.set_box(1 - phase, area)
        rows = max(2 * self._rule.neighbourhood.radius, _BAND_CELLS // area.width)
        for top in range(0, area.height, rows):
            band = area.rows(slice(top, min(top + rows, area.height)))
            if (sums := self._sums(region, phase, band, stop)) is None:
                return False
            states = self._next_states(region.view(phase, band), sums)
            if len(region.may_live) > 1:
                states &= region.may_live[band.y : band.bottom, band.x : band.right]
            region.view(1 - phase, band)[:] = states
        box = box_around(region.view(1 - phase, area))
        region.set_box(1 - phase, box and box.moved(area.x, area.y))
        return True

    def _sums(self, region: Region, phase: int, band: Rect, stop: Stop) -> Numbers | None:
        """Return each cell's neighbourhood sum in the rectangle `band`.

        Give up and return None if the callback `stop` returns True.
        """
        plan = self._plan
        carried = _carried(self._values_around(region, phase, band), plan.carry)
        totals = {}
        for direction in plan.directions:
            if stop():
                return None
            totals[direction] = _totals(carried, direction)
        by_stencil = []
        for taps in plan.stencils:
            by_stencil.append(np.full((band.height, band.width), plan.start, self._type))
            for tap in taps:
                if stop():
                    return None
                self._add(tap, totals[tap.direction], by_stencil[-1])
        if len(by_stencil) == 1:
            return by_stencil[0]
        y, x = np.ogrid[band.y : band.bottom, band.x : band.right]
        return np.where((x + y + region.record[PARITY]) % 2, by_stencil[1], by_stencil[0])

    def _values_around(self, region: Region, phase: int, band: Rect) -> Numbers:
        """Return a 2D array, indexed `[y, x]`, of how much each cell counts as a neighbour.

        That amount depends on the cell's state. The array covers the neighbourhoods of all the
        cells in the rectangle `band`, with `_ABOVE` rows of zeros on top and a column of zeros at
        either side.
        """
        seen = band.grown(self._rule.reach, self._rule.neighbourhood.radius)
        values = np.zeros((_ABOVE + seen.height, seen.width + 2), self._type)
        width, height = region.rect.width, region.rect.height
        across = (-width, 0, width) if region.record[WRAPS_X] else (0,)
        down = (-height, 0, height) if region.record[WRAPS_Y] else (0,)
        for copy in (Rect(x, y, width, height) for x in across for y in down):
            if part := seen.overlap(copy):
                states = region.view(phase, part.moved(-copy.x, -copy.y))
                local = part.moved(1 - seen.x, _ABOVE - seen.y)
                is_weighted = self._rule.neighbourhood.state_weights
                own = self._values[states] if is_weighted else states == 1
                values[local.y : local.bottom, local.x : local.right] = own
        return values

    def _add(self, tap: Tap, totals: Numbers, sums: Numbers) -> None:
        """Add a shifted, weighted slice of the prefix sums `totals` to the neighbourhood `sums`.

        `tap` gives the shift and the weight.
        """
        top = _ABOVE + self._rule.neighbourhood.radius + tap.dy
        left = 1 + self._rule.reach + tap.dx
        part = totals[top : top + sums.shape[0], left : left + sums.shape[1]]
        if abs(tap.weight) != 1:
            part = part * np.array(abs(tap.weight)).astype(self._type)
        (np.add if tap.weight > 0 else np.subtract)(sums, part, out=sums)

    def _next_states(self, states: States, sums: Numbers) -> States:
        # Bit 0 of an outcome means birth and bit 1 survival, so a cell's state picks its own bit.
        outcomes = self._outcomes.take(sums)
        if self._rule.states == 2:
            return (outcomes >> states) & np.uint8(1)
        lives: NDArray[np.bool_] = ((outcomes >> states) & 1).view(bool)
        ages = (states != 0) & (states != self._rule.last_state) & ~lives
        following: States = (states + np.uint8(1)) * ages + lives
        return following


def _add_down(numbers: Numbers) -> None:
    """Replace an array's values, in place, with running totals down its columns."""
    if numbers.shape[1] < _WIDE:
        np.add.accumulate(numbers, dtype=numbers.dtype, out=numbers)
        return
    for row in range(1, len(numbers)):
        numbers[row] += numbers[row - 1]


def _carried(values: Numbers, carry: tuple[int, int]) -> Numbers:
    """Replace `values` in place with running totals down its columns, and return it.

    With `carry` as (a, b), row y becomes `values[y] + a * total[y - 1] + b * total[y - 2]`. So (1,
    0) is a running total, (2, -1) is a running total of that, and (0, 1) keeps separate totals for
    the odd rows and the even ones.
    """
    one_up, _ = carry
    for rows in [values] * one_up or [values[::2], values[1::2]]:
        _add_down(rows)
    return values


def _totals(values: Numbers, direction: Direction) -> Numbers:
    """Return the cumulative sums of the 2D array `values` along `direction`, a step (dx, dy)."""
    if direction == PLAIN:
        return values
    if direction == EAST:
        return values.cumsum(axis=1, dtype=values.dtype)
    # With rows one cell longer or shorter, diagonals become columns.
    length = values.shape[1] + direction[0]
    flat = np.zeros(values.size + -values.size % length, values.dtype)
    flat[: values.size] = values.ravel()
    _add_down(flat.reshape(-1, length))
    return flat[: values.size].reshape(values.shape)
