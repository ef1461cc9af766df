"""A fast, exact, real-time viewer for Conway's Game of Life and its relatives.

Importing this loads next to nothing. The engine comes with its first use, numba when it pays, and
the graphics libraries with `show` or `render`.
"""

import importlib
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

_ERRORS = "DisplayError FileError GpuError LifescopeError LimitError OptionError RuleError"
_ON_FIRST_USE = {
    **dict.fromkeys(("from_array", "from_grid", "load", "parse", "soup"), "create"),
    "elementary": "elementary",
    "Identity": "analysis.identify",
    "Rect": "space.geometry",
    "World": "world",
    **dict.fromkeys(_ERRORS.split(), "errors"),
}

if TYPE_CHECKING:
    from lifescope.engine.analysis.identify import Identity
    from lifescope.engine.create import from_array, from_grid, load, parse, soup
    from lifescope.engine.elementary import elementary
    from lifescope.engine.errors import (
        DisplayError,
        FileError,
        GpuError,
        LifescopeError,
        LimitError,
        OptionError,
        RuleError,
    )
    from lifescope.engine.space.geometry import Rect
    from lifescope.engine.world import World

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("lifescope")
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module 'lifescope' has no attribute {name!r}")
        return getattr(importlib.import_module(f"lifescope.engine.{_ON_FIRST_USE[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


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
    "elementary",
    "from_array",
    "from_grid",
    "load",
    "parse",
    "render",
    "show",
    "soup",
]


def show(
    world: "World | Sequence[World]",
    paused: bool = False,
    speed: float | None = None,
    on_step: Callable[["World"], object] | None = None,
    *,
    side_by_side: bool = False,
) -> None:
    """Opens the viewer and returns when it closes, with the world as the user left it.

    A list of worlds gets a tab for each, or stands `side_by_side` with one view and one clock.
    `speed` is in generations a second. `on_step(world)` is called after each generation, on the
    thread that steps, and may read and edit the world. In a notebook the viewer is the cell's
    output, and this returns at once.
    """
    from lifescope.viewer.hosts import launch

    launch.show(world, paused, speed, on_step, side_by_side)


def render(
    world: "World",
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
    """Draws a PNG, a looping GIF or an MP4, with no display. The world is left unchanged.

    The picture starts `generations` on. A film has `frames` frames, `every` generations apart;
    by default one period of a periodic pattern, or else 60.
    `region` is the (x, y, width, height) to show; `follow` fits each frame to the pattern.
    """
    from lifescope.viewer.export import pictures
    from lifescope.viewer.export.film import Film

    film = Film(generations, frames, every, fps, pixels, region, follow, theme)
    pictures.render(world, path, film)
