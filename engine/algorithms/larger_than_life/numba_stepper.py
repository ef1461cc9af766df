"""Follows a recipe with compiled code.

Small patches go through many generations in a call. Large ones take a generation at a time, with
a band of rows for each thread, and a few rows between looks at `stop`.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from lifescope.engine.algorithms.larger_than_life import compiled, region
from lifescope.engine.algorithms.larger_than_life.bit_sliced import (
    can_be_bit_sliced,
    step_bit_sliced,
)
from lifescope.engine.algorithms.larger_than_life.kernel import (
    head_start,
    sums_kernel,
    taps_states,
    totals_kernel,
)
from lifescope.engine.algorithms.larger_than_life.region import Region
from lifescope.engine.algorithms.larger_than_life.summation import plan_summation
from lifescope.engine.algorithms.protocol import Stop
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.threads import cores, helpers

# Work is counted in bytes of taps, of which a core does some tens of billions a second.
_CALL_WORK = 200_000_000
_THREAD_WORK = 12_000_000  # What repays a hand-off to another thread.
_WORK_PER_SUM = 12  # Of all but the taps, for each of its bytes.


class NumbaRegionStepper:
    def __init__(self, rule: LargerThanLife) -> None:
        self._rule = rule
        self._recipe = recipe = plan_summation(rule)
        self._cores = cores()
        self._radius = radius = rule.neighbourhood.radius
        self._cell_cost = recipe.tap_count * recipe.tap_bytes + _WORK_PER_SUM * recipe.sum_bytes
        self._kernels = totals_kernel(recipe), sums_kernel(rule)
        self._can_slice = can_be_bit_sliced(rule)
        self._outcomes = rule.outcomes()
        self._table: Integers | None = None
        self._widest = 0
        self._scratch: list[Integers] = []

        directions = recipe.directions
        taps = [
            (directions.index(tap.direction), radius - tap.dy, tap.dx * recipe.tap_bytes)
            for stencil in recipe.stencils
            for tap in stencil
        ]
        self._job = job = np.zeros(compiled.TAPS + 3 * len(taps), np.int64)
        job[compiled.TAPS :] = np.ravel(taps)
        job[compiled.TOTALS_KERNEL] = self._kernels[0].address
        job[compiled.SUMS_KERNEL] = self._kernels[1].address
        job[compiled.OUTCOMES] = self._outcomes.ctypes.data
        job[compiled.DIRECTIONS] = len(directions)
        job[compiled.TAPS_STATES] = taps_states(recipe)
        job[compiled.TAP_BYTES] = recipe.tap_bytes
        job[compiled.SUM_BYTES] = size = recipe.sum_bytes
        start = (recipe.start - head_start(rule)) % 256**size
        job[compiled.STARTING_SUMS] = np.full(8 // size, start, f"u{size}").view(np.int64)[0]
        job[compiled.CARRIES_TWO_ROWS] = recipe.carry[1] != 0
        job[compiled.TAP_COUNT] = len(taps)
        job[compiled.CELL_COST] = self._cell_cost
        self._job_at = job.ctypes.data

    def step(
        self, patches: list[Region], table: Integers, side: int, wanted: int, stop: Stop
    ) -> int:
        if self._can_slice and (
            done := step_bit_sliced(self._rule, patches[0], side, wanted, self._cores, stop)
        ):
            return done
        if table is not self._table:
            self._make_room(table)
        most_each = _CALL_WORK if self._cores == 1 else 2 * _THREAD_WORK
        place = table.ctypes.data, len(table), side, self._scratch_of(0)
        # Every generation costs something, so this many are more than a call can do.
        wanted = min(wanted, _CALL_WORK)
        if done := compiled.step_patches(self._job_at, *place, wanted, most_each, _CALL_WORK):
            return int(done)
        has_room = all(patch.has_room(side) for patch in patches)
        return int(has_room and all(self._step_patch(patch, side, stop) for patch in patches))

    def _make_room(self, table: Integers) -> None:
        """For the patches of a new layout."""
        self._widest = int(table[:, region.WIDTH].max())
        self._zeros = np.zeros(self._row_length * self._recipe.tap_bytes, np.uint8)
        self._job[compiled.ZEROS] = self._zeros.ctypes.data
        self._scratch = []
        self._table = table

    @property
    def _row_length(self) -> int:
        return compiled.row_length(self._widest, self._rule.reach)

    def _scratch_of(self, thread: int) -> int:
        """Its address. `compiled.py` draws what is in it."""
        while len(self._scratch) <= thread:
            recipe = self._recipe
            lines = len(recipe.directions) * (2 * self._radius + 4)
            rows = self._row_length * (4 * recipe.sum_bytes + lines * recipe.tap_bytes)
            words = recipe.tap_count + lines + (rows + region.OVERRUN) // 8
            self._scratch.append(np.empty(words, np.int64))
        return self._scratch[thread].ctypes.data

    def _step_patch(self, patch: Region, side: int, stop: Stop) -> bool:
        area = patch.area_to_step(side)
        if not area.height:
            return True
        patch.set_box(1 - side, area)
        work = self._cell_cost * area.width * area.height
        # Each band first goes over the rows that lead up to it, so low ones gain little.
        threads = max(1, min(self._cores, work // _THREAD_WORK, area.height // self._radius))
        tops = [area.height * thread // threads for thread in range(threads + 1)]
        step_band = partial(self._step_band, patch, side, stop)
        own, *others = [
            partial(step_band, area.rows(slice(*rows)), self._scratch_of(thread))
            for thread, rows in enumerate(pairwise(tops))
        ]
        helping = [helpers().submit(other) for other in others]
        try:
            finished = own()
        finally:
            helped = [other.result() for other in helping]
        if not (finished and all(helped)):
            return False
        compiled.find_box(
            patch.record.ctypes.data, 1 - side, area.x, area.y, area.right, area.bottom
        )
        return True

    def _step_band(self, patch: Region, side: int, stop: Stop, band: Rect, scratch: int) -> bool:
        place = patch.record.ctypes.data, side, scratch, band.x, band.right, band.y
        rows = max(1, _CALL_WORK // (self._cell_cost * (band.width + region.OVERRUN)))
        for first in range(band.y - 2 * self._radius, band.bottom, rows):
            if stop():
                return False
            compiled.step_rows(self._job_at, *place, first, min(first + rows, band.bottom))
        return True
