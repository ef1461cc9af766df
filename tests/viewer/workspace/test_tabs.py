"""Several worlds in one window: opening, closing and reopening tabs, and their shared memory."""

import os
import threading

import pytest
from helpers.desktop import eventually
from helpers.reference import state_of

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.hosts.notebook import NotebookCell
from lifescope.viewer.workspace import status_text


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "line.rle").write_text("10o!")
    return path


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
    "a file": lambda driver, path: driver.workspace.opener.open([path]),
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
    if edits != "none":
        driver.workspace.editor.press((9, 9), Tool.DRAW)
    if edits == "done":
        driver.wait(0)
    OPENINGS[what](driver, path)
    if edits == "still waiting" and what != "a soup":  # A new soup waits for the worker first.
        eventually(lambda: driver.workspace.services.mailbox.has_mail)
        driver.workspace.deliver_results()  # The new world is ready before the edit is made.
    release.set()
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


def test_hints_name_only_keys_that_the_host_receives():
    assert NotebookCell.conventions.hints(["Ctrl+W", "W", "Ctrl+D"]) == ["W", "Ctrl+D"]


@pytest.mark.parametrize("worlds", [[], ["glider"], [ls.load("glider")] * 2, "glider"])
def test_show_refuses_what_cannot_be_tabs(worlds):
    with pytest.raises(ls.OptionError):
        ls.show(worlds)
