"""A virtual screen with a window manager, and the viewer on it as a user drives it."""

import ctypes
import os
import re
import select
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
from PIL import ImageGrab

LIFESCOPE = [sys.executable, "-m", "lifescope"]

# F9 and F10 go through the same queue as the input before them, so an answer to either shows that
# the window has received that input. The viewer itself never sees them.
_ANSWERING_SCRIPT = """
import lifescope.cli
from lifescope.viewer.hosts import launch

def is_at_rest(workspace):
    is_moving = workspace.player.is_moving or workspace.camera.moving
    is_busy = workspace.input_is_waiting or not workspace.active.worker.wait_until_idle(0)
    return not (is_moving or is_busy)

# For each key: a condition, and the number of frames in a row that must be drawn while it holds.
QUESTIONS = {"F9": (lambda _: True, 1), "F10": (is_at_rest, 3)}

def open_answering_window(options, open_window=launch.open_window):
    app, question, frames = open_window(options), None, 0

    def on_key(event):
        nonlocal question, frames
        if event["key"] in QUESTIONS:
            event["stop_propagation"] = True
            if event["event_type"] == "key_down":
                question, frames = QUESTIONS[event["key"]], 0
                app.canvas.request_draw()

    def before_draw(_):
        nonlocal question, frames
        if question:
            condition, needed = question
            frames = frames + 1 if condition(app.workspace) else 0
            if frames > needed:
                question = None
                print("done", flush=True)
            app.canvas.request_draw()

    app.canvas.add_event_handler(on_key, "key_down", "key_up", order=-1000)
    app.canvas.add_event_handler(before_draw, "before_draw")
    return app

launch.open_window = open_answering_window
lifescope.cli.main()
"""
ANSWERING_LIFESCOPE = [sys.executable, "-c", _ANSWERING_SCRIPT]
"""The `lifescope` command, extended to answer `Viewer.wait_for_frame` and `wait_until_at_rest`."""


def eventually(look, timeout=40):
    """Call `look` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (seen := look()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return seen


@contextmanager
def running(command, **options):
    """Start a process and yield it, and kill it at the end of the `with` block."""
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
    """The viewer's window in another process, driven by xdotool. Positions are pixels in it."""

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

    def resize(self, width, height):
        """Resize the window, and wait until the window manager has done so."""
        self.xdotool("windowsize", self.window, width, height)
        eventually(lambda: self.size == (width, height))

    def announce_size(self, width, height):
        """Tell the window of a size that it does not have yet, as openbox does before a resize."""
        configure_notify, structure_notify_mask, window = 22, 1 << 17, int(self.window)
        fields = configure_notify, 0, True, 0, window, window, 0, 0, width, height
        event = struct.pack("iLiPLLiiii", *fields).ljust(192, b"\0")
        xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self._environment["DISPLAY"].encode()))
        target, mask = ctypes.c_ulong(window), ctypes.c_long(structure_notify_mask)
        assert xlib.XSendEvent(display, target, False, mask, event)
        xlib.XCloseDisplay(display)

    def wait_for_frame(self):
        """Wait until the window has received all the input so far, and drawn a frame since."""
        self._ask("F9")

    def wait_until_at_rest(self):
        """Wait until all the input so far has had its whole effect, and nothing is moving."""
        self._ask("F10")

    def _ask(self, key):
        assert self.process.args[:3] == ANSWERING_LIFESCOPE, "this viewer does not answer"
        self.press(key)
        assert select.select([self.process.stdout], [], [], 120)[0], "gave up waiting"
        assert self.process.stdout.readline() == "done\n", self.process.stderr.read()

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

    def black_bounds(self, ratio=1):
        """Return the (left, top, right, bottom) of the black pixels between the bars."""
        rows, columns = np.nonzero(self.picture()[64 * ratio : -50 * ratio] < 8)
        rows += 64 * ratio
        return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None

    def assert_ends(self, status):
        """Assert that the process exits with `status`, and has printed no errors."""
        # Generous for a busy machine; a step that could not be broken off would take minutes.
        assert self.process.wait(30) == status
        assert self.process.stderr.read() == ""


@contextmanager
def viewer(environment, *arguments, command=LIFESCOPE):
    """Run `command` with `arguments`, and yield its `Viewer` once the first frame is drawn."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with running([*command, *map(str, arguments)], env=environment, **pipes) as process:
        yield Viewer(process, environment)
