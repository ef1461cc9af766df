"""How a pane's texels become colours: their kind, and the palette that the shader gets."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.cells.bits import States
from lifescope.engine.rules import Rule
from lifescope.viewer.document.report import Report
from lifescope.viewer.view import tones
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import Colour, Theme

Kind = Literal["tones", "states", "colours"]
"""screen.wgsl explains them."""


@dataclass(frozen=True, eq=False)
class Shading:
    kind: Kind
    palette: NDArray[np.floating] | float = 0
    paper: Colour = (0, 0, 0)
    """In sRGB, for colours to lie over."""
    table: States | None = None
    """What each of the raster's values becomes in the texture, if not itself."""


def of(report: Report, theme: Theme, colours: Colours) -> Shading:
    raster = report.raster
    if raster.is_coloured and not colours.is_given:
        return Shading("colours", paper=theme.paper)
    if raster.is_coloured:
        red, green, blue = colours.of_states(theme, report.rule)[0] / 255
        return Shading("colours", paper=(red, green, blue))
    return _of_numbers(theme, colours, report.rule, raster.shift)


def for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """The square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))


@lru_cache(maxsize=64)
def _of_numbers(theme: Theme, colours: Colours, rule: Rule, shift: int) -> Shading:
    """For a raster of states, or of densities."""
    states = colours.of_states(theme, rule) / 255
    if shift == 0 and (rule.states > 2 or theme.trails):
        return Shading("states", _with_alpha(states))
    # The user's colours are for figures, which must be true. The theme's are for seeing patterns.
    is_bold = not colours.is_given
    stops = [states[0], *(theme.trails[1::-1] if is_bold else ()), states[1]]
    palette = _with_alpha(tones.palette(stops, is_bold))
    return Shading("tones", palette, table=tones.table(shift, is_bold))


def _with_alpha(srgb: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.column_stack([for_shader(srgb), np.ones(len(srgb))])
