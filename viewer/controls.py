"""Gives each of the canvas's events either to the panels or to the cells and the actions."""

import sys
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from lifescope.viewer import actions
from lifescope.viewer.document.editor import Tool
from lifescope.viewer.workspace.dialogs import Question
from lifescope.viewer.workspace.workspace import Model

Event = dict[str, Any]
EVENTS = (
    "key_down",
    "key_up",
    "char",
    "pointer_down",
    "pointer_up",
    "pointer_move",
    "pointer_leave",
    "wheel",
)

_COMMAND = "Meta" if sys.platform == "darwin" else "Control"
# The last two are GLFW's code for the keypad's Enter, which rendercanvas takes for a character.
_KEY_NAMES = {
    "Escape": "Esc",
    **{f"Arrow{name}": name for name in actions.ARROWS},
    "ŏ": "Enter",
    "Ŏ": "Enter",
}
_ZOOM_PER_NOTCH = 2**0.5
_LEFT, _RIGHT = 1, 2
_SETTLING_FRAMES = 2


class Chrome(Protocol):
    """The panels, as far as input is concerned."""

    @property
    def is_typing(self) -> bool: ...

    @property
    def has_popup(self) -> bool: ...

    @property
    def is_behind(self) -> bool:
        """Whether it has been fed input that it has not acted on yet."""

    def pixel_in_view(self, x: float, y: float) -> tuple[tuple[float, float], bool]:
        """A pointer position in the viewport's pixels, and whether it is over the cells."""

    def feed(self, event: Event) -> None: ...

    def close_popups(self) -> None: ...


class Controls:
    """imgui learns of a click or a key only in the frames that follow. So after one that may move
    the focus, later events wait their turn; they can then never go to the wrong side.

    Printable keys come from `char` events, which follow the layout and repeat when held. `key_down`
    gives only the US position, so it serves for named keys and, through `letter_at`, shortcuts.
    """

    def __init__(self, model: Model, chrome: Chrome, letter_at: Callable[[str], str]) -> None:
        self._model, self._chrome, self._letter_at = model, chrome, letter_at
        self._waiting: deque[Event] = deque()
        self._settling, self._last_key = 0, ""
        self._opened: object = None, ""
        self._grip: tuple[float, float] | None = None
        self._button: int | None = None
        self._chrome_has_pointer = False

    def handle(self, event: Event) -> None:
        if self._model.is_deciding and event.get("key") == "Escape":
            # The worker may be in a step that takes for ever, and Esc must get through.
            self._model.player.abort()
        self._waiting.append(event)
        self._dispatch()

    def after_frame(self) -> bool:
        """Says whether another frame is needed."""
        was_settling = self._settling > 0
        if not self._chrome.is_behind:
            self._settling = max(0, self._settling - 1)
        waited = bool(self._waiting)
        self._dispatch()
        return was_settling or (waited and not self._model.is_deciding) or self._chrome.is_behind

    def _dispatch(self) -> None:
        while self._waiting:
            # A dialog may also have come from the worker, between events.
            if (opened := (self._model.notices.dialog, self._model.panel)) != self._opened:
                self._opened, self._settling = opened, _SETTLING_FRAMES + 1
            if self._settling or self._model.is_deciding:
                return
            event = self._waiting.popleft()
            if event["event_type"] in ("char", "key_down", "key_up"):
                self._type(event)
            else:
                self._point(event)

    def _type(self, event: Event) -> None:
        kind, model, chrome = event["event_type"], self._model, self._chrome
        if kind == "char":
            name = "Space" if event["data"] == " " else event["data"].upper()
            # On a Cyrillic or Greek layout, letters keep their US places.
            name = self._last_key if name.isalpha() and not name.isascii() else name
        else:
            event = event | {"key": self._key_name(event["key"])}
            held = [
                word
                for word, key in (("Ctrl+", _COMMAND), ("Shift+", "Shift"))
                if key in event["modifiers"]
            ]
            self._last_key = event["key"] if len(event["key"]) == 1 else ""
            is_named = len(event["key"]) > 1
            name = "".join(held) + event["key"] if is_named or "Ctrl+" in held else ""
            name = "" if "Alt" in event["modifiers"] else name.replace("Shift+Enter", "Enter")

        dialog = model.notices.dialog
        if kind == "key_up":
            chrome.feed(event)
            actions.release(model, event["key"])
        elif name == "Ctrl+Q":
            actions.press(model, name)
        elif dialog and name == "Esc":
            model.notices.cancel()
        elif isinstance(dialog, Question):
            if name == "Enter" or (choice := [one for one in dialog.answers if one[0] == name]):
                model.notices.answer(None if name == "Enter" else choice[0])
        elif dialog or chrome.is_typing:
            chrome.feed(event)
            self._settling = _SETTLING_FRAMES * name.endswith(("Enter", "Esc", "Tab"))
        elif chrome.has_popup and name == "Esc":
            chrome.close_popups()
        else:
            actions.press(model, name)

    def _key_name(self, key: str) -> str:
        if len(key) == 1 and key.isascii() and key != " ":
            return self._letter_at(key.upper())
        return _KEY_NAMES.get(key, key)

    def _point(self, event: Event) -> None:
        kind, model, chrome = event["event_type"], self._model, self._chrome
        if kind == "pointer_leave":
            model.pointer = model.pointer if self._button else None
            return
        pixel, over_cells = chrome.pixel_in_view(event["x"], event["y"])
        over_cells &= not (chrome.has_popup or model.notices.dialog or self._chrome_has_pointer)
        model.pointer = pixel if over_cells or self._button else None
        if self._button:
            self._drag(event, pixel)
        elif not over_cells or kind == "pointer_move":
            chrome.feed(event)
            if kind in ("pointer_down", "pointer_up"):
                self._chrome_has_pointer, self._settling = kind == "pointer_down", _SETTLING_FRAMES
        elif kind == "wheel":
            self._zoom(event, pixel)
        elif kind == "pointer_down":
            self._press(event, pixel)

    def _press(self, event: Event, pixel: tuple[float, float]) -> None:
        model, button = self._model, event["button"]
        tool = {_LEFT: model.editor.tool, _RIGHT: Tool.DRAW}.get(button, Tool.PAN)
        if model.shows_help or self._chrome.is_typing:
            # This click only takes the focus back.
            model.shows_help = False
            self._chrome.feed(event)
            self._chrome_has_pointer, self._settling = True, _SETTLING_FRAMES
            return
        self._button = button
        if model.editor.paste and button == _LEFT:
            model.place_paste()
        elif tool is Tool.PAN:
            self._grip = pixel
        else:
            model.camera.hold_still()
            model.editor.press(model.cell, tool)

    def _drag(self, event: Event, pixel: tuple[float, float]) -> None:
        model = self._model
        if event["event_type"] == "wheel":
            self._zoom(event, pixel)
        elif self._grip is None:
            model.editor.drag(model.cell)
        elif pixel != self._grip:
            model.camera.pan(pixel[0] - self._grip[0], pixel[1] - self._grip[1])
            self._grip = pixel
        if event["event_type"] == "pointer_up" and event["button"] == self._button:
            self._button = self._grip = None
            model.editor.release()

    def _zoom(self, event: Event, pixel: tuple[float, float]) -> None:
        if notches := max(-64, min(64, -event["dy"] / 100)):
            self._model.camera.zoom(_ZOOM_PER_NOTCH**notches, pixel)
