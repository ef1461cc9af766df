"""Decides how the texels of a world or model become colours, and builds the shader's palette.

A pixel of a two-state world gets a *tone* between background and foreground, from the share of its
cells that are alive. Most patterns are nearly all dead cells, and their true mean would be hard to
see. So with a theme's colours the tones are *bold*: stronger than the mean, the more so the fewer
the cells. With the user's colours they are the mean, raised only so far that a lone cell shows.

Cells that the user's mask excludes from a world, such as the sea on a geographic map, are drawn in
a colour of their own, so that the excluded area can be seen.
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
from lifescope.viewer.view import contrast
from lifescope.viewer.view.appearance import appearance_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Colour, Theme

TexelKind = Literal["tones", "states", "colours"]
"""The meaning of a texture's values: shades, cell states, or RGBA colours.

A shade is a level from the background colour to the foreground. screen.wgsl explains the three.
"""

_GRID_CONTRAST = 0.18


@dataclass(frozen=True, eq=False)
class Shading:
    """Everything that the shader needs to colour the texels of one world or model."""

    kind: TexelKind
    grid: ArrayLike
    """The colour of the grid lines, in sRGB."""
    palette: NDArray[np.floating] | float = 0
    """The RGBA colour for each of a texel's 256 values, as the square root of linear light."""
    background: Colour | NDArray[np.floating] = (0, 0, 0)
    """The sRGB colour that shows behind an RGBA raster, where its texels are transparent."""
    table: States | None = None
    """A lookup table applied to the texels of cells on upload, or None to leave them unchanged."""


def shading_of(drawable: Drawable, theme: Theme, colours: Colours) -> Shading:
    raster = drawable.raster
    if drawable.rule is None:
        return Shading("colours", theme.grid, background=theme.background)
    if not raster.is_coloured:
        return _palette_shading(theme, colours, drawable.rule, raster.shift)
    if not _has_own_background(colours, drawable.rule):
        return Shading("colours", theme.grid, background=theme.background)
    background = colours.of_states(theme, drawable.rule)[0] / 255
    return Shading("colours", _grid_on(background), background=background)


def for_shader(srgb: ArrayLike) -> NDArray[np.floating]:
    """Convert sRGB from 0 to 1 into the shaders' form: the square root of linear light."""
    value = np.asarray(srgb)
    linear = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.sqrt(linear))


@lru_cache(maxsize=64)
def _palette_shading(theme: Theme, colours: Colours, rule: Rule, shift: int) -> Shading:
    """Return the palette and grid colour for an image of cell states or of cell densities."""
    states = colours.of_states(theme, rule) / 255
    grid = _grid_on(states[0]) if _has_own_background(colours, rule) else theme.grid
    if shift == 0 and (rule.states > 2 or theme.trails or appearance_of(rule).icons):
        return Shading("states", grid, _with_alpha(states))
    # The user's colours are for figures, which must be accurate. The theme's are for seeing
    # patterns.
    is_bold = not colours.is_given
    stops = [states[0], *(theme.trails[1::-1] if is_bold else ()), states[1]]
    palette = _with_alpha(_tone_palette(stops, is_bold))
    return Shading("tones", grid, palette, table=_tone_table(shift, is_bold))


def _has_own_background(colours: Colours, rule: Rule) -> bool:
    """Return whether the user or the rule sets the background colour, in place of the theme."""
    return colours.is_given or contrast.keeps_background(appearance_of(rule))


def _grid_on(background: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return a grid colour a little darker than a light background, or lighter than a dark."""
    opposite = 0 if background.mean() > 0.5 else 1
    return background + _GRID_CONTRAST * (opposite - background)


def _with_alpha(srgb: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.column_stack([for_shader(srgb), np.ones(len(srgb))])


# Tones.

_SHARES = np.linspace(0, 1, 256)
_LEAST_BOLD = 0.36  # The bold tone of a lone cell, seen from far away.
# This strengthens faint tones: a cell that is spread over several pixels would be faint in each.
_BOLD_EXPONENT = 0.7
_LEAST_FILLED = 0.25  # The same as LEAST_FILLED in screen.wgsl.


def _tone_table(shift: int, is_bold: bool) -> States:
    """Return a lookup table from a texel's density of live cells to the shade to draw it in.

    Shade 0 is the background colour, and 255 is the colour of live cells.
    """
    if shift == 0:
        return np.where(_SHARES > 0, 255, 0).astype(np.uint8)
    if not is_bold:
        return COVERAGE
    # A square of 2×2 cells is a quarter full with one of them, and needs little help.
    least = _LEAST_BOLD * (1 - 2.0**-shift)
    tones = np.where(_SHARES > 0, least + (1 - least) * _SHARES, 0)
    return np.round(255 * tones).astype(np.uint8)


def _raised(shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """Double each texel's share of live cells, so that sparse areas show when zoomed out.

    The doubling is capped at `_LEAST_FILLED`, and a share already above that is unchanged. For
    texels that hold cell states, screen.wgsl strengthens sparse pixels in the same way.
    """
    return np.asarray(np.maximum(shares, np.minimum(2 * shares, _LEAST_FILLED)))


def _tone_palette(stops: Sequence[ArrayLike], is_bold: bool) -> NDArray[np.floating]:
    """Return a gradient of 256 colours through the colours `stops`, from dead to fully alive."""
    positions = _SHARES**_BOLD_EXPONENT if is_bold else _raised(_SHARES)
    at = np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(positions, at, channel) for channel in np.array(stops).T])


# Masked cells.


@lru_cache(maxsize=9)
def with_mask(cells: Raster, mask: Raster, rule: Rule, theme: Theme, colours: Colours) -> Raster:
    """Return an RGBA raster of a world's cells, drawn over the colour of its masked cells.

    Masked cells are those that the user has fixed as always dead, such as the sea round an island.
    The result is transparent where the colour of state 0 should show. The rasters `cells` and
    `mask` must have been made for the same view.
    """
    layers = [(_mask_colours(mask, theme), mask)]
    if cells.texels.size:
        layers.append((_cell_colours(cells, rule, theme, colours), cells))
    positions = [raster.rect_in(mask) for _, raster in layers]
    frame = positions[0].union(positions[-1])
    texels = np.zeros((frame.height, frame.width, 4), np.uint8)
    for (layer, _), position in zip(layers, positions, strict=True):
        x, y, width, height = position.moved(-frame.x, -frame.y)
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
    """Return an image of RGBA bytes, made by using each texel of `raster` as an index into `table`.

    `table` has 256 rows. Each is an RGBA colour whose components are floats from 0 to 1.
    """
    words = np.round(255 * table).astype(np.uint8).view(np.uint32).ravel()
    return words.take(raster.texels)[..., None].view(np.uint8)
