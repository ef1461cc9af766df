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
from lifescope.engine.cells import algebra
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.soup import Soup
from lifescope.engine.errors import Advice, FileError, OptionError
from lifescope.engine.formats import apgcode, arrays, catalogue
from lifescope.engine.formats.origin import Origin, stamp_of
from lifescope.engine.pattern import Notes, Pattern
from lifescope.engine.rules import LIFE, Rule, parse_with_grid
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.placement import Overrides, settle
from lifescope.engine.space.topology import PARITIES, Surface, Topology
from lifescope.engine.support.atomic import expanded
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import whole_number
from lifescope.engine.universes.board import Board
from lifescope.engine.universes.factory import check_engine
from lifescope.engine.world import World, automaton_of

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
    stamp = stamp_of(path)
    with opened(path) as file:
        if array_format := catalogue.array_format_in(path):
            held = array_format.read(path, Budget.of(options.get("memory")))
            world = _from_held(held, text, size, options)
        else:
            world = read(file, text, size=size, **options)
    if size or options.get("rule") or options.get("edges"):
        loss = "was opened with another rule or grid than its own"
    elif not path.name.lower().removesuffix(".gz").endswith((".rle", ".mc", ".cells", ".npy")):
        loss = "is in a format that lifescope cannot write in full"
    else:
        loss = ""
    automaton = automaton_of(world)
    automaton.name = path.name
    automaton.origin = Origin(path.absolute(), stamp, world.generation, loss)
    return world


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}; give a pattern file") from None


def built_in(name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return read(io.BytesIO(library.contents(name)), name, size=size, **options)


def read(stream: BinaryIO, name: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    return _open(lambda context: formats.read(stream, context), name, size, options)


def parse(text: str, *, size: Size = None, **options: Unpack[Options]) -> World:
    """From the text of any format."""
    if not isinstance(text, str):
        raise OptionError(f"parse takes text, not {type(text).__name__}; use load for a file")
    world = _open(lambda context: formats.read_text(text, context), "the text", size, options)
    automaton = automaton_of(world)
    automaton.name = automaton.notes.name or "pattern"
    return world


def from_array(cells: ArrayLike, **options: Unpack[Options]) -> World:
    """From a 2-D array of bools or whole numbers. The edges are dead unless told otherwise."""
    return _from_held(arrays.Held(cells), "array", None, options)


def from_grid(grid: Any, **options: Unpack[Options]) -> World:
    """From a gridkit `BoundedRectGrid`, or a `BoundedHexGrid` with a `rule` for six neighbours."""
    place = Place.of_grid(grid)
    if place.hexagons and options.get("rule") is None:
        raise OptionError(
            'a hexagonal grid needs a rule for its six neighbours, like rule="B2/S34"'
        )
    return _from_held(arrays.Held(grid.data, place), "grid", None, options)


def _from_held(held: arrays.Held, name: str, size: Size, options: Options) -> World:
    overrides, engine, budget = _unpack(options, size)
    if held.place:
        held.place.check_cells(np.asarray(held.cells))
    states = arrays.states_of(held.cells)
    if states.ndim != 2 or not states.size:
        raise OptionError(f"the array must have rows and columns, but its shape is {states.shape}")
    # Other libraries' tensors have dtypes of their own, which numpy does not know.
    dtype = np.asarray(held.cells).dtype if hasattr(held.cells, "dtype") else states.dtype
    place = held.place or Place(states.shape, dtype)

    board = Rect.centred(states.shape[1], states.shape[0])
    rule, grid = parse_with_grid(held.rule) if held.rule else (LIFE, Topology())
    if grid.rect != board:
        grid = Topology.with_dead_edges(board.width, board.height)
    if place.hexagons:
        grid = replace(grid, offset_rows=PARITIES.index(place.shifted_rows))
    if held.is_picture and rule.is_inverted(held.generation):
        states = states ^ np.uint8(1)
    empty = Pattern(Blocks.empty(), rule, grid, held.generation)

    if (settled := settle(empty, overrides, name, budget)).topology.rect == board:
        # Going straight into the board takes half the time of going through blocks.
        world = World(settled, name, engine, budget, place=place)
        automaton_of(world).fill(states)
        return world
    if place.hexagons:
        raise OptionError("a hexagonal grid keeps its size, and has dead or wrapping edges only")
    cells = Blocks.from_states(states, board.x, board.y)
    if held.rule and rule.is_inverted(held.generation) and not settled.topology.rect:
        # The file's own rule says that its background is alive, which only a picture can hold.
        cells = algebra.inverted(cells, board).blocks(budget)
    settled = settle(replace(empty, cells=cells), overrides, name, budget)
    if settled.topology.rect:
        Board.check_fits(*settled.topology.rect[2:], settled.rule, budget, Advice.USE_PLANE)
    return World(settled.with_true_cells(settled.cells), name, engine, budget, place=place)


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
    overrides.check_size(*size)
    rule, topology = overrides.apply_to(LIFE, Topology(Surface.TORUS, *size))
    seed = _new_seed() if seed is None else whole_number(seed, "the seed", 0)
    return _from_soup(Soup(*size, float(density), seed), rule, topology, engine, budget)


def another_soup(
    like: Soup | None,
    rule: Rule,
    topology: Topology,
    engine: str,
    budget: Budget,
    place: Place | None,
) -> World:
    """With the density of `like`, and its size along any endless side."""
    like = like or Soup(SOUP_SIDE, SOUP_SIDE, 0.5, 0)
    size = topology.width or like.width, topology.height or like.height
    return _from_soup(Soup(*size, like.density, _new_seed()), rule, topology, engine, budget, place)


def _new_seed() -> int:
    return secrets.randbelow(10**9)


def _from_soup(
    recipe: Soup,
    rule: Rule,
    topology: Topology,
    engine: str,
    budget: Budget,
    place: Place | None = None,
) -> World:
    Board.check_fits(recipe.width, recipe.height, rule, budget, Advice.SMALLER_SIZE)
    size = f"{recipe.width}x{recipe.height}"
    notes = Notes(comments=(f"A {size} soup of density {recipe.density}, seed {recipe.seed}",))
    pattern = Pattern(Blocks.empty(), rule, topology, 0, notes).with_true_cells(recipe.cells())
    return World(pattern, f"soup (seed {recipe.seed})", engine, budget, recipe, place)


def _open(
    reader: Callable[[formats.Context], Pattern], name: str, size: Size, options: Options
) -> World:
    overrides, engine, budget = _unpack(options, size)
    pattern = reader(formats.Context(name, budget, forced_rule=overrides.rule_on(Topology())))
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
