"""Fading trails: a decay of successive rasters, which the engine knows nothing of."""

from dataclasses import replace

import numpy as np

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.viewer.view.themes import TRAIL_LENGTH, has_room_for_trails

_REACH = 96  # Texels beyond the pattern, which is all that a raster of the plane covers.


class Trails:
    """Close up, a dead cell takes one of the top `TRAIL_LENGTH` texel values, the lower the longer
    ago it lived. From afar, densities ebb slowly, and colours leave no trail."""

    def __init__(self) -> None:
        self._source = self._shown = self._cells = BLANK
        self._glow: States = BLANK.texels
        """In the frame of `_cells`, which are the source's."""
        self._generation = 0

    def added_to(self, raster: Raster, generation: int, states: int) -> Raster:
        if raster.is_coloured:
            self._source = self._cells = BLANK
            self._glow = BLANK.texels
            return raster
        if raster is self._source and generation == self._generation:
            return self._shown
        glow = replace(self._cells, texels=self._glow)
        if generation < self._generation:
            glow = BLANK
        elif generation > self._generation:
            glow = replace(glow, texels=self._faded())
        self._source, self._generation = raster, generation

        frame = _frame(raster, glow)
        cells = self._cells = replace(frame, texels=_moved_onto(raster, frame))
        self._glow = _moved_onto(glow, frame)
        if cells.shift:
            self._shown = replace(cells, texels=np.maximum(cells.texels, self._glow))
        elif has_room_for_trails(states):
            trail = (self._glow + np.uint8(255 - TRAIL_LENGTH)) * (self._glow > 0)
            self._shown = replace(cells, texels=np.where(cells.texels, cells.texels, trail))
        else:
            self._shown = cells
        return self._shown

    def _faded(self) -> States:
        if not self._cells.shift:
            return np.where(
                self._cells.texels, np.uint8(TRAIL_LENGTH), self._glow - (self._glow > 0)
            )
        glow: States = np.maximum(self._glow, self._cells.texels)
        return glow - (glow >> 3) - (glow > 0)


def _frame(cells: Raster, glow: Raster) -> Raster:
    """Room for the cells, and for what glows near them."""
    if not cells.texels.size:
        return glow
    if not glow.texels.size or glow.shift != cells.shift:
        return cells
    own = cells.rect_in(cells)
    area = own.union(glow.rect_in(cells)).overlap(own.grown(_REACH, _REACH)) or own
    x, y = cells.x + (area.x << cells.shift), cells.y + (area.y << cells.shift)
    return Raster(np.empty((area.height, area.width), np.uint8), x, y, cells.shift)


def _moved_onto(old: Raster, frame: Raster) -> States:
    texels, held = np.zeros(frame.texels.shape, np.uint8), old.rect_in(frame)
    if old.shift == frame.shift and (part := held.overlap(frame.rect_in(frame))):
        own = part.moved(-held.x, -held.y)
        texels[part.y : part.bottom, part.x : part.right] = old.texels[
            own.y : own.bottom, own.x : own.right
        ]
    return texels
