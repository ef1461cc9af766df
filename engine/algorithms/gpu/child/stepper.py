"""Steps a grid with any kernel, in batches that each keep the GPU busy for a few milliseconds.

A *round* takes the whole grid a few generations on. It reads the *front* buffers, which hold the
current cells, and writes the back ones. A *batch* is one submission to the GPU. A small grid gets
many rounds to a batch, and a large one many batches to a round.

One batch runs while the next is encoded, and none is queued behind it, so stepping can soon stop:

    this thread   encode 1 │ encode 2 ┄wait┄│ encode 3 ┄wait┄│
    the GPU                │ run 1          │ run 2          │ run 3

A second thread times each batch, since the thread that submitted a batch may not check on it until
long after the batch has ended.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lifescope.engine.algorithms.gpu.child.bands import Bands
from lifescope.engine.algorithms.gpu.child.device import (
    MAX_DISPATCHES,
    Dispatch,
    DispatchQueue,
    Gpu,
)
from lifescope.engine.algorithms.gpu.child.kernel import GpuKernel, Sweep
from lifescope.engine.algorithms.universe import Stop

_BATCH_SECONDS = 0.015  # Watchdogs reset a GPU that is busy with one batch for two seconds.
_FIRST_ALLOWANCE = 256
_MAX_WORKGROUPS = 65_535  # WebGPU's limit along each axis of a dispatch.

_timekeeper = ThreadPoolExecutor(1, "lifescope-timekeeper")


class Pacer:
    """An object that submits batches of GPU work, and times each to choose the next one's size."""

    def __init__(self, gpu: Gpu, queue: DispatchQueue) -> None:
        self.allowance = _FIRST_ALLOWANCE
        """The most work to put in one submission to the GPU: what should take `_BATCH_SECONDS`.

        The unit is one workgroup's step of Life by one generation, as in `Sweep.unit_cost`.
        """
        self._gpu = gpu
        self._queue = queue
        self._running: tuple[int, Future[float]] | None = None
        """The GPU's work in progress: its estimated cost, and a `Future` of the seconds taken.

        The cost is a relative time, in which one workgroup's step of Life by one generation is 1.
        """

    def start(self, dispatches: Sequence[Dispatch], cost: int) -> None:
        """Encode `dispatches`, wait for the GPU to finish its earlier work, and submit them."""
        batch = self._queue.encode(dispatches)
        self.finish()
        started = time.perf_counter()
        self._queue.submit(batch)
        self._running = cost, _timekeeper.submit(self._seconds_until_done, started)

    def finish(self) -> None:
        """Wait for the GPU to finish a batch of work, and set the size limit for later batches.

        The limit depends on how long this batch took.
        """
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
        self._gpu.wait()
        return time.perf_counter() - started


class GpuStepper:
    """Runs a `GpuKernel` over a whole grid, in GPU submissions of a few milliseconds each."""

    def __init__(self, bands: Bands, queue: DispatchQueue, kernel: GpuKernel) -> None:
        self._bands = bands
        self._kernel = kernel
        self._pacer = Pacer(bands.gpu, queue)
        self._bindings: tuple[list[object], list[object]] = [], []
        """The wgpu bind groups of the shader that steps a grid, indexed `[buffer read][band]`.

        Each horizontal band of the grid has two buffers. A step reads one and writes the other.
        """
        self._geometry: list[tuple[int, ...]] = []
        """For each `Band` of a grid's rows, the first seven arguments of the shader that steps it.

        They are the grid's width, row stride and height, the band's top row, and the heights of the
        band and of its two neighbours.
        """
        sizes = bands.width, bands.stride, bands.height
        for band, (above, below) in zip(bands.all, bands.neighbours, strict=True):
            self._geometry.append((*sizes, band.top, band.rows, above.rows, below.rows))
            for front in (0, 1):
                inputs = [one.buffers[front] for one in (above, band, below)]
                buffers = *inputs, *kernel.extra_inputs, band.buffers[1 - front]
                bind_group = kernel.shader.bind(queue, *buffers, *kernel.extra_outputs)
                self._bindings[front].append(bind_group)

    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        """Advance by at most `wanted` generations; return how many, or 0 if `stop()` turns true.

        The kernel may run over a small grid several times in one submission to the GPU, while one
        run over a large grid takes several submissions. If fewer than `wanted` generations were
        done, the last submission is left running, and any later GPU work queues behind it.
        """
        per_round = min(self._kernel.most_generations, wanted)
        sweeps = [sweep for _, sweep in self._round(generation, per_round)]
        round_cost = sum(sweep.units * sweep.unit_cost for sweep in sweeps)
        fitting = min(self._pacer.allowance // round_cost, MAX_DISPATCHES // len(sweeps))
        rounds = max(1, min(fitting, wanted // per_round))
        for dispatches, cost in self._batches(generation, per_round, rounds):
            # Until a lone round is complete, the front buffers are untouched, so it can be dropped.
            if not fitting and stop():
                return 0
            self._pacer.start(dispatches, cost)
        self._bands.front = (self._bands.front + rounds) & 1
        if rounds * per_round == wanted:
            # Otherwise the last batch's time would be hidden from whoever judges the GPU's speed.
            self._pacer.finish()
        return rounds * per_round

    def _round(self, generation: int, generations: int) -> Iterator[tuple[int, Sweep]]:
        """Yield all the GPU work that takes the grid `generations` on, a band of rows at a time.

        Each item is a band's index, and one pass of the shader over that band (a `Sweep`).
        """
        for number, band in enumerate(self._bands.all):
            for sweep in self._kernel.sweeps(band, generation, generations):
                yield number, sweep

    def _batches(
        self, generation: int, per_round: int, rounds: int
    ) -> Iterator[tuple[list[Dispatch], int]]:
        """Split the work of running the kernel `rounds` times over the grid into GPU submissions.

        Yield the dispatches and the estimated cost of each submission. The limit on that cost,
        `Pacer.allowance`, is read afresh each time, since each submission may change it.
        """
        batch: list[Dispatch] = []
        cost = 0
        for done in range(rounds):
            front = (self._bands.front + done) & 1
            for band, sweep in self._round(generation + done * per_round, per_round):
                first = 0
                while left := sweep.units - first:
                    is_full = cost + sweep.unit_cost > self._pacer.allowance
                    if batch and (is_full or len(batch) == MAX_DISPATCHES):
                        yield batch, cost
                        batch, cost = [], 0
                    room = (self._pacer.allowance - cost) // sweep.unit_cost
                    units = max(1, min(left, room, _MAX_WORKGROUPS))
                    batch.append(self._dispatch(front, band, sweep, first, units))
                    cost += units * sweep.unit_cost
                    first += units
        yield batch, cost

    def _dispatch(self, front: int, band: int, sweep: Sweep, first: int, units: int) -> Dispatch:
        kernel = self._kernel
        job = *self._geometry[band], first, *sweep.job
        return Dispatch(kernel.pipeline, self._bindings[front][band], job, kernel.workgroups(units))
