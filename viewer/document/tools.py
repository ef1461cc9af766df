"""What the pointer does to a document. Gestures arrive as cells, on the window's thread."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum

from lifescope.engine.space.geometry import Rect
from lifescope.viewer.document.edit_jobs import Cell, Paste


class Tool(Enum):
    DRAW = "draw"
    PICK = "pick"
    SELECT = "select"
    PAN = "pan"


class Tools(ABC):
    def __init__(self) -> None:
        self.tool = Tool.PAN
        self.selection: Rect | None = None
        self.paste: Paste | None = None
        self._gesture: Callable[[Cell], None] | None = None

    def take_over_from(self, other: "Tools") -> None:
        """Side by side, the tool goes with the pointer into another pane."""
        self.tool = other.tool

    def forget_turn(self) -> None:  # noqa: B027
        """After an undo, a selection that was turned would no longer frame its cells."""

    @abstractmethod
    def press(self, cell: Cell, tool: Tool) -> None: ...

    def drag(self, cell: Cell) -> None:
        if self._gesture:
            self._gesture(cell)

    def release(self) -> None:
        self._gesture = None
