"""Finds the apgcode of a whole pattern that repeats.

A code stands for two-state cells on the plane, so an object that depends on its grid has none.
For a B0 rule it is that of the picture, which is what the plane would hold.
"""

from dataclasses import replace

import numpy as np

from lifescope.engine.analysis import apgcodes
from lifescope.engine.analysis.ground import Ground
from lifescope.engine.analysis.history import History
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE, Topology
from lifescope.engine.rules.larger_than_life import is_triangular
from lifescope.engine.system.errors import LimitError

_MAX_CODED_CELLS = 1 << 26  # The area of an object's phases together.
_PERIODS_TO_CLEAR_A_SEAM = 64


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
        or period * _area(cells.bounds, rule.is_hexagonal) > _MAX_CODED_CELLS
    ):
        return None
    if moves and not topology.is_open:
        # Across the seam of a torus it is in pieces; a later period may bring it clear.
        later = range(generation, generation + _PERIODS_TO_CLEAR_A_SEAM * period, period)
        generation = min(later, key=lambda one: _extent(history.at(one)))
        cells = history.at(generation)

    on_plane = History(replace(factory, topology=PLANE), cells, generation, history.stop)
    again = on_plane.at(generation + period)
    # A glider comes home on a Klein bottle, but it is no oscillator on the plane.
    if not moves and again.bounds != cells.bounds:
        return None
    if not np.array_equal(_as_array(cells), _as_array(again)):
        return None
    cycle = range(generation, generation + period)
    if not all(_is_folded(on_plane.at(one), history.at(one), topology) for one in cycle):
        return None
    phases = [_as_array(on_plane.at(one)) for one in cycle]
    if alternates:
        # The picture means something else in odd generations.
        phases = phases[generation % 2 :: 2]
    spelling = apgcodes.canonical_spelling(phases, apgcodes.symmetries_of(rule))
    return f"x{apgcodes.prefix(period, moves, cells.population)}_{spelling}"


def _area(bounds: Rect, is_hexagonal: bool) -> int:
    """Return the most that the bounds can cover once turned. Turning hexagons shears them."""
    _, _, width, height = bounds
    return (width + height) * max(width, height) if is_hexagonal else width * height


def _is_folded(on_plane: Blocks, on_grid: Blocks, topology: Topology) -> bool:
    """Return whether the cells on the plane are those on the grid, once its edges are joined."""
    if algebra.same(on_plane, on_grid):
        return True
    try:
        ground = Ground(topology, on_grid.bounds)
        folded = ground.folded(ground.points(on_plane))
        return np.array_equal(np.sort(folded), ground.points(on_grid))
    except LimitError:
        return False


def _extent(cells: Blocks) -> int:
    return cells.bounds.width + cells.bounds.height if cells.bounds else 0


def _as_array(cells: Blocks) -> States:
    return cells.states(cells.bounds or Rect(0, 0, 1, 1))
