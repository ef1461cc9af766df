"""Draws a world's masked cells in a colour of their own, so that a coast can be seen."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.downsampling import COVERAGE
from lifescope.engine.grid.raster import Raster
from lifescope.engine.rules import Rule
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import Theme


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
