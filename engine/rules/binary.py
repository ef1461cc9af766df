"""Two-state rules, however they were spelled."""

from dataclasses import dataclass

from lifescope.engine.rules.circuit import ODD_GENERATION, Wire
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.rules.table import Neighbourhood, Table


@dataclass(eq=False)
class Binary(Rule):
    name: str
    table: Table
    neighbourhood: Neighbourhood = Neighbourhood.MOORE

    @property
    def has_b0(self) -> bool:
        return bool(self.table[0])

    def next_planes(self) -> list[Wire]:
        if not self.has_b0:
            return [synthesise(self.table)]
        # B0 fills the void. As Golly does, store the complement of each generation in which the
        # void is alive: all of them if it then survives, else the odd ones.
        if self.table[-1]:
            return [synthesise(~self.table[::-1])]
        return [synthesise(~self.table, flip=ODD_GENERATION) ^ ODD_GENERATION]
