"""Cells with their rule, grid and generation, as an immutable value.

File readers return it, snapshots and undo keep it, and worlds start from it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE, Topology
from lifescope.engine.rules import LIFE, Rule, spell


@dataclass(frozen=True)
class Notes:
    """The name, author and comments that a pattern's file holds."""

    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()
    trailer: tuple[str, ...] = ()
    """The lines after an RLE's `!`, as they were: prose, or even another pattern."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Notes":
        """Rebuild a pattern's `Notes` from the result of `asdict`, after a trip through JSON."""
        lines = (tuple(map(str, fields.get(name, ()))) for name in ("comments", "trailer"))
        return cls(str(fields["name"]), str(fields["author"]), *lines)

    @property
    def all_comments(self) -> tuple[str, ...]:
        """A pattern's comments, followed by any lines that came after the `!` that ends its RLE.

        This is for file formats that can hold such trailing lines only as comments.
        """
        gap = ("",) if self.comments and self.trailer else ()
        return self.comments + gap + self.trailer


@dataclass(frozen=True)
class PatternData:
    """One generation of a world. It never changes, so threads may share it."""

    cells: Cells
    """The cells as stored, which a B0 rule may invert. Bit plane n holds bit n of each state."""
    rule: Rule = LIFE
    topology: Topology = PLANE
    generation: int = 0
    notes: Notes = Notes()

    @property
    def rule_text(self) -> str:
        return spell(self.rule, self.topology)

    @property
    def true_cells(self) -> Cells:
        """The cells' real states: the stored cells, with any inversion by a B0 rule undone.

        On an infinite grid the inversion cannot be undone, so the stored cells are returned.
        """
        board = inverted_area(self.rule, self.topology, self.generation)
        return self.topology.unmasked(algebra.inverted(self.cells, board)) if board else self.cells

    def same_as(self, other: "PatternData") -> bool:
        """Return whether two patterns have the same rule, grid, generation and cells.

        If either grid has a mask (a set of cells that always stay dead), the masks must match too.
        Names, authors and comments may differ.
        """
        return (
            self.rule_text == other.rule_text
            and self.rule.definition == other.rule.definition
            and self.topology.mask == other.topology.mask
            and self.generation == other.generation
            and algebra.same(self.cells, other.cells)
        )

    def with_true_cells(self, cells: Cells) -> "PatternData":
        """Return a copy of this pattern that holds `cells`, in which 0 always means dead.

        Under a rule with B0, some generations are stored with live and dead swapped. This method
        makes that swap if the pattern's generation needs it.
        """
        # Inverting is its own inverse.
        return replace(self, cells=replace(self, cells=self.topology.unmasked(cells)).true_cells)


class PatternValue(ABC):
    """The base class of the public `Pattern`, for the modules that may not import that class."""

    __slots__ = ()

    @abstractmethod
    def _data(self) -> PatternData:
        """Return a `PatternData` that holds this pattern's present cells and its rule.

        Its grid is the unbounded plane, and its generation counter is 0.
        """


def inverted_area(rule: Rule, topology: Topology, generation: int) -> Rect | None:
    """Return a finite grid's rectangle if its cells are stored inverted in this generation.

    Only a B0 rule inverts cells. Return None otherwise, and always for an infinite grid.
    """
    return topology.rect if rule.is_inverted(generation) else None


def invert_populations(populations: Integers, first: int, rule: Rule, topology: Topology) -> None:
    """Convert the array `populations` in place, from stored counts to real ones or back.

    The two differ because a B0 rule's cells are stored inverted in generations whose background is
    alive. The array has an item for each generation, starting with generation `first`.
    """
    for parity in (0, 1):
        if inverted_area(rule, topology, first + parity):
            inverted = populations[parity::2]
            np.subtract(topology.cell_count, inverted, out=inverted)
