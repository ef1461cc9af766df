"""All that an `Automaton` and its chooser ask of anything that holds and steps cells.

Cells go in and come out as states. For a B0 rule they are those of the picture, which
`rules/binary.py` explains. `tests/test_protocol.py` holds every universe to what is said here.
"""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from lifescope.engine.grid.bits import Integers, States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import Cells
from lifescope.engine.grid.raster import Palette, Raster
from lifescope.engine.system.memory import Budget

Stop = Callable[[], bool]
"""Asked every few milliseconds, perhaps from several threads, whether to break off."""

Populations = Integers | list[int]


class Universe(Protocol):
    generation: int
    engine: str
    """The back end that steps it now: numpy, numba, gpu or hashlife."""
    jumps: bool
    """Whether it leaps over generations, so that its time is not in proportion to their number."""

    # Stepping.

    def step(self, generations: int, stop: Stop) -> None:
        """Does a short slice of the work; `generation` tells how far it got, which may be nowhere.

        However it ends, by `stop` or by an error, the cells are those of that generation.
        """

    def skip(self, generations: int) -> None:
        """Adds an even number to the generation, for cells that are known to repeat after it."""

    def use_numba(self) -> None:
        """Leaves numpy for numba, which has been loaded. On any other engine it does nothing."""

    # Memory.

    @property
    def nbytes(self) -> int:
        """What it holds of the budget. Asking is cheap."""

    def allow(self, budget: Budget) -> None:
        """Sets how far it may grow from now on. What it holds stays, even if that is more."""

    def trim(self) -> None:
        """Frees whatever only makes stepping faster."""

    # Looking at the cells.

    def population(self) -> int: ...

    def bounds(self) -> Rect | None: ...

    def read(self, rect: Rect) -> States:
        """Return a new array of the cells in `rect`, which is not empty and lies within the grid.

        Reading a few cells again and again must be quick, however many others there are.
        """

    def raster(self, view: Rect, shift: int, palette: Palette | None) -> Raster:
        """The cells in `view`, with `2**shift` of them to a texel's side."""

    def snapshot(self) -> Cells:
        """All the cells, as a value that later steps and edits leave alone."""

    def extract(self, rect: Rect) -> Cells:
        """The part of the snapshot that lies in `rect`."""

    # Changing them. On an error they stay as they were.

    def toggle(self, change: Cells) -> None:
        """XORs the bits of the states with these, which lie within the grid."""

    def fill(self, rect: Rect, states: States) -> None:
        """Gives an empty universe its first cells. Along a finite side, `rect` spans the grid."""


@runtime_checkable
class Counting(Protocol):
    """A universe that counts its cells as it steps, which is far quicker than asking after each."""

    def step_and_count(self, generations: int, stop: Stop) -> Populations:
        """As `Universe.step`. Gives the population after each generation that it took."""


def count_one(universe: Universe, stop: Stop) -> list[int]:
    """As `step_and_count` for one generation, on any universe."""
    before = universe.generation
    universe.step(1, stop)
    return [universe.population()] if universe.generation > before else []
