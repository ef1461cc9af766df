"""Lays out a rule's icons as one image for the shader, in their final colours and size.

┌────┬────┬────┬─ ─   State n has the tile in column n % 16 and row n // 16. A tile's first
│  0 │  1 │  2 │      row and column lie under the grid lines, so an icon of 7, 15 or 31
├────┼────┼────┼─ ─   pixels is exact in a cell of 8, 16 or 32.
│ 16 │ 17 │
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules import Rule
from lifescope.viewer.view.appearance import Icons, appearance_of
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import Theme

COLUMNS = 16
LARGEST_TILE = 64
_SMALLEST_TILE = 7


@dataclass(frozen=True, eq=False)
class Atlas:
    """The icons of all of a rule's states, as square tiles in one image."""

    pixels: NDArray[np.uint8]
    """The image of all the icons, in sRGB, indexed `[row, column, (red, green, blue, 255)]`."""
    tile: int
    """The side of each state's square in the image of icons, in pixels."""
    states: int


def atlas_of(
    drawable: Drawable, theme: Theme, colours: Colours, cell_pixels: float
) -> Atlas | None:
    """Return the rule's icons for cells of this size, or None to draw cells without icons.

    Icons are not used when zoomed out. Nor are they used if the user chose the colours, since that
    suggests a plain illustration is wanted.
    """
    if drawable.rule is None or cell_pixels < _SMALLEST_TILE:
        return None
    icons, raster = appearance_of(drawable.rule).icons, drawable.raster
    if icons is None or raster.shift or raster.is_coloured or colours.is_given:
        return None
    return _atlas(icons, drawable.rule, theme, min(round(cell_pixels), LARGEST_TILE))


@lru_cache(maxsize=9)
def _atlas(icons: Icons, rule: Rule, theme: Theme, tile: int) -> Atlas:
    colours = Colours().of_states(theme, rule)[: rule.states].astype(np.float32)
    background, foregrounds = colours[0], colours[1:, None, None]
    stack = icons.nearest(tile - 1)[: len(foregrounds)]
    chosen = np.minimum(np.arange(len(foregrounds)), len(stack) - 1)
    if icons.is_grey:
        drawn = background + _resized(stack[..., :1] / np.float32(255), tile)[chosen] * (
            foregrounds - background
        )
    else:
        drawn = _resized(np.where(stack.any(axis=3, keepdims=True), stack, background), tile)[
            chosen
        ]

    rows = -(-rule.states // COLUMNS)
    tiles = np.full((rows * COLUMNS, tile, tile, 4), 255, np.uint8)
    tiles[0, ..., :3] = background
    tiles[1 : rule.states, ..., :3] = drawn + 0.5
    pixels = tiles.reshape(rows, COLUMNS, tile, tile, 4).swapaxes(1, 2)
    return Atlas(np.ascontiguousarray(pixels).reshape(rows * tile, -1, 4), tile, rule.states)


def _resized(stack: NDArray[np.floating], tile: int) -> NDArray[np.floating]:
    """Resample a rule's icons to squares of `tile` pixels, averaging the area under each pixel.

    The icon itself takes `tile - 1` pixels a side. Its top row and left column are doubled, to fill
    the square's top and left edges, over which grid lines are drawn.
    """
    side = stack.shape[1]
    edges = np.linspace(0, side, tile, dtype=np.float32)[:, None]
    covered = np.diff((edges - np.arange(side, dtype=np.float32)).clip(0, 1), axis=0)
    shares = covered[[0, *range(tile - 1)]] * np.float32((tile - 1) / side)
    return np.moveaxis(shares @ np.moveaxis(stack, 3, 1) @ shares.T, 1, 3)
