"""`Tiles`, the universe whose work and memory depend on its cells and not on its area.

`store.py` explains the tiles.
"""

from dataclasses import replace
from typing import Protocol

import numpy as np

from lifescope.engine.algorithms.tiles.border import Border
from lifescope.engine.algorithms.tiles.numpy_stepper import NumpyTileStepper
from lifescope.engine.algorithms.tiles.store import (
    DIRTY,
    WRITE_BATCH_TILES,
    TileStore,
    X,
    Y,
    row_masks,
)
from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid import algebra, bits, raster
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget


class TileStepper(Protocol):
    """A back end, numpy or numba, that steps a grid stored as 64×64 tiles of cells."""

    def step(self, generation: int, wanted: int, stop: Stop, gains: Integers | None = None) -> int:
        """Step the grid's 64×64 tiles briefly, and return how many generations were finished.

        At most `wanted` generations are done. The call may end within a generation, and the next
        call carries on from there. `gains`, if given, is an array that starts as zeros. For each
        new generation g, it receives the population at g minus the population at g - 2.
        """


class Tiles(Universe):
    """The `Universe` that holds cells in 64×64 tiles, leaving out the empty ones.

    It serves for the infinite grid, and for a finite grid that is mostly empty. It steps only those
    rows of a tile that may change.
    """

    def __init__(
        self, cells: Blocks, rule: Rule, topology: Topology, generation: int, budget: Budget
    ) -> None:
        self.generation = generation
        self._rule = rule
        self._circuit = rule.circuit_on(topology)
        self._border = Border(topology)
        self._origin = topology.span(Rect(cells.x, cells.y, 1, 1))[:2]
        self._cached_blocks: Blocks | None = None
        self.store = TileStore(rule.planes, budget)
        self.toggle(cells)
        self.engine = "numpy"
        self._stepper: TileStepper = NumpyTileStepper(self._circuit, self.store, self._border)

    def use_numba(self) -> None:
        from lifescope.engine.algorithms.tiles.numba_stepper import NumbaTileStepper

        self._stepper = NumbaTileStepper(self._circuit, self.store, self._border)
        self.engine = "numba"

    def step(self, generations: int, stop: Stop) -> None:
        self._step(generations, stop, None)

    def _step(self, generations: int, stop: Stop, gains: Integers | None) -> None:
        self._cached_blocks = None
        if not self._asleep():
            self.generation += self._stepper.step(self.generation, generations, stop, gains)
            if self._asleep():
                self.store.sweep()
        else:
            # Nothing is dirty, so the last two generations alternate for ever.
            self.generation += generations

    def step_and_count(self, generations: int, stop: Stop) -> Integers:
        # Only dirty rows are stepped, so the stepper can count only the change since two
        # generations before. Odd and even generations therefore each have a running total.
        first = self.generation + 1
        overwritten = [bits.population(self._phase(first + later)) for later in (0, 1)]
        gains = np.zeros(generations, np.int64)
        self._step(generations, stop, gains)
        counts = gains[: self.generation + 1 - first]
        for later in (0, 1):
            counts[later::2] = overwritten[later] + counts[later::2].cumsum()
        return counts

    def allow(self, budget: Budget) -> None:
        self.store.budget = budget

    def trim(self) -> None:
        self._cached_blocks = None
        self.store.trim()
        if self.engine == "numba":
            # The stepper's own tables were sized for the tiles that have just been freed.
            self.use_numba()

    @property
    def nbytes(self) -> int:
        return self.store.nbytes

    def population(self) -> int:
        return self._blocks().population

    def bounds(self) -> Rect | None:
        return self._blocks().bounds

    def read(self, rect: Rect) -> States:
        return bits.unpack(self._rule.decode(self._blocks().dense(rect)), rect.width)

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        return raster.of_blocks(self._blocks(), view, shift, self._rule.decode, palette)

    def snapshot(self) -> Blocks:
        blocks = self._blocks()
        return replace(blocks, words=self._rule.decode(blocks.words))

    def extract(self, rect: Rect) -> Blocks:
        blocks = self._blocks().cropped(rect)
        return replace(blocks, words=self._rule.decode(blocks.words))

    def toggle(self, change: Cells) -> None:
        store = self.store
        rule = self._rule
        phase = self.generation & 1
        blocks = change.plain_blocks(store.budget).rebased(*self._origin)
        if self._border.seams:
            ghosts = self._border.ghosts_of(blocks.keys, blocks.words).moved(*self._origin)
            blocks = algebra.xor(blocks, ghosts).blocks(store.budget)
        all_tiles = store.find_or_add(blocks.keys)
        self._cached_blocks = None
        # If the budget runs out part of the way, what has been written is put back.
        written = []
        try:
            for start in range(0, len(all_tiles), WRITE_BATCH_TILES):
                tiles = all_tiles[start : start + WRITE_BATCH_TILES]
                old = store.words(tiles, phase)
                flips = bits.with_planes(
                    blocks.words[:, start : start + len(tiles)], rule.state_bits
                )
                written.append((tiles, old))
                store.write_and_wake(tiles, phase, rule.encode(rule.decode(old) ^ flips))
                # The edited rows do not follow from the generation before, so they need not recur
                # even if their neighbours do. Mark them dirty for the next generation too.
                store.records[tiles, DIRTY + 1 - phase] |= row_masks(bits.any_plane(flips))
        except LimitError:
            for tiles, old in written:
                store.write_and_wake(tiles, phase, old)
            raise

    def fill(self, rect: Rect, states: States) -> None:
        self.toggle(Blocks.from_states(states, rect.x, rect.y))

    def _asleep(self) -> bool:
        return not self.store.records[: self.store.used, DIRTY:].any()

    def _blocks(self) -> Blocks:
        """Return the current cells in 64×64 blocks, with states still encoded by `Rule.encode`."""
        if self._cached_blocks is None:
            keys = self.store.records[: self.store.used, X : Y + 1]
            self._cached_blocks = Blocks.pruned(keys, self._phase(self.generation), *self._origin)
        return self._cached_blocks

    def _phase(self, generation: int) -> Words:
        """Return every 64×64 tile's cells, with any that lie outside the grid cleared.

        Each tile has one buffer for even generations and one for odd. The parity of `generation`
        says which to read.
        """
        used = self.store.used
        words = self.store.words(slice(used), generation & 1)
        if self._border.is_open:
            return words
        return words & self._border.inside(self.store.records[:used, X : Y + 1])
