"""The text that describes the cell under the pointer, and the status bar's fields."""

import subprocess

import numpy as np
from helpers.desktop import LIFESCOPE, eventually

import lifescope as ls
from lifescope.viewer.workspace import status_text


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


def test_objects_with_no_name_are_described():
    codes = "xs14_g88m952z121", "xp3_abc", "ov_q12", "yl144_1_16_afb", "zz_LINEAR", "PATHOLOGICAL"
    assert list(map(status_text.describe_apgcode, codes)) == [
        "14-cell still life",
        "period 3 oscillator",
        "period 12 spaceship",
        "linear growth",
        "irregular growth",
        "does not settle",
    ]


def test_a_name_with_control_characters_stays_text(tmp_path, drive):
    (path := tmp_path / "a\n\x1b[2J%s##.rle").write_text("#N \x1b]0;owned\x07\nx = 1, y = 1\no!")
    world = ls.load(path)
    assert (
        status_text.title(drive(world).workspace.report).isprintable() and repr(world).isprintable()
    )
    path.write_text("\x1b[2J is no pattern")
    done = subprocess.run([*LIFESCOPE, "run", path, "-g", "1"], capture_output=True, text=True)
    assert done.stderr.removesuffix("\n").isprintable()


def test_comment_lines_that_were_broken_in_a_sentence_are_joined_and_others_are_not():
    lines = [
        "This gun was found by a search, and it fires a glider once in every",
        "30 generations, as does the older one that is made of two shuttles.",
        "Its parts are:",
        "two blocks",
    ]
    assert status_text.paragraphs(lines) == [f"{lines[0]} {lines[1]}", *lines[2:]]
