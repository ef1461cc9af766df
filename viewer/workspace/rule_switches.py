"""A rule as switches: one for each count of neighbours, and one for each Hensel letter."""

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
    is_survival: bool
    count: int
    letter: str = ""
    """With none, it stands for every arrangement of that many neighbours."""

    @property
    def name(self) -> str:
        return f"{'S' if self.is_survival else 'B'}{self.count}{self.letter}"

    @cached_property
    def example(self) -> int:
        """Of a letter: one of its neighbourhoods, as `table.py` numbers them."""
        return max(neighbourhoods.hensel_arrangements(self.count, self.letter)) | (
            CENTRE * self.is_survival
        )


class Switches:
    """Those of one rule."""

    def __init__(self, rule: Rule, base: Binary) -> None:
        self._rule, self._base = rule, base
        self.counts = range(base.neighbourhood.size + 1)
        self.has_letters = base.neighbourhood is Neighbourhood.MOORE
        self._shares: dict[Switch, float] = {}

    @classmethod
    def of(cls, rule: Rule) -> "Switches | None":
        """None unless it is spelled by birth and survival."""
        base = rule.base if isinstance(rule, _HAS_A_BASE) else rule
        return cls(rule, base) if isinstance(base, Binary) and base.name.startswith("B") else None

    def fraction_on(self, switch: Switch) -> float:
        """Of its neighbourhoods that give a live cell: 0 if it is off, and 1 if it is on."""
        if switch not in self._shares:
            self._shares[switch] = float(self._base.table[self._entries(switch)].mean())
        return self._shares[switch]

    def flipped(self, switch: Switch, topology: Topology) -> str:
        """The text of the rule with that one change. A count that is partly on goes fully on."""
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
        if switch.letter:
            around = np.isin(
                ALL & ~CENTRE, list(neighbourhoods.hensel_arrangements(switch.count, switch.letter))
            )
        else:
            around = self._base.neighbourhood.counts == switch.count
        return around & (ALIVE if switch.is_survival else ~ALIVE)
