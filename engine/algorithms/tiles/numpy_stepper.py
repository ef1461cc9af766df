"""Uses numpy to step a grid that is stored as tiles, 64×64 squares of cells.

Only the tiles that may change are stepped, in batches, but all 64 rows of each are.
"""

import numpy as np

from lifescope.engine.algorithms.tiles.border import Border
from lifescope.engine.algorithms.tiles.store import (
    DIRTY,
    EAST,
    TILE_WORDS,
    WEST,
    WRITE_BATCH_TILES,
    TileStore,
    X,
    Y,
)
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.codegen.arrays import step_words
from lifescope.engine.grid.bits import Integers, Words, any_plane, population
from lifescope.engine.rules.circuit import Circuit

_BATCH = 128  # The number of tiles whose temporary arrays fit in the processor's cache.
_SWEEP_EVERY = 256  # Generations between freeing the tiles that are empty and asleep.
# All ones in each odd row. A tile's words start with row -1.
_ODD_ROWS = np.tile(np.array([2**64 - 1, 0], np.uint64), _BATCH * TILE_WORDS // 2)


class NumpyTileStepper:
    """Steps a grid's 64×64 tiles of cells with numpy, by at most one generation in each call."""

    def __init__(self, circuit: Circuit, store: TileStore, border: Border) -> None:
        self._border = border
        self._circuit = circuit
        self._store = store

    def step(self, generation: int, wanted: int, stop: Stop, gains: Integers | None = None) -> int:
        store = self._store
        phase = generation & 1
        planes = self._circuit.planes
        awake = np.flatnonzero(store.records[: store.used, DIRTY + phase])
        is_last_part = len(awake) <= WRITE_BATCH_TILES
        awake = awake[:WRITE_BATCH_TILES]
        stepped = np.empty((planes, len(awake) * TILE_WORDS), np.uint64)
        for start in range(0, len(awake), _BATCH):
            tiles = awake[start : start + _BATCH]
            west, centre, east = (
                store.cells[column, phase].transpose(1, 0, 2).reshape(planes, -1)
                for column in (store.records[tiles, WEST], tiles, store.records[tiles, EAST])
            )
            # The tiles lie end to end as one column, a word to a row.
            odd_row = _ODD_ROWS[: centre.shape[1]]
            following = step_words(self._circuit, west, centre, east, 1, phase, odd_row)
            for plane, words in enumerate(following):
                stepped[plane, start * TILE_WORDS :][: len(words)] = words
        rows = stepped.reshape(planes, -1, TILE_WORDS)[..., :64]
        if masks := self._border.masks:
            rows &= ~masks.at(store.records[awake, X : Y + 1])
        if self._border.is_touched_by(store.records[awake, X : Y + 1]):
            rows = self._with_ghosts(awake, 1 - phase, rows)
        if gains is not None:
            inside = self._border.inside(store.records[awake, X : Y + 1])
            overwritten = store.words(awake, 1 - phase)
            gains[0] = population(rows & inside) - population(overwritten & inside)
        store.write_and_wake(awake, 1 - phase, rows)
        store.records[awake, DIRTY + phase] = 0
        if not is_last_part:
            return 0
        if generation % _SWEEP_EVERY == 0:
            store.sweep()
        return 1

    def _with_ghosts(self, tiles: Integers, phase: int, stepped: Words) -> Words:
        """Update the ghost cells after a step, and return the 64×64 `tiles` with their new ghosts.

        A *ghost* is a cell just outside the grid, which copies a cell at the edge that is joined to
        it. The ghosts in the `TileStore` are changed. `stepped` holds the tiles' next generation,
        in which the ghosts were stepped like ordinary cells; the result is a corrected copy of it.
        """
        store, border = self._store, self._border
        keys = store.records[tiles, X : Y + 1]
        inside = border.inside(keys)
        stepped = stepped & inside
        if border.seams:
            changed = any_plane(stepped ^ store.words(tiles, phase)) & inside
            # Ghosts are set and not toggled, so running out of memory leaves nothing half done.
            ghosts = border.ghosts_of(keys, np.concatenate([changed[None], stepped & changed]))
            if ghosts.block_count:
                ghost_tiles = store.find_or_add(ghosts.keys)
                kept = store.words(ghost_tiles, phase) & ~ghosts.words[0]
                store.write_and_wake(ghost_tiles, phase, kept | ghosts.words[1:])
        return stepped | (store.words(tiles, phase) & ~inside)
