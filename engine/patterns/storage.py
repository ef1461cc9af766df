"""Holds a pattern's cells in the form that suits them, and moves, turns and combines any form.

A small pattern is always a `CellList`, so equal patterns are both lists, or neither is. Any other
stays in the container that it came in (see `grid/cells.py`), so a macrocell stays a tree. Combining
huge patterns also gives a tree, so a tiling that is doubled again and again takes little memory.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.grid import algebra, arrays, bits, orientations, tree_moves
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import MAX_EXTENT, UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import Symmetry
from lifescope.engine.grid.quadtree import Quadtree
from lifescope.engine.grid.runs import BlocksBuilder, Runs, runs_of
from lifescope.engine.patterns.cell_list import EMPTY, CellList
from lifescope.engine.system.memory import Budget

Stored = CellList | Cells
"""A pattern's cells: a list if they are few and close together, or else bit-packed `Cells`."""

MOST_LISTED = 4096
"""The greatest population for which a `Pattern` stores its cells as a list of positions."""
_SMALL_AREA = 1 << 20  # Finding the memory limit takes longer than making an array this small.
_MOST_BYTES_IN_BLOCKS = 1 << 23  # Combining larger patterns gives a tree.
TAKE_A_PART = "take a part of the pattern with &, or save it as .mc"

Operator = Callable[[Any, Any, Any, Any], Any]
"""A way to combine two patterns, as a bitwise function of (first, second, in_first, in_second).

The first two arguments are the bits of states. The last two are all ones where a cell is not 0.
"""


def union(first: Any, second: Any, in_first: Any, in_second: Any) -> Any:
    return (first & ~in_second) | second


def difference(first: Any, second: Any, in_first: Any, in_second: Any) -> Any:
    return first & ~in_second


def intersection(first: Any, second: Any, in_first: Any, in_second: Any) -> Any:
    return first & in_second


def symmetric_difference(first: Any, second: Any, in_first: Any, in_second: Any) -> Any:
    return (first & ~in_second) | (second & ~in_first)


def _fits_list(bounds: Rect) -> bool:
    return max(bounds.width, bounds.height) <= points.REACH


def stored(cells: Stored) -> Stored:
    """Return cells as a `Pattern` stores them: listed if few and close together, else as bits."""
    if cells.bounds is None:
        return EMPTY
    if not (cells.population <= MOST_LISTED and _fits_list(cells.bounds)):
        return as_container(cells)
    if isinstance(cells, CellList):
        return cells
    x, y, states = coordinates(cells, UNLIMITED)
    return CellList(cells.bounds, points.ROW * y + x, states)


def from_coordinates(x: Integers, y: Integers, states: States, left: int, top: int) -> Stored:
    """Return a pattern's cells, from arrays of states and of x and y relative to (left, top).

    If a position is given twice, its last entry wins. Cells in state 0 are left out.
    """
    order = np.lexsort((x, y))
    x, y, states = x[order], y[order], states[order]
    kept = states != 0
    kept[:-1] &= (x[:-1] != x[1:]) | (y[:-1] != y[1:])
    x, y, states = x[kept], y[kept], states[kept]
    if not len(x):
        return EMPTY
    if max(-x.min(), x.max(), -y.min(), y.max()) <= points.REACH:
        return stored(CellList.of_sorted(points.ROW * y + x, states, left, top))
    return stored(_blocks(x, y, states).moved(left, top))


def _blocks(x: Integers, y: Integers, states: States) -> Blocks:
    builder = BlocksBuilder(UNLIMITED if len(x) <= MOST_LISTED else Budget.of())
    builder.add(Runs(x, y, np.ones_like(x), states))
    return builder.finish()


def as_container(cells: Stored) -> Cells:
    """Return a pattern's cells in bit-packed form, converting them if they are stored as a list."""
    if not isinstance(cells, CellList):
        return cells
    if cells.bounds is None:
        return Blocks.empty()
    return _blocks(*points.split(cells.points), cells.states).moved(cells.bounds.x, cells.bounds.y)


def coordinates(cells: Stored, budget: Budget | None = None) -> tuple[Integers, Integers, States]:
    """Return the x, y and state of each live cell of a pattern, in reading order.

    x and y count from the top left of the pattern's bounding box. Raise `LimitError` if the arrays
    would exceed the memory `budget`, which defaults to that of `Budget.of()`.
    """
    if isinstance(cells, CellList):
        return *points.split(cells.points), cells.states
    budget = budget or Budget.of()
    budget.check(64 * cells.population, "listing every cell", TAKE_A_PART)
    batches = zip(*runs_of(cells.blocks(budget, TAKE_A_PART)), strict=True)
    x, y, length, states = map(np.concatenate, batches)
    # A cell's x is its run's x, plus the cell's index in the list, minus the run's first index.
    x = np.repeat(x - (length.cumsum() - length), length) + np.arange(cells.population)
    return x, np.repeat(y, length), np.repeat(states, length)


def to_array(cells: Stored) -> States:
    """Return the states of all the cells in a pattern's bounding box, as `[row, column]`."""
    bounds = cells.bounds or Rect(0, 0, 0, 0)
    if bounds.width * bounds.height > _SMALL_AREA:
        arrays.check_size(bounds, Budget.of(), way_out="use cells(), which lists the live cells")
    if not isinstance(cells, CellList):
        return bits.unpack(cells.dense(bounds), bounds.width)
    states = np.zeros((bounds.height, bounds.width), np.uint8)
    x, y = points.split(cells.points)
    states[y, x] = cells.states
    return states


def moved(cells: Stored, dx: int, dy: int) -> Stored:
    return tree_moves.moved(cells, dx, dy) if isinstance(cells, Quadtree) else cells.moved(dx, dy)


def turned(cells: Stored, symmetry: Symmetry) -> Stored:
    """Return the cells rotated or reflected about the cell (0, 0)."""
    if isinstance(cells, CellList):
        return stored(cells.turned(symmetry))
    if symmetry not in orientations.OF_SQUARES:
        budget = Budget.of()
        blocks = cells.blocks(budget, TAKE_A_PART)
        return stored(orientations.turned_hexagons(blocks, symmetry, (0, 0), budget))
    bounds = cells.bounds
    assert bounds
    corners = symmetry.map(bounds.x, bounds.y), symmetry.map(bounds.right - 1, bounds.bottom - 1)
    left, top = map(min, *corners)
    if isinstance(cells, Quadtree) or max(bounds.width, bounds.height) > MAX_EXTENT:
        image: Cells = tree_moves.turned(Quadtree.of(cells), symmetry)
    else:
        image, _ = algebra.turned(cells, bounds, symmetry)
    assert image.bounds
    return moved(image, left - image.bounds.x, top - image.bounds.y)


def combined(first: Stored, second: Stored, operator: Operator) -> Stored:
    """Combine two patterns cell by cell."""
    one, other = first.bounds or second.bounds, second.bounds or first.bounds
    if one is None or other is None:
        return EMPTY
    frame = one.union(other)
    if isinstance(first, CellList) and isinstance(second, CellList) and _fits_list(frame):
        return stored(_combined_lists(first, second, operator, frame))
    first, second = as_container(first), as_container(second)
    is_huge = min(first.nbytes, second.nbytes) > _MOST_BYTES_IN_BLOCKS
    if is_huge or max(frame.width, frame.height) > MAX_EXTENT // 2:
        first = Quadtree.of(first)

    def merge(under: Words, over: Words) -> Words:
        merged: Words = operator(under, over, bits.any_plane(under), bits.any_plane(over))
        return merged

    result = algebra.combine(first, second, merge)
    return stored(tree_moves.deduplicated(result) if isinstance(result, Quadtree) else result)


def _combined_lists(first: CellList, second: CellList, operator: Operator, frame: Rect) -> CellList:
    own, others = first.points_from(frame.x, frame.y), second.points_from(frame.x, frame.y)
    places = np.concatenate([own, others])
    places.sort()
    # A cell of both patterns is listed twice. Its second entry gets no states, and so is dropped.
    spread = np.zeros((2, len(places)), np.uint8)
    spread[0][places.searchsorted(own)] = first.states
    spread[1][places.searchsorted(others)] = second.states
    present = (spread != 0) * np.uint8(255)
    states = operator(spread[0], spread[1], present[0], present[1])
    (kept,) = states.nonzero()
    return CellList.of_sorted(places[kept], states[kept], frame.x, frame.y)


def same(first: Stored, second: Stored) -> bool:
    if first.bounds != second.bounds or first.population != second.population:
        return False
    if isinstance(first, CellList) or isinstance(second, CellList):
        return hash_key(first) == hash_key(second)
    return algebra.same(first, second)


def hash_key(cells: Stored) -> tuple[object, ...]:
    """Return a hashable value that equal patterns share, whichever containers hold them."""
    if isinstance(cells, CellList):
        return cells.bounds, cells.points.tobytes(), cells.states.tobytes()
    return cells.bounds, cells.population
