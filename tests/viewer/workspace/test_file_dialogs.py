"""Our own file dialog's list, and the system's dialog in its place."""

import json
import os
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import desktop
from helpers.desktop import eventually

import lifescope as ls
from lifescope.viewer.hosts import pickers
from lifescope.viewer.workspace import system_dialogs
from lifescope.viewer.workspace.dialogs import FileDialog


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("big gun.rle", "Gun.mc.gz", "gun notes.doc", "ship.rle", "guns/p46.rle"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x = 3, y = 1\n3o!")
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


class Zenity:
    """Stands in for it: prints a path, or else fails, when the user has chosen."""

    def __init__(self, home):
        self._asked, self._answer = home / "asked", home / "answer"
        (home / "zenity").write_text(
            f"#!{sys.executable} -S\n"
            "import json, os, sys, time\n"
            f"asked, answer = {str(self._asked)!r}, {str(self._answer)!r}\n"
            "with open(asked + '~', 'w') as file: json.dump([os.getpid(), *sys.argv[1:]], file)\n"
            "os.rename(asked + '~', asked)\n"
            "while not os.path.exists(answer): time.sleep(0.01)\n"
            "path = open(answer, 'rb').read()\n"
            "os.remove(answer)\n"
            "os.write(1, path + b'\\n') if path else sys.exit(1)\n"
        )
        (home / "zenity").chmod(0o755)

    def asked(self):
        """Its process's number, and its arguments."""
        eventually(self._asked.exists)
        return json.loads(self._asked.read_text())

    def choose(self, path):
        self.asked()
        self._asked.unlink()
        (draft := self._answer.with_name("draft")).write_bytes(os.fsencode(path))
        draft.rename(self._answer)


@pytest.fixture
def zenity(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", f"{home}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("LIFESCOPE_OWN_DIALOGS")
    monkeypatch.delenv("XDG_SESSION_DESKTOP", raising=False)
    return Zenity(home)


@pytest.fixture
def desk(drive, folder, zenity):
    """A workspace with an edit, the system's dialogs, and a way to choose in them."""
    driver = drive(ls.load(folder / "ship.rle"))
    driver.drag((5, 5))
    notices = driver.workspace.notices
    dialogs = system_dialogs.SystemDialogs(notices, pickers.are_available, pickers.SystemPicker)

    def choose(path):
        dialogs.follow()
        zenity.choose(path)
        eventually(lambda: dialogs.has_answer)
        dialogs.take_answer()
        driver.wait(0)

    yield driver, dialogs, choose
    dialogs.close()


@pytest.mark.parametrize("name", ["big gun.rle", "big gun"])
def test_a_name_from_the_system_replaces_no_file_unasked(desk, folder, name):
    driver, _, choose = desk
    driver.press("Ctrl+Shift+S")
    choose(folder / name)
    assert driver.dialog.title == "big gun.rle already exists"
    driver.answer()
    assert ls.load(folder / "big gun.rle").population == 3
    assert ls.load(folder / driver.tabs[0]).population == 4


def test_a_warning_is_shown_in_our_own_dialog_first(desk, folder):
    driver, dialogs, choose = desk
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
def test_ours_takes_over_from_a_dialog_that_fails(desk, folder, monkeypatch, answer):
    monkeypatch.setattr(system_dialogs, "_MIN_CANCEL_SECONDS", 60)
    driver, dialogs, choose = desk
    driver.press("Ctrl+Shift+S")
    choose(answer)
    dialogs.follow()
    assert not dialogs.is_open
    driver.answer(name="kept")
    assert ls.load(folder / "kept.rle").population == 4


def test_cancelling_either_dialog_closes_the_other_and_keeps_the_edits(desk, zenity, monkeypatch):
    monkeypatch.setattr(system_dialogs, "_MIN_CANCEL_SECONDS", 0)
    driver, dialogs, choose = desk
    driver.press("Ctrl+Shift+S")
    choose("")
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


def test_the_window_runs_on_behind_the_systems_dialog_and_ours_takes_keys(folder, zenity, display):
    with desktop.viewer(desktop.environment_for(display), folder / "ship.rle") as viewer:
        viewer.press("ctrl+o")
        zenity.asked()
        generation = viewer.generation
        eventually(lambda: viewer.generation > generation + 2)
        zenity.choose(folder / "big gun.rle")
        eventually(lambda: viewer.title.startswith("big gun.rle"))

        viewer.press("ctrl+o")
        zenity.choose("/nowhere" + os.fsdecode(b"\xff"))
        time.sleep(1)
        viewer.xdotool("key", "--delay", 80, "Down", "Down", "Return", "BackSpace")
        viewer.enter("uns")
        viewer.enter("46")
        eventually(lambda: viewer.title.startswith("p46.rle"))
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
