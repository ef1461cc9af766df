"""Several worlds in one window: tabs, and side by side."""

import os
import threading

import numpy as np
import pytest
from helpers.desktop import eventually
from helpers.reference import state_of

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.hosts.notebook import Cell
from lifescope.viewer.view.tiling import tiles
from lifescope.viewer.workspace import status_text


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "line.rle").write_text("10o!")
    return path


def generations(driver):
    return [document.report.generation for document in driver.workspace.layout.panes]


def test_each_tab_has_its_own_time_view_and_undo(drive):
    driver = drive([glider := ls.load("glider"), block := ls.load("block")])
    driver.press("Space", "Space", "8")
    driver.wait(1)
    driver.press("PageDown")
    driver.drag((9, 9))
    assert status_text.title(driver.workspace.report) == "block* · generation 0 · lifescope"
    assert driver.workspace.camera.view.scale != 8
    driver.press("Ctrl+Shift+Tab", "Ctrl+Z")
    assert driver.workspace.camera.view.scale == 8
    assert (glider.generation, block.population, driver.tabs) == (1, 5, ["glider", "block*"])


OPENINGS = {
    "a file": lambda driver, path: driver.open(path),
    "the library": lambda driver, _: driver.workspace.opener.open_built_in("acorn"),
    "a soup": lambda driver, _: driver.tap("N"),
    "a new world": lambda driver, _: driver.tap("Ctrl+N"),
    "the clipboard": lambda driver, _: driver.tap("Ctrl+Shift+O"),
}


@pytest.mark.parametrize("edits", ["none", "done", "still waiting"])
@pytest.mark.parametrize("what", OPENINGS)
def test_opening_replaces_only_a_tab_with_no_edits(drive, path, what, edits):
    driver = drive(world := ls.load("glider", size=30))
    driver.clipboard.text, release = "3o!", threading.Event()
    driver.press("Space")
    if edits == "still waiting":
        driver.workspace.active.worker.submit(lambda _: release.wait(30))
        threading.Timer(0.05, release.set).start()
    if edits != "none":
        driver.workspace.editor.press((9, 9), Tool.DRAW)
    if edits == "done":
        driver.wait(0)
    OPENINGS[what](driver, path)
    driver.wait(0)
    assert driver.tabs[:-1] == ["glider*"] * (edits != "none") and not driver.dialog
    assert driver.world is not world and (world.generation, world.population) == (
        1,
        5 + (edits != "none"),
    )


def test_an_opened_file_starts_paused_with_the_pan_tool(drive, path):
    driver = drive(ls.load("glider"))
    driver.press("F2", "Enter")
    driver.open(path, path)
    assert driver.tabs == ["line.rle", "line.rle"]
    assert driver.workspace.editor.tool is Tool.PAN and not driver.workspace.player.running


@pytest.mark.parametrize("how", ["Ctrl+W", "W", "Ctrl+N"])
def test_a_tab_that_has_gone_comes_back_with_its_generation_view_and_undo(drive, how):
    driver = drive(world := ls.load("glider"))
    driver.press("Space", "Space", "4")
    driver.wait(1)
    view = driver.workspace.camera.view
    driver.press(how)
    assert driver.tabs == ["untitled"] and driver.world.population == 0 and world.generation == 2
    driver.press("Shift+W")
    assert driver.world is world and driver.tabs == ["glider"]
    assert driver.workspace.camera.view == view
    driver.press("Ctrl+Z")
    assert world.generation == 1


def test_even_discarded_edits_come_back_and_are_asked_about_again(drive):
    driver = drive([ls.load(name) for name in ("glider", "block", "acorn")])
    driver.press("PageDown")
    driver.drag((9, 9))
    driver.press("W")
    driver.answer("Discard")
    assert driver.tabs == ["glider", "acorn"]
    driver.press("Ctrl+Shift+T", "PageUp", "Ctrl+Q")
    assert driver.tabs == ["glider", "block*", "acorn"] and "block" in driver.dialog.text


def test_quitting_asks_of_every_tab_and_cancelling_gives_up_nothing(drive):
    driver = drive([ls.load("glider"), ls.load("block")])
    for _ in range(2):
        driver.drag((9, 9))
        driver.press("PageDown")
    for _ in range(2):
        driver.press("Ctrl+Q")
        assert "glider" in driver.dialog.text
        driver.answer("Discard")
        assert driver.workspace.report.name == "block" and not driver.has_quit
    driver.answer("Discard")
    assert driver.has_quit


def test_quitting_asks_of_a_scripts_world_too_and_hands_it_back_as_it_is(drive, path):
    driver = drive(world := ls.load("glider"), from_script=[world])
    driver.drag((9, 9))
    driver.open(path)
    driver.drag((9, 9))
    driver.press("Ctrl+Q")
    for name in ("glider", "line.rle"):
        assert name in driver.dialog.text
        driver.answer("Discard")
    assert driver.has_quit and world.population == 6


def test_a_duplicate_is_independent_and_as_unsaved_as_its_original(drive):
    driver = drive(original := ls.load("glider"))
    driver.drag((9, 9))
    driver.press("Space", "Ctrl+D")
    assert driver.tabs == ["glider*", "glider copy*"]
    assert state_of(driver.world) == state_of(original)
    driver.press("Space")
    assert original.generation == 1
    driver.press("Ctrl+D")
    assert driver.tabs[-1] == "glider copy 2*"


@pytest.mark.parametrize("key", ["Delete", "Space", "Ctrl+F"])
def test_a_key_pressed_while_a_file_loads_never_reaches_the_new_world(drive, tmp_path, key):
    os.mkfifo(slow := tmp_path / "slow.rle")
    driver = drive(ls.load("glider"))
    driver.press("Ctrl+A")
    driver.workspace.opener.open([slow])
    driver.tap(key)
    slow.write_text("3o$3o$3o!")
    driver.wait(0)
    assert state_of(driver.world) == state_of(ls.parse("3o$3o$3o!"))


def test_a_slow_file_says_so_and_can_be_cancelled(drive, tmp_path):
    os.mkfifo(slow := tmp_path / "slow.rle")
    driver = drive(ls.load("glider"))
    driver.workspace.opener.open([slow])
    eventually(lambda: driver.workspace.loader.progress == "Opening slow.rle… Esc cancels")
    driver.press("Esc", "Ctrl+T")
    slow.write_text("3o!")
    eventually(lambda: driver.workspace.services.mailbox.has_mail)
    driver.wait(0)
    assert driver.tabs == ["glider", "untitled"]


def test_a_hidden_tab_does_no_work_and_takes_it_up_again(drive):
    driver = drive([soup := ls.soup(256, seed=1, rule="B34/S34"), ls.load("block")])
    driver.workspace.player.go_to(2**60)
    eventually(lambda: soup.generation > 10)
    driver.press("PageDown")
    stopped_at = soup.generation
    driver.wait(2)
    assert soup.generation == stopped_at
    driver.tap("PageUp")
    eventually(lambda: soup.generation > stopped_at)


def test_tabs_share_one_memory_budget(drive):
    driver = drive(ls.soup(4096, seed=1, memory="10MB"))
    driver.press("Ctrl+D")
    assert "close other tabs" in driver.workspace.notices.failure and len(driver.tabs) == 1
    # A tab that is replaced makes way, and is then too large to keep for reopening.
    driver.press("N")
    assert driver.world.soup.seed != 1 and not driver.workspace.tabs.closed


def test_a_growing_world_stops_at_what_the_others_leave(drive):
    def reach_beside(others):
        grower = ls.parse("3o$o!", rule="B12/S012345678", memory="600kB", engine="numpy")
        driver = drive([grower, *others])
        driver.go_to(10**6)
        assert "close other tabs" in driver.workspace.notices.failure
        return grower.generation

    assert 0 < reach_beside([ls.soup(1024, seed=1, memory="600kB")]) < 0.8 * reach_beside([])


def test_a_hidden_tab_gives_up_its_memo(drive):
    world = ls.load("rabbits", engine="hashlife", memory="20MB").step(2**16)
    before, driver = automaton_of(world).nbytes, drive([world, ls.load("block", memory="20MB")])
    driver.press("PageDown")
    assert automaton_of(world).nbytes < before / 10 and world.generation == 2**16


@pytest.fixture
def pair(drive):
    """One that steps far more slowly than the other."""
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
    panes = tiles(count, *size, gap=6, caption=26)
    assert len(panes) == count and len({pane[2:] for pane in panes}) == 1
    assert all(ls.Rect(0, 26, size[0], size[1] - 26).contains(pane) for pane in panes)
    assert sum(bool(one.overlap(other)) for one in panes for other in panes) == count


def test_hints_name_only_keys_that_the_host_receives():
    assert Cell.conventions.hints(["Ctrl+W", "W", "Ctrl+D"]) == ["W", "Ctrl+D"]


@pytest.mark.parametrize("worlds", [[], ["glider"], [ls.load("glider")] * 2, "glider"])
def test_show_refuses_what_cannot_be_tabs(worlds):
    with pytest.raises(ls.OptionError):
        ls.show(worlds)
