"""The data of a tab that shows a user's grid model. Only the tab's background thread touches it.

The model's fields (the arrays that its layers show) are coloured here. While a large field is
changing, only a sample of its cells is read for each frame. Once it is still, idle time goes on
computing the exact image, and the field's exact minimum and maximum. A large field on a device,
such as a GPU, is only ever sampled.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.engine.models.view import Index
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.model_timeline import ModelTimeline
from lifescope.viewer.document.report import Pointed, Reading, Report, ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.compositor import Compositor, upright
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.limits import QUICK_CELLS, Limits, is_sampled

_LONGEST_WHOLE = 4096  # Any GPU can hold a texture with this many texels along a side.


class ModelContent(Content):
    """A model with its history, and the cached arrays and images of its present generation."""

    timeline: ModelTimeline

    def __init__(self, model: Model, colours: Colours, services: Services) -> None:
        super().__init__(services)
        self.model = model
        self.timeline = ModelTimeline(model, self._forget_the_fields)
        self._forget_the_fields()
        self._request = ReportRequest()
        self._colours = colours
        self._compositor = Compositor(model, colours)
        self._has_exact_limits = True

    def _forget_the_fields(self) -> None:
        self._fields: list[Field] = []
        self._drawn: Drawable | None = None
        self._refining: Iterator[None] | None = None
        self._has_exact_limits = False

    @property
    def _model_fields(self) -> list[Field]:
        """The model's displayed arrays, one for each layer, with rows in the model's own order."""
        if not self._fields:
            self._fields = self.model.fields()
            if self.model.view is not self._compositor.view:
                self._compositor = Compositor(self.model, self._colours)
        return self._fields

    @property
    def fields(self) -> list[Field]:
        """The model's displayed arrays, one for each layer, with their rows in the order drawn."""
        return [upright(field, self._colours) for field in self._model_fields]

    @property
    def seen(self) -> list[Limits | None]:
        """The lowest and the highest number that each of the model's displayed arrays has held."""
        return self._compositor.seen

    def shows(self, subject: object) -> bool:
        # Running `show(array, step=f)` again makes another model of the same array.
        model = self.model
        return isinstance(subject, Model) and (subject is model or model.shares_state_with(subject))

    def update_budget(self) -> None:
        allowed = self._services.memory.allowance(self).limit
        self.timeline.most_snapshot_bytes = min(self.model.budget.limit, allowed) // 4

    def close(self, discard: bool) -> None:
        super().close(discard)
        self.model.watch_state()

    def trim(self) -> None:
        self._refining = None

    def report(self, request: ReportRequest, unchanged: Report | None = None) -> Report:
        fields, self._request = self._model_fields, request
        if not (self._drawn or self._has_exact_limits):
            self._compositor.widen(fields, exactly=False)
            self._has_exact_limits = not any(map(is_sampled, fields))
        before, drawn = self._drawn, self._draw()
        if before and [id(one.raster) for one in before.panels] != [
            id(one.raster) for one in drawn.panels
        ]:
            self._refining = None
        self._claim_memory(self.timeline.nbytes)
        return Report(
            **vars(drawn),
            name=self.model.name,
            origin=self.model.origin,
            generation=self.generation,
            fit_area=drawn.lattice.layout_rect(fields[0].board),
            georeference=fields[0].georeference,
            past=self.timeline.past(),
            nbytes=self.timeline.nbytes,
            frames=self.model.length,
            plots=self.timeline.plots() if request.needs_plots else (),
            pointed=request.pointed and self._read(request.pointed),
        )

    def _draw(self) -> Drawable:
        """Return an image of the model's cells that are in view, from a sample if they are many."""
        fields, request = self._model_fields, self._request
        board = fields[0].board
        # With all of a small field at hand, the window can pan and zoom during a slow step.
        is_small = board.width * board.height <= QUICK_CELLS and max(board[2:]) <= _LONGEST_WHOLE
        cells = board if request.cells and is_small else request.cells
        self._drawn = self._compositor.draw(
            fields, request.colours, request.theme, cells, request.shift, is_quick=True
        )
        return self._drawn

    def refit_limits(self, layer: int) -> None:
        """Fit a model layer's colour scale to its present values, forgetting past extremes."""
        fields = self._model_fields
        self._compositor.refit(self.model, fields, [layer])

    def _index_of(self, cell: tuple[int, int]) -> tuple[int, int] | None:
        """Return a cell's row and column in the model's arrays as drawn, or None if outside."""
        board = self._model_fields[0].board
        if not board.contains(Rect(*cell, 1, 1)):
            return None
        return cell[1] - board.y, cell[0] - board.x

    def _row_in_model(self, rows: Any) -> Any:
        """Convert row numbers as drawn, which may be flipped, into rows of the model's arrays."""
        field = self._model_fields[0]
        return rows if upright(field, self._colours) is field else field.board.height - 1 - rows

    def _read(self, cell: tuple[int, int]) -> Pointed | None:
        """Return a cell's value in each of the model's layers, or None if it is off the grid."""
        if not (index := self._index_of(cell)):
            return None
        values = [self.value_at(cell, layer) for layer in range(len(self._model_fields))]
        labels = (self._compositor.label_of(*one) for one in enumerate(values))
        readings = tuple(map(Reading, values, labels))
        first = self._model_fields[0]
        coordinates = "" if first.georeference.bounds else first.orientation.coordinates_at(*index)
        return Pointed(cell, self._row_in_model(index[0]), index[1], readings, coordinates)

    def paint(self, layer: int, index: Index, values: Any) -> NDArray[Any]:
        """Write `values` into the cells at `index` of a model's layer; return their old values.

        `index` gives rows and columns, with the rows counted as they are drawn.
        """
        return self.model.paint(layer, (self._row_in_model(index[0]), index[1]), values)

    def value_at(self, cell: tuple[int, int], layer: int) -> Any:
        """Return a cell's value as a Python number or list, or None if the cell holds no data."""
        if not (index := self._index_of(cell)):
            return None
        values, missing = self.fields[layer].part(*(slice(at, at + 1) for at in index))
        # A float32 is converted through its text, so that 0.1 does not become 0.10000000149.
        is_single = values.dtype == np.float32
        values = values.astype(str).astype(float) if is_single else values
        return values[0, 0].tolist() if missing is None else None

    def has_idle_work(self, request: ReportRequest) -> bool:
        is_exact = self._has_exact_limits and self._compositor.is_exact
        return request.refines_raster and self._drawn is not None and not is_exact

    def do_idle_work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        self._refining = self._refining or self._refine()
        for _ in self._refining:
            if time.perf_counter() > deadline:
                return
        self._refining = None

    def _refine(self) -> Iterator[None]:
        """Recompute each model layer's value range and image from every cell, not from a sample.

        Yield None often, so that the caller can pause the work.
        """
        if not self._has_exact_limits:
            yield from self._compositor.widen_in_bands(self._model_fields)
            self._has_exact_limits = True
            self._draw()
        yield from self._compositor.refine(self._model_fields)
