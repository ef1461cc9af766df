"""The immutable value that files, undo and moves between universes all use."""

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
    name: str = ""
    author: str = ""
    comments: tuple[str, ...] = ()
    trailer: tuple[str, ...] = ()
    """The lines after an RLE's `!`, as they were: prose, or even another pattern."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Notes":
        """From `asdict`, by way of JSON."""
        lines = (tuple(map(str, fields.get(name, ()))) for name in ("comments", "trailer"))
        return cls(str(fields["name"]), str(fields["author"]), *lines)

    @property
    def all_comments(self) -> tuple[str, ...]:
        """With the trailer, for wherever there is no `!` to put it after."""
        gap = ("",) if self.comments and self.trailer else ()
        return self.comments + gap + self.trailer


@dataclass(frozen=True)
class PatternData:
    cells: Cells
    """The picture, which `rules/binary.py` explains. Plane n holds bit n of each cell's state."""
    rule: Rule = LIFE
    topology: Topology = PLANE
    generation: int = 0
    notes: Notes = Notes()

    @property
    def rule_text(self) -> str:
        return spell(self.rule, self.topology)

    @property
    def true_cells(self) -> Cells:
        """On a finite board. Elsewhere they would be endless, and the picture stands for them."""
        board = inverted_area(self.rule, self.topology, self.generation)
        return self.topology.unmasked(algebra.inverted(self.cells, board)) if board else self.cells

    def same_as(self, other: "PatternData") -> bool:
        """Whatever their notes, and however their cells are held."""
        return (
            self.rule_text == other.rule_text
            and self.rule.definition == other.rule.definition
            and self.topology.mask == other.topology.mask
            and self.generation == other.generation
            and algebra.same(self.cells, other.cells)
        )

    def with_true_cells(self, cells: Cells) -> "PatternData":
        # Inverting is its own inverse.
        return replace(self, cells=replace(self, cells=self.topology.unmasked(cells)).true_cells)


def inverted_area(rule: Rule, topology: Topology, generation: int) -> Rect | None:
    """The finite board, if its picture is the complement of its true cells in this generation."""
    return topology.rect if rule.is_inverted(generation) else None


def invert_populations(populations: Integers, first: int, rule: Rule, topology: Topology) -> None:
    """In place, from the picture's to the true cells' or back. They start at generation `first`."""
    for parity in (0, 1):
        if inverted_area(rule, topology, first + parity):
            inverted = populations[parity::2]
            np.subtract(topology.cell_count, inverted, out=inverted)
