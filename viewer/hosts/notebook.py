"""A cell of a Jupyter notebook, through rendercanvas's notebook back end."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lifescope.engine.errors import DisplayError
from lifescope.engine.support.extras import require
from lifescope.viewer.hosts.protocol import Conventions

_SIZE = 900, 560
_BROWSER_KEYS = (
    "Ctrl+N",
    "Ctrl+Shift+N",
    "Ctrl+T",
    "Ctrl+Shift+T",
    "Ctrl+W",
    "Ctrl+Tab",
    "Ctrl+Shift+Tab",
    "F11",
)


class Cell:
    """The page's clipboard is out of reach, so copy and paste stay within the viewer."""

    max_fps = 30
    # The browser may be on another kind of machine than the kernel, so either modifier will do.
    conventions = Conventions(
        ("Control", "Meta"), taken_keys=_BROWSER_KEYS, always_asks_to_save=True
    )

    def __init__(self) -> None:
        require("anywidget", "notebook", "the viewer in a notebook")
        from rendercanvas.anywidget import RenderCanvas, loop

        self.canvas: Any = RenderCanvas(size=_SIZE, max_fps=self.max_fps)
        self.loop: Any = loop
        self.text = self._title = ""

    def listen(self, on_close: Callable[[], None], on_drop: Callable[[list[Path]], None]) -> None:
        """A cell has no close button, and takes no files."""

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            # The canvas would expand a "$fps", but not with an invisible joiner in it.
            self.canvas.set_title(title.replace("$", "$\u2060"))

    def toggle_full_screen(self) -> None:
        raise DisplayError("a notebook's cell cannot fill the screen; drag its corner instead")

    def can_pick_files(self) -> bool:
        """They would open on the kernel's machine."""
        return False

    def letter_at(self, us_letter: str) -> str:
        """Browsers follow the layout already."""
        return us_letter
