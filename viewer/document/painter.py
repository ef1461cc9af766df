"""The mouse tools for a model: painting a value into one of its arrays, and picking up a value."""

import math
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
from lifescope.viewer.view.legends import Swatches

if TYPE_CHECKING:
    from lifescope.viewer.document.document import Document

_Overwritten = tuple[Index, NDArray[Any]]
"""The rows and columns of some cells, with the values that they had before they were painted."""

BRUSH_WIDTHS = None, 1, 3, 5, 9, 15, 25, 51, 101
"""The values of `Painter.brush_width` that the window offers."""

_BRUSH_PIXELS = 2.5  # The default radius, so that a stroke shows however small the cells are.
_MOST_DABS = 1 << 14  # The most times that the brush is stamped along one move of the pointer.


class Painter(Tools):
    """Turns the user's clicks and drags into brush strokes on a layer of a model."""

    def __init__(self, document: "Document", services: Services) -> None:
        super().__init__()
        self.brush_width: int | None = None
        """The brush's diameter, an odd number of cells, or None for a few pixels at any zoom."""
        self.is_used = False
        """Whether the user has ever begun a brush stroke on the model, even one not yet painted."""
        self._document, self._messages = document, services.messages
        self._worker: Worker[ModelContent] = document.worker
        self._layer = -1
        self._pens: dict[int, Any] = {}
        """The value that the user has chosen to paint with in each model layer, by layer index."""

    @property
    def paintable(self) -> list[int]:
        """The indices of the model's layers that can be painted, in the order that they are listed.

        That order takes each panel (a stack of layers) in turn, the top layer first.
        """
        report = self._worker.report
        return [number for number in report.stacked if report.layers[number].can_be_painted]

    @property
    def layer(self) -> int:
        """The index of the model's layer that the brush paints, or 0 if none can be painted."""
        paintable = self.paintable
        return self._layer if self._layer in paintable else next(iter(paintable), 0)

    @layer.setter
    def layer(self, number: int) -> None:
        self._layer = number

    @property
    def pen(self) -> Any:
        """The value that the brush paints into the model's chosen `layer`. Each layer has its own.

        Until the user chooses one, it is the code of the legend's first category other than 0, the
        top of the colour scale, or white in an RGB array. For a layer of whole numbers, the top is
        rounded down.
        """
        layer = self._worker.report.layers[self.layer]
        classes = layer.legend.swatches if isinstance(layer.legend, Swatches) else ()
        top = layer.limits.high
        if layer.dtype.kind in "iu":
            top = min(math.floor(top), np.iinfo(layer.dtype).max)
        elif layer.seen and layer.seen.is_whole and math.floor(top) > layer.seen.low:
            top = math.floor(top)
        default = next((one.code for one in classes if one.code), top)
        return self._pens.get(self.layer, default)

    @pen.setter
    def pen(self, value: Any) -> None:
        self._pens[self.layer] = value

    @property
    def radius(self) -> int:
        """The number of cells that the brush reaches each way from the cell under the pointer."""
        if self.brush_width:
            return self.brush_width // 2
        return int(_BRUSH_PIXELS / self._document.camera.view.scale)

    def choose_panel(self, panel: int) -> None:
        layers = self._worker.report.panels[panel].layers
        own = [number for number in reversed(layers) if number in self.paintable]
        if own and self.layer not in own:
            self.layer = own[0]

    def press(self, cell: Cell, tool: Tool) -> None:
        layer = self.layer
        if tool is Tool.PICK:
            take = partial(self._take_pen, layer)
            self._worker.submit(lambda content: content.value_at(cell, layer), take, self._refused)
        elif tool is Tool.DRAW:
            self.is_used = True
            # Fix the pen's value, as its default follows the colour scale, which paint can widen.
            self.pen = pen = self.pen
            if self.paintable and self._document.array_view:
                self._document.array_view.set_visible(True, layer)
            seen = self._worker.report.layers[layer].seen
            stroke = _Stroke(layer, pen, seen.low if seen and seen.low != pen else 0, self.radius)
            self._gesture = lambda to: self._worker.submit(
                partial(stroke.extend, to=to), None, self._refused
            )
            self._gesture(cell)

    def _take_pen(self, layer: int, value: Any) -> None:
        if value is not None:
            self._pens[layer], self.tool = value, Tool.DRAW

    def _refused(self, error: Exception) -> None:
        self._messages.fail(describe_error(error))


class _Stroke:
    """One drag of the brush over one layer of a model. The worker thread does the painting.

    A stroke that starts on a cell that already has the `pen` value paints the `eraser` value
    instead. Cells that are marked as missing data are left alone.
    """

    def __init__(self, layer: int, pen: Any, eraser: float, radius: int) -> None:
        self._layer, self._value, self._eraser = layer, pen, eraser
        reach = np.arange(-radius, radius + 1)
        self._brush = np.argwhere(np.hypot(*np.meshgrid(reach, reach)) <= radius + 0.3) - radius
        self._radius = radius
        self._last: Cell | None = None
        self._overwritten: list[_Overwritten] = []
        """The old values that the brush stroke has painted over in this generation, for undo."""
        self._generation = -1

    def extend(self, content: ModelContent, to: Cell) -> None:
        dtype = content.fields[self._layer].values.dtype
        if self._last is None:
            self._value = _in_dtype(self._value, dtype)
            if np.all(content.value_at(to, self._layer) == self._value):
                self._value = _in_dtype(self._eraser, dtype)
        index = self._cells_under(content, self._last or to, to)
        self._last = to
        old = content.paint(self._layer, index, self._value)
        is_new = self._generation != content.generation
        if is_new:
            self._generation, self._overwritten = content.generation, []
        self._overwritten.append((index, old))
        undo = _undoing(content, self._layer, self._overwritten) if is_new else None
        content.timeline.note_paint(undo)

    def _cells_under(self, content: ModelContent, start: Cell, end: Cell) -> Index:
        """Return the paintable cells that the brush covers on its way from `start` to `end`."""
        field = content.fields[self._layer]
        board, shape = field.board, field.georeference.shape
        ends = np.array([(y - board.y, x - board.x) for x, y in (start, end)], float)
        dabs = min(_MOST_DABS, 1 + int(np.abs(ends[1] - ends[0]).max()) // (1 + self._radius // 2))
        line = np.linspace(ends[1], ends[0], dabs + 1).round().clip(-(2**40), 2**40).astype(int)
        cells = (line[:, None] + self._brush).reshape(-1, 2)
        inside = cells[((cells >= 0) & (cells < shape)).all(axis=1)]
        # The dabs overlap, and a cell that was listed twice would be kept twice for undo.
        rows, columns = np.divmod(np.unique(inside[:, 0] * shape[1] + inside[:, 1]), shape[1])
        is_free = ~field.is_background(field.values[rows, columns][None])[0]
        return rows[is_free], columns[is_free]


def _in_dtype(value: Any, dtype: np.dtype[Any]) -> Any:
    """Convert `value` to `dtype`, rounding and clipping it for an integer dtype."""
    if dtype.kind in "iu":
        held = np.iinfo(dtype)
        value = np.clip(np.round(value), held.min, held.max)
    return np.asarray(value).astype(dtype)


def _undoing(content: ModelContent, layer: int, overwritten: list[_Overwritten]) -> Undo:
    """Return a function that undoes a brush stroke by writing back the values in `overwritten`.

    The stroke may go on adding old values to that list until the function is called.
    """

    def undo() -> Undo:
        replaced = [
            (index, content.paint(layer, index, old)) for index, old in reversed(overwritten)
        ]
        return _undoing(content, layer, replaced)

    return undo
