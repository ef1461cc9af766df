"""Turns the canvas's events into actions and camera moves."""

import sys
from collections.abc import Callable
from typing import Any

from lifescope.viewer import actions
from lifescope.viewer.model.model import Model

EVENTS = ("key_down", "key_up", "char", "pointer_down", "pointer_up", "pointer_move", "wheel")

_COMMAND = "Meta" if sys.platform == "darwin" else "Control"
_KEYPAD_ENTER = ("ŏ", "Ŏ")  # GLFW's key code, which rendercanvas takes for a character.
_NAMED_KEYS = {
    "Enter": "Enter",
    "Tab": "Tab",
    "Escape": "Esc",
    **dict.fromkeys(_KEYPAD_ENTER, "Enter"),
    **{f"Arrow{name}": name for name in actions.ARROWS},
}
_ZOOM_PER_NOTCH = 2**0.5


class Controls:
    """Printable keys come from `char` events, which follow the layout and repeat when held.
    `key_down` gives only the US position, so it serves for named keys and, mapped by `letter_at`,
    for shortcuts."""

    def __init__(self, model: Model, letter_at: Callable[[str], str]) -> None:
        self._model, self._letter_at = model, letter_at
        self._grip: tuple[float, float] | None = None

    def handle(self, event: dict[str, Any]) -> bool:
        """Says whether anything may have changed."""
        kind, model = event["event_type"], self._model
        if kind == "char":
            actions.press(model, "Space" if event["data"] == " " else event["data"].upper())
        elif kind == "key_down":
            actions.press(model, self._key_name(event["key"], event["modifiers"]))
        elif kind == "key_up":
            actions.release(model, _NAMED_KEYS.get(event["key"], ""))
        else:
            return self._point(kind, event)
        return True

    def _key_name(self, key: str, modifiers: tuple[str, ...]) -> str:
        if "Alt" in modifiers:
            return ""
        if _COMMAND in modifiers and len(key) == 1 and key.isascii() and key.isalpha():
            return f"Ctrl+{self._letter_at(key.upper())}"
        return _NAMED_KEYS.get(key, "")

    def _point(self, kind: str, event: dict[str, Any]) -> bool:
        camera = self._model.camera
        pixel = event["x"] * camera.pixel_ratio, event["y"] * camera.pixel_ratio
        if kind == "wheel":
            if event["dy"]:
                camera.zoom(_ZOOM_PER_NOTCH ** max(-64, min(64, -event["dy"] / 100)), pixel)
            return True
        if kind == "pointer_down":
            self._model.shows_help = False
            self._grip = (
                pixel if event["button"] in (1, 3) and pixel[1] < camera.view.height else None
            )
            return True
        if self._grip is None:
            return False
        if pixel != self._grip:
            camera.pan(pixel[0] - self._grip[0], pixel[1] - self._grip[1])
        self._grip = pixel if kind == "pointer_move" else None
        return True
