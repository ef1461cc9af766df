"""The settings file: what is remembered, damaged files, and two windows that share it."""

import json
import shutil

import pytest
from helpers.paths import SAVED

import lifescope as ls
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace.settings import Settings, settings_path


def test_the_theme_is_remembered(drive):
    drive(ls.load("block")).press("C")
    assert drive(ls.load("block")).workspace.theme is THEMES[1]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff\xfe{",
        b"[1]",
        b"[" * 99999,
        b'{"theme": 7, "width": -1, "recent": [3], "folder": null}',
    ],
    ids=range(5),
)
def test_a_damaged_settings_file_gives_the_defaults(data):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_bytes(data)
    assert Settings.load() == Settings()


def test_settings_with_a_slip_in_them_are_kept(caplog):
    typed = '{\n"folders": ["/mine"]\n"theme": "dark"\n}'
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text(typed)
    Settings.load().change(width=900)
    assert Settings.load() == Settings(width=900)
    assert settings_path().with_name("settings.damaged.json").read_text() == typed
    (notice,) = caplog.messages
    assert "line 3" in notice and "settings.damaged.json" in notice


def test_the_first_format_of_the_settings_is_read():
    settings_path().parent.mkdir(parents=True)
    shutil.copy(SAVED / "0.1.0/settings.json", settings_path())
    assert Settings.load() == Settings("dark", 900, 700, ["/a.rle"], ["/b"])


def test_two_windows_keep_each_others_settings(drive, tmp_path):
    first, second = drive(ls.load("block")), drive(ls.load("block"))
    for name in "ab":
        (tmp_path / f"{name}.rle").write_text("3o!")
    first.press("C")
    first.open(tmp_path / "a.rle")
    second.workspace.add_library_folder(tmp_path / "mine")
    second.open(tmp_path / "b.rle")
    first.workspace.settings.change(width=900)
    recent = [str(tmp_path / "b.rle"), str(tmp_path / "a.rle")]
    assert Settings.load() == Settings("dark", 900, 720, recent, [str(tmp_path / "mine")])


def test_two_windows_add_and_remove_folders_after_the_single_one_of_old(drive, tmp_path):
    settings_path().parent.mkdir(parents=True)
    settings_path().write_text(json.dumps({"folder": "/old"}))
    first, second = (drive(ls.load("block")).workspace for _ in range(2))
    for workspace, name in ((first, "a"), (second, "b"), (second, "a")):
        workspace.add_library_folder(tmp_path / name)
    assert Settings.load().folders == ["/old", str(tmp_path / "a"), str(tmp_path / "b")]
    for name in ("a", "b", "/old"):
        first.remove_library_folder(tmp_path / name)
    assert Settings.load().folders == []

    settings_path().write_text(json.dumps({"folders": [3, [], "", "a\0", "/a", "/a"]}))
    assert Settings.load().folders == ["/a"]
