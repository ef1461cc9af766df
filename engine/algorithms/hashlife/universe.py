"""`HashLife`, the universe that jumps over generations.

Until its first step it only holds a `Quadtree`, and so needs no numba. After that a `Memo` holds
the cells, and a new tree is copied out of it whenever they are read after a step.
"""

from typing import TYPE_CHECKING

from lifescope.engine.algorithms.universe import Stop, Universe
from lifescope.engine.grid import algebra, bits, raster
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import MAX_LEVEL, Quadtree
from lifescope.engine.rules import Rule
from lifescope.engine.system.memory import Budget

if TYPE_CHECKING:
    from lifescope.engine.algorithms.hashlife.stepper import HashLifeStepper

BEYOND_REACH = 1 << (MAX_LEVEL - 1)
"""A number of generations so large that stepping it in one jump makes HashLife's tree too deep.

Only a pattern that stays in place and repeats can be advanced by this many generations.
"""


class HashLife(Universe):
    """A `Universe` that holds the cells of the infinite grid, and steps them by HashLife.

    It works under any rule that can be expressed as logic gates (a `Circuit`).
    """

    engine = "hashlife"
    jumps = True

    def __init__(self, cells: Cells, rule: Rule, generation: int, budget: Budget) -> None:
        self.generation = generation
        self._rule = rule
        self._budget = budget
        self._tree: Quadtree | None = Quadtree.of(cells)
        self.stepper: HashLifeStepper | None = None

    def prepare(self) -> "HashLifeStepper":
        """Return the object that steps the cells by HashLife.

        The first call makes that object, from a copy of the cells.
        """
        if self.stepper is None:
            from lifescope.engine.algorithms.hashlife.stepper import HashLifeStepper

            self.stepper = HashLifeStepper(self.snapshot(), self._rule, self._budget)
        return self.stepper

    def allow(self, budget: Budget) -> None:
        self._budget = budget
        if self.stepper:
            self.stepper.memo.budget = budget

    @property
    def nbytes(self) -> int:
        memo_bytes = self.stepper.memo.nbytes if self.stepper else 0
        return memo_bytes + (self._tree.nbytes if self._tree else 0)

    def trim(self) -> None:
        self._tree = self.snapshot()
        self.stepper = None

    def step(self, generations: int, stop: Stop) -> None:
        if done := self.prepare().step(self.generation, generations):
            self.generation += done
            self._tree = None

    def population(self) -> int:
        return self.snapshot().population

    def read(self, rect: Rect) -> States:
        return bits.unpack(self.snapshot().dense(rect), rect.width)

    def raster(self, view: Rect, shift: int, palette: raster.StateColours | None) -> raster.Raster:
        return raster.of_cells(self.snapshot(), view, shift, palette)

    def snapshot(self) -> Quadtree:
        if self._tree is None:
            self._tree = self.prepare().memo.tree()
        return self._tree

    def toggle(self, change: Cells) -> None:
        self._tree = Quadtree.of(algebra.xor(self.snapshot(), change))
        if self.stepper and not self.stepper.memo.set_root(self._tree):
            self.stepper = None

    def fill(self, rect: Rect, states: States) -> None:
        self.toggle(Blocks.from_states(states, rect.x, rect.y))
