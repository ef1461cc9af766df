"""The kernel that steps Larger than Life rules: `larger_than_life.wgsl`, made for one rule.

The shader's opening comment gives the idea. A thread carries the neighbourhood sums of 32 cells
down a *strip* of rows. A *tap* is a cell that enters or leaves the neighbourhood from one row to
the next, and a *turn* is one row of a thread's work.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from lifescope.engine.algorithms.gpu.child.bands import Band, Bands
from lifescope.engine.algorithms.gpu.child.device import ComputeShader, Gpu
from lifescope.engine.algorithms.gpu.child.kernel import GpuKernel, Sweep, fill_template
from lifescope.engine.algorithms.larger_than_life.summation import entering_and_leaving
from lifescope.engine.grid.bits import divided_up
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import GpuError

_THREADS = 64
_LEAST_STRIP = 24
_MOST_TAPS = 8192
"""The most additions and subtractions of neighbours that a GPU thread may do in one dispatch.

Mesa's software adapter ends a thread's loops after 65,535 iterations in all.
"""
_TAPS_PER_COST = 32
"""The number of a cell's neighbours that a GPU thread can count in one unit of time.

The unit is the time that one workgroup takes to step its share of a Life grid by one generation, as
in `Sweep.unit_cost`.
"""
_ROW_OVERHEAD_TAPS = 8
"""A GPU thread's fixed time per row of cells, in multiples of the time to count one neighbour."""


class LargerThanLifeKernel(GpuKernel):
    """The GPU kernel for a Larger than Life rule.

    Its work can be split between dispatches in units of one workgroup.
    """

    def __init__(self, bands: Bands, rule: LargerThanLife, wrap: bool) -> None:
        gpu, radius = bands.gpu, rule.neighbourhood.radius
        if min(band.rows for band in bands.all) < radius:
            raise GpuError(f"the board is too wide for {gpu.name} at a range of {radius}")
        self.shader, self.pipeline = _compile(gpu, rule, wrap, bands.has_mask)
        self._stride = bands.stride
        self._strip_rows = _strip_rows(rule)

        pairs = np.concatenate([*entering_and_leaving(rule), *_sum_ranges(rule), [[0, 0]]])
        table = gpu.storage(8 * len(pairs))
        gpu.write(table, 0, pairs.astype(np.int32))
        self.extra_inputs = [table]

        self._taps_per_turn = len(pairs) + _ROW_OVERHEAD_TAPS
        self._turns = 2 * radius + self._strip_rows
        self._turns_per_sweep = max(1, _MOST_TAPS // self._taps_per_turn)
        # If a strip takes several sweeps, every thread keeps its sums in a buffer between them.
        pauses = self._turns > self._turns_per_sweep
        paused_groups = max(map(self._workgroups_in, bands.all)) if pauses else 1
        self.extra_outputs = [gpu.storage(4 * _sum_bits(rule) * _THREADS * paused_groups)]

    def sweeps(self, band: Band, generation: int, generations: int) -> list[Sweep]:
        sweeps = []
        for first in range(0, self._turns, self._turns_per_sweep):
            end = min(first + self._turns_per_sweep, self._turns)
            cost = divided_up((end - first) * self._taps_per_turn, _TAPS_PER_COST)
            sweeps.append(Sweep(self._workgroups_in(band), cost, (first, end)))
        return sweeps

    def workgroups(self, units: int) -> tuple[int, int]:
        return units, 1

    def _workgroups_in(self, band: Band) -> int:
        return divided_up(self._stride * divided_up(band.rows, self._strip_rows), _THREADS)


def _strip_rows(rule: LargerThanLife) -> int:
    """Return the number of consecutive rows that each GPU thread steps.

    A thread first adds up `2 * radius` rows to get its initial neighbour counts. It steps at least
    that many, so that this setup is no more than half of its work.
    """
    return max(_LEAST_STRIP, 2 * rule.neighbourhood.radius)


def _sum_bits(rule: LargerThanLife) -> int:
    return len(rule.sums).bit_length()


def _sum_ranges(rule: LargerThanLife) -> list[Any]:
    """Return the ranges of neighbour counts for birth, and those for survival.

    Each range is a row `(first, last)`. The rule's lowest possible count, which is below 0 if some
    neighbours have negative weights, is subtracted from both.
    """
    kinds = (rule.counted_from_least(spans) for spans in (rule.birth, rule.survival))
    return [np.reshape(spans, (-1, 2)) for spans in kinds]


@lru_cache(maxsize=32)
def _compile(
    gpu: Gpu, rule: LargerThanLife, wrap: bool, has_mask: bool
) -> tuple[ComputeShader, Any]:
    """Compile the GPU shader that steps a Larger than Life rule; return it with its pipeline."""
    taps = len(entering_and_leaving(rule)[0])
    births, survivals = _sum_ranges(rule)
    bits = _sum_bits(rule)
    constants = {
        "THREADS": _THREADS,
        "STRIP": _strip_rows(rule),
        "RADIUS": rule.neighbourhood.radius,
        "PLANES": rule.planes,
        "LAST_STATE": rule.last_state,
        "BITS": bits,
        "START": -rule.sums.start,
        "TAPS": taps,
        "BIRTHS": len(births),
        "SURVIVALS": len(survivals),
        "WRAP": wrap,
        "HAS_MASK": has_mask,
    }
    loop_counts = {"PLANE": rule.planes, "BIT": bits, "DIGIT": min(bits, (2 * taps).bit_length())}
    shader = ComputeShader(
        gpu, fill_template("larger_than_life", constants, loop_counts), reads=4, writes=2
    )
    return shader, shader.pipeline("main")
