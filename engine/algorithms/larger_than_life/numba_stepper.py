"""Steps rectangles of cells (each a `Region`) with compiled code, following a `SummationPlan`.

Each short burst of stepping uses the first of these methods that applies:

    a busy grid, small neighbourhood    many generations at once, as bits (`bit_sliced.py`)
    only small regions                  many generations in one compiled call, on one thread
    a large region                      one generation, with a band of rows for each thread
"""

from itertools import pairwise

import numpy as np

from lifescope.engine.algorithms.larger_than_life import compiled
from lifescope.engine.algorithms.larger_than_life.bit_sliced import (
    can_be_bit_sliced,
    step_bit_sliced,
)
from lifescope.engine.algorithms.larger_than_life.kernel import (
    sum_offset,
    sums_kernel,
    totals_kernel,
    uses_states_as_values,
)
from lifescope.engine.algorithms.larger_than_life.region import OVERRUN, WIDTH, Region
from lifescope.engine.algorithms.larger_than_life.summation import plan_summation
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.threads import cores, run_on_threads

# Work is counted in bytes added into sums, of which a core does some tens of billions a second.
_CALL_WORK = 200_000_000  # The work between checks of `stop`.
_THREAD_WORK = 12_000_000  # The least work that is worth handing to another thread.
_WORK_PER_SUM = 12  # The work on a cell apart from adding terms, for each byte of its sum.


class NumbaRegionStepper:
    """Steps rectangles of cells under one Larger than Life rule, with compiled code.

    It owns the rule's compiled functions, and their scratch memory.
    """

    def __init__(self, rule: LargerThanLife) -> None:
        self._rule = rule
        self._plan = plan = plan_summation(rule)
        self._cores = cores()
        self._radius = radius = rule.neighbourhood.radius
        self._cell_cost = plan.tap_count * plan.tap_bytes + _WORK_PER_SUM * plan.sum_bytes
        self._kernels = totals_kernel(plan), sums_kernel(rule)
        self._can_bit_slice = can_be_bit_sliced(rule)
        self._outcomes = rule.outcomes()
        self._table: Integers | None = None
        self._widest = 0
        self._scratch: list[Integers] = []

        directions = plan.directions
        taps = [
            (directions.index(tap.direction), radius - tap.dy, tap.dx * plan.tap_bytes)
            for stencil in plan.stencils
            for tap in stencil
        ]
        self._rule_data = rule_data = np.zeros(compiled.TAPS + 3 * len(taps), np.int64)
        rule_data[compiled.TAPS :] = np.ravel(taps)
        rule_data[compiled.TOTALS_KERNEL] = self._kernels[0].address
        rule_data[compiled.SUMS_KERNEL] = self._kernels[1].address
        rule_data[compiled.OUTCOMES] = self._outcomes.ctypes.data
        rule_data[compiled.DIRECTIONS] = len(directions)
        rule_data[compiled.STATES_ARE_VALUES] = uses_states_as_values(plan)
        rule_data[compiled.TAP_BYTES] = plan.tap_bytes
        rule_data[compiled.SUM_BYTES] = size = plan.sum_bytes
        start = (plan.start - sum_offset(rule)) % 256**size
        rule_data[compiled.STARTING_SUMS] = np.full(8 // size, start, f"u{size}").view(np.int64)[0]
        rule_data[compiled.CARRIES_TWO_ROWS] = plan.carry[1] != 0
        rule_data[compiled.TAP_COUNT] = len(taps)
        rule_data[compiled.CELL_COST] = self._cell_cost
        self._rule_data_at = rule_data.ctypes.data

    def step(
        self, regions: list[Region], table: Integers, phase: int, wanted: int, stop: Stop
    ) -> int:
        if self._can_bit_slice and (
            done := step_bit_sliced(self._rule, regions[0], phase, wanted, self._cores, stop)
        ):
            return done
        if table is not self._table:
            self._resize_buffers(table)
        most_each = _CALL_WORK if self._cores == 1 else 2 * _THREAD_WORK
        arguments = table.ctypes.data, len(table), phase, self._scratch_of(0)
        # Every generation costs some work, so this limit only keeps the number within an int64.
        wanted = min(wanted, _CALL_WORK)
        if done := compiled.step_regions(
            self._rule_data_at, *arguments, wanted, most_each, _CALL_WORK
        ):
            return int(done)
        has_room = all(region.has_room(phase) for region in regions)
        return int(has_room and all(self._step_region(region, phase, stop) for region in regions))

    def _resize_buffers(self, table: Integers) -> None:
        """Resize the buffers for summing neighbourhoods, to fit the widest rectangle of cells.

        Each row of `table` describes one of the rectangles that are being stepped.
        """
        self._widest = int(table[:, WIDTH].max())
        self._zeros = np.zeros(self._row_length * self._plan.tap_bytes, np.uint8)
        self._rule_data[compiled.ZEROS] = self._zeros.ctypes.data
        self._scratch = []
        self._table = table

    @property
    def _row_length(self) -> int:
        return compiled.row_length(self._widest, self._rule.reach)

    def _scratch_of(self, thread: int) -> int:
        """Return the address of the scratch memory in which a thread sums neighbourhoods.

        `compiled.py` shows its layout.
        """
        while len(self._scratch) <= thread:
            plan = self._plan
            lines = len(plan.directions) * (2 * self._radius + 4)
            rows = self._row_length * (4 * plan.sum_bytes + lines * plan.tap_bytes)
            words = plan.tap_count + lines + (rows + OVERRUN) // 8
            self._scratch.append(np.empty(words, np.int64))
        return self._scratch[thread].ctypes.data

    def _step_region(self, region: Region, phase: int, stop: Stop) -> bool:
        """Step a rectangle of cells by one generation; return False if `stop()` ended it early."""
        area = region.area_to_step(phase)
        if not area.height:
            return True
        region.set_box(1 - phase, area)
        work = self._cell_cost * area.width * area.height
        # Each band first goes over the rows that lead up to it, so short bands gain little.
        threads = max(1, min(self._cores, work // _THREAD_WORK, area.height // self._radius))
        tops = [area.height * thread // threads for thread in range(threads + 1)]
        # A pass down a band carries its sums from row to row, so each thread keeps to one band.
        bands = [area.rows(slice(*rows)) for rows in pairwise(tops)]
        scratches = [self._scratch_of(thread) for thread in range(threads)]

        def step_band(thread: int) -> bool:
            return self._step_band(region, phase, stop, bands[thread], scratches[thread])

        if not all(run_on_threads(step_band, threads)):
            return False
        compiled.find_box(
            region.record.ctypes.data, 1 - phase, area.x, area.y, area.right, area.bottom
        )
        return True

    def _step_band(self, region: Region, phase: int, stop: Stop, band: Rect, scratch: int) -> bool:
        """Step the cells in `band`, a part of the rectangle `region`, by one generation.

        Call `stop()` every few rows, and give up if it returns True. Return whether all was done.
        """
        arguments = region.record.ctypes.data, phase, scratch, band.x, band.right, band.y
        rows = max(1, _CALL_WORK // (self._cell_cost * (band.width + OVERRUN)))
        for first in range(band.y - 2 * self._radius, band.bottom, rows):
            if stop():
                return False
            compiled.step_rows(
                self._rule_data_at, *arguments, first, min(first + rows, band.bottom)
            )
        return True
