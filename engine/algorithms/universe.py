"""`Universe`, the base class of everything that holds and steps cells.

Cells go in and come out as state numbers. For a B0 rule they are the stored cells, which are the
true cells inverted whenever empty space is alive (see `lifescope.engine.rules`).
tests/engine/algorithms/test_universe.py checks every universe against the promises made here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.cells import Cells, cells_from_states
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.system.memory import Budget

Stop = Callable[[], bool]
"""A callback that returns whether to break off the work in progress.

It is called every few milliseconds, perhaps from several threads.
"""

Populations = Integers | list[int]
"""The population after each of several consecutive generations."""


class Universe(ABC):
    """The cells of one world at one generation, and an algorithm that steps them.

    A new algorithm sets `generation` and `engine`, and implements the abstract methods. The other
    methods have defaults, which it overrides only if it has more to do or knows a faster way.
    """

    generation: int
    engine: str
    """The back end that steps the cells at present: "numpy", "numba", "gpu" or "hashlife"."""
    jumps = False
    """Whether the algorithm leaps over generations, so that time is not in proportion to them."""

    # Stepping.

    @abstractmethod
    def step(self, generations: int, stop: Stop) -> None:
        """Advance by at most `generations`, returning after one short slice of work.

        `generation` tells how far the slice got, which may be nowhere. Even if `stop` or an error
        ends the slice, the cells are those of that generation.
        """

    def skip(self, generations: int) -> None:
        """Add `generations` to the generation count, without stepping.

        The number must be even, and the cells must be known to repeat after it.
        """
        self.generation += generations

    def use_numba(self) -> None:  # noqa: B027
        """Switch from numpy to numba, which is already loaded. Other engines ignore the call."""

    # Memory.

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The number of bytes that count against the budget. It must be cheap to read."""

    def allow(self, budget: Budget) -> None:  # noqa: B027
        """Limit future growth to `budget`. Memory already held is kept, even if it is more."""

    def trim(self) -> None:  # noqa: B027
        """Free any memory that only makes stepping faster."""

    # Reading the cells.

    @abstractmethod
    def snapshot(self) -> Cells:
        """Return all the cells, as a value that later steps and edits leave unchanged."""

    @abstractmethod
    def population(self) -> int:
        """Return the number of cells whose state is not 0."""

    def bounds(self) -> Rect | None:
        """Return the smallest rectangle round the cells, or None if there are none."""
        return self.snapshot().bounds

    def extract(self, rect: Rect) -> Cells:
        """Return a snapshot of only the cells that lie in `rect`."""
        return algebra.cropped(self.snapshot(), rect)

    @abstractmethod
    def read(self, rect: Rect) -> States:
        """Return a new array of the cells in `rect`, which is not empty and lies within the grid.

        Reading a few cells again and again must be quick, however many others there are.
        """

    @abstractmethod
    def raster(self, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        """Return an image of the cells in `view`, with `2**shift` cells to a texel's side."""

    # Changing the cells. After an error they are as they were.

    @abstractmethod
    def toggle(self, change: Cells) -> None:
        """XOR the cells' states with those of `change`, which lies within the grid."""

    def fill(self, rect: Rect, states: States) -> None:
        """Give an empty universe its first cells. Along a finite side, `rect` spans the grid."""
        self.toggle(cells_from_states(states, rect.x, rect.y))


@runtime_checkable
class CountingUniverse(Protocol):
    """A universe that counts its cells while it steps, far faster than counting afterwards."""

    def step_and_count(self, generations: int, stop: Stop) -> Populations:
        """Step as `Universe.step` does, and return the population after each generation taken."""


def count_one(universe: Universe, stop: Stop) -> list[int]:
    """Step any universe by one generation, and return `[population]`, or `[]` if it was stopped."""
    before = universe.generation
    universe.step(1, stop)
    return [universe.population()] if universe.generation > before else []
