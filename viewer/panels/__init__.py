"""What imgui draws over the cells, a file for each panel."""

from typing import Any

from imgui_bundle import imgui
from wgpu.utils.imgui import ImguiRenderer

from lifescope.viewer.model.model import Model
from lifescope.viewer.panels import help_overlay, notice, paint
from lifescope.viewer.panels.status_bar import StatusBar


class Panels:
    def __init__(self, device: Any, canvas: Any, model: Model) -> None:
        self._model = model
        self.status_bar = StatusBar()
        self._renderer = ImguiRenderer(device, canvas)
        self._renderer.set_gui(self._lay_out)
        imgui.get_io().set_ini_filename("")
        paint.load_fonts()

    def draw(self) -> None:
        self._renderer.render()

    def close(self) -> None:
        imgui.destroy_context(self._renderer.imgui_context)

    def _lay_out(self) -> None:
        width, height = imgui.get_io().display_size
        above_bar = height - self.status_bar.height(width)
        self.status_bar.draw(self._model, width, height)
        notice.draw(self._model, width, above_bar)
        if self._model.shows_help:
            help_overlay.draw(self._model.theme, width, above_bar)
