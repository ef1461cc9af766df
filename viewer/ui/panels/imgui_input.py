"""Translates the canvas's events into imgui's input, and connects imgui to the clipboard."""

from typing import Any

from imgui_bundle import imgui

from lifescope.viewer.document.services import Clipboard

_Key = imgui.Key
_KEYS = {
    "Enter": _Key.enter,
    "Esc": _Key.escape,
    "Tab": _Key.tab,
    "Backspace": _Key.backspace,
    "Delete": _Key.delete,
    "Home": _Key.home,
    "End": _Key.end,
    "Left": _Key.left_arrow,
    "Right": _Key.right_arrow,
    "Up": _Key.up_arrow,
    "Down": _Key.down_arrow,
    **{letter: getattr(_Key, letter.lower()) for letter in "ACVXYZ"},
}
"""The keys that imgui is told about, which are those that edit text or move through a list."""
_MODIFIERS = {
    "Control": _Key.mod_ctrl,
    "Shift": _Key.mod_shift,
    "Alt": _Key.mod_alt,
    "Meta": _Key.mod_super,
}


def feed(io: imgui.IO, event: dict[str, Any]) -> None:
    """Queue a key, character, wheel or pointer event for imgui's next frames."""
    kind = event["event_type"]
    if kind == "char":
        io.add_input_characters_utf8(event["data"])
    elif kind in ("key_down", "key_up"):
        for name, key in _MODIFIERS.items():
            io.add_key_event(
                key, name in event["modifiers"] and (name, kind) != (event["key"], "key_up")
            )
        if event["key"] in _KEYS:
            io.add_key_event(_KEYS[event["key"]], kind == "key_down")
    elif kind == "wheel":
        io.add_mouse_wheel_event(-event["dx"] / 100, -event["dy"] / 100)
    else:
        # imgui gets key events only while the user types. A slider must know of Ctrl before that,
        # for Ctrl+click, so pointer events pass the modifiers on too.
        for name, key in _MODIFIERS.items():
            io.add_key_event(key, name in event.get("modifiers", ()))
        io.add_mouse_pos_event(event["x"], event["y"])
        if kind != "pointer_move" and 1 <= event["button"] <= 3:
            io.add_mouse_button_event(event["button"] - 1, kind == "pointer_down")


def share_clipboard(clipboard: Clipboard) -> None:
    """Make imgui's text fields copy to and paste from `clipboard`."""
    hooks = imgui.get_platform_io()
    hooks.platform_get_clipboard_text_fn = lambda _: clipboard.text
    hooks.platform_set_clipboard_text_fn = lambda _, text: setattr(clipboard, "text", text)
