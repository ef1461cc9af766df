"""The desktop window on a real Wayland, and as much of Windows and macOS as Linux can show."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import desktop
from helpers.desktop import eventually
from PIL import ImageGrab

from lifescope.viewer.workspace.settings import Settings


def without_glfw_variables(environment):
    """Return `environment` without the variables that imgui and rendercanvas have set here."""
    return {name: value for name, value in environment.items() if not name.startswith("PYGLFW")}


@contextmanager
def wayland(screen, folder):
    """Run Weston, with no XWayland, as a window on `screen`. Yield its clients' environment."""
    environment = without_glfw_variables(screen) | {"XDG_RUNTIME_DIR": str(folder)}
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

    def pattern_size():
        """Return the width and height of the black cells in the middle, away from the pointer."""
        place = re.search(r"Position: (\d+),(\d+)", xdotool("getwindowgeometry", window))
        x, y = map(int, place.groups())
        box = x + 240, y + 120, x + 500, y + 350
        is_black = np.asarray(ImageGrab.grab(box, xdisplay=screen["DISPLAY"]).convert("L")) < 8
        return is_black.any(axis=0).sum(), is_black.any(axis=1).sum()

    def is_blinker(wide, high):
        width, height = pattern_size()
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
        width, _ = pattern_size()
        # Weston learns where the pointer is when it comes in, and then only how far it moves.
        xdotool("mousemove", 0, 0, "mousemove", "--window", window, 200, 250)
        xdotool("mousemove", "--window", window, 205, 250, "click", "--repeat", 2, 5)
        eventually(lambda: pattern_size()[0] == pytest.approx(width / 2, abs=3))
        xdotool("key", "space")
        eventually(lambda: is_blinker(1, 3))
        xdotool("mousemove", "--window", window, 420, 200, "click", 3)
        xdotool("mousemove", "--window", window, 200, 250)
        eventually(lambda: pattern_size()[1] > 0.6 * width)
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
    environment = without_glfw_variables(os.environ) | session
    assert subprocess.check_output(command, env=environment, text=True) == f"{build}\n"


MINIMISED_AS_ON_WINDOWS = """
import glfw
from lifescope.viewer.hosts.desktop import DesktopWindow
from lifescope.viewer.workspace.settings import Settings

window = DesktopWindow(Settings.load())
glfw.set_window_title(window.canvas._window, "scaled")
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
