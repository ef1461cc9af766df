"""Steps a grid that is stored as tiles, 64×64 squares of cells, with compiled code.

Only the rows that may change are stepped. Each thread takes the tiles in one stripe of the grid.

Compiled code cannot allocate, so this module provides its memory before each call: empty tiles for
the pattern to grow into, a hash table, and each thread's queues and thread state.
"""

import time
from functools import partial

import numpy as np

from lifescope.engine.algorithms.tiles import stripes, waking
from lifescope.engine.algorithms.tiles.border import Border
from lifescope.engine.algorithms.tiles.compiled import step_tiles
from lifescope.engine.algorithms.tiles.kernel import tile_kernel
from lifescope.engine.algorithms.tiles.store import DIRTY, TileStore
from lifescope.engine.algorithms.tiles.tuner import ThreadTuner
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.grid.bits import Integers
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.system.threads import cores, run_on_threads

_CALL_TILES = 100_000  # The tiles that a thread steps in one slice: a few milliseconds.
_FIRST_CALL_TILES = 10_000  # Enough to tell the `ThreadTuner` how much there is to do.
_SWEEP_AFTER = 2_000  # About how many generations pass between slow sweeps for unneeded tiles.


class NumbaTileStepper:
    """Steps a grid's 64×64 tiles of cells with compiled code, on one or more threads."""

    def __init__(self, circuit: Circuit, store: TileStore, border: Border) -> None:
        self._kernel = tile_kernel(circuit, has_mask=border.masks is not None)
        self._planes = circuit.planes
        self._state_words = stripes.thread_state_words(circuit)
        self._store = store
        self._border = border.table
        self._shared = np.zeros(waking.SHARED_WORDS, np.int64)
        self._tuner = ThreadTuner(cores())
        self._thread_states = self._queues = np.zeros((0, 0), np.int64)
        # Stepping one tile can add its neighbours, and for each `Seam` two tiles and theirs.
        self._most_new_tiles = 8 + 12 * len(border.seams)
        self._indexed: Integers | None = None  # The records that the hash table was built from.
        self._sweep_in = 0
        self._call_tiles = _FIRST_CALL_TILES

    def step(self, generation: int, wanted: int, stop: Stop, gains: Integers | None = None) -> int:
        store = self._store
        # Each call first looks at every tile, so it must do at least as much work again.
        work = max(self._call_tiles, store.used)
        self._call_tiles = _CALL_TILES // self._planes
        wanted = min(wanted, work)
        threads = self._tuner.thread_count(wanted)
        if store.spare < threads * self._most_new_tiles or self._sweep_in <= 0:
            store.sweep(self._most_new_tiles)
            self._sweep_in = _SWEEP_AFTER * store.used + 10 * _CALL_TILES
        threads = min(threads, store.spare // self._most_new_tiles)
        self._prepare(threads)

        started = time.perf_counter()
        thread_gains = None if gains is None else np.zeros((threads, wanted), np.int64)
        done = self._run(threads, generation & 1, wanted, work, thread_gains)
        if gains is not None and thread_gains is not None:
            gains[:done] = thread_gains[:, :done].sum(axis=0)
        stepped = int(self._thread_states[:threads, stripes.STEPPED].sum())
        self._tuner.report(threads, done, stepped, time.perf_counter() - started)
        self._sweep_in -= min(threads * work, (done + 1) * store.used)
        return done

    def _prepare(self, threads: int) -> None:
        """Get ready to step the grid's 64×64 tiles on `threads` threads.

        Update the hash table of tiles by position, and allocate each thread's queues and state.
        """
        store, shared = self._store, self._shared
        capacity = len(store.records)
        if self._indexed is not store.records:
            # The tiles have moved to new arrays, and may have new numbers.
            self._indexed = store.records
            self._table = np.zeros(2 << capacity.bit_length(), np.int64)
            shared[waking.INDEXED] = 1
            shared[waking.TABLE_MASK] = len(self._table) - 1
        # The queues and outboxes allow for the worst case, but only what is written takes memory.
        if len(self._queues) < threads or self._queues.shape[1] != 2 * capacity:
            self._queues = np.empty((threads, 2 * capacity), np.int64)
        if len(self._thread_states) < threads:
            self._thread_states = np.zeros((threads, self._state_words), np.int64)
        shared[waking.USED] = store.used
        shared[waking.HALTED] = 0
        if shared[waking.INDEXED] < store.used:
            waking.index_tiles(
                store.records.ctypes.data, self._table.ctypes.data, shared.ctypes.data
            )

    def _run(
        self, threads: int, phase: int, wanted: int, work: int, thread_gains: Integers | None
    ) -> int:
        """Step the grid's tiles on `threads` threads; return how many generations were finished."""
        store = self._store
        records, thread_states = store.records, self._thread_states[:threads]
        axis, cuts = (
            stripes.cut_into_stripes(records[: store.used], threads)
            if threads > 1
            else stripes.SINGLE_STRIPE
        )
        thread_states[:, : stripes.OUTBOXES] = 0
        for thread_state, first, end in zip(thread_states, cuts, cuts[1:], strict=False):
            thread_state[stripes.AXIS : stripes.END + 1] = axis, first, end
        if thread_gains is not None:
            thread_states[:, stripes.COUNTS] = [row.ctypes.data for row in thread_gains]
        arrays = (
            store.cells,
            records,
            self._table,
            self._shared,
            self._border,
            self._queues,
            thread_states,
        )
        step_stripe = partial(
            step_tiles,
            self._kernel.address,
            *(array.ctypes.data for array in arrays),
            thread_states.strides[0],
            threads,
            store.used,
            len(records) - threads * self._most_new_tiles,
            len(records),
            self._planes,
            phase,
            wanted,
            work,
        )
        try:
            # A thread may halt without having seen the others finish, so the highest count is true.
            done: int = max(run_on_threads(step_stripe, threads))
        finally:
            store.used = int(self._shared[waking.USED])
            if threads > 1:
                self._empty_outboxes(thread_states)
        return done

    def _empty_outboxes(self, thread_states: Integers) -> None:
        """Mark as needing a step every row of cells that one thread has asked another to step.

        A thread that stopped early may have missed those requests. Marking a row twice is harmless.
        """
        for thread_state in thread_states:
            for phase in (0, 1):
                start = stripes.OUTBOXES + phase * stripes.OUTBOX_WORDS
                messages = thread_state[start : start + thread_state[stripes.OUTBOX_LENGTH + phase]]
                np.bitwise_or.at(
                    self._store.records[:, DIRTY + phase], messages[::2], messages[1::2]
                )
