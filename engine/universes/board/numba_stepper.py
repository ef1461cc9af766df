"""Steps a board with compiled code, on a band of rows per thread.

numba's own `parallel=True` is avoided: one of its threading layers aborts when two threads step,
another kills forked children, and with a core busy it is slower than one thread.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import psutil

from lifescope.engine.cells.bits import Words, divided_up
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.universes.board.compiled import step_bands
from lifescope.engine.universes.board.edges import Edges
from lifescope.engine.universes.board.kernel import rows_kernel
from lifescope.engine.universes.protocol import Stop

_BAND_WORDS = 40_000  # Two generations of a band fit a second-level cache.
_MAX_DEPTH = 32
_THREAD_WORDS = 100_000  # Word updates that repay a hand-off to another thread.
_CALL_WORDS = 3_000_000  # Word updates between looks at `stop`: a few milliseconds.


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "lifescope-band")


class NumbaBoardStepper:
    def __init__(self, circuit: Circuit, edges: Edges) -> None:
        self._kernel = rows_kernel(circuit)
        self._edges = edges
        self._row_words = circuit.planes * edges.stride
        # Bands overlap by their depth, so low ones cannot afford many generations.
        self._band_rows = min(edges.height, max(32, _BAND_WORDS // self._row_words))
        cores = _cores()
        self._depth = max(1, min(_MAX_DEPTH, self._band_rows // 8, edges.height // (16 * cores)))
        if edges.twisted:
            # Their ghosts come from all over the board, so every generation must be whole.
            self._depth = 1
        scratch = 2 * (self._band_rows + 2 * self._depth) * self._row_words
        self._scratch = np.zeros((self._threads(self._depth, cores), scratch), np.uint64)

    def step(self, cells: Words, spare: Words, generation: int, wanted: int, stop: Stop) -> int:
        edges = self._edges
        depth = min(self._depth, wanted)
        threads = self._threads(depth, len(self._scratch))
        work = depth * edges.height * self._row_words
        rounds = 1
        if threads == 1 and not edges.twisted:
            # One thread can go over a small board many times in a call, if the number is odd.
            affordable = max(1, min(wanted // depth, _CALL_WORDS // work))
            rounds = affordable if affordable % 2 else affordable - 1
        calls = threads * divided_up(work, threads * _CALL_WORDS)
        rows_per_call = divided_up(edges.height, calls)
        # The threads share this iterator, so each takes the next rows as it becomes free.
        tops = iter(range(0, edges.height, rows_per_call))
        shape = len(cells), edges.stride, edges.width, edges.height
        joins = edges.wrap_x, edges.wrap_y, edges.twisted

        def take_bands(scratch: Words, tops: Iterator[int] = tops) -> bool:
            arrays = cells.ctypes.data, spare.ctypes.data, scratch.ctypes.data
            for top in tops:
                if stop():
                    return False
                rows = top, min(top + rows_per_call, edges.height), self._band_rows
                step_bands(
                    self._kernel.address,
                    *arrays,
                    *shape,
                    *joins,
                    *rows,
                    depth,
                    rounds,
                    generation & 1,
                )
            return True

        if edges.twisted:
            edges.fill(cells)
        helpers = [_pool(os.getpid()).submit(take_bands, own) for own in self._scratch[1:threads]]
        try:
            finished = take_bands(self._scratch[0])
        finally:
            helped = [helper.result() for helper in helpers]
            if edges.twisted:
                edges.clear(cells)
        return depth * rounds if finished and all(helped) else 0

    def _threads(self, depth: int, most: int) -> int:
        work = depth * self._edges.height * self._row_words
        return max(1, min(most, work // _THREAD_WORDS))
