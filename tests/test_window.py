"""The real window under Xvfb, driven by xdotool."""

import signal
import subprocess
import sys
import time

import desktop
import numpy as np
import pytest
from desktop import eventually


@pytest.fixture(scope="module")
def screen():
    with desktop.screen() as environment:
        yield environment


def settled(look):
    """What `look` gives once it has stopped changing."""

    def twice():
        first = look()
        time.sleep(0.7)
        return [first] if look() == first else None

    return eventually(twice)[0]


def test_the_bare_launch_runs_pauses_steps_and_resets(screen):
    with desktop.viewer(screen) as viewer:
        assert viewer.picture().shape == (720, 1280)
        eventually(lambda: viewer.generation >= 2)
        viewer.press("Return")
        paused_at = settled(lambda: viewer.generation)
        viewer.press("space", "space", "Tab")
        eventually(lambda: viewer.generation == paused_at + 3)
        viewer.press("r")
        eventually(lambda: viewer.title == "pulsar · generation 0 · lifescope")
        assert settled(lambda: viewer.generation) == 0

        viewer.press("KP_Enter", *["plus"] * 8)
        eventually(lambda: viewer.generation > 500)
        viewer.press("ctrl+r")
        eventually(lambda: viewer.generation == 0)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)


def test_cells_follow_a_drag_and_the_wheel_zooms_about_the_pointer(screen, tmp_path):
    (far := tmp_path / "far $fps.rle").write_text(
        f"#CXRLE Pos={2**40},{-(2**40)}\nx = 2, y = 2\n2o$2o!"
    )
    with desktop.viewer(screen, far, "--paused") as viewer:
        assert viewer.title == "far $fps.rle · generation 0 · lifescope"
        viewer.press("l", "8")
        eventually(lambda: viewer.ink(120) == (632, 336, 648, 352))
        viewer.point(300, 200)
        viewer.xdotool("mousedown", 1)
        viewer.point(250, 230)
        viewer.point(177, 245)
        viewer.xdotool("mouseup", 1)
        eventually(lambda: viewer.ink(120) == (509, 381, 525, 397))

        viewer.point(499, 391)
        viewer.xdotool("click", "--repeat", 4, "--delay", 20, 4)
        eventually(lambda: viewer.ink(120) == (539, 351, 603, 415))
        viewer.xdotool("click", "--repeat", 4, "--delay", 20, 5)
        eventually(lambda: viewer.ink(120) == (509, 381, 525, 397))
        viewer.press("Left")
        assert settled(lambda: viewer.ink(120))[0] > 509


def test_help_themes_resizing_and_a_new_soup(screen):
    with desktop.viewer(screen, "--paused") as viewer:
        plain = viewer.picture()
        viewer.press("question")
        eventually(lambda: np.mean(viewer.picture() != plain) > 0.3)
        viewer.press("Escape", "c")
        eventually(lambda: np.median(viewer.picture()) < 40)
        viewer.press("c")
        eventually(lambda: np.array_equal(viewer.picture(), plain))

        for width, height, cell in ((1500, 900, 47), (800, 600, 30)):
            viewer.xdotool(
                "windowmove", viewer.window, 0, 0, "windowsize", viewer.window, width, height
            )
            left, top, right, bottom = settled(viewer.ink)
            # A grid line takes the first pixel of each cell.
            assert right - left == bottom - top == 13 * cell - 1
            assert abs(left + right - width) <= 2
        viewer.press("n")
        eventually(lambda: viewer.title.startswith("soup (seed "))
        viewer.press("alt+F4")
        viewer.assert_ends(0)


def test_a_hidpi_screen_gets_crisp_cells_that_follow_the_pointer():
    with desktop.screen("2700x1600", dpi=192) as screen, desktop.viewer(screen, "block") as viewer:
        assert viewer.picture().shape == (1440, 2560)
        viewer.press("4")
        eventually(lambda: viewer.ink(140) == (1276, 684, 1284, 692))
        assert set(np.unique(viewer.picture()[:-140])) == {0, 255}
        viewer.point(300, 200)
        viewer.xdotool("mousedown", 1)
        viewer.point(333, 251)
        viewer.xdotool("mouseup", 1)
        eventually(lambda: viewer.ink(140) == (1309, 735, 1317, 743))


def test_a_small_screen_and_a_french_keyboard():
    with desktop.screen("1024x600") as screen:
        subprocess.run(["setxkbmap", "fr"], env=screen, check=True)
        with desktop.viewer(screen) as viewer:
            height, width = viewer.picture().shape
            assert 800 < width <= 1024 and 450 < height <= 600
            viewer.press("ctrl+q")
            viewer.assert_ends(0)


@pytest.mark.parametrize("how", ["close", "ctrl-c"])
def test_it_ends_at_once_in_the_middle_of_a_step(screen, how):
    with desktop.viewer(screen, "--soup", 0.5, "--size", 16384, "--speed", "inf") as viewer:
        eventually(lambda: viewer.generation > 2)
        if how == "close":
            viewer.press("alt+F4")
        else:
            viewer.process.send_signal(signal.SIGINT)
        viewer.assert_ends(0 if how == "close" else 130)


def test_show_blocks_and_leaves_the_world_as_the_user_left_it(screen):
    script = (
        "import lifescope as ls; w = ls.load('glider'); ls.show(w, paused=True); print(w.bounds)"
    )
    with desktop.viewer(screen, command=[sys.executable, "-c", script]) as viewer:
        viewer.press(*["space"] * 4)
        eventually(lambda: viewer.generation == 4)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
        assert viewer.process.stdout.read() == "Rect(x=1, y=1, width=3, height=3)\n"
