"""Draws the window's scene into an image, with no display.

`OffscreenRenderer` draws in this process. wgpu aborts a process whose GPU is lost, so on a GPU
`RemoteRenderer` has a child process draw instead. All exported pictures share that one child. A
frame that fails is drawn again, with a one-line message to the user:

    the child ──fails──► a new child on the GPU ──fails──► one on a software adapter, for good
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from rendercanvas.offscreen import RenderCanvas

from lifescope.engine.algorithms.gpu.process import GpuProcess
from lifescope.engine.system import notices
from lifescope.engine.system.errors import DisplayError, GpuError
from lifescope.viewer.render import Pane, Scene
from lifescope.viewer.render.device import NoAdapter, open_device, use_software_adapter
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import Viewport


class OffscreenRenderer:
    """A renderer that draws worlds and models into images of `view`'s size, with no window.

    The constructor's other arguments are those of `Scene`.
    """

    def __init__(self, view: Viewport, marks_tens: bool, fades_grid: bool = True) -> None:
        self._canvas: Any = RenderCanvas(size=(view.width, view.height), pixel_ratio=1)
        self._scene = Scene(self._canvas, marks_tens, fades_grid)

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> Image.Image:
        """Draw `panes`, which are views of worlds or models, and return them as one RGB image."""
        failures = []

        def draw_scene() -> None:
            # The canvas would only log an error, and return the previous frame.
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


# Drawing in a child process: the parent's side.

_numbers = itertools.count()
_process: GpuProcess | None = None


class RemoteRenderer:
    """A proxy for an `OffscreenRenderer` that runs in a child process."""

    def __init__(self, view: Viewport, marks_tens: bool, fades_grid: bool = True) -> None:
        self._number = next(_numbers)
        self._setup = view, marks_tens, fades_grid

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> Image.Image:
        """Draw views of worlds or models as one RGB image, in a child process.

        If the GPU fails, try again in a new process, and after that with a software adapter.
        """
        frame = self._number, self._setup, panes, theme, grid
        try:
            return _request_frame(frame)
        except GpuError as error:
            cause = error.cause
        # A driver that has been reset works again in a new process.
        for in_software, where in (False, "on the GPU again"), (True, "on the CPU from now on"):
            with suppress(GpuError):
                image = _request_frame(frame, in_software)
                notices.tell(f"{cause}; drawing {where}")
                return image
        raise NoAdapter(f"{cause}, and no software adapter can draw in its place")

    def close(self) -> None:
        if _process:
            _process.call_later(_close_in_child.__name__, self._number)


def _request_frame(frame: tuple[object, ...], in_software: bool = False) -> Image.Image:
    """Have the shared rendering process draw one exported frame, and return the image.

    If the GPU fails, that child process is ended, so that the next call starts another.
    """
    global _process
    if _process is None or not _process.is_alive:
        _process = GpuProcess(__name__)
    try:
        if in_software:
            _process.call(use_software_adapter.__name__)
        image: Image.Image = _process.call(_draw_in_child.__name__, *frame)
    except GpuError:
        _process.end()
        raise
    return image


# Drawing in a child process: the child's side.

_renderers: dict[int, OffscreenRenderer] = {}


def _draw_in_child(
    number: int, setup: tuple[Viewport, bool, bool], panes: Sequence[Pane], theme: Theme, grid: bool
) -> Image.Image:
    """Draw one frame of an exported video, with the renderer whose ID is `number`.

    This runs in a child process that draws on the viewer's behalf, so that a GPU failure cannot
    abort the viewer. `setup` holds the arguments for making the renderer. They are sent with every
    frame, so that a new process can take over in the middle of a video.
    """
    if number not in _renderers:
        open_device()
        _renderers[number] = OffscreenRenderer(*setup)
    return _renderers[number].draw(panes, theme, grid)


def _close_in_child(number: int) -> None:
    if renderer := _renderers.pop(number, None):
        renderer.close()
