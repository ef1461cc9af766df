"""Turns a truth table of 512 entries into a circuit with few gates.

First a *basis* is chosen: some wires whose values determine the outcome. For Life those are the
centre and the bits of the sum of its neighbours, which adders give cheaply. A rule that tells
arrangements of neighbours apart needs the nine cells themselves.

The table is then split on one variable of the basis after another, as in a decision diagram:

              outcome                If the two halves agree, the variable is skipped.
          ┌──────┴──────┐            If they are opposites, it is XORed with one of them.
      ones clear     ones set        Otherwise it selects between them.
       ┌──┴──┐       ┌──┴──┐

Two things keep the result small. Combinations that cannot occur, such as a sum of 12, may have any
outcome. And before a half is split further, every wire built so far is tried in its place. Several
bases and orders of variables are tried, and the circuit with fewest gates is kept.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lifescope.engine.rules.circuit import ONE, ZERO, Circuit, Wire, add, cell, choose, in_order
from lifescope.engine.rules.neighbourhoods import SQUARES, TruthTable

# Orders in which to split on the nine cells, which are numbered in reading order.
_CELL_ORDERS = (
    (4, 0, 1, 2, 3, 5, 6, 7, 8),
    (1, 3, 5, 7, 4, 0, 2, 6, 8),
    (0, 1, 3, 2, 5, 6, 7, 8, 4),
)
_FEW_GATES = 30
"""The number of logic gates below which a Boolean formula for a rule is small enough.

Once such a formula is found, the slower ways of searching for a smaller one are skipped.
"""


class _Basis(NamedTuple):
    """One possible set of inputs for a rule's logic circuit, such as a neighbour count's bits.

    `variables` has a logic signal (`Wire`) for each input. The circuit is built by splitting the
    rule's truth table on one input after another, and `orders` lists the orders to try.
    """

    variables: list[Wire]
    orders: Sequence[Sequence[int]]
    is_last_resort: bool = False


def synthesise(
    table: TruthTable,
    flip: Wire = ZERO,
    shifted: Wire | None = None,
    alive: Callable[[int], Wire] = lambda dx: cell(0, dx),
) -> Wire:
    """Build logic gates that give each cell the outcome in `table` for its 3×3 neighbourhood.

    Return the gates' output signal (`Wire`). `alive(dx)` says, for each cell, whether the cell `dx`
    to its right counts as alive. Cells for which the signal `flip` is true are inverted first.
    `shifted` is for a hexagonal grid in which every other row sits half a cell to the right, and is
    true in those rows. The signals from `alive`, `flip` and `shifted` must each depend on a single
    row of cells.
    """
    row = tuple(alive(dx) ^ flip for dx in (-1, 0, 1))
    west, centre, east = row
    above = below = row
    if shifted is not None:
        # On offset rows a cell touches two cells in the row above and two in the row below. Those
        # take the places of NW and N, and of S and SE, in the table.
        left, right = choose(shifted, west, centre), choose(shifted, centre, east)
        above = (left, right, right)
        below = (left, left, right)
    # The table is expressed in a basis of the plain cells, and the gates are then built on the same
    # basis of the flipped and shifted cells.
    plain_bases = _bases([tuple(cell(0, dx) for dx in (-1, 0, 1))] * 3)
    candidates: list[Wire] = []
    for plain, basis in zip(plain_bases, _bases([above, row, below]), strict=True):
        if basis.is_last_resort and any(_cost(wire) < _FEW_GATES for wire in candidates):
            break
        if function := _over_basis(table, plain.variables):
            candidates += (
                _Expansion(basis.variables).build(*function, order) for order in basis.orders
            )
    return min(candidates, key=_cost)


def _bases(rows: list[tuple[Wire, ...]]) -> Iterator[_Basis]:
    """Yield several encodings of a cell's neighbourhood, such as the bits of its neighbour count.

    A rule is compiled to logic gates, and any one of these encodings can be the gates' inputs.
    `rows` has a logic signal (`Wire`) for the west, middle and east cell in each of three rows.
    """
    cells = [wire.at(dy) for dy, row in enumerate(rows, -1) for wire in row]
    north_west, north, _, west, centre, east, _, south, south_east = cells
    few_orders = list(itertools.permutations(range(5)))[::3]

    # The sum of all nine cells is ones + 2 * (carry + twos) + 4 * fours.
    sides_differ = {row: row[0] ^ row[2] for row in rows}
    sums = {row: add(row[0], row[2], row[1], sides_differ[row]) for row in rows}
    row_ones = [sums[row][0].at(dy) for dy, row in enumerate(rows, -1)]
    row_twos = [sums[row][1].at(dy) for dy, row in enumerate(rows, -1)]
    ones, carry = add(*row_ones)
    twos, fours = add(*row_twos)
    yield _Basis([centre, ones, carry, twos, fours], few_orders)

    # The same sum in binary, from its eights down.
    overflow = carry & twos
    total = [fours & overflow, fours ^ overflow, carry ^ twos, ones]
    yield _Basis([centre, *total], few_orders)

    # The sum of the eight neighbours alone, which suits Life. In the centre's own row the two
    # either differ, or are both as the twos of that row's sum.
    differ = sides_differ[rows[1]].at(0)
    ones, carry = add(row_ones[0], differ, row_ones[2])
    twos, fours = add(row_twos[0], row_twos[1] & ~differ, row_twos[2])
    yield _Basis([centre, ones, carry, carry ^ twos, fours], few_orders)

    # The sum of a hexagon's six neighbours, from its ones up.
    upper_ones, upper_twos = add(north_west, north, west)
    lower_ones, lower_twos = add(east, south, south_east)
    six = [upper_ones ^ lower_ones, *add(upper_ones & lower_ones, upper_twos, lower_twos)]
    yield _Basis([centre, *six], list(itertools.permutations(range(4))))

    yield _Basis(cells, _CELL_ORDERS, is_last_resort=True)
    # Isotropic rules near a totalistic one need the cells for a few sums only.
    sum_first = [(9, 10, 11, 12, *order) for order in _CELL_ORDERS]
    yield _Basis([*cells, *total], sum_first, is_last_resort=True)


def _cost(wire: Wire) -> float:
    """Return how many logic gates it takes to compute `wire`, a signal in a rule's circuit.

    A rule is compiled to a circuit of two stages: the first works on each row of cells alone, and
    the second combines three rows. Only the second stage's gates are counted, and a NOT gate counts
    as half a gate.
    """
    # Processors have gates with one input inverted, so an inverse is often free.
    gates = [used.gate for used in in_order([wire]) if used.gate]
    return len(gates) - gates.count(operator.invert) / 2


def _over_basis(table: TruthTable, basis: list[Wire]) -> tuple[int, int] | None:
    """Rewrite a rule's outcomes for all 3×3 neighbourhoods as a function of the signals `basis`.

    Each signal is a boolean computed from the neighbourhood. Return None if the signals do not
    determine the outcome. Otherwise return two integers with a bit for each combination of their
    values. The first marks the combinations in which the outcome is true, and the second those that
    can occur.
    """
    values = Circuit(basis).apply(SQUARES)
    combination = np.array([1 << place for place in range(len(values))]) @ values
    true = sum(1 << number for number in set(combination[table].tolist()))
    false = sum(1 << number for number in set(combination[~table].tolist()))
    return None if true & false else (true, true | false)


class _Expansion:
    """Builds gates for a truth table by splitting on one variable at a time (Shannon expansion).

    Here a table is an integer with a bit for each combination of the variables. The gates need only
    be right in the combinations that are set in `care`.
    """

    def __init__(self, variables: list[Wire]) -> None:
        self._variables = variables
        self._everything = (1 << (1 << len(variables))) - 1
        # The variables' own tables are …10101010, …11001100, …11110000 and so on. Dividing all
        # ones by 11, 101 or 10001 in binary gives those, less a shift.
        runs = [1 << index for index in range(len(variables))]
        self._masks = [(self._everything // ((1 << run) + 1)) << run for run in runs]
        self._known = [(0, ZERO), *zip(self._masks, variables, strict=True)]

    def build(self, true: int, care: int, order: Sequence[int]) -> Wire:
        """Build logic gates for the truth table `true`, and return their output signal.

        The table is split on one variable after another, in `order`. `true` and `care` have a bit
        for each combination of the variables. The output need only be right in the combinations
        that are set in `care`.
        """
        return self._expand(true, care, order)[1]

    def _expand(self, true: int, care: int, order: Sequence[int]) -> tuple[int, Wire]:
        """Build logic gates that match the truth table `true` at every bit that is set in `care`.

        Return the complete truth table that they really compute, and their output signal.
        """
        true &= care
        false = care ^ true
        for table, wire in self._known:
            if (seen := table & care) == true:
                return table, wire
            if seen == false:
                return table ^ self._everything, ~wire

        index = order[0]
        rest = order[1:]
        mask = self._masks[index]
        variable = self._variables[index]
        low, high = self._halves(true, index)
        low_care, high_care = self._halves(care, index)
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
        """Return a truth table with its variable number `index` fixed at 0, and then fixed at 1."""
        high = table & self._masks[index]
        low = table ^ high
        return low | (low << (1 << index)), high | (high >> (1 << index))


class StateDecoder:
    """A builder of logic gates that test whether a cell's state is in a given set.

    The tests for different sets share gates.
    """

    def __init__(self, state_bits: Sequence[Wire], states: int) -> None:
        self._expansion = _Expansion(list(state_bits))
        self._possible = (1 << states) - 1
        self._order = range(len(state_bits))

    def is_in(self, states: Iterable[int]) -> Wire:
        """Build logic gates that test if a cell's state is in `states`, and return the output."""
        table = sum(1 << state for state in states)
        return self._expansion.build(table, self._possible, self._order)


def synthesise_from_number(bits: Sequence[Wire], outcomes: Sequence[bool]) -> Wire:
    """Build logic gates that compute `outcomes[n]` from the bits of n, and return their output.

    `bits` has a signal for each bit of n, lowest first. n must always be below `len(outcomes)`.
    """
    true = sum(1 << number for number, outcome in enumerate(outcomes) if outcome)
    downwards = list(reversed(range(1, len(bits))))
    # The lowest bit is tried at every position in the order, since a caller may use it for
    # something other than part of a count, such as the cell's own state.
    orders = [[*downwards[:place], 0, *downwards[place:]] for place in range(len(bits))]
    orders += [order[::-1] for order in orders]
    possible = (1 << len(outcomes)) - 1
    return min((_Expansion(list(bits)).build(true, possible, order) for order in orders), key=_cost)


def _select(variable: Wire, if_set: Wire, if_clear: Wire) -> Wire:
    """Return a logic signal that is `if_set` where `variable` is set, and `if_clear` elsewhere.

    This takes fewer gates than `choose` if either of the two is a constant.
    """
    if if_clear in (ZERO, ONE):
        return variable & if_set if if_clear is ZERO else ~variable | if_set
    if if_set in (ZERO, ONE):
        return ~variable & if_clear if if_set is ZERO else variable | if_clear
    return choose(variable, if_set, if_clear)
