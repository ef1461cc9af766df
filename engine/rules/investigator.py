"""LifeInvestigator and its kin: a two-state rule among cells that stand in for a catalyst.

States 0 and 1 follow the rule. The other 19 never change, or blink in pairs, and each does
something to the cells beside it: counts as alive, kills them, or forces or forbids births.
"""

from dataclasses import dataclass
from functools import partial

from lifescope.engine.rules.cases import Cases
from lifescope.engine.rules.circuit import Wire
from lifescope.engine.rules.marked import Extended
from lifescope.engine.rules.synthesis import synthesise

_ALIVE = 1, 2, 4, 6, 8, 10, 12, 15, 16
_ALIVE_FOR_BIRTH = *_ALIVE, 17, 19
_ALIVE_FOR_SURVIVAL = *_ALIVE, 18, 20
_BLINKING = (6, 7), (10, 11), (12, 13), (19, 20)


@dataclass(frozen=True)
class Investigator(Extended):
    @property
    def states(self) -> int:
        return 21

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        cases = Cases(self.states, self.base.neighbourhood)
        is_in, beside = cases.is_in, cases.beside
        born, survives = (
            synthesise(self.base.picture_table, alive=partial(cases.in_row, counted))
            for counted in (_ALIVE_FOR_BIRTH, _ALIVE_FOR_SURVIVAL)
        )
        is_forbidden = beside(15, 16) & ~beside(1)
        return cases.first_of(
            (is_in(1) & (beside(2, 3, 6, 7, 14, 16) | ~survives), 0),
            (is_in(0) & (beside(8, 9, 12, 13, 14) | (born & ~is_forbidden)), 1),
            *((is_in(one), other) for one, other in _BLINKING),
            *((is_in(other), one) for one, other in _BLINKING),
        )
