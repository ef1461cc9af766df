"""Files, dialogs, settings and the panels' models, with no window."""

import shutil

import numpy as np
import pytest
from helpers.desktop import eventually
from helpers.paths import SAVED
from helpers.reference import state_of
from PIL import Image

import lifescope as ls
from lifescope.viewer.document.error_messages import log_path
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.workspace import status_text
from lifescope.viewer.workspace.dialogs import FileDialog
from lifescope.viewer.workspace.settings import Settings, _path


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


def test_a_bad_rule_is_shown_in_place(drive):
    driver = drive(ls.load("brain-ship", size=9))
    for text, error in (
        ("B9/S", "9 neighbours"),
        ("Star Wars:P1,1", "does not fit"),
        ("Star Wars", ""),
    ):
        driver.set_rule(text)
        assert error in driver.workspace.editor.rule_error and not driver.workspace.notices.failure
    assert driver.world.rule == "345/2/4:P9,9"


def test_trails_fade_behind_a_glider(drive):
    driver = drive(ls.load("glider"))
    driver.press("C", "C", *["Space"] * 12)
    assert driver.workspace.theme.name == "trails"
    older, newer = (driver.workspace.active.shown.state_at(*cell) for cell in ((1, 0), (2, 3)))
    assert 224 <= older < newer and driver.workspace.report.state_at(1, 0) == 0
    driver.press("R")
    assert driver.workspace.active.shown.raster.texels.max() == 1


def test_the_window_exports_a_film(drive, tmp_path):
    driver = drive(ls.load("pulsar"))
    driver.press("Ctrl+E")
    driver.answer()
    driver.answer(name=tmp_path / "a")
    eventually(lambda: driver.wait(0) or driver.workspace.notices.remark == "Saved a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size) == (3, (1280, 688))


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
    _path().parent.mkdir(parents=True)
    _path().write_bytes(data)
    assert Settings.load() == Settings()


def test_settings_with_a_slip_in_them_are_kept(caplog):
    typed = '{\n"folders": ["/mine"]\n"theme": "dark"\n}'
    _path().parent.mkdir(parents=True)
    _path().write_text(typed)
    Settings.load().change(width=900)
    assert Settings.load() == Settings(width=900)
    assert _path().with_name("settings.damaged.json").read_text() == typed
    (notice,) = caplog.messages
    assert "line 3" in notice and "settings.damaged.json" in notice


def test_the_first_format_of_the_settings_is_read():
    _path().parent.mkdir(parents=True)
    shutil.copy(SAVED / "0.1.0/settings.json", _path())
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


def test_identifying_and_the_cell_under_the_pointer(drive):
    driver = drive(ls.load("pulsar"))
    driver.press("F6")
    identity = driver.workspace.analysis.identity
    eventually(lambda: driver.wait(0) or str(identity.answer).startswith("oscillator · period 3"))
    view = driver.workspace.camera.view
    driver.workspace.pointer = tuple(float(at) + 1 for at in view.pixel_of(2, 0))
    assert status_text.pointed_cell(driver.workspace) == "x 2   y 0   alive"


def test_the_window_counts_a_b0_boards_true_cells_and_hides_the_blinking(drive):
    driver = drive(ls.from_array(np.zeros((8, 8), bool), rule="B0/S", edges="wrap"))
    driver.press("Space")
    workspace = driver.workspace
    workspace.pointer = 640, 344
    assert status_text.status_fields(workspace)["Population"] == "64"
    assert status_text.pointed_cell(workspace).endswith("alive, drawn inverted")
    assert workspace.report.raster.texels.tolist() == np.zeros((8, 8)).tolist()


def plotted(driver):
    plot = driver.workspace.report.plots[0]
    return dict(zip(plot.xs.tolist(), plot.ys.tolist(), strict=True))


def test_the_plot_fills_in_a_jump_that_is_cheap_to_count(drive):
    driver = drive(ls.load("r-pentomino"))
    driver.go_to(1103)
    driver.press("Ctrl+P")
    plot = driver.workspace.report.plots[0]
    assert (plot.least, plot.most, plot.is_complete, len(plot.gaps)) == (5, 319, True, 0)
    assert plotted(driver)[821] == 319


def test_the_plot_shows_a_gap_that_is_dear_to_count(drive):
    driver = drive(ls.load("r-pentomino", engine="hashlife"))
    driver.press("Space")
    driver.go_to(2**30)
    driver.press("Ctrl+P")
    plot = driver.workspace.report.plots[0]
    assert not plot.is_complete and np.isnan(plot.ys).sum() == len(plot.gaps) > 0
    assert plot.gaps[-1, 1].tolist() == [2**30, 116]


def test_the_plot_follows_edits_undo_and_going_back(drive):
    driver, expected = drive(ls.load("r-pentomino")), ls.load("r-pentomino")
    driver.press("Ctrl+P")
    driver.go_to(20)
    driver.drag((30, 30), (39, 30))
    driver.go_to(60)
    counts = [expected.population] + [expected.step().population for _ in range(60)]
    edited = ls.load("r-pentomino").step(20)
    edited[30, 30:40] = 1
    later = [edited.population] + [edited.step().population for _ in range(40)]
    assert plotted(driver) == dict(enumerate(counts[:20] + later))
    driver.press("Ctrl+Z", "Ctrl+Z")
    driver.go_to(50)
    assert plotted(driver) == dict(enumerate(counts[:51]))


def test_progress_never_wipes_an_error(drive, tmp_path):
    driver = drive(ls.load("blinker"))
    driver.press("Ctrl+E")
    driver.answer()
    driver.answer(name=tmp_path / "a")
    driver.open(tmp_path / "missing.rle")
    notices = driver.workspace.notices
    eventually(lambda: driver.wait(0) or notices.remark == "Saved a.gif")
    assert "no such file" in notices.failure
    driver.press("Esc")
    assert not notices.failure


def test_an_exception_in_an_answer_freezes_nothing(drive, caplog):
    class BrokenClipboard:
        text = property(lambda _: "", lambda _, text: b"\xff".decode())

    driver = drive(ls.load("glider"))
    driver.workspace.editor._clipboard = BrokenClipboard()
    driver.press("Ctrl+A")
    driver.tap("Ctrl+C", "Ctrl+Q")
    driver.wait(0)
    assert "UnicodeDecodeError" in driver.workspace.notices.failure
    assert driver.has_quit and not driver.workspace.input_must_wait
    assert "in offer" in log_path().read_text()
    caplog.clear()
