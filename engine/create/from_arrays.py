"""Makes worlds from arrays, dense or sparse, and from GridKit's grids.

An array holds the cells' real states, even where a B0 rule's stored cells would be inverted.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.algorithms.dense import Board
from lifescope.engine.create.options import Size, WorldOptions, parse_options
from lifescope.engine.formats.array_files import ArrayContents
from lifescope.engine.formats.origin import content_loss
from lifescope.engine.grid import algebra, arrays, bits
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


def _masked_cells(contents: ArrayContents, array: Any, georeference: Georeference) -> Flags | None:
    """Return a bool array of the cells that must stay dead in a world made from an array.

    A cell is marked by the user's `mask=`, by a numpy masked array, or by holding the raster's
    nodata value. Return None if there is no mask of any of these kinds.
    """
    found = [parse_mask(contents.mask, georeference.shape)]
    if np.ma.is_masked(contents.cells):
        found.append(np.asarray(np.ma.getmask(contents.cells)).reshape(georeference.shape))
    if contents.georeference and contents.marks_missing:
        found.append(georeference.missing(array.reshape(georeference.shape)))
    masks = [mask for mask in found if mask is not None]
    return reduce(np.logical_or, masks) if masks else None


def parse_mask(mask: ArrayLike | None, shape: tuple[int, ...] | None = None) -> Flags | None:
    """Return the user's `mask=` of always-dead cells as bools, checking that it has `shape`."""
    if mask is None or mask is np.ma.nomask:
        return None
    given = arrays.to_numbers(mask, "the mask")
    own_shape = arrays.rows_and_columns(given.shape, "the mask")
    if shape and own_shape != shape:
        raise OptionError(f"the mask has the shape {own_shape}, but the cells have {shape}")
    flags: Flags = given.reshape(own_shape) != 0
    if given.dtype != bool and not np.isin(given, (0, 1, 255)).all():
        raise OptionError("the mask must hold True where cells stay dead, and False elsewhere")
    return flags


# Without this, `help` would spell `ArrayLike` out over several lines.


def from_array(
    cells: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Make a world from an array of cells, which is copied.

    Parameters
    ----------
    cells : array_like
        A 2-D array of bools or whole numbers. It may be a scipy sparse array, a masked array, or an
        image of 0 and 255.
    mask : array_like of bool, optional
        True where cells stay dead for ever, as do those that a masked array masks.
    rule : str, path-like or rule, optional
        The rule, as for `load`. By default it is Life.
    edges : {"dead", "wrap", "open"}, default "dead"
        What lies beyond the array. "open" puts the cells on the unbounded plane.
    engine, memory : optional
        The engine and the memory limit, as for `load`.

    Returns
    -------
    World

    Examples
    --------
    >>> import lifescope as ls
    >>> ls.from_array([[0, 0, 0], [1, 1, 1], [0, 0, 0]]).step().to_array().tolist()
    [[0, 1, 0], [0, 1, 0], [0, 1, 0]]
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    contents = ArrayContents(arrays.with_masks(cells), mask=mask)
    return from_contents(contents, "array", None, options)[0]


def from_grid(
    grid: Any,
    *,
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Make a world from a GridKit grid, keeping its place on the map for `World.to_grid`.

    Parameters
    ----------
    grid : gridkit.BoundedRectGrid or gridkit.BoundedHexGrid
        The cells. Those with no data stay dead for ever.
    mask : array_like of bool, optional
        True for more cells that stay dead for ever.
    rule : str, path-like or rule, optional
        The rule, as for `load`. A hexagonal grid needs one that counts six neighbours.
    edges : {"dead", "wrap", "open"}, default "dead"
        What lies beyond the grid.
    engine, memory : optional
        The engine and the memory limit, as for `load`.

    Returns
    -------
    World

    Examples
    --------
    >>> import numpy as np
    >>> from gridkit import BoundedHexGrid
    >>> import lifescope as ls
    >>> cells = np.zeros((33, 33), int)
    >>> cells[16, 16] = 1
    >>> ls.from_grid(BoundedHexGrid(cells, shape="pointy"), rule="B1/S2").step().population
    6
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    georeference = Georeference.of_grid(grid)
    if georeference.hexagons and rule is None:
        raise OptionError(
            'a hexagonal grid needs a rule for its six neighbours, like rule="B2/S34"'
        )
    contents = ArrayContents(grid.data, georeference, mask=mask)
    return from_contents(contents, "grid", None, options)[0]


def from_contents(
    contents: ArrayContents, name: str, size: Size, options: WorldOptions
) -> tuple[World, str]:
    """Make a world from an array and its metadata.

    The metadata may give a rule, a geographic position and a mask of cells that must stay dead.
    Also return a warning of what the array had and the world lacks (`Origin.loss`), or "".
    """
    overrides, engine, budget = parse_options(options, size)
    array, georeference = _array_and_georeference(contents)
    board = Rect.centred(georeference.shape[1], georeference.shape[0])
    masked = _masked_cells(contents, array, georeference)
    empty = _empty_pattern_for(contents, georeference, board, Mask.of(masked))
    _check_rule_fits_board(empty, overrides, name)
    overridden = apply_overrides(empty, overrides, name, budget)
    if georeference.hexagons and overridden.topology.rect != board:
        raise OptionError(
            "a hexagonal grid cannot be resized, and can have only dead or wrapping edges"
        )
    background_is_alive = empty.rule.is_inverted(contents.generation)

    loss = content_loss("an axis of length 1") if len(array.shape) > 2 else ""
    if arrays.is_sparse(array):
        cells = _cells_of_sparse(array, overridden.rule, budget).moved(board.x, board.y)
    else:
        values = array.reshape(georeference.shape)
        if masked is not None:
            values = np.where(masked, values.dtype.type(0), values)
        given = arrays.to_states(values)
        states = arrays.white_as_alive(given, overridden.rule.states)
        if states is not given:
            loss = content_loss("255 for its live cells")
        if contents.holds_stored_cells and background_is_alive:
            states = states ^ np.uint8(1)
        if overridden.topology.rect == board:
            # Going straight into the board takes half the time of going through blocks.
            world = World(overridden, name, engine, budget, georeference=georeference)
            automaton_of(world).fill(states)
            return world, loss
        cells = Blocks.from_states(states, board.x, board.y)

    if background_is_alive and not overridden.topology.rect:
        # An endless live background can be held only as inverted cells.
        cells = algebra.inverted(cells, board).blocks(budget)
    with notices.suppressed():  # The user heard any notices for the empty pattern.
        overridden = apply_overrides(replace(empty, cells=cells), overrides, name, budget)
    new_board = overridden.topology.rect
    if new_board and (new_board != board or overridden.rule.has_b0):
        Board.check_fits(
            new_board.width, new_board.height, overridden.rule, budget, Advice.USE_PLANE
        )
    return World(
        overridden.with_true_cells(overridden.cells),
        name,
        engine,
        budget,
        georeference=georeference,
    ), loss


def _check_rule_fits_board(empty: PatternData, overrides: Overrides, name: str) -> None:
    """Raise `OptionError` if an array is too small a grid for the rule's wide neighbourhood.

    The check is skipped if the user chose a grid other than the array's own.
    """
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


def _array_and_georeference(contents: ArrayContents) -> tuple[Any, Georeference]:
    """Return the cells for a new world as a numpy or sparse array, and that array's metadata.

    The metadata is a `Georeference`: a 2-D shape, the dtype, and any position on a map.
    """
    array: Any = contents.cells
    if not (arrays.is_sparse(array) and len(array.shape) == 2):
        array = arrays.to_numbers(contents.cells)
    shape = arrays.rows_and_columns(array.shape)
    if contents.georeference:
        return array, replace(contents.georeference, shape=shape)
    # Lists have no dtype to keep.
    return array, Georeference(
        shape, array.dtype if hasattr(contents.cells, "dtype") else np.dtype(np.uint8)
    )


def _empty_pattern_for(
    contents: ArrayContents, georeference: Georeference, board: Rect, mask: Mask | None
) -> PatternData:
    """Return an empty pattern with the right rule and grid to receive an array of cells.

    An array loaded from a file, such as .npz, may come with a rule and grid edges in
    `contents.rule`. Otherwise the rule is Life, and cells beyond the edges are dead.
    """
    rule, grid = contents.rule or (LIFE, Topology())
    if grid.rect != board:
        grid = Topology.with_dead_edges(board.width, board.height)
    if georeference.hexagons:
        grid = replace(grid, offset_rows=PARITIES.index(georeference.shifted_rows))
    return PatternData(
        Blocks.empty(), rule, replace(grid, mask=mask), contents.generation, contents.notes
    )


def _cells_of_sparse(sparse: Any, rule: Rule, budget: Budget) -> Blocks:
    """Convert a scipy sparse array of states to `Blocks` of cells, without making it dense.

    The array's element [0, 0] becomes the cell at (0, 0).
    """
    entries = sparse.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    rows, columns = entries.row.astype(np.int64), entries.col.astype(np.int64)
    values = arrays.to_numbers(entries.data)
    if (wrong := ~np.isin(values, np.arange(256))).any():
        first = wrong.argmax()
        raise arrays.bad_state_error(values[first], (rows[first], columns[first]))
    states = arrays.white_as_alive(values.astype(np.uint8), rule.states)
    builder = BlocksBuilder(budget)
    for part in bits.pieces(len(states), 1):
        builder.add(Runs(columns[part], rows[part], np.ones_like(rows[part]), states[part]))
    return builder.finish()
