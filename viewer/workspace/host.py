"""What the viewer needs of the place that it is shown in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class KeyConventions:
    """What users of a host expect of its keys."""

    command_keys: tuple[str, ...] = ("Control",)
    """The modifiers that the table of actions calls Ctrl, as the canvas names them."""
    command_name: str = "Ctrl"
    taken_keys: tuple[str, ...] = ()
    """Those that the system or the browser keeps for itself."""
    always_asks_to_save: bool = False
    """Where Ctrl+S may have been meant for something else."""

    def hints(self, keys: Sequence[str]) -> list[str]:
        """The keys that reach the viewer, as its users call them."""
        received = (key for key in keys if key not in self.taken_keys)
        return [key.replace("Ctrl", self.command_name) for key in received]


@dataclass(frozen=True)
class FileRequest:
    kind: str
    """Open, save or folder, in lower case."""
    title: str
    folder: Path
    name: str
    suffixes: tuple[str, ...]


class Picker(Protocol):
    """A file dialog of the system's, while it is open."""

    def is_done(self) -> bool: ...

    def path(self) -> Path | None:
        """Once it is done. None if it was cancelled, or failed."""

    def close(self) -> None: ...


class Host(Protocol):
    canvas: Any
    loop: Any
    max_fps: int
    conventions: KeyConventions
    text: str
    """The clipboard."""

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        """`on_close` is called in place of closing."""

    def set_title(self, title: str) -> None: ...

    def toggle_full_screen(self) -> None: ...

    def can_pick_files(self) -> bool:
        """Whether the system's file dialogs would appear before the user."""

    def letter_at(self, us_letter: str) -> str:
        """What the user's layout has where the canvas reports this capital."""
