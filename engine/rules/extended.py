"""History, Super and Investigator: three families that add states to a two-state rule.

Each is spelled as the base rule and a suffix, as in LifeHistory or B36/S23Super, and behaves as it
does in Golly. Cells are stored in bit planes, one for each bit of the state number.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce

from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.circuit import ONE, ZERO, Wire, any_of, cell, choose
from lifescope.engine.rules.neighbourhoods import Neighbourhood, bit_at
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.synthesis import StateDecoder, synthesise
from lifescope.engine.system.errors import RuleError

WALL = 6
"""The state of a wall in History and Super rules."""
_COLOURS = range(9, 26, 2)

Case = tuple[Wire, int | Sequence[Wire]]
"""One branch of a rule's if/elif chain, as a pair (condition, the cell's new state).

The condition is a logic signal (`Wire`) that is true for the cells that take the branch. The state
is a number, or a signal for each of its bits.
"""


class CaseBuilder:
    """Builds a many-state rule's logic circuit from (condition, new state) pairs.

    The first condition that holds for a cell wins. Bit plane n must hold bit n of the state, and
    the grid must not have offset hexagonal rows.
    """

    def __init__(self, states: int, neighbourhood: Neighbourhood) -> None:
        planes = range((states - 1).bit_length())
        self._decoders = {
            dx: StateDecoder([cell(plane, dx) for plane in planes], states) for dx in (-1, 0, 1)
        }
        self._columns = {
            dy: tuple(dx for dx in (-1, 0, 1) if neighbourhood.mask & bit_at(dx, dy))
            for dy in (-1, 0, 1)
        }
        self.own = [cell(plane, 0).at(0) for plane in planes]
        """A logic signal for each bit of the state of the cell being stepped, lowest first."""
        self._own_decoder = StateDecoder(self.own, states)

    def in_row(self, states: Iterable[int], dx: int) -> Wire:
        """Return a logic signal: for each cell, whether the cell `dx` to its right is in `states`.

        Call `Wire.at` on the result to choose the row above, the same row or the row below.
        """
        return self._decoders[dx].is_in(states)

    def is_in(self, *states: int) -> Wire:
        """Return a logic signal that is set for each cell whose own state is one of `states`."""
        return self._own_decoder.is_in(states)

    def any_neighbour_in(self, *states: int) -> Wire:
        """Return a logic signal that is set for each cell with a neighbour in one of `states`."""

        @cache
        def in_columns(columns: tuple[int, ...]) -> Wire:
            return any_of(self.in_row(states, dx) for dx in columns)

        return any_of(in_columns(columns).at(dy) for dy, columns in self._columns.items())

    def first_of(self, *cases: Case) -> list[Wire]:
        """Return a logic signal for each bit of a cell's next state, as in an if/elif chain.

        Each case is a pair (condition, new state), and the first that applies wins. A cell to which
        no case applies keeps its state.
        """
        planes = [ZERO] * len(self.own)
        undecided = ONE
        for applies, new in (*cases, (ONE, self.own)):
            chosen = applies & undecided
            undecided &= ~applies
            for plane in range(len(planes)):
                bit = (ZERO, ONE)[(new >> plane) & 1] if isinstance(new, int) else new[plane]
                planes[plane] |= chosen & bit
        return planes


@dataclass(frozen=True)
class Extended(Rule):
    """The base class of rules like LifeHistory, which add marker states to a two-state rule.

    The suffix of the rule's name is the name of the subclass, so subclasses must not be renamed.
    """

    base: Binary

    def __post_init__(self) -> None:
        if self.base.alternates:
            raise RuleError(
                "has B0, so it must also let a cell survive when all its neighbours live"
            )

    @property
    def name(self) -> str:
        return ("Life" if self.base.name == "B3/S23" else self.base.name) + type(self).__name__

    @property
    def is_hexagonal(self) -> bool:
        return self.base.is_hexagonal


@dataclass(frozen=True)
class History(Extended):
    """LifeHistory and its kin, which record where cells have been alive.

    The live states are 1 (on), 3 (marked on) and 5 (start on). The dead states are 0, 2 (once on),
    4 (marked off) and 6 (a wall, which never changes and kills its neighbours).
    """

    def __post_init__(self) -> None:
        if self.base.has_b0:
            raise RuleError("has B0, which only two-state rules can have")

    @property
    def states(self) -> int:
        return 7

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        alive, twos, fours = (cell(plane, 0).at(0) for plane in range(3))
        walls = {dx: cell(1, dx) & cell(2, dx) for dx in (-1, 0, 1)}
        neighbours = self.base.neighbourhood.mask
        around = [walls[dx].at(dy) for dy in walls for dx in walls if neighbours & bit_at(dx, dy)]
        blocked = choose(alive, reduce(Wire.__or__, around), walls[0].at(0))
        lives = self.base.next_planes(offset_rows, true_cells)[0] & ~blocked

        # Birth takes 0 and 2 to 1, and 4 to 3. Death takes 1 to 2, and 3 and 5 to 4.
        changes = alive ^ lives
        marked = twos | fours
        return [
            lives,
            choose(changes, choose(alive, ~marked, fours), twos),
            choose(changes, alive & marked, fours),
        ]


@dataclass(frozen=True)
class Super(Extended):
    """LifeSuper and its kin: LifeHistory with more marks for cells, which births can inherit.

    Of the 26 states the odd ones are alive, and 0 to 6 are as in LifeHistory. States 7 (on) and 8
    (off) are a mark that does not spread, and that a neighbour in state 6 erases. States 9 to 12
    are two more colours, each with a trail that it leaves on dying. From 13 up, the odd states are
    colours that leave no trail, and the even ones are dead cells for making labels.
    """

    @property
    def states(self) -> int:
        return 26

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        cases = CaseBuilder(self.states, self.base.neighbourhood)
        is_in, any_neighbour_in = cases.is_in, cases.any_neighbour_in
        alive = cases.own[0]
        lives = synthesise(self.base.stored_table)
        walled = any_neighbour_in(WALL)
        dies = alive & (walled | ~lives)
        born = ~alive & lives & ~is_in(WALL)
        inherits, colour, is_mixed = _inheritance(cases)
        near_life = any_neighbour_in(*range(1, 26, 2), 14)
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
            (is_in(18) & any_neighbour_in(22), 22),
            (is_in(20) & any_neighbour_in(18), 18),
            (is_in(22) & any_neighbour_in(20), 20),
            (is_in(24) & (near_life | any_neighbour_in(18)), 18),
        )


def _inheritance(cases: CaseBuilder) -> tuple[Wire, list[Wire], Wire]:
    """Return the logic signals that choose the state of a cell born under a rule like LifeSuper.

    The first says whether the cell inherits its parents' colour, and the second gives that colour's
    bits. The third says whether a cell that inherits none takes state 13 (mixed) instead of 1.
    """
    any_neighbour_in = cases.any_neighbour_in
    with_bit, without_bit = (
        [
            any_neighbour_in(*(one for one in _COLOURS if (one >> plane) & 1 == bit))
            for plane in range(1, 5)
        ]
        for bit in (1, 0)
    )
    # The parents have one colour if they agree in every bit.
    differ = any_of(one & other for one, other in zip(with_bit, without_bit, strict=True))
    is_coloured = with_bit[0] | without_bit[0]
    plain, three, seven, has_trail = (
        any_neighbour_in(1, 5),
        any_neighbour_in(3),
        any_neighbour_in(7),
        any_neighbour_in(9, 11),
    )
    is_spoilt = plain | (three & (seven | has_trail)) | (seven & ~has_trail)
    is_mixed = (is_coloured | seven) & ~(plain | three | has_trail)
    return is_coloured & ~differ & ~is_spoilt, [ONE, *with_bit], is_mixed


_ALIVE = 1, 2, 4, 6, 8, 10, 12, 15, 16
_ALIVE_FOR_BIRTH = *_ALIVE, 17, 19
_ALIVE_FOR_SURVIVAL = *_ALIVE, 18, 20
_BLINKING = (6, 7), (10, 11), (12, 13), (19, 20)


@dataclass(frozen=True)
class Investigator(Extended):
    """LifeInvestigator and its kin: a two-state rule, plus states that imitate catalysts.

    States 0 and 1 follow the two-state rule. The other 19 never change, or blink in pairs, and each
    affects the cells beside it: it counts as alive, kills them, or forces or forbids births.
    """

    @property
    def states(self) -> int:
        return 21

    def next_planes(self, offset_rows: int | None, true_cells: bool) -> list[Wire]:
        cases = CaseBuilder(self.states, self.base.neighbourhood)
        is_in, any_neighbour_in = cases.is_in, cases.any_neighbour_in
        born, survives = (
            synthesise(self.base.stored_table, alive=partial(cases.in_row, counted))
            for counted in (_ALIVE_FOR_BIRTH, _ALIVE_FOR_SURVIVAL)
        )
        is_forbidden = any_neighbour_in(15, 16) & ~any_neighbour_in(1)
        return cases.first_of(
            (is_in(1) & (any_neighbour_in(2, 3, 6, 7, 14, 16) | ~survives), 0),
            (is_in(0) & (any_neighbour_in(8, 9, 12, 13, 14) | (born & ~is_forbidden)), 1),
            *((is_in(one), other) for one, other in _BLINKING),
            *((is_in(other), one) for one, other in _BLINKING),
        )
