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
    """Whether the algorithm leaps over generations, so that running time is not linear in them."""

    # Stepping.

    @abstractmethod
    def step(self, generations: int, stop: Stop) -> None:
        """Advance by at most `generations`, returning after one short slice of work.

        `generation` tells how far the slice got, which may be nowhere. Even if `stop` or an error
        ends the slice, the cells are those of that generation.
        """

    def skip(self, generations: int) -> None:
        """Add `generations` to the generation count, without stepping.

        `generations` must be even, and stepping that many must be known to give the same cells.
        """
        self.generation += generations

    def use_numba(self) -> None:  # noqa: B027
        """Step these cells with numba instead of numpy from now on.

        numba's compiled code must already be loaded. The GPU and HashLife engines ignore the call.
        """

    # Memory.

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The bytes that this engine's cells and caches count against the memory budget.

        The property must be cheap to read.
        """

    def allow(self, budget: Budget) -> None:  # noqa: B027
        """Set the most memory that the cells may grow to take.

        Memory that is already held is kept, even if it exceeds `budget`.
        """

    def trim(self) -> None:  # noqa: B027
        """Free caches and spare capacity, which only make stepping faster."""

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
        """Return a copy of the cells in `rect`, which later steps and edits leave unchanged."""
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
        """XOR the cells' states with those of the pattern `change`, which must be in the grid."""

    def fill(self, rect: Rect, states: States) -> None:
        """Set the cells in `rect` to the array `states`, in a `Universe` that is still empty.

        If the grid's width or height is finite, `rect` must cover that whole width or height.
        """
        self.toggle(cells_from_states(states, rect.x, rect.y))


@runtime_checkable
class CountingUniverse(Protocol):
    """A `Universe` that counts live cells as it steps them, far faster than counting afterwards."""

    def step_and_count(self, generations: int, stop: Stop) -> Populations:
        """Step as `Universe.step` does, and return the population after each generation taken."""


def count_one(universe: Universe, stop: Stop) -> list[int]:
    """Step a `Universe` by one generation, and return `[population]`.

    Return `[]` if the generation was not finished, as when the callback `stop` interrupts it.
    """
    before = universe.generation
    universe.step(1, stop)
    return [universe.population()] if universe.generation > before else []
