"""The least and the greatest rule in which a cycle runs the same.

A family of rules sorts the 512 neighbourhoods into classes, each with one outcome. The least rule
has only the births and survivals that the cycle uses. The greatest adds each class it never meets.
"""

import base64
from functools import cache

import numpy as np

from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.law import neighbourhoods
from lifescope.engine.grid.bits import Integers
from lifescope.engine.rules import Rule, binary
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.neighbourhoods import (
    ALIVE,
    ALL,
    CENTRE,
    Neighbourhood,
    TruthTable,
    hensel_arrangements,
    hensel_letters,
)

Range = tuple[str, str]


def rule_ranges(cycle: Cycle, rule: Rule) -> tuple[Range, Range | None]:
    """In the narrowest family that has this rule, and among isotropic rules if it is one."""
    table = cycle.law.table
    is_met = ALL == 0
    for cells in cycle.phases:
        is_met[neighbourhoods(cells)[1]] = True

    def extremes(classes: Integers) -> tuple[TruthTable, TruthTable] | None:
        if np.isin(classes[~table], classes[table]).any():
            return None
        is_used = np.isin(classes, classes[is_met])
        return table & is_used, table | ~is_used

    def spelled(classes: Integers, kind: Neighbourhood) -> Range | None:
        tables = extremes(classes)
        return tables and (_by_counts(tables[0], kind), _by_counts(tables[1], kind))

    kind = Neighbourhood.HEXAGONAL if rule.is_hexagonal else Neighbourhood.MOORE
    kind = rule.neighbourhood if isinstance(rule, Binary) else kind
    isotropic = spelled(_isotropic_classes(), kind) if kind is Neighbourhood.MOORE else None
    if narrowest := spelled(2 * kind.counts.astype(np.int64) + ALIVE, kind) or isotropic:
        return narrowest, isotropic
    return (_as_map(table & is_met), _as_map(table | ~is_met)), None


@cache
def _isotropic_classes() -> Integers:
    classes = ALL & ~CENTRE
    for count in range(1, 8):
        for letter in hensel_letters(count):
            alike = list(hensel_arrangements(count, letter))
            classes[np.isin(ALL & ~CENTRE, alike)] = min(alike)
    return classes | (ALL & CENTRE)


def _by_counts(table: TruthTable, kind: Neighbourhood) -> str:
    birth, survival = binary.spell_conditions(table, kind)
    return f"B{birth}/S{survival}{kind.suffix}"


def _as_map(table: TruthTable) -> str:
    return "MAP" + base64.b64encode(np.packbits(table).tobytes()).decode().rstrip("=")
