"""The immutable value that files, resets and moves between universes all use."""

from dataclasses import dataclass

from lifescope.engine.cells.quadtree import Cells

LIFE = "B3/S23"
MAX_DIGITS = 4000
"""Of a generation or a position. Python converts no more than 4300 to and from text."""
TOO_LARGE = 10**MAX_DIGITS


@dataclass(frozen=True)
class Notes:
    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pattern:
    cells: Cells
    """Plane n holds bit n of each cell's state."""
    rule: str = LIFE
    """As text, with its bounded grid if it has one."""
    generation: int = 0
    notes: Notes = Notes()
