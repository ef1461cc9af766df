"""Steps a board with compiled code, on a band of rows per thread.

numba's own `parallel=True` is avoided: one of its threading layers aborts when two threads step,
another kills forked children, and with a core busy it is slower than one thread.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lifescope.engine.algorithms.dense.compiled import step_bands
from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.algorithms.dense.kernel import rows_kernel
from lifescope.engine.algorithms.dense.plan import plan_for
from lifescope.engine.algorithms.protocol import Stop
from lifescope.engine.grid.bits import Integers, Words, divided_up, last_word_mask
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.system.threads import cores, helpers

_CALL_WORDS = 3_000_000  # Word updates between looks at `stop`: a few milliseconds.


class NumbaBoardStepper:
    def __init__(self, circuit: Circuit, edges: Edges, unmasked: Words | None) -> None:
        self._unmasked = unmasked
        self._has_mask = unmasked is not None
        self._kernel = rows_kernel(circuit, self._has_mask)
        self._circuit = circuit
        self._edges = edges
        self._row_words = circuit.planes * edges.stride
        # Twisted edges' ghosts come from all over the board, so every generation must be whole.
        most_depth = 1 if edges.twisted else edges.height
        self._plan = plan = plan_for(edges.height, self._row_words, cores(), most_depth)
        scratch = 2 * (plan.band_rows + 2 * plan.depth) * self._row_words
        self._scratch = np.zeros((plan.threads, scratch), np.uint64)
        self._first_scratch = self._scratch.ctypes.data
        shape = circuit.planes, edges.stride, edges.width, edges.height
        joins = int(edges.wrap_x), int(edges.wrap_y), int(edges.twisted)
        self._layout = *shape, *joins, 0 if unmasked is None else unmasked.ctypes.data

    @cached_property
    def _columns(self) -> Words:
        """The bits of a row that are cells, and not ghosts or padding."""
        edges = self._edges
        columns = np.zeros(edges.stride, np.uint64)
        columns[: edges.words] = ~np.uint64(0)
        columns[edges.words - 1] = last_word_mask(edges.width)
        return columns

    def step_once(self, cells: Words, spare: Words, generation: int) -> None:
        """As `step`, with as little Python as can be. The edges are not twisted."""
        arrays = cells.ctypes.data, spare.ctypes.data, self._first_scratch
        rows = 0, self._edges.height, self._plan.band_rows
        step_bands(self._kernel.address, *arrays, *self._layout, *rows, 1, 1, generation & 1, 0, 0)

    def step(
        self,
        cells: Words,
        spare: Words,
        generation: int,
        wanted: int,
        stop: Stop,
        counts: Integers | None = None,
    ) -> int:
        edges = self._edges
        threads, depth, band_rows = self._plan
        if wanted < depth:
            depth = wanted
            threads = plan_for(edges.height, self._row_words, threads, depth).threads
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

        kernel = (
            self._kernel
            if counts is None
            else rows_kernel(self._circuit, self._has_mask, counts=True)
        )
        shares = None if counts is None else np.zeros((threads, 1 + depth * rounds), np.int64)

        def take_bands(thread: int, tops: Iterator[int] = tops) -> bool:
            arrays = cells.ctypes.data, spare.ctypes.data, self._scratch[thread].ctypes.data
            counting = 0, 0
            if shares is not None:
                counting = self._columns.ctypes.data, shares[thread].ctypes.data
            for top in tops:
                if stop():
                    return False
                rows = top, min(top + rows_per_call, edges.height), band_rows
                step_bands(
                    kernel.address,
                    *arrays,
                    *self._layout,
                    *rows,
                    depth,
                    rounds,
                    generation & 1,
                    *counting,
                )
            return True

        if edges.twisted:
            edges.fill(cells)
        others = [helpers().submit(take_bands, thread) for thread in range(1, threads)]
        try:
            finished = take_bands(0)
        finally:
            helped = [other.result() for other in others]
            if edges.twisted:
                edges.clear(cells)
        if counts is not None and shares is not None:
            counts[: depth * rounds] = shares[:, 1:].sum(axis=0)
        return depth * rounds if finished and all(helped) else 0
