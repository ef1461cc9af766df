"""What the viewer needs of the place that it is shown in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol


class Host(Protocol):
    canvas: Any
    loop: Any
    max_fps: int
    text: str
    """The clipboard."""

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[Path], None]) -> None:
        """`on_close` is called in place of closing."""

    def set_title(self, title: str) -> None: ...

    def letter_at(self, us_letter: str) -> str:
        """What the user's layout has where the canvas reports this capital."""
