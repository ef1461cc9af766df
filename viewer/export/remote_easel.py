"""Draws on a graphics card from a child process, since wgpu aborts the one whose card is lost.

All pictures share one child. A frame that fails is drawn again, with one line of notice:

    the child ──fails──► a new child on the card ──fails──► one on a software adapter, for good
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress

from PIL import Image

from lifescope.engine.algorithms.gpu.process import CardProcess
from lifescope.engine.system import notices
from lifescope.engine.system.errors import GpuError
from lifescope.viewer.render import Pane
from lifescope.viewer.render.device import NoAdapter
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import Viewport

_SERVER = "lifescope.viewer.export.easel_server"

_numbers = itertools.count()
_current: CardProcess | None = None


class RemoteEasel:
    """Stands in for an `Easel`."""

    def __init__(self, view: Viewport, marks_tens: bool, fades_grid: bool = True) -> None:
        self._number = next(_numbers)
        self._setup = view, marks_tens, fades_grid

    def draw(self, panes: Sequence[Pane], theme: Theme, grid: bool) -> Image.Image:
        frame = self._number, self._setup, panes, theme, grid
        try:
            return _draw(frame)
        except GpuError as error:
            cause = error.cause
        # A driver that has been reset works again in a new process.
        for in_software, where in (False, "on it again"), (True, "on the CPU from now on"):
            with suppress(GpuError):
                picture = _draw(frame, in_software)
                notices.tell(f"{cause}; drawing {where}")
                return picture
        raise NoAdapter(f"{cause}, and no software adapter can draw in its place")

    def close(self) -> None:
        if _current:
            _current.tell("close", self._number)


def _draw(frame: tuple[object, ...], in_software: bool = False) -> Image.Image:
    """A child that fails is ended, so the next call starts another."""
    global _current
    if _current is None or not _current.is_alive:
        _current = CardProcess(_SERVER)
    try:
        if in_software:
            _current.ask("use_software")
        picture: Image.Image = _current.ask("draw", *frame)
    except GpuError:
        _current.end()
        raise
    return picture
