"""Our own file dialog's list, and the system's dialog in its place."""

import os
from pathlib import Path

import psutil
import pytest
from helpers.desktop import eventually
from helpers.file_dialogs import fill_with_patterns, install_zenity

import lifescope as ls
from lifescope.viewer.hosts import pickers
from lifescope.viewer.workspace import system_dialogs
from lifescope.viewer.workspace.dialogs import FileDialog


@pytest.fixture
def folder(tmp_path, monkeypatch):
    fill_with_patterns(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_typing_filters_the_list_and_enter_opens_the_best_match(drive, folder):
    driver = drive(ls.soup(8))
    driver.press("Ctrl+O")
    choice = driver.dialog
    choice.type("gun")
    assert choice.shown == ["guns/", "Gun.mc.gz", "big gun.rle"]
    choice.list_all(True)
    assert "gun notes.doc" in choice.shown
    choice.type("HI")
    driver.answer()
    assert driver.tabs == ["ship.rle"]


def test_a_name_to_save_under_is_never_completed_and_outlasts_a_change_of_folder(folder):
    choice = FileDialog("Save", "Save", folder, print, "new.rle", (".rle",))
    choice.move_highlight(1)
    choice.move_highlight(1)
    assert choice.chosen() is None
    assert choice.chosen() == folder / "guns" / "new.rle"
    choice.type("p4")
    assert choice.shown == ["p46.rle"]
    assert choice.chosen() == folder / "guns" / "p4.rle"


@pytest.fixture
def zenity(tmp_path_factory, monkeypatch):
    return install_zenity(tmp_path_factory.mktemp("bin"), monkeypatch)


@pytest.fixture
def edited(drive, folder, zenity):
    """A driver whose world has an edit, its `SystemDialogs`, and a function to choose in them."""
    driver = drive(ls.load(folder / "ship.rle"))
    driver.drag((5, 5))
    notices = driver.workspace.notices
    dialogs = system_dialogs.SystemDialogs(
        notices, pickers.are_available, pickers.SystemPicker, clock=lambda: driver.now
    )

    def choose(path, after_seconds=0):
        dialogs.follow()
        driver.now += after_seconds
        zenity.choose(path)
        eventually(lambda: dialogs.has_answer)
        dialogs.take_answer()
        driver.wait(0)

    yield driver, dialogs, choose
    dialogs.close()


@pytest.mark.parametrize("name", ["big gun.rle", "big gun"])
def test_a_name_from_the_system_replaces_no_file_unasked(edited, folder, name):
    driver, _, choose = edited
    driver.press("Ctrl+Shift+S")
    choose(folder / name)
    assert driver.dialog.title == "big gun.rle already exists"
    driver.answer()
    assert ls.load(folder / "big gun.rle").population == 3
    assert ls.load(folder / driver.tabs[0]).population == 4


def test_a_warning_is_shown_in_our_own_dialog_first(edited, folder):
    driver, dialogs, choose = edited
    (folder / "ship.rle").write_text("x = 1, y = 1\no!")
    driver.press("Ctrl+S")
    dialogs.follow()
    assert "changed on disk" in driver.dialog.text
    assert driver.dialog.has_system_dialog
    assert not dialogs.is_open
    driver.dialog.uses_system_dialog = True
    choose(folder / "生命 $(x).rle")
    assert driver.tabs == ["生命 $(x).rle"]


@pytest.mark.parametrize("answer", ["", os.fsdecode(b"/caf\xe9.rle")])
def test_ours_takes_over_from_a_dialog_that_fails(edited, folder, answer):
    driver, dialogs, choose = edited
    driver.press("Ctrl+Shift+S")
    choose(answer)
    dialogs.follow()
    assert not dialogs.is_open
    driver.answer(name="kept")
    assert ls.load(folder / "kept.rle").population == 4


def test_cancelling_either_dialog_closes_the_other_and_keeps_the_edits(edited, zenity):
    driver, dialogs, choose = edited
    driver.press("Ctrl+Shift+S")
    choose("", after_seconds=5)
    assert driver.dialog is None
    driver.press("Ctrl+O")
    dialogs.follow()
    number, *arguments = zenity.asked()
    assert f"--filename={Path.cwd()}/" in arguments
    driver.press("Ctrl+Q")
    dialogs.follow()
    assert not psutil.pid_exists(number)
    assert driver.dialog.title == "Save your edits?"


def test_without_a_helper_the_system_has_no_dialogs(monkeypatch, tmp_path):
    monkeypatch.delenv("LIFESCOPE_OWN_DIALOGS")
    (tmp_path / "which").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not pickers.are_available()
