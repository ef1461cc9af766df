"""One texture the size of the screen, updated in place, and the numbers that place it."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import pygfx as gfx
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.cells.raster import Raster
from lifescope.engine.topology import Topology
from lifescope.viewer.internals import destroy_texture
from lifescope.viewer.model.themes import Theme, palette_for
from lifescope.viewer.model.viewport import RASTER_MARGIN, Viewport
from lifescope.viewer.model.worker import Report
from lifescope.viewer.scene.material import CellsMaterial

_FAR = 1 << 20  # Off any screen, yet exact in a float32.
_GRID_FADES = 4, 14  # Logical pixels a cell at which grid lines begin, and are at full strength.
_SHARP_FROM = 4  # Pixels a texel from which an uneven size shows less than a soft edge would.


class Scene:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        # The defaults would supersample and filter, which blurs cells and is many times slower.
        self._renderer = gfx.WgpuRenderer(
            canvas, pixel_scale=1, ppaa="none", pixel_filter="nearest", enable_events=False
        )
        self._material = CellsMaterial()
        self._scene = gfx.Scene()
        self._scene.add(gfx.WorldObject(material=self._material))
        self._camera = gfx.NDCCamera()
        self._uploaded: Raster | None = None

    @property
    def texture(self) -> Any:
        return self._material.texture

    def draw(self, report: Report, view: Viewport, theme: Theme, grid: bool) -> None:
        raster, ratio = report.raster, self._canvas.get_pixel_ratio()
        outgrown = self._make_room(raster)
        # Densities and two states are tones, which can be blended. More states are only labels.
        tonal = raster.shift > 0 or report.states == 2
        if outgrown or raster is not self._uploaded:
            self._upload(raster, 255 if tonal and not raster.shift else 1)

        texel = Fraction(view.scale) * 2**raster.shift
        palette = palette_for(theme, report.rule, report.states, dense=raster.shift > 0)
        begin, full = _GRID_FADES
        fade = min(max((view.scale / ratio - begin) / (full - begin), 0), 1) if grid else 0
        self._material.set_uniforms(
            palette=_for_shader(palette),
            grid_colour=(*_for_shader(theme.grid), fade),
            outside_colour=(*_for_shader(theme.outside), 1),
            edge_colour=(*_for_shader(theme.edge), 1),
            board=_board_in_pixels(report.topology, view),
            raster_origin=[_near(-corner / texel) for corner in view.pixel_of(raster.x, raster.y)],
            raster_size=raster.texels.shape[::-1],
            texel_size=1 / np.array(self.texture.size[:2]),
            grid_origin=[
                float(-corner / Fraction(view.scale) % 10) for corner in view.pixel_of(0, 0)
            ],
            texels_per_pixel=_near(1 / texel),
            pixels_per_texel=_near(texel),
            cells_per_pixel=1 / max(view.scale, 1),
            line_width=max(1, math.floor(ratio)),
            blend=tonal and texel < _SHARP_FROM and texel.denominator > 1,
        )
        self._renderer.render(self._scene, self._camera)
        if outgrown:
            destroy_texture(outgrown)

    def _upload(self, raster: Raster, gain: int) -> None:
        height, width = raster.texels.shape
        bordered = self.texture.data[: height + 2, : width + 2]
        np.multiply(raster.texels, gain, out=bordered[1:-1, 1:-1])
        bordered[-1] = bordered[:, -1] = 0
        self.texture.update_full()
        self._uploaded = raster

    def _make_room(self, raster: Raster) -> Any:
        """Gives the old texture if the window has outgrown it."""
        old = self.texture
        screen = np.array(self._canvas.get_physical_size()[::-1]) + 2 * RASTER_MARGIN + 6
        held = old.data.shape if old else (0, 0)
        shape = tuple(np.maximum(np.maximum(screen, held), np.add(raster.texels.shape, 2)))
        if shape == held:
            return None
        cells = np.zeros(shape, np.uint8)
        self._material.texture = gfx.Texture(cells, dim=2, format="r8unorm", force_contiguous=True)
        return old


def _near(value: Fraction) -> float:
    return float(min(max(value, Fraction(-_FAR)), Fraction(_FAR)))


def _for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """The square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))


def _board_in_pixels(topology: Topology, view: Viewport) -> list[int]:
    """Left, top, right and bottom. An endless side runs off the screen."""
    board = topology.span(view.visible(_FAR))
    corners = *view.pixel_of(board.x, board.y), *view.pixel_of(board.right, board.bottom)
    # A pixel belongs to the cell under its middle.
    left, top, right, bottom = (math.ceil(_near(corner) - 0.5) for corner in corners)
    return [left, top, max(right, left + 1), max(bottom, top + 1)]
