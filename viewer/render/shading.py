"""How a pane's texels become colours: their kind, and the palette that the shader gets.

How dark a pixel of a two-state world is drawn, from the share of its cells that are alive.

Most patterns are nearly all background, and their true mean would be all but paper. So *bold*
tones are darker than the mean, the more so the fewer the cells. Others are the mean, raised only
so far that a lone cell shows.

Draws a world's masked cells in a colour of their own, so that a coast can be seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.downsampling import COVERAGE
from lifescope.engine.grid.raster import Raster
from lifescope.engine.rules import Rule
from lifescope.viewer.view import contrast as legible
from lifescope.viewer.view.appearance import appearance_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Colour, Theme

TexelKind = Literal["tones", "states", "colours"]
"""screen.wgsl explains them."""

_GRID_CONTRAST = 0.18


@dataclass(frozen=True, eq=False)
class Shading:
    kind: TexelKind
    grid: ArrayLike
    """The colour of the lines, in sRGB."""
    palette: NDArray[np.floating] | float = 0
    background: Colour | NDArray[np.floating] = (0, 0, 0)
    """In sRGB, for colours to lie over."""
    table: States | None = None
    """What each of the raster's values becomes in the texture, if not itself."""


def shading_of(drawable: Drawable, theme: Theme, colours: Colours) -> Shading:
    raster = drawable.raster
    if drawable.rule is None:
        return Shading("colours", theme.grid, background=theme.background)
    if not raster.is_coloured:
        return _of_numbers(theme, colours, drawable.rule, raster.shift)
    if not _has_own_background(colours, drawable.rule):
        return Shading("colours", theme.grid, background=theme.background)
    background = colours.of_states(theme, drawable.rule)[0] / 255
    return Shading("colours", _grid_on(background), background=background)


def for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """The square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))


@lru_cache(maxsize=64)
def _of_numbers(theme: Theme, colours: Colours, rule: Rule, shift: int) -> Shading:
    """For a raster of states, or of densities."""
    states = colours.of_states(theme, rule) / 255
    grid = _grid_on(states[0]) if _has_own_background(colours, rule) else theme.grid
    if shift == 0 and (rule.states > 2 or theme.trails or appearance_of(rule).icons):
        return Shading("states", grid, _with_alpha(states))
    # The user's colours are for figures, which must be true. The theme's are for seeing patterns.
    is_bold = not colours.is_given
    stops = [states[0], *(theme.trails[1::-1] if is_bold else ()), states[1]]
    palette = _with_alpha(_tone_palette(stops, is_bold))
    return Shading("tones", grid, palette, table=_tone_table(shift, is_bold))


def _has_own_background(colours: Colours, rule: Rule) -> bool:
    return colours.is_given or legible.keeps_background(appearance_of(rule))


def _grid_on(background: NDArray[np.floating]) -> NDArray[np.floating]:
    """A little darker than light paper, and a little lighter than dark."""
    contrast = 0 if background.mean() > 0.5 else 1
    return background + _GRID_CONTRAST * (contrast - background)


def _with_alpha(srgb: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.column_stack([for_shader(srgb), np.ones(len(srgb))])


_SHARES = np.linspace(0, 1, 256)
_LEAST_BOLD = 0.36
# A cell that is spread over several pixels would be faint in each of them.
_BOLD_EXPONENT = 0.7
_LEAST_FILLED = 0.25


def _tone_table(shift: int, is_bold: bool) -> States:
    """The tone of each value of a raster's texel, before texels are blended into pixels."""
    if shift == 0:
        return np.where(_SHARES > 0, 255, 0).astype(np.uint8)
    if not is_bold:
        return COVERAGE
    # A square of 2×2 cells is a quarter full with one of them, and needs little help.
    least = _LEAST_BOLD * (1 - 2.0**-shift)
    tones = np.where(_SHARES > 0, least + (1 - least) * _SHARES, 0)
    return np.round(255 * tones).astype(np.uint8)


def _raised(shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """As screen.wgsl does for states."""
    return np.asarray(np.maximum(shares, np.minimum(2 * shares, _LEAST_FILLED)))


def _tone_palette(stops: Sequence[ArrayLike], is_bold: bool) -> NDArray[np.floating]:
    """The colour of each tone, through `stops` from the paper to the ink."""
    places = _SHARES**_BOLD_EXPONENT if is_bold else _raised(_SHARES)
    at = np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(places, at, channel) for channel in np.array(stops).T])


@lru_cache(maxsize=9)
def with_mask(cells: Raster, mask: Raster, rule: Rule, theme: Theme, colours: Colours) -> Raster:
    """Both rasters are of one view. The result has colours, which lie over state 0's."""
    layers = [(_mask_colours(mask, theme), mask)]
    if cells.texels.size:
        layers.append((_cell_colours(cells, rule, theme, colours), cells))
    places = [raster.rect_in(mask) for _, raster in layers]
    frame = places[0].union(places[-1])
    texels = np.zeros((frame.height, frame.width, 4), np.uint8)
    for (layer, _), place in zip(layers, places, strict=True):
        x, y, width, height = place.moved(-frame.x, -frame.y)
        under = texels[y : y + height, x : x + width]
        if under.any():
            # The cells lie over the mask, where the two share a texel.
            under[:] = under * (255 - layer[..., 3:]).astype(np.uint16) // 255
        under += layer
    left, top = mask.x + (frame.x << mask.shift), mask.y + (frame.y << mask.shift)
    return Raster(texels, left, top, mask.shift)


def _mask_colours(mask: Raster, theme: Theme) -> NDArray[np.uint8]:
    shares = np.linspace(0, 1, 256) if mask.shift else np.arange(256) > 0
    return _looked_up(np.outer(shares, (*theme.grid, 1)), mask)


def _cell_colours(cells: Raster, rule: Rule, theme: Theme, colours: Colours) -> NDArray[np.uint8]:
    if cells.is_coloured:
        return cells.texels
    palette = np.column_stack([colours.of_states(theme, rule) / 255, np.arange(256) > 0])
    if cells.shift:
        return _looked_up(np.outer(COVERAGE / 255, palette[1]), cells)
    return _looked_up(palette * palette[:, 3:], cells)


def _looked_up(table: NDArray[np.floating], raster: Raster) -> NDArray[np.uint8]:
    words = np.round(255 * table).astype(np.uint8).view(np.uint32).ravel()
    return words.take(raster.texels)[..., None].view(np.uint8)
