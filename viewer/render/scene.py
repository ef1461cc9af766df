"""Draws worlds and models into rectangles of one canvas.

┌ canvas ──────────────────┐   A pane's raster goes into a texture, which is updated in
│ ┌ pane ───┐  ┌ pane ───┐ │   place, and one triangle with a shader draws it. Only the
│ │  ▓▓▓▓   │  │ ▓▓▓▓▓▓▓ │ │   board (▓) is shaded. The rest, between the panes too, is
│ └─────────┘  └─────────┘ │   left to the clearing of the frame, which costs nothing.
└──────────────────────────┘
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pygfx as gfx

from lifescope.engine.grid.geometry import Rect
from lifescope.viewer.render import atlas, placement, shading
from lifescope.viewer.render.material import ShaderVariant
from lifescope.viewer.render.private_api import destroy_targets, keep_pipelines, use_plain_targets
from lifescope.viewer.render.resources import PaneResources
from lifescope.viewer.render.shading import for_shader, with_mask
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import Viewport

# The sizes of a cell, in logical pixels, from which grid lines leave room for it, begin to fade
# in, and have their full strength.
_GRID_FITS = 3
_GRID_BEGINS = 4
_GRID_IS_FULL = 14


@dataclass(frozen=True)
class Pane:
    """A world or a model to draw, and the rectangle of the canvas to draw it in.

    The rectangle has its corner at (`left`, `top`), and the size of the viewport `view`.
    """

    drawable: Drawable
    view: Viewport
    left: int = 0
    top: int = 0
    colours: Colours = field(default_factory=Colours)
    """The user's colours for cell states, ignored if the cells to draw are already RGBA."""


class Scene:
    """Draws worlds and models on one rendercanvas canvas, each in its own rectangle."""

    def __init__(self, canvas: Any, marks_tens: bool = True, fades_grid: bool = True) -> None:
        """Make a renderer that draws worlds and models on `canvas`.

        `marks_tens` makes every tenth grid line stronger. With `fades_grid`, grid lines fade in as
        the view zooms in. Without it, they appear at full strength once cells are `_GRID_FITS`
        pixels wide.
        """
        self._fades_grid = fades_grid
        self._canvas = canvas
        self._marks_tens = marks_tens
        # The defaults would supersample and filter, which blurs cells and is many times slower.
        self._renderer = gfx.WgpuRenderer(
            canvas, pixel_scale=1, ppaa="none", pixel_filter="nearest", enable_events=False
        )
        self._backdrop: tuple[float, ...] = 0, 0, 0, 1
        use_plain_targets(self._renderer, lambda: self._backdrop)
        self._camera = gfx.NDCCamera()
        self._pane_resources: list[PaneResources] = []

    @property
    def textures(self) -> list[Any]:
        """The GPU texture of cells for each world or model that the last frame showed."""
        return [resources.texture for resources in self._pane_resources]

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> None:
        """Draw one frame of `panes`: one or more worlds or models, each in its own rectangle.

        `grid` says whether to draw grid lines.
        """
        while len(self._pane_resources) > len(panes):
            self._pane_resources.pop().close()
        while len(self._pane_resources) < len(panes):
            self._pane_resources.append(PaneResources())
        self._backdrop = (*(for_shader(theme.outside) ** 2).tolist(), 1)
        ratio = self._canvas.get_pixel_ratio()
        for number, (resources, pane) in enumerate(zip(self._pane_resources, panes, strict=True)):
            scene, shaded = self._prepare(resources, pane, theme, grid)
            self._renderer.render(
                scene,
                self._camera,
                rect=[side / ratio for side in shaded.moved(pane.left, pane.top)],
                clear=number == 0,
                flush=number == len(panes) - 1,
            )
            resources.free_old_textures()

    def close(self) -> None:
        """Free this renderer's graphics memory at once. It cannot draw afterwards."""
        while self._pane_resources:
            self._pane_resources.pop().close()
        destroy_targets(self._renderer)
        keep_pipelines(self._renderer)
        # A reference cycle keeps this object alive, and each of these holds the last frame.
        del self._renderer, self._canvas

    def _prepare(
        self, resources: PaneResources, pane: Pane, theme: Theme, grid: bool
    ) -> tuple[Any, Rect]:
        """Upload the cells and uniforms of one world or model to the graphics adapter.

        Return the pygfx scene that draws them, and the rectangle to draw, in pixels from the corner
        of `pane`.
        """
        drawable = pane.drawable
        if drawable.rule and drawable.mask and drawable.mask.texels.size:
            masked = with_mask(drawable.raster, drawable.mask, drawable.rule, theme, pane.colours)
            drawable = replace(drawable, raster=masked)
        view = pane.view
        raster = drawable.raster
        ratio = self._canvas.get_pixel_ratio()
        cell_shading = shading.shading_of(drawable, theme, pane.colours)
        resources.upload_raster(raster, cell_shading.table, view)
        blends = placement.needs_blending(
            drawable, view, is_mean=cell_shading.kind == "tones" or raster.shift > 0
        )
        if icons := atlas.atlas_of(drawable, theme, pane.colours, view.scale):
            resources.upload_icons(icons)

        fade = self._grid_strength(view.scale / ratio) if grid else 0
        line_width = max(1, math.floor(ratio))
        shaded = Rect(0, 0, view.width, view.height)
        if drawable.lattice.hexagonal:
            placed = placement.hexagon_uniforms(drawable, view)
            variant = ShaderVariant("hexagons", cell_shading.kind, blends, True, bool(icons))
        else:
            placed = placement.square_uniforms(drawable, view)
            # Even invisible grid lines take a tenth of a software adapter's time for a frame.
            variant = ShaderVariant("squares", cell_shading.kind, blends, fade > 0, bool(icons))
            with_edge = Rect.between(*placed["board"]).grown(line_width, line_width)
            shaded = with_edge.overlap(shaded) or Rect(0, 0, 1, 1)
        material, scene = resources.material_and_scene(variant)
        material.set_uniforms(
            **placed,
            palette=cell_shading.palette,
            background=(*cell_shading.background, 1),
            grid_colour=(*for_shader(cell_shading.grid), fade),
            outside_colour=(*for_shader(theme.outside), 1),
            edge_colour=(*for_shader(theme.edge), 1),
            corner=(pane.left, pane.top),
            raster_size=raster.texels.shape[1::-1],
            texel_size=1 / np.array(resources.texture.size[:2]),
            line_width=line_width,
            tenth_strength=1 if self._marks_tens else 0.55,
            icon_tile=icons.tile if icons else 0,
            icon_count=icons.states if icons else 0,
        )
        return scene, shaded

    def _grid_strength(self, cell_pixels: float) -> float:
        """Return the opacity of grid lines, from 0 to 1, for cells of this many logical pixels."""
        if not self._fades_grid:
            return float(cell_pixels >= _GRID_FITS)
        return min(max((cell_pixels - _GRID_BEGINS) / (_GRID_IS_FULL - _GRID_BEGINS), 0), 1)
