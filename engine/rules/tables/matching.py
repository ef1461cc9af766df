"""From a table's transitions to its diagram.

A node stands for the transitions that still match the cells read so far, held as the bits of an
integer, the earliest lowest. Reading one more cell ANDs that with the transitions that accept its
state. Once some transition is *sure*, as it takes anything in the cells that are left, all later
ones are dropped, and so many nodes come out equal.

    still matching     1 0 1 1 0 1      transition 0 is on the right
    accept this cell   1 1 1 1 1 0
    both               1 0 1 1 0 0
    sure               1 0 1 0 0 0
    the next node      0 0 1 1 0 0

Under `permute` the neighbours may come in any order, of which there can be 40,320. So a transition
gets a bit for each tally of what it still needs. If it needs two of the set A and one of B:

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
# What the parts of the job count as `WorkLimit`.
_PER_MOVE, _PER_BIT_MOVED, _PER_BIT_OF_MASK = 0.2, 1 / 18_000, 1 / 600
_PER_ENTRY, _PER_BIT_KEPT = 0.015, 1 / 1_500


@dataclass(frozen=True)
class _CellEffect:
    """What reading one cell of the neighbourhood does to each bit."""

    moves: dict[int, Numbers]
    """By distance: for each bit, the set of states that move it that far down, or `_NO_SET`."""
    sure: NDArray[np.bool_]
    """The bits that are then bound to match."""


def diagram_of(table: Transitions, work: WorkLimit) -> Diagram:
    lay_out = _in_any_order if table.symmetry == "permute" else _in_order
    cells, outputs = lay_out(table, work)
    # The last row is `_NO_SET`.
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
    """States that none of its sets tells apart are of one kind, and are worked out once."""
    is_used = np.zeros(len(members), bool)
    for sets in cell.moves.values():
        is_used[sets] = True
    return distinct_rows(members[is_used].T)[1]


def _next_layer(
    nodes: list[int], cell: _CellEffect, members: NDArray[np.bool_], work: WorkLimit
) -> tuple[Layer, list[int]]:
    """Also gives the nodes that it leads to. `members` is `[set, kind]`."""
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

    # The bits that only move on, whatever this cell is.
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
    """A bit for each turn or reflection of each transition. Also gives each bit's new state."""
    work.add(transitions.count_written_out(table))
    sets, outputs = transitions.written_out(table)
    takes_any = table.takes_any[sets]
    cells = [
        _CellEffect({0: sets[:, cell]}, np.asarray(takes_any[:, cell + 1 :].all(axis=1)))
        for cell in range(sets.shape[1])
    ]
    return cells, outputs


def _in_any_order(table: Transitions, work: WorkLimit) -> tuple[list[_CellEffect], Numbers]:
    """A bit for each tally of each transition. Also gives each bit's new state."""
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
        tallies = np.arange(sizes[group.transitions[0]])
        firsts = (ends - sizes)[group.transitions, None]
        distance = 1
        for sets, need in zip(group.sets.T[..., None], group.needs, strict=True):
            in_need = firsts + tallies[tallies // distance % (need + 1) > 0]
            moves[distance][in_need] = sets
            sure[in_need] &= table.takes_any[sets]
            distance *= need + 1
    cells = [
        _CellEffect({0: centres}, sure),
        *[_CellEffect(moves, sure)] * (table.sets.shape[1] - 1),
    ]
    return cells, table.outputs.repeat(sizes)
