"""The ways to make a `World`."""

import io
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine import formats, library
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.soup import Soup
from lifescope.engine.errors import Advice, FileError, OptionError
from lifescope.engine.formats import apgcode, arrays
from lifescope.engine.pattern import LIFE, Notes, Pattern
from lifescope.engine.rules import parse_rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.placement import Overrides, settle
from lifescope.engine.space.topology import Surface, Topology, split_rule
from lifescope.engine.support.atomic import expanded
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import whole_number
from lifescope.engine.universes.auto import check_engine
from lifescope.engine.universes.board import Board
from lifescope.engine.world import World

SOUP_SIDE = 1024


class Options(TypedDict, total=False):
    """What every constructor takes."""

    rule: str | None
    edges: str | None
    engine: str
    memory: int | str | None


Size = int | tuple[int, int] | None


def load(source: str | os.PathLike[str], *, size: Size = None, **options: Unpack[Options]) -> World:
    """From a file, else a built-in name, else an apgcode."""
    path, text = expanded(source), os.fspath(source)
    if not os.path.exists(path) or os.path.isdir(path):  # noqa: PTH110, PTH112 (never raise)
        if name := library.find(text):
            return built_in(name, size=size, **options)
        if apgcode.is_code(text):
            return read(io.BytesIO(text.encode()), text, size=size, **options)
        if not os.path.lexists(path):
            raise FileError(f"{text}: no such file or built-in pattern; {library.suggest(text)}")
    with opened(path) as file:
        if held := arrays.read(path, Budget.of(options.get("memory"))):
            cells, place, rule = held
            world = _from_values(cells, place, rule or LIFE, text, size, options)
        else:
            world = read(file, text, size=size, **options)
    world.name, world.path = path.name, path
    return world


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; give a pattern file") from None


def read_pattern(stream: BinaryIO, name: str, budget: Budget, default_rule: str = LIFE) -> Pattern:
    """Cells that are not to be a world of their own."""
    return formats.read(stream, formats.Context(name, budget, _count_states, default_rule))


def parse_pattern(text: str, name: str, budget: Budget, default_rule: str) -> Pattern:
    return formats.read_text(text, formats.Context(name, budget, _count_states, default_rule))


def _count_states(rule: str) -> int:
    return parse_rule(rule).states


def built_in(name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return read(io.BytesIO(library.contents(name)), name, size=size, **options)


def read(stream: BinaryIO, name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return _open(lambda context: formats.read(stream, context), name, size, options)


def parse(text: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    """From the text of any format."""
    if not isinstance(text, str):
        raise OptionError(f"parse takes text, not {type(text).__name__}; use load for a file")
    world = _open(lambda context: formats.read_text(text, context), "the text", size, options)
    world.name = world.notes.name or "pattern"
    return world


def from_array(cells: ArrayLike, **options: Unpack[Options]) -> World:
    """From a 2-D array of bools or whole numbers. The edges are dead unless told otherwise."""
    return _from_values(cells, None, LIFE, "array", None, options)


def from_grid(grid: Any, **options: Unpack[Options]) -> World:
    """From a gridkit `BoundedRectGrid`, or a `BoundedHexGrid` with a `rule` for six neighbours."""
    place = Place.of_grid(grid)
    if place.hexagons and options.get("rule") is None:
        raise OptionError(
            'a hexagonal grid needs a rule for its six neighbours, like rule="B2/S34"'
        )
    own = f"{LIFE}@{place.shifted_rows}" if place.hexagons else LIFE
    return _from_values(grid.data, place, own, "grid", None, options)


def _from_values(
    cells: ArrayLike, place: Place | None, rule: str, name: str, size: Size, options: Options
) -> World:
    overrides, engine, budget = _unpack(options, size)
    if place:
        place.check_cells(np.asarray(cells))
    states = arrays.states_of(cells)
    place = place or Place(states.shape, getattr(cells, "dtype", states.dtype))
    if states.ndim != 2 or not states.size:
        raise OptionError(f"the array must have rows and columns, but its shape is {states.shape}")
    board = Rect.centred(states.shape[1], states.shape[0])
    own, grid = split_rule(rule)
    if grid is None or grid.rect != board:
        grid = Topology(Surface.PLANE, board.width, board.height)
    keeps_its_size = overrides.topology_for(grid).rect == board
    if place.hexagons and not keeps_its_size:
        raise OptionError("a hexagonal grid keeps its size, and has dead or wrapping edges only")
    # Going straight into the board takes half the time of going through blocks.
    blocks = Blocks.empty() if keeps_its_size else Blocks.from_states(states, board.x, board.y)
    pattern = settle(Pattern(blocks, f"{own}{grid}"), overrides, name, budget)
    world = World(pattern, name, engine, budget, place=place)
    if keeps_its_size:
        world.fill(states)
    return world


def soup(
    width: int | None = None,
    height: int | None = None,
    density: float = 0.5,
    seed: int | None = None,
    **options: Unpack[Options],
) -> World:
    """Random cells, on a torus unless told otherwise. The seed is in `world.soup.seed`.

    One side alone makes a square, and none the rule's grid or 1024×1024.
    """
    overrides, engine, budget = _unpack(options)
    if not isinstance(density, Real) or not 0 <= density <= 1:
        raise OptionError(f"the density must be from 0 to 1, like 0.3, not {density!r}")
    named = overrides.grid or Topology()
    sides = [side for side in (width, height) if side is not None]
    size = _size_of((sides[0], sides[-1])) if sides else None
    size = size or (named.width or SOUP_SIDE, named.height or SOUP_SIDE)
    if not named.is_open:
        replace(overrides, size=size, edges=None).topology_for(None)  # Refuses a contradiction.
    rule, topology = (
        overrides.rule_for(LIFE),
        overrides.topology_for(Topology(Surface.TORUS, *size)),
    )
    Board.check_fits(*size, rule, budget, Advice.SMALLER_SIZE)
    recipe = Soup(
        *size, float(density), _new_seed() if seed is None else whole_number(seed, "the seed", 0)
    )
    pattern = _soup_pattern(recipe, f"{rule.name}{topology}")
    return World(pattern, _soup_name(recipe), engine, budget, recipe)


def another_soup(world: World) -> World:
    """With the same rule, size, edges and density."""
    size = world.topology.width or SOUP_SIDE, world.topology.height or SOUP_SIDE
    recipe = replace(world.soup or Soup(*size, 0.5, 0), seed=_new_seed())
    pattern = _soup_pattern(recipe, world.rule)
    return World(
        pattern, _soup_name(recipe), world.wanted_engine, world.budget, recipe, world.place
    )


def _new_seed() -> int:
    return secrets.randbelow(10**9)


def _soup_name(recipe: Soup) -> str:
    return f"soup (seed {recipe.seed})"


def _soup_pattern(recipe: Soup, rule: str) -> Pattern:
    size = f"{recipe.width}x{recipe.height}"
    origin = f"A {size} soup of density {recipe.density}, seed {recipe.seed}"
    return Pattern(recipe.cells(), rule, notes=Notes(comments=(origin,)))


def _open(
    reader: Callable[[formats.Context], Pattern], name: str, size: Size, options: Options
) -> World:
    overrides, engine, budget = _unpack(options, size)
    pattern = reader(formats.Context(name, budget, lambda own: overrides.rule_for(own).states))
    return World(settle(pattern, overrides, name, budget), name, engine, budget)


def _unpack(options: Options, size: Size = None) -> tuple[Overrides, str, Budget]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    engine = options.get("engine", "auto")
    check_engine(engine)
    overrides = Overrides(options.get("rule"), _size_of(size), options.get("edges"))
    return overrides, engine, Budget.of(options.get("memory"))


def _size_of(size: Size) -> tuple[int, int] | None:
    if size is None:
        return None
    sides = size if isinstance(size, tuple | list) else (size, size)
    if len(sides) != 2:
        raise OptionError(f"a size is (width, height), not {size!r}")
    return whole_number(sides[0], "the width", 1), whole_number(sides[1], "the height", 1)
