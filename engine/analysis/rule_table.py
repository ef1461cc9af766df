"""A two-state rule as a lookup table, which steps cells that are listed as points.

The table has an outcome for each of the 512 states of a 3×3 neighbourhood. It is slow for large
patterns but needs no compiling, which suits the small objects of a census. It is unrelated to
Golly's table files, which `rules/tables/` reads.
"""

from functools import lru_cache

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.analysis.apgcodes import symmetries_of
from lifescope.engine.analysis.points import Points
from lifescope.engine.grid.bits import Integers
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.rules.neighbourhoods import ALL, CENTRE, SQUARES, TruthTable
from lifescope.engine.system.errors import RuleError

NEIGHBOURS = points.square(1)
"""The offsets from a cell to each cell of its 3×3 neighbourhood, itself included."""
BITS = 256 >> np.arange(9)
"""The value of each cell's bit in the 9-bit number that encodes a 3×3 neighbourhood.

The cells are in the order of `NEIGHBOURS`.
"""


def has_census(rule: Rule) -> bool:
    """Return whether a census can be taken of patterns in this rule."""
    rule = live_rule(rule)
    is_plain = rule.states == 2 and not isinstance(rule, LargerThanLife)
    return is_plain and not (rule.has_b0 or rule.fills_empty_space)


@lru_cache(maxsize=64)
def rule_table_of(rule: Rule) -> "RuleTable":
    """Return the `RuleTable` that says which cells are born and survive under `rule`.

    Raise `RuleError` if the census does not support the rule.
    """
    if not has_census(rule):
        raise RuleError(
            f"a census cannot be taken in the rule {rule.name}; "
            "use a rule that has two states and a 3×3 neighbourhood, and does not bring empty "
            "space to life (B0)"
        )
    return RuleTable(live_rule(rule))


class RuleTable:
    """What a census needs to know of a rule: its next-state table, symmetries and neighbours."""

    def __init__(self, rule: Rule) -> None:
        table = rule.circuit.apply(SQUARES)[0]
        self.outcomes: TruthTable = table
        self.is_hexagonal = rule.is_hexagonal
        self.symmetries = symmetries_of(rule)
        matters = np.array([(table != table[ALL ^ bit]).any() for bit in BITS])
        touches = matters | matters[::-1] | (BITS == CENTRE)
        self.touching: Points = NEIGHBOURS[touches]
        """The offsets from a cell to itself and to each neighbour that it interacts with.

        Two cells interact if either can affect the other. Each offset is packed into one integer,
        `dy * points.ROW + dx`.
        """
        self.bits: Integers = BITS[touches]
        """The bit masks that pick cells from the 9-bit number that encodes a 3×3 neighbourhood.

        There is one for the centre and for each neighbour that the rule makes it interact with, in
        the order of `self.touching`.
        """

    def step(self, cells: Points) -> Points:
        """Return the next generation of the pattern `cells`, on an infinite grid."""
        around, numbers = neighbourhoods(cells)
        return around[self.outcomes[numbers]]


def neighbourhoods(cells: Points) -> tuple[Points, Integers]:
    """Return every cell at or beside a live one, and each one's 3×3 neighbourhood as 9 bits."""
    if not len(cells):
        return cells, cells
    around = (cells - NEIGHBOURS[:, None]).ravel()
    order = around.argsort(kind="stable")
    around = around[order]
    firsts = np.flatnonzero(np.concatenate([[True], around[1:] != around[:-1]]))
    return around[firsts], np.add.reduceat(BITS[order // len(cells)], firsts)
