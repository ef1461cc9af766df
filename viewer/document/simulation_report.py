"""What the window is told of a simulation, or of an array."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lifescope.engine.grid.raster import Raster
from lifescope.engine.models.field import Field
from lifescope.engine.models.model import Model
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.series import Line
from lifescope.viewer.view.false_colour import Scale
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.limits import Limits


@dataclass(frozen=True, kw_only=True)
class SimulationReport(Report):
    dtype: np.dtype[Any]
    frames: int | None = None
    """Of a recording. A still picture has one."""
    scale: Scale | None = None
    """None for a view that has colours of its own."""
    seen: Limits | None = None
    """Of the numbers so far."""
    lines: tuple[Line, ...] = ()
    pointed: tuple[tuple[int, int], Any] | None = None
    """The cell that the window asked about, and its value, which is None for background."""

    @classmethod
    def of(cls, model: Model, field: Field, raster: Raster) -> "SimulationReport":
        topology = field.topology
        lattice = Lattice.of_board(topology, field.georeference)
        return cls(
            name=model.name,
            topology=topology,
            lattice=lattice,
            georeference=field.georeference,
            generation=model.generation,
            subject=lattice.picture_of(field.board),
            raster=raster,
            dtype=field.values.dtype,
            frames=model.length,
        )

    @property
    def position(self) -> int:
        return self.generation % self.frames if self.frames else self.generation

    @property
    def last_position(self) -> int:
        return self.frames - 1 if self.frames else self.past.furthest
