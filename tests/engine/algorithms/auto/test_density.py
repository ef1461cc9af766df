"""Bounded grids in sparse tiles, and the moves between those and a dense board."""

import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import reference
from helpers.pretend_time import use_pretend_time
from helpers.reference import LIFE, random_cells, state_of, world_of

import lifescope as ls
from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.algorithms.auto.density import DensityPolicy
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of

SIDES = 1, 2, 3, 5, 63, 64, 65, 70, 128, 130, 200
GRIDS = """P{w},{h} T{w},{h} T{w}+{s},{h} T{w},{h}-{s} K{w}*,{h} K{w},{h}* K{w}*+1,{h} K{w},{h}*+1
C{w},{h} S{w} T0,{h} T{w},0 P0,{h} P{w},0"""
RULES = "B3/S23", "B36/S23", "B2/S34H", "345/2/4", "B013/S2", "LifeHistory", "B3/S2-i34q"


def step(universe, generations):
    goal = universe.generation + generations
    while universe.generation < goal:
        universe.step(goal - universe.generation, lambda: False)


@pytest.mark.parametrize("engine", ["numpy", "numba"])
@pytest.mark.parametrize("grid", [*GRIDS.split(), "@odd:P{w},{h}", "@even:T{w},64"])
def test_tiles_agree_with_a_board_on_every_kind_of_edge(engine, grid):
    draw = random.Random(grid + engine)
    for _ in range(6):
        sizes = {"w": draw.choice(SIDES), "h": draw.choice(SIDES), "s": draw.randrange(1, 90)}
        name = "B2/S34H" if "@" in grid else draw.choice(RULES) + ":"
        rule, topology = parse_with_grid(name + grid.format(**sizes))
        factory = UniverseFactory(rule, topology, Budget(10**8))
        first = draw.randrange(2)
        board = factory.make("numpy", Blocks.empty(), first)
        tiles = replace(factory, is_sparse=True).make(engine, Blocks.empty(), first)
        area, chance = topology.span(ls.Rect(-40, -40, 90, 90)), np.random.default_rng(first)
        for generations in (1, 2, 25, 3):
            edit = chance.integers(2, size=(area.height, area.width), dtype=np.uint8)
            # Some edits leave most of the grid asleep.
            edit[draw.choice([3, 999]) :, draw.choice([4, 999]) :] = 0
            new = Blocks.from_states(edit, area.x, area.y)
            for universe in (board, tiles):
                universe.toggle(
                    algebra.xor(universe.snapshot(), algebra.overlaid(universe.snapshot(), new))
                )
                step(universe, generations)
            assert algebra.same(tiles.snapshot(), board.snapshot()), (rule.name, str(topology))


def cells_of(world):
    """Return the live cells, without making an array of the whole grid."""
    x, y, *_ = bounds = world.bounds
    return reference.from_array(automaton_of(world).read(bounds), x, y)


def is_sparse(world):
    return automaton_of(world).factory.is_sparse


@pytest.mark.parametrize("grid", ["T{0},{0}", "P{0},{0}", "K{0}*,{0}", "S{0}", "T0,{0}"])
def test_the_empty_part_of_a_grid_needs_no_memory(grid):
    world = ls.load("r-pentomino", rule=f"Life:{grid.format(2 * 10**9)}", memory="1MB").step(1103)
    assert cells_of(world) == cells_of(ls.load("r-pentomino").step(1103))


def test_a_soup_moves_to_tiles_as_it_dies_down(monkeypatch):
    use_pretend_time(monkeypatch, numpy=2000, numba=50_000)
    # With no policy of periods, which would skip the stepping instead.
    monkeypatch.setattr(auto, "policies_for", lambda _: [DensityPolicy, auto.CompilePolicy])
    world, dense = (ls.soup(1024, seed=1, rule="B3/S2", engine=name) for name in ("auto", "numba"))
    assert not is_sparse(world)
    while not is_sparse(world):
        world.step(4001)
        assert world.generation < 10**5
    assert state_of(world) == state_of(dense.step(world.generation))
    automaton_of(world).restore(automaton_of(world).snapshot())
    assert is_sparse(world) and world == dense


def test_a_seed_moves_to_a_board_as_it_fills_the_grid(monkeypatch):
    use_pretend_time(monkeypatch, numpy=2000, numba=5000, hashlife=100)
    world, dense = (
        ls.load("r-pentomino", rule="B34/S234:T2048,2048", engine=name)
        for name in ("auto", "numba")
    )
    assert is_sparse(world)
    assert np.array_equal(world.step(4000).to_array(), dense.step(4000).to_array())
    assert not is_sparse(world)


def test_tiles_that_outgrow_the_memory_move_to_a_board_that_fits(sparse):
    rule = "B34/S234:T1024,1024"
    world = ls.load("r-pentomino", rule=rule, memory="300kB").step(2000)
    assert world.population == ls.load("r-pentomino", rule=rule).step(2000).population
    assert not is_sparse(world)


@pytest.mark.parametrize("grid", ["T70,40", "P70,40", "T0,40"])
def test_moves_with_edits_between_them_change_nothing(restless, grid):
    size = tuple(map(int, grid[1:].split(",")))
    cells = random_cells(1, -35, -20, 70, 40)
    world = world_of(cells, f"Life:{grid}")
    for seed in range(8):
        cells = reference.step(cells, LIFE, 5, size=size, wrap="T" in grid)
        assert cells_of(world.step(5)) == cells
        cells = {**cells, **random_cells(seed, -35, 17, 9, 3)}
        edited = automaton_of(world_of(cells)).snapshot().cells
        automaton_of(world).apply(algebra.xor(automaton_of(world).snapshot().cells, edited))
    assert {"tiles", "board"} == set(restless)


@pytest.mark.parametrize(
    ("key", "left"),
    [
        (np.s_[:, :], 0),
        (..., 0),
        (np.s_[::-1], 0),
        (np.s_[: 10**6 // 2], 4),
        (np.s_[10**6 // 2], 4),
    ],
)
def test_clearing_a_vast_board_takes_no_array(key, left):
    world = ls.parse("bo$2bo$3o!", size=10**6, memory="500kB")
    world[key] = 0
    assert world.population == left
    with pytest.raises(ls.LimitError, match="set a smaller region"):
        world[key] = 1
