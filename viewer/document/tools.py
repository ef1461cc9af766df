"""The mouse tools, which draw on a world or model, select its cells or pick a cell's state.

They are given the pointer's position in cell coordinates, and run on the window's thread.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum

from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.document.paste import Paste

Cell = tuple[int, int]
"""The x and y of a cell."""


class Tool(Enum):
    DRAW = "draw"
    PICK = "pick"
    SELECT = "select"
    PAN = "pan"


class Tools(ABC):
    """The chosen mouse tool and the gesture under way, for editing a world or painting a model.

    A gesture is a `press`, any number of calls to `drag`, and a `release`.
    """

    def __init__(self) -> None:
        self.tool = Tool.PAN
        self.selection: Rect | None = None
        self.paste: Paste | None = None
        self.paste_waits_at: Cell | None = None
        """The grid position where the user clicked to paste, while a dialog asks how to proceed.

        Meanwhile the pattern's preview stays there, and does not follow the pointer. With no such
        dialog, the value is None.
        """
        self.line: tuple[Cell, Cell] | None = None
        """The end cells of a straight line that the user is dragging out, to draw on release."""
        self._gesture: Callable[[Cell], None] | None = None

    @property
    def is_in_gesture(self) -> bool:
        return self._gesture is not None

    def take_over_from(self, other: "Tools") -> None:
        """Switch an inactive tab to the mouse tool of the active tab, whose tools are `other`.

        This is called when the two are side by side, and the user clicks in the inactive one.
        """
        self.tool = other.tool

    def follow_undo(self) -> None:  # noqa: B027
        """Bring the selection up to date, after an undo or a redo has been asked for."""

    def choose_panel(self, panel: int) -> None:  # noqa: B027
        """Make the next click or drag paint a layer in `panel`, if it has a paintable one.

        A panel is one of the stacks of layers that a model shows side by side.
        """

    @abstractmethod
    def press(self, cell: Cell, tool: Tool) -> None:
        """Start a click or drag at `cell` with the mouse tool `tool`, such as Draw or Select."""

    def start_line(self, start: Cell) -> None:
        """Start a mouse drag that draws a straight line from the cell `start`."""

        def stretch(end: Cell) -> None:
            self.line = start, end

        self._gesture = stretch
        stretch(start)

    def drag(self, cell: Cell) -> None:
        if self._gesture:
            self._gesture(cell)

    def release(self) -> None:
        if line := self.line:
            self.line = None
            self.press(line[0], Tool.DRAW)
            self.drag(line[1])
        self._gesture = None
