"""Loads GLFW and imgui so that they share one GLFW library, which suits the display.

The `glfw` package brings a build for X11 and one for Wayland, and `imgui_bundle` brings its own.

| Where | First | Why |
|---|---|---|
| Linux | glfw | Only it has a build for Wayland. The loader gives imgui whichever is loaded |
| macOS, Windows | imgui | It then points glfw at its own. macOS would otherwise load both |
"""

import importlib
import os
import sys


def load() -> None:
    """Before anything else of ours imports either. The user's program may have done so already."""
    if sys.platform == "linux":
        _load_on_linux()
    else:
        importlib.import_module("imgui_bundle")
        importlib.import_module("glfw")


def has_only_wayland() -> bool:
    is_wayland = os.getenv("WAYLAND_DISPLAY") or os.getenv("XDG_SESSION_TYPE") == "wayland"
    return bool(is_wayland) and not os.getenv("DISPLAY")


if sys.platform == "linux":

    def _load_on_linux() -> None:
        before = {name: os.getenv(name) for name in ("PYGLFW_LIBRARY", "PYGLFW_LIBRARY_VARIANT")}
        flags = sys.getdlopenflags()
        try:
            # XWayland comes first where there is one, as its windows get the desktop's title bars.
            if has_only_wayland():
                os.environ["PYGLFW_LIBRARY_VARIANT"] = "wayland"
            os.environ.setdefault("PYGLFW_LIBRARY_VARIANT", "x11")
            importlib.import_module("glfw")
            # imgui names two functions that the Wayland build lacks, and never calls them for us.
            sys.setdlopenflags(os.RTLD_LAZY)
            importlib.import_module("imgui_bundle")
        finally:
            sys.setdlopenflags(flags)
            # imgui sets one of these, which would give a child process the X11 build.
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
