"""The desktop host: a window made with rendercanvas and GLFW.

Call `gui_libraries.load` before importing this module. Sizes are in logical pixels unless they go
to or come from GLFW, which counts physical pixels on Windows and X11.
"""

import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import glfw
from PIL import Image, ImageDraw
from rendercanvas.base import BaseCanvasGroup
from rendercanvas.glfw import RenderCanvas

from lifescope.engine.system.errors import DisplayError
from lifescope.viewer.hosts import gui_libraries, pickers, trackpad
from lifescope.viewer.hosts.window_loop import loop
from lifescope.viewer.render.private_api import glfw_window, pass_key, pass_scroll, pass_size
from lifescope.viewer.workspace.host import KeyConventions
from lifescope.viewer.workspace.settings import Settings

_MIN_SIZE = 560, 400
_MODIFIERS = {
    "Alt": glfw.MOD_ALT,
    "Control": glfw.MOD_CONTROL,
    "Meta": glfw.MOD_SUPER,
    "Shift": glfw.MOD_SHIFT,
}
_SCROLL_CONVERTERS = {
    glfw.PLATFORM_COCOA: trackpad.notches_on_macos,
    glfw.PLATFORM_WAYLAND: trackpad.notches_on_wayland,
}
_MACOS_CONVENTIONS = KeyConventions(
    ("Meta",), "Cmd", taken_keys=("Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+Space")
)

_ICON_SIDES = 16, 32, 64
_GLIDER = (1, 0), (2, 1), (0, 2), (1, 2), (2, 2)
_RIM, _GLASS, _CELL = "#3d9bf0", "#10213a", "#ffffff"  # The icon's colours.
_ICON_OVERSAMPLING = 4


class _Canvas(RenderCanvas):  # type: ignore[misc]
    """A GLFW canvas on our `WindowLoop`. The user's own canvases keep rendercanvas's loop."""

    _rc_canvas_group = BaseCanvasGroup(loop)


class DesktopWindow:
    """A `Host` that is a window on the desktop. `Host` describes its public methods."""

    max_fps = 60
    conventions = _MACOS_CONVENTIONS if sys.platform == "darwin" else KeyConventions()

    @staticmethod
    def check_display() -> None:
        """Raise `DisplayError` if no window can be opened, since trying would abort the process."""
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
            max(settings.width, _MIN_SIZE[0]), max(settings.height, _MIN_SIZE[1])
        )
        self.canvas: Any = _Canvas(size=size, title="lifescope", max_fps=self.max_fps)
        self.loop: Any = loop
        self._window, self._title = glfw_window(self.canvas), ""
        self._scale = 0.0
        self._set_minimum_size()
        glfw.set_key_callback(self._window, self._on_key)
        glfw.set_scroll_callback(self._window, self._on_scroll)
        glfw.set_framebuffer_size_callback(
            self._window, lambda _, width, height: pass_size(self.canvas, width, height)
        )
        # On macOS and Wayland the icon belongs to the application, and setting one makes GLFW warn.
        if glfw.get_platform() not in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND):
            glfw.set_window_icon(self._window, len(_ICON_SIDES), list(map(_draw_icon, _ICON_SIDES)))
        self._windowed_rect: tuple[int, int, int, int] | None = None
        """The x, y, width and height to restore after full screen, or None if not full screen."""
        self._size = size
        """The latest size that the window had while neither full screen nor minimised."""

        def remember_size(_: object) -> None:
            # Save only a size that the user chose; the first may have been cut to fit the screen.
            if max(abs(side - first) for side, first in zip(self._size, size, strict=True)) > 1:
                settings.change(width=round(self._size[0]), height=round(self._size[1]))

        self.canvas.add_event_handler(self._on_resize, "resize")
        self.canvas.add_event_handler(remember_size, "close")

    def _on_resize(self, event: dict[str, Any]) -> None:
        size = event["width"], event["height"]
        # On Windows a minimised window has no size.
        if min(size) > 1 and not self._windowed_rect and not self.canvas.get_closed():
            self._size = size
            self._set_minimum_size()

    def _set_minimum_size(self) -> None:
        """Tell GLFW the window's minimum size, if the display's scale has changed."""
        # On macOS and Wayland GLFW counts in logical pixels already.
        is_logical = glfw.get_platform() in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND)
        scale = 1 if is_logical else self.canvas.get_pixel_ratio()
        if scale != self._scale:
            self._scale = scale
            minimum = (int(side * scale) for side in _size_that_fits(*_MIN_SIZE))
            glfw.set_window_size_limits(self._window, *minimum, glfw.DONT_CARE, glfw.DONT_CARE)

    def _on_scroll(self, window: Any, across: float, up: float) -> None:
        """Pass GLFW's scroll event to the canvas, converted to notches of a mouse wheel."""
        if to_notches := _SCROLL_CONVERTERS.get(glfw.get_platform()):
            across, up = to_notches(across), to_notches(up)
        pass_scroll(self.canvas, window, across, up)

    def _on_key(
        self, window: Any, key: int, scancode: int, action: int, modifier_bits: int
    ) -> None:
        """Pass GLFW's key event to the canvas, with the modifiers that are really held.

        The canvas tracks modifiers by their presses and releases. It would think that Alt was held
        for ever once the window manager had swallowed its release, as happens after Alt+F4.
        """
        modifiers = tuple(name for name, bit in _MODIFIERS.items() if modifier_bits & bit)
        pass_key(self.canvas, modifiers, window, key, scancode, action, modifier_bits)

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        def veto(window: Any) -> None:
            glfw.set_window_should_close(window, False)
            on_close()

        glfw.set_window_close_callback(self._window, veto)
        glfw.set_drop_callback(self._window, lambda _, paths: on_drop(list(map(Path, paths))))

    @property
    def text(self) -> str:
        # GLFW warns if the clipboard is empty or holds no text.
        with warnings.catch_warnings(action="ignore"):
            data: bytes = glfw.get_clipboard_string(None) or b""
        return data.decode(errors="replace")

    @text.setter
    def text(self, text: str) -> None:
        glfw.set_clipboard_string(None, text)

    def set_title(self, title: str) -> None:
        # The canvas's own `set_title` would expand a "$fps" in a file's name.
        if title != self._title:
            self._title = title
            glfw.set_window_title(self._window, title)

    def toggle_full_screen(self) -> None:
        window = self._window
        if self._windowed_rect:
            rect, self._windowed_rect = self._windowed_rect, None
            glfw.set_window_monitor(window, None, *rect, glfw.DONT_CARE)
            return
        # Wayland does not reveal a window's position, and GLFW warns when asked for it.
        with warnings.catch_warnings(action="ignore"):
            x, y = glfw.get_window_pos(window)
        width, height = glfw.get_window_size(window)
        if monitor := _monitor_at(x + width // 2, y + height // 2):
            self._windowed_rect = x, y, width, height
            # Without this, a click on another screen would minimise the window.
            glfw.set_window_attrib(window, glfw.AUTO_ICONIFY, False)
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(window, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def can_pick_files(self) -> bool:
        """Return whether the system's file dialogs can be used.

        They are not used in full screen, where the window might hide them.
        """
        return not self._windowed_rect and pickers.are_available()

    def letter_at(self, us_letter: str) -> str:
        """Return the letter on the user's keyboard at the place where a US one has `us_letter`.

        On a layout without Latin letters, shortcuts keep their US positions.
        """
        with warnings.catch_warnings(action="ignore"):
            name = glfw.get_key_name(ord(us_letter), 0) or ""
        return name.upper() if name and name.isascii() else us_letter


def _monitor_at(x: int, y: int) -> Any:
    """Return the monitor that contains a point of the desktop, or else the primary monitor."""
    for monitor in glfw.get_monitors():
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        if 0 <= x - left < size.width and 0 <= y - top < size.height:
            return monitor
    return glfw.get_primary_monitor()


def _size_that_fits(*size: int) -> tuple[float, ...]:
    """Return a width and a height, each reduced if it would not fit on the primary monitor."""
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


def _draw_icon(side: int) -> Image.Image:
    """Return the window's icon, a glider under a lens, as an image `side` pixels square.

    It is laid out on a grid of 16 units, so that the cells are sharp at the smallest size.
    """
    image = Image.new("RGBA", (side * _ICON_OVERSAMPLING,) * 2, _RIM + "00")
    pen, unit = ImageDraw.Draw(image), side * _ICON_OVERSAMPLING / 16

    def box(left: float, top: float, size: float) -> tuple[float, ...]:
        return left * unit, top * unit, (left + size) * unit - 1, (top + size) * unit - 1

    pen.line((11 * unit, 11 * unit, 14.6 * unit, 14.6 * unit), _RIM, round(2.6 * unit))
    pen.ellipse(box(13.3, 13.3, 2.6), _RIM)
    pen.ellipse(box(0, 0, 14), _GLASS, _RIM, round(1.4 * unit))
    gap = 0.125 * (side > 32)
    for column, row in _GLIDER:
        pen.rectangle(box(4 + 2 * column + gap, 4 + 2 * row + gap, 2 - 2 * gap), _CELL)
    return image.reduce(_ICON_OVERSAMPLING)
