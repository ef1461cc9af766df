"""A virtual screen with a window manager, and the viewer on it as a user drives it."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
from PIL import ImageGrab

LIFESCOPE = [sys.executable, "-m", "lifescope"]


def eventually(look, timeout=40):
    """Call `look` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (seen := look()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return seen


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def environment_for(display):
    return {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"} | {
        "DISPLAY": display
    }


@contextmanager
def screen(size="1600x1000", dpi=96):
    """Start a virtual screen, and yield the environment for programs that are to use it."""
    with ExitStack() as stack:
        quiet = {"stderr": subprocess.DEVNULL}
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", f"{size}x24"]
        server = stack.enter_context(running(command, stdout=subprocess.PIPE, text=True, **quiet))
        stack.callback(lambda: (server.terminate(), server.wait()))
        environment = environment_for(f":{server.stdout.readline().strip()}")
        resources = f"Xft.dpi: {dpi}\n".encode()
        subprocess.run(["xrdb", "-nocpp", "-merge"], input=resources, env=environment, check=True)
        stack.enter_context(
            running(["openbox"], env=environment, stdout=subprocess.DEVNULL, **quiet)
        )
        managed = ["xdotool", "get_num_desktops"]
        eventually(
            lambda: not subprocess.run(managed, env=environment, capture_output=True).returncode
        )
        yield environment


class Viewer:
    def __init__(self, process, environment):
        self.process, self._environment = process, environment
        self.window = eventually(self._find)
        self.xdotool("windowactivate", "--sync", self.window)
        eventually(lambda: self.picture().std() > 1)

    def _find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return self.xdotool("search", "--onlyvisible", "--name", "generation", check=False)

    def xdotool(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self._environment, capture_output=True, check=check)
        return done.stdout.decode().strip()

    def press(self, *keys):
        self.xdotool("key", *keys)

    def point(self, x, y):
        self.xdotool("mousemove", "--window", self.window, x, y)

    def click(self, x, y, button=1):
        self.xdotool("mousemove", "--window", self.window, x, y, "click", button)

    def enter(self, text):
        self.xdotool("type", "--delay", 30, text)
        self.press("Return")

    @property
    def size(self):
        return tuple(
            map(
                int,
                re.search(
                    r"Geometry: (\d+)x(\d+)", self.xdotool("getwindowgeometry", self.window)
                ).groups(),
            )
        )

    @property
    def clipboard(self):
        command = ["xclip", "-selection", "clipboard", "-out"]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    @clipboard.setter
    def clipboard(self, text):
        command, quiet = ["xclip", "-selection", "clipboard"], subprocess.DEVNULL
        subprocess.run(
            command,
            env=self._environment,
            input=text.encode(),
            stdout=quiet,
            stderr=quiet,
            check=True,
        )
        eventually(lambda: self.clipboard == text)

    def copied(self, with_notes=False):
        """Select and copy all the cells, and return the clipboard's text."""
        self.clipboard = "nothing yet"
        self.press("ctrl+a", "ctrl+c", "ctrl+k")
        text = eventually(lambda: "rule = " in (text := self.clipboard) and text)
        return text if with_notes else re.sub(r"(?m)^#.*\n", "", text)

    @property
    def title(self):
        return self.xdotool("getwindowname", self.window)

    @property
    def generation(self):
        return int(re.search(r"generation (\d+)", self.title)[1])

    def picture(self):
        """Return a screenshot of the window, as grey levels."""
        command = ["xwininfo", "-id", self.window]
        facts = subprocess.check_output(command, env=self._environment).decode()
        fields = "Absolute upper-left X", "Absolute upper-left Y", "Width", "Height"
        x, y, width, height = (int(re.search(rf"{name}: +(-?\d+)", facts)[1]) for name in fields)
        grabbed = ImageGrab.grab(
            (x, y, x + width, y + height), xdisplay=self._environment["DISPLAY"]
        )
        return np.asarray(grabbed.convert("L"))

    def ink(self, ratio=1):
        """Return the (left, top, right, bottom) of the black pixels between the bars."""
        rows, columns = np.nonzero(self.picture()[64 * ratio : -50 * ratio] < 8)
        rows += 64 * ratio
        return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None

    def assert_ends(self, status):
        # Generous for a busy machine; a step that could not be broken off would take minutes.
        assert self.process.wait(5) == status
        assert self.process.stderr.read() == ""


@contextmanager
def viewer(environment, *arguments, command=LIFESCOPE):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running([*command, *map(str, arguments)], env=environment, **pipes) as process:
        yield Viewer(process, environment)
