"""Opening a file, and making a new world from the form."""

import pytest
from helpers.reference import state_of

import lifescope as ls
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.workspace.dialogs import FileDialog


@pytest.fixture
def edited(drive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver = drive(ls.load("glider"))
    driver.drag((9, 9))
    return driver


def test_a_failed_open_shows_why_and_leaves_the_world_and_its_past(edited, tmp_path):
    (tmp_path / "bad.rle").write_text("x = 1, y = 1, rule = B9/S2\no!")
    edited.press("Ctrl+O")
    edited.answer(name="bad.rle")
    assert "line 1" in edited.workspace.notices.failure and edited.world.population == 6
    edited.press("Ctrl+Z")
    assert edited.world.population == 5


def test_the_file_chooser_walks_folders(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.rle").touch()
    (tmp_path / ".hidden").touch()
    choice = FileDialog("", "", tmp_path, print)
    assert choice.entries == ["../", "sub/", "a.rle"]
    choice.name = "sub"
    assert choice.chosen() is None and choice.folder == tmp_path / "sub"
    choice.name = "../a.rle"
    assert choice.chosen().resolve() == tmp_path / "a.rle"


def test_a_new_world_from_the_form(drive):
    driver = drive(ls.load("glider"))
    driver.press("Ctrl+Shift+N")
    driver.answer(Size="huge")
    assert "not a size" in driver.dialog.error
    driver.answer(Size="10000000")
    assert "needs" in driver.dialog.error and driver.world.population == 5
    driver.answer(Size="90x40", Edges="dead", Density="20%", Seed="7", Rule="seeds")
    assert state_of(driver.world) == state_of(ls.soup(90, 40, 0.2, 7, rule="B2/S", edges="dead"))
    driver.press("Ctrl+N")
    assert (state_of(driver.world), driver.workspace.editor.tool) == (("B2/S", 0, {}), Tool.DRAW)
