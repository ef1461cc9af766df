"""What one pane keeps from frame to frame: a texture, and the materials that read it."""

from typing import Any

import numpy as np
import pygfx as gfx

from lifescope.engine.cells.raster import Raster
from lifescope.viewer.private_api import destroy_texture
from lifescope.viewer.scene.material import CellsMaterial
from lifescope.viewer.view.viewport import RASTER_MARGIN, Viewport

_TEXTURE_STEP = 128  # Sides are multiples of this, so that a resize seldom needs a new texture.
_SLACK = 6  # Texels for the border, and for the cells that a view's sides cut through.


class Slot:
    def __init__(self) -> None:
        self.texture: Any = None
        self._drawables: dict[tuple[str, bool], tuple[CellsMaterial, Any]] = {}
        self._uploaded: tuple[Raster, int] | None = None
        self._replaced: list[Any] = []

    def drawable(self, shader: str, has_grid: bool) -> tuple[CellsMaterial, Any]:
        """A material that reads the texture, and a pygfx scene that holds only that."""
        if (shader, has_grid) not in self._drawables:
            material = CellsMaterial(shader, has_grid)
            material.texture = self.texture
            scene = gfx.Scene().add(gfx.WorldObject(material=material))
            self._drawables[shader, has_grid] = material, scene
        return self._drawables[shader, has_grid]

    def hold(self, raster: Raster, gain: int, view: Viewport) -> None:
        """Puts `raster` times `gain` in the texture, inside a border of empty texels."""
        self._fit(raster, view)
        if (raster, gain) == self._uploaded:
            return
        height, width = raster.texels.shape
        bordered = self.texture.data[: height + 2, : width + 2]
        np.multiply(raster.texels, gain, out=bordered[1:-1, 1:-1])
        bordered[-1] = 0
        bordered[:, -1] = 0
        self.texture.update_full()
        self._uploaded = raster, gain

    def tidy(self) -> None:
        """For after a frame, when nothing is bound to a replaced texture any more."""
        while self._replaced:
            destroy_texture(self._replaced.pop())

    def close(self) -> None:
        self.tidy()
        if self.texture is not None:
            destroy_texture(self.texture)

    def _fit(self, raster: Raster, view: Viewport) -> None:
        """Replaces a texture that is too small, or more than twice too large."""
        for_view = np.add((view.height, view.width), (2 * RASTER_MARGIN) + _SLACK)
        for_raster = np.add(raster.texels.shape, 2)
        needed = np.maximum(for_view, for_raster)
        needed += (-needed) % _TEXTURE_STEP
        held = np.array(self.texture.data.shape if self.texture else (0, 0))
        if held.prod() > 2 * needed.prod():
            self._replace(tuple(needed))
        elif (needed > held).any():
            self._replace(tuple(np.maximum(held, needed)))

    def _replace(self, shape: tuple[int, ...]) -> None:
        if self.texture is not None:
            self._replaced.append(self.texture)
        texels = np.zeros(shape, np.uint8)
        self.texture = gfx.Texture(texels, dim=2, format="r8unorm", force_contiguous=True)
        self._uploaded = None
        for material, _ in self._drawables.values():
            material.texture = self.texture
