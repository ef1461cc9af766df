"""Follows a recipe with numpy, in bands of rows.

Sums may be taken in any order. So the carrying from row to row is done first, on the cells' values,
and the taps are then needed only in the rows that are wanted.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.larger_than_life import region
from lifescope.engine.algorithms.larger_than_life.region import Region, box_around
from lifescope.engine.algorithms.larger_than_life.summation import (
    EAST,
    PLAIN,
    Direction,
    Tap,
    plan_summation,
)
from lifescope.engine.algorithms.protocol import Stop
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import LargerThanLife

Numbers = NDArray[Any]

_BAND_CELLS = 1 << 18
_WIDE = 512  # numpy accumulates a column at a time, so rows this long are better added in Python.
_ABOVE = 3  # Taps reach this many rows above the neighbourhood, and one column to either side.


class NumpyRegionStepper:
    def __init__(self, rule: LargerThanLife) -> None:
        self._rule = rule
        self._recipe = recipe = plan_summation(rule)
        self._type = np.dtype(f"u{recipe.sum_bytes}")
        self._values = np.array(recipe.values).astype(self._type)
        self._outcomes = rule.outcomes()

    def step(
        self, patches: list[Region], table: Integers, side: int, wanted: int, stop: Stop
    ) -> int:
        has_room = all(patch.has_room(side) for patch in patches)
        return int(has_room and all(self._step_patch(patch, side, stop) for patch in patches))

    def _step_patch(self, patch: Region, side: int, stop: Stop) -> bool:
        area = patch.area_to_step(side)
        if not area.height:
            return True
        patch.set_box(1 - side, area)
        rows = max(2 * self._rule.neighbourhood.radius, _BAND_CELLS // area.width)
        for top in range(0, area.height, rows):
            band = area.rows(slice(top, min(top + rows, area.height)))
            if (sums := self._sums(patch, side, band, stop)) is None:
                return False
            states = self._next_states(patch.view(side, band), sums)
            if len(patch.may_live) > 1:
                states &= patch.may_live[band.y : band.bottom, band.x : band.right]
            patch.view(1 - side, band)[:] = states
        box = box_around(patch.view(1 - side, area))
        patch.set_box(1 - side, box and box.moved(area.x, area.y))
        return True

    def _sums(self, patch: Region, side: int, band: Rect, stop: Stop) -> Numbers | None:
        """None if stopped."""
        recipe = self._recipe
        carried = _carried(self._values_round(patch, side, band), recipe.carry)
        totals = {}
        for direction in recipe.directions:
            if stop():
                return None
            totals[direction] = _totals(carried, direction)
        kinds = []
        for taps in recipe.stencils:
            kinds.append(np.full((band.height, band.width), recipe.start, self._type))
            for tap in taps:
                if stop():
                    return None
                self._add(tap, totals[tap.direction], kinds[-1])
        if len(kinds) == 1:
            return kinds[0]
        y, x = np.ogrid[band.y : band.bottom, band.x : band.right]
        return np.where((x + y + patch.record[region.PARITY]) % 2, kinds[1], kinds[0])

    def _values_round(self, patch: Region, side: int, band: Rect) -> Numbers:
        """Of all the cells in reach of the band, inside a border of zeros."""
        seen = band.grown(self._rule.reach, self._rule.neighbourhood.radius)
        values = np.zeros((_ABOVE + seen.height, seen.width + 2), self._type)
        width, height = patch.rect.width, patch.rect.height
        across = (-width, 0, width) if patch.record[region.WRAPS_X] else (0,)
        down = (-height, 0, height) if patch.record[region.WRAPS_Y] else (0,)
        for copy in (Rect(x, y, width, height) for x in across for y in down):
            if part := seen.overlap(copy):
                states = patch.view(side, part.moved(-copy.x, -copy.y))
                place = part.moved(1 - seen.x, _ABOVE - seen.y)
                is_weighted = self._rule.neighbourhood.state_weights
                own = self._values[states] if is_weighted else states == 1
                values[place.y : place.bottom, place.x : place.right] = own
        return values

    def _add(self, tap: Tap, totals: Numbers, sums: Numbers) -> None:
        top = _ABOVE + self._rule.neighbourhood.radius + tap.dy
        left = 1 + self._rule.reach + tap.dx
        part = totals[top : top + sums.shape[0], left : left + sums.shape[1]]
        if abs(tap.weight) != 1:
            part = part * np.array(abs(tap.weight)).astype(self._type)
        (np.add if tap.weight > 0 else np.subtract)(sums, part, out=sums)

    def _next_states(self, states: States, sums: Numbers) -> States:
        outcomes = self._outcomes.take(sums)
        if self._rule.states == 2:
            return (outcomes >> states) & np.uint8(1)
        lives: NDArray[np.bool_] = ((outcomes >> states) & 1).view(bool)
        ages = (states != 0) & (states != self._rule.last_state) & ~lives
        following: States = (states + np.uint8(1)) * ages + lives
        return following


def _add_down(numbers: Numbers) -> None:
    if numbers.shape[1] < _WIDE:
        np.add.accumulate(numbers, dtype=numbers.dtype, out=numbers)
        return
    for row in range(1, len(numbers)):
        numbers[row] += numbers[row - 1]


def _carried(values: Numbers, carry: tuple[int, int]) -> Numbers:
    """In place."""
    one_up, _ = carry
    for rows in [values] * one_up or [values[::2], values[1::2]]:
        _add_down(rows)
    return values


def _totals(values: Numbers, direction: Direction) -> Numbers:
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
