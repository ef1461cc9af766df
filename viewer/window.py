"""The desktop window, through rendercanvas and GLFW."""

import warnings
from typing import Any

# rendercanvas comes first, so that it chooses which GLFW library is loaded.
from rendercanvas.glfw import RenderCanvas, loop

# isort: split
import glfw

from lifescope.engine.errors import DisplayError, printable
from lifescope.viewer.internals import glfw_window

__all__ = ["Window", "loop"]

_SIZE = 1280, 720
_LEAST_SIZE = 480, 320
_MAX_FPS = 60


class Window:
    @staticmethod
    def check_display() -> None:
        """Without a display, making a window would abort the process."""
        with warnings.catch_warnings(action="ignore"):
            if not glfw.init():
                raise DisplayError(
                    "there is no display to open a window on; start from a desktop, "
                    "or use `lifescope render` or `lifescope run`, which need none"
                )

    def __init__(self) -> None:
        self.canvas: Any = RenderCanvas(size=_size_that_fits(), title="lifescope", max_fps=_MAX_FPS)
        glfw.set_window_size_limits(
            glfw_window(self.canvas), *_LEAST_SIZE, glfw.DONT_CARE, glfw.DONT_CARE
        )
        self._title = ""

    def set_title(self, title: str) -> None:
        # The canvas's own method would expand a "$fps" in a file's name.
        if title != self._title:
            self._title = title
            glfw.set_window_title(glfw_window(self.canvas), printable(title))

    @staticmethod
    def letter_at(us_letter: str) -> str:
        """What the user's layout has where a US keyboard has this capital, if it is Latin."""
        name = glfw.get_key_name(ord(us_letter), 0) or ""
        return name.upper() if name and name.isascii() else us_letter


def _size_that_fits() -> tuple[float, float]:
    monitor = glfw.get_primary_monitor()
    if not monitor:
        return _SIZE
    scale = glfw.get_monitor_content_scale(monitor)[0]
    # macOS gives the work area in logical pixels already.
    scale = 1 if glfw.get_platform() == glfw.PLATFORM_COCOA else scale
    room = [side / scale for side in glfw.get_monitor_workarea(monitor)[2:]]
    width, height = (
        side if side <= most else 0.92 * most for side, most in zip(_SIZE, room, strict=True)
    )
    return width, height
