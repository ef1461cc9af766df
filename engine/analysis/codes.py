"""An object's apgcode: the shortest and then first spelling of any phase in any orientation.

A code stands for two-state cells on the plane, so an object that depends on its grid has none.
For a B0 rule it is that of the picture, which is what the plane would hold.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.cells.algebra import Turn
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.census.history import History
from lifescope.engine.formats import apgcode
from lifescope.engine.rules import Rule
from lifescope.engine.rules.ranged import Ranged, is_triangular
from lifescope.engine.rules.table import SQUARES
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import PLANE

_MAX_CODED_CELLS = 1 << 26  # The area of an object's phases together.
_PERIODS_TO_CLEAR_A_SEAM = 64


def _turned(cells: NDArray[Any], quarters: int, mirror: int) -> NDArray[Any]:
    return np.rot90(cells, quarters)[:, ::mirror]


_TURNS: list[Turn] = [
    partial(_turned, quarters=quarters, mirror=mirror)
    for quarters in range(4)
    for mirror in (1, -1)
]


def code_of(history: History, generation: int, period: int, moves: bool) -> str | None:
    """`generation` is in the cycle."""
    cells = history.at(generation)
    factory = history.factory
    rule = factory.rule
    topology = factory.topology
    alternates = rule.alternates and rule.circuit.alternates
    if (
        cells.bounds is None
        or rule.states > 2
        or topology.offset_rows is not None
        or is_triangular(rule)
        or rule.fills_empty_space
        or (alternates and period % 2)
        or period * cells.bounds.width * cells.bounds.height > _MAX_CODED_CELLS
    ):
        return None
    if moves and not topology.is_open:
        # Across the seam of a torus it is in pieces; a later period may bring it clear.
        later = range(generation, generation + _PERIODS_TO_CLEAR_A_SEAM * period, period)
        cells = min(map(history.at, later), key=_extent)

    on_plane = History(replace(factory, topology=PLANE), cells, generation, history.stop)
    again = on_plane.at(generation + period)
    # A glider comes home on a Klein bottle, but it is no oscillator on the plane.
    if not moves and again.bounds != cells.bounds:
        return None
    if not np.array_equal(_as_array(cells), _as_array(again)):
        return None
    phases = [_as_array(on_plane.at(generation + phase)) for phase in range(period)]
    if alternates:
        # The picture means something else in odd generations.
        phases = phases[generation % 2 :: 2]
    turns = [turn for turn in _TURNS if _keeps_rule(turn, rule)]
    codes = (apgcode.encode(turn(phase)) for phase in phases for turn in turns)
    prefix = f"xq{period}" if moves else f"xp{period}" if period > 1 else f"xs{cells.population}"
    return f"{prefix}_{min(codes, key=lambda code: (len(code), code))}"


def _extent(cells: Blocks) -> int:
    return cells.bounds.width + cells.bounds.height if cells.bounds else 0


def _as_array(cells: Blocks) -> States:
    return cells.states(cells.bounds or Rect(0, 0, 1, 1))


def _keeps_rule(turn: Turn, rule: Rule) -> bool:
    if isinstance(rule, Ranged):
        return np.array_equal(turn(rule.neighbourhood.weights), rule.neighbourhood.weights)
    return all(
        np.array_equal(rule.circuit.apply(SQUARES, odd), rule.circuit.apply(turn(SQUARES), odd))
        for odd in (False, True)
    )
