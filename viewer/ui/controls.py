"""Sends each of the canvas's events to the panels, to the cells or to an action.

                      ┌─► the panels: typing in a field, or the pointer over a panel or menu
    event ─► queue ───┼─► actions.py: any other key
                      └─► the tools and the camera: the pointer over the cells

Where an event belongs depends on the keyboard focus, and imgui changes the focus only in the frames
that follow a click or a key. So after an event that may move the focus, later events wait in the
queue for a few frames. However fast the user types, a letter meant for a text field then never runs
a command. Events also wait while their meaning depends on an unfinished job.
"""

import math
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
"""The types of canvas event that `Controls.handle` is to be given."""

# Our names for the keys that the canvas names otherwise. The two odd letters are GLFW's code for
# the keypad's Enter, which rendercanvas mistakes for a character.
_KEY_NAMES = {
    "Escape": "Esc",
    **{f"Arrow{name}": name for name in actions.ARROWS},
    "ŏ": "Enter",
    "Ŏ": "Enter",
}
_ZOOM_PER_NOTCH = 2**0.5
_LEFT_BUTTON, _RIGHT_BUTTON = 1, 2
_FOCUS_FRAMES = 2  # The frames that imgui takes to move the focus after a click or a key.
_NUDGES = {f"Shift+{arrow}" for arrow in actions.ARROWS}
_SCROLL_KEYS = "Up", "Down", "PageUp", "PageDown"  # These scroll the help sheet while it is open.
_REPEAT_AFTER, _REPEAT_EVERY = 0.4, 0.04  # Seconds.
_DOUBLE_CLICK_SECONDS, _CLICK_PIXELS = 0.4, 4  # A pointer that moves further is dragging.
_SCROLL_MARGINS = {Tool.SELECT: 12, Tool.DRAW: 0}
"""For each mouse tool, how near the view's edge a drag starts to scroll it, in logical pixels."""
_LONGEST_SCROLL_SECONDS = 0.1  # After a slower frame, the view scrolls only for this long.


def _works_while_typing(name: str) -> bool:
    """Return whether a key is a shortcut that text fields have no use for, such as F6 or Ctrl+S."""
    return re.fullmatch(r"F\d+|Ctrl\+(Shift\+)?[^ACVXYZ]", name) is not None


class PanelInput(Protocol):
    """The methods of the imgui menus and panels that `Controls` needs to route input events.

    They are declared here so that this module need not import imgui.
    """

    @property
    def is_typing(self) -> bool:
        """Whether a text field has the keyboard focus."""

    @property
    def has_popup(self) -> bool:
        """Whether a menu, a drop-down list or a dialog is open."""

    @property
    def has_queued_input(self) -> bool:
        """Whether imgui has been fed events that it has not yet acted on."""

    def pixel_in_view(self, x: float, y: float) -> tuple[Pixel, bool]:
        """Convert a pointer position to physical pixels within the area where cells are drawn.

        The origin is that area's top left corner. Also return whether the position is inside it.
        """

    def feed(self, event: Event) -> None:
        """Pass an event to imgui."""

    def close_popups(self) -> None:
        """Close any open menu or drop-down list in the next frame."""

    def focus_field(self, key: str) -> bool:
        """Focus the open side panel's text field, if `key` is that panel's shortcut.

        Return whether it was focused.
        """


@dataclass
class _Drag:
    """A drag on the cells, from the press of a mouse button until its release."""

    document: Document
    """The document in which the mouse drag began. Switching to another tab ends the drag."""
    button: int
    pan_from: Pixel | None = None
    """The pointer's last position in a drag that pans the view, or None in an editing drag."""
    scroll_margin: float | None = None
    """How near the view's edge, in logical pixels, the mouse drag starts to scroll the view.

    It is None if the drag never scrolls.
    """
    has_moved: bool = False
    """Whether the pointer has left the place where the mouse button was pressed."""
    scrolled_at: float | None = None
    """When the mouse drag last scrolled the view (`time.perf_counter()`), if it is scrolling."""


@dataclass
class _HeldKey:
    """An arrow key that is held down, with Shift, to move the selection or a pasted pattern.

    We repeat it ourselves, since the desktop's canvas repeats only character keys.
    """

    name: str
    due: float
    """The `time.perf_counter()` at which the held key is next to repeat."""
    frames: int = 0

    def is_due(self) -> bool:
        """Return whether the held key should repeat now. Call this once a frame.

        A key never repeats in the first few frames after its press, since after one slow frame its
        release may still be unread.
        """
        self.frames += 1
        if self.frames <= _FOCUS_FRAMES or time.perf_counter() < self.due:
            return False
        self.due = time.perf_counter() + _REPEAT_EVERY
        return True


class Controls:
    """The queue of input events, and the rules for where each one goes.

    Printable keys are taken from `char` events, which follow the keyboard's layout and repeat when
    held. A `key_down` event gives only the key's position on a US keyboard, so it is used for named
    keys and for Ctrl shortcuts, whose letter `letter_at` translates to the user's layout.
    """

    def __init__(
        self, workspace: Workspace, panels: PanelInput, letter_at: Callable[[str], str]
    ) -> None:
        self._workspace, self._panels, self._letter_at = workspace, panels, letter_at
        self._queue: deque[Event] = deque()
        self._frames_to_wait = 0
        """The number of frames for which input must still wait while imgui moves the focus."""
        self._focus_state: object = None, "", False
        """The window's state at the last input event, kept to foresee a move of the keyboard focus.

        It is the open dialog, the open side panel, and whether a text field has asked for focus.
        """
        self._last_key = ""
        """The character that a US keyboard has on the key last pressed, or "" if it has none."""
        self._last_had_shift = False
        self._last_ran_script = False
        """Whether the key last pressed was a script's Alt shortcut.

        Any character that the key also types is then ignored.
        """
        self._drag: _Drag | None = None
        self._press: Event = {}
        """The event of the latest press of a mouse button on the cells."""
        self._may_double_click = False
        """Whether the latest press of a mouse button can be the first half of a double click."""
        self._held: _HeldKey | None = None
        self._panels_have_pointer = False
        """Whether a mouse button that was pressed over a menu, bar or panel is still held."""

    def handle(self, event: Event) -> None:
        """Queue an input event from the canvas, and handle the queued events in order.

        Events stay queued while the keyboard focus is moving, or while background work that they
        depend on is unfinished.
        """
        if event["event_type"] == "key_down" and event["key"] == "Escape":
            # Esc cannot wait its turn: the queue may be held up by a step that never ends.
            self._workspace.abort_jobs_blocking_input()
        if event["event_type"] not in ("pointer_move", "wheel"):
            self._held = None
        self._queue.append(event | {"received": time.perf_counter()})
        self._dispatch()

    def after_frame(self) -> bool:
        """Handle the key and mouse events that were queued until the window had been redrawn.

        Return whether the window should be redrawn again.
        """
        was_waiting_for_focus = self._frames_to_wait > 0
        if not self._panels.has_queued_input:
            self._frames_to_wait = max(0, self._frames_to_wait - 1)
        had_queued_events = bool(self._queue)
        self._dispatch()
        if self._workspace.notices.dialog or self._workspace.notices.failure:
            self._held = None
        if self._drag and self._scroll(self._drag):
            return True
        if self._held:
            if self._is_ready() and self._held.is_due():
                actions.press(self._workspace, self._held.name)
            return True
        return (
            was_waiting_for_focus
            or (had_queued_events and not self._workspace.input_must_wait)
            or self._panels.has_queued_input
        )

    def _dispatch(self) -> None:
        """Handle the queued input events in order, stopping if input must be held back.

        Input waits while the keyboard focus moves, during some background jobs, and after quitting.
        """
        workspace = self._workspace
        try:
            while self._queue and self._is_ready():
                event = self._queue.popleft()
                if event["event_type"] in ("char", "key_down", "key_up"):
                    self._route_key(event)
                else:
                    self._route_pointer(event)
        finally:
            workspace.input_is_waiting = bool(self._queue or self._drag)

    def _is_ready(self) -> bool:
        """Return whether the next input event can be handled now.

        If the keyboard focus may be about to move, hold all input until a few more frames have been
        drawn, so that keys reach the newly focused widget.
        """
        # This is checked before every event, since a worker can open a dialog at any time.
        focus_state = (
            self._workspace.notices.dialog,
            self._workspace.panel,
            self._workspace.notes_want_focus,
        )
        if focus_state != self._focus_state:
            self._focus_state = focus_state
            self._frames_to_wait = _FOCUS_FRAMES + 1
        # After quitting, nothing would offer to save a further edit.
        has_quit = self._workspace.closer.has_quit
        return not (self._frames_to_wait or self._workspace.input_must_wait or has_quit)

    # Keys.

    def _route_key(self, event: Event) -> None:
        workspace, panels = self._workspace, self._panels
        if event["event_type"] == "char":
            if self._last_ran_script:  # On macOS and in browsers, Alt with a letter also types.
                return
            name = self._name_of_character(event["data"])
        else:
            self._last_ran_script = False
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
            if name == "Enter":
                workspace.notices.user_acted()
            # The focus takes as long to reach the next field as it does to leave this one.
            self._frames_to_wait = 2 * _FOCUS_FRAMES * name.endswith(("Enter", "Esc", "Tab"))
        elif panels.has_popup and name == "Esc":
            panels.close_popups()
            self._frames_to_wait = _FOCUS_FRAMES  # A popup takes clicks until it has gone.
        elif workspace.shows_help and name in _SCROLL_KEYS:
            panels.feed(event)
        elif panels.focus_field(name):
            self._frames_to_wait = _FOCUS_FRAMES + 1
        else:
            actions.press(workspace, name)
            self._last_ran_script = name.startswith("Alt+") and name in workspace.script_menu.by_key
            if name in _NUDGES and workspace.active.editor and not self._queue:
                self._held = _HeldKey(name, time.perf_counter() + _REPEAT_AFTER)

    def _answer(self, question: Question, name: str) -> None:
        """Press the button of the dialog `question` whose shortcut is the key `name`, if any.

        Enter presses the first button.
        """
        by_key = {answer.key: answer for answer in question.answers if answer.key}
        if answer := (by_key | {"Enter": question.answers[0]}).get(name.removeprefix("Shift+")):
            self._workspace.notices.answer(answer)

    def _name_of_character(self, character: str) -> str:
        """Return the name by which `Action.keys` knows a typed character."""
        if character == " ":
            return "Shift+Space" if self._last_had_shift else "Space"
        if not character.isalpha():
            return character
        # On a Cyrillic or Greek layout, a key stands for the letter that a US keyboard has there.
        letter = character.upper() if character.isascii() else self._last_key
        # Shift is known from the last `key_down`: a capital may be due to Caps Lock, and a
        # browser's `char` event has no modifiers.
        return f"Shift+{letter}" if self._last_had_shift else letter

    def _name_of_key(self, key: str, modifiers: tuple[str, ...]) -> str:
        """Return the name by which `Action.keys` knows a key that has gone down.

        Return "" for a printable key, whose `char` event is still to come. Alt counts only
        with a letter or a digit, and without Ctrl, since some keyboards type with Ctrl+Alt.
        """
        has_command = any(one in modifiers for one in self._workspace.conventions.command_keys)
        self._last_key = key if len(key) == 1 else ""
        self._last_had_shift = "Shift" in modifiers
        if "Alt" in modifiers and self._last_key.isalnum() and not has_command:
            return "Alt+" + "Shift+" * self._last_had_shift + key
        if "Alt" in modifiers or (len(key) == 1 and not has_command):
            return ""
        has_shift = self._last_had_shift and key != "Enter"
        return "Ctrl+" * has_command + "Shift+" * has_shift + ("Space" if key == " " else key)

    def _key_name(self, key: str) -> str:
        """Translate the canvas's name for a key to the viewer's, in the user's keyboard layout."""
        if len(key) == 1 and key.isascii() and key != " ":
            return self._letter_at(key.upper())
        return _KEY_NAMES.get(key, key)

    # The pointer.

    def _route_pointer(self, event: Event) -> None:
        kind, workspace, panels = event["event_type"], self._workspace, self._panels
        if self._drag and self._drag.document is not workspace.active:
            self._end_drag()
        if kind == "pointer_leave":
            workspace.pointer = workspace.pointer if self._drag else None
            return
        pixel, is_in_view = panels.pixel_in_view(event["x"], event["y"])
        is_covered = panels.has_popup or workspace.notices.dialog or workspace.shows_help
        is_free = not (is_covered or self._panels_have_pointer)
        if self._drag:
            document: Document | None = self._drag.document
        else:
            slot = workspace.layout.slot_at(pixel) if is_in_view and is_free else None
            document, workspace.pointed_panel = slot[:2] if slot else (None, 0)
        workspace.pointed = document or workspace.active
        panel = workspace.pointed_panel
        local = workspace.layout.pixel_in(document, panel, pixel) if document else None
        workspace.pointer = local

        if local and kind == "wheel":
            if notches := max(-64, min(64, -event["dy"] / 100)):
                workspace.camera.zoom(_ZOOM_PER_NOTCH**notches, local)
        elif local and self._drag:
            self._continue_drag(self._drag, event, local)
        elif local and kind == "pointer_down":
            self._press_on_cells(event, local)
        elif not local or kind == "pointer_move":
            panels.feed(event)
            if kind == "pointer_down":
                workspace.notices.user_acted()
            if kind in ("pointer_down", "pointer_up"):
                self._panels_have_pointer = kind == "pointer_down"
                self._frames_to_wait = _FOCUS_FRAMES

    def _press_on_cells(self, event: Event, pixel: Pixel) -> None:
        """Handle a mouse press on the cells: start a drag, or place the pattern being pasted."""
        workspace, button = self._workspace, event["button"]
        if self._panels.is_typing:
            # This click only leaves the text field.
            self._panels.feed(event)
            self._panels_have_pointer = True
            self._frames_to_wait = _FOCUS_FRAMES
            return
        if workspace.pointed is not workspace.active:
            workspace.pointed.tools.take_over_from(workspace.tools)
            workspace.tabs.activate(workspace.pointed)
        if pixel[1] < 0:
            return  # The click is on the pane's caption.
        workspace.notices.user_acted()
        tool = {_LEFT_BUTTON: workspace.tools.tool, _RIGHT_BUTTON: Tool.DRAW}.get(button, Tool.PAN)
        self._drag = _Drag(workspace.active, button)
        has_shift = "Shift" in event.get("modifiers", ())
        is_double_click = self._is_double_click(event, tool, has_shift)
        if workspace.tools.paste and button == _LEFT_BUTTON:
            edit_commands.place_paste(workspace, workspace.cell)
        elif is_double_click:
            edit_commands.select_object(workspace)
            self._drag.pan_from = pixel if tool is Tool.PAN else None
        elif tool is Tool.PAN:
            self._drag.pan_from = pixel
        else:
            edit_commands.press(workspace, tool, has_shift)
            self._drag.scroll_margin = (
                _SCROLL_MARGINS.get(tool) if workspace.active.editor else None
            )

    def _is_double_click(self, event: Event, tool: Tool, has_shift: bool) -> bool:
        """Record a mouse press on the grid, and return whether it completes a double click.

        Only a left click with the Select or Pan tool counts, as it edits nothing. It does not count
        in a model's tab, with Shift held, or while a pattern is being pasted.
        """
        workspace = self._workspace
        counts = (
            event["button"] == _LEFT_BUTTON
            and tool in (Tool.SELECT, Tool.PAN)
            and workspace.active.editor is not None
            and not (has_shift or workspace.tools.paste)
        )
        is_double = (
            counts
            and self._may_double_click
            and event["received"] - self._press["received"] < _DOUBLE_CLICK_SECONDS
            and self._is_at_last_press(event)
        )
        self._press, self._may_double_click = event, counts and not is_double
        return is_double

    def _is_at_last_press(self, event: Event) -> bool:
        press = self._press
        return math.hypot(event["x"] - press["x"], event["y"] - press["y"]) <= _CLICK_PIXELS

    def _scroll(self, drag: _Drag) -> bool:
        """Scroll the view if the mouse `drag` is at the view's edge; return whether it scrolls."""
        workspace, now, last = self._workspace, time.perf_counter(), drag.scrolled_at
        drag.scrolled_at = None
        may_scroll = drag.has_moved and drag.document is workspace.active and not self._queue
        if may_scroll and drag.scroll_margin is not None and not workspace.notices.dialog:
            seconds = min(now - (last or now), _LONGEST_SCROLL_SECONDS)
            if edit_commands.scroll_at_edge(workspace, drag.scroll_margin, seconds):
                drag.scrolled_at = now
        return drag.scrolled_at is not None

    def _continue_drag(self, drag: _Drag, event: Event, pixel: Pixel) -> None:
        workspace = self._workspace
        if not self._is_at_last_press(event):
            drag.has_moved, self._may_double_click = True, False
        if drag.pan_from is None:
            # A world must not be edited while a dialog is open.
            if not workspace.notices.dialog:
                workspace.tools.drag(workspace.cell)
        elif pixel != drag.pan_from:
            workspace.camera.pan(pixel[0] - drag.pan_from[0], pixel[1] - drag.pan_from[1])
            drag.pan_from = pixel
        if event["event_type"] == "pointer_up" and event["button"] == drag.button:
            self._end_drag()

    def _end_drag(self) -> None:
        assert self._drag
        self._drag.document.tools.release()
        self._drag = None
