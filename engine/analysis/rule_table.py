"""What a census needs of a rule: its table, the neighbours that it heeds, and its symmetries."""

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
BITS = 256 >> np.arange(9)
"""What each of `NEIGHBOURS` adds to a neighbourhood's number."""


def has_census(rule: Rule) -> bool:
    """Return whether the live cells of this rule can be counted."""
    rule = live_rule(rule)
    is_plain = rule.states == 2 and not isinstance(rule, LargerThanLife)
    return is_plain and not (rule.has_b0 or rule.fills_empty_space)


@lru_cache(maxsize=64)
def rule_table_of(rule: Rule) -> "RuleTable":
    if not has_census(rule):
        raise RuleError(
            f"there is no census in {rule.name}; "
            "it takes a rule with two states, a 3×3 neighbourhood and no B0"
        )
    return RuleTable(live_rule(rule))


class RuleTable:
    def __init__(self, rule: Rule) -> None:
        table = rule.circuit.apply(SQUARES)[0]
        self.table: TruthTable = table
        self.is_hexagonal = rule.is_hexagonal
        self.symmetries = symmetries_of(rule)
        matters = np.array([(table != table[ALL ^ bit]).any() for bit in BITS])
        touches = matters | matters[::-1] | (BITS == CENTRE)
        self.touching: Points = NEIGHBOURS[touches]
        """The moves from a cell to itself, and to those that it heeds or that heed it."""
        self.bits: Integers = BITS[touches]

    def step(self, cells: Points) -> Points:
        around, numbers = neighbourhoods(cells)
        return around[self.table[numbers]]


def neighbourhoods(cells: Points) -> tuple[Points, Integers]:
    """Every place that is at or beside a cell, and the number of its neighbourhood."""
    if not len(cells):
        return cells, cells
    around = (cells - NEIGHBOURS[:, None]).ravel()
    order = around.argsort(kind="stable")
    around = around[order]
    firsts = np.flatnonzero(np.concatenate([[True], around[1:] != around[:-1]]))
    return around[firsts], np.add.reduceat(BITS[order // len(cells)], firsts)
