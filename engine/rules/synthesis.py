"""Turns a 512-entry table into few gates.

The table is expanded on one variable after another, as in a decision diagram, and every wire
built so far is reused where it fits. The variables are the outputs of adders where those settle
the table, and the cells themselves otherwise. Several orders are tried and the smallest is kept.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from lifescope.engine.rules.circuit import ONE, ZERO, Circuit, Wire, add, cell, choose, in_order
from lifescope.engine.rules.table import SQUARES, Table

# Indices into the eight neighbours and the centre, in reading order.
_CELL_ORDERS = (
    (4, 0, 1, 2, 3, 5, 6, 7, 8),
    (1, 3, 5, 7, 4, 0, 2, 6, 8),
    (0, 1, 3, 2, 5, 6, 7, 8, 4),
)


def synthesise(table: Table, flip: Wire = ZERO, shifted: Wire | None = None) -> Wire:
    """The wire that looks plane 0's neighbourhood up in `table`, inverted first where `flip` is.

    `shifted` is set in the rows that sit half a cell to the right, if the table is hexagonal and
    some do.
    """
    row = tuple(cell(0, dx) ^ flip for dx in (-1, 0, 1))
    west, centre, east = row
    above = below = row
    if shifted is not None:
        # The two cells that touch a cell of the next row take the places of NW, N and of S, SE.
        left, right = choose(shifted, west, centre), choose(shifted, centre, east)
        above, below = (left, right, right), (left, left, right)
    plain, flipped = (
        _bases([tuple(cell(0, dx) for dx in (-1, 0, 1))] * 3),
        _bases([above, row, below]),
    )
    candidates: list[Wire] = []
    for (basis, orders, last_resort), (wires, _, _) in zip(plain, flipped, strict=True):
        if last_resort and any(_cost(wire) < 30 for wire in candidates):
            break
        if function := _over_basis(table, basis):
            candidates += (_Expansion(wires).build(*function, order) for order in orders)
    return min(candidates, key=_cost)


def _bases(
    rows: list[tuple[Wire, ...]],
) -> Iterator[tuple[list[Wire], Sequence[Sequence[int]], bool]]:
    """Sets of variables, the orders to try, and whether the set is a last resort."""
    cells = [wire.at(dy) for dy, row in enumerate(rows, -1) for wire in row]
    north_west, north, _, west, centre, east, _, south, south_east = cells
    few_orders = list(itertools.permutations(range(5)))[::3]

    # The sum of all nine cells is ones + 2 * (carry + twos) + 4 * fours.
    sums = {row: add(*row) for row in rows}
    ones, carry = add(*(sums[row][0].at(dy) for dy, row in enumerate(rows, -1)))
    twos, fours = add(*(sums[row][1].at(dy) for dy, row in enumerate(rows, -1)))
    yield [centre, ones, carry, twos, fours], few_orders, False
    overflow = carry & twos
    total = [fours & overflow, fours ^ overflow, carry ^ twos, ones]
    yield [centre, *total], few_orders, False

    upper, lower = add(north_west, north, west), add(east, south, south_east)
    hex_sum = [upper[0] ^ lower[0], *add(upper[0] & lower[0], upper[1], lower[1])]
    yield [centre, *hex_sum], list(itertools.permutations(range(4))), False

    yield cells, _CELL_ORDERS, True
    # Isotropic rules near a totalistic one need the cells for a few sums only.
    sum_first = [(9, 10, 11, 12, *order) for order in _CELL_ORDERS]
    yield [*cells, *total], sum_first, True


def _cost(wire: Wire) -> int:
    return sum(1 for used in in_order([wire]) if used.gate)


def _over_basis(table: Table, basis: list[Wire]) -> tuple[int, int] | None:
    """The table as a function of the basis, or None if it is not one: the combinations in which
    it is true, and those that can occur, each as the bits of an integer."""
    values = Circuit(basis).apply(SQUARES)
    combination = np.array([1 << n for n in range(len(values))]) @ values
    true, false = (sum(1 << n for n in set(combination[part].tolist())) for part in (table, ~table))
    return None if true & false else (true, true | false)


class _Expansion:
    """Functions are truth tables in the bits of an integer, exact only where `care` is set."""

    def __init__(self, variables: list[Wire]) -> None:
        self._variables = variables
        self._everything = (1 << (1 << len(variables))) - 1
        # Variable n is set in the upper half of every group of 2 * 2**n combinations.
        self._masks = [
            self._everything // ((1 << (1 << n)) + 1) << (1 << n) for n in range(len(variables))
        ]
        self._known = [(0, ZERO), *zip(self._masks, variables, strict=True)]

    def build(self, true: int, care: int, order: Sequence[int]) -> Wire:
        return self._expand(true, care, order)[1]

    def _expand(self, true: int, care: int, order: Sequence[int]) -> tuple[int, Wire]:
        """A wire that equals `true` wherever we care, after its whole truth table."""
        true &= care
        false = care ^ true
        for table, wire in self._known:
            if (seen := table & care) == true:
                return table, wire
            if seen == false:
                return table ^ self._everything, ~wire

        index, rest = order[0], order[1:]
        mask, variable = self._masks[index], self._variables[index]
        (low, high), (low_care, high_care) = self._halves(true, index), self._halves(care, index)
        both = low_care & high_care
        differ = (low ^ high) & both
        if not differ:
            return self._expand(low | high, low_care | high_care, rest)
        if differ == both:
            table, wire = self._expand(low | (high ^ high_care), low_care | high_care, rest)
            found = table ^ mask, wire ^ variable
        else:
            low, if_clear = self._expand(low, low_care, rest)
            high, if_set = self._expand(high, high_care, rest)
            found = low ^ ((low ^ high) & mask), _select(variable, if_set, if_clear)
        self._known.append(found)
        return found

    def _halves(self, table: int, index: int) -> tuple[int, int]:
        """The table with a variable held clear, and held set."""
        high = table & self._masks[index]
        low = table ^ high
        return low | low << (1 << index), high | high >> (1 << index)


def _select(variable: Wire, if_set: Wire, if_clear: Wire) -> Wire:
    if if_clear in (ZERO, ONE):
        return variable & if_set if if_clear is ZERO else ~variable | if_set
    if if_set in (ZERO, ONE):
        return ~variable & if_clear if if_set is ZERO else variable | if_clear
    return choose(variable, if_set, if_clear)
