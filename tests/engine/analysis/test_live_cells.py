"""In History, Super and Investigator rules, identify, census and following use the live cells."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from fractions import Fraction

import numpy as np
import pytest
from helpers import reference
from helpers.desktop import eventually
from PIL import Image

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.analysis import has_census
from lifescope.engine.analysis.census import live_pattern
from lifescope.engine.world import World, automaton_of

GLIDER = dict.fromkeys([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)], 1)
WALL = 6
HARMLESS_STATES = {
    "History": range(WALL),
    "Super": [state for state in range(26) if state != WALL],
    "Investigator": range(2),
}
FAMILIES_AND_BASES = [
    *((family, base) for family in HARMLESS_STATES for base in ("B3/S23", "B2/S34H", "B2/S13V")),
    ("History", "B3/S2-i34q"),
    ("Super", "B0123478/S01234678"),
    ("Investigator", "B0123478/S01234678"),
]


def marked_soup(family, rule):
    states = np.random.default_rng(1).choice(HARMLESS_STATES[family], (12, 12))
    return reference.world_of(reference.from_array(states, -6, -6), rule, engine="numpy")


@pytest.mark.parametrize(("family", "base"), FAMILIES_AND_BASES)
@pytest.mark.parametrize("grid", ["", ":P14,14", ":T14,14"])
def test_the_odd_states_run_as_the_two_state_rule_does(family, base, grid):
    world = marked_soup(family, base + family + grid)
    automaton = automaton_of(world)
    live = World(
        live_pattern(automaton.snapshot(), automaton.budget), "", "numpy", automaton.budget
    )
    for _ in range(8):
        odd = {cell: 1 for cell, state in reference.cells_of(world).items() if state % 2}
        assert odd == reference.cells_of(live)
        world.step(), live.step()


@pytest.mark.parametrize("family", HARMLESS_STATES)
def test_a_marked_soup_has_the_identity_and_the_census_of_its_live_cells(family):
    world = marked_soup(family, f"B2/S34H{family}")
    before = reference.cells_of(world)
    plain = reference.world_of({cell: 1 for cell in before if before[cell] % 2}, "B2/S34H")
    assert asdict(world.identify()) == asdict(plain.identify())
    assert world.census() == plain.census() != {}
    assert reference.cells_of(world) == before


@pytest.mark.parametrize("family", HARMLESS_STATES)
def test_the_commands_name_a_glider(family, capsys):
    assert execute(["identify", "glider", "--rule", f"Life{family}"]) == 0
    assert capsys.readouterr().out.startswith("spaceship · period 4 · moves (1, 1) · xq4_153")
    assert execute(["census", "glider", "--rule", f"Life{family}", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"generation": 0, "objects": {"xq4_153": 1}}


def test_a_gun_is_a_gun_and_a_pattern_that_leaves_only_a_trail_dies():
    assert ls.load("gosper-glider-gun", rule="LifeHistory").identify(600).kind == "gun"
    assert ls.load("diehard", rule="LifeHistory").identify() == ls.Identity("dies", settles_at=130)


@pytest.mark.parametrize(
    ("rule", "state", "cause"),
    [
        ("LifeHistory", WALL, "walls"),
        ("LifeSuper", WALL, "walls"),
        ("LifeInvestigator", 3, "states above 1"),
    ],
)
def test_a_glider_that_flies_into_a_wall_is_no_spaceship(rule, state, cause):
    world = reference.world_of(GLIDER | {(x, 10): state for x in range(20)}, rule)
    with pytest.raises(ls.RuleError, match=cause):
        world.census()
    found = world.identify()
    assert (found.kind, found.apgcode) == ("still life", None)
    assert reference.cells_of(world.step(found.settles_at)) == reference.cells_of(world.step(50))


@pytest.mark.parametrize("rule", ["LifeHistory", "LifeSuper"])
def test_a_wall_counts_only_if_a_live_cell_ever_comes_next_to_it(rule):
    path = set()
    glider = reference.world_of(GLIDER, "Life")
    for _ in range(200):
        path |= reference.cells_of(glider.step()).keys()
    for wall in [(x, 30) for x in range(24, 37)] + [(-5, -5)]:
        is_touched = any(max(abs(x - wall[0]), abs(y - wall[1])) <= 1 for x, y in path)
        found = reference.world_of(GLIDER | {wall: WALL}, rule).identify(200)
        assert (found.apgcode == "xq4_153") == (not is_touched), wall
    blinker = dict.fromkeys([(0, 0), (1, 0), (2, 0)], 1)
    assert reference.world_of(blinker | {(1, 3): WALL}, f"{rule}:T20,20").census() == {"xp2_7": 1}
    with pytest.raises(ls.RuleError, match="walls"):
        reference.world_of(blinker | {(1, 2): WALL}, rule).census()


def test_ships_are_not_called_ash_while_a_wall_waits_for_one():
    cells = (
        GLIDER | {(-x - 9, -y): 1 for x, y in GLIDER} | {(x, 900): WALL for x in range(890, 910)}
    )
    assert reference.world_of(cells, "LifeHistory").identify(200).kind == "unknown"


def test_the_window_identifies_counts_and_follows_a_glider_that_has_a_trail(drive):
    driver = drive(reference.world_of(GLIDER, "LifeHistory").step(40))
    document = driver.workspace.active
    assert has_census(document.report.rule)
    for key, study in ("F6", document.analysis.identity), ("F7", document.analysis.census):
        driver.press(key)
        eventually(lambda study=study: driver.wait(0) or not study.is_busy)
        assert study.answer.objects == {"xq4_153": 1}
    driver.select(-1, -1, 14, 14)
    driver.press("Shift+T")
    driver.go_to(140)
    view = driver.workspace.camera.view
    assert (view.x, view.y) == (Fraction(73, 2), Fraction(73, 2))


@pytest.mark.parametrize("grid", ["T40+7,30", "T40,30-7", "T0,30"])
def test_the_view_follows_a_ship_across_a_shifted_seam(drive, grid):
    driver = drive(reference.world_of(GLIDER, f"B3/S23:{grid}"))
    driver.select(-1, -1, 3, 3)
    driver.press("Shift+T")
    driver.go_to(100)
    view, ship = driver.workspace.camera.view, driver.world.bounds
    assert (view.x, view.y) == (ship.x + Fraction(3, 2), ship.y + Fraction(3, 2))


def test_the_window_says_that_a_selected_wall_keeps_it_from_following(drive):
    driver = drive(reference.world_of(GLIDER | {(6, 7): WALL}, "LifeHistory"))
    driver.select(-1, -1, 8, 8)
    driver.press("Shift+T")
    assert driver.workspace.camera.ship_track is None
    assert "walls (state 6)" in driver.workspace.notices.failure


def test_a_film_follows_the_ship_and_not_its_trail():
    options = {"frames": 3, "every": 40, "follow": True, "cell_size": 1, "pixels": (9, 9)}
    films = [
        ls.render(
            reference.world_of(GLIDER, rule), colors=["white", "black", *["white"] * 5], **options
        )
        for rule in ("Life", "LifeHistory")
    ]
    assert np.array_equal(*films) and (films[0][..., 0] < 99).sum() == 15


def test_a_film_does_not_loop_while_a_trail_grows(tmp_path):
    ls.render(reference.world_of(GLIDER, "LifeHistory"), tmp_path / "a.gif", pixels=(64, 64))
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 4


def test_a_search_finds_what_it_does_in_the_two_state_rule():
    with ThreadPoolExecutor(1) as thread:
        plain, marked = (
            ls.search(5, "k_", rule, executor=thread) for rule in ("Life", "LifeSuper")
        )
    assert (marked.objects, marked.names) == (plain.objects, plain.names)
