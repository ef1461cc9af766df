"""The GPU textures and pygfx materials that are kept between frames to draw one world or model."""

from typing import Any

import numpy as np
import pygfx as gfx
import wgpu
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.raster import Raster
from lifescope.viewer.render.atlas import COLUMNS, LARGEST_TILE, Atlas
from lifescope.viewer.render.material import CellsMaterial, ShaderVariant
from lifescope.viewer.render.private_api import destroy_texture
from lifescope.viewer.view.viewport import RASTER_MARGIN, Viewport

_TEXTURE_STEP = 128  # Sides are multiples of this, so that a resize seldom needs a new texture.
_SLACK = 6  # Texels for the border, and for the cells that a view's sides cut through.


class PaneResources:
    """The texture of cells, the texture of icons and the pygfx materials for one world or model.

    The texture of cells has one byte per texel until it is first given an RGBA raster. From then on
    it has four bytes per texel, and one-byte rasters go in the red channel, so that zooming in and
    out never needs a new texture.
    """

    def __init__(self) -> None:
        self.texture: Any = None
        self._has_colours = False
        self._variants: dict[ShaderVariant, tuple[CellsMaterial, Any]] = {}
        self._raster: Raster | None = None
        self._table: States | None = None
        self._replaced: list[Any] = []
        self._icons: Any = None
        self._atlas: Atlas | None = None

    def material_and_scene(self, variant: ShaderVariant) -> tuple[CellsMaterial, Any]:
        """Return the pygfx material for a set of shader options, and a scene that draws with it."""
        if variant not in self._variants:
            material = CellsMaterial(variant, self._icons)
            material.texture = self.texture
            scene = gfx.Scene().add(gfx.WorldObject(material=material))
            self._variants[variant] = material, scene
        return self._variants[variant]

    def upload_raster(self, raster: Raster, table: States | None, view: Viewport) -> None:
        """Copy a raster into the GPU texture of cells, unless that raster is there already.

        The copy gets a border of empty texels. If `table` is given, each texel is replaced by its
        entry in that table.
        """
        self._fit_texture(raster, view)
        if raster is self._raster and table is self._table:
            return
        texels = raster.texels if table is None else _looked_up(raster, table)
        height, width = texels.shape[:2]
        bordered = np.zeros((height + 2, width + 2, 4 if self._has_colours else 1), np.uint8)
        if raster.is_coloured:
            bordered[1:-1, 1:-1] = texels
        else:
            bordered.view(f"<u{bordered.shape[2]}")[1:-1, 1:-1, 0] = texels
        self.texture.send_data((0, 0, 0), bordered if self._has_colours else bordered[..., 0])
        self._raster = raster
        self._table = table

    def upload_icons(self, atlas: Atlas) -> None:
        """Copy the image of a rule's icons into a GPU texture that fits the largest such image."""
        if self._icons is None:
            side = COLUMNS * LARGEST_TILE
            self._icons = _texture(side, side, "rgba8unorm")
        if atlas is not self._atlas:
            self._icons.send_data((0, 0, 0), atlas.pixels)
            self._atlas = atlas

    def free_old_textures(self) -> None:
        """Destroy the GPU textures that newer ones have replaced.

        Call this after drawing, when no shader still uses the old textures.
        """
        while self._replaced:
            destroy_texture(self._replaced.pop())

    def close(self) -> None:
        self.free_old_textures()
        for texture in (self.texture, self._icons):
            if texture is not None:
                destroy_texture(texture)

    def _fit_texture(self, raster: Raster, view: Viewport) -> None:
        """Replace the texture of cells if `raster` is too large for it or has more channels.

        It is also replaced if it has over twice the area that the viewport `view` could ever need.
        """
        pixels = np.add((view.height, view.width), 2 * RASTER_MARGIN)
        for_raster = np.add(raster.texels.shape[:2], 2)
        usual = _rounded_up(pixels + _SLACK)
        ample = _rounded_up(np.maximum(pixels * view.most_texels_per_pixel + _SLACK, for_raster))
        # Going straight to the largest size spares a zoom one new texture after another.
        needed = usual if (for_raster <= usual).all() else ample
        present = np.array(self.texture.size[1::-1] if self.texture else (0, 0))
        gains_colours = raster.is_coloured and not self._has_colours
        self._has_colours |= raster.is_coloured
        if present.prod() > 2 * ample.prod():
            self._replace_texture(*needed)
        elif gains_colours or (needed > present).any():
            self._replace_texture(*np.maximum(present, needed))

    def _replace_texture(self, height: int, width: int) -> None:
        if self.texture is not None:
            self._replaced.append(self.texture)
        self.texture = _texture(height, width, "rgba8unorm" if self._has_colours else "r8unorm")
        self._raster = None
        for material, _ in self._variants.values():
            material.texture = self.texture


def _texture(height: int, width: int, texel_format: str) -> Any:
    return gfx.Texture(
        size=(int(width), int(height), 1),
        dim=2,
        format=texel_format,
        usage=wgpu.TextureUsage.COPY_DST,
        force_contiguous=True,
    )


def _rounded_up(sides: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(_TEXTURE_STEP * np.ceil(np.divide(sides, _TEXTURE_STEP)), np.int64)


def _looked_up(raster: Raster, table: States) -> States:
    # At shift 0 the texels are only 0 and 1, and multiplying is many times faster than looking up.
    texels: States = table.take(raster.texels) if raster.shift else raster.texels * table[1]
    return texels
