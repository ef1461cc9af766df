"""Writes a table's transitions out in every arrangement that its symmetry stands for."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.tables.diagram import distinct_rows
from lifescope.engine.rules.tables.transitions import Transitions

Numbers = NDArray[Any]


class Alike(NamedTuple):
    """Under `permute`, the transitions whose neighbours' sets repeat in the same way."""

    transitions: Numbers
    sets: Numbers
    """`[transition, set]`, each set once."""
    needs: tuple[int, ...]
    """How many neighbours are to be in each."""


def alike(table: Transitions) -> list[Alike]:
    rings = np.sort(table.sets[:, 1:], axis=1)
    run_starts, layouts = distinct_rows(np.diff(rings, axis=1, prepend=-1) != 0)
    groups = []
    for layout, starts in enumerate(map(np.flatnonzero, run_starts)):
        chosen = np.flatnonzero(layouts == layout)
        needs = np.diff(starts, append=rings.shape[1])
        groups.append(Alike(chosen, rings[chosen][:, starts], tuple(needs.tolist())))
    return groups


def count(table: Transitions) -> int:
    """The most rows that `written_out` could give."""
    if table.symmetry != "permute":
        return len(table.sets) * len(_orders(table))
    orders = math.factorial(table.sets.shape[1] - 1)
    return sum(
        len(group.transitions) * orders // math.prod(map(math.factorial, group.needs))
        for group in alike(table)
    )


def written_out(table: Transitions) -> tuple[Numbers, Numbers]:
    """Sets as `[transition, cell]`, in order and each once, and their new states."""
    if table.symmetry == "permute":
        rings, sources = [], []
        for group in alike(table):
            orders = np.array(_arrangements(group.needs))
            rings.append(group.sets[:, orders].reshape(-1, orders.shape[1]))
            sources.append(group.transitions.repeat(len(orders)))
        order = np.concatenate(sources).argsort()
        source = np.concatenate(sources)[order]
        sets = np.column_stack([table.sets[source, 0], np.concatenate(rings)[order]])
    else:
        orders = _orders(table)
        sets = table.sets[:, orders].reshape(-1, orders.shape[1])
        source = np.arange(len(table.sets)).repeat(len(orders))
    _, firsts = np.unique(distinct_rows(sets)[1], return_index=True)
    firsts.sort()
    return sets[firsts], table.outputs[source[firsts]]


def _orders(table: Transitions) -> Numbers:
    """`[order, cell]`: places in a transition, of which 0 is the centre."""
    symmetry, neighbours = table.symmetry, table.sets.shape[1] - 1
    rotation = re.match(r"rotate(\d)", symmetry)
    # In one dimension, a reflection is half a turn of the ring of two.
    turns = int(rotation[1]) if rotation else 2 if symmetry == "reflect" else 1
    rings = np.arange(neighbours) + np.arange(0, neighbours, neighbours // turns)[:, None]
    if "reflect" in symmetry:
        rings = np.vstack([rings, -rings])
    return np.pad(1 + rings % neighbours, ((0, 0), (1, 0)))


@lru_cache(maxsize=256)
def _arrangements(needs: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Every sequence that has each number as often as it is needed."""
    return [
        (first, *rest)
        for first, need in enumerate(needs)
        if need
        for rest in _arrangements((*needs[:first], need - 1, *needs[first + 1 :]))
    ] or [()]
