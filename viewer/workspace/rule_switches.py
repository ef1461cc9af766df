"""A rule as the switches of the Rule panel.

There is a birth switch and a survival switch for each number of neighbours. In the Moore
neighbourhood there is also one for each Hensel letter: the "a" in B2a names one arrangement
of two neighbours.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule, binary, neighbourhoods, spell
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.extended import Extended, History
from lifescope.engine.rules.generations import Generations
from lifescope.engine.rules.neighbourhoods import ALIVE, ALL, CENTRE, Neighbourhood, TruthTable
from lifescope.engine.system.errors import RuleError

_HAS_A_BASE = Generations, History, Extended


@dataclass(frozen=True)
class Switch:
    """One condition for birth or survival, such as B3 or S2a."""

    is_survival: bool
    count: int
    letter: str = ""
    """The Hensel letter, or "" for every arrangement of `count` neighbours."""

    @property
    def name(self) -> str:
        return f"{'S' if self.is_survival else 'B'}{self.count}{self.letter}"

    @cached_property
    def example(self) -> int:
        """One 3×3 neighbourhood with this switch's letter, as an index into a `TruthTable`."""
        return max(neighbourhoods.hensel_arrangements(self.count, self.letter)) | (
            CENTRE * self.is_survival
        )


class Switches:
    """The state of every switch for one rule, and the rule that flipping each would give."""

    def __init__(self, rule: Rule, base: Binary) -> None:
        self._rule, self._base = rule, base
        self.counts = range(base.neighbourhood.size + 1)
        self.has_letters = base.neighbourhood is Neighbourhood.MOORE
        self._fractions: dict[Switch, float] = {}

    @classmethod
    def of(cls, rule: Rule) -> "Switches | None":
        """Return the switches of `rule`, or None if it is not written as birth and survival."""
        base = rule.base if isinstance(rule, _HAS_A_BASE) else rule
        return cls(rule, base) if isinstance(base, Binary) and base.name.startswith("B") else None

    def fraction_on(self, switch: Switch) -> float:
        """Return the fraction of the switch's arrangements that give a live cell: 0 off, 1 on."""
        if switch not in self._fractions:
            self._fractions[switch] = float(self._base.table[self._entries(switch)].mean())
        return self._fractions[switch]

    def flipped(self, switch: Switch, topology: Topology) -> str:
        """Return the rule's text with `switch` flipped. A partly on switch goes fully on."""
        table, neighbourhood = self._base.table.copy(), self._base.neighbourhood
        table[self._entries(switch)] = self.fraction_on(switch) < 1
        birth, survival = binary.spell_conditions(table, neighbourhood)
        base = Binary(f"B{birth}/S{survival}{neighbourhood.suffix}", table.tobytes(), neighbourhood)
        if not isinstance(self._rule, _HAS_A_BASE):
            return spell(base, topology)
        try:
            return spell(replace(self._rule, base=base), topology)
        except RuleError as error:
            raise RuleError(f"that rule {error.cause}") from None

    def _entries(self, switch: Switch) -> TruthTable:
        """Return a mask of the truth table's entries that `switch` controls."""
        if switch.letter:
            around = np.isin(
                ALL & ~CENTRE, list(neighbourhoods.hensel_arrangements(switch.count, switch.letter))
            )
        else:
            around = self._base.neighbourhood.counts == switch.count
        return around & (ALIVE if switch.is_survival else ~ALIVE)
