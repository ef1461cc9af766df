"""The real window under Xvfb, driven by xdotool."""

import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest
from helpers import desktop
from helpers.desktop import ANSWERING_LIFESCOPE, eventually
from PIL import Image

import lifescope as ls
from lifescope.engine.formats import library
from lifescope.viewer.workspace.settings import Settings


def test_the_bare_launch_runs_pauses_steps_and_resets(screen):
    with desktop.viewer(screen, command=ANSWERING_LIFESCOPE) as viewer:
        assert viewer.picture().shape == (720, 1280)
        eventually(lambda: viewer.generation >= 2)
        viewer.press("Return")
        viewer.wait_until_at_rest()
        paused_at = viewer.generation
        viewer.press("space", "space", "Tab")
        eventually(lambda: viewer.generation == paused_at + 3)
        viewer.press("r")
        eventually(lambda: viewer.title == "pulsar · generation 0 · lifescope")
        viewer.wait_until_at_rest()
        assert viewer.generation == 0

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
    with desktop.viewer(screen, far, "--paused", command=ANSWERING_LIFESCOPE) as viewer:
        assert viewer.title == "far $fps.rle · generation 0 · lifescope"
        viewer.press("l", "8")
        eventually(lambda: viewer.black_bounds() == (632, 369, 648, 385))
        viewer.point(300, 200)
        viewer.xdotool("mousedown", 1)
        viewer.point(250, 230)
        viewer.point(177, 245)
        viewer.xdotool("mouseup", 1)
        eventually(lambda: viewer.black_bounds() == (509, 414, 525, 430))

        viewer.point(499, 424)
        viewer.xdotool("click", "--repeat", 4, "--delay", 20, 4)
        eventually(lambda: viewer.black_bounds() == (539, 384, 603, 448))
        viewer.xdotool("click", "--repeat", 4, "--delay", 20, 5)
        eventually(lambda: viewer.black_bounds() == (509, 414, 525, 430))
        viewer.press("Left")
        viewer.wait_until_at_rest()
        assert viewer.black_bounds()[0] > 509


def test_help_themes_resizing_and_a_new_soup(screen):
    with desktop.viewer(screen, "--paused", command=ANSWERING_LIFESCOPE) as viewer:
        viewer.wait_until_at_rest()
        plain = viewer.picture()
        viewer.press("question")
        eventually(lambda: np.mean(viewer.picture() != plain) > 0.3)
        viewer.press("Escape", "c")
        eventually(lambda: np.median(viewer.picture()) < 40)
        viewer.press("c", "c", "c")
        eventually(lambda: np.array_equal(viewer.picture()[64:], plain[64:]))

        for width, height, cell in ((1500, 900, 44), (800, 600, 24)):
            viewer.xdotool("windowmove", viewer.window, 0, 0)
            viewer.resize(width, height)
            viewer.wait_until_at_rest()
            left, top, right, bottom = viewer.black_bounds()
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
        eventually(lambda: viewer.black_bounds(2) == (1276, 750, 1284, 758))
        assert set(np.unique(viewer.picture()[130:-140])) == {0, 255}
        viewer.point(300, 200)
        viewer.xdotool("mousedown", 1)
        viewer.point(333, 251)
        viewer.xdotool("mouseup", 1)
        eventually(lambda: viewer.black_bounds(2) == (1309, 801, 1317, 809))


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


def test_draw_run_step_back_undo_copy_paste_save_and_reopen(screen, tmp_path):
    glider = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
    with desktop.viewer(screen, command=ANSWERING_LIFESCOPE) as viewer:
        viewer.press("ctrl+n")
        eventually(lambda: viewer.title == "untitled · generation 0 · lifescope")
        for x, y in ((1, 0), (2, 1), (0, 2), (1, 2), (2, 2)):
            viewer.click(640 + 20 * x, 377 + 20 * y)
        assert viewer.copied() == glider

        viewer.press("Return")
        eventually(lambda: viewer.generation > 8)
        viewer.press("Return")
        viewer.wait_until_at_rest()
        reached = viewer.generation
        viewer.press("b")
        eventually(lambda: viewer.generation == reached - 1)
        viewer.press("ctrl+z", "ctrl+z")
        eventually(lambda: viewer.generation == 0)
        assert viewer.copied() == glider

        viewer.clipboard = library.contents("gosper-glider-gun").decode()
        viewer.point(600, 180)
        viewer.wait_until_at_rest()
        plain = viewer.picture()[64:].sum()
        viewer.press("ctrl+v")
        eventually(lambda: viewer.picture()[64:].sum() < plain - 500_000)
        viewer.click(600, 180)
        viewer.press("ctrl+s")
        viewer.enter(f"{tmp_path}/both")
        eventually(lambda: viewer.title.startswith("both.rle"))
        assert ls.load(tmp_path / "both.rle").population == 5 + 36

        saved = viewer.copied()
        viewer.press("ctrl+w", "ctrl+o")
        viewer.enter(f"{tmp_path}/both.rle")
        eventually(lambda: viewer.title.startswith("both.rle"))
        assert viewer.copied() == saved

        # Closing asks about a new edit, and Esc stays.
        viewer.click(300, 500, button=3)
        eventually(lambda: viewer.picture()[500, 300] < 8 or viewer.picture()[502, 302] < 8)
        viewer.press("alt+F4")
        eventually(lambda: viewer.picture()[502, 302] > 60 and viewer.picture()[498, 298] > 60)
        viewer.press("Escape", "ctrl+q", "ctrl+d")
        viewer.assert_ends(0)


def test_typing_fires_no_shortcut_and_a_click_on_a_panel_never_draws(screen):
    with desktop.viewer(screen, "block", "--paused") as viewer:
        viewer.press("F2", "ctrl+u")
        # With no pause between them, as a quick hand would.
        viewer.enter("Day & Night")
        for x, y in ((1100, 90), (700, 13), (900, 705), (265, 13), (420, 45)):
            viewer.click(x, y)
        assert viewer.copied() == "x = 2, y = 2, rule = B3678/S34678\n2o$2o!\n"
        assert viewer.title == "block* · generation 0 · lifescope"

        viewer.press("g")
        viewer.enter("2^10")
        eventually(lambda: viewer.generation == 1024)
        viewer.click(520, 45)
        eventually(lambda: viewer.generation < 50)


def test_undo_under_a_german_layout():
    with desktop.screen() as screen:
        subprocess.run(["setxkbmap", "de"], env=screen, check=True)
        with desktop.viewer(screen, "block", "--paused") as viewer:
            before = viewer.copied()
            viewer.click(300, 300, button=3)
            assert viewer.copied() != before
            viewer.press("ctrl+z")
            assert viewer.copied() == before


def test_the_size_and_theme_are_remembered_and_a_screenshot_is_saved(screen, tmp_path):
    with desktop.viewer(screen, "--paused") as viewer:
        viewer.xdotool("windowsize", "--sync", viewer.window, 900, 650)
        for name, keys in ("captioned", ("c", "F12")), ("shot", ("shift+F12", "F12")):
            viewer.press(*keys)
            viewer.enter(f"{tmp_path}/{name}")
            eventually((tmp_path / f"{name}.png").exists)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
    with Image.open(tmp_path / "shot.png") as shot:
        assert shot.size == (900, 650 - 101 - 50) and shot.convert("L").getextrema()[1] > 240
    with Image.open(tmp_path / "captioned.png") as captioned:
        assert captioned.width < shot.width and captioned.height > shot.height
    with desktop.viewer(screen) as viewer:
        assert viewer.picture().shape == (650, 900) and np.median(viewer.picture()) < 40


def test_a_dropped_file_opens(screen, tmp_path):
    (path := tmp_path / "dropped.rle").write_text("3o!")
    # On a signal, the script calls GLFW's drop callback as a file manager's drop would.
    script = f"""
import lifescope as ls
from lifescope.viewer.hosts import launch
app = launch.open_window(launch.LaunchOptions([ls.load("glider")], paused=True))
import ctypes, glfw, signal
window = app.canvas._window
drop = glfw._glfw.glfwSetDropCallback(window, glfw._GLFWdropfun(print))
paths = (ctypes.c_char_p * 1)({bytes(path)!r})
signal.signal(signal.SIGUSR1, lambda *_: app.host.loop.call_soon_threadsafe(drop, window, 1, paths))
app.run()
"""
    with desktop.viewer(screen, command=[sys.executable, "-c", script]) as viewer:
        viewer.process.send_signal(signal.SIGUSR1)
        eventually(lambda: viewer.title.startswith("dropped.rle"))


def test_tabs_by_key_and_by_click(screen):
    with desktop.viewer(screen, "glider", "block", "acorn", "--paused") as viewer:
        for keys, name in [
            (["ctrl+Tab"], "block"),
            (["Next", "space"], "acorn · generation 1"),
            (["ctrl+w"], "block"),
            (["shift+w"], "acorn · generation 1"),
            (["Caps_Lock", "25", "Caps_Lock", "ctrl+shift+Tab"], "glider"),  # 25 is the W key.
            (["ctrl+shift+t", "ctrl+d"], "acorn copy · generation 1"),
        ]:
            viewer.press(*keys)
            eventually(lambda name=name: viewer.title.startswith(name))
        viewer.click(30, 82)
        viewer.click(300, 300, button=3)
        eventually(lambda: viewer.title == "glider* · generation 0 · lifescope")
        viewer.click(95, 82, button=2)
        viewer.press("Next")
        eventually(lambda: viewer.title.startswith("acorn · "))
        viewer.press("ctrl+q", "ctrl+d")
        viewer.assert_ends(0)


def test_a_word_typed_in_the_wrong_place_discards_nothing(screen):
    with desktop.viewer(screen, "block", "--paused") as viewer:
        viewer.click(300, 300, button=3)
        viewer.press("ctrl+l", *"weekender", "Escape", "space")
        eventually(lambda: viewer.title == "block* · generation 1 · lifescope")
        viewer.press(*"wd", "Escape", "space")
        eventually(lambda: viewer.title == "block* · generation 2 · lifescope")


def test_edit_run_quit_and_enter_leave_the_design_in_the_file(screen, tmp_path):
    (path := tmp_path / "design.rle").write_text("b2o$2o$bo!")
    with desktop.viewer(screen, path, "--paused") as viewer:
        viewer.click(300, 300, button=3)
        viewer.press("Return")
        eventually(lambda: viewer.generation > 5)
        viewer.press("ctrl+q", "Return")
        viewer.assert_ends(0)
    assert (ls.load(path).generation, ls.load(path).population) == (0, 6)


SIDE_BY_SIDE = """
import lifescope as ls
worlds = [ls.load("block", size=12), ls.load("block", size=12)]
ls.show(worlds, paused=True, side_by_side=True)
print([(world.generation, world.population) for world in worlds])
"""


def test_side_by_side_a_click_draws_in_its_own_pane_and_a_key_steps_all(screen):
    with desktop.viewer(screen, command=[sys.executable, "-c", SIDE_BY_SIDE]) as viewer:
        viewer.press("space", "space")
        eventually(lambda: viewer.generation == 2)

        def halves():
            return [np.count_nonzero(half < 8) for half in np.hsplit(viewer.picture()[130:680], 2)]

        block = eventually(lambda: halves()[0] == halves()[1] and halves()[0])
        viewer.click(800, 250, button=3)
        eventually(lambda: halves() == [block, block * 5 // 4])
        viewer.press("ctrl+q", "ctrl+d")
        viewer.assert_ends(0)
        assert viewer.process.stdout.read() == "[(2, 4), (2, 5)]\n"


def test_the_window_has_an_icon_and_full_screen_leaves_its_size_alone(screen):
    with desktop.viewer(screen) as viewer:
        asking = ["xprop", "-id", viewer.window, "-f", "_NET_WM_ICON", "32c", "_NET_WM_ICON"]
        assert "= 16, 16," in subprocess.check_output(asking, env=screen, text=True)
        viewer.xdotool("windowsize", "--sync", viewer.window, 700, 450)
        for size in (1600, 1000), (700, 450), (1600, 1000):
            viewer.press("F11")
            eventually(lambda size=size: viewer.size == size)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
    assert (Settings.load().width, Settings.load().height) == (700, 450)


def test_the_window_takes_a_size_that_is_announced_before_it_is_applied(screen):
    with desktop.viewer(screen, command=desktop.ANSWERING_LIFESCOPE) as viewer:
        viewer.announce_size(720, 460)
        viewer.wait_for_frame()
        viewer.resize(720, 460)
        viewer.wait_for_frame()
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
    assert (Settings.load().width, Settings.load().height) == (720, 460)


def test_the_window_fills_an_empty_cache_at_low_priority(screen, tmp_path):
    # At the lowest priority of all, the compilers would starve while other tests run.
    low = min(19, psutil.Process().nice() + 1)
    script = f"""
import lifescope.cli
from lifescope.engine.system import child_process

child_process.LOWEST_PRIORITY = {low}
lifescope.cli.main()
"""
    environment = screen | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script, "glider", "--paused"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def has_a_low_child():
        with suppress(psutil.NoSuchProcess):  # Libraries start short-lived children too.
            return any(child.nice() == low for child in psutil.Process(process.pid).children())

    with desktop.running(command, env=environment, **pipes) as process:
        # On a busy machine the child may have finished before the first frame is drawn.
        eventually(has_a_low_child)
        viewer = desktop.Viewer(process, environment)
        for name in ("step_tiles", "compute_results"):
            eventually(lambda name=name: list(tmp_path.glob(f"lifescope/{name}-*")), timeout=120)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
