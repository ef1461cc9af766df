"""Worlds of random cells."""

# Or `help` would spell `ArrayLike` out over several lines.
from __future__ import annotations

import secrets
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.soup import Soup
from lifescope.engine.create.masks import flags_of
from lifescope.engine.create.options import Options, size_of, unpack
from lifescope.engine.errors import Advice, OptionError, quoted
from lifescope.engine.pattern import Notes, Pattern
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.space.georeference import Place
from lifescope.engine.space.mask import Mask
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import whole_number
from lifescope.engine.universes.board import Board
from lifescope.engine.world import World

SOUP_SIDE = 1024


def soup(
    width: int | None = None,
    height: int | None = None,
    density: float = 0.5,
    seed: int | np.random.Generator | None = None,
    *,
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Random cells, on a torus unless told otherwise. The seed is in `world.soup.seed`.

    One side alone makes a square, and none the mask's shape, the rule's grid or 1024×1024.
    Cells stay dead for ever where `mask` is True.
    A numpy `Generator` gives the seed as its next draw. The other keywords are as for `load`.
    """
    options = Options(rule=rule, edges=edges, engine=engine, memory=memory)
    overrides, engine, budget = unpack(options)
    if not isinstance(density, Real) or not 0 <= density <= 1:
        raise OptionError(f"the density must be from 0 to 1, like 0.3, not {quoted(density)}")
    named = overrides.grid or Topology()
    sides = [side for side in (width, height) if side is not None]
    size = size_of((sides[0], sides[-1])) if sides else None
    masked = flags_of(mask, size and size[::-1])
    if masked is not None:
        size = masked.shape[1], masked.shape[0]
    size = size or (named.width or SOUP_SIDE, named.height or SOUP_SIDE)
    overrides.check_size(*size)
    own_rule, topology = overrides.apply_to(
        LIFE, Topology(Surface.TORUS, *size, mask=Mask.of(masked))
    )
    # The rule may need a larger grid.
    size = topology.width or size[0], topology.height or size[1]
    return _from_soup(
        Soup(*size, float(density), _seed_from(seed)), own_rule, topology, engine, budget
    )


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


def _seed_from(given: int | np.random.Generator | None) -> int:
    if isinstance(given, np.random.Generator):
        return int(given.integers(2**63))
    return _new_seed() if given is None else whole_number(given, "the seed", 0)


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
    Board.check_fits(recipe.width, recipe.height, rule, budget, Advice.SMALLER_SIZE, topology)
    size = f"{recipe.width}x{recipe.height}"
    notes = Notes(comments=(f"A {size} soup of density {recipe.density}, seed {recipe.seed}",))
    pattern = Pattern(Blocks.empty(), rule, topology, 0, notes).with_true_cells(recipe.cells())
    return World(pattern, f"soup (seed {recipe.seed})", engine, budget, recipe, place)
