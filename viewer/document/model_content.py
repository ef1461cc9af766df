"""The part of a simulation's document that only its worker touches.

A large field is sampled for each frame. Once it is still, spare time goes on the exact picture.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.viewer.document.content import ReportRequest
from lifescope.viewer.document.model_timeline import ModelTimeline
from lifescope.viewer.document.services import Services
from lifescope.viewer.document.simulation_report import SimulationReport
from lifescope.viewer.view import false_colour, limits
from lifescope.viewer.view.false_colour import Scale
from lifescope.viewer.view.limits import QUICK_CELLS

_LONGEST_WHOLE = 4096  # Texels along a side, which any adapter's texture holds.


class _Order(NamedTuple):
    """All that a raster depends on, besides the field."""

    scale: Scale
    area: Rect | None
    shift: int


class ModelContent:
    def __init__(self, model: Model, services: Services) -> None:
        self.model = model
        self.is_open = True
        self.timeline = ModelTimeline(model, self._forget_the_field)
        self._services = services
        self._forget_the_field()
        self._wanted = ReportRequest()
        self.seen = limits.first_limits(model, self.field)
        self._has_exact_limits = True

    def _forget_the_field(self) -> None:
        self._field: Field | None = None
        self._order: _Order | None = None
        self._refining: Iterator[None] | None = None
        self._has_exact_limits = self._has_exact_raster = False

    @property
    def field(self) -> Field:
        self._field = self._field or self.model.field()
        return self._field

    @property
    def generation(self) -> int:
        return self.model.generation

    def update_budget(self) -> None:
        allowed = self._services.memory.allowance(self).limit
        self.timeline.room = min(self.model.budget.limit, allowed) // 4

    def autosave(self) -> None:
        """The state is the script's, which has it back when the window closes."""

    def trim(self) -> None:
        self._refining = None

    def report(
        self, wanted: ReportRequest, unchanged: SimulationReport | None = None
    ) -> SimulationReport:
        field, self._wanted = self.field, wanted
        if self._order is None and not self._has_exact_limits:
            self.seen = limits.widened(field, self.seen, exactly=False)
            self._has_exact_limits = field.values.size <= QUICK_CELLS
        if (order := self._order_for(wanted)) != self._order:
            stride = false_colour.stride_for(order.area, order.shift) if order.area else 1
            self._raster = false_colour.raster_of(field, *order, stride)
            self._order, self._refining, self._has_exact_raster = order, None, stride == 1
        nbytes = self.timeline.nbytes
        if self.is_open:
            self._services.memory.set_need(self, nbytes)
        return replace(
            SimulationReport.of(self.model, field, self._raster),
            past=self.timeline.past(),
            nbytes=nbytes,
            scale=None if field.is_colour else order.scale,
            seen=self.seen,
            lines=self.timeline.lines() if wanted.plot else (),
            pointed=wanted.pointed and (wanted.pointed, self.value_at(wanted.pointed)),
        )

    def _order_for(self, wanted: ReportRequest) -> _Order:
        field, board = self.field, self.field.board
        scale = Scale.of(field, self.seen, wanted.colours, wanted.theme)
        if not wanted.cells:
            return _Order(scale, None, 0)
        # With all of a small field at hand, the window can pan and zoom during a slow step.
        is_small = board.width * board.height <= QUICK_CELLS and max(board[2:]) <= _LONGEST_WHOLE
        area = false_colour.area_for(board, board if is_small else wanted.cells, wanted.shift)
        return _Order(scale, area, wanted.shift)

    def refit_limits(self) -> None:
        self.seen = limits.first_limits(self.model, self.field)

    def index_of(self, cell: tuple[int, int]) -> tuple[int, int] | None:
        """Its row and column, if it is on the board."""
        board = self.field.board
        if not board.contains(Rect(*cell, 1, 1)):
            return None
        return cell[1] - board.y, cell[0] - board.x

    def value_at(self, cell: tuple[int, int]) -> Any:
        if not (index := self.index_of(cell)):
            return None
        values, missing = self.field.part(*(slice(at, at + 1) for at in index))
        # The shortest digits for a float32 are not those of the float64 that it becomes.
        is_single = values.dtype == np.float32
        values = values.astype(str).astype(float) if is_single else values
        return values[0, 0].tolist() if missing is None else None

    def without_cells(self, old: SimulationReport) -> SimulationReport:
        return replace(old, generation=self.generation, past=self.timeline.past())

    def has_idle_work(self, wanted: ReportRequest) -> bool:
        is_exact = self._has_exact_limits and self._has_exact_raster
        return wanted.is_still and self._order is not None and not is_exact

    def do_idle_work(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        self._refining = self._refining or self._refine()
        for _ in self._refining:
            if time.perf_counter() > deadline:
                return

    def _refine(self) -> Iterator[None]:
        if not self._has_exact_limits:
            seen = self.seen
            for seen in limits.widening(self.field, self.seen):  # noqa: B007
                yield
            self.seen, self._has_exact_limits = seen, True
        order = self._order_for(self._wanted)
        # A report that comes meanwhile is to show the old raster, and not start on another.
        self._order = order
        self._raster = yield from false_colour.rastering(self.field, *order)
        self._has_exact_raster = True

    def lent(self) -> AbstractContextManager[None]:
        return self.timeline.lent()

    def close(self, discard: bool) -> None:
        self._services.memory.forget(self)
