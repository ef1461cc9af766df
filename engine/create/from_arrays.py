"""Worlds from arrays and from GridKit's grids, whose cells are the true ones.

Which of an array's cells are masked.

Cells from scipy's sparse arrays, whose zeros are never written out.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.algorithms.dense import Board
from lifescope.engine.create.options import Size, WorldOptions, parse_options
from lifescope.engine.formats import arrays
from lifescope.engine.formats.origin import dropping
from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.runs import BlocksBuilder, Runs
from lifescope.engine.grid.topology import PARITIES, Flags, Mask, Topology
from lifescope.engine.overrides import Overrides, apply_overrides
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.system import notices
from lifescope.engine.system.errors import Advice, OptionError, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import World, automaton_of


def _masked_cells(held: arrays.Held, array: Any, georeference: Georeference) -> Flags | None:
    """By `mask=`, by the array's own mask, or for want of data. None if nothing could mask any."""
    found = [parse_mask(held.mask, georeference.shape)]
    if np.ma.is_masked(held.cells):
        found.append(np.asarray(np.ma.getmask(held.cells)).reshape(georeference.shape))
    if held.georeference and held.marks_missing:
        found.append(georeference.missing(array.reshape(georeference.shape)))
    masks = [mask for mask in found if mask is not None]
    return reduce(np.logical_or, masks) if masks else None


def parse_mask(mask: ArrayLike | None, shape: tuple[int, ...] | None = None) -> Flags | None:
    """From what was given as `mask=`, for cells of that shape."""
    if mask is None or mask is np.ma.nomask:
        return None
    given = arrays.as_numpy(mask, "the mask")
    own_shape = arrays.rows_and_columns(given.shape, "the mask")
    if shape and own_shape != shape:
        raise OptionError(f"the mask has the shape {own_shape}, but the cells have {shape}")
    flags: Flags = given.reshape(own_shape) != 0
    if given.dtype != bool and not np.isin(given, (0, 1, 255)).all():
        raise OptionError("a mask holds True where cells stay dead, and False elsewhere")
    return flags


# Or `help` would spell `ArrayLike` out over several lines.


def from_array(
    cells: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From a 2-D array of bools or whole numbers. The edges are dead unless told otherwise.

    It may be sparse, an image of 0 and 255, or anything that numpy can convert.
    Cells stay dead for ever where `mask` is True, or where a masked array masks them.
    The other keywords are as for `load`.
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    return from_held(arrays.Held(arrays.with_masks(cells), mask=mask), "array", None, options)[0]


def from_grid(
    grid: Any,
    *,
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From a gridkit `BoundedRectGrid`, or a `BoundedHexGrid` with a `rule` for six neighbours.

    Cells stay dead for ever where `mask` is True, or where there is no data.
    The other keywords are as for `load`.
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    georeference = Georeference.of_grid(grid)
    if georeference.hexagons and rule is None:
        raise OptionError(
            'a hexagonal grid needs a rule for its six neighbours, like rule="B2/S34"'
        )
    return from_held(arrays.Held(grid.data, georeference, mask=mask), "grid", None, options)[0]


def from_held(held: arrays.Held, name: str, size: Size, options: WorldOptions) -> tuple[World, str]:
    """Also says what the array had that the world does not, as `Origin.loss`."""
    overrides, engine, budget = parse_options(options, size)
    array, georeference = _array_and_georeference(held)
    board = Rect.centred(georeference.shape[1], georeference.shape[0])
    masked = _masked_cells(held, array, georeference)
    empty = _empty_pattern_for(held, georeference, board, Mask.of(masked))
    _check_rule_fits_board(empty, overrides, name)
    settled = apply_overrides(empty, overrides, name, budget)
    if georeference.hexagons and settled.topology.rect != board:
        raise OptionError("a hexagonal grid keeps its size, and has dead or wrapping edges only")
    background_is_alive = empty.rule.is_inverted(held.generation)

    loss = dropping("an axis of length 1") if len(array.shape) > 2 else ""
    if arrays.is_sparse(array):
        cells = _cells_of_sparse(array, settled.rule, budget).moved(board.x, board.y)
    else:
        values = array.reshape(georeference.shape)
        if masked is not None:
            values = np.where(masked, values.dtype.type(0), values)
        given = arrays.states_of(values)
        states = arrays.without_white(given, settled.rule.states)
        if states is not given:
            loss = dropping("255 for its live cells")
        if held.holds_stored_cells and background_is_alive:
            states = states ^ np.uint8(1)
        if settled.topology.rect == board:
            # Going straight into the board takes half the time of going through blocks.
            world = World(settled, name, engine, budget, georeference=georeference)
            automaton_of(world).fill(states)
            return world, loss
        cells = Blocks.from_states(states, board.x, board.y)

    if background_is_alive and not settled.topology.rect:
        # Only a picture can hold an endless live background.
        cells = algebra.inverted(cells, board).blocks(budget)
    with notices.unheard():  # Settling the empty pattern has told the user already.
        settled = apply_overrides(replace(empty, cells=cells), overrides, name, budget)
    new_board = settled.topology.rect
    if new_board and (new_board != board or settled.rule.has_b0):
        Board.check_fits(new_board.width, new_board.height, settled.rule, budget, Advice.USE_PLANE)
    return World(
        settled.with_true_cells(settled.cells), name, engine, budget, georeference=georeference
    ), loss


def _check_rule_fits_board(empty: PatternData, overrides: Overrides, name: str) -> None:
    """An array keeps its shape unless it is told otherwise, so a rule may not enlarge it."""
    own = empty.topology
    if overrides.size or overrides.grid or overrides.edges == "open":
        return
    rule = overrides.rule_for(empty.rule, own)
    if (needed := rule.grid_for(own)).rect != own.rect:
        raise OptionError(
            f"{name} is {own.width}×{own.height}, but {quoted(rule.name)} needs a board of "
            f"{needed.width}×{needed.height} or more",
            Advice.USE_PLANE,
        )


def _array_and_georeference(held: arrays.Held) -> tuple[Any, Georeference]:
    """A sparse array stays sparse. The place has the shape without any axis of length 1."""
    array: Any = held.cells
    if not (arrays.is_sparse(array) and len(array.shape) == 2):
        array = arrays.as_numpy(held.cells)
    shape = arrays.rows_and_columns(array.shape)
    if held.georeference:
        return array, replace(held.georeference, shape=shape)
    # Lists have no dtype to keep.
    return array, Georeference(
        shape, array.dtype if hasattr(held.cells, "dtype") else np.dtype(np.uint8)
    )


def _empty_pattern_for(
    held: arrays.Held, georeference: Georeference, board: Rect, mask: Mask | None
) -> PatternData:
    """With the rule and the edges that its file names, or else Life with dead edges."""
    rule, grid = held.rule or (LIFE, Topology())
    if grid.rect != board:
        grid = Topology.with_dead_edges(board.width, board.height)
    if georeference.hexagons:
        grid = replace(grid, offset_rows=PARITIES.index(georeference.shifted_rows))
    return PatternData(Blocks.empty(), rule, replace(grid, mask=mask), held.generation, held.notes)


def _cells_of_sparse(sparse: Any, rule: Rule, budget: Budget) -> Blocks:
    """With row 0 and column 0 at the origin."""
    entries = sparse.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows, columns = entries.row.astype(np.int64), entries.col.astype(np.int64)
    values = arrays.as_numpy(entries.data)
    if (wrong := ~np.isin(values, np.arange(256))).any():
        first = wrong.argmax()
        raise arrays.no_state(values[first], (rows[first], columns[first]))
    states = arrays.without_white(values.astype(np.uint8), rule.states)
    builder = BlocksBuilder(budget)
    for part in bits.pieces(len(states), 1):
        builder.add(Runs(columns[part], rows[part], np.ones_like(rows[part]), states[part]))
    return builder.finish()
