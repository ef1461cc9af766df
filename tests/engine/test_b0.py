"""On a finite board, B0 rules give their true cells, as a naive implementation steps them."""

import itertools
import random
import tracemalloc

import gridkit
import numpy as np
import pytest
from helpers import reference
from helpers.reference import Rule, bounds_of

import lifescope as ls
from lifescope import Identity, Rect
from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.grid import algebra, ribbon
from lifescope.engine.world import automaton_of

BLINKING = Rule(frozenset({0, 1, 3}), frozenset({2, 5}))
STEADY = Rule(frozenset({0, 1, 2, 3, 4, 7, 8}), frozenset({0, 1, 2, 3, 4, 6, 7, 8}))
HEXAGONAL = Rule(frozenset({0, 2}), frozenset({3, 4}), "H")
CROSS = Rule(frozenset({0, 3}), frozenset({1, 4}), "V")
RULES = [BLINKING, STEADY, HEXAGONAL, CROSS]


def is_background_alive(rule, generation):
    return generation % 2 == 1 or len(reference.NEIGHBOURS[rule.suffix]) in rule.survival


def bordered(cells, rule, letter, generation):
    """With one more cell on every side, showing what lies beyond the edges."""
    if letter in "DP":
        outside = letter == "P" and is_background_alive(rule, generation)
        return np.pad(cells, 1, constant_values=outside)
    tall = np.pad(cells, ((1, 1), (0, 0)), "wrap")
    if letter == "K":
        tall[[0, -1]] = tall[[0, -1], ::-1]
    return np.pad(tall, ((0, 0), (1, 1)), "wrap")


def naive_step(cells, rule, letter, generation, shifted_rows=None):
    height, width = cells.shape
    around = bordered(cells, rule, letter, generation)
    counts = np.zeros(cells.shape, int)
    for y in range(height):
        steps = reference.NEIGHBOURS[rule.suffix]
        if shifted_rows is not None:
            lean = 1 if y % 2 == shifted_rows else -1
            steps = [(-1, 0), (1, 0), (0, -1), (0, 1), (lean, -1), (lean, 1)]
        counts[y] = sum(around[1 + y + dy, 1 + dx : 1 + dx + width] for dx, dy in steps)
    survives, is_born = np.isin(counts, list(rule.survival)), np.isin(counts, list(rule.birth))
    return np.where(cells, survives, is_born).astype(np.uint8)


def random_array(seed, width, height):
    return (np.random.default_rng(seed).random((height, width)) < 0.4).astype(np.uint8)


def assert_holds(world, cells):
    left, top, _, _ = Rect.centred(*cells.shape[::-1])
    assert np.array_equal(world.to_array(), cells)
    assert world.population == cells.sum()
    assert world.bounds == bounds_of(reference.from_array(cells, left, top))


def follow(world, cells, rule, letter, strides=(1, 1, 3, 10), shifted_rows=None):
    assert_holds(world, cells)
    for stride in strides:
        for generation in range(world.generation, world.generation + stride):
            cells = naive_step(cells, rule, letter, generation, shifted_rows)
        assert_holds(world.step(stride), cells)
    return cells


def grid(letter, width, height):
    return f":{letter}{width}{'*' * (letter == 'K')},{height}"


def test_an_empty_torus_fills(board_engine):
    world = ls.from_array(np.zeros((4, 5)), rule="B0/S", edges="wrap", engine=board_engine)
    assert [world.step().population for _ in range(3)] == [20, 0, 20]


@pytest.mark.parametrize("letter", "DPT")
@pytest.mark.parametrize("rule", [BLINKING, STEADY], ids=str)
def test_every_engine_gives_the_true_cells(board_engine, rule, letter):
    for width, height in (1, 1), (64, 3), (131, 37):
        cells = random_array(1, width, height)
        text = f"{rule}{grid(letter, width, height)}"
        world = ls.from_array(cells, rule=text, engine=board_engine)
        assert world.rule == text
        follow(world, cells, rule, letter)


@pytest.mark.parametrize("letter", "DPTK")
@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("size", [(300, 3), (2, 300)])
def test_other_neighbourhoods_twisted_edges_and_thin_boards(monkeypatch, rule, letter, size):
    monkeypatch.setattr(ribbon, "LONG", 200)
    monkeypatch.setattr(sizes, "_VERY_WIDE", 200)
    monkeypatch.setattr(sizes, "_WINDOW_WORDS", 10)
    cells = random_array(2, *size)
    world = ls.from_array(cells, rule=f"{rule}{grid(letter, *size)}")
    follow(world, cells, rule, letter, strides=(1, 2))


@pytest.mark.parametrize("suffix", [":T9+2,7", ":T9,7-3", ":K9,8*+1", ":C9,7", ":S9"])
def test_antilife_is_life_with_the_colours_swapped_on_every_joined_surface(engine, suffix):
    cells = ls.soup(seed=1, rule=f"Life{suffix}").to_array()
    life = ls.from_array(cells, rule=f"Life{suffix}")
    antilife = ls.from_array(1 - cells, rule=f"AntiLife{suffix}", engine=engine)
    for _ in range(5):
        assert_holds(antilife.step(), 1 - life.step().to_array())


@pytest.mark.parametrize(("edges", "letter"), [("dead", "D"), ("wrap", "T")])
@pytest.mark.parametrize(("shape", "height", "shifted"), [("flat", 8, 1), ("pointy", 7, 0)])
def test_gridkit_hexagons_in_offset_rows(board_engine, edges, letter, shape, height, shifted):
    cells = random_array(3, 70, height)
    hexagons = gridkit.BoundedHexGrid(cells, shape=shape)
    if edges == "wrap" and height % 2:
        with pytest.raises(ls.OptionError, match="cannot wrap"):
            ls.from_grid(hexagons, rule="B02/S34", edges=edges, engine=board_engine)
        return
    world = ls.from_grid(hexagons, rule="B02/S34", edges=edges, engine=board_engine)
    cells = follow(world, cells, HEXAGONAL, letter, shifted_rows=shifted)
    assert np.array_equal(world.to_grid().data, cells)


@pytest.mark.parametrize("rule", [BLINKING, STEADY], ids=str)
@pytest.mark.parametrize("generation", [0, 1])
def test_indexing_and_assignment_are_of_the_true_cells(board_engine, rule, generation):
    world = ls.from_array(random_array(4, 70, 9), rule=str(rule), engine=board_engine)
    cells = world.step(generation).to_array()
    for target in world, cells:
        target[:, :3] = target[-2:] = 0
        target[2, 66] = 1
        target[3:5, 10:12] = [[1, 0], [0, 1]]
    assert (world[2, 66], world[0, 0]) == (1, 0)
    assert np.array_equal(world[1::2, 60:], cells[1::2, 60:])
    follow(world, cells, rule, "D", strides=(1, 2))


@pytest.mark.parametrize("rule", [BLINKING, STEADY], ids=str)
@pytest.mark.parametrize(("edges", "letter"), [("dead", "D"), ("wrap", "T")])
def test_a_soup_has_the_same_true_cells_as_in_life(rule, edges, letter):
    cells = ls.soup(70, 9, 0.2, seed=5).to_array()
    follow(ls.soup(70, 9, 0.2, seed=5, rule=str(rule), edges=edges), cells, rule, letter, (1,))


def test_what_gives_truly_dead_edges():
    zeros = np.zeros((7, 9))
    assert {
        ls.from_array(zeros, rule="B0/S").rule,
        ls.load("glider", rule="B0/S", size=(9, 7)).rule,
        ls.load("glider", rule="B0/S:T9,7", edges="dead").rule,
        ls.load("glider", rule="B0/S:P9,7", edges="dead").rule,
        ls.soup(9, 7, rule="B0/S", edges="dead").rule,
    } == {"B0/S:D9,7"}
    assert ls.from_array(zeros, rule="B0/S:P9,7").rule == "B0/S:P9,7"
    assert ls.parse("x = 0, y = 0, rule = B0/S:P9,7\n!", size=11).rule == "B0/S:P11,11"
    assert ls.parse("x = 0, y = 0, rule = B0/S:D9,7\n!", rule="Life").rule == "B3/S23:P9,7"
    assert ls.load("glider", rule="B0/S:T0,7", edges="dead").rule == "B0/S:P0,7"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("B3/S23:D9,7", "is for rules with B0"),
        ("B0/S:D0,7", "endless side"),
        ("B0/S:D9,0", "endless side"),
        ("B0/S:D9+1,7", "has a shift"),
    ],
)
def test_truly_dead_edges_need_b0_and_a_finite_board(text, cause):
    with pytest.raises(ls.RuleError, match=cause):
        ls.load("glider", rule=text)
    with pytest.raises(ls.LifescopeError, match=cause):
        ls.parse(f"x = 1, y = 1, rule = {text}\no!")


@pytest.mark.parametrize("letter", "DPT")
@pytest.mark.parametrize("rule", [BLINKING, STEADY], ids=str)
@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.tif"])
def test_a_file_saved_at_any_generation_goes_on_the_same(rule, letter, name, tmp_path):
    cells = random_array(6, 70, 9)
    on_map = gridkit.BoundedRectGrid(cells, bounds=(0, 0, 70, 9), crs=4326)
    world = ls.from_grid(on_map, rule=f"{rule}{grid(letter, 70, 9)}")
    for _ in range(3):
        world.save(tmp_path / name)
        again = ls.load(tmp_path / name)
        assert again.rule == world.rule
        follow(again, cells, rule, letter, strides=(1, 2))
        cells = follow(world, cells, rule, letter, strides=(1,))


def test_files_and_rasters_hold_the_picture_and_the_plane_has_nothing_else(tmp_path):
    board = ls.parse("o!", rule="B0/S:T9,9").step()
    plane = ls.parse("o!", rule="B0/S").step()
    board.save(tmp_path / "a.rle")
    assert (board.population, plane.population) == (81 - 9, 9)
    assert (tmp_path / "a.rle").read_text().endswith("3o$3o$3o!\n")
    assert automaton_of(board).raster(Rect.centred(9, 9), 0).texels.sum() == 9


def test_the_bounds_of_a_large_inverted_board_take_no_copy_of_it(monkeypatch):
    monkeypatch.setattr(algebra, "_PART_CELLS", 1 << 17)
    world = ls.soup(8000, 4000, density=0, rule="AntiLife", engine="numpy")
    assert world.bounds is None
    world[100, 7000] = world[3000, 13] = 1
    tracemalloc.start()
    try:
        assert world.bounds == Rect.between(13, 100, 7001, 3001).moved(-4000, -2000)
        assert tracemalloc.get_traced_memory()[1] < 8000 * 4000 // 8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("rule", "identity"),
    [
        ("B0/S:T5,4", Identity("oscillator", 2, (0, 0), None, 0)),
        ("B0/S:D5,4", Identity("oscillator", 2, (0, 0), None, 0)),
        ("B0/S8:T5,4", Identity("still life", 1, (0, 0), None, 1)),
        ("B0/S35:D2,2", Identity("still life", 1, (0, 0), None, 1)),
    ],
)
def test_an_empty_board_does_not_die(rule, identity):
    assert ls.soup(density=0, rule=rule).identify() == identity


@pytest.mark.parametrize("letter", "DPK")
def test_identify_finds_the_cycle_of_the_true_cells(letter):
    periods = set()
    for seed in range(60):
        draw = random.Random(seed)
        birth = frozenset({0, *draw.sample(range(1, 9), 2)})
        rule = Rule(birth, frozenset(draw.sample(range(9), draw.choice([3, 8]))))
        past = [random_array(seed, 4, 3)]
        found = ls.from_array(past[0], rule=f"{rule}{grid(letter, 4, 3)}").identify()
        for generation in range(2 * found.settles_at + 4 * found.period + 8):
            past.append(naive_step(past[-1], rule, letter, generation))
        keys = [cells.tobytes() for cells in past]
        cycles = itertools.product(range(1, found.period + 1), range(found.settles_at + 1))
        first = next(one for one in cycles if keys[one[1] : -one[0]] == keys[sum(one) :])
        assert first == (found.period, found.settles_at), rule
        assert found.kind == ("still life" if found.period == 1 else "oscillator")
        periods.add((found.period, 8 in rule.survival))
    assert {(1, False), (2, False), (1, True)} <= periods


def test_a_glider_of_dead_cells_is_a_spaceship():
    cells = np.pad(ls.load("glider").to_array(), 4)
    found = ls.from_array(1 - cells, rule="AntiLife", edges="wrap").identify()
    assert found == Identity("spaceship", 4, (1, 1), "xq4_153", 0)


@pytest.mark.parametrize("rule", ["B017/S1", "B0123478/S01234678"])
def test_a_vast_board_needs_no_memory_for_its_background(rule):
    side = 10**5
    world = ls.parse("b2o$2o$bo!", rule=f"{rule}:T{side},{side}", memory="50MB").step(7)
    plane = ls.parse("b2o$2o$bo!", rule=rule).step(7)
    assert world.population == side * side - plane.population
    assert world.bounds == Rect.centred(side, side)
    assert world[Rect(-20, -20, 40, 40)].sum() == 40 * 40 - plane.population
    assert world.identify(2) == Identity("unknown")
    with pytest.raises(ls.LimitError, match="board needs"):
        world.rule = "Life"
    world.rule = "B01/S8"
    assert world.population == side * side - plane.population
    world[:, :] = 1
    world[0, :] = world[:, -1] = 0
    assert world.bounds == Rect(-side // 2, 1 - side // 2, side - 1, side - 1)
