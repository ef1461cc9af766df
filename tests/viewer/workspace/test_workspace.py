"""Commands of the whole window, and how their failures are shown, with no real window."""

from helpers.desktop import eventually
from PIL import Image

import lifescope as ls
from lifescope.viewer.document.error_messages import log_path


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
    driver.press("Shift+F12", "Ctrl+E")
    driver.answer()
    driver.answer(name=tmp_path / "a")
    eventually(lambda: driver.wait(0) or driver.workspace.notices.remark == "Saved a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.size) == (3, (1280, 688))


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

    driver = drive(ls.load("glider"), clipboard=BrokenClipboard())
    driver.press("Ctrl+A")
    driver.tap("Ctrl+C", "Ctrl+Q")
    driver.wait(0)
    assert "UnicodeDecodeError" in driver.workspace.notices.failure
    assert driver.has_quit and not driver.workspace.input_must_wait
    assert "in offer" in log_path().read_text()
    caplog.clear()
