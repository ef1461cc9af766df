"""Gives each of the canvas's events either to the panels or to the cells and the actions."""

import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from lifescope.viewer.document.document import Document
from lifescope.viewer.document.tools import Tool
from lifescope.viewer.ui import actions
from lifescope.viewer.workspace import edit_commands
from lifescope.viewer.workspace.dialogs import Question
from lifescope.viewer.workspace.tabs import Pixel
from lifescope.viewer.workspace.workspace import Workspace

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
_NUDGES = {f"Shift+{arrow}" for arrow in actions.ARROWS}
_REPEAT_AFTER, _REPEAT_EVERY = 0.4, 0.04


def _works_while_typing(name: str) -> bool:
    """Whether it is a shortcut that means nothing to text."""
    return re.fullmatch(r"F\d+|Ctrl\+(Shift\+)?[^ACVXYZ]", name) is not None


class PanelInput(Protocol):
    """The panels, as far as input is concerned."""

    @property
    def is_typing(self) -> bool: ...

    @property
    def has_popup(self) -> bool: ...

    @property
    def has_queued_input(self) -> bool:
        """Whether it has been fed input that it has not acted on yet."""

    def pixel_in_view(self, x: float, y: float) -> tuple[Pixel, bool]:
        """A pointer position from the corner of the area for cells, and whether it is in that."""

    def feed(self, event: Event) -> None: ...

    def close_popups(self) -> None: ...

    def focus_field(self, key: str) -> bool:
        """Does so if the key is that of the open panel, and the panel has a text field."""


@dataclass
class _Drag:
    document: Document
    """It ends if another becomes active."""
    button: int
    grip: Pixel | None = None
    """Of a pan."""


@dataclass
class _HeldKey:
    """The desktop's canvas repeats only characters, so a nudge is repeated here."""

    name: str
    due: float
    frames: int = 0

    def is_due(self) -> bool:
        """Is asked once a frame. After one slow frame, its release may not have been read yet."""
        self.frames += 1
        if self.frames <= _SETTLING_FRAMES or time.perf_counter() < self.due:
            return False
        self.due = time.perf_counter() + _REPEAT_EVERY
        return True


class Controls:
    """imgui learns of a click or a key only in the frames that follow. So after one that may move
    the focus, later events wait their turn; they can then never go to the wrong side.

    Printable keys come from `char` events, which follow the layout and repeat when held. `key_down`
    gives only the US position, so it serves for named keys and, through `letter_at`, shortcuts.
    """

    def __init__(
        self, workspace: Workspace, panels: PanelInput, letter_at: Callable[[str], str]
    ) -> None:
        self._workspace, self._panels, self._letter_at = workspace, panels, letter_at
        self._waiting: deque[Event] = deque()
        self._settling = 0
        """Frames for which events still wait."""
        self._opened: object = None, "", False
        self._last_key = ""
        self._last_had_shift = False
        self._drag: _Drag | None = None
        self._held: _HeldKey | None = None
        self._panels_have_pointer = False

    def handle(self, event: Event) -> None:
        if event["event_type"] == "key_down" and event["key"] == "Escape":
            # What waits ahead of it may be waiting for a step that takes for ever.
            self._workspace.abort_jobs_blocking_input()
        if event["event_type"] not in ("pointer_move", "wheel"):
            self._held = None
        self._waiting.append(event)
        self._dispatch()

    def after_frame(self) -> bool:
        """Says whether another frame is needed."""
        was_settling = self._settling > 0
        if not self._panels.has_queued_input:
            self._settling = max(0, self._settling - 1)
        waited = bool(self._waiting)
        self._dispatch()
        if self._workspace.notices.dialog or self._workspace.notices.failure:
            self._held = None
        if self._held:
            if self._is_ready() and self._held.is_due():
                actions.press(self._workspace, self._held.name)
            return True
        return (
            was_settling
            or (waited and not self._workspace.input_must_wait)
            or self._panels.has_queued_input
        )

    def _dispatch(self) -> None:
        workspace = self._workspace
        try:
            while self._waiting and self._is_ready():
                event = self._waiting.popleft()
                if event["event_type"] in ("char", "key_down", "key_up"):
                    self._type(event)
                else:
                    self._point(event)
        finally:
            workspace.input_is_waiting = bool(self._waiting or self._drag)

    def _is_ready(self) -> bool:
        # A dialog may also have come from a worker, between events.
        opened = (
            self._workspace.notices.dialog,
            self._workspace.panel,
            self._workspace.notes_want_focus,
        )
        if opened != self._opened:
            self._opened = opened
            self._settling = _SETTLING_FRAMES + 1
        is_over = self._workspace.closer.has_quit  # An edit could no longer be asked about.
        return not (self._settling or self._workspace.input_must_wait or is_over)

    # Keys.

    def _type(self, event: Event) -> None:
        workspace, panels = self._workspace, self._panels
        if event["event_type"] == "char":
            name = self._name_of_character(event["data"])
        else:
            event = event | {"key": self._key_name(event["key"])}
            if event["event_type"] == "key_up":
                panels.feed(event)
                actions.release(workspace, event["key"])
                return
            name = self._name_of_key(event["key"], event["modifiers"])

        dialog = workspace.notices.dialog
        if name == "Ctrl+Q":
            actions.press(workspace, name)
        elif dialog and name == "Esc":
            workspace.notices.cancel()
        elif isinstance(dialog, Question):
            self._answer(dialog, name)
        elif dialog or (panels.is_typing and not _works_while_typing(name)):
            panels.feed(event)
            # The focus takes as long to reach the next field as it does to leave this one.
            self._settling = 2 * _SETTLING_FRAMES * name.endswith(("Enter", "Esc", "Tab"))
        elif panels.has_popup and name == "Esc":
            panels.close_popups()
        elif panels.focus_field(name):
            self._settling = _SETTLING_FRAMES + 1
        else:
            actions.press(workspace, name)
            if name in _NUDGES and workspace.active.editor and not self._waiting:
                self._held = _HeldKey(name, time.perf_counter() + _REPEAT_AFTER)

    def _answer(self, question: Question, name: str) -> None:
        by_key = {answer.key: answer for answer in question.answers if answer.key}
        if answer := (by_key | {"Enter": question.answers[0]}).get(name.removeprefix("Shift+")):
            self._workspace.notices.answer(answer)

    def _name_of_character(self, character: str) -> str:
        if character == " ":
            return "Shift+Space" if self._last_had_shift else "Space"
        if not character.isalpha():
            return character
        # On a Cyrillic or Greek layout, letters keep their US places.
        letter = character.upper() if character.isascii() else self._last_key
        # A capital may be Caps Lock's, and a browser's `char` has no modifiers.
        return f"Shift+{letter}" if self._last_had_shift else letter

    def _name_of_key(self, key: str, modifiers: tuple[str, ...]) -> str:
        """Empty for a printable key, whose `char` is still to come."""
        has_command = any(one in modifiers for one in self._workspace.conventions.command_keys)
        self._last_key = key if len(key) == 1 else ""
        self._last_had_shift = "Shift" in modifiers
        if "Alt" in modifiers or (len(key) == 1 and not has_command):
            return ""
        has_shift = self._last_had_shift and key != "Enter"
        return "Ctrl+" * has_command + "Shift+" * has_shift + ("Space" if key == " " else key)

    def _key_name(self, key: str) -> str:
        if len(key) == 1 and key.isascii() and key != " ":
            return self._letter_at(key.upper())
        return _KEY_NAMES.get(key, key)

    # The pointer.

    def _point(self, event: Event) -> None:
        kind, workspace, panels = event["event_type"], self._workspace, self._panels
        if self._drag and self._drag.document is not workspace.active:
            self._end_drag()
        if kind == "pointer_leave":
            workspace.pointer = workspace.pointer if self._drag else None
            return
        pixel, is_in_view = panels.pixel_in_view(event["x"], event["y"])
        is_free = not (panels.has_popup or workspace.notices.dialog or self._panels_have_pointer)
        if self._drag:
            document: Document | None = self._drag.document
        else:
            document = workspace.layout.document_at(pixel) if is_in_view and is_free else None
        workspace.pointed = document or workspace.active
        workspace.pointer = local = workspace.layout.pixel_in(document, pixel) if document else None

        if local and kind == "wheel":
            if notches := max(-64, min(64, -event["dy"] / 100)):
                workspace.camera.zoom(_ZOOM_PER_NOTCH**notches, local)
        elif local and self._drag:
            self._continue_drag(self._drag, event, local)
        elif local and kind == "pointer_down":
            self._press(event, local)
        elif not local or kind == "pointer_move":
            panels.feed(event)
            if kind in ("pointer_down", "pointer_up"):
                self._panels_have_pointer = kind == "pointer_down"
                self._settling = _SETTLING_FRAMES

    def _press(self, event: Event, pixel: Pixel) -> None:
        workspace, button = self._workspace, event["button"]
        if workspace.shows_help or self._panels.is_typing:
            # This click only takes the focus back.
            workspace.shows_help = False
            self._panels.feed(event)
            self._panels_have_pointer = True
            self._settling = _SETTLING_FRAMES
            return
        if workspace.pointed is not workspace.active:
            workspace.pointed.tools.take_over_from(workspace.tools)
            workspace.tabs.activate(workspace.pointed)
        if pixel[1] < 0:
            return  # It is on the pane's caption.
        workspace.notices.user_acted()
        tool = {_LEFT: workspace.tools.tool, _RIGHT: Tool.DRAW}.get(button, Tool.PAN)
        self._drag = _Drag(workspace.active, button)
        if workspace.tools.paste and button == _LEFT:
            edit_commands.place_paste(workspace, workspace.cell)
        elif tool is Tool.PAN:
            self._drag.grip = pixel
        else:
            edit_commands.press(workspace, tool, "Shift" in event.get("modifiers", ()))

    def _continue_drag(self, drag: _Drag, event: Event, pixel: Pixel) -> None:
        workspace = self._workspace
        if drag.grip is None:
            # The worlds stand still behind a dialog.
            if not workspace.notices.dialog:
                workspace.tools.drag(workspace.cell)
        elif pixel != drag.grip:
            workspace.camera.pan(pixel[0] - drag.grip[0], pixel[1] - drag.grip[1])
            drag.grip = pixel
        if event["event_type"] == "pointer_up" and event["button"] == drag.button:
            self._end_drag()

    def _end_drag(self) -> None:
        assert self._drag
        self._drag.document.tools.release()
        self._drag = None
