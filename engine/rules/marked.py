"""LifeSuper and its kin: History with more ways to mark cells, which spread through births.

Of the 26 states the odd ones are alive, and 0 to 6 are History's.

    7, 8       on and off, as a mark that stays put and that walls wipe out
    9 to 12    two more colours, each with its trail
    13 and up  colours that leave no trail. The even ones are dead cells for making labels
"""

from dataclasses import dataclass

from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.cases import Cases
from lifescope.engine.rules.circuit import ONE, Wire, any_of
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import synthesise
from lifescope.engine.system.errors import RuleError

_WALL = 6
_COLOURS = range(9, 26, 2)


@dataclass(frozen=True)
class Extended(Rule):
    """A two-state rule with a suffix, which is the name of the class."""

    base: Binary

    def __post_init__(self) -> None:
        if self.base.alternates:
            raise RuleError("has B0, so it needs survival with all neighbours alive too")

    @property
    def name(self) -> str:
        return ("Life" if self.base.name == "B3/S23" else self.base.name) + type(self).__name__

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal


@dataclass(frozen=True)
class Super(Extended):
    @property
    def states(self) -> int:
        return 26

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        cases = Cases(self.states, self.base.neighbourhood)
        is_in, beside = cases.is_in, cases.beside
        alive = cases.own[0]
        lives = synthesise(self.base.picture_table)
        walled = beside(_WALL)
        dies = alive & (walled | ~lives)
        born = ~alive & lives & ~is_in(_WALL)
        inherits, colour, is_mixed = _inheritance(cases)
        near_life = beside(*range(1, 26, 2), 14)
        return cases.first_of(
            (walled & is_in(7, 8, *range(13, 26)), 0),
            (dies & is_in(1), 2),
            (dies & is_in(3, 5), 4),
            *((dies & is_in(state), state + 1) for state in (7, 9, 11)),
            (dies, 0),
            (born & is_in(4), 3),
            (born & is_in(8), 7),
            (born & inherits, colour),
            (born & is_mixed, 13),
            (born, 1),
            (is_in(14), 0),
            (is_in(16) & near_life, 14),
            (is_in(18) & beside(22), 22),
            (is_in(20) & beside(18), 18),
            (is_in(22) & beside(20), 20),
            (is_in(24) & (near_life | beside(18)), 18),
        )


def _inheritance(cases: Cases) -> tuple[Wire, list[Wire], Wire]:
    """Whether a new cell takes its parents' colour, that colour, and whether it is 13 if not."""
    beside = cases.beside
    with_bit, without_bit = (
        [beside(*(one for one in _COLOURS if (one >> plane) & 1 == bit)) for plane in range(1, 5)]
        for bit in (1, 0)
    )
    # The parents have one colour if they agree in every bit.
    differ = any_of(one & other for one, other in zip(with_bit, without_bit, strict=True))
    is_coloured = with_bit[0] | without_bit[0]
    plain, three, seven, has_trail = beside(1, 5), beside(3), beside(7), beside(9, 11)
    is_spoilt = plain | (three & (seven | has_trail)) | (seven & ~has_trail)
    is_mixed = (is_coloured | seven) & ~(plain | three | has_trail)
    return is_coloured & ~differ & ~is_spoilt, [ONE, *with_bit], is_mixed
