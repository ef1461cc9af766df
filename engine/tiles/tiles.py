"""The universe for the unbounded plane."""

from dataclasses import replace
from typing import Protocol

from lifescope.engine.cells import bits, raster
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.geometry import Rect
from lifescope.engine.memory import Budget
from lifescope.engine.rules import Rule
from lifescope.engine.tiles.numpy_stepper import NumpyStepper
from lifescope.engine.tiles.store import DIRTY, PUBLISH_AT_ONCE, ROWS, Store, X, Y, row_masks
from lifescope.engine.universe import Stop


class Stepper(Protocol):
    def step(self, generation: int, wanted: int, stop: Stop) -> int:
        """Says how many generations it finished."""


class Tiles:
    def __init__(self, cells: Blocks, rule: Rule, generation: int, budget: Budget) -> None:
        self.generation = generation
        self._rule, self._origin = rule, (cells.x, cells.y)
        self._seen: Blocks | None = None
        self.store = Store(rule.planes, budget)
        tiles, phase = self.store.add(cells.keys), generation & 1
        for start in range(0, len(tiles), PUBLISH_AT_ONCE):
            part = slice(start, start + PUBLISH_AT_ONCE)
            words = rule.encode(cells.words[:, part])
            self.store.publish(tiles[part], phase, words)
            # These cells do not follow from the empty phase before them, so nothing says that
            # they will recur: step their rows in the second generation too.
            self.store.records[tiles[part], DIRTY + 1 - phase] = row_masks(bits.any_plane(words))
        self.use("numpy")

    def use(self, engine: str) -> None:
        self._stepper: Stepper
        if engine == "numba":
            from lifescope.engine.tiles.numba_stepper import NumbaStepper

            self._stepper = NumbaStepper(self._rule.circuit, self.store)
        else:
            self._stepper = NumpyStepper(self._rule.circuit, self.store)
        self.engine = engine

    def step(self, generations: int, stop: Stop) -> None:
        self._seen = None
        if not self._asleep():
            self.generation += self._stepper.step(self.generation, generations, stop)
            if self._asleep():
                self.store.sweep()
        else:
            # The two phases alternate for ever.
            self.generation += generations

    def allow(self, budget: Budget) -> None:
        self.store.budget = budget

    @property
    def nbytes(self) -> int:
        return self.store.nbytes

    def population(self) -> int:
        return self._blocks().population

    def bounds(self) -> Rect | None:
        return self._blocks().bounds

    def read(self, rect: Rect) -> States:
        return bits.unpack(self._rule.decode(self._blocks().dense(rect)), rect.width)

    def raster(self, view: Rect, shift: int) -> raster.Raster:
        return raster.of_blocks(self._blocks(), view, shift, self._rule.decode)

    def snapshot(self) -> Blocks:
        blocks = self._blocks()
        return replace(blocks, words=self._rule.decode(blocks.words))

    def _asleep(self) -> bool:
        return not self.store.records[: self.store.used, DIRTY:].any()

    def _blocks(self) -> Blocks:
        """This generation, in the rule's planes."""
        if self._seen is None:
            used = self.store.used
            words = self.store.cells[:used, self.generation & 1, :, ROWS].transpose(1, 0, 2)
            self._seen = Blocks.pruned(self.store.records[:used, X : Y + 1], words, *self._origin)
        return self._seen
