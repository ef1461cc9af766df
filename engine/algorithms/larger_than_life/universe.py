"""The universe for Larger than Life, which holds each cluster of cells in a rectangular `Region`.

Regions are far enough apart to be stepped independently. When cells come near the rim of one,
stepping pauses and all the cells are divided into new regions.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import Protocol

import numpy as np

from lifescope.engine.algorithms.larger_than_life.numpy_stepper import NumpyRegionStepper
from lifescope.engine.algorithms.larger_than_life.partition import partition_cells
from lifescope.engine.algorithms.larger_than_life.region import RECORD_WORDS, Region, box_around
from lifescope.engine.algorithms.larger_than_life.summation import plan_summation
from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid import algebra, raster
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.blocks import MAX_EXTENT, SIDE, Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_SQUARE_SHIFT = 11  # Regions are indexed by the squares of 2048×2048 cells that they touch.


def _squares(rect: Rect) -> Iterable[tuple[int, int]]:
    """Return the (column, row) of each of the grid's 2048×2048 squares that overlaps `rect`."""
    area = rect.coarsened(_SQUARE_SHIFT)
    return product(range(area.x, area.right), range(area.y, area.bottom))


class RegionStepper(Protocol):
    """A back end, numpy or numba, that steps separate rectangles of cells (each a `Region`)."""

    def step(
        self, regions: list[Region], table: Integers, phase: int, wanted: int, stop: Stop
    ) -> int:
        """Step each rectangle of cells by at most `wanted` generations; return how many were done.

        Return 0 if `stop` ended the work, or if cells might leave their rectangle in the next
        generation. `phase` is the parity of the current generation, and `table` has a row that
        describes each rectangle to compiled code (`Region.record`).
        """


class LargerThanLifeUniverse(Universe):
    """The `Universe` that holds and steps the cells of a Larger than Life rule, a byte each."""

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
        self._steppers: list[RegionStepper] = [NumpyRegionStepper(one) for one in rule.stored_rules]
        """The objects that step the cells under a Larger than Life rule.

        There is one, or under some B0 rules one each for even and odd generations.
        """
        self._repartition(cells.blocks(budget))

    def _repartition(self, cells: Blocks) -> None:
        """Store the pattern `cells` in new rectangles (each a `Region`) that step separately.

        If this raises an error, the previous pattern and its rectangles are left as they were.
        """
        budget = Budget(max(self._budget.limit, self.nbytes))
        cells = cells.plain_blocks(budget)
        if grid := self._topology.rect:
            if max(grid.width, grid.height) > 4 * MAX_EXTENT:
                raise LimitError(
                    "under Larger than Life, a board's side can be at most 2^62 cells long"
                )
            cells = cells.rebased(grid.x, grid.y)
        partition = partition_cells(cells, self._rule, self._topology, budget)
        table = np.zeros((len(partition), RECORD_WORDS), np.int64)
        regions = []
        for (rect, own), record in zip(partition, table, strict=True):
            regions.append(Region(rect, self._rule, self._topology, record))
            regions[-1].toggle(self._phase, own)
        self._regions, self._table = regions, table
        self._origin = cells.x, cells.y
        """The origin (x, y) of the lattice that cuts a snapshot's cells into 64×64 blocks.

        Clusters of cells that are far apart are stored in separate arrays (each a `Region`). On
        this lattice, no block has cells from two of those arrays.
        """
        self._by_square: dict[tuple[int, int], list[Region]] = {}
        """A map from each 2048×2048 square of the grid to the `Region` objects that touch it.

        Each `Region` holds one rectangle of the pattern's cells. The map is built on first use.
        """
        self.nbytes = sum(region.nbytes for region in regions)

    @property
    def _phase(self) -> int:
        return self.generation & 1

    # Stepping.

    def step(self, generations: int, stop: Stop) -> None:
        if not self._regions:
            self.generation += generations
            return
        stepper = self._steppers[self._phase % len(self._steppers)]
        wanted = generations if len(self._steppers) == 1 else 1
        if done := stepper.step(self._regions, self._table, self._phase, wanted, stop):
            self.generation += done
        elif not all(region.has_room(self._phase) for region in self._regions):
            self._repartition(self.snapshot())

    def use_numba(self) -> None:
        from lifescope.engine.algorithms.larger_than_life.numba_stepper import NumbaRegionStepper

        if self.engine == "numpy":
            self._steppers = [NumbaRegionStepper(one) for one in self._rule.stored_rules]
            self.engine = "numba"

    @property
    def taps_per_generation(self) -> int:
        """The cost of the next generation, as the number of terms in all its neighbourhood sums."""
        areas = (region.area_to_step(self._phase) for region in self._regions)
        cells = sum(area.width * area.height for area in areas)
        return plan_summation(self._rule).tap_count * cells

    # Memory.

    def allow(self, budget: Budget) -> None:
        self._budget = budget

    # Reading the cells.

    def population(self) -> int:
        return sum(region.population(self._phase) for region in self._regions)

    def bounds(self) -> Rect | None:
        parts = (part for region in self._regions for part in region.parts(self._phase))
        each = [box.moved(at.x, at.y) for at, states in parts if (box := box_around(states))]
        return reduce(Rect.union, each) if each else None

    def read(self, rect: Rect) -> States:
        states = np.zeros((rect.height, rect.width), np.uint8)
        for region in self._regions_near(rect):
            for part, own in region.parts(self._phase, rect):
                local = part.moved(-rect.x, -rect.y)
                states[local.y : local.bottom, local.x : local.right] = own
        return states

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        cells = self._blocks_near(view.grown(1 << shift, 1 << shift))
        return raster.of_blocks(cells, view, shift, self._rule.decode, palette)

    def snapshot(self) -> Blocks:
        return self._blocks_near(None)

    def extract(self, rect: Rect) -> Blocks:
        return self._blocks_near(rect).cropped(rect)

    def _regions_near(self, rect: Rect) -> Iterable[Region]:
        """Return every `Region`, a rectangular part of the pattern, that touches `rect`.

        Some regions that do not touch `rect` may be returned too.
        """
        area = rect.coarsened(_SQUARE_SHIFT)
        if max(1, area.width) * max(1, area.height) >= len(self._regions):
            return self._regions
        if not self._by_square:
            for region in self._regions:
                touched = {one for part in region.wrapped_parts for one in _squares(part.rect)}
                for square in touched:
                    self._by_square.setdefault(square, []).append(region)
        return {region for square in _squares(rect) for region in self._by_square.get(square, ())}

    def _blocks_near(self, rect: Rect | None) -> Blocks:
        """Return the 64×64 blocks of cells that touch `rect`, or all of them if `rect` is None."""
        x, y = self._origin
        regions = self._regions_near(rect) if rect else self._regions
        parts = [part for region in regions for part in region.blocks_near(self._phase, rect, x, y)]
        if not (parts := [part for part in parts if part.block_count]):
            return Blocks.empty()
        keys = [
            part.keys + np.array([(part.x - x) // SIDE, (part.y - y) // SIDE]) for part in parts
        ]
        return Blocks(np.concatenate(keys), np.concatenate([part.words for part in parts], 1), x, y)

    # Changing the cells.

    def toggle(self, change: Cells) -> None:
        if not (bounds := change.bounds):
            return
        blocks = change.blocks(Budget(max(self._budget.limit, self.nbytes)))
        for region in self._regions_near(bounds):
            if any(wrapped.rect.contains(bounds) for wrapped in region.wrapped_parts):
                region.toggle(self._phase, blocks)
                return
        if (
            self._regions
            and max(self._regions[0].wrapped_parts[0].rect.union(bounds)[2:]) > MAX_EXTENT
        ):
            raise LimitError("under Larger than Life, cells must lie within 2^60 of each other")
        self._repartition(algebra.xor(self.snapshot(), blocks).blocks(self._budget))

    def fill(self, rect: Rect, states: States) -> None:
        if [region.rect for region in self._regions] == [rect]:
            self._regions[0].phases[self._phase][:] = states
            self._regions[0].set_box(self._phase, box_around(states))
        else:
            self.toggle(Blocks.from_states(states, rect.x, rect.y))
