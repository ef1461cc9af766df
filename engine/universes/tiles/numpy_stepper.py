"""Steps the awake tiles with numpy, whole and in batches."""

import numpy as np

from lifescope.engine.kernels.arrays import step_words
from lifescope.engine.kernels.layout import TILE_WORDS
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.universes.protocol import Stop
from lifescope.engine.universes.tiles.store import DIRTY, EAST, PUBLISH_AT_ONCE, WEST, Store

_BATCH = 128  # Tiles whose temporaries fit in the cache.
_SWEEP_EVERY = 256


class NumpyTileStepper:
    def __init__(self, circuit: Circuit, store: Store) -> None:
        self._circuit = circuit
        self._store = store

    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        store = self._store
        phase = generation & 1
        planes = self._circuit.planes
        awake = np.flatnonzero(store.records[: store.used, DIRTY + phase])
        is_last_part = len(awake) <= PUBLISH_AT_ONCE
        awake = awake[:PUBLISH_AT_ONCE]
        stepped = np.empty((planes, len(awake) * TILE_WORDS), np.uint64)
        for start in range(0, len(awake), _BATCH):
            tiles = awake[start : start + _BATCH]
            west, centre, east = (
                store.cells[column, phase].transpose(1, 0, 2).reshape(planes, -1)
                for column in (store.records[tiles, WEST], tiles, store.records[tiles, EAST])
            )
            # The tiles lie end to end as one column, a word to a row.
            for plane, words in enumerate(step_words(self._circuit, west, centre, east, 1, phase)):
                stepped[plane, start * TILE_WORDS :][: len(words)] = words
        store.publish(awake, 1 - phase, stepped.reshape(planes, -1, TILE_WORDS)[..., :64])
        store.records[awake, DIRTY + phase] = 0
        if not is_last_part:
            return 0
        if generation % _SWEEP_EVERY == 0:
            store.sweep()
        return 1
