"""The pointer's tools on a model: painting a value into its array, and picking one from it."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.view import Index
from lifescope.viewer.document.error_messages import describe_error
from lifescope.viewer.document.model_content import ModelContent
from lifescope.viewer.document.model_timeline import Undo
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.tools import Cell, Tool, Tools
from lifescope.viewer.document.worker import Worker

if TYPE_CHECKING:
    from lifescope.viewer.document.document import Document

Patch = tuple[Index, NDArray[Any]]
"""The rows and columns of some cells, with the values that they had before they were painted."""

_BRUSH_PIXELS = 2.5  # The radius, so that a stroke can be seen however small the cells are.
_MOST_DABS = 1 << 14  # The most times that the brush is stamped along one move of the pointer.


class Painter(Tools):
    """Turns the user's clicks and drags into brush strokes on the array of a model."""

    def __init__(self, document: "Document", services: Services, can_paint: bool) -> None:
        super().__init__()
        self.can_paint = can_paint
        """Whether the model can be painted on. If not, the toolbar offers no value to paint."""
        self._document, self._messages = document, services.messages
        self._worker: Worker[ModelContent] = document.worker
        self._pen: Any = None

    @property
    def pen(self) -> Any:
        """The value that the brush paints into the model's array.

        Until the user chooses one, it is the top of the colour scale, or white in an RGB array.
        """
        report = self._worker.report
        if self._pen is not None:
            return self._pen
        if report.scale:
            return report.scale.limits.high
        return report.seen.high if report.seen else 1

    @pen.setter
    def pen(self, value: Any) -> None:
        self._pen = value

    def press(self, cell: Cell, tool: Tool) -> None:
        if tool is Tool.PICK:
            self._worker.submit(
                lambda content: content.value_at(cell, 0), self._take_pen, self._refused
            )
        elif tool is Tool.DRAW:
            # Fix the pen's value, as its default follows the colour scale, which paint can widen.
            self._pen = self.pen
            seen = self._worker.report.seen
            eraser = seen.low if seen and seen.low != self._pen else 0
            radius = int(_BRUSH_PIXELS / self._document.camera.view.scale)
            stroke = _Stroke(self._pen, eraser, radius)
            self._gesture = lambda to: self._worker.submit(
                partial(stroke.extend, to=to), None, self._refused
            )
            self._gesture(cell)

    def _take_pen(self, value: Any) -> None:
        if value is not None:
            self.pen, self.tool = value, Tool.DRAW

    def _refused(self, error: Exception) -> None:
        self._messages.fail(describe_error(error))


class _Stroke:
    """One drag of the brush over a model's array. The worker thread does the painting.

    A stroke that starts on a cell that already has the `pen` value paints the `eraser` value
    instead. Cells that are marked as missing data are left alone.
    """

    def __init__(self, pen: Any, eraser: float, radius: int) -> None:
        self._value, self._eraser = pen, eraser
        reach = np.arange(-radius, radius + 1)
        self._brush = np.argwhere(np.hypot(*np.meshgrid(reach, reach)) <= radius + 0.3) - radius
        self._radius = radius
        self._last: Cell | None = None
        self._patches: list[Patch] = []
        """The old values that the brush stroke has painted over in this generation, for undo."""
        self._generation = -1

    def extend(self, content: ModelContent, to: Cell) -> None:
        values = content.fields[0].values
        if self._last is None:
            self._value = _in_dtype_of(self._value, values)
            if np.all(content.value_at(to, 0) == self._value):
                self._value = _in_dtype_of(self._eraser, values)
        index = self._cells_under(content, self._last or to, to)
        self._last = to
        old = content.paint(0, index, self._value)
        is_new = self._generation != content.generation
        if is_new:
            self._generation, self._patches = content.generation, []
        self._patches.append((index, old))
        content.timeline.note_paint(_undoing(content, self._patches) if is_new else None)

    def _cells_under(self, content: ModelContent, start: Cell, end: Cell) -> Index:
        """Return the paintable cells that the brush covers on its way from `start` to `end`."""
        field, board = content.fields[0], content.fields[0].board
        ends = np.array([(y - board.y, x - board.x) for x, y in (start, end)], float)
        dabs = min(_MOST_DABS, 1 + int(np.abs(ends[1] - ends[0]).max()) // (1 + self._radius // 2))
        line = np.linspace(ends[1], ends[0], dabs + 1).round().clip(-(2**40), 2**40).astype(int)
        cells = (line[:, None] + self._brush).reshape(-1, 2)
        rows, columns = cells[((cells >= 0) & (cells < field.georeference.shape)).all(axis=1)].T
        is_free = ~field.is_background(field.values[rows, columns][None])[0]
        return rows[is_free], columns[is_free]


def _in_dtype_of(value: Any, values: NDArray[Any]) -> Any:
    """Convert `value` to the dtype of `values`, rounding and clipping it for an integer dtype."""
    if values.dtype.kind in "iu":
        held = np.iinfo(values.dtype)
        value = np.clip(np.round(value), held.min, held.max)
    return np.asarray(value).astype(values.dtype)


def _undoing(content: ModelContent, patches: list[Patch]) -> Undo:
    """Return a function that undoes a stroke by writing back the old values in `patches`.

    The stroke may go on adding to that list until the function is called.
    """

    def undo() -> Undo:
        replaced = [(index, content.paint(0, index, old)) for index, old in reversed(patches)]
        return _undoing(content, replaced)

    return undo
