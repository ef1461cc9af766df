"""Steps the dirty rows of the tiles with compiled code."""

import numpy as np

from lifescope.engine.cells.bits import Integers
from lifescope.engine.kernels.layout import TILE_WORDS
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.universes.protocol import Stop
from lifescope.engine.universes.tiles import compiled
from lifescope.engine.universes.tiles.border import Border
from lifescope.engine.universes.tiles.kernel import tile_kernel
from lifescope.engine.universes.tiles.store import Store

_CALL_TILES = 100_000  # Tile updates between looks at `stop`: a few milliseconds.
_SWEEP_AFTER = 2_000  # Updates for each tile held, so that sweeping is a small share of the work.


class NumbaTileStepper:
    def __init__(self, circuit: Circuit, store: Store, border: Border) -> None:
        self._kernel = tile_kernel(circuit)
        self._planes = circuit.planes
        self._store = store
        self._state = np.zeros(compiled.STATE_WORDS + circuit.planes * TILE_WORDS, np.int64)
        self._border = border.table
        self._most_new_tiles = compiled.most_new_tiles(len(border.seams))
        self._indexed: Integers | None = None
        self._sweep_in = 0

    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        store = self._store
        state = self._state
        if store.spare < self._most_new_tiles or self._sweep_in <= 0:
            store.sweep(self._most_new_tiles)
            self._sweep_in = _SWEEP_AFTER * store.used + 10 * _CALL_TILES
        capacity = len(store.records)
        if self._indexed is not store.records:
            # The tiles have moved to new arrays, and may have new numbers.
            self._indexed = store.records
            self._table = np.zeros(2 << capacity.bit_length(), np.int64)
            self._queues = np.zeros(2 * capacity + 1, np.int64)
            state[compiled.INDEXED] = 1
            state[compiled.TABLE_MASK] = len(self._table) - 1

        state[compiled.USED] = store.used
        # Each call first looks at every tile, so it must do at least as much work again.
        work = max(_CALL_TILES // self._planes, store.used)
        arrays = store.cells, store.records, self._table, self._queues, state, self._border
        done: int = compiled.step_tiles(
            self._kernel.address,
            *(array.ctypes.data for array in arrays),
            capacity,
            self._most_new_tiles,
            self._planes,
            generation & 1,
            min(wanted, work),
            work,
        )
        store.used = int(state[compiled.USED])
        self._sweep_in -= min(work, (done + 1) * store.used)
        return done
