"""The child process that draws for `remote_easel.py`."""

from collections.abc import Sequence

from PIL import Image

from lifescope.engine.algorithms.universe import Stop
from lifescope.viewer.export.easel import Easel
from lifescope.viewer.render import Pane
from lifescope.viewer.render.device import open_device, use_software_adapter
from lifescope.viewer.view.themes import Theme
from lifescope.viewer.view.viewport import Viewport


class Server:
    """What the parent may ask for. It knows each easel by a number."""

    def __init__(self, shall_stop: Stop) -> None:
        """A frame is too short to need stopping."""
        self._easels: dict[int, Easel] = {}

    def use_software(self) -> None:
        use_software_adapter()

    def draw(
        self,
        number: int,
        setup: tuple[Viewport, bool, bool],
        panes: Sequence[Pane],
        theme: Theme,
        grid: bool,
    ) -> Image.Image:
        """Each request has all that makes the easel, so a new child can go on with a film."""
        if number not in self._easels:
            open_device()
            self._easels[number] = Easel(*setup)
        return self._easels[number].draw(panes, theme, grid)

    def close(self, number: int) -> None:
        if easel := self._easels.pop(number, None):
            easel.close()
