"""What a census needs of a rule: its table, the neighbours that it heeds, and its symmetries."""

from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from lifescope.engine.cells.bits import Integers
from lifescope.engine.census import points
from lifescope.engine.census.points import ROW, Points
from lifescope.engine.errors import RuleError
from lifescope.engine.rules import Rule
from lifescope.engine.rules.ranged import Ranged
from lifescope.engine.rules.table import ALL, CENTRE, SQUARES, Table

NEIGHBOURS = points.square(1)
BITS = 256 >> np.arange(9)
"""What each of `NEIGHBOURS` adds to a neighbourhood's number."""

Turn = tuple[int, int, int, int]
"""Takes (x, y) to (a x + b y, c x + d y)."""


def has_census(rule: Rule) -> bool:
    is_plain = rule.states == 2 and not isinstance(rule, Ranged)
    return is_plain and not (rule.has_b0 or rule.fills_empty_space)


@lru_cache(maxsize=64)
def law_of(rule: Rule) -> "Law":
    if not has_census(rule):
        raise RuleError(
            f"there is no census in {rule.name}; "
            "it takes a rule with two states, a 3×3 neighbourhood and no B0"
        )
    return Law(rule.circuit.apply(SQUARES)[0], rule.is_hexagonal)


class Law:
    def __init__(self, table: Table, is_hexagonal: bool) -> None:
        self.table = table
        self.is_hexagonal = is_hexagonal
        matters = np.array([(table != table[ALL ^ bit]).any() for bit in BITS])
        touches = matters | matters[::-1] | (BITS == CENTRE)
        self.touching: Points = NEIGHBOURS[touches]
        """The moves from a cell to itself, and to those that it heeds or that heed it."""
        self.bits: Integers = BITS[touches]

    def step(self, cells: Points) -> Points:
        around, numbers = neighbourhoods(cells)
        return around[self.table[numbers]]

    @cached_property
    def turns(self) -> list[Turn]:
        """Those of the square's 8 symmetries, or the hexagon's 12, that the rule has too."""
        # Each keeps this measure of distance. Hexagons are sheared, so that (1, 1) is a neighbour.
        skew = int(self.is_hexagonal)
        every = [
            (a, b, c, d)
            for a, b, c, d in product((1, 0, -1), repeat=4)
            if all(
                x * x + y * y - skew * x * y == length
                for x, y, length in ((a, c, 1), (b, d, 1), (a + b, c + d, 2 - skew))
            )
        ]
        return [turn for turn in every if self._is_kept_by(turn)]

    def _is_kept_by(self, turn: Turn) -> bool:
        is_near, index = points.find(turned(self.touching, turn), NEIGHBOURS)
        numbers = ((ALL[:, None] & self.bits) != 0) @ BITS[index]
        return bool(is_near.all()) and np.array_equal(self.table[numbers], self.table)


def turned(cells: Points, turn: Turn) -> Points:
    """In the order that they had."""
    a, b, c, d = turn
    x, y = points.split(cells)
    moved: Points = ROW * (c * x + d * y) + (a * x + b * y)
    return moved


def neighbourhoods(cells: Points) -> tuple[Points, Integers]:
    """Every place that is at or beside a cell, and the number of its neighbourhood."""
    if not len(cells):
        return cells, cells
    around = (cells - NEIGHBOURS[:, None]).ravel()
    order = around.argsort(kind="stable")
    around = around[order]
    firsts = np.flatnonzero(np.concatenate([[True], around[1:] != around[:-1]]))
    return around[firsts], np.add.reduceat(BITS[order // len(cells)], firsts)
