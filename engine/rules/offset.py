"""Hexagonal rules on GridKit's layout, where every other row sits half a cell to the right.

Golly's H rules shear the grid instead. `B1/S2H@odd` is that rule with a board's odd rows shifted,
counting from 0 at the top.
"""

from dataclasses import replace

from lifescope.engine.errors import RuleError
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.generations import Generations
from lifescope.engine.rules.rule import Rule

PARITIES = ("even", "odd")


def on_offset_rows(rule: Rule, parity: str) -> Rule:
    base = rule.base if isinstance(rule, Generations) else rule
    if not isinstance(base, Binary) or not base.is_hexagonal:
        raise RuleError("does not count six neighbours, as a hexagonal grid needs; try B2/S34")
    shifted: Rule = replace(base, shifted_rows=PARITIES.index(parity))
    if isinstance(rule, Generations):
        assert isinstance(shifted, Binary)
        shifted = Generations(shifted, rule.states)
    shifted.name = f"{rule.name}@{parity}"
    return shifted
