"""Finds the object at a cell, for a double click to select.

An object is a *cluster*: cells that are linked by steps of at most two cells, which is as far apart
as two cells can be and still share a neighbour. Some oscillators, such as the pentadecathlon, fall
into several clusters in some phases. So if a cluster does not repeat when it runs alone, longer
steps are tried, and the first larger cluster that does repeat is the object.
"""

import numpy as np

from lifescope.engine.analysis import has_census, points
from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.points import Points
from lifescope.engine.analysis.rule_table import rule_table_of
from lifescope.engine.automaton import Automaton
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Position
from lifescope.engine.rules import Rule
from lifescope.engine.rules.extended import History, Super
from lifescope.engine.system.errors import OptionError

_SHORTEST_LINK, _LONGEST_LINK = 2, 10
_RADII = 64, 256, 512  # Squares of these radii are read in turn, until one holds the object.
# The limits on the search for a cluster that repeats: the cells near it, and the generations run.
_MOST_CELLS_RUN, _LONGEST_PERIOD = 2000, 64


def object_at(automaton: Automaton, cell: Position, tolerance: int) -> Rect | None:
    """Return the bounds of the object nearest to `cell`, or None if none is within `tolerance`.

    In a History or Super rule, marked dead cells count only if no live cell is that near.
    """
    has_marks = isinstance(automaton.rule, History | Super)
    for radius in _RADII:
        square = Rect(*cell, 1, 1).grown(radius, radius)
        if (area := automaton.topology.span(square).overlap(square)) is None:
            return None
        states = automaton.cells_in(area).blocks(automaton.budget).states(square)
        for layer in (states & np.uint8(1), states) if has_marks else (states,):
            cells = points.from_states(layer) - radius * (points.ROW + 1)
            if (seed := _nearest_to_origin(cells, tolerance)) is not None:
                break
        else:
            return None
        cluster = _cluster(cells, seed, _SHORTEST_LINK)
        if square.contains(_surroundings(cluster).moved(*cell)):
            return points.bounds(_completed(cluster, cells, automaton.rule)).moved(*cell)
    raise OptionError("that object is too large for a double click; drag to select it")


def _nearest_to_origin(cells: Points, tolerance: int) -> int | None:
    """Return the one of `cells` that is nearest to (0, 0), if it is within `tolerance`."""
    distances = np.hypot(*points.split(cells))
    is_near = len(cells) and distances.min() <= tolerance
    return int(cells[distances.argmin()]) if is_near else None


def _cluster(cells: Points, seed: int, link: int) -> Points:
    """Return the `cells` that are connected to the cell `seed`, directly or through others.

    Two cells are connected if they are at most `link` apart in both x and y.
    """
    moves = points.square(link)
    labels = points.components(len(cells), points.links(cells, cells, moves[moves > 0]))
    cluster: Points = cells[labels == labels[cells.searchsorted(seed)]]
    return cluster


def _surroundings(cluster: Points) -> Rect:
    return points.bounds(cluster).grown(3 * _LONGEST_LINK, 3 * _LONGEST_LINK)


def _completed(cluster: Points, cells: Points, rule: Rule) -> Points:
    """Return the smallest group of `cells` that includes `cluster` and is periodic when run alone.

    Groups are formed by linking cells across ever wider gaps. Return `cluster` if none is periodic.
    """
    around, (x, y) = _surroundings(cluster), points.split(cells)
    near = cells[(around.x <= x) & (x < around.right) & (around.y <= y) & (y < around.bottom)]
    if not has_census(rule) or len(near) > _MOST_CELLS_RUN:
        return cluster
    tried = 0
    for link in range(_SHORTEST_LINK, _LONGEST_LINK + 1):
        larger = _cluster(near, int(cluster[0]), link)
        if len(larger) > tried and Cycle.of(rule_table_of(rule), larger, _LONGEST_PERIOD):
            return larger
        tried = len(larger)
    return cluster
