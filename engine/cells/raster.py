"""The visible cells at no more than a texel per pixel: states close up, densities from afar."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.cells import bits, squares
from lifescope.engine.cells.bits import States, Words
from lifescope.engine.cells.blocks import SIDE, Blocks
from lifescope.engine.cells.quadtree import LEAF_LEVEL, Quadtree
from lifescope.engine.cells.ribbon import Ribbon
from lifescope.engine.space.geometry import Rect

Decode = Callable[[Words], Words]
"""Turns a universe's planes into the bits of the states."""
Palette = NDArray[np.uint8]
"""`[state, (red, green, blue)]` for all 256 states."""


@dataclass(frozen=True, eq=False)
class Raster:
    """Texel `[row, column]` covers the square of side `2**shift` at `(column, row) << shift`
    from `(x, y)`. At shift 0 it is a state. Above, it is the share of non-zero cells in 255ths,
    rounded up so that a lone glider never vanishes. Whatever lies outside is empty.

    Or it is a colour, `[row, column, (red, green, blue, alpha)]` in sRGB times alpha, where alpha
    is the share that is not background.
    """

    texels: States
    x: int = 0
    y: int = 0
    shift: int = 0

    @property
    def is_coloured(self) -> bool:
        return self.texels.ndim == 3


BLANK = Raster(np.zeros((0, 0), np.uint8))


def of_dense(
    words: Words, rect: Rect, view: Rect, shift: int, decode: Decode, palette: Palette | None = None
) -> Raster:
    """Of `[plane, row, word]`, which hold the cells of `rect`."""
    if (seen := view.overlap(rect)) is None:
        return BLANK
    area = seen.moved(-rect.x, -rect.y).coarsened(shift)
    left, right = area.x << shift, area.right << shift
    words = words[:, area.y << shift : area.bottom << shift, left // 64 : bits.words_for(right)]
    if shift == 0:
        texels = bits.unpack(decode(words))
    else:
        bands = bits.pieces(words.shape[1], words.shape[2], multiple=1 << shift)
        counts = [squares.count(bits.any_plane(words[:, rows]), shift) for rows in bands]
        texels = squares.density(np.concatenate(counts), shift)
    skip = (left % 64) >> shift
    return Raster(
        texels[:, skip : skip + area.width], rect.x + left, rect.y + (area.y << shift), shift
    )


def of_blocks(
    cells: Blocks, view: Rect, shift: int, decode: Decode, palette: Palette | None = None
) -> Raster:
    if isinstance(cells, Ribbon):
        flat = of_dense(
            cells.lines, cells.laid_flat(cells.rect), cells.laid_flat(view), shift, decode
        )
        if cells.is_tall:
            return Raster(np.ascontiguousarray(flat.texels.T), flat.y, flat.x, flat.shift)
        return flat
    if cells.bounds is None or (seen := view.overlap(cells.bounds)) is None:
        return BLANK
    area = seen.moved(-cells.x, -cells.y).coarsened(shift)
    covered = Rect(*(number << shift for number in area))
    x, y = cells.x + covered.x, cells.y + covered.y
    if shift == 0:
        return Raster(bits.unpack(decode(cells.dense(seen)), seen.width), x, y)

    keys = covered.coarsened(6)
    chosen = cells.within(keys)
    column, row = cells.keys[chosen].T
    filled = bits.any_plane(cells.words[:, chosen])
    if shift >= 6:
        # A texel covers whole blocks.
        down = min(shift - 6, 63)
        texel = ((row >> down) - area.y) * area.width + (column >> down) - area.x
        populations = np.bitwise_count(filled).sum(axis=1)
        totals = np.bincount(texel, populations, area.width * area.height).astype(np.uint64)
        return Raster(squares.density(totals.reshape(area.height, area.width), shift), x, y, shift)

    # Lay the blocks side by side, count them as one strip, and deal the squares out.
    side = SIDE >> shift
    grid = np.zeros((keys.height, side, keys.width, side), np.uint8)
    if len(chosen):
        strip = squares.density(squares.count(np.ascontiguousarray(filled.T), shift), shift)
        grid[row - keys.y, :, column - keys.x] = strip.reshape(side, -1, side).transpose(1, 0, 2)
    top, left = area.y % side, area.x % side
    texels = grid.reshape(keys.height * side, -1)[top : top + area.height, left : left + area.width]
    return Raster(texels, x, y, shift)


def of_quadtree(cells: Quadtree, view: Rect, shift: int, palette: Palette | None = None) -> Raster:
    """Of a tree that holds the bits of the states."""
    if cells.bounds is None or (seen := view.overlap(cells.bounds)) is None:
        return BLANK
    x, y = cells.corner
    area = seen.moved(-x, -y).coarsened(shift)
    covered = Rect(*(number << shift for number in area)).moved(x, y)
    if shift < LEAF_LEVEL:
        return of_dense(cells.dense(covered), covered, covered, shift, lambda words: words)
    level = min(shift, cells.level)
    counts = cells.populations[level]
    if shift >= 27:
        counts = counts.astype(object)
    # Shifting a negative number rounds it away from zero.
    shares = -((-255 * counts) >> (2 * shift))
    return Raster(shares.astype(np.uint8)[cells.grid(area, level)], covered.x, covered.y, shift)
