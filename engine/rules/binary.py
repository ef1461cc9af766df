"""Two-state rules, however they were spelled.

A rule with B0 brings the whole background to life, which no sparse universe could hold. So, as in
Golly, what is stored, drawn and saved is a picture whose background stays dead: the complement of
the true cells in each generation in which their background is alive.

    generation    0      1      2
    true cells    ..O..  OO.OO  .O.O.
    picture       ..O..  ..O..  .O.O.

That is the odd generations, or all of them if a cell survives a full neighbourhood.
"""

from dataclasses import dataclass

import numpy as np

from lifescope.engine.rules.circuit import ODD_GENERATION, ODD_ROW, Wire
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.rules.table import Neighbourhood, Table


@dataclass(frozen=True)
class Binary(Rule):
    spelling: str
    outcomes: bytes
    """The table, a byte for each of the 512 neighbourhoods."""
    neighbourhood: Neighbourhood = Neighbourhood.MOORE

    @property
    def name(self) -> str:
        return self.spelling

    @property
    def states(self) -> int:
        return 2

    @property
    def table(self) -> Table:
        return np.frombuffer(self.outcomes, bool)

    @property
    def is_hexagonal(self) -> bool:
        return self.neighbourhood is Neighbourhood.HEXAGONAL

    @property
    def has_b0(self) -> bool:
        return bool(self.outcomes[0])

    @property
    def alternates(self) -> bool:
        return self.has_b0 and not self.outcomes[-1]

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        shifted = {None: None, 0: ~ODD_ROW, 1: ODD_ROW}[offset_rows]
        if true_cells:
            return [synthesise(self.table, shifted=shifted)]
        if self.alternates:
            # From an odd generation the inputs are inverted, and from an even one the output.
            return [synthesise(~self.table, ODD_GENERATION, shifted) ^ ODD_GENERATION]
        return [synthesise(self.picture_table, shifted=shifted)]

    @property
    def picture_table(self) -> Table:
        """Of a rule that does not alternate."""
        # Reversing the table inverts its inputs.
        return ~self.table[::-1] if self.has_b0 else self.table

    def __repr__(self) -> str:
        return f"Binary({self.name!r})"
