"""Worlds that are shown side by side share one view and one clock."""

import numpy as np
import pytest
from helpers.reference import state_of

import lifescope as ls
from lifescope.viewer.view.tiling import pane_rects


def generations(driver):
    return [document.report.generation for document in driver.workspace.layout.panes]


@pytest.fixture
def pair(drive):
    """Two worlds side by side, of which one steps far more slowly than the other."""
    worlds = [ls.load("glider"), ls.soup(512, seed=1, rule="HighLife", engine="numpy")]
    return drive(worlds, side_by_side=True)


def test_side_by_side_every_frame_shows_one_generation(pair):
    workspace, seen = pair.workspace, set()
    workspace.player.set_speed(float("inf"))
    pair.tap("Enter")
    while len(seen) < 12:
        workspace.player.tick(pair.now)
        workspace.prepare_frame(pair.now)
        seen.add(tuple(generations(pair)))
    pair.press("Enter")
    assert all(first == second for first, second in [*seen, generations(pair)])
    expected = ls.soup(512, seed=1, rule="HighLife").step(generations(pair)[0])
    assert np.array_equal(workspace.tabs.open[1].content.world, expected)


def test_side_by_side_every_move_in_time_moves_all(pair):
    for keys, generation in [("Space Space Tab", 3), ("B", 2), ("Ctrl+Z", 3), ("R", 0), ("B", 0)]:
        pair.press(*keys.split())
        assert generations(pair) == [generation] * 2
    pair.go_to(40)
    pair.go_to("-15")
    assert generations(pair) == [25, 25]
    pair.workspace.player.scrub(33, begins=True)
    pair.wait(0)
    assert generations(pair) == [33, 33]


def test_side_by_side_there_is_one_view_and_each_tab_gets_its_own_back(drive):
    driver = drive([ls.load("glider"), ls.load("block")])
    driver.press("PageDown", "2")
    driver.wait(1)
    driver.press("PageUp", "S", "8")
    driver.wait(1)
    documents = driver.workspace.tabs.open
    assert documents[0].camera is documents[1].camera
    driver.press("S")
    assert [document.camera.view.scale for document in documents] == [8, 2]


def test_comparing_the_effect_of_one_cell(drive):
    driver = drive(ls.load("r-pentomino"))
    driver.go_to(10)
    driver.press("Ctrl+D", "S")
    driver.drag((0, 3))
    driver.go_to(90)
    changed = ls.load("r-pentomino").step(10)
    changed[3, 0] ^= 1
    assert [state_of(one.content.world) for one in driver.workspace.tabs.open] == [
        state_of(ls.load("r-pentomino").step(90)),
        state_of(changed.step(80)),
    ]
    driver.press("R", "B")
    assert generations(driver) == [10, 10]


def test_worlds_at_different_generations_stay_as_far_apart_until_a_reset(drive):
    driver = drive([ls.load("glider"), ls.load("acorn")])
    driver.press("Space", "Space", "S", "Space")
    assert generations(driver) == [3, 1]
    driver.press("R", "Space")
    assert generations(driver) == [1, 1]


def test_undo_and_redo_past_the_start_of_a_copy_bring_both_back(drive):
    driver = drive(ls.load("acorn"))
    driver.go_to(30)
    driver.press("Ctrl+D", "S")
    driver.go_to(100)
    driver.press("PageDown", "Ctrl+Z", "Ctrl+Z")
    assert generations(driver) == [0, 30]
    driver.press("Ctrl+Y", "Ctrl+Y")
    assert generations(driver) == [100, 100]
    driver.go_to(0)
    driver.press("Ctrl+Z")
    assert generations(driver) == [100, 100]


def test_side_by_side_a_long_jump_finds_hashlife(drive):
    driver = drive([ls.load("gosper-glider-gun"), ls.load("glider")], side_by_side=True)
    driver.go_to("2^40")
    assert generations(driver) == [2**40] * 2


def test_when_one_world_fails_the_others_stop_with_it(drive):
    grower = ls.parse("3o$o!", rule="B12/S012345678", memory="100kB", engine="numpy")
    driver = drive([ls.load("glider"), grower], side_by_side=True)
    driver.go_to(10**6)
    assert driver.workspace.notices.failure.startswith("pattern: ")
    assert generations(driver) == [grower.generation] * 2 and grower.generation > 0


def test_at_most_nine_stand_side_by_side(drive):
    driver = drive([ls.load("glider") for _ in range(11)], side_by_side=True)
    tabs = driver.workspace.tabs
    driver.press("Space", "PageUp")
    assert list(driver.workspace.layout.panes) == tabs.open[2:]
    assert [one.latest.generation for one in tabs.open] == [1] * 9 + [0] * 2
    driver.press(*["W"] * 10)
    assert len(tabs.open) == 1 and not driver.workspace.layout.is_side_by_side


@pytest.mark.parametrize("count", range(2, 10))
@pytest.mark.parametrize("size", [(1280, 590), (560, 250), (700, 1200)])
def test_panes_are_of_one_size_and_apart_within_the_window(count, size):
    panes = pane_rects(count, *size, gap=6, caption=26)
    assert len(panes) == count and len({pane[2:] for pane in panes}) == 1
    assert all(ls.Rect(0, 26, size[0], size[1] - 26).contains(pane) for pane in panes)
    assert sum(bool(one.overlap(other)) for one in panes for other in panes) == count
