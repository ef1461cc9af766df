"""Draws the window's scene in this process, on a canvas that needs no display."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from rendercanvas.offscreen import RenderCanvas

from lifescope.engine.system.errors import DisplayError
from lifescope.viewer.render import Pane, Scene
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import Viewport


class Easel:
    """A scene on a canvas of its own."""

    def __init__(self, view: Viewport, marks_tens: bool, fades_grid: bool = True) -> None:
        self._canvas: Any = RenderCanvas(size=(view.width, view.height), pixel_ratio=1)
        self._scene = Scene(self._canvas, marks_tens, fades_grid)

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> Image.Image:
        failures = []

        def draw_scene() -> None:
            # The canvas would only log it, and hand back the frame before.
            try:
                self._scene.draw(panes, theme, grid)
            except Exception as error:
                failures.append(error)

        self._canvas.request_draw(draw_scene)
        pixels = self._canvas.draw()
        if failures:
            raise DisplayError(f"drawing failed ({failures[0]}); try fewer pixels") from failures[0]
        return Image.fromarray(np.asarray(pixels)).convert("RGB")

    def close(self) -> None:
        self._scene.close()
        self._canvas.close()
