"""The density and the mean colour of squares of cells, for a zoomed-out raster.

A square has side `2**shift`. For its colour it gets four *sums*: the red, the green and the blue of
its cells that are not 0, and the number of those cells. Sums can be added up into larger squares,
and become colours only at the end.

For a square of up to 16×16 cells each sum fits in 16 bits, so all four are added as one word:

    bit 63                                 0
        │  cells  │  blue  │ green │  red  │
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States, Words

Counts = NDArray[np.unsignedinteger]


def count_in_squares(words: Words, shift: int) -> Counts:
    """Count the set bits in each square of side `2**shift` of a bitmap, for `shift >= 1`.

    The bitmap `words` is indexed `[row, word]`.
    """
    side = 1 << min(shift, 40)
    counts: Counts
    if shift < 3:
        # Several squares share a byte: count each one's bits into a byte of its own.
        as_bytes = words.view(np.uint8)
        counts = np.empty((*as_bytes.shape, 8 // side), np.uint8)
        for part in range(8 // side):
            counts[..., part] = np.bitwise_count(
                as_bytes & np.uint8(((1 << side) - 1) << (part * side))
            )
        counts = counts.reshape(len(words), -1)
    else:
        counts = np.bitwise_count(words.view(f"u{min(side // 8, 8)}"))
    # So far each row has been counted by itself. Add up `side` rows at a time, and any left over.
    total = np.min_scalar_type(min(side * side, 1 << 63))
    whole = len(counts) - len(counts) % side
    sums = [counts[:whole].reshape(-1, side, counts.shape[1]).sum(1, total)] if whole else []
    if whole < len(counts):
        sums.append(counts[whole:].sum(0, total, keepdims=True))
    counts = np.concatenate(sums)
    if shift > 6:
        # A square is several words wide.
        starts = np.arange(0, counts.shape[1], min(side // 64, counts.shape[1]))
        counts = np.add.reduceat(counts, starts, axis=1, dtype=total)
    return counts


def density(counts: Counts, shift: int) -> States:
    """Convert live-cell counts of squares of side `2**shift` to densities in 255ths, rounded up."""
    if shift <= 4:
        scaled = counts * np.uint16(255) + np.uint16(4**shift - 1)
        return (scaled >> (2 * shift)).astype(np.uint8)
    shares: States = np.ceil(counts * (255 / 4 ** min(shift, 64))).astype(np.uint8)
    return shares


Decode = Callable[[Words], Words]
"""A function that converts packed cells from an engine's own encoding of states to binary.

In the result, bit plane n holds bit n of each cell's state number.
"""
StateColours = NDArray[np.uint8]
"""The colour of each of the 256 states, as `[state, (red, green, blue)]`."""
Sums = NDArray[Any]
"""The colour totals for each texel of a zoomed-out raster, as `[..., (red, green, blue, cells)]`.

They add up the colours of the cells in that texel whose state is not 0, and count those cells.
"""

PACKED_SHIFT = 4
"""The base-2 log of the side of the largest square of cells whose colours can be summed in 64 bits.

Zooming out averages the colours of such a square. The sums of red, green and blue, and the count of
cells, take 16 bits each.
"""

_WORD_SHIFT = 6
_LEAST_COVERAGE = 0.36
_TRUE_FROM = 0.5
_FEW_PLANES = 3  # With up to this many, counting each state's bits beats reading each cell.
_PIECE = 1 << 12  # In words. At eight bytes a cell, a piece still fits in the cache.
_MAX_CELLS = 1 << 24  # Reading this many cells one by one takes a tenth of a second.


def _coverage() -> States:
    shares = np.linspace(0, 1, 256)
    raised = _LEAST_COVERAGE + shares * (1 - _LEAST_COVERAGE / _TRUE_FROM)
    coverage = np.where(shares > 0, np.maximum(shares, raised), 0)
    return np.round(255 * coverage).astype(np.uint8)


COVERAGE = _coverage()
"""The opacity of a zoomed-out texel, indexed by the share of its cells that are alive.

Both run from 0 to 255. Below a half, the opacity is higher than the share, so that a lone cell
never vanishes.
"""


def sums_by_state(palette: StateColours) -> NDArray[np.uint16]:
    """Return a table with a row `(red, green, blue, 1)` for each state, for averaging colours.

    Adding up the rows of some cells gives their total colour, and the count to divide it by. The
    row for state 0 is all zeros, so dead cells are not counted.
    """
    table = np.ones((256, 4), np.uint16)
    table[:, :3] = palette
    table[0] = 0
    return table


def mean_colours(sums: Sums, densities: States) -> States:
    """Return each texel's RGBA colour, from its cells' total colour and the share that is alive.

    `sums` is `[..., (red, green, blue, cells)]`, and only the ratios within each texel matter.
    `densities` are in 255ths.
    """
    alpha = COVERAGE.take(densities)
    real = np.float32 if sums.dtype.itemsize <= 4 else np.float64
    cells = sums[..., 3].astype(real)
    gain = alpha / np.maximum(255 * cells, real(1e-30 if real is np.float32 else 1e-300))
    texels = np.empty(sums.shape, np.uint8)
    for channel in range(3):
        texels[..., channel] = sums[..., channel] * gain + real(0.5)
    texels[..., 3] = alpha
    return texels


def exact_colours(sums: Sums, shift: int) -> States:
    """Return the RGBA colours of texels that are `2**shift` cells wide, from their colour totals.

    `sums` is `[..., (red, green, blue, cells)]`. It must count every live cell, and not a sample.
    """
    return mean_colours(sums, density(sums[..., 3], shift))


def colours_of_words(words: Words, shift: int, decode: Decode, palette: StateColours) -> States:
    """Downsample bit planes `[plane, row, word]` to RGBA texels that are `2**shift` cells wide."""
    if len(words) <= _FEW_PLANES or 64 * words[0].size <= _MAX_CELLS or shift <= 2:
        return exact_colours(colour_sums(words, shift, decode, palette), shift)
    # There are too many cells to read, so the colours come from a sample. Densities stay exact.
    halvings = min(shift - 1, (64 * words[0].size // _MAX_CELLS).bit_length() + 1)
    pieces = bits.pieces(words.shape[1], words.shape[2], multiple=1 << shift)
    bands = [words[:, rows] for rows in pieces]
    counts = np.concatenate([count_in_squares(bits.any_plane(band), shift) for band in bands])
    sample = np.concatenate([_sampled(band, halvings) for band in bands], axis=1)
    sums = colour_sums(sample, shift, decode, palette, halvings)
    return mean_colours(sums, density(counts, shift))


def colour_sums(
    words: Words, shift: int, decode: Decode, palette: StateColours, halvings: int = 0
) -> Sums:
    """Total the red, green and blue of the live cells in each texel, and count those cells.

    A texel is `2**shift` cells wide. `words` holds the bit-packed cells. The caller has already
    halved the height of `words` `halvings` times, by keeping one cell of each vertical pair.
    """
    by_state = len(words) <= _FEW_PLANES
    # The squares that are summed first lie within a word, and are merged afterwards.
    across = min(shift, _WORD_SHIFT if by_state else PACKED_SHIFT)
    down = min(shift - halvings, across)
    is_packed = across <= PACKED_SHIFT
    table = (
        sums_by_state(palette).view(np.uint64)
        if is_packed
        else sums_by_state(palette).astype(np.uint64)
    )

    rows = bits.divided_up(words.shape[1], 1 << down)
    total: Words = np.empty((rows, words.shape[2], 64 >> across, table.shape[1]), np.uint64)
    piece = bits.PIECE if by_state and shift > 2 else _PIECE
    for row, column, part in _pieces(words, down, piece):
        if by_state:
            sums = _by_state(decode(part), across, table)
        else:
            sums = _by_cell(decode(part), across, down, table[:, 0])
        place = total[row : row + len(sums), column : column + part.shape[2]]
        place[:] = sums.reshape(place.shape)
    total = total.reshape(rows, -1, table.shape[1])
    unpacked = total.view(np.uint16) if is_packed else total
    return merged_sums(unpacked, shift - across, shift - halvings - down)


def _pieces(words: Words, down: int, size: int) -> Iterator[tuple[int, int, Words]]:
    """Cut a bit-packed array of cells into pieces of about `size` words, to draw it zoomed out.

    Each texel of the zoomed-out image covers `2**down` rows of cells. Yield (index of its first
    texel row, index of its first word in a row, piece) for each piece. A piece has whole rows if
    they are short enough, and otherwise is part of one row of texels.
    """
    width = min(words.shape[2], size >> down)
    height = ((size >> down) // width) << down
    for top, left in product(range(0, words.shape[1], height), range(0, words.shape[2], width)):
        yield top >> down, left, words[:, top : top + height, left : left + width]


def merged_sums(sums: Sums, across: int, down: int) -> Sums:
    """Merge texels' colour totals, `[row, column, (red, green, blue, cells)]`, into larger texels.

    Each result adds up `2**across` columns and `2**down` rows.
    """
    for axis, shift in enumerate((down, across)):
        if shift:
            starts = np.arange(0, sums.shape[axis], min(1 << shift, sums.shape[axis]))
            sums = np.add.reduceat(sums, starts, axis=axis, dtype=np.uint64)
    return sums


def _by_state(state_bits: Words, shift: int, table: Words) -> Words:
    """Sum the red, green and blue of the live cells under each texel of a zoomed-out image.

    Each state's colour is multiplied by the number of cells in that state, which is fast if there
    are few states.
    """
    rows, columns = state_bits.shape[1:]
    total = np.zeros(
        (bits.divided_up(rows, 1 << shift), (64 * columns) >> shift, table.shape[1]), np.uint64
    )
    # Each plane splits every set of cells in two, until there is a set for each state.
    sets = [~state_bits[0], state_bits[0]]
    for plane in state_bits[1:]:
        sets = [cells & half for half in (~plane, plane) for cells in sets]
    for state, cells in enumerate(sets):
        if state and cells.any():
            total += count_in_squares(cells, shift)[..., None] * table[state]
    return total


def _by_cell(state_bits: Words, across: int, down: int, packed: Words) -> Words:
    """Sum the red, green and blue of the live cells under each texel, one cell at a time.

    `packed[state]` is a 64-bit word that holds the state's red, green and blue, and a count of 1.
    """
    states = bits.unpack(state_bits)
    if missing := -len(states) % (1 << down):
        states = np.pad(states, ((0, missing), (0, 0)))
    total: Words = packed.take(states).reshape(-1, 1 << down, states.shape[1]).sum(axis=1)
    for _ in range(across):
        total = total[:, ::2] + total[:, 1::2]
    return total


def _sampled(words: Words, halvings: int) -> Words:
    """Halve the height of a bit-packed array of cells `halvings` times, by sampling.

    One cell of each vertical pair is kept: the live one, or a pseudo-random one if both are alive.
    """
    for halving in range(halvings):
        if words.shape[1] % 2:
            words = np.pad(words, ((0, 0), (0, 1), (0, 0)))
        upper, lower = words[:, ::2], words[:, 1::2]
        # Chosen as if at random, so that stripes and chessboards keep both their colours.
        prefers_lower = np.random.PCG64(halving).random_raw(upper.shape[2])
        takes_lower = bits.any_plane(lower) & (prefers_lower | ~bits.any_plane(upper))
        words = upper.copy()
        words ^= (upper ^ lower) & takes_lower
    return words
