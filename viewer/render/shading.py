"""How a pane's texels become colours: their kind, and the palette that the shader gets."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.rules import Rule
from lifescope.viewer.view import legible, tones
from lifescope.viewer.view.appearance import looks_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Colour, Theme

Kind = Literal["tones", "states", "colours"]
"""screen.wgsl explains them."""

_GRID_CONTRAST = 0.18


@dataclass(frozen=True, eq=False)
class Shading:
    kind: Kind
    grid: ArrayLike
    """The colour of the lines, in sRGB."""
    palette: NDArray[np.floating] | float = 0
    paper: Colour | NDArray[np.floating] = (0, 0, 0)
    """In sRGB, for colours to lie over."""
    table: States | None = None
    """What each of the raster's values becomes in the texture, if not itself."""


def of(drawable: Drawable, theme: Theme, colours: Colours) -> Shading:
    raster = drawable.raster
    if drawable.rule is None:
        return Shading("colours", theme.grid, paper=theme.paper)
    if not raster.is_coloured:
        return _of_numbers(theme, colours, drawable.rule, raster.shift)
    if not _has_own_paper(colours, drawable.rule):
        return Shading("colours", theme.grid, paper=theme.paper)
    paper = colours.of_states(theme, drawable.rule)[0] / 255
    return Shading("colours", _grid_on(paper), paper=paper)


def for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """The square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))


@lru_cache(maxsize=64)
def _of_numbers(theme: Theme, colours: Colours, rule: Rule, shift: int) -> Shading:
    """For a raster of states, or of densities."""
    states = colours.of_states(theme, rule) / 255
    grid = _grid_on(states[0]) if _has_own_paper(colours, rule) else theme.grid
    if shift == 0 and (rule.states > 2 or theme.trails or looks_of(rule).icons):
        return Shading("states", grid, _with_alpha(states))
    # The user's colours are for figures, which must be true. The theme's are for seeing patterns.
    is_bold = not colours.is_given
    stops = [states[0], *(theme.trails[1::-1] if is_bold else ()), states[1]]
    palette = _with_alpha(tones.palette(stops, is_bold))
    return Shading("tones", grid, palette, table=tones.table(shift, is_bold))


def _has_own_paper(colours: Colours, rule: Rule) -> bool:
    return colours.is_given or legible.keeps_background(looks_of(rule))


def _grid_on(paper: NDArray[np.floating]) -> NDArray[np.floating]:
    """A little darker than light paper, and a little lighter than dark."""
    contrast = 0 if paper.mean() > 0.5 else 1
    return paper + _GRID_CONTRAST * (contrast - paper)


def _with_alpha(srgb: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.column_stack([for_shader(srgb), np.ones(len(srgb))])
