"""The logic of the Rule panel's switches: buttons that each toggle a condition such as B3.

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
    """The Hensel letter that names one arrangement of neighbours, such as the "a" of B2a.

    It is "" for a condition that covers every arrangement of `count` neighbours.
    """

    @property
    def name(self) -> str:
        return f"{'S' if self.is_survival else 'B'}{self.count}{self.letter}"

    @cached_property
    def example(self) -> int:
        """The `TruthTable` index of a 3×3 neighbourhood illustrating a Hensel term, such as B2a.

        Of the neighbourhood's rotations and reflections, the one with the highest index is used.
        """
        return max(neighbourhoods.hensel_arrangements(self.count, self.letter)) | (
            CENTRE * self.is_survival
        )


class Switches:
    """Which conditions (B3, S2a and so on) a rule has, and the rule that toggling each gives."""

    def __init__(self, rule: Rule, base: Binary) -> None:
        self._rule, self._base = rule, base
        self.counts = range(base.neighbourhood.size + 1)
        self.has_letters = base.neighbourhood is Neighbourhood.MOORE
        self._fractions: dict[Switch, float] = {}

    @classmethod
    def of(cls, rule: Rule) -> "Switches | None":
        """Return the birth and survival conditions of `rule`, or None if it has no B/S form."""
        base = rule.base if isinstance(rule, _HAS_A_BASE) else rule
        return cls(rule, base) if isinstance(base, Binary) and base.name.startswith("B") else None

    def fraction_on(self, switch: Switch) -> float:
        """Return how much of a condition such as B3 the rule has, from 0 (none) to 1 (all).

        That is the fraction of the condition's arrangements of neighbours that give a live cell.
        """
        if switch not in self._fractions:
            self._fractions[switch] = float(self._base.table[self._entries(switch)].mean())
        return self._fractions[switch]

    def flipped(self, switch: Switch, topology: Topology) -> str:
        """Return the rule's text with one condition, such as B3, added or removed.

        If the rule has only part of the condition, such as B3a, it gets all of it.
        """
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
        """Return a `TruthTable` mask of the neighbourhoods that meet a condition such as B3."""
        if switch.letter:
            around = np.isin(
                ALL & ~CENTRE, list(neighbourhoods.hensel_arrangements(switch.count, switch.letter))
            )
        else:
            around = self._base.neighbourhood.counts == switch.count
        return around & (ALIVE if switch.is_survival else ~ALIVE)
