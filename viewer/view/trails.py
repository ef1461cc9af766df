"""Adds a fading glow where cells died lately, by comparing each raster with the ones before.

The engine knows nothing of trails.
"""

from dataclasses import replace

import numpy as np

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.raster import BLANK, Raster
from lifescope.viewer.view.themes import TRAIL_LENGTH, has_room_for_trails

_REACH = 96  # How many texels trails may reach beyond the raster, which ends with the pattern.


class Trails:
    """The fading afterglow of dead cells, built up from one view's recent images (`Raster`s).

    Close up, where each byte of the image is a cell's state, a recently dead cell takes one of the
    highest `TRAIL_LENGTH` byte values: the longer ago it lived, the lower. Zoomed out, where each
    byte is a density of live cells, the bytes fade slowly. RGBA images leave no trail.
    """

    def __init__(self) -> None:
        self._source = self._shown = self._cells = BLANK
        self._glow: States = BLANK.texels
        """The brightness of dead cells' fading afterglow, at each texel of a world's last image."""
        self._generation = 0

    def added_to(self, raster: Raster, generation: int, states: int) -> Raster:
        """Return `raster` with fading trails where cells died lately.

        `states` is the rule's number of states. The trails fade one step at each call with a later
        generation, and a call with an earlier generation clears them.
        """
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

        target = _common_area(raster, glow)
        cells = self._cells = replace(target, texels=_moved_onto(raster, target))
        self._glow = _moved_onto(glow, target)
        if cells.shift:
            self._shown = replace(cells, texels=np.maximum(cells.texels, self._glow))
        elif has_room_for_trails(states):
            trail = (self._glow + np.uint8(255 - TRAIL_LENGTH)) * (self._glow > 0)
            self._shown = replace(cells, texels=np.where(cells.texels, cells.texels, trail))
        else:
            self._shown = cells
        return self._shown

    def _faded(self) -> States:
        """Return the brightness of the dead cells' trails after fading for one more step.

        Each cell that was alive in the last raster starts a new trail.
        """
        if not self._cells.shift:
            return np.where(
                self._cells.texels, np.uint8(TRAIL_LENGTH), self._glow - (self._glow > 0)
            )
        glow: States = np.maximum(self._glow, self._cells.texels)
        return glow - (glow >> 3) - (glow > 0)


def _common_area(cells: Raster, glow: Raster) -> Raster:
    """Return one raster spanning both `cells` and the part of `glow` up to `_REACH` texels away.

    `glow` holds the fading afterglow of dead cells. Only the result's position and size mean
    anything: its texels may be uninitialised.
    """
    if not cells.texels.size:
        return glow
    if not glow.texels.size or glow.shift != cells.shift:
        return cells
    own = cells.rect_in(cells)
    area = own.union(glow.rect_in(cells)).overlap(own.grown(_REACH, _REACH)) or own
    x, y = cells.x + (area.x << cells.shift), cells.y + (area.y << cells.shift)
    return Raster(np.empty((area.height, area.width), np.uint8), x, y, cells.shift)


def _moved_onto(old: Raster, target: Raster) -> States:
    """Return the texels of the raster `old`, cropped or padded to the area of `target`.

    They are all zero if the two rasters are at different zooms.
    """
    texels, held = np.zeros(target.texels.shape, np.uint8), old.rect_in(target)
    if old.shift == target.shift and (part := held.overlap(target.rect_in(target))):
        own = part.moved(-held.x, -held.y)
        texels[part.y : part.bottom, part.x : part.right] = old.texels[
            own.y : own.bottom, own.x : own.right
        ]
    return texels
