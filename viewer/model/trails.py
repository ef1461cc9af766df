"""Fading trails: a decay of successive rasters, which the engine knows nothing of."""

from dataclasses import replace

import numpy as np

from lifescope.engine.cells.bits import States
from lifescope.engine.cells.raster import BLANK, Raster
from lifescope.engine.geometry import Rect
from lifescope.viewer.model.report import Report
from lifescope.viewer.model.themes import TRAIL_LENGTH, has_room_for_trails


class Trails:
    """Close up, a dead cell takes one of the top `TRAIL_LENGTH` texel values, the lower the longer
    ago it lived. From afar, densities ebb slowly."""

    def __init__(self) -> None:
        self._source = self._shown = BLANK
        self._glow: States = BLANK.texels
        self._moment: tuple[str, int] = "", 0

    def added_to(self, report: Report) -> Report:
        raster = report.raster
        if raster is not self._source:
            name, generation = self._moment
            continues = name == report.name and generation <= report.generation
            glow = self._glow if continues else BLANK.texels
            if continues and generation < report.generation:
                last = self._source.texels
                if self._source.shift:
                    glow = np.maximum(glow, last)
                    glow -= (glow >> 3) + (glow > 0)
                else:
                    glow = np.where(last, np.uint8(TRAIL_LENGTH), glow - (glow > 0))
            self._glow = _moved_onto(replace(self._source, texels=glow), raster)
            self._source, self._moment = raster, (report.name, report.generation)
            if raster.shift:
                self._shown = replace(raster, texels=np.maximum(raster.texels, self._glow))
            elif has_room_for_trails(report.states):
                trail = (self._glow + np.uint8(255 - TRAIL_LENGTH)) * (self._glow > 0)
                self._shown = replace(raster, texels=np.where(raster.texels, raster.texels, trail))
            else:
                self._shown = raster
        return replace(report, raster=self._shown)


def _moved_onto(old: Raster, new: Raster) -> States:
    """The old texels in the new one's frame."""
    texels = np.zeros(new.texels.shape, np.uint8)
    corner = (old.x - new.x) >> new.shift, (old.y - new.y) >> new.shift
    held = Rect(*corner, old.texels.shape[1], old.texels.shape[0])
    if old.shift == new.shift and (
        part := held.overlap(Rect(0, 0, texels.shape[1], texels.shape[0]))
    ):
        own = part.moved(-held.x, -held.y)
        texels[part.y : part.bottom, part.x : part.right] = old.texels[
            own.y : own.bottom, own.x : own.right
        ]
    return texels
