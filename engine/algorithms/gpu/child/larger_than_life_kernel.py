"""Steps a board under a Larger than Life rule with ranged.wgsl, in batches as `stepper.py` does."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from lifescope.engine.algorithms.gpu.child.bands import Bands
from lifescope.engine.algorithms.gpu.child.circuit_kernel import filled_in
from lifescope.engine.algorithms.gpu.child.device import (
    MAX_DISPATCHES,
    ComputeShader,
    Dispatch,
    DispatchQueue,
    Gpu,
)
from lifescope.engine.algorithms.gpu.child.stepper import Pacer
from lifescope.engine.algorithms.larger_than_life.summation import entering_and_leaving
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import divided_up
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import GpuError

_THREADS = 64
_MAX_GROUPS = 65_535
_LEAST_STRIP = 24
# Of a thread in a dispatch. Mesa's software adapter ends any loop after 65,535 rounds in all.
_MOST_TAPS = 8192
_TAPS_PER_COST = 32  # For each thread of a group. That is about the work of one of Life's tiles.
_TAPS_PER_ROW = 8  # What the rest of a row costs.


class RangedGpuStepper:
    def __init__(
        self, bands: Bands, queue: DispatchQueue, rule: LargerThanLife, wrap: bool
    ) -> None:
        card, ring = bands.card, bands.all
        radius = rule.neighbourhood.radius
        if min(band.rows for band in ring) < radius:
            raise GpuError(f"the board is too wide for {card.name} at a range of {radius}")
        self._bands = bands
        self._pacer = Pacer(card, queue)
        program, self._pipeline = _kernel(card, rule, wrap, bands.has_mask)

        pairs = np.concatenate([*entering_and_leaving(rule), *_spans(rule), [[0, 0]]])
        table = card.storage(8 * len(pairs))
        card.write(table, 0, pairs.astype(np.int32))
        self._row_taps = len(pairs) + _TAPS_PER_ROW
        self._turns = 2 * radius + _strip(rule)
        self._turns_at_once = max(1, _MOST_TAPS // self._row_taps)
        self._groups = [
            divided_up(bands.stride * divided_up(band.rows, _strip(rule)), _THREADS)
            for band in ring
        ]
        pauses = self._turns > self._turns_at_once
        paused = card.storage(4 * _sum_bits(rule) * _THREADS * (max(self._groups) if pauses else 1))
        self._neighbours = bands.neighbours
        self._bindings = [
            [
                program.bind(
                    queue,
                    *(one.buffers[side] for one in (above, band, below)),
                    table,
                    band.buffers[1 - side],
                    paused,
                )
                for band, (above, below) in zip(ring, self._neighbours, strict=True)
            ]
            for side in (0, 1)
        ]

    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        """Says how many generations were done: 0 if stopped."""
        side = self._bands.side
        batch: list[Dispatch] = []
        cost = done = 0
        is_split = False
        while True:
            for dispatch, own_cost in self._generation((side + done) & 1):
                is_full = cost + own_cost > self._pacer.allowance or len(batch) == MAX_DISPATCHES
                if batch and is_full:
                    # Until a generation is complete, the side that it starts from is untouched.
                    if not done and stop():
                        return 0
                    self._pacer.start(batch, cost)
                    batch, cost, is_split = [], 0, True
                batch.append(dispatch)
                cost += own_cost
            done += 1
            another = (done + 1) / done
            is_full = (
                another * cost > self._pacer.allowance or another * len(batch) > MAX_DISPATCHES
            )
            if done == wanted or is_split or is_full:
                break
        self._pacer.start(batch, cost)
        self._bands.side = (side + done) & 1
        if done == wanted:
            # Or its time would be hidden from whoever judges the card's speed.
            self._pacer.finish()
        return done

    def _generation(self, side: int) -> Iterator[tuple[Dispatch, int]]:
        """Once over the board, in dispatches that each fit the allowance, with their costs."""
        bands = self._bands
        for number, band in enumerate(bands.all):
            above, below = self._neighbours[number]
            sizes = bands.width, bands.stride, bands.height
            place = *sizes, band.top, band.rows, above.rows, below.rows
            for turn in range(0, self._turns, self._turns_at_once):
                end = min(turn + self._turns_at_once, self._turns)
                group_cost = divided_up((end - turn) * self._row_taps, _TAPS_PER_COST)
                first = 0
                while left := self._groups[number] - first:
                    count = max(1, min(left, self._pacer.allowance // group_cost, _MAX_GROUPS))
                    job = *place, first, turn, end
                    bindings = self._bindings[side][number]
                    yield Dispatch(self._pipeline, bindings, job, (count, 1)), count * group_cost
                    first += count


def _strip(rule: LargerThanLife) -> int:
    """A thread's rows. They are no fewer than those that lead up to them."""
    return max(_LEAST_STRIP, 2 * rule.neighbourhood.radius)


def _sum_bits(rule: LargerThanLife) -> int:
    return len(rule.sums).bit_length()


def _spans(rule: LargerThanLife) -> list[Any]:
    """Of births and of survivals. Sums count from the rule's least."""
    kinds = (rule.counted_from_least(spans) for spans in (rule.birth, rule.survival))
    return [np.reshape(spans, (-1, 2)) for spans in kinds]


@lru_cache(maxsize=32)
def _kernel(
    card: Gpu, rule: LargerThanLife, wrap: bool, has_mask: bool
) -> tuple[ComputeShader, Any]:
    taps = len(entering_and_leaving(rule)[0])
    births, survivals = _spans(rule)
    bits = _sum_bits(rule)
    constants = {
        "THREADS": _THREADS,
        "STRIP": _strip(rule),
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
    counts = {"PLANE": rule.planes, "BIT": bits, "DIGIT": min(bits, (2 * taps).bit_length())}
    program = ComputeShader(card, filled_in("ranged", constants, counts), reads=4, writes=2)
    return program, program.pipeline("main")
