"""Rasters: the cells in view, at about one texel for each pixel.

Close up, a texel is one cell's state. Zoomed out, it is the density or mean colour of a square of
cells, so the size of a raster follows the window and not the pattern.

Each function here takes the `view`, in cells, and a `shift`, for squares of side `2**shift`. With a
`palette` a zoomed-out raster has colours, and without one it has densities.
"""

from dataclasses import dataclass

import numpy as np

from lifescope.engine.grid import bits, downsampling
from lifescope.engine.grid.bits import Integers, States, Words
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.downsampling import Decode, StateColours, Sums
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import LEAF_LEVEL, Quadtree
from lifescope.engine.grid.ribbon import Ribbon

__all__ = ["BLANK", "Raster", "StateColours", "of_blocks", "of_cells", "of_dense"]


@dataclass(frozen=True, eq=False)
class Raster:
    """An image of cells, in which each texel covers a square of side `2**shift`.

    Texel `[row, column]` has its corner at `(x + (column << shift), y + (row << shift))`.
    Everything outside the image is empty. A texel is one of three things:

    - At shift 0, a state.
    - Above shift 0, a density: the share of cells that are not 0, in 255ths. It is rounded up, so
      that a lone glider never vanishes.
    - A colour, if `texels` is `[row, column, (red, green, blue, alpha)]`. Alpha is the share that
      is not background. For a cellular automaton, low shares are increased through the lookup table
      `downsampling.COVERAGE`. Red, green and blue are sRGB values times alpha.
    """

    texels: States
    x: int = 0
    y: int = 0
    shift: int = 0

    @property
    def is_coloured(self) -> bool:
        return self.texels.ndim == 3

    def rect_in(self, other: "Raster") -> Rect:
        """Return the area that this image covers, in texels of `other`, an image at equal zoom."""
        left, top = (self.x - other.x) >> other.shift, (self.y - other.y) >> other.shift
        return Rect(left, top, *self.texels.shape[1::-1])


BLANK = Raster(np.zeros((0, 0), np.uint8))


def of_cells(cells: Cells, view: Rect, shift: int, palette: StateColours | None = None) -> Raster:
    """Return an image of the cells in `view`.

    Bit plane n of `cells` must hold bit n of each state's number, not an engine's own encoding.
    """
    if isinstance(cells, Quadtree):
        return _of_quadtree(cells, view, shift, palette)
    return of_blocks(cells, view, shift, _identity, palette)


def of_dense(
    words: Words,
    rect: Rect,
    view: Rect,
    shift: int,
    decode: Decode,
    palette: StateColours | None = None,
) -> Raster:
    """Return an image of the cells in `view`, from an array of bit planes that covers `rect`.

    The array is `[plane, row, word]`, and `decode` converts its planes to the bits of the states.
    """
    if (seen := view.overlap(rect)) is None:
        return BLANK
    area = seen.moved(-rect.x, -rect.y).coarsened(shift)
    left, right = area.x << shift, area.right << shift
    words = words[:, area.y << shift : area.bottom << shift, left // 64 : bits.words_for(right)]
    if shift == 0:
        texels = bits.unpack(decode(words))
    elif palette is not None:
        texels = downsampling.colours_of_words(words, shift, decode, palette)
    else:
        bands = bits.pieces(words.shape[1], words.shape[2], multiple=1 << shift)
        counts = [
            downsampling.count_in_squares(bits.any_plane(words[:, rows]), shift) for rows in bands
        ]
        texels = downsampling.density(np.concatenate(counts), shift)
    skip = (left % 64) >> shift
    return Raster(
        texels[:, skip : skip + area.width], rect.x + left, rect.y + (area.y << shift), shift
    )


def of_blocks(
    cells: Blocks, view: Rect, shift: int, decode: Decode, palette: StateColours | None = None
) -> Raster:
    """Return an image of the cells in `view`, for cells that are held as `Blocks`.

    `decode` converts the cells' states from an engine's own encoding to plain binary.
    """
    if isinstance(cells, Ribbon):
        flat = of_dense(
            cells.lines,
            cells.along_lines(cells.rect),
            cells.along_lines(view),
            shift,
            decode,
            palette,
        )
        if cells.is_tall:
            return Raster(
                np.ascontiguousarray(flat.texels.swapaxes(0, 1)), flat.y, flat.x, flat.shift
            )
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
    if not len(chosen):
        return Raster(
            np.zeros((area.height, area.width, *_channels(palette)), np.uint8), x, y, shift
        )
    words = cells.words[:, chosen]
    if shift >= 6:
        # A texel covers whole blocks.
        down = min(shift - 6, 63)
        texel = ((row >> down) - area.y) * area.width + (column >> down) - area.x
        return Raster(
            _texels_of_whole_blocks(words, texel, area, shift, decode, palette), x, y, shift
        )

    # Downsample all the blocks at once, laid side by side, and then put each one's texels in place.
    side = SIDE >> shift
    whole = Rect(0, 0, SIDE * len(chosen), SIDE)
    side_by_side = of_dense(_strip(words), whole, whole, shift, decode, palette).texels
    channels = _channels(palette)
    grid = np.zeros((keys.height, side, keys.width, side, *channels), np.uint8)
    grid[row - keys.y, :, column - keys.x] = side_by_side.reshape(
        side, -1, side, *channels
    ).swapaxes(0, 1)
    top, left = area.y % side, area.x % side
    texels = grid.reshape(keys.height * side, -1, *channels)
    return Raster(texels[top : top + area.height, left : left + area.width], x, y, shift)


def _channels(palette: StateColours | None) -> tuple[int, ...]:
    """Return the array shape of one texel that covers many cells.

    With a palette it is (4,), for RGBA. Without one it is (), as the texel holds only a density.
    """
    return () if palette is None else (4,)


def _strip(words: Words) -> Words:
    """Lay bit-packed 64×64 squares of cells side by side, as one strip that is 64 cells high.

    This converts `[bit of the state, square, row]` to `[bit of the state, row, word]`.
    """
    return np.ascontiguousarray(words.swapaxes(1, 2))


def _texels_of_whole_blocks(
    words: Words,
    texel: Integers,
    area: Rect,
    shift: int,
    decode: Decode,
    palette: StateColours | None,
) -> States:
    """Return an image's texels in `area`, at a zoom where a texel is at least 64 cells wide.

    `words` holds 64×64 squares of cells, packed as `[bit of the state, square, row]`. `texel[n]` is
    the flat index of the texel in which square n lies.
    """

    def total(amounts: Sums) -> Sums:
        sums = np.bincount(texel, amounts, area.width * area.height)
        return sums.astype(np.uint64).reshape(area.height, area.width)

    populations = np.bitwise_count(bits.any_plane(words)).sum(axis=1)
    densities = downsampling.density(total(populations), shift)
    if palette is None:
        return densities
    sums = downsampling.colour_sums(_strip(words), 6, decode, palette)[0]
    return downsampling.mean_colours(np.dstack([total(amounts) for amounts in sums.T]), densities)


def _of_quadtree(
    cells: Quadtree, view: Rect, shift: int, palette: StateColours | None = None
) -> Raster:
    """Return an image of a quadtree's cells in `view`. States must be stored in plain binary."""
    if cells.bounds is None or (seen := view.overlap(cells.bounds)) is None:
        return BLANK
    x, y = cells.corner
    area = seen.moved(-x, -y).coarsened(shift)
    covered = Rect(*(number << shift for number in area)).moved(x, y)
    if shift < LEAF_LEVEL:
        return of_dense(cells.dense(covered), covered, covered, shift, _identity, palette)
    level = min(shift, cells.level)
    counts = cells.populations[level]
    if shift >= 27:
        counts = counts.astype(object)
    # Shifting a negative number rounds it away from zero.
    texels = (-((-255 * counts) >> (2 * shift))).astype(np.uint8)
    if palette is not None:
        texels = downsampling.mean_colours(_sums_of_nodes(cells, level, palette), texels)
    return Raster(texels[cells.grid(area, level)], covered.x, covered.y, shift)


def _sums_of_nodes(cells: Quadtree, level: int, palette: StateColours) -> Sums:
    """Return the total red, green, blue and population of each quadtree node of one level.

    All the totals are scaled by the same factor, so only their ratios mean anything.
    """
    # The leaves are laid side by side, four to a word.
    rows = cells.leaves.view(np.uint16)
    rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4), (0, 0)))
    strip = np.ascontiguousarray(rows.swapaxes(1, 2)).view(np.uint64)
    sums = downsampling.colour_sums(strip, LEAF_LEVEL, _identity, palette).reshape(-1, 4)
    sums = sums[: cells.leaves.shape[1]].astype(np.float64)
    for above in range(LEAF_LEVEL + 1, level + 1):
        sums = sums[cells.nodes(above)].sum(axis=1)
        # Scaled down, as a tree may hold more cells than a float can count.
        sums /= sums[:, 3].max()
    return sums


def _identity(state_bits: Words) -> Words:
    return state_bits
