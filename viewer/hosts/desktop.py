"""The desktop window, through rendercanvas and GLFW. Call `libraries.load` before importing it.

The window's icon: a glider under a lens. It is drawn afresh for each size.
"""

import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import glfw
from PIL import Image, ImageDraw
from rendercanvas.glfw import RenderCanvas, loop

from lifescope.engine.system.errors import DisplayError
from lifescope.viewer.hosts import gui_libraries, pickers, trackpad
from lifescope.viewer.render.private_api import glfw_window, pass_key, pass_scroll
from lifescope.viewer.workspace.host import KeyConventions
from lifescope.viewer.workspace.settings import Settings

_LEAST_SIZE = 560, 400
_MODIFIERS = {
    "Alt": glfw.MOD_ALT,
    "Control": glfw.MOD_CONTROL,
    "Meta": glfw.MOD_SUPER,
    "Shift": glfw.MOD_SHIFT,
}
_NOTCHES = {
    glfw.PLATFORM_COCOA: trackpad.notches_on_macos,
    glfw.PLATFORM_WAYLAND: trackpad.notches_on_wayland,
}
_MACOS = KeyConventions(("Meta",), "Cmd", taken_keys=("Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+Space"))


class DesktopWindow:
    max_fps = 60
    conventions = _MACOS if sys.platform == "darwin" else KeyConventions()

    @staticmethod
    def check_display() -> None:
        """Without a display, making a window would abort the process."""
        if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
            raise DisplayError("macOS opens windows on the main thread only; call show there")
        with warnings.catch_warnings(action="ignore"):
            if glfw.init():
                return
        if gui_libraries.has_only_wayland() and not glfw.platform_supported(glfw.PLATFORM_WAYLAND):
            raise DisplayError(
                "GLFW is already loaded for X11, and there is only Wayland",
                "import glfw and imgui_bundle only after show, or start XWayland",
            )
        raise DisplayError(
            "there is no display to open a window on; start from a desktop, "
            "or use `lifescope render` or `lifescope run`, which need none"
        )

    def __init__(self, settings: Settings) -> None:
        size = _size_that_fits(
            max(settings.width, _LEAST_SIZE[0]), max(settings.height, _LEAST_SIZE[1])
        )
        self.canvas: Any = RenderCanvas(size=size, title="lifescope", max_fps=self.max_fps)
        self.loop: Any = loop
        self._window, self._title = glfw_window(self.canvas), ""
        self._scale = 0.0
        self._limit_size()
        glfw.set_key_callback(self._window, self._on_key)
        glfw.set_scroll_callback(self._window, self._on_scroll)
        # On macOS and Wayland an icon belongs to the application, and GLFW would warn.
        if glfw.get_platform() not in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND):
            glfw.set_window_icon(self._window, len(SIDES), list(map(icon, SIDES)))
        self._windowed: tuple[int, int, int, int] | None = None
        """While it fills the screen, the place and size to go back to."""
        self._size = size
        """The last that it had as an ordinary window, in logical pixels."""

        def remember_size(_: object) -> None:
            # A size that the screen forced is not one that the user chose.
            if max(abs(side - first) for side, first in zip(self._size, size, strict=True)) > 1:
                settings.change(width=round(self._size[0]), height=round(self._size[1]))

        self.canvas.add_event_handler(self._on_resize, "resize")
        self.canvas.add_event_handler(remember_size, "close")

    def _on_resize(self, event: dict[str, Any]) -> None:
        size = event["width"], event["height"]
        # On Windows a minimised window has no size.
        if min(size) > 1 and not self._windowed and not self.canvas.get_closed():
            self._size = size
            self._limit_size()

    def _limit_size(self) -> None:
        """Again whenever the window moves to a display of another scale."""
        # On macOS and Wayland GLFW counts in logical pixels already.
        is_logical = glfw.get_platform() in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND)
        scale = 1 if is_logical else self.canvas.get_pixel_ratio()
        if scale != self._scale:
            self._scale = scale
            least = (int(side * scale) for side in _size_that_fits(*_LEAST_SIZE))
            glfw.set_window_size_limits(self._window, *least, glfw.DONT_CARE, glfw.DONT_CARE)

    def _on_scroll(self, window: Any, across: float, up: float) -> None:
        if notches := _NOTCHES.get(glfw.get_platform()):
            across, up = notches(across), notches(up)
        pass_scroll(self.canvas, window, across, up)

    def _on_key(self, window: Any, key: int, scancode: int, action: int, held: int) -> None:
        """The canvas counts presses and releases, and so would take Alt to be held for ever once
        the window manager has swallowed its release, as it does after Alt+F4."""
        modifiers = tuple(name for name, bit in _MODIFIERS.items() if held & bit)
        pass_key(self.canvas, modifiers, window, key, scancode, action, held)

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        def veto(window: Any) -> None:
            glfw.set_window_should_close(window, False)
            on_close()

        glfw.set_window_close_callback(self._window, veto)
        glfw.set_drop_callback(self._window, lambda _, paths: on_drop(list(map(Path, paths))))

    @property
    def text(self) -> str:
        # GLFW warns of a clipboard that is empty or holds no text.
        with warnings.catch_warnings(action="ignore"):
            data: bytes = glfw.get_clipboard_string(None) or b""
        return data.decode(errors="replace")

    @text.setter
    def text(self, text: str) -> None:
        glfw.set_clipboard_string(None, text)

    def set_title(self, title: str) -> None:
        # The canvas's own method would expand a "$fps" in a file's name.
        if title != self._title:
            self._title = title
            glfw.set_window_title(self._window, title)

    def toggle_full_screen(self) -> None:
        window = self._window
        if self._windowed:
            place, self._windowed = self._windowed, None
            glfw.set_window_monitor(window, None, *place, glfw.DONT_CARE)
            return
        # Wayland keeps a window's position to itself, and GLFW warns of that.
        with warnings.catch_warnings(action="ignore"):
            x, y = glfw.get_window_pos(window)
        width, height = glfw.get_window_size(window)
        if monitor := _monitor_at(x + width // 2, y + height // 2):
            self._windowed = x, y, width, height
            # Or a click on another screen would minimise it.
            glfw.set_window_attrib(window, glfw.AUTO_ICONIFY, False)
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(window, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def can_pick_files(self) -> bool:
        """A window that fills the screen may stay in front of them."""
        return not self._windowed and pickers.are_available()

    def letter_at(self, us_letter: str) -> str:
        """On a layout with other than Latin letters, shortcuts keep their US places."""
        with warnings.catch_warnings(action="ignore"):
            name = glfw.get_key_name(ord(us_letter), 0) or ""
        return name.upper() if name and name.isascii() else us_letter


def _monitor_at(x: int, y: int) -> Any:
    for monitor in glfw.get_monitors():
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        if 0 <= x - left < size.width and 0 <= y - top < size.height:
            return monitor
    return glfw.get_primary_monitor()


def _size_that_fits(*size: int) -> tuple[float, ...]:
    monitor = glfw.get_primary_monitor()
    if not monitor:
        return size
    scale = glfw.get_monitor_content_scale(monitor)[0]
    # macOS gives the work area in logical pixels already.
    scale = 1 if glfw.get_platform() == glfw.PLATFORM_COCOA else scale
    room = [side / scale for side in glfw.get_monitor_workarea(monitor)[2:]]
    return tuple(
        side if side <= most else 0.92 * most for side, most in zip(size, room, strict=True)
    )


SIDES = 16, 32, 64
_GLIDER = (1, 0), (2, 1), (0, 2), (1, 2), (2, 2)
_RIM, _GLASS, _CELL = "#3d9bf0", "#10213a", "#ffffff"
_SMOOTHING = 4


def icon(side: int) -> Image.Image:
    """Laid out on a grid of 16, so that the cells are sharp at the smallest size."""
    image = Image.new("RGBA", (side * _SMOOTHING,) * 2, _RIM + "00")
    pen, unit = ImageDraw.Draw(image), side * _SMOOTHING / 16

    def box(left: float, top: float, size: float) -> tuple[float, ...]:
        return left * unit, top * unit, (left + size) * unit - 1, (top + size) * unit - 1

    pen.line((11 * unit, 11 * unit, 14.6 * unit, 14.6 * unit), _RIM, round(2.6 * unit))
    pen.ellipse(box(13.3, 13.3, 2.6), _RIM)
    pen.ellipse(box(0, 0, 14), _GLASS, _RIM, round(1.4 * unit))
    gap = 0.125 * (side > 32)
    for column, row in _GLIDER:
        pen.rectangle(box(4 + 2 * column + gap, 4 + 2 * row + gap, 2 - 2 * gap), _CELL)
    return image.reduce(_SMOOTHING)
