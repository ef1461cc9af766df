"""A fast, exact, real-time viewer for Conway's Game of Life and its relatives.

Importing this loads neither numba nor any graphics library.
"""

import os

from lifescope.engine.create import from_array, load, parse, soup
from lifescope.engine.errors import (
    DisplayError,
    FileError,
    GpuError,
    LifescopeError,
    LimitError,
    OptionError,
    RuleError,
)
from lifescope.engine.geometry import Rect
from lifescope.engine.identify import Identity
from lifescope.engine.world import World

__all__ = [
    "DisplayError",
    "FileError",
    "GpuError",
    "Identity",
    "LifescopeError",
    "LimitError",
    "OptionError",
    "Rect",
    "RuleError",
    "World",
    "from_array",
    "load",
    "parse",
    "render",
    "show",
    "soup",
]


def show(world: World, paused: bool = False, speed: float | None = None) -> None:
    """Opens the viewer and returns when it closes, with the world as the user left it.

    `speed` is in generations a second.
    """
    from lifescope.viewer.app import App

    App(world, paused, speed).run()


def render(
    world: World,
    path: str | os.PathLike[str],
    *,
    generations: int = 0,
    frames: int | None = None,
    every: int = 1,
    fps: float = 10,
    pixels: tuple[int, int] | None = None,
    region: tuple[int, int, int, int] | None = None,
    follow: bool = False,
    theme: str = "light",
) -> None:
    """Draws a PNG or a looping GIF, with no display. The world is left unchanged.

    The picture starts `generations` on. A GIF has `frames` frames, `every` generations apart.
    `region` is the (x, y, width, height) to show; `follow` fits each frame to the pattern.
    """
    from lifescope.viewer import export

    film = export.Film(generations, frames, every, fps, pixels, region, follow, theme)
    export.render(world, path, film)
