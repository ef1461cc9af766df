"""Every universe, on every back end, does what the naive reference does."""

import math

import numpy as np
import pytest
from helpers import reference
from helpers.reference import LIFE, bounds_of, cells_of, random_cells, world_of
from helpers.strategies import awkward_sides, reference_rules, seeds
from hypothesis import given, settings
from hypothesis import strategies as st

import lifescope as ls
from lifescope import Rect
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.dense import numba_stepper
from lifescope.engine.world import automaton_of

strides = st.lists(st.sampled_from([1, 1, 2, 3, 7]), min_size=1, max_size=3)
corners = st.sampled_from([0, -1, -20, -64, -65, 60, 63, -(2**40), 2**70])


def check(world, cells, rule, steps, **grid):
    for generations in steps:
        cells = reference.step(cells, rule, generations, **grid)
        world.step(generations)
        assert cells_of(world) == cells
        assert (world.population, world.bounds) == (len(cells), bounds_of(cells))


def check_board(engine, rule, wrap, width, height, seed, steps):
    height = min(height, 5000 // width)
    cells = random_cells(seed, *Rect.centred(width, height), rule.states)
    world = world_of(cells, f"{rule}:{'T' if wrap else 'P'}{width},{height}", engine=engine)
    check(world, cells, rule, steps, size=(width, height), wrap=wrap)


boards = st.tuples(awkward_sides, awkward_sides, seeds, strides)


@given(reference_rules(), st.booleans(), boards)
def test_a_board(engine, rule, wrap, board):
    check_board(engine, rule, wrap, *board)


@settings(max_examples=10)
@given(reference_rules(), st.booleans(), st.lists(boards, min_size=3, max_size=3))
def test_a_board_on_the_gpu(rule, wrap, several):
    # Compiling a kernel takes most of the time, so each gets several boards.
    for board in several:
        check_board("gpu", rule, wrap, *board)


@given(reference_rules(), awkward_sides, awkward_sides, st.booleans(), seeds, strides)
def test_a_board_in_tiles(engine, sparse, rule, width, height, wrap, seed, steps):
    height = min(height, 2000 // width)
    cells = random_cells(seed, *Rect.centred(width, height), rule.states)
    world = world_of(cells, f"{rule}:{'T' if wrap else 'P'}{width},{height}", engine=engine)
    check(world, cells, rule, steps, size=(width, height), wrap=wrap)


@given(reference_rules(), corners, corners, awkward_sides, st.booleans(), seeds, strides)
def test_the_plane(plane_engine, rule, left, top, side, wide, seed, steps):
    size = (side, 5) if wide else (5, side)
    cells = random_cells(seed, left, top, *size, rule.states)
    check(world_of(cells, rule, generation=seed % 2, engine=plane_engine), cells, rule, steps)


@given(reference_rules(), awkward_sides, st.booleans(), st.booleans(), corners, seeds, strides)
def test_a_tube(engine, rule, side, upright, wrap, along, seed, steps):
    size = (side, 0) if upright else (0, side)
    rect = (-(side // 2), along, side, 4) if upright else (along, -(side // 2), 4, side)
    cells = random_cells(seed, *rect, rule.states)
    world = world_of(cells, f"{rule}:{'T' if wrap else 'P'}{size[0]},{size[1]}", engine=engine)
    check(world, cells, rule, steps, size=size, wrap=wrap)


@pytest.mark.parametrize("flip", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("grid", ["", ":T0,20", ":T20,0"])
def test_a_glider_flies_far_in_any_direction(flip, grid):
    glider = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]
    cells = {(x * flip[0], y * flip[1]): 1 for x, y in glider}
    size = tuple(map(int, grid[2:].split(","))) if grid else (0, 0)
    expected = reference.step(cells, LIFE, 2501, size=size, wrap=True)
    for engine in ("numpy", "numba"):
        world = world_of(cells, f"B3/S23{grid}", engine=engine).step(2501)
        assert (cells_of(world), world.bounds) == (expected, bounds_of(expected))


ALWAYS = frozenset(range(9))
TRIVIAL_RULES = [
    reference.Rule(frozenset(), survival, states=states, history=states == 7)
    for survival in (frozenset(), ALWAYS)
    for states in (2, 3, 7)
]
EVERY_UNIVERSE = [
    *((engine, grid) for engine in ("numpy", "numba") for grid in ("", ":T70,9", ":P0,9")),
    ("gpu", ":T70,9"),
    ("hashlife", ""),
]


@pytest.mark.parametrize(("engine", "grid"), EVERY_UNIVERSE)
def test_rules_that_need_few_gates_or_none(engine, grid):
    area = Rect.centred(70, 9)
    for rule in TRIVIAL_RULES:
        cells = random_cells(1, *area, rule.states)
        world = world_of(cells, f"{rule}{grid}", engine=engine)
        topology = automaton_of(world).topology
        check(world, cells, rule, [1, 2], size=(topology.width, topology.height), wrap="T" in grid)

    cells = random_cells(1, *area)
    # With B0 the stored cells keep a dead background, so if all come alive none are stored.
    for text, stored in [
        ("W0", cells),
        ("B/S01234V", cells),
        ("B/S0123456H", cells),
        ("B012345678/S", cells),
        ("B012345678/S012345678", {}),
    ]:
        automaton = automaton_of(world_of(cells, text + grid, engine=engine))
        automaton.step_towards(Request(3, lambda: False))
        raster = automaton.raster(area.grown(5, 5), 0)
        assert reference.from_array(raster.texels, raster.x, raster.y) == stored


HEXAGONAL = reference.Rule(frozenset({2}), frozenset({3, 4}), "H")
BY_GATES = [
    reference.Super(LIFE),
    reference.Investigator(HEXAGONAL),
    reference.Scrambled(2, ""),
    reference.Scrambled(3, "V"),
]
# These need too many gates, and are looked up.
BY_LOOKUP = [
    reference.Scrambled(3, ""),
    reference.Scrambled(4, "H"),
    reference.Scrambled(9, "V", rarity=5),
]


@pytest.mark.parametrize("rule", BY_GATES + BY_LOOKUP, ids=repr)
def test_tables_and_their_kin_on_every_universe(rule, request):
    for is_sparse in (False, True):
        if is_sparse:
            request.getfixturevalue("sparse")
        for engine, grid in [*EVERY_UNIVERSE, ("numba", ":T3,1200")]:
            is_too_large = rule in BY_LOOKUP and engine == "gpu"
            if is_too_large or (is_sparse and grid != ":T70,9") or (is_sparse and engine == "gpu"):
                continue
            area = Rect.centred(3, 1200) if "1200" in grid else Rect.centred(70, 9)
            cells = random_cells(1, *area, rule.states, density=0.05 if "1200" in grid else 0.4)
            world = world_of(cells, f"{rule}{grid}", engine=engine)
            size = automaton_of(world).topology.width, automaton_of(world).topology.height
            steps = [1, 2, 13] if engine == "hashlife" else [1, 2]
            check(world, cells, rule, steps, size=size, wrap="T" in grid)


def test_sleeping_ash_wakes_when_something_reaches_it(plane_engine):
    cells = random_cells(5, -12, -12, 24, 24) | random_cells(6, 50, 50, 20, 20)
    check(world_of(cells, engine=plane_engine), cells, LIFE, [101, 150])


@pytest.mark.parametrize("rule", ["B3/S23", "B013/S2", "345/2/4"])
@pytest.mark.parametrize(
    "grid", ["T1500,1301", "P1500,1301", "T40000,90", "K1500*,1301", "T70,9001"]
)
def test_bands_and_threads_change_nothing(monkeypatch, rule, grid):
    monkeypatch.setattr(numba_stepper, "cores", lambda: 3)
    slow, fast = (
        ls.soup(seed=1, rule=f"{rule}:{grid}", engine=name) for name in ("numpy", "numba")
    )
    for generations in (1, 37):
        assert np.array_equal(slow.step(generations).to_array(), fast.step(generations).to_array())


def test_tiles_agree_with_a_board_too_large_to_reach_the_edge_of(engine):
    cells = ls.soup(6000, 6000, seed=2).to_array()
    plane = ls.from_array(cells, edges="open", engine=engine).step(9)
    board = ls.from_array(np.pad(cells, 10), engine="numba").step(9)
    x, y, width, height = plane.bounds.moved(3010, 3010)
    assert plane.bounds == board.bounds
    assert np.array_equal(plane.to_array(), board.to_array()[y : y + height, x : x + width])


@pytest.mark.parametrize("edges", ["wrap", "open"])
def test_a_stopped_step_leaves_a_whole_generation(engine, edges):
    world = ls.soup(6000, seed=3, edges=edges, engine=engine)
    expected = ls.soup(6000, seed=3, edges=edges, engine="numba")
    for patience in (1, 2, 3, 6):
        asked = iter(range(1000))
        automaton_of(world).step_towards(Request(1000, lambda: next(asked) >= patience))  # noqa: B023
        expected.step(world.generation - expected.generation)
        assert world.population == expected.population
    assert np.array_equal(world.step(1).to_array(), expected.step(1).to_array())


@pytest.mark.parametrize(
    ("engine", "grid"),
    [
        ("numpy", ""),
        ("hashlife", ""),
        ("numba", ":P150,140"),
        ("gpu", ":P150,140"),
        ("numpy", ":T0,140"),
    ],
)
@given(
    st.sampled_from([("B3/S23", 2), ("/2/6", 6)]),
    st.sampled_from([*range(10), 17, 28, 40, 70]),
    st.tuples(*[st.integers(-100, 60)] * 2, *[st.integers(1, 250)] * 2),
    seeds,
)
def test_a_raster_holds_states_or_densities_rounded_up(engine, grid, rule, shift, view, seed):
    cells = random_cells(seed, -70, -66, 140, 133, rule[1], density=(0.002, 0.5, 1)[seed % 3])
    view = Rect(*view)
    raster = automaton_of(world_of(cells, rule[0] + grid, engine=engine)).raster(view, shift)
    expected = np.zeros(raster.texels.shape)
    for (x, y), state in cells.items():
        row, column = (y - raster.y) >> shift, (x - raster.x) >> shift
        if 0 <= row < expected.shape[0] and 0 <= column < expected.shape[1]:
            expected[row, column] += 255 / 4**shift if shift else state
        else:
            assert not view.contains(Rect(x, y, 1, 1))
    assert np.array_equal(raster.texels, np.ceil(expected))
    assert raster.texels.shape[1] <= math.ceil(view.width / 2**shift) + 1
    assert raster.texels.shape[0] <= math.ceil(view.height / 2**shift) + 1
