"""The interface between the viewer and its *host*: a desktop window or a notebook cell.

The implementations are in `viewer/hosts/`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class KeyConventions:
    """The ways in which keyboard shortcuts differ between platforms, and in a notebook."""

    command_keys: tuple[str, ...] = ("Control",)
    """The modifier keys, as rendercanvas names them, that count as "Ctrl" in a shortcut."""
    command_name: str = "Ctrl"
    """The name that menus and messages show in place of "Ctrl"."""
    taken_keys: tuple[str, ...] = ()
    """The shortcuts that the system or browser intercepts, so the viewer never gets them."""
    always_asks_to_save: bool = False
    """Whether Save always opens a dialog, rather than overwriting the file at once.

    In Jupyter, a user who presses Ctrl+S may have meant to save the notebook instead.
    """

    def hints(self, keys: Sequence[str]) -> list[str]:
        """Return the shortcuts in `keys` that the system or browser does not intercept.

        On macOS, "Ctrl" is written as "Cmd".
        """
        received = (key for key in keys if key not in self.taken_keys)
        return [key.replace("Ctrl", self.command_name) for key in received]


@dataclass(frozen=True)
class FileRequest:
    """The settings with which to open one of the operating system's file dialogs."""

    kind: str
    """The purpose of the dialog: "open", "save" or "folder"."""
    title: str
    folder: Path
    name: str
    suffixes: tuple[str, ...]


class Picker(Protocol):
    """One of the operating system's file dialogs, while it is open."""

    def is_done(self) -> bool: ...

    def path(self) -> Path | None:
        """Return the path chosen in the system's file dialog, once `is_done` is true.

        Return None if the dialog was cancelled or failed.
        """

    def close(self) -> None: ...


class Host(Protocol):
    """The place where the viewer is shown, which supplies its canvas, event loop and clipboard."""

    canvas: Any
    loop: Any
    max_fps: int
    conventions: KeyConventions
    text: str
    """The text on the clipboard."""

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        """Call `on_close` instead of closing the window, and `on_drop` with files dropped on it."""

    def set_title(self, title: str) -> None: ...

    def toggle_full_screen(self) -> None: ...

    def can_pick_files(self) -> bool:
        """Return whether the system's file dialogs would appear on the user's own screen."""

    def letter_at(self, us_letter: str) -> str:
        """Return the letter on the user's keyboard at the place where a US one has `us_letter`."""
