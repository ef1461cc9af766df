"""One texture the size of the screen, updated in place, under a shader that places it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pygfx as gfx
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.cells.raster import Raster
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.viewer.document.report import Report
from lifescope.viewer.private_api import destroy_texture, use_plain_targets
from lifescope.viewer.scene import placing
from lifescope.viewer.scene.material import CellsMaterial
from lifescope.viewer.view.themes import Theme, state_palette, tone_palette
from lifescope.viewer.view.viewport import RASTER_MARGIN, Viewport

_GRID_FADES = 4, 14  # Logical pixels a cell at which grid lines begin, and are at full strength.
_TEXTURE_STEP = 128


class Scene:
    def __init__(self, canvas: Any, marks_tens: bool = True) -> None:
        """`marks_tens` makes every tenth grid line stronger."""
        self._canvas, self._marks_tens = canvas, marks_tens
        # The defaults would supersample and filter, which blurs cells and is many times slower.
        self._renderer = gfx.WgpuRenderer(
            canvas, pixel_scale=1, ppaa="none", pixel_filter="nearest", enable_events=False
        )
        self._backdrop: tuple[float, ...] = 0, 0, 0, 1
        use_plain_targets(self._renderer, lambda: self._backdrop)
        # Even unseen, grid lines are a tenth of a software adapter's frame.
        kinds = ("squares", False), ("squares", True), ("hexagons", True)
        self._materials = [CellsMaterial(*kind) for kind in kinds]
        self._scenes = [gfx.Scene().add(gfx.WorldObject(material=one)) for one in self._materials]
        self._camera = gfx.NDCCamera()
        self._uploaded: tuple[Raster, int] | None = None

    @property
    def texture(self) -> Any:
        return self._materials[0].texture

    def draw(self, report: Report, view: Viewport, theme: Theme, grid: bool, top: int = 0) -> None:
        """The view starts `top` physical pixels down."""
        raster, ratio = report.raster, self._canvas.get_pixel_ratio()
        hexagonal = report.lattice.hexagonal
        outgrown = self._make_room(raster)
        # Densities and two states are tones, which can be blended. Anything else is a label.
        tonal = raster.shift > 0 or (report.rule.states == 2 and not theme.trails)
        upload = raster, 255 if tonal and not raster.shift else 1
        if outgrown or upload != self._uploaded:
            self._upload(*upload)

        begin, full = _GRID_FADES
        fade = min(max((view.scale / ratio - begin) / (full - begin), 0), 1) if grid else 0
        placed = (
            placing.hexagons(report, view) if hexagonal else placing.squares(report, view, tonal)
        )
        kind, line_width = 2 if hexagonal else int(fade > 0), max(1, math.floor(ratio))
        self._materials[kind].set_uniforms(
            **placed,
            palette=_palette(theme, report.rule, tonal, raster.shift > 0),
            grid_colour=(*_for_shader(theme.grid), fade),
            outside_colour=(*_for_shader(theme.outside), 1),
            edge_colour=(*_for_shader(theme.edge), 1),
            corner=(0, top),
            raster_size=raster.texels.shape[::-1],
            texel_size=1 / np.array(self.texture.size[:2]),
            line_width=line_width,
            tenth_strength=1 if self._marks_tens else 0.55,
        )
        # What lies outside a board is left to the clearing of the frame, which costs nothing.
        shaded = whole = Rect(0, 0, view.width, view.height)
        if not hexagonal:
            shaded = Rect.between(*placed["board"]).grown(line_width, line_width).overlap(
                whole
            ) or Rect(0, 0, 1, 1)
        self._backdrop = (*(_for_shader(theme.outside) ** 2).tolist(), 1)
        rect = [side / ratio for side in shaded.moved(0, top)]
        self._renderer.render(self._scenes[kind], self._camera, rect=rect)
        if outgrown:
            destroy_texture(outgrown)

    def _upload(self, raster: Raster, gain: int) -> None:
        height, width = raster.texels.shape
        bordered = self.texture.data[: height + 2, : width + 2]
        np.multiply(raster.texels, gain, out=bordered[1:-1, 1:-1])
        bordered[-1] = bordered[:, -1] = 0
        self.texture.update_full()
        self._uploaded = raster, gain

    def _make_room(self, raster: Raster) -> Any:
        """Gives the old texture if the window has outgrown it."""
        old = self.texture
        screen = np.array(self._canvas.get_physical_size()[::-1]) + 2 * RASTER_MARGIN + 6
        needed = np.maximum(screen, np.add(raster.texels.shape, 2))
        held = old.data.shape if old else (0, 0)
        if (needed <= held).all():
            return None
        cells = np.zeros(np.maximum(held, needed + -needed % _TEXTURE_STEP), np.uint8)
        texture = gfx.Texture(cells, dim=2, format="r8unorm", force_contiguous=True)
        for material in self._materials:
            material.texture = texture
        return old


@lru_cache(maxsize=16)
def _palette(theme: Theme, rule: Rule, tonal: bool, dense: bool) -> NDArray[np.floating]:
    return _for_shader(tone_palette(theme, dense) if tonal else state_palette(theme, rule))


def _for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """The square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))
