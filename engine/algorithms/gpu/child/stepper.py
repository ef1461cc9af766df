"""Cuts the stepping of a board into batches that fit the pacer's allowance.

A round takes the whole board `depth` generations on, from one side's buffers to the other's. A
small board gets many rounds to a batch, and a large one many batches to a round.

Keeps the card busy with batches that each take a few milliseconds.

One batch runs while the next is encoded, and none is queued behind it, so a stop is soon obeyed:

    this thread   encode 1 │ encode 2 ┄wait┄│ encode 3 ┄wait┄│
    the card               │ run 1          │ run 2          │ run 3

Another thread times each batch, since this one may come back for it long after it has ended.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lifescope.engine.algorithms.gpu.child.bands import Bands
from lifescope.engine.algorithms.gpu.child.circuit_kernel import TileShape, step_kernel
from lifescope.engine.algorithms.gpu.child.device import (
    MAX_DISPATCHES,
    Dispatch,
    DispatchQueue,
    Gpu,
)
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import divided_up
from lifescope.engine.rules.circuit import Circuit

_BATCH_SECONDS = 0.015  # Watchdogs reset a card after two seconds.
_FIRST_ALLOWANCE = 256

_timekeeper = ThreadPoolExecutor(1, "lifescope-timekeeper")


class Pacer:
    def __init__(self, card: Gpu, queue: DispatchQueue) -> None:
        self.allowance = _FIRST_ALLOWANCE
        """The cost that has been fitting in the time of a batch, in tile-generations."""
        self._card = card
        self._queue = queue
        self._running: tuple[int, Future[float]] | None = None
        """The cost of the batch on the card, and the seconds that it will have taken."""

    def start(self, dispatches: Sequence[Dispatch], cost: int) -> None:
        """Waits for the batch before, and not for this one."""
        batch = self._queue.encode(dispatches)
        self.finish()
        started = time.perf_counter()
        self._queue.submit(batch)
        self._running = cost, _timekeeper.submit(self._seconds_until_done, started)

    def finish(self) -> None:
        if self._running is None:
            return
        cost, seconds = self._running
        self._running = None
        possible = int(cost * _BATCH_SECONDS / seconds.result())
        # A small batch is mostly overhead, so it lowers the allowance only if it was slow.
        if possible < cost:
            self.allowance = max(possible, _FIRST_ALLOWANCE // 4)
        else:
            self.allowance = max(self.allowance, min(possible, 4 * cost))

    def _seconds_until_done(self, started: float) -> float:
        self._card.wait()
        return time.perf_counter() - started


_MAX_GROUPS = 65_535


class GpuStepper:
    def __init__(
        self, bands: Bands, queue: DispatchQueue, circuit: Circuit, wrap: bool, shape: TileShape
    ) -> None:
        self._bands = bands
        self._pacer = Pacer(bands.card, queue)
        program, self._pipeline = step_kernel(bands.card, circuit, shape, wrap, bands.has_mask)
        ring = bands.all
        self._neighbours = bands.neighbours
        # For each side and band: read it and its neighbours, and write its other buffer.
        self._bindings = [
            [
                program.bind(
                    queue,
                    *(one.buffers[side] for one in (above, band, below)),
                    band.buffers[1 - side],
                )
                for band, (above, below) in zip(ring, self._neighbours, strict=True)
            ]
            for side in (0, 1)
        ]
        # A halo reaches only into the next band. A lone band is its own neighbour, over and over.
        lowest = min(band.rows for band in ring) if len(ring) > 1 else shape.generations
        self._depth = min(shape.generations, lowest)
        self._tiles_across = divided_up(bands.width, 32 * (shape.columns - 2))
        self._tiles_down = [divided_up(band.rows, shape.stored_rows) for band in ring]

    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        """Says how many generations were done: 0 if stopped.

        If more are wanted, the last batch is left running. Whatever looks next queues behind it.
        """
        depth = min(self._depth, wanted)
        side = self._bands.side
        # Loading and storing a tile costs about as much as a few generations.
        row_cost = self._tiles_across * (depth + 3)
        cost = row_cost * sum(self._tiles_down)
        rounds = min(
            wanted // depth, self._pacer.allowance // cost, MAX_DISPATCHES // len(self._tiles_down)
        )
        if rounds:
            dispatches: list[Dispatch] = []
            for done in range(rounds):
                source = (side + done) & 1
                dispatches += self._round(source, generation + done * depth, depth, row_cost)
            self._pacer.start(dispatches, rounds * cost)
        else:
            # One round is too much at once. Until it is complete, the current side is untouched.
            rounds = 1
            for dispatch in self._round(side, generation, depth, row_cost):
                if stop():
                    return 0
                self._pacer.start([dispatch], dispatch.groups[1] * row_cost)
        self._bands.side = (side + rounds) & 1
        if rounds * depth == wanted:
            # Or its time would be hidden from whoever judges the card's speed.
            self._pacer.finish()
        return rounds * depth

    def _round(self, side: int, generation: int, depth: int, row_cost: int) -> Iterator[Dispatch]:
        """Once over the board, in dispatches that each fit the allowance."""
        bands = self._bands
        for number, band in enumerate(bands.all):
            above, below = self._neighbours[number]
            place = (
                bands.width,
                bands.stride,
                bands.height,
                band.top,
                band.rows,
                above.rows,
                below.rows,
            )
            first = 0
            while left := self._tiles_down[number] - first:
                count = max(1, min(left, self._pacer.allowance // row_cost, _MAX_GROUPS))
                job = *place, first, depth, generation & 1
                yield Dispatch(
                    self._pipeline, self._bindings[side][number], job, (self._tiles_across, count)
                )
                first += count
