"""A fast, exact, real-time viewer for Conway's Game of Life and other grid models.

Make a `World` with `load`, `parse`, `soup`, `from_array` or `from_grid`, or wrap a step function of
your own in a `Simulation`. `show` opens either in a window, and `render` draws it to a file. To
build a construction from parts, shift, turn and add `Pattern` objects.

>>> import lifescope as ls
>>> ls.load("r-pentomino").step(1103).population
116

Importing the package is quick. The engine loads when a name is first used, compiled code when a job
is long enough to repay it, and the graphics libraries with `show` or `render`.

To learn the source, read docs/architecture.md and then `engine/world.py` first. `cli/` has the
`lifescope` command, and `hooks.py` lets a notebook draw a world.
"""

import importlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

# In a clone without symlinks, as on Windows, the subpackages lie beside this folder, not in it.
if os.path.isfile(os.path.join(__path__[0], "engine")):  # noqa: PTH113, PTH118 (loads faster)
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120

from lifescope import hooks

_ERRORS = "DisplayError FileError GpuError LifescopeError LimitError OptionError RuleError"
# The module that defines each public name. `__getattr__` imports it when the name is first used.
_ON_FIRST_USE = {
    **dict.fromkeys(
        ("from_array", "from_grid", "load", "parse", "soup"), "lifescope.engine.create"
    ),
    "elementary": "lifescope.engine.elementary",
    "make_rule": "lifescope.engine.rules.tables.functions",
    "Identity": "lifescope.engine.analysis.identity",
    "census": "lifescope.engine.patterns.censuses",
    "search": "lifescope.engine.search.coordinator",
    "Findings": "lifescope.engine.search.findings",
    "convolve": "lifescope.engine.models.convolution",
    "Layer": "lifescope.engine.models.layer",
    "Pattern": "lifescope.engine.patterns.pattern",
    "Simulation": "lifescope.engine.simulation",
    "sweep": "lifescope.engine.sweeping",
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
    from lifescope.engine.models.convolution import convolve
    from lifescope.engine.models.layer import Layer
    from lifescope.engine.models.model import Model
    from lifescope.engine.patterns.censuses import census
    from lifescope.engine.patterns.pattern import Pattern
    from lifescope.engine.rules.tables.functions import make_rule
    from lifescope.engine.search.coordinator import search
    from lifescope.engine.search.findings import Findings
    from lifescope.engine.simulation import Simulation
    from lifescope.engine.sweeping import sweep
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
    "Layer",
    "LifescopeError",
    "LimitError",
    "OptionError",
    "Pattern",
    "Rect",
    "RuleError",
    "Simulation",
    "World",
    "census",
    "convolve",
    "elementary",
    "from_array",
    "from_grid",
    "load",
    "make_rule",
    "parse",
    "plot",
    "render",
    "search",
    "show",
    "soup",
    "sweep",
]


def show(
    world: object,
    paused: bool = False,
    speed: float | None = None,
    on_step: Callable[["World"], object] | None = None,
    *,
    side_by_side: bool = False,
    step: Callable[..., object] | None = None,
    engine: str | None = None,
    film: bool | None = None,
    cmap: object = None,
    colors: object = None,
    vmin: float | None = None,
    vmax: float | None = None,
    labels: object = None,
    norm: object = None,
    origin: str = "upper",
    theme: str | None = None,
    block: bool = True,
) -> None:
    """Open the viewer, and return when it closes, with the world as the user left it.

    In a Jupyter notebook the viewer is the cell's output, and `show` returns at once. Everywhere
    else, including Spyder and marimo, it is a window. An exception in a simulation's own functions
    pauses it, and is raised here when the window closes.

    Parameters
    ----------
    world : World, Pattern, Simulation, Layer, array_like, or a list of these
        What to show. A list gets a tab for each item, but a list of layers is one still picture.
        An array is a still picture, a (time, row, column) film, or, with `step`, the state of a
        simulation.
    paused : bool, default False
        Whether to start paused.
    speed : float, optional
        Generations a second. Infinity runs as fast as possible.
    on_step : callable, optional
        Called as ``on_step(world)`` after each generation, on the thread that steps. It may read
        and edit the world.
    side_by_side : bool, default False
        Whether to show a list all at once, with one camera and one clock.
    step : callable, optional
        ``step(array)`` returns the next array, or None if it works in place. This is short for
        showing ``Simulation(array, step)``.
    engine : {"numpy", "cpu", "gpu"}, optional
        How to run `step`, as for `Simulation`. "cpu" and "gpu" compile it. By default, "numpy".
    film : bool, optional
        Whether an array's first axis is time. By default a last axis of 3 or 4 is taken as colour,
        and any other 3-D array as a film.
    cmap : str or Colormap, optional
        A matplotlib colour map or its name, spread from `vmin` to `vmax`.
    colors : sequence or dict of colours, optional
        A colour for each state, starting with state 0. Over an array's numbers they spread evenly
        from `vmin` to `vmax`. ``{code: colour}`` makes classes, and leaves other codes transparent.
    vmin, vmax : float, optional
        The values that get the first and the last colour. For an array, a limit that is not given
        widens with the data.
    labels : dict or sequence of str, optional
        ``{code: name}`` names the classes in the legend. A sequence names the codes from 0.
    norm : "log" or matplotlib.colors.Normalize, optional
        How the values between the limits are spread over the colours. By default, evenly.
    origin : {"upper", "lower"}, default "upper"
        Where an array's first row is drawn. A grid or a DataArray follows its coordinates instead.
    theme : {"light", "dark", "trails", "colour-blind"}, optional
        By default, the theme that was last chosen in the window.
    block : bool, default True
        At an IPython prompt, as in Spyder, False returns at once and leaves the window open.

    Examples
    --------
    >>> import numpy as np
    >>> import lifescope as ls
    >>> ls.show(ls.load("gosper-glider-gun"), speed=30)

    Watch a step function of your own:

    >>> ls.show(np.eye(64), step=lambda cells: np.roll(cells, 1, axis=0), cmap="magma")
    """
    from lifescope.engine.subjects import subjects_of
    from lifescope.viewer.hosts import launch
    from lifescope.viewer.view.colours import Colours

    colours = Colours.of(cmap, colors, vmin, vmax, labels, norm, origin)
    subjects = subjects_of(world, step, film, engine)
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
    engine: str | None = None,
    film: bool | None = None,
    cell_size: int | None = None,
    grid: bool | None = None,
    cmap: object = None,
    colors: object = None,
    vmin: float | None = None,
    vmax: float | None = None,
    labels: object = None,
    norm: object = None,
    origin: str = "upper",
    legend: bool = False,
) -> "NDArray[np.uint8] | None":
    """Draw a PNG, a looping GIF or an MP4, with no display. The world is left unchanged.

    Parameters
    ----------
    world : World, Pattern, Simulation, Layer, list of layers, or array_like
        What to draw, as for `show`. An array is drawn with no margin.
    path : str or path-like, optional
        The file to write, ending in .png, .gif or .mp4. Without it the pixels are returned.
    generations : int, default 0
        How many generations to skip before the first frame.
    frames : int, optional
        The number of frames in a film: by default one period of a periodic pattern, or else 60.
    every : int, default 1
        The number of generations between frames.
    fps : float, default 10
        Frames a second.
    pixels : (int, int), optional
        The picture's width and height. By default they suit the pattern.
    region : (int, int, int, int), optional
        The (x, y, width, height) of the cells to show. In an array, x and y are column and row.
    follow : bool, default False
        Whether to keep the pattern in the middle of each frame.
    theme : {"light", "dark", "trails", "colour-blind"}, default "light"
        The colours of the background, the grid and the cells.
    step, engine, film : optional
        How to treat an array, as for `show`.
    cell_size : int, optional
        The exact side of a cell, in pixels.
    grid : bool, optional
        Whether to draw grid lines. By default a world's lines fade in as its cells grow, and
        an array or a simulation has none.
    cmap, colors, vmin, vmax, labels, norm, origin : optional
        The cells' colours, and which way up an array is, as for `show`.
    legend : bool, default False
        Whether to add the name, the generation or date, the titles of panels, legends of classes
        and colour bars. They fit within `pixels` if it is given, and otherwise enlarge the picture.

    Returns
    -------
    ndarray of uint8, or None
        Without `path`, RGB pixels of shape (height, width, 3), or (frames, height, width, 3) if
        `frames` is given.

    Examples
    --------
    >>> import lifescope as ls
    >>> ls.render(ls.load("pulsar"), "pulsar.gif", fps=4)
    >>> ls.render(ls.load("wireworld-clock"), "clock.png", legend=True)
    >>> ls.render(ls.load("glider"), pixels=(120, 80)).shape
    (80, 120, 3)
    """
    from lifescope.engine.subjects import subject_of
    from lifescope.viewer.export import pipeline
    from lifescope.viewer.export.film import Film
    from lifescope.viewer.view.colours import Colours

    colours = Colours.of(cmap, colors, vmin, vmax, labels, norm, origin)
    frame_options = generations, frames, every, fps, pixels, region, follow
    options = Film(
        *frame_options, theme, cell_size=cell_size, grid=grid, colours=colours, legend=legend
    )
    target = pipeline.destination(path)
    return pipeline.render(subject_of(world, step, film, engine), target, options)


def plot(
    thing: object,
    ax: Any = None,
    *,
    region: tuple[int, int, int, int] | None = None,
    theme: str = "light",
    cmap: object = None,
    colors: object = None,
    vmin: float | None = None,
    vmax: float | None = None,
    labels: object = None,
    norm: object = None,
    origin: str = "upper",
    legend: bool = True,
) -> Any:
    """Draw the present generation on matplotlib's axes, and return the axes.

    This needs the optional extra `plot`, but no GPU. A map is drawn in its own coordinates.

    Parameters
    ----------
    thing : World, Pattern, Simulation, Layer, list of layers, or array_like
        What to draw, as for `render`. For a film, only the first frame is drawn.
    ax : matplotlib.axes.Axes or a sequence of them, optional
        The axes to draw on, one for each panel. By default they are made in a new pyplot figure.
    region : (int, int, int, int), optional
        The (x, y, width, height) of the cells to show. In an array, x and y are column and row.
    theme : {"light", "dark", "trails", "colour-blind"}, default "light"
        The colours of a world's cells. It does not change matplotlib's style.
    cmap, colors, vmin, vmax, labels, norm, origin : optional
        The cells' colours, and which way up an array is, as for `show`.
    legend : bool, default True
        Whether to add colour bars and a legend of classes.

    Returns
    -------
    matplotlib.axes.Axes, or an array of them
        `ax` if it was given. Otherwise new axes, in an array if there are several panels.

    Examples
    --------
    >>> import lifescope as ls
    >>> axes = ls.plot(ls.load("gosper-glider-gun").step(60))
    >>> axes.figure.savefig("gun.pdf")
    """
    from lifescope.engine.system.extras import require

    require("matplotlib", "plot", "plot")
    from lifescope.engine.subjects import subject_of
    from lifescope.viewer.export import plotting
    from lifescope.viewer.export.film import Film
    from lifescope.viewer.view.colours import Colours

    colours = Colours.of(cmap, colors, vmin, vmax, labels, norm, origin)
    options = Film(region=region, theme=theme, colours=colours, legend=legend)
    return plotting.plot(subject_of(thing, None, None), ax, options)


def _draw_world(world: "World") -> bytes | None:
    from lifescope.viewer.export import pipeline

    return pipeline.as_png(world)


def _read_classes(
    model: "Model", number: int
) -> tuple[dict[float, tuple[int, int, int, int]], dict[float, str]]:
    """Return the RGBA colours and the labels of the categories in one of a model's drawn arrays.

    `number` is that array's index among the model's layers. Both dicts are keyed by the cell value
    that stands for the category.
    """
    from lifescope.viewer.view.colours import Colours
    from lifescope.viewer.view.compositor import Compositor
    from lifescope.viewer.view.themes import theme_named

    layer = model.view.layers[number]
    if layer.colors is None and layer.labels is None and layer.norm is None:
        return {}, {}
    compositor, fields = Compositor(model, Colours(), None), model.fields()
    compositor.widen(fields)
    scale = compositor.scales(fields, Colours(), theme_named("light"))[number]
    colours = compositor.with_bands_as_classes(number, fields[number], scale).colours
    return dict(colours.classes), dict(colours.labels)


hooks.draw_world, hooks.read_classes = _draw_world, _read_classes
