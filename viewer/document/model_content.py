"""The data of a tab that shows a user's grid model. Only the tab's background thread touches it.

The model's field (the array that it shows) is coloured here. While a large field is changing, only
a sample of its cells is read for each frame. Once it is still, idle time goes on computing the
exact image, and the field's exact minimum and maximum.
"""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.viewer.document.content import Content
from lifescope.viewer.document.model_timeline import ModelTimeline
from lifescope.viewer.document.report import Report, ReportRequest
from lifescope.viewer.document.services import Services
from lifescope.viewer.view import false_colour, limits
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.limits import QUICK_CELLS

_LONGEST_WHOLE = 4096  # Any GPU can hold a texture with this many texels along a side.


class _RasterSpec(NamedTuple):
    """Everything that a model's raster depends on, besides the array that it shows."""

    scale: ColourScale
    area: Rect | None
    shift: int


class ModelContent(Content):
    """A model with its timeline, and the cached array and raster of its present generation."""

    timeline: ModelTimeline

    def __init__(self, model: Model, services: Services) -> None:
        super().__init__(services)
        self.model = model
        self.timeline = ModelTimeline(model, self._forget_the_field)
        self._forget_the_field()
        self._request = ReportRequest()
        self.seen = limits.first_limits(model, self.field)
        """The lowest and the highest number that the model's array has held so far."""
        self._has_exact_limits = True

    def _forget_the_field(self) -> None:
        self._field: Field | None = None
        self._spec: _RasterSpec | None = None
        self._refining: Iterator[None] | None = None
        self._has_exact_limits = self._has_exact_raster = False

    @property
    def field(self) -> Field:
        self._field = self._field or self.model.fields()[0]
        return self._field

    def shows(self, subject: object) -> bool:
        # Running `show(array, step=f)` again makes another model of the same array.
        model = self.model
        return isinstance(subject, Model) and (subject is model or model.shares_state_with(subject))

    def update_budget(self) -> None:
        allowed = self._services.memory.allowance(self).limit
        self.timeline.most_snapshot_bytes = min(self.model.budget.limit, allowed) // 4

    def trim(self) -> None:
        self._refining = None

    def report(self, request: ReportRequest, unchanged: Report | None = None) -> Report:
        field, self._request = self.field, request
        if self._spec is None and not self._has_exact_limits:
            self.seen = limits.widened(field, self.seen, exactly=False)
            self._has_exact_limits = field.values.size <= QUICK_CELLS
        if (spec := self._spec_for(request)) != self._spec:
            stride = false_colour.stride_for(spec.area, spec.shift) if spec.area else 1
            self._raster = false_colour.raster_of(field, *spec, stride)
            self._spec, self._refining, self._has_exact_raster = spec, None, stride == 1
        self._claim_memory(self.timeline.nbytes)
        topology = field.topology
        lattice = Lattice.of_board(topology, field.georeference)
        return Report(
            name=self.model.name,
            generation=self.generation,
            topology=topology,
            lattice=lattice,
            fit_area=lattice.layout_rect(field.board),
            georeference=field.georeference,
            raster=self._raster,
            past=self.timeline.past(),
            nbytes=self.timeline.nbytes,
            dtype=field.values.dtype,
            frames=self.model.length,
            scale=None if field.is_colour else spec.scale,
            seen=self.seen,
            plots=self.timeline.plots() if request.needs_plots else (),
            pointed=request.pointed and (request.pointed, self.value_at(request.pointed)),
        )

    def _spec_for(self, request: ReportRequest) -> _RasterSpec:
        field, board = self.field, self.field.board
        scale = ColourScale.of(field, self.seen, request.colours, request.theme)
        if not request.cells:
            return _RasterSpec(scale, None, 0)
        # With all of a small field at hand, the window can pan and zoom during a slow step.
        is_small = board.width * board.height <= QUICK_CELLS and max(board[2:]) <= _LONGEST_WHOLE
        area = false_colour.area_for(board, board if is_small else request.cells, request.shift)
        return _RasterSpec(scale, area, request.shift)

    def refit_limits(self) -> None:
        """Fit the colour scale to the model's array as it is now, forgetting its past extremes."""
        self.seen = limits.first_limits(self.model, self.field)

    def _index_of(self, cell: tuple[int, int]) -> tuple[int, int] | None:
        """Return a cell's row and column in the model's array, or None if it is off the board."""
        board = self.field.board
        if not board.contains(Rect(*cell, 1, 1)):
            return None
        return cell[1] - board.y, cell[0] - board.x

    def value_at(self, cell: tuple[int, int]) -> Any:
        """Return a cell's value as a Python number or list, or None if the cell holds no data."""
        if not (index := self._index_of(cell)):
            return None
        values, missing = self.field.part(*(slice(at, at + 1) for at in index))
        # The shortest digits for a float32 are not those of the float64 that it becomes.
        is_single = values.dtype == np.float32
        values = values.astype(str).astype(float) if is_single else values
        return values[0, 0].tolist() if missing is None else None

    def has_idle_work(self, request: ReportRequest) -> bool:
        is_exact = self._has_exact_limits and self._has_exact_raster
        return request.refines_raster and self._spec is not None and not is_exact

    def do_idle_work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        self._refining = self._refining or self._refine()
        for _ in self._refining:
            if time.perf_counter() > deadline:
                return

    def _refine(self) -> Iterator[None]:
        """Recompute the colour scale and the image of the array from every cell, not a sample.

        Yield None often, so that the caller can pause the work.
        """
        if not self._has_exact_limits:
            seen = self.seen
            for seen in limits.widen_in_bands(self.field, self.seen):  # noqa: B007
                yield
            self.seen, self._has_exact_limits = seen, True
        spec = self._spec_for(self._request)
        # A report that is made meanwhile must show the old raster, and not start another.
        self._spec = spec
        self._raster = yield from false_colour.raster_in_bands(self.field, *spec)
        self._has_exact_raster = True
