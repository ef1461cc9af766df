"""Files, dialogs, settings and the panels' models, with no window."""

import shutil

import golly
import pytest
from desktop import eventually
from PIL import Image
from reference import state_of

import lifescope as ls
from lifescope.viewer.document.editor import Tool
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.dialogs import FileChoice, Question
from lifescope.viewer.workspace.settings import Settings, _path


@pytest.fixture
def edited(drive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver = drive(ls.load("glider"))
    driver.drag((9, 9))
    return driver


@pytest.mark.parametrize("key", ["Ctrl+Q", "Ctrl+N", "N", "Ctrl+Shift+O"])
def test_nothing_replaces_unsaved_edits_unasked(edited, key):
    edited.clipboard.text, before = "3o!", state_of(edited.world)
    edited.press(key)
    assert isinstance(edited.model.notices.dialog, Question)
    assert state_of(edited.world) == before and not edited.model.wants_to_quit
    edited.answer("Discard")
    assert edited.model.wants_to_quit or state_of(edited.world) != before


def test_running_or_undoing_everything_leaves_nothing_to_ask_about(edited):
    edited.press("Ctrl+Z", "Space", "Ctrl+Q")
    assert edited.model.wants_to_quit


def test_saving_on_the_way_out(edited, tmp_path):
    edited.press("Ctrl+Q")
    edited.answer("Save")
    edited.answer(name="nowhere/mine")
    assert "no folder" in edited.model.notices.dialog.error and not edited.model.wants_to_quit
    edited.answer(name="mine")
    assert edited.model.wants_to_quit
    assert state_of(ls.load(tmp_path / "mine.rle")) == state_of(edited.world)
    assert Settings.load().recent == [str(tmp_path / "mine.rle")]


def test_save_asks_before_replacing_another_file_but_not_its_own(edited, tmp_path):
    (path := tmp_path / "glider.rle").write_text("o!")
    edited.press("Ctrl+S")
    edited.answer()
    assert path.read_text() == "o!"
    edited.answer("Replace")
    edited.drag((20, 20))
    edited.press("Ctrl+S")
    assert ls.load(path).population == 7 and edited.model.notices.dialog is None


def test_a_failed_open_shows_why_and_leaves_the_world_and_its_past(edited, tmp_path):
    (tmp_path / "bad.rle").write_text("x = 1, y = 1, rule = B9/S2\no!")
    edited.press("Ctrl+O")
    edited.answer(name="bad.rle")
    edited.answer("Discard")
    assert "line 1" in edited.model.notices.failure and edited.world.population == 6
    edited.press("Ctrl+Z")
    assert edited.world.population == 5


def test_the_file_chooser_walks_folders(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.rle").touch()
    (tmp_path / ".hidden").touch()
    choice = FileChoice("", "", tmp_path, print)
    assert choice.entries == ["../", "sub/", "a.rle"]
    choice.name = "sub"
    assert choice.chosen() is None and choice.folder == tmp_path / "sub"
    choice.name = "../a.rle"
    assert choice.chosen().resolve() == tmp_path / "a.rle"


def test_a_new_world_from_the_form(drive):
    driver = drive(ls.load("glider"))
    driver.press("Ctrl+Shift+N")
    driver.answer(Size="huge")
    assert "not a size" in driver.model.notices.dialog.error
    driver.answer(Size="10000000")
    assert "needs" in driver.model.notices.dialog.error and driver.world.population == 5
    driver.answer(Size="90x40", Edges="dead", Density="20%", Seed="7", Rule="seeds")
    assert state_of(driver.world) == state_of(ls.soup(90, 40, 0.2, 7, rule="B2/S", edges="dead"))
    driver.press("Ctrl+N")
    assert (state_of(driver.world), driver.model.editor.tool) == (("B2/S", 0, {}), Tool.DRAW)


def test_a_bad_rule_is_shown_in_place(drive):
    driver = drive(ls.load("brain-ship", size=9))
    for text, error in (("B9/S", "9 neighbours"), ("Life", "state 2"), ("Star Wars", "")):
        driver.model.set_rule(text)
        driver.wait(0)
        assert error in driver.model.rule_error and not driver.model.notices.failure
    assert driver.world.rule == "345/2/4:P9,9"


def test_the_library_searches_draws_and_stamps_the_users_patterns_too(drive, tmp_path):
    shutil.copy(golly.PATTERNS / "Life/Breeders/breeder.lif", tmp_path)
    (tmp_path / "broken.rle").write_text("Dear diary")
    driver = drive(ls.load("block"))
    library = driver.model.library
    driver.model.set_library_folder(tmp_path)
    eventually(lambda: library.matches()[0].name == "breeder.lif")
    breeder, broken = library.matches()[:2]
    library.look_at(breeder)
    library.look_at(broken)
    eventually(lambda: broken.description)
    assert "not a pattern" in broken.description and 10 < len(breeder.thumbnail) < 800
    library.query = "SPACESHIP eppstein"
    (weekender,) = library.matches()
    driver.model.editor.lift(weekender.read)
    driver.place(50, 50)
    assert driver.world.population == 4 + 36


def test_insight(drive):
    driver = drive(ls.load("pulsar"))
    driver.press("Space", "Space", "Space", "B", "F6")
    assert list(driver.model.insight.populations) == [(0, 48), (1, 56), (2, 72)]
    eventually(
        lambda: driver.wait(0) or driver.model.insight.identity.startswith("oscillator · period 3")
    )
    driver.press("R")
    view = driver.model.camera.view
    driver.model.pointer = tuple(float(at) + 1 for at in view.pixel_of(2, 0))
    assert status_text.pointed_cell(driver.model) == "x 2   y 0   alive"


def test_trails_fade_behind_a_glider(drive):
    driver = drive(ls.load("glider"))
    driver.press("C", "C", *["Space"] * 12)
    assert driver.model.theme.name == "trails"
    older, newer = (driver.model.shown.state_at(*cell) for cell in ((1, 0), (2, 3)))
    assert 224 <= older < newer and driver.model.report.state_at(1, 0) == 0
    driver.press("R")
    assert driver.model.shown.raster.texels.max() == 1


def test_the_window_exports_a_film(drive, tmp_path):
    driver = drive(ls.load("pulsar"))
    driver.press("Ctrl+E")
    driver.answer()
    driver.answer(name=tmp_path / "a")
    eventually(lambda: driver.model.take_answers() or driver.model.notices.remark == "Saved a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size) == (3, (1280, 688))


def test_the_theme_is_remembered(drive):
    drive(ls.load("block")).press("C")
    assert drive(ls.load("block")).model.theme is THEMES[1]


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
    _path().parent.mkdir(parents=True)
    _path().write_bytes(data)
    assert Settings.load() == Settings()


def test_the_first_format_of_the_settings_is_read():
    _path().parent.mkdir(parents=True)
    _path().write_text(
        '{"theme": "dark", "width": 900, "height": 700, "recent": ["/a.rle"], "folder": "/b"}'
    )
    assert Settings.load() == Settings("dark", 900, 700, ["/a.rle"], "/b")


def test_saving_on_the_way_out_reaches_edits_that_were_stepped_back_from(edited, tmp_path):
    edited.press("Space", "Space")
    edited.drag((20, 20), (29, 20))
    drawn = state_of(edited.world)
    edited.press("B", "Ctrl+Q")
    edited.answer("Save")
    edited.answer(name="mine")
    assert edited.model.wants_to_quit and state_of(ls.load(tmp_path / "mine.rle")) == drawn


def test_undoing_past_a_save_leaves_something_to_ask_about(edited):
    edited.press("Ctrl+S")
    edited.answer(name="mine")
    edited.press("Ctrl+Z", "Ctrl+Q")
    assert not edited.model.wants_to_quit


def test_a_world_on_its_way_in_is_not_saved_over_the_old_ones_file(drive, tmp_path):
    (path := tmp_path / "a.rle").write_text("3o!")
    driver = drive(ls.load(path))
    driver.model.documents.new_soup()
    driver.press("Ctrl+S")
    assert path.read_text() == "3o!" and isinstance(driver.model.notices.dialog, FileChoice)
