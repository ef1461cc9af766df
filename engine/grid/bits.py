"""Bit planes: arrays `[plane, ..., word]` in which bit i of word w is the cell at x = 64w + i.

A cell's state is spread over the planes, lowest bit first:

    states     0 1 2 3 0 1
    plane 0    0 1 0 1 0 1
    plane 1    0 0 1 1 0 0

One bitwise operation on a word then works on 64 cells at once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.geometry import Rect

Words = NDArray[np.uint64]
"""An array of 64-bit words, with a bit for each cell."""
States = NDArray[np.uint8]
"""An array with a byte for each cell."""
Integers = NDArray[np.int64]

# Big arrays are worked on in pieces of this many words, so that temporaries stay in the cache.
PIECE = 1 << 15


def divided_up(number: int, divisor: int) -> int:
    """Divide, rounding up."""
    return -(-number // divisor)


def words_for(width: int) -> int:
    """Return how many 64-bit words hold a row of `width` cells, at one bit for each cell."""
    return divided_up(width, 64)


def last_word_mask(width: int) -> np.uint64:
    """Return a mask of the bits that are used in the last 64-bit word of a row of `width` cells."""
    cells = ((width - 1) % 64) + 1
    return np.uint64((1 << cells) - 1)


def low_bits(count: Integers) -> Words:
    """Return a 64-bit word for each number in `count`, with that many of its lowest bits set."""
    # numpy shifts by 64 or more give 0, so a larger count fills the word.
    return (np.uint64(1) << count.view(np.uint64)) - np.uint64(1)


def pieces(rows: int, words_per_row: int, multiple: int = 1) -> Iterator[slice]:
    """Split an array's rows into slices of about `PIECE` 64-bit words, to fit the CPU's cache.

    Each slice starts at a row number that is a multiple of `multiple`.
    """
    step = max(1, PIECE // max(1, words_per_row * multiple)) * multiple
    return (slice(top, min(top + step, rows)) for top in range(0, rows, step))


def pack(states: States, planes: int) -> Words:
    """Convert states `[..., column]` to bit planes `[plane, ..., word]`."""
    width = states.shape[-1]
    packed = np.zeros((planes, *states.shape[:-1], 8 * words_for(width)), np.uint8)
    for plane in range(planes):
        bits = states if planes == 1 else states & np.uint8(1 << plane)
        packed[plane, ..., : divided_up(width, 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Words, width: int | None = None) -> States:
    """Convert up to eight bit planes to states. Rows are cut to `width` cells, if that is given."""
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    states = np.unpackbits(as_bytes[0], axis=-1, count=width, bitorder="little")
    for plane in range(1, len(words)):
        states |= np.unpackbits(as_bytes[plane], axis=-1, count=width, bitorder="little") << plane
    return states


def transposed(words: Words, width: int) -> Words:
    """Transpose a bit-packed array of cells, whose rows are `width` cells long.

    Both it and the result are `[bit of the state, row, word]`.
    """
    return pack(np.ascontiguousarray(unpack(words, width).T), len(words))


def with_planes(words: Words, planes: int) -> Words:
    """Return packed cells with exactly `planes` bit planes, one for each bit of a cell's state.

    Empty planes are added, or those of the highest bits are dropped. Dropped ones should be empty.
    """
    if len(words) >= planes:
        return words[:planes]
    return np.concatenate([words, np.zeros((planes - len(words), *words.shape[1:]), np.uint64)])


def any_plane(words: Words | Sequence[Words]) -> Words:
    """OR bit planes together into one, which has a bit set for each cell whose state is not 0."""
    merged: Words = words[0] if len(words) == 1 else np.bitwise_or.reduce(words)
    return merged


def population(words: Words) -> int:
    """Count the cells whose state is not 0 in `words`, an array of 64 cells to a word.

    The array is indexed `[bit of the state, row, word]`.
    """
    # Narrow sums are faster, and only a row of 2^32 cells or more could overflow one.
    total = np.uint32 if words.shape[2] < (1 << 26) else np.uint64
    return sum(
        int(np.bitwise_count(any_plane(words[:, rows])).sum(dtype=total))
        for rows in pieces(*words.shape[1:])
    )


def bounds(words: Words) -> Rect | None:
    """Return the bounding box of the live cells in a bit-packed array, or None if there are none.

    The array is `[bit of the state, row, word]`, and its top left cell is (0, 0).
    """
    rows = np.flatnonzero(np.bitwise_or.reduce(words, axis=(0, 2)))
    if not len(rows):
        return None
    left, right = bit_range(np.bitwise_or.reduce(words, axis=(0, 1)))
    return Rect.between(left, int(rows[0]), right, int(rows[-1]) + 1)


def highest(words: Words) -> int:
    """Return the highest state of any cell."""
    number = 0
    # The cells that match the number so far, going down from its top bit.
    candidates = ~np.uint64(0)
    for plane in reversed(range(len(words))):
        narrowed = words[plane] & candidates
        if narrowed.any():
            number |= 1 << plane
            candidates = narrowed
    return number


def distinct(numbers: ArrayLike) -> Integers:
    """Return the distinct integers in an array of any shape, sorted.

    `np.unique` gives the same, but first imports `numpy.ma`, which takes longer than a short job.
    """
    ordered = np.sort(numbers, axis=None)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def distinct_pairs(pairs: Integers) -> tuple[Integers, Integers]:
    """Return the distinct rows of an array of pairs, and each row's index among them.

    This is like `np.unique(pairs, axis=0, return_inverse=True)`, but much faster, and the distinct
    rows are sorted by their second item first.
    """
    order = np.lexsort(pairs.T)
    ordered = pairs[order]
    is_new = np.ones(len(pairs), bool)
    is_new[1:] = (ordered[1:, 0] != ordered[:-1, 0]) | (ordered[1:, 1] != ordered[:-1, 1])
    numbers = np.empty_like(order)
    numbers[order] = np.cumsum(is_new) - 1
    return ordered[is_new], numbers


def bit_range(row: Words) -> tuple[int, int]:
    """Return the position of a row's first set bit, and one past its last set bit.

    The row must not be all zeros.
    """
    filled = row != 0
    first = int(filled.argmax())
    last = len(row) - 1 - int(filled[::-1].argmax())
    # Negating a number flips every bit above its lowest set one.
    lowest_bit = int(row[first]) & -int(row[first])
    return 64 * first + lowest_bit.bit_length() - 1, 64 * last + int(row[last]).bit_length()


def crop(words: Words, left: int, width: int) -> Words:
    """Cut `width` columns out of an array of cells that are packed 64 to a word along each row.

    The cut starts at column `left`, which becomes bit 0. The columns must lie within the array.
    """
    first, offset = divmod(left, 64)
    count = words_for(width)
    cropped = words[..., first : first + count] >> np.uint64(offset)
    if offset:
        following = words[..., first + 1 : first + 1 + count]
        cropped[..., : following.shape[-1]] |= following << np.uint64(64 - offset)
    cropped[..., -1] &= last_word_mask(width)
    return cropped


def window(words: Words, left: int, width: int) -> Words:
    """Cut `width` columns out of an array of cells that are packed 64 to a word along each row.

    The cut starts at column `left`, which becomes bit 0. Columns outside the array come out empty.
    """
    first, offset = divmod(left, 64)
    padded = np.zeros((*words.shape[:-1], words_for(offset + width)), np.uint64)
    start = max(0, first)
    end = min(words.shape[-1], first + padded.shape[-1])
    if start < end:
        padded[..., start - first : end - first] = words[..., start:end]
    return crop(padded, offset, width)
