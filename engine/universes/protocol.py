"""What `World` needs of anything that holds and steps cells."""

from collections.abc import Callable
from typing import Protocol

from lifescope.engine.cells.bits import States
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.cells.raster import Raster
from lifescope.engine.space.geometry import Rect
from lifescope.engine.support.memory import Budget

Stop = Callable[[], bool]
"""Asked every few milliseconds, perhaps from several threads, whether to break off."""


class Universe(Protocol):
    generation: int
    engine: str

    def step(self, generations: int, stop: Stop) -> None:
        """Do a short slice of the work; `generation` tells how far it got, which may be nowhere.

        However it ends, by `stop` or by an error, the cells are those of that generation.
        """

    @property
    def nbytes(self) -> int:
        """What it holds of the budget."""

    def allow(self, budget: Budget) -> None:
        """Sets how far it may grow from now on."""

    def population(self) -> int: ...

    def bounds(self) -> Rect | None: ...

    def read(self, rect: Rect) -> States:
        """`rect` lies within the grid, and along an endless side within the bounds."""

    def raster(self, view: Rect, shift: int) -> Raster: ...

    def snapshot(self) -> Cells:
        """The states, as a `Pattern` holds them."""

    def extract(self, rect: Rect) -> Cells:
        """The part of the snapshot that lies in `rect`."""

    def toggle(self, change: Cells) -> None:
        """XORs the bits of the states with these, which lie within the grid."""
