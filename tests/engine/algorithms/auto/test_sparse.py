"""Bounded grids in tiles, the moves between those and a board, and skipped periods."""

import random
import signal
import subprocess
import time
from dataclasses import replace

import numpy as np
import pytest
from helpers import golly, reference
from helpers.desktop import LIFESCOPE
from helpers.reference import LIFE, random_cells, state_of, world_of

import lifescope as ls
from lifescope.engine.algorithms.auto import Request, UniverseFactory, race
from lifescope.engine.algorithms.auto import periods as cycles
from lifescope.engine.algorithms.auto.periods import CycleFinder
from lifescope.engine.algorithms.auto.race import PlaneChooser
from lifescope.engine.algorithms.auto.slices import TimedUniverse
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
    """With no array of the whole grid."""
    x, y, *_ = bounds = world.bounds
    return reference.from_array(automaton_of(world).read(bounds), x, y)


def is_sparse(world):
    return automaton_of(world).factory.is_sparse


@pytest.mark.parametrize("grid", ["T{0},{0}", "P{0},{0}", "K{0}*,{0}", "S{0}", "T0,{0}"])
def test_the_empty_part_of_a_grid_needs_no_memory(grid):
    world = ls.load("r-pentomino", rule=f"Life:{grid.format(2 * 10**9)}", memory="1MB").step(1103)
    assert cells_of(world) == cells_of(ls.load("r-pentomino").step(1103))


def test_a_soup_moves_to_tiles_as_it_dies_down(monkeypatch):
    monkeypatch.setattr(CycleFinder, "observe", lambda *_: None)
    world, dense = (ls.soup(1024, seed=1, rule="B3/S2", engine=name) for name in ("auto", "numba"))
    assert not is_sparse(world)
    while not is_sparse(world):
        world.step(4001)
        assert world.generation < 10**5
    assert state_of(world) == state_of(dense.step(world.generation))
    automaton_of(world).restore(automaton_of(world).snapshot())
    assert is_sparse(world) and world == dense


def test_a_seed_moves_to_a_board_as_it_fills_the_grid():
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
    ("pattern", "rule", "period"),
    [
        ("pulsar", "Life:T17,17", 3),
        ("pulsar", "Life:T100000,100000", 3),
        ("pentadecathlon", "Life:P0,30", 15),
        ("glider", "Life:T31,37", 4 * 31 * 37),
        ("glider", "Life:T251,257", 4 * 251 * 257),
        ("glider", "Life:K31*,31", 8 * 31),
        ("pulsar", "LifeHistory:P20,20", 3),
    ],
)
def test_a_grid_that_repeats_skips_whole_periods(pattern, rule, period):
    world = ls.load(pattern, rule=rule).step(2**100)
    expected = ls.load(pattern, rule=rule).step(period + 2**100 % period)
    assert (world.generation, cells_of(world)) == (2**100, cells_of(expected))


GLIDER, LWSS = "bo$2bo$3o!", "bo2bo$o$o3bo$4o!"


@pytest.mark.parametrize(
    ("ship", "move", "rule"),
    [
        (GLIDER, (1, 1), "Life:T0,100"),
        (GLIDER, (1, 1), "Life:T7,0"),
        (GLIDER, (1, 1), "Life:T1000003,1000033"),
        (GLIDER, (1, 1), "B0123478/S01234678:T9001,9002"),
        (LWSS, (-2, 0), "Life:P0,100"),
        (LWSS, (-2, 0), "Life:T100003,9"),
    ],
)
def test_a_ship_skips_its_periods_along_sides_that_wrap_or_are_endless(ship, move, rule):
    own, topology = automaton_of(ls.parse(ship, rule=rule)), parse_with_grid(rule)[1]
    x, y, *_ = bounds = own.stored_bounds
    cells = reference.from_array(own.raster(bounds, 0).texels, x, y)

    def wrapped(place, side):
        return (place + side // 2) % side - side // 2 if side else place

    width, height = topology.width, topology.height
    # The second leg ends across a corner of a torus, and the third starts there.
    lap = (width or 1) * (height or 1)
    to_corner = width // 2 + width * ((height // 2 - width // 2) * pow(width or 1, -1, height or 1))
    for periods in (2**100, lap * 2**101 + to_corner, 2**200):
        own.run(4 * periods - own.generation)
        expected = [
            (wrapped(x + periods * move[0], width), wrapped(y + periods * move[1], height))
            for x, y in cells
        ]
        assert own.stored_population == len(expected)
        assert all(own.cells_in(ls.Rect(x, y, 1, 1)).population for x, y in expected)


def test_a_ship_does_not_skip_past_a_dead_edge():
    world, stepped = (ls.parse(GLIDER, rule="Life:P0,3000", engine=e) for e in ("auto", "numba"))
    assert cells_of(world.step(2**100)) == cells_of(stepped.step(6100))


@pytest.mark.parametrize("rule", ["B0123478/S34678:T8,8", "B013/S2:T4,4", "B01/S:D4,3"])
def test_skipping_keeps_the_background_of_a_b0_rule_in_step(rule):
    stepped = ls.soup(rule=rule, seed=1, engine="numba").step(70_000)
    seen = [stepped.to_array().tobytes()]
    while (cells := stepped.step().to_array().tobytes()) != seen[0]:
        seen.append(cells)
    for far in (2**100, 2**100 + 1):
        cells = ls.soup(rule=rule, seed=1).step(far).to_array().tobytes()
        assert cells == seen[(far - 70_000) % len(seen)]


def test_equal_fingerprints_alone_skip_nothing(monkeypatch):
    monkeypatch.setattr(cycles, "fingerprint", lambda _: 0)
    world, stepped = (ls.soup(64, rule="B34/S34", seed=1, engine=e) for e in ("auto", "numba"))
    assert state_of(world.step(500_000)) == state_of(stepped.step(500_000))


def test_an_edit_ends_the_period():
    world = ls.load("pulsar", rule="Life:T40,40").step(3 * 2**100)
    expected = ls.load("pulsar", rule="Life:T40,40", engine="numba")
    for one in (world, expected):
        one[0, 0] = one[1, 0] = one[0, 1] = 1
    assert cells_of(world.step(501)) == cells_of(expected.step(501))


@pytest.mark.parametrize("grid", ["T3000,2600", "P2600,3000", "K2600*,2600", "T0,2600"])
def test_cells_far_from_the_edges_go_to_hashlife_and_come_back(monkeypatch, grid):
    monkeypatch.setattr(PlaneChooser, "_is_faster", lambda _, rival: rival.universe.jumps)
    monkeypatch.setattr(TimedUniverse, "outlook", lambda *_: 1)
    monkeypatch.setattr(race, "_FIRST_PAUSE", 1e-6)
    for engine in ("hashlife", "numba"):
        ls.load("glider", engine=engine).step()
    world, dense = (
        ls.load("gosper-glider-gun", rule=f"Life:{grid}", engine=name) for name in ("auto", "numba")
    )
    automaton_of(world).selector.use_numba_if_loaded()
    while world.engine != "hashlife":
        assert world.step(50).generation < 3000
    dense.step(world.generation)
    for one in (world, dense):
        # A glider that reaches an edge sooner.
        automaton_of(one).apply(automaton_of(ls.load("glider")).snapshot().cells.moved(0, 1200))
    assert cells_of(world.step(6000)) == cells_of(dense.step(6000))
    assert world.engine == "numba"


def test_a_tree_on_a_vast_grid_opens_again_and_stops_whole_at_the_edge(tmp_path):
    spacefiller = golly.PATTERNS / "Life/Breeders/spacefiller.rle"
    world = ls.load(spacefiller, rule="Life:T200000,200000", memory="20MB").step(100_000)
    world.save(tmp_path / "filled.mc")
    world = ls.load(tmp_path / "filled.mc", memory="20MB")
    with pytest.raises(ls.LimitError, match="has reached an edge"):
        world.step(10**6)
    assert 199_000 < world.generation < 200_000
    assert world.population == ls.load(spacefiller).step(world.generation).population


def test_tiles_at_the_memory_limit_go_on_as_hashlife():
    spacefiller = golly.PATTERNS / "Life/Breeders/spacefiller.rle"
    world = ls.load(spacefiller, memory="5MB").step(100_000)
    assert world.engine == "hashlife"
    assert world.population == golly.population(spacefiller, "B3/S23", 100_000, 100_000)


def test_single_steps_agree_with_a_long_one():
    for rule in ("Life:T64,64", "B013/S2:P70,9", "345/2/4:T9,70", "B0/S1:D9,9", "Life:K9*,9"):
        world, expected = (ls.soup(rule=rule, seed=1, engine="numba") for _ in range(2))
        for _ in range(21):
            world.step()
        assert state_of(world) == state_of(expected.step(21))


@pytest.mark.parametrize(
    "what",
    [
        ("glider", "--rule", "Life:T1000003+1,1000033"),
        ("--soup", "0.5", "--rule", "B34/S34:K2000*,2000"),
    ],
)
def test_ctrl_c_ends_a_search_for_a_period(what):
    command = [*LIFESCOPE, "run", *what, "-g", "2**100"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
        assert "Traceback" not in process.stderr.read()


@pytest.mark.parametrize("slows_during", ["a stride", "a proof"])
def test_a_search_for_a_period_keeps_pace_when_stepping_slows(slows_during):
    """As when HashLife hands over to tiles. The clock counts generations."""
    universe = automaton_of(ls.load("block", rule="Life:P9,9", engine="numpy"))._universe
    now, rate = 0.0, 10**12

    def timed_step(generations, stop):
        nonlocal now
        generations = min(generations, rate // 1000)
        universe.skip(generations)
        now += generations / rate

    universe.step = timed_step
    lead, finder = (
        TimedUniverse(universe, lambda: now),
        CycleFinder(parse_with_grid("Life:P9,9")[1], lambda: now),
    )
    while not finder.period:
        if finder.nbytes if slows_during == "a proof" else finder.due:
            rate = 10**4
        request = Request(
            2**100, lambda: False, max_slice=finder.due and finder.due - universe.generation
        )
        finder.observe(lead, lead.step(request), request, Budget(10**8))
        assert now < 1


def test_a_need_just_over_the_limit_does_not_read_as_equal_to_it():
    with pytest.raises(ls.LimitError, match=r"^it needs more memory, and the limit is 977 KiB;"):
        Budget(10**6).check(10**6 + 1, "it")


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
    world = ls.parse(GLIDER, size=10**6, memory="500kB")
    world[key] = 0
    assert world.population == left
    with pytest.raises(ls.LimitError, match="set a smaller region"):
        world[key] = 1
