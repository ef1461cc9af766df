"""A cell of a Jupyter notebook."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lifescope.engine.system.errors import DisplayError
from lifescope.engine.system.extras import require
from lifescope.viewer.workspace.host import KeyConventions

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
# Keys may come before the page has said what machine it is on, so either modifier will do.
_ELSEWHERE = KeyConventions(("Control", "Meta"), taken_keys=_BROWSER_KEYS, always_asks_to_save=True)
_ON_MACOS = replace(_ELSEWHERE, command_name="Cmd", taken_keys=(*_BROWSER_KEYS, "Ctrl+Space"))


class NotebookCell:
    """The clipboard is the browser's, which tells what it holds only at a paste, or when asked."""

    max_fps = 30
    conventions = _ELSEWHERE

    def __init__(self) -> None:
        require("anywidget", "notebook", "the viewer in a notebook")
        from rendercanvas.asyncio import loop

        from lifescope.viewer.hosts.page_canvas import PageCanvas

        self.canvas: Any = PageCanvas(self.max_fps)
        self.canvas.on_message = self._hear
        self.loop: Any = loop
        self.tell: Callable[[str], None] = lambda _: None
        """Shows the user a failure."""
        self.on_conventions: Callable[[KeyConventions], None] = lambda _: None
        """Hears how the keys are named on the browser's machine."""
        self._text = self._title = ""
        self._is_pasted = False
        """Whether a paste has brought the text, and the viewer has had the focus since."""
        self._is_ahead = False
        """Whether the text is a copy that the browser has yet to take."""
        self._page = ""
        """The one that the user last worked in, as several may have the notebook open."""
        self._on_text: Callable[[], None] | None = None

    @property
    def text(self) -> str:
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text, self._is_ahead = text, True
        self.canvas.send({"type": "copy", "text": text, "page": self._page})

    def ask_for_text(self, then: Callable[[], None]) -> bool:
        if self._is_pasted or self._is_ahead:
            return False
        self._on_text = then
        self.canvas.send({"type": "read", "page": self._page})
        return True

    def _hear(self, message: dict[str, Any]) -> None:
        kind = message["type"]
        if kind in ("key_down", "pointer_down"):
            self._page = message["page"]
        elif kind == "seen":
            self.on_conventions(_ON_MACOS if message["has_cmd"] else _ELSEWHERE)
        elif kind == "focus_out":
            self._is_pasted = self._is_ahead = False
        elif kind == "copied":
            self._is_ahead = False
        elif kind == "clipboard":
            self._text = self._text if self._is_ahead else message["text"]
            then, self._on_text = self._on_text, None
            self._is_pasted = then is None
            if then:
                then()
        elif kind == "read_refused":
            self._on_text = None
            self.tell("the browser keeps its clipboard from the viewer; paste with Ctrl+V or Cmd+V")
        elif kind == "copy_refused":
            self.tell("the browser did not take the copy; press Ctrl+C or Cmd+C to give it again")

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
