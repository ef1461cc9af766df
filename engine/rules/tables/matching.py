"""Turns a rule table's transitions into a decision diagram.

A node stands for the transitions that still match the cells read so far. They are held as the bits
of an integer, with the earliest transition lowest. Reading one more cell ANDs that with the
transitions that accept the cell's state. A transition is *sure* if it accepts anything in the cells
that are left. Once one is sure, all later ones are dropped, and so many nodes come out equal.

    still matching     1 0 1 1 0 1      transition 0 is on the right
    accept this cell   1 1 1 1 1 0
    both               1 0 1 1 0 0
    sure               1 0 1 0 0 0
    the next node      0 0 1 1 0 0

Under the symmetry `permute` the neighbours may come in any order, of which there can be 40,320. So
instead a transition gets a bit for each combination of neighbours that it may still need. If it
needs two in the set of states A and one in B:

    bit      5    4   3   2    1   0
    needs    AAB  AB  B   AA   A   nothing

A cell in A then moves a bit down by 1, and a cell in B moves it down by 3.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.tables import transitions
from lifescope.engine.rules.tables.diagram import (
    NEIGHBOUR_OFFSETS,
    C,
    Diagram,
    Layer,
    distinct_rows,
)
from lifescope.engine.rules.tables.transitions import Transitions, WorkLimit

Numbers = NDArray[Any]

_NO_SET = -1
# The cost of each operation, in the steps that `WorkLimit` counts.
_PER_MOVE, _PER_BIT_MOVED, _PER_BIT_OF_MASK = 0.2, 1 / 18_000, 1 / 600
_PER_ENTRY, _PER_BIT_KEPT = 0.015, 1 / 1_500


@dataclass(frozen=True)
class _CellEffect:
    """How reading one cell of a neighbourhood changes which of a rule's transitions still match.

    The transitions that still match are held as the bits of an integer.
    """

    moves: dict[int, Numbers]
    """How one cell's state advances the matching of a rule table against a neighbourhood.

    Matching reads a cell at a time, and keeps an integer with a bit set for each transition that
    still fits. If the cell's state is in the set `moves[shift][bit]`, that bit moves right by
    `shift` places, which may be 0. A bit with no such move is cleared. A set of states is an index
    into `Transitions.members`, or `_NO_SET` if it is empty.
    """
    sure: NDArray[np.bool_]
    """For each transition of a rule table, whether no later cell can stop it from matching.

    A neighbourhood is matched one cell at a time, and each of its cells has such an array. A flag
    is true if the transition accepts any state in all the cells that are read after that one.
    """


def diagram_of(table: Transitions, work: WorkLimit) -> Diagram:
    """Return a rule table's decision diagram, or raise `LimitError` if that takes too much work."""
    lay_out = _in_any_order if table.symmetry == "permute" else _in_order
    cells, outputs = lay_out(table, work)
    # An empty set is added as the last row, which the index `_NO_SET` picks.
    members = np.vstack([table.members, np.zeros_like(table.members[0])])
    nodes = [(1 << len(outputs)) - 1]
    layers, kinds = [], []
    for cell in cells:
        kinds.append(_kinds_of(cell, members))
        _, examples = np.unique(kinds[-1], return_index=True)
        work.add(len(nodes) * members.shape[1] * _PER_ENTRY)
        layer, nodes = _next_layer(nodes, cell, members[:, examples], work)
        layers.append(layer)
    # After the last cell every bit that is left is sure, so there is only one.
    layers[-1] = outputs[[node.bit_length() - 1 for node in nodes]][layers[-1]]
    return Diagram.reduced([C, *NEIGHBOUR_OFFSETS[table.neighbourhood]], layers, kinds)


def _kinds_of(cell: _CellEffect, members: NDArray[np.bool_]) -> Numbers:
    """Give each state a label, shared by the states that a rule table treats alike in `cell`.

    `cell` describes one position in the neighbourhood, such as the northern neighbour.
    """
    is_used = np.zeros(len(members), bool)
    for sets in cell.moves.values():
        is_used[sets] = True
    return distinct_rows(members[is_used].T)[1]


def _next_layer(
    nodes: list[int], cell: _CellEffect, members: NDArray[np.bool_], work: WorkLimit
) -> tuple[Layer, list[int]]:
    """Build the layer of a rule table's decision diagram that branches on one more cell.

    Return the layer, and the nodes that it leads to. Each node is an integer whose bits are the
    transitions that still match. `members` gives the sets of states that the transitions accept,
    as booleans with a row for each set, and a column for each group of states that behave alike.
    """
    kinds = members.shape[1]
    work.add(kinds * len(cell.moves) * (5 + len(cell.sure) * _PER_BIT_OF_MASK))
    moves_by_kind = [
        [
            (mask, distance)
            for distance, sets in cell.moves.items()
            if (mask := _as_integer(accepting.take(sets)))
        ]
        for accepting in members.T
    ]
    move_count = sum(map(len, moves_by_kind))
    sure = _as_integer(cell.sure)

    # These bits stay where they are, whatever state this cell is in.
    indifferent = (
        _as_integer(np.asarray(members.all(axis=1))[cell.moves[0]]) if 0 in cell.moves else 0
    )
    numbers: dict[int, int] = {}
    entries = []
    for node in nodes:
        known = len(numbers)
        needed = 1 if node & indifferent == node else kinds
        for moves in moves_by_kind[:needed]:
            child = 0
            for mask, distance in moves:
                child |= (node & mask) >> distance
            certain = child & sure
            # Subtracting 1 flips the lowest set bit and all below it.
            child &= certain ^ (certain - 1)
            entries.append(numbers.setdefault(child, len(numbers)))
        entries += entries[-1:] * (kinds - needed)
        bits = node.bit_length()
        work.add(2 + needed * (1 + move_count / kinds) * (_PER_MOVE + bits * _PER_BIT_MOVED))
        work.add((len(numbers) - known) * bits * _PER_BIT_KEPT)
    return np.array(entries, np.int32).reshape(-1, kinds), list(numbers)


def _as_integer(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _in_order(table: Transitions, work: WorkLimit) -> tuple[list[_CellEffect], Numbers]:
    """Prepare to match a rule table's transitions against a neighbourhood, one cell at a time.

    Each rotation or reflection of a transition gets a bit in an integer. The bit is cleared once a
    cell fails to match. Return a `_CellEffect` for each cell of the neighbourhood, and the new
    state that each bit's transition gives.
    """
    work.add(transitions.count_written_out(table))
    sets, outputs = transitions.written_out(table)
    takes_any = table.takes_any[sets]
    cells = [
        _CellEffect({0: sets[:, cell]}, np.asarray(takes_any[:, cell + 1 :].all(axis=1)))
        for cell in range(sets.shape[1])
    ]
    return cells, outputs


def _in_any_order(table: Transitions, work: WorkLimit) -> tuple[list[_CellEffect], Numbers]:
    """Build the data for finding which transition of a `permute` rule table fits a neighbourhood.

    In such a table the neighbours may come in any order. Matching reads one cell at a time, and
    tracks its progress in the bits of an integer. Each bit stands for a transition, together with
    which of that transition's neighbours are still to be found. Return, for each cell of the
    neighbourhood, a `_CellEffect` that says how reading the cell changes the bits. Also return the
    new state that each bit's transition gives.
    """
    work.add(2 * len(table.sets))
    groups = transitions.permute_groups(table)
    sizes = np.zeros(len(table.sets), int)
    for group in groups:
        sizes[group.transitions] = math.prod(need + 1 for need in group.needs)
    ends = sizes.cumsum()
    work.add(ends[-1] / 2)

    def unset() -> Numbers:
        return np.full(ends[-1], _NO_SET, np.int32)

    centres = unset()
    centres[ends - 1] = table.sets[:, 0]
    moves: dict[int, Numbers] = defaultdict(unset)
    sure = np.ones(ends[-1], bool)
    for group in groups:
        combinations = np.arange(sizes[group.transitions[0]])
        firsts = (ends - sizes)[group.transitions, None]
        distance = 1
        for sets, need in zip(group.sets.T[..., None], group.needs, strict=True):
            in_need = firsts + combinations[combinations // distance % (need + 1) > 0]
            moves[distance][in_need] = sets
            sure[in_need] &= table.takes_any[sets]
            distance *= need + 1
    cells = [
        _CellEffect({0: centres}, sure),
        *[_CellEffect(moves, sure)] * (table.sets.shape[1] - 1),
    ]
    return cells, table.outputs.repeat(sizes)
