"""Makes worlds of random cells."""

# Without this, `help` would spell `ArrayLike` out over several lines.
from __future__ import annotations

import random
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.algorithms.dense import Board
from lifescope.engine.create.from_arrays import parse_mask
from lifescope.engine.create.options import WorldOptions, parse_options, parse_size
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.soup import Soup, nearest_symmetric_size, soup_family
from lifescope.engine.grid.topology import Mask, Surface, Topology
from lifescope.engine.pattern_data import Notes, PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.system.errors import Advice, OptionError, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.world import World

SOUP_SIDE = 1024


def soup(
    width: int | None = None,
    height: int | None = None,
    density: float = 0.5,
    seed: int | np.random.Generator | None = None,
    *,
    symmetry: str = "C1",
    mask: ArrayLike | None = None,
    rule: GivenRule | None = None,
    edges: str | None = None,
    engine: str = "auto",
    memory: int | str | None = None,
) -> World:
    """Make a world of random cells, by default on a 1024×1024 torus.

    Parameters
    ----------
    width, height : int, optional
        The board's size. One side alone makes a square. With neither, the size is that of the mask
        or of the rule's grid, if there is one.
    density : float, default 0.5
        The share of cells that start alive.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same cells on every machine. A generator's next draw is used as the
        seed. Given or not, the seed is kept in ``world.soup.seed``.
    symmetry : str, default "C1"
        C2, C4, D2_+, D2_x, D4_+, D4_x or D8, or apgsearch's full name, such as D8_1.
    mask : array_like of bool, optional
        True where cells stay dead for ever.
    rule, edges, engine, memory : optional
        The rule, its edges, the engine and the memory limit, as for `load`.

    Returns
    -------
    World

    Examples
    --------
    >>> import lifescope as ls
    >>> world = ls.soup(512, 256, density=0.3, seed=1, rule="HighLife")
    >>> world.shape, world.rule
    ((256, 512), 'B36/S23:T512,256')
    """
    options = WorldOptions(rule=rule, edges=edges, engine=engine, memory=memory)
    overrides, engine, budget = parse_options(options)
    if not isinstance(density, Real) or not 0 <= density <= 1:
        raise OptionError(f"the density must be from 0 to 1, like 0.3, not {quoted(density)}")
    named = overrides.grid or Topology()
    sides = [side for side in (width, height) if side is not None]
    size = parse_size((sides[0], sides[-1])) if sides else None
    masked = parse_mask(mask, size and size[::-1])
    if masked is not None:
        size = masked.shape[1], masked.shape[0]
    usual = nearest_symmetric_size(symmetry, named.width or SOUP_SIDE, named.height or SOUP_SIDE)
    size = size or (named.width or usual[0], named.height or usual[1])
    overrides.check_size(*size)
    own_rule, topology = overrides.apply_to(
        LIFE, Topology(Surface.TORUS, *size, mask=Mask.of(masked))
    )
    # The rule may need a larger grid.
    size = topology.width or size[0], topology.height or size[1]
    symmetry = _full_symmetry_name(symmetry, size, own_rule, topology)
    settings = Soup(*size, float(density), _seed_from(seed), symmetry)
    return _from_soup(settings, own_rule, topology, engine, budget)


def _full_symmetry_name(name: str, size: tuple[int, int], rule: Rule, topology: Topology) -> str:
    """Return apgsearch's name for a symmetry at this soup's size, such as "C2_4" for "C2".

    Raise `OptionError` if the soup's size, rule or grid does not allow the symmetry.
    """
    symmetry = soup_family(name)
    if symmetry.turns and topology.offset_rows is not None:
        raise OptionError(
            "a soup on a hexagonal grid with offset rows cannot be symmetric; leave out the "
            "symmetry"
        )
    if rule.is_hexagonal and not symmetry.suits_hexagons:
        raise OptionError(
            f"a soup in a hexagonal rule cannot have the symmetry {name}; use C2, D2_x or D4_x"
        )
    if (near := nearest_symmetric_size(name, *size)) != size:
        raise OptionError(
            f"a {size[0]}x{size[1]} soup cannot have the symmetry {name}; "
            f"make it {near[0]}x{near[1]}"
        )
    return symmetry.name_for(*size)


def another_soup(
    like: Soup | None,
    rule: Rule,
    topology: Topology,
    engine: str,
    budget: Budget,
    georeference: Georeference | None,
    keeps_seed: bool = False,
) -> World:
    """Make a new soup on the given grid, with the density and symmetry of the soup `like`.

    The soup fills the grid, but where the grid is endless it takes its width or height from `like`.
    """
    like = like or Soup(SOUP_SIDE, SOUP_SIDE, 0.5, 0)
    symmetry = soup_family(like.symmetry)
    # The grid may have changed since, to one that is not square.
    size = nearest_symmetric_size(
        symmetry.family, topology.width or like.width, topology.height or like.height
    )
    seed = like.seed if keeps_seed else _new_seed()
    settings = Soup(*size, like.density, seed, symmetry.name_for(*size))
    return _from_soup(settings, rule, topology, engine, budget, georeference)


def _seed_from(given: int | np.random.Generator | None) -> int:
    if isinstance(given, np.random.Generator):
        return int(given.integers(2**63))
    return _new_seed() if given is None else whole_number(given, "the seed", 0)


def _new_seed() -> int:
    return random.SystemRandom().randrange(10**9)


def _from_soup(
    settings: Soup,
    rule: Rule,
    topology: Topology,
    engine: str,
    budget: Budget,
    georeference: Georeference | None = None,
) -> World:
    Board.check_fits(settings.width, settings.height, rule, budget, Advice.SMALLER_SIZE, topology)
    size = f"{settings.width}x{settings.height}"
    comment = f"A {size} soup of density {settings.density}, seed {settings.seed}"
    if settings.symmetry != "C1":
        comment += f", symmetry {settings.symmetry}"
    notes = Notes(comments=(comment,))
    pattern = PatternData(Blocks.empty(), rule, topology, 0, notes).with_true_cells(
        settings.cells()
    )
    return World(pattern, f"soup (seed {settings.seed})", engine, budget, settings, georeference)
