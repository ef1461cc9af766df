"""Two-state rules, however they were spelled."""

from dataclasses import dataclass

from lifescope.engine.rules.circuit import ODD_GENERATION, ODD_ROW, Wire
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.rules.table import Neighbourhood, Table


@dataclass(eq=False)
class Binary(Rule):
    name: str
    table: Table
    neighbourhood: Neighbourhood = Neighbourhood.MOORE
    shifted_rows: int | None = None
    """The parity of the rows that sit half a cell to the right, on a grid that has such."""

    @property
    def has_b0(self) -> bool:
        return bool(self.table[0])

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbourhood is Neighbourhood.HEXAGONAL

    def next_planes(self) -> list[Wire]:
        shifted = {None: None, 0: ~ODD_ROW, 1: ODD_ROW}[self.shifted_rows]
        if not self.has_b0:
            return [synthesise(self.table, shifted=shifted)]
        # B0 fills the void. As Golly does, store the complement of each generation in which the
        # void is alive: all of them if it then survives, else the odd ones.
        if self.table[-1]:
            return [synthesise(~self.table[::-1], shifted=shifted)]
        return [synthesise(~self.table, ODD_GENERATION, shifted) ^ ODD_GENERATION]
