"""The census: what patterns settle into, on the plane and on other grids."""

import html
import itertools
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import reference
from helpers.paths import CASES

import lifescope as ls
from lifescope import Rect
from lifescope.cli import execute
from lifescope.engine.analysis import Stopped, name_of, objects_of, take_census
from lifescope.engine.analysis.names import NAMES
from lifescope.engine.analysis.points import to_states
from lifescope.engine.analysis.populations import irregular_code
from lifescope.engine.formats import library
from lifescope.engine.rules import LIFE
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of

CENSUS_CASES = json.loads((CASES / "census.json").read_text())
GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]])


def census(world, **options):
    automaton = automaton_of(world)
    return take_census(automaton.snapshot(), automaton.budget, **options)


def by_name(objects):
    return {name_of(code): count for code, count in objects.items()}


def test_the_published_methuselahs():
    world = ls.load("r-pentomino")
    found = census(world)
    assert (found.generation, world.generation) == (1103, 0)
    assert by_name(found.objects) == {
        "block": 8,
        "glider": 6,
        "beehive": 4,
        "blinker": 4,
        "boat": 1,
        "loaf": 1,
        "ship": 1,
    }
    found = census(ls.load("acorn"))
    assert found.generation == 5206
    assert by_name(found.objects) == {
        "glider": 13,
        "blinker": 41,
        "block": 34,
        "beehive": 30,
        "boat": 8,
        "loaf": 5,
        "ship": 3,
        "barge": 2,
        "pond": 2,
        "mango": 1,
    }
    assert census(ls.load("soup:k_lifescope734438")).generation == 21_457
    assert ls.load("diehard").census() == Counter()


def test_a_published_soup_with_a_long_period():
    assert ls.load("soup:n_GcpqZ62YqD3310086454").census() == {
        "xp46_033y133zzzckgsxsgkczz0cc": 1,
        "xp2_7": 1,
        "xs6_696": 1,
    }


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        ("gosper-glider-gun", "yl30_1_5_74055a5f5e513fd2e62fb8d6117d3f03"),
        ("block-laying-switch-engine", "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"),
        ("soup:k_lifescope229712", "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"),
        ("soup:k_lifescope586302", "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326"),
    ],
)
def test_steady_growth_has_its_published_code(pattern, code):
    found = census(ls.load(pattern))
    assert found.objects[code] == 1 and not found.is_settled


@pytest.mark.parametrize("symmetry", CENSUS_CASES)
def test_soups_leave_what_apgsearch_finds(symmetry, every=12):
    for soup, objects in list(CENSUS_CASES[symmetry].items())[::every]:
        assert ls.load(f"soup:{symmetry}/{soup}").census() == objects, soup


@pytest.mark.parametrize("soup", ["k_lifescope7318", "k_lifescope50078"])
def test_a_steady_population_is_not_taken_for_the_end(soup):
    world = ls.load(f"soup:{soup}")
    found = census(world)
    assert found.objects == world.copy().step(30_000).census()
    populations = world.populations(found.generation + 600)
    assert len(set(populations[found.generation :: 12])) == 1


@pytest.mark.parametrize(
    "rule",
    [
        "B36/S23",
        "B3678/S34678",
        "B3/S2-i34q",
        "B368/S245",
        "B2/S34H",
        "B3/S013V",
        "table",
    ],
)
def test_the_objects_put_back_together_run_as_the_ash_does(rule):
    if rule == "table":
        # Life, but for a birth that it has in one direction only.
        def lopsided(cell, around):
            is_odd_one = around == (1, 1, 1, 0, 0, 0, 0, 0) and not cell
            return int((sum(around) == 3 or (cell and sum(around) == 2)) and not is_odd_one)

        rule = ls.make_rule(lopsided, states=2)
    settled = 0
    for seed in range(4):
        world = ls.soup(20, seed=seed, rule=rule, edges="open")
        found = census(world, limit=2000)
        if not found.is_settled or not found.objects:
            continue
        settled += 1
        world.step(found.generation)
        time = found.generation - found.ash_generation
        alone = []
        for cycle, place in found.ash:
            cells = cycle.at(time) + place
            rect = found.unfolding.rect(cells)
            assert rect in found.places[cycle.code]
            one = ls.parse("o!", rule=rule)
            one[one.bounds] = 0
            one[rect] = to_states(cells)
            if len(alone) < 3:
                assert one.census() == {cycle.code: 1}
            alone.append(one)
        assert len(alone) == found.objects.total()
        for generations in 0, 1, 1, 61:
            cells = [cell for one in alone for cell in reference.cells_of(one.step(generations))]
            assert sorted(cells) == sorted(reference.cells_of(world.step(generations)))
    assert settled


@pytest.mark.parametrize("grid", ["T30,20", "T30+7,20", "T30,20-3", "K30*,20", "K30,20*", "S24"])
def test_an_object_across_a_seam_is_whole(grid):
    for name, corner in ("loaf", (10, -1)), ("toad", (-2, 9)), ("pulsar", (5, -6)):
        cells = ls.load(name).to_array()
        world = ls.soup(density=0, rule=f"B3/S23:{grid}")
        y, x = cells.nonzero()
        x, y = x + corner[0], y + corner[1]
        if grid == "S24":
            is_out = (x < 0) | (y < 0)
            x, y = (
                np.where(x < 0, y, np.where(is_out, -1 - y, x)),
                np.where(x < 0, -1 - x, np.where(is_out, x, y)),
            )
            if name == "pulsar":
                continue  # It would meet itself at the corner.
        else:
            x, y = automaton_of(world).topology.source_of(x, y)
        board = world.to_array()
        board[y, x] = 1
        world[:, :] = board
        found = census(world)
        assert (found.generation, by_name(found.objects)) == (0, {name: 1})


def test_a_torus_may_be_full_of_objects_or_be_needed_by_one():
    blocks = np.tile(np.pad(np.ones((2, 2), int), (0, 1)), (7, 9))
    assert ls.from_array(np.roll(blocks, -1, (0, 1)), edges="wrap").census() == {"xs4_33": 63}
    assert ls.parse("x = 8, y = 1, rule = B3/S23:T8,2\n8o!").census().total() == 1


def test_an_edge_or_a_mask_can_hold_an_object_together():
    cells = np.zeros((12, 20), int)
    cells[:2, 2:6] = [[1, 1, 1, 1], [1, 0, 0, 1]]  # A table, which the plane would not keep.
    cells[:2, 12:17] = [1, 1, 0, 1, 1]
    expected = {"xs6_9f": 1, "xs4_33": 2}
    assert ls.from_array(cells, edges="dead").census() == expected
    mask = np.pad(np.zeros((12, 20), bool), 3, constant_values=True)
    assert ls.from_array(np.pad(cells, 3), mask=mask, edges="wrap").census() == expected


def test_a_ship_on_a_board_counts_only_if_it_never_hits_anything():
    def glider_and_block(grid, x):
        world = ls.soup(density=0, rule=f"B3/S23:{grid}")
        world[Rect(0, 0, 3, 3)] = GLIDER
        world[Rect(x, 0, 2, 2)] = 1
        return world

    for grid, survives in ("T100,100", True), ("T100,101", False), ("P400,400", False):
        world = glider_and_block(grid, 40)
        found = census(world)
        assert ("xq4_153" in found.objects) == survives == (found.generation == 0)
        assert found.objects == world.step(10**6).census()
    assert by_name(glider_and_block("T0,50", -20).census()) == {"glider": 1, "block": 1}
    assert by_name(glider_and_block("K60*,60", 28).census()) == by_name(
        glider_and_block("K60*,60", 28).step(10**4).census()
    )


@pytest.mark.parametrize("grid", ["T40,30", "P40,30", "K40*,30", "C40,30", "S36", "T40+3,30"])
@pytest.mark.parametrize("rule", ["B3/S23", "B2/S34H"])
def test_a_board_settles_when_its_cycle_begins_and_every_cell_is_in_an_object(rule, grid):
    grids = [f"{rule}:{grid}"]
    if rule.endswith("H"):
        grids = [f"{rule}{rows}:{grid}" for rows in ("", "@odd", "@even") if grid[1:] == "40,30"]
        grids = grids * (grid[0] in "TP")
    for text, seed in itertools.product(grids, range(2)):
        world = ls.soup(seed=seed, rule=text)
        found = census(world)
        assert found.is_settled and found.generation == world.identify().settles_at
        rest = world.step(found.generation).to_array()
        top_left = Rect.centred(*rest.shape[::-1])
        for rect in itertools.chain(*found.places.values()):
            x, y, width, height = rect.moved(-top_left.x, -top_left.y)
            rest[max(y, 0) : y + height, max(x, 0) : x + width] = 0
        assert not rest[6:-6, 6:-6].any()


@pytest.mark.parametrize("grid", ["", ":T50,50"])
def test_places_follow_the_objects(grid):
    world = ls.parse(f"x = 3, y = 3, rule = B3/S23{grid}\nbo$2bo$3o!")
    found = census(world)
    for generation in 0, 7, 601:
        world = ls.parse(f"x = 3, y = 3, rule = B3/S23{grid}\nbo$2bo$3o!").step(generation)
        assert found.places_of("xq4_153", generation) == [world.bounds]
    far = 0 if grid else 50 * 2**70
    assert found.places_of("xq4_153", 601 + 200 * 2**70) == [world.bounds.moved(far, far)]


def test_what_never_settles_is_reported_in_bounded_time():
    assert census(ls.soup(16, seed=1, rule="B2/S", edges="open"), limit=2000).objects == {
        "zz_QUADRATIC": 1
    }
    maze = ls.soup(16, seed=1, rule="B3/S12345", edges="open")  # Still inside, but spreading.
    assert census(maze, limit=2000).objects == {"zz_QUADRATIC": 1}
    found = census(ls.soup(64, seed=1, rule="B2/S"), limit=1000)
    assert (found.generation, found.objects) == (1000, {"PATHOLOGICAL": 1})
    assert census(ls.load("acorn"), limit=300).objects == {"PATHOLOGICAL": 1}
    assert census(ls.load("block"), limit=1).objects == {"xs4_33": 1}


@pytest.mark.parametrize(
    ("threshold", "below", "above"),
    [
        (1.15, "PATHOLOGICAL", "zz_REPLICATOR"),
        (1.65, "zz_REPLICATOR", "zz_LINEAR"),
        (2.1, "zz_LINEAR", "zz_EXPLOSIVE"),
        (2.9, "zz_EXPLOSIVE", "zz_QUADRATIC"),
    ],
)
def test_irregular_growth_is_classed_by_apgsearchs_thresholds(threshold, below, above):
    for exponent, code in (threshold - 0.01, below), (threshold + 0.01, above):
        running_totals = (1000 * np.arange(30_000.0) ** exponent).astype(np.int64)
        assert irregular_code(np.diff(running_totals)) == code


def test_a_census_can_be_stopped():
    asked = itertools.count()
    with pytest.raises(Stopped):
        census(ls.load("acorn"), stop=lambda: next(asked) > 3)


def test_a_name_is_kept_in_another_rule_only_by_an_object_that_runs_the_same():
    assert census(ls.load("glider", rule="HighLife")).names == {"xq4_153": "glider"}
    found = census(ls.load("block", rule="B/S23H"))
    assert "xs4_33" in found.objects and not found.names


def test_each_name_is_that_of_a_picture_in_the_lexicon_or_the_library():
    def plain(name):
        return re.sub(r"\W", "", name.lower().replace("eight", "8"))

    pictures = {}
    for page in Path("/usr/share/golly/Help/Lexicon").glob("lex_?.htm"):
        for entry in page.read_text("latin-1").split("<p><a name=")[1:]:
            if picture := re.search(r'lexpatt:">\n(.*?)</a>', entry, re.DOTALL):
                pictures[plain(html.unescape(re.search("<b>(.*?)</b>", entry)[1]))] = picture[1]
    built_in = {plain(name): name for name in library.names()}
    named = {code: name for code, name in NAMES.items() if code.startswith("x")}
    for code, name in named.items():
        worlds = itertools.chain(
            map(ls.parse, filter(None, [pictures.get(plain(name))])),
            map(ls.load, filter(None, [built_in.get(plain(name))])),
        )
        assert any(objects_of(one.to_array(), LIFE) == {code: 1} for one in worlds), name
    assert len(named) > 100


def test_the_command_prints_a_table_or_an_object_or_one_line_of_refusal(capsys):
    assert execute(["census", "b-heptomino"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "settled at generation 148 · 6 objects",
        "3  block   xs4_33",
        "2  glider  xq4_153",
        "1  ship    xs6_356",
    ]
    assert execute(["census", "blinker", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"generation": 0, "objects": {"xp2_7": 1}}
    assert execute(["census", "brain-ship"]) == 1
    assert capsys.readouterr().err.count("\n") == 1


def test_a_gun_that_a_far_ship_may_hit_is_not_named():
    gun = ls.load("gosper-glider-gun")
    assert list(take_census(automaton_of(gun).snapshot(), Budget.of()).names.values())
    gun[-40_000:-39_997, -39_990:-39_987] = ls.load("glider").to_array()
    found = take_census(automaton_of(gun).snapshot(), Budget.of(), limit=2000)
    assert not found.is_settled and not found.names
