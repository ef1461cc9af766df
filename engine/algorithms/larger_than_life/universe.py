"""The plane or a grid, as patches that are laid out anew as the cells move."""

from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import Protocol

import numpy as np

from lifescope.engine.algorithms.larger_than_life import region
from lifescope.engine.algorithms.larger_than_life.numpy_stepper import NumpyRegionStepper
from lifescope.engine.algorithms.larger_than_life.partition import partition_cells
from lifescope.engine.algorithms.larger_than_life.region import Region, box_around
from lifescope.engine.algorithms.larger_than_life.summation import plan_summation
from lifescope.engine.algorithms.protocol import Stop, Universe
from lifescope.engine.grid import algebra, raster
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import Cells
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_SQUARE_SHIFT = 11  # Patches are looked up by squares of 2048×2048 cells.


def _squares(rect: Rect) -> Iterable[tuple[int, int]]:
    area = rect.coarsened(_SQUARE_SHIFT)
    return product(range(area.x, area.right), range(area.y, area.bottom))


class RegionStepper(Protocol):
    def step(
        self, patches: list[Region], table: Integers, side: int, wanted: int, stop: Stop
    ) -> int:
        """Says how many generations it did, each from one side to the other.

        That is 0 if it was stopped, or if a patch has no room. `table` has their records.
        """


class LargerThanLifeUniverse(Universe):
    nbytes = 0

    def __init__(
        self,
        cells: Cells,
        rule: LargerThanLife,
        topology: Topology,
        generation: int,
        budget: Budget,
    ) -> None:
        self.generation = generation
        self.engine = "numpy"
        self.nbytes = 0
        self._rule = rule
        self._topology = topology
        self._budget = budget
        self._stepper: RegionStepper = NumpyRegionStepper(rule)
        self._lay_out(cells.blocks(budget))

    def _lay_out(self, cells: Blocks) -> None:
        """On an error nothing changes."""
        budget = Budget(max(self._budget.limit, self.nbytes))
        cells = cells.unpacked(budget)
        if grid := self._topology.rect:
            if max(grid.width, grid.height) > 4 * MAX_EXTENT:
                raise LimitError("under Larger than Life, a side has at most 2^62 cells")
            cells = cells.rebased(grid.x, grid.y)
        layout = partition_cells(cells, self._rule, self._topology, budget)
        table = np.zeros((len(layout), region.RECORD_WORDS), np.int64)
        patches = []
        for (rect, own), record in zip(layout, table, strict=True):
            patches.append(Region(rect, self._rule, self._topology, record))
            patches[-1].toggle(self._side, own)
        self._patches, self._table = patches, table
        self._origin = cells.x, cells.y
        """The corner of block (0, 0) in a snapshot. No block is shared between two patches."""
        self._by_square: dict[tuple[int, int], list[Region]] = {}
        """The patches that touch each large square. It is filled in when first needed."""
        self.nbytes = sum(patch.nbytes for patch in patches)

    @property
    def _side(self) -> int:
        return self.generation & 1

    # Stepping.

    def step(self, generations: int, stop: Stop) -> None:
        if not self._patches:
            self.generation += generations
        elif done := self._stepper.step(self._patches, self._table, self._side, generations, stop):
            self.generation += done
        elif not all(patch.has_room(self._side) for patch in self._patches):
            self._lay_out(self.snapshot())

    def use_numba(self) -> None:
        from lifescope.engine.algorithms.larger_than_life.numba_stepper import NumbaRegionStepper

        if self.engine == "numpy":
            self._stepper = NumbaRegionStepper(self._rule)
            self.engine = "numba"

    @property
    def taps_per_generation(self) -> int:
        """A measure of the work in the next one."""
        areas = (patch.area_to_step(self._side) for patch in self._patches)
        return plan_summation(self._rule).tap_count * sum(
            area.width * area.height for area in areas
        )

    # Memory.

    def allow(self, budget: Budget) -> None:
        self._budget = budget

    # Looking at the cells.

    def population(self) -> int:
        return sum(patch.population(self._side) for patch in self._patches)

    def bounds(self) -> Rect | None:
        parts = (part for patch in self._patches for part in patch.parts(self._side))
        each = [box.moved(at.x, at.y) for at, states in parts if (box := box_around(states))]
        return reduce(Rect.union, each) if each else None

    def read(self, rect: Rect) -> States:
        states = np.zeros((rect.height, rect.width), np.uint8)
        for patch in self._patches_near(rect):
            for part, own in patch.parts(self._side, rect):
                place = part.moved(-rect.x, -rect.y)
                states[place.y : place.bottom, place.x : place.right] = own
        return states

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        cells = self._blocks_near(view.grown(1 << shift, 1 << shift))
        return raster.of_blocks(cells, view, shift, self._rule.decode, palette)

    def snapshot(self) -> Blocks:
        return self._blocks_near(None)

    def extract(self, rect: Rect) -> Blocks:
        return self._blocks_near(rect).cropped(rect)

    def _patches_near(self, rect: Rect) -> Iterable[Region]:
        """Return the patches that touch `rect`, and perhaps some others."""
        area = rect.coarsened(_SQUARE_SHIFT)
        if max(1, area.width) * max(1, area.height) >= len(self._patches):
            return self._patches
        if not self._by_square:
            for patch in self._patches:
                for square in {one for piece in patch.pieces for one in _squares(piece.rect)}:
                    self._by_square.setdefault(square, []).append(patch)
        return {patch for square in _squares(rect) for patch in self._by_square.get(square, ())}

    def _blocks_near(self, rect: Rect | None) -> Blocks:
        x, y = self._origin
        patches = self._patches_near(rect) if rect else self._patches
        parts = [part for patch in patches for part in patch.blocks_near(self._side, rect, x, y)]
        if not (parts := [part for part in parts if part.block_count]):
            return Blocks.empty()
        keys = [
            part.keys + np.array([(part.x - x) // SIDE, (part.y - y) // SIDE]) for part in parts
        ]
        return Blocks(np.concatenate(keys), np.concatenate([part.words for part in parts], 1), x, y)

    # Changing them.

    def toggle(self, change: Cells) -> None:
        if not (bounds := change.bounds):
            return
        blocks = change.blocks(Budget(max(self._budget.limit, self.nbytes)))
        for patch in self._patches_near(bounds):
            if any(piece.rect.contains(bounds) for piece in patch.pieces):
                patch.toggle(self._side, blocks)
                return
        if self._patches and max(self._patches[0].pieces[0].rect.union(bounds)[2:]) > MAX_EXTENT:
            raise LimitError("under Larger than Life, cells must lie within 2^60 of each other")
        self._lay_out(algebra.xor(self.snapshot(), blocks).blocks(self._budget))

    def fill(self, rect: Rect, states: States) -> None:
        if [patch.rect for patch in self._patches] == [rect]:
            self._patches[0].sides[self._side][:] = states
            self._patches[0].set_box(self._side, box_around(states))
        else:
            self.toggle(Blocks.from_states(states, rect.x, rect.y))
