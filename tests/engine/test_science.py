"""What a script asks of a world: counts, frames, rectangles, rules and comparisons."""

import inspect
import tomllib

import numpy as np
import pytest
from helpers import reference
from helpers.paths import ROOT
from helpers.reference import cells_of, random_cells, world_of

import lifescope as ls


@pytest.mark.parametrize("make", [ls.load, ls.parse, ls.soup, ls.from_array, ls.from_grid])
def test_help_shows_every_option_by_name(make):
    assert {"rule", "edges", "engine", "memory"} <= inspect.signature(make).parameters.keys()
    assert "numpy._typing" not in str(inspect.signature(make))


def test_a_generator_seeds_a_series_of_soups_that_can_each_be_made_again():
    random = np.random.default_rng(7)
    first, second = (ls.soup(32, seed=random) for _ in range(2))
    assert not np.array_equal(first, second)
    assert np.array_equal(first, ls.soup(32, seed=np.random.default_rng(7)))
    assert np.array_equal(second, ls.soup(32, seed=second.soup.seed))


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert ls.__version__ == project["project"]["version"]


@pytest.mark.parametrize("edges", ["wrap", "dead"])
@pytest.mark.parametrize("width", [1, 2, 67])
def test_every_elementary_rule_follows_its_number(edges, width):
    first = np.random.default_rng(width).integers(0, 2, width)
    for number in range(256):
        rows = ls.elementary(number, first, 5, edges=edges)
        padded = np.pad(rows[:-1], [(0, 0), (1, 1)], "wrap" if edges == "wrap" else "constant")
        spelled = 4 * padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
        assert rows.shape == (6, width) and np.array_equal(rows[0], first)
        assert np.array_equal(rows[1:], (number >> spelled) & 1)


def test_rule_30_has_its_known_middle_column():
    rows = ls.elementary(30, np.arange(41) == 20, 15)
    assert "".join(map(str, rows[:, 20])) == "1101110011000101"


@pytest.mark.parametrize("grid", ["", ":T31,20", ":P0,20"])
def test_a_rect_indexes_any_world_by_x_and_y(grid):
    cells = random_cells(1, -9, -4, 12, 7)
    world = world_of(cells, f"B3/S23{grid}")
    assert world.shape == world.to_array().shape
    assert reference.from_array(world[world.bounds], -9, -4) == cells
    world[world.bounds] = 0
    world[ls.Rect(-15, 8, 3, 2)] = [[1, 0, 0], [0, 0, 1]]
    assert cells_of(world) == {(-15, 8): 1, (-13, 9): 1}


def test_a_rect_must_lie_on_the_board():
    with pytest.raises(IndexError, match=r"keep within \(-4, -4, 8, 8\)"):
        ls.soup(8)[ls.Rect(0, 0, 8, 8)]


def test_an_empty_plane_has_no_rows_or_columns():
    world = ls.parse("o!").step()
    assert world.shape == world[world.bounds].shape == (0, 0)


def test_worlds_are_equal_by_rule_grid_generation_and_cells(plane_engine):
    world = ls.load("acorn", engine=plane_engine).step(40)
    cells = cells_of(world)
    assert world == world_of(cells, generation=40) == world.copy()
    assert world != world_of(cells, generation=41)
    assert world != world_of(cells, "HighLife", 40)
    assert world != world_of(cells, "B3/S23:T99,99", 40)
    assert world != world_of(cells | {(500, 0): 1}, generation=40)
    assert world != world_of({(x + 1, y): 1 for x, y in cells}, generation=40)
    assert world != "acorn"
    with pytest.raises(TypeError, match="unhashable"):
        hash(world)


def test_a_new_rule_takes_over_the_cells_the_grid_and_the_generation(board_engine):
    world = ls.soup(40, 30, seed=1, engine=board_engine).step(3)
    cells = cells_of(world)
    world.rule = "HighLife"
    high_life = reference.Rule(frozenset({3, 6}), frozenset({2, 3}))
    assert (world.rule, world.generation, world.engine) == ("B36/S23:T40,30", 3, board_engine)
    assert cells_of(world.step(5)) == reference.step(cells, high_life, 5, (40, 30), wrap=True)


def test_a_new_rule_keeps_the_true_cells_with_b0_or_without():
    world = ls.soup(20, seed=1).step()
    for rule in ("AntiLife", "B013/S2", "Life"):
        before = world.to_array()
        world.rule = rule
        assert np.array_equal(world, before)
        world.step(2)


def test_a_rule_that_is_refused_changes_nothing():
    world = ls.from_array([[2, 1]], rule="/2/3")
    before = world.copy()
    for rule in ("B9/S", "/2/3:T1,1"):
        with pytest.raises(ValueError):
            world.rule = rule
    assert world == before


def test_a_rule_that_on_step_sets_is_part_of_the_windows_past(drive):
    def switch(world):
        if world.generation == 3:
            world.rule = "AntiLife"

    expected = ls.soup(20, seed=1).step(3)
    switch(expected)
    driver = drive(ls.soup(20, seed=1), on_step=switch)
    driver.press(*["Space"] * 6)
    timeline = driver.workspace.active.live.timeline
    timeline.seek(1, lambda: False)
    assert driver.world == ls.soup(20, seed=1).step(1)
    timeline.seek(5, lambda: False)
    assert driver.world == expected.step(2)
