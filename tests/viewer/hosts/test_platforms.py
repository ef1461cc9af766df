"""Wayland for real, and as much of Windows and macOS as Linux can show."""

import ast
import errno
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import desktop
from helpers.desktop import eventually
from helpers.paths import ROOT
from PIL import ImageGrab

from lifescope.engine.system import atomic, errors, numbers
from lifescope.viewer.hosts import trackpad
from lifescope.viewer.workspace.settings import Settings


def as_a_user_has_it(environment):
    """Without what imgui and rendercanvas have set in this process."""
    return {name: value for name, value in environment.items() if not name.startswith("PYGLFW")}


@contextmanager
def wayland(screen, folder):
    """Weston with no XWayland, as a window on `screen`. Gives the environment for its clients."""
    environment = as_a_user_has_it(screen) | {"XDG_RUNTIME_DIR": str(folder)}
    options = "--backend=x11-backend.so --use-pixman --no-config --shell=kiosk-shell.so"
    command = ["weston", *options.split(), "--socket=wayland-1", "--width=700", "--height=500"]
    with desktop.running(command, env=environment, stderr=subprocess.DEVNULL):
        eventually((folder / "wayland-1").exists)
        del environment["DISPLAY"]
        yield environment | {"WAYLAND_DISPLAY": "wayland-1"}


ON_WAYLAND = """
import lifescope as ls
world = ls.parse("3o!")
ls.show(world, paused=True)
import glfw
print(glfw.get_platform() == glfw.PLATFORM_WAYLAND, world.generation, world.population)
"""


def test_wayland_alone_opens_a_window_that_takes_keys_and_clicks(screen, tmp_path_factory):
    def xdotool(*arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=screen, capture_output=True, text=True).stdout.strip()

    def ink():
        """The width and height of the black cells in the middle, away from the pointer."""
        place = re.search(r"Position: (\d+),(\d+)", xdotool("getwindowgeometry", window))
        x, y = map(int, place.groups())
        box = x + 240, y + 120, x + 500, y + 350
        is_black = np.asarray(ImageGrab.grab(box, xdisplay=screen["DISPLAY"]).convert("L")) < 8
        return is_black.any(axis=0).sum(), is_black.any(axis=1).sum()

    def is_blinker(wide, high):
        width, height = ink()
        return height and width / height == pytest.approx(wide / high, rel=0.1)

    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", ON_WAYLAND]
    with (
        wayland(screen, tmp_path_factory.mktemp("run")) as environment,
        desktop.running(command, env=environment, **streams) as process,
    ):
        window = eventually(lambda: xdotool("search", "--onlyvisible", "--class", "Weston"))
        xdotool("windowactivate", "--sync", window, "mousemove", "--window", window, 200, 250)
        eventually(lambda: process.poll() is not None or is_blinker(3, 1))
        assert process.poll() is None, process.stderr.read()
        width, _ = ink()
        # Weston learns where the pointer is when it comes in, and then only how far it moves.
        xdotool("mousemove", 0, 0, "mousemove", "--window", window, 200, 250)
        xdotool("mousemove", "--window", window, 205, 250, "click", "--repeat", 2, 5)
        eventually(lambda: ink()[0] == pytest.approx(width / 2, abs=3))
        xdotool("key", "space")
        eventually(lambda: is_blinker(1, 3))
        xdotool("mousemove", "--window", window, 420, 200, "click", 3)
        xdotool("mousemove", "--window", window, 200, 250)
        eventually(lambda: ink()[1] > 0.6 * width)
        xdotool("key", "ctrl+q", "ctrl+d")
        assert process.communicate(timeout=20) == ("True 1 4\n", "")
        assert process.returncode == 0


ONE_GLFW = """
import os, sys
{before}
from lifescope.viewer.hosts import gui_libraries
gui_libraries.load()
from imgui_bundle import imgui
assert imgui.create_context()
(loaded,) = {{line.split()[-1] for line in open("/proc/self/maps") if "libglfw" in line}}
print(loaded.split("/")[-2])
"""


@pytest.mark.parametrize(
    ("before", "build"),
    [
        ("", "x11"),
        ("import glfw", "wayland"),
        ("import imgui_bundle", "imgui_bundle"),
        ("import ctypes, lifescope.viewer.hosts; sys.platform = 'darwin'", "imgui_bundle"),
    ],
)
def test_one_glfw_is_loaded_whatever_came_first(before, build):
    session = {"XDG_SESSION_TYPE": "wayland", "WAYLAND_DISPLAY": "wayland-1", "DISPLAY": ":0"}
    command = [sys.executable, "-c", ONE_GLFW.format(before=before)]
    environment = as_a_user_has_it(os.environ) | session
    assert subprocess.check_output(command, env=environment, text=True) == f"{build}\n"


MINIMISED_AS_ON_WINDOWS = """
import glfw
from lifescope.viewer.hosts.desktop import DesktopWindow
from lifescope.viewer.workspace.settings import Settings

window = DesktopWindow(Settings.load())
glfw.set_window_title(window._window, "scaled")
def run_until(size):
    while window.canvas.get_physical_size() != size:
        glfw.wait_events_timeout(0.02)
    window.canvas._process_events()

run_until((1300, 900))
glfw.get_framebuffer_size = lambda _: (0, 0)
window.canvas._on_size_change()
window.canvas._process_events()
window.canvas.close()
"""


def test_the_least_size_follows_the_scale_and_minimising_is_no_size():
    command = [sys.executable, "-c", MINIMISED_AS_ON_WINDOWS]
    with desktop.screen(dpi=192) as screen, desktop.running(command, env=screen) as process:
        search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "scaled"]
        window = subprocess.check_output(search, env=screen, text=True, timeout=40).strip()
        asking = ["xprop", "-id", window, "WM_NORMAL_HINTS"]
        assert "minimum size: 1120 by 800" in subprocess.check_output(asking, env=screen, text=True)
        subprocess.run(["xdotool", "windowsize", window, "1300", "900"], env=screen, check=True)
        assert process.wait(40) == 0
    assert (Settings.load().width, Settings.load().height) == (650, 450)


@pytest.mark.parametrize(
    ("notches", "swipe", "turns"),
    [
        (
            trackpad.notches_on_macos,
            [1, 3, 7, 10, 15, 30, 20, 11, 3],
            [6554 / 65536, 52431 / 65536],
        ),
        (trackpad.notches_on_wayland, [0.5, 4.25, 20.25, 41.5, 27.5, 6], [1, 1]),
    ],
)
def test_a_short_swipe_zooms_as_far_as_two_notches(notches, swipe, turns):
    for way in (1, -1):
        assert sum(notches(way * points * 0.1) for points in swipe) == pytest.approx(2 * way)
        assert sum(notches(way * turn) for turn in turns) == 2 * way
    assert notches(0) == 0


def texts_for_users(*folders):
    """Every string in the code but docstrings."""
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                yield str(node.value)


def test_no_sentence_names_ctrl_alone():
    """A key that stands by itself goes through `KeyConventions.hints`."""
    naming = [text for text in texts_for_users("viewer") if "Ctrl+" in text and " " in text]
    assert [text for text in naming if "Cmd" not in text] == []


def test_powers_are_quoted_in_examples_for_a_shell():
    """Unquoted, cmd.exe makes 2^100 into 2100, and zsh takes 2**100 for a pattern of files."""
    assert numbers.count("2**100") == numbers.count("2^100") == 2**100
    texts = list(texts_for_users("lifescope/cli", "engine/support"))
    assert [text for text in texts if re.search(r'(?<![\d"])\d+(\^|\*\*)\d', text)] == []
    pages = [*ROOT.glob("examples/*"), *ROOT.glob("lifescope/cli/*.py")]
    pages += [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    lines = [
        line for page in pages if page.is_file() for line in page.read_text("utf-8").split("\n")
    ]
    after_an_option = r"(?<!\w)--?[a-z-]+[ =]\d+(\^|\*\*)\d"
    assert [line for line in lines if re.search(after_an_option, line)] == []


def test_a_save_waits_for_a_virus_scanner_to_let_go(tmp_path, monkeypatch):
    refusals, replace = [1, 2], Path.replace

    def as_on_windows(draft, target):
        if refusals and refusals.pop():
            raise PermissionError(errno.EACCES, "The process cannot access the file")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    with atomic.replacing(tmp_path / "saved") as file:
        file.write(b"new")
    refusals += [1, 2, 3]
    with pytest.raises(atomic.WriteError), atomic.replacing(tmp_path / "saved") as file:
        file.write(b"newer")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_closed_pipe_is_known_by_its_name_on_windows(monkeypatch):
    closed, bad_name = OSError(errno.EINVAL, "Invalid"), OSError(errno.EINVAL, "Invalid", "a?.rle")
    assert not errors.is_closed_pipe(closed)
    monkeypatch.setattr(sys, "platform", "win32")
    assert errors.is_closed_pipe(closed) and not errors.is_closed_pipe(bad_name)
