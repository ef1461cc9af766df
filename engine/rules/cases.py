"""What it takes to write a rule of many states as a list of cases, in the order that they apply."""

from collections.abc import Iterable, Sequence
from functools import cache

from lifescope.engine.rules.circuit import ONE, ZERO, Wire, any_of, cell
from lifescope.engine.rules.synthesis import Decoder
from lifescope.engine.rules.table import Neighbourhood, bit_at

Case = tuple[Wire, int | Sequence[Wire]]
"""Where it applies, and the new state there: a number, or its bits."""


class Cases:
    def __init__(self, states: int, neighbourhood: Neighbourhood) -> None:
        planes = range((states - 1).bit_length())
        self._decoders = {
            dx: Decoder([cell(plane, dx) for plane in planes], states) for dx in (-1, 0, 1)
        }
        self._columns = {
            dy: tuple(dx for dx in (-1, 0, 1) if neighbourhood.mask & bit_at(dx, dy))
            for dy in (-1, 0, 1)
        }
        self.own = [cell(plane, 0).at(0) for plane in planes]
        """The bits of the cell's state."""
        self._own_decoder = Decoder(self.own, states)

    def in_row(self, states: Iterable[int], dx: int) -> Wire:
        """A wire of the first stage: whether the cell `dx` to the right is in one of them."""
        return self._decoders[dx].is_in(states)

    def is_in(self, *states: int) -> Wire:
        return self._own_decoder.is_in(states)

    def beside(self, *states: int) -> Wire:
        """Whether any neighbour is in one of them."""

        @cache
        def in_columns(columns: tuple[int, ...]) -> Wire:
            return any_of(self.in_row(states, dx) for dx in columns)

        return any_of(in_columns(columns).at(dy) for dy, columns in self._columns.items())

    def first_of(self, *cases: Case) -> list[Wire]:
        """Each plane's next value. A cell to which no case applies stays as it is."""
        planes = [ZERO] * len(self.own)
        undecided = ONE
        for applies, new in (*cases, (ONE, self.own)):
            chosen = applies & undecided
            undecided &= ~applies
            for plane in range(len(planes)):
                bit = (ZERO, ONE)[(new >> plane) & 1] if isinstance(new, int) else new[plane]
                planes[plane] |= chosen & bit
        return planes
