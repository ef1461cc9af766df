"""A fast, exact, real-time viewer for Conway's Game of Life and its relatives.

Importing this loads next to nothing. The engine comes with its first use, numba when it pays, and
the graphics libraries with `show` or `render`.
"""

import importlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

# In a clone made without symlinks, as on Windows, the subpackages lie only beside this folder.
if os.path.isfile(os.path.join(__path__[0], "engine")):  # noqa: PTH113, PTH118 (loads faster)
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

from lifescope import engine
from lifescope.engine import old_pickles

_ERRORS = "DisplayError FileError GpuError LifescopeError LimitError OptionError RuleError"
_ON_FIRST_USE = {
    **dict.fromkeys(
        ("from_array", "from_grid", "load", "parse", "soup"), "lifescope.engine.create"
    ),
    "elementary": "lifescope.engine.elementary",
    "make_rule": "lifescope.engine.rules.tables.functions",
    "Identity": "lifescope.engine.analysis.identity",
    "search": "lifescope.engine.search.coordinator",
    "Findings": "lifescope.engine.search.findings",
    "Simulation": "lifescope.engine.simulation",
    "Rect": "lifescope.engine.grid.geometry",
    "World": "lifescope.engine.world",
    **dict.fromkeys(_ERRORS.split(), "lifescope.engine.system.errors"),
}

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from lifescope.engine.analysis.identity import Identity
    from lifescope.engine.create import from_array, from_grid, load, parse, soup
    from lifescope.engine.elementary import elementary
    from lifescope.engine.grid.geometry import Rect
    from lifescope.engine.rules.tables.functions import make_rule
    from lifescope.engine.search.coordinator import search
    from lifescope.engine.search.findings import Findings
    from lifescope.engine.simulation import Simulation
    from lifescope.engine.system.errors import (
        DisplayError,
        FileError,
        GpuError,
        LifescopeError,
        LimitError,
        OptionError,
        RuleError,
    )
    from lifescope.engine.world import World

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("lifescope")
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module 'lifescope' has no attribute {name!r}")
        return getattr(importlib.import_module(_ON_FIRST_USE[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__all__ = [
    "DisplayError",
    "FileError",
    "Findings",
    "GpuError",
    "Identity",
    "LifescopeError",
    "LimitError",
    "OptionError",
    "Rect",
    "RuleError",
    "Simulation",
    "World",
    "elementary",
    "from_array",
    "from_grid",
    "load",
    "make_rule",
    "parse",
    "render",
    "search",
    "show",
    "soup",
]


def show(
    world: object,
    paused: bool = False,
    speed: float | None = None,
    on_step: Callable[["World"], object] | None = None,
    *,
    side_by_side: bool = False,
    step: Callable[..., object] | None = None,
    film: bool | None = None,
    cmap: object = None,
    colors: object = None,
    vmin: float | None = None,
    vmax: float | None = None,
    theme: str | None = None,
    block: bool = True,
) -> None:
    """Opens the viewer and returns when it closes, with the world as the user left it.

    `world` may also be a `Simulation`, or an array: a still picture, a (time, row, column) film, or
    with `step`, the state of a simulation. A last axis of 3 or 4 is colour, unless `film` is true.
    What a simulation's functions raise pauses it, and is raised here once the window closes.

    A list of these gets a tab for each, or stands `side_by_side` with one view and one clock.
    `speed` is in generations a second. `on_step(world)` is called after each generation, on the
    thread that steps, and may read and edit the world. In a notebook the viewer is the cell's
    output, and this returns at once, as it does at an IPython prompt if `block` is false.

    `colors` has a colour for each state, from 0. Or `cmap` spreads over the states from `vmin` to
    `vmax`. Over an array's numbers both spread, and the limits widen with the data unless given.
    Both take matplotlib's names and objects. `theme` is light, dark, trails or
    colour-blind, by default the one last chosen in the window.
    """
    from lifescope.engine.subjects import subjects_of
    from lifescope.viewer.hosts import launch
    from lifescope.viewer.view.colours import Colours

    colours = Colours.of(cmap, colors, vmin, vmax)
    subjects = subjects_of(world, step, film)
    launch.show(subjects, paused, speed, on_step, side_by_side, colours, theme, block)


def render(
    world: object,
    path: str | os.PathLike[str] | None = None,
    *,
    generations: int = 0,
    frames: int | None = None,
    every: int = 1,
    fps: float = 10,
    pixels: tuple[int, int] | None = None,
    region: tuple[int, int, int, int] | None = None,
    follow: bool = False,
    theme: str = "light",
    step: Callable[..., object] | None = None,
    film: bool | None = None,
    cell_size: int | None = None,
    grid: bool | None = None,
    cmap: object = None,
    colors: object = None,
    vmin: float | None = None,
    vmax: float | None = None,
) -> "NDArray[np.uint8] | None":
    """Draws a PNG, a looping GIF or an MP4, with no display. The world is left unchanged.

    The picture starts `generations` on. A film has `frames` frames, `every` generations apart;
    by default one period of a periodic pattern, or else 60.
    `region` is the (x, y, width, height) to show; `follow` fits each frame to the pattern.
    `cell_size` is in pixels. `grid` draws lines or none; by default they fade in as cells grow.
    The colours, `step` and `film` are as for `show`, and so are the things that can be drawn. An
    array has no margin and no colour bar, and its x and y are columns and rows.

    With no path it returns an RGB array: (height, width, 3), or (frames, height, width, 3) if
    `frames` is given.
    """
    from lifescope.engine.models.model import Model
    from lifescope.engine.subjects import subject_of
    from lifescope.viewer.export import pictures
    from lifescope.viewer.export.film import Film
    from lifescope.viewer.view.colours import Colours

    colours = Colours.of(cmap, colors, vmin, vmax)
    shots = generations, frames, every, fps, pixels, region, follow
    wanted = Film(*shots, theme, cell_size=cell_size, grid=grid, colours=colours)
    target, subject = pictures.destination(path), subject_of(world, step, film)
    if isinstance(subject, Model):
        return pictures.render_model(subject, target, wanted)
    pictures.check_world(subject, target, wanted)
    return pictures.render(subject, target, wanted)


def _draw_world(world: "World") -> bytes | None:
    from lifescope.viewer.export import pictures

    return pictures.as_png(world)


engine.draw_world = _draw_world
old_pickles.install()
