"""Imports GLFW and imgui so that both use one build of GLFW, the right one for the window system.

The `glfw` package brings a build for X11 and one for Wayland, and `imgui_bundle` brings its own.
The package that is imported first decides which build both use:

| Platform | First | Why |
|---|---|---|
| Linux | glfw | Only glfw has a Wayland build, and imgui uses whichever build is already loaded |
| macOS, Windows | imgui | imgui points glfw at its own build; otherwise macOS would load both |
"""

import importlib
import os
import sys


def load() -> None:
    """Import `glfw` and `imgui_bundle`. Call this before any of our modules imports either.

    It does no harm if the user's program has imported them already.
    """
    if sys.platform == "linux":
        _load_on_linux()
    else:
        importlib.import_module("imgui_bundle")
        importlib.import_module("glfw")


def has_only_wayland() -> bool:
    """Return whether the desktop runs Wayland with no X display, not even XWayland."""
    is_wayland = os.getenv("WAYLAND_DISPLAY") or os.getenv("XDG_SESSION_TYPE") == "wayland"
    return bool(is_wayland) and not os.getenv("DISPLAY")


if sys.platform == "linux":

    def _load_on_linux() -> None:
        before = {name: os.getenv(name) for name in ("PYGLFW_LIBRARY", "PYGLFW_LIBRARY_VARIANT")}
        flags = sys.getdlopenflags()
        try:
            # Prefer XWayland where there is one, because its windows get the desktop's title bars.
            if has_only_wayland():
                os.environ["PYGLFW_LIBRARY_VARIANT"] = "wayland"
            os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "x11")
            importlib.import_module("glfw")
            # imgui links to two functions that the Wayland build lacks. It never calls them for us,
            # so lazy binding lets it load.
            sys.setdlopenflags(os.RTLD_LAZY)
            importlib.import_module("imgui_bundle")
        finally:
            sys.setdlopenflags(flags)
            # Restore the variables: imgui sets one, which would give a child process the X11 build.
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
