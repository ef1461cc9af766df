"""Worlds from arrays and from GridKit's grids, whose cells are the true ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.cells import algebra
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.create.options import Options, Size, unpack
from lifescope.engine.errors import Advice, OptionError
from lifescope.engine.formats import arrays
from lifescope.engine.pattern import Pattern
from lifescope.engine.rules import LIFE, parse_with_grid
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.placement import settle
from lifescope.engine.space.topology import PARITIES, Topology
from lifescope.engine.universes.board import Board
from lifescope.engine.world import World, automaton_of


def from_array(
    cells: ArrayLike,
    *,
    rule: str | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From a 2-D array of bools or whole numbers. The edges are dead unless told otherwise.

    The keywords are as for `load`.
    """
    options = Options(rule=rule, edges=edges, engine=engine, memory=memory)
    return from_held(arrays.Held(cells), "array", None, options)


def from_grid(
    grid: Any,
    *,
    rule: str | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """From a gridkit `BoundedRectGrid`, or a `BoundedHexGrid` with a `rule` for six neighbours.

    The keywords are as for `load`.
    """
    options = Options(rule=rule, edges=edges, engine=engine, memory=memory)
    place = Place.of_grid(grid)
    if place.hexagons and rule is None:
        raise OptionError(
            'a hexagonal grid needs a rule for its six neighbours, like rule="B2/S34"'
        )
    return from_held(arrays.Held(grid.data, place), "grid", None, options)


def from_held(held: arrays.Held, name: str, size: Size, options: Options) -> World:
    overrides, engine, budget = unpack(options, size)
    states, place = _states_and_place(held)
    board = Rect.centred(states.shape[1], states.shape[0])
    empty = _empty_pattern_for(held, place, board)
    background_is_alive = empty.rule.is_inverted(held.generation)
    if held.is_picture and background_is_alive:
        states = states ^ np.uint8(1)

    settled = settle(empty, overrides, name, budget)
    if settled.topology.rect == board:
        # Going straight into the board takes half the time of going through blocks.
        world = World(settled, name, engine, budget, place=place)
        automaton_of(world).fill(states)
        return world
    if place.hexagons:
        raise OptionError("a hexagonal grid keeps its size, and has dead or wrapping edges only")
    cells = Blocks.from_states(states, board.x, board.y)
    if background_is_alive and not settled.topology.rect:
        # Only a picture can hold an endless live background.
        cells = algebra.inverted(cells, board).blocks(budget)
    settled = settle(replace(empty, cells=cells), overrides, name, budget)
    if new_board := settled.topology.rect:
        Board.check_fits(new_board.width, new_board.height, settled.rule, budget, Advice.USE_PLANE)
    return World(settled.with_true_cells(settled.cells), name, engine, budget, place=place)


def _states_and_place(held: arrays.Held) -> tuple[States, Place]:
    if held.place:
        held.place.check_cells(np.asarray(held.cells))
    states = arrays.states_of(held.cells)
    if states.ndim != 2 or not states.size:
        raise OptionError(f"the array must have rows and columns, but its shape is {states.shape}")
    # Other libraries' tensors have dtypes of their own, which numpy does not know.
    dtype = np.asarray(held.cells).dtype if hasattr(held.cells, "dtype") else states.dtype
    return states, held.place or Place(states.shape, dtype)


def _empty_pattern_for(held: arrays.Held, place: Place, board: Rect) -> Pattern:
    """With the rule and the edges that its file names, or else Life with dead edges."""
    rule, grid = parse_with_grid(held.rule) if held.rule else (LIFE, Topology())
    if grid.rect != board:
        grid = Topology.with_dead_edges(board.width, board.height)
    if place.hexagons:
        grid = replace(grid, offset_rows=PARITIES.index(place.shifted_rows))
    return Pattern(Blocks.empty(), rule, grid, held.generation)
