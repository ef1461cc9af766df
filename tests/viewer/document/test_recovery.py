"""Unsaved edits outlive the window."""

import errno
import json
import shutil
import signal
import sys

import numpy as np
import pytest
from gridkit import BoundedHexGrid
from helpers import desktop
from helpers.desktop import eventually
from helpers.paths import SAVED
from helpers.reference import from_array, state_of

import lifescope as ls
from lifescope.engine.grid import bits
from lifescope.engine.world import automaton_of
from lifescope.viewer.document import recovery

RELEASED = SAVED / "0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


def files():
    return sorted(recovery.folder().glob("*.npz"))


@pytest.fixture
def launch(drive):
    def launch():
        driver = drive(ls.load("block"))
        driver.workspace.offer_recovery()
        return driver

    return launch


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_next_launch_offers_unsaved_edits_back(screen, how):
    with desktop.viewer(screen, "blinker", "--paused") as viewer:
        viewer.press("space", "space", "space")
        viewer.click(300, 300, button=3)
        drawn = viewer.copied()
        eventually(files)
        assert not recovery.claim_abandoned()
        viewer.process.send_signal(how)
        viewer.assert_ends(143 if how == signal.SIGTERM else -9)
    with desktop.viewer(screen) as viewer:
        viewer.press("Return")
        eventually(lambda: viewer.title == "blinker* · generation 3 · lifescope")
        assert viewer.copied() == drawn
        viewer.press("ctrl+q", "ctrl+d")
        viewer.assert_ends(0)
    assert not list(recovery.folder().iterdir())


def test_a_script_offers_them_too_and_keeps_its_own_world(drive, screen):
    first = drive(ls.load("glider"))
    first.drag((9, 9))
    first.close()
    script = "import lifescope as ls; ls.show(ls.load('block'), paused=True)"
    with desktop.viewer(screen, "-c", script, command=[sys.executable]) as viewer:
        viewer.press("Return")
        eventually(lambda: viewer.title.startswith("glider*"))
        viewer.press("ctrl+Tab")
        eventually(lambda: viewer.title.startswith("block"))


def test_a_drawing_and_a_touch_to_its_ash_both_come_back(drive, launch):
    first, drawn = drive(ls.load("acorn")), []
    for generation in (0, 3000):
        first.go_to(generation)
        first.drag((900, 0))
        drawn.append(state_of(first.world))
    first.close()
    second = launch()
    second.answer()
    restored = {one.latest.name: state_of(one.content.world) for one in second.workspace.tabs.open}
    assert restored == {"acorn at 0": drawn[0], "acorn": drawn[1]}


@pytest.mark.parametrize("undoes", [False, True])
def test_a_full_disk_does_not_cost_the_drawing_that_was_already_kept(drive, monkeypatch, undoes):
    def refuse_the_drawing(file, header, **arrays):
        if json.loads(str(header))["edits"][0]["generation"] == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, header=header, **arrays)

    def generations_kept():
        return {edit.generation for path in files() for edit in recovery.read(path).log.edits}

    driver, savez = drive(ls.load("acorn")), np.savez
    driver.drag((900, 0))
    eventually(files)
    driver.go_to(3000)
    if undoes:
        driver.drag((900, 0))
        eventually(lambda: generations_kept() == {0, 3000})
    monkeypatch.setattr(np, "savez", refuse_the_drawing)
    driver.press("Ctrl+Z") if undoes else driver.drag((900, 0))
    driver.close()
    assert 0 in generations_kept()


class Tensor:
    """As torch's, it converts to an array but has a dtype of its own kind."""

    dtype = object()

    def __array__(self, dtype=None, copy=None):
        return np.eye(9, dtype=np.float32)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ls.load("gosper-glider-gun", engine="hashlife").step(2**90),
        lambda: ls.from_array(Tensor()),
        lambda: ls.from_grid(
            BoundedHexGrid(np.eye(9, dtype=np.int16), shape="pointy", crs=4326), rule="B2/S34"
        ),
    ],
)
def test_a_recovered_world_is_the_one_that_was_edited(drive, launch, make):
    first = drive(old := make())
    first.drag((0, 0), (3, 1))
    first.press("Space", "Space")
    first.set_rule("B024/S35H")
    first.drag((-2, -2))
    first.close()

    second = launch()
    second.answer("Restore")
    new = second.world
    assert second.tabs[-1] == automaton_of(old).name + "*"
    assert all(
        getattr(new, name) == getattr(old, name) for name in ("rule", "generation", "bounds")
    )
    assert np.array_equal(new[-4:4, -4:4], old[-4:4, -4:4]) and new.population == old.population
    if automaton_of(old).georeference:
        ours, theirs = new.to_grid(), old.to_grid()
        assert (ours.crs, ours.bounds, ours.dtype) == (theirs.crs, theirs.bounds, theirs.dtype)


def test_a_thin_board_is_kept_as_its_bits(drive, launch):
    first = drive(old := ls.soup(10**6, 1, seed=1))
    first.drag((0, 0))
    first.close()
    assert files()[0].stat().st_size < 200_000
    second = launch()
    second.answer()
    assert np.array_equal(second.world, old)


def test_every_tab_comes_back_and_knows_its_file(drive, launch, tmp_path):
    (path := tmp_path / "a.rle").write_text("3o!")
    first = drive([ls.load(path), ls.load("glider"), ls.load("acorn")])
    for _ in range(2):
        first.drag((9, 9))
        first.press("Space", "PageDown")
    first.close()
    second = launch()
    assert "a.rle" in second.dialog.text and "glider" in second.dialog.text
    second.answer()
    assert sorted(second.tabs) == ["a.rle*", "glider*"]
    second.press(*["PageDown"] * (second.tabs[0] == "a.rle*"), "Ctrl+S")
    assert not second.dialog and ls.load(path).population == 4
    second.close()
    assert [recovery.name_in(file) for file in files()] == ["glider"]


def test_two_windows_keep_each_others_recovery_files(drive, launch):
    crashed, working = drive(ls.load("acorn")), drive(ls.load("glider"))
    for driver in (crashed, working):
        driver.drag((9, 9))
    crashed.close()
    eventually(lambda: len(files()) == 2)
    first, second = launch(), launch()
    assert "glider" not in first.dialog.text and not second.dialog
    second.press("Ctrl+Q")
    second.close()
    first.answer("Discard")
    assert [recovery.name_in(file) for file in files()] == ["glider"]


def test_cancelling_the_offer_or_a_damaged_file_loses_nothing(drive, launch):
    first = drive(ls.load("glider"))
    first.drag((9, 9))
    first.close()
    (damaged := recovery.folder() / "1-1-1.npz").write_bytes(files()[0].read_bytes()[:99])
    second = launch()
    second.press("Ctrl+Q")
    second.close()
    assert second.has_quit and len(files()) == 2
    third = launch()
    third.answer()
    assert third.tabs == ["glider*"] and "damaged" in third.workspace.notices.failure
    assert damaged.exists()


def test_a_failure_to_autosave_is_shown_and_the_next_edit_tries_again(drive, monkeypatch):
    def out_of_memory(*_, **__):
        raise MemoryError

    driver = drive(ls.load("glider"))
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", out_of_memory)
        driver.drag((9, 9))
        eventually(lambda: driver.wait(0) or "survive a crash" in driver.workspace.notices.failure)
    driver.drag((12, 9))
    eventually(files)


def test_a_closed_tabs_file_goes_and_comes_back_with_it(drive):
    driver = drive(ls.load("glider"))
    driver.drag((9, 9))
    eventually(files)
    driver.press("W")
    driver.answer("Discard")
    eventually(lambda: not files())
    driver.press("Shift+W")
    eventually(files)


def picture_of(world):
    automaton = automaton_of(world)
    extent, cells = automaton.extent, automaton.snapshot().cells.blocks(automaton.budget)
    states = bits.unpack(cells.dense(extent), extent.width)
    return sorted([*at, state] for at, state in from_array(states, extent.x, extent.y).items())


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("recovery")])
def test_the_released_versions_files_open_whole(launch, name):
    recovery.folder().mkdir(parents=True)
    shutil.copy(RELEASED / name, recovery.folder() / "4242-1798690000-281473.npz")
    driver, expected = launch(), EXPECTED[name]
    driver.answer()
    world = driver.world
    assert (world.rule, world.generation) == (expected["rule"], expected["generation"])
    assert picture_of(world) == expected["cells"] and driver.tabs[0].endswith("*")
    assert picture_of(world.copy().step(5)) == expected["cells_5_later"]
    if "antilife" in name:
        assert world.population == 6 * 7 - len(expected["cells"])
    driver.close()
    again = launch()
    again.answer()
    assert state_of(again.world) == state_of(world)


def test_the_released_version_kept_rules_as_they_were_typed():
    log = recovery.read(RELEASED / "recovery-glider.npz").log
    assert [edit.generation for edit in log.edits] == [0, 1] and log.edits[
        1
    ].change.rule.name == "B36/S23"


@pytest.mark.parametrize(
    ("version", "cause"),
    [(2, "which no release wrote"), (3, "which no release wrote"), (5, "from a newer lifescope")],
)
def test_a_file_of_an_unknown_version_is_refused_and_kept(launch, version, cause):
    with np.load(SAVED / "0.2.0" / "recovery-file.npz") as sample:
        members = dict(sample)
    members["header"] = json.dumps(json.loads(str(members["header"])) | {"version": version})
    recovery.folder().mkdir(parents=True)
    np.savez(path := recovery.folder() / "unknown.npz", **members)
    written = path.read_bytes()
    driver = launch()
    driver.answer("Restore")
    assert driver.tabs == ["block"] and cause in driver.workspace.notices.failure
    driver.close()
    assert path.read_bytes() == written
