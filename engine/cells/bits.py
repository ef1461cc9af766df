"""Bit planes: arrays `[plane, ..., word]` in which bit i of word w is the cell at x = 64w + i."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
States = NDArray[np.uint8]
Integers = NDArray[np.int64]

# Big arrays are worked on in pieces of this many words, so that temporaries stay in the cache.
PIECE = 1 << 15


def words_for(width: int) -> int:
    return -(-width // 64)


def last_word_mask(width: int) -> np.uint64:
    """The bits of a row's last word that are cells."""
    return np.uint64((1 << (width - 1) % 64 + 1) - 1)


def low_bits(count: Integers) -> Words:
    # numpy shifts by 64 or more give 0, so a larger count fills the word.
    return (np.uint64(1) << count.view(np.uint64)) - np.uint64(1)


def pieces(rows: int, words_per_row: int, multiple: int = 1) -> Iterator[slice]:
    """Runs of rows of about `PIECE` words, starting at multiples of `multiple`."""
    step = max(1, PIECE // max(1, words_per_row * multiple)) * multiple
    return (slice(top, min(top + step, rows)) for top in range(0, rows, step))


def pack(states: States, planes: int) -> Words:
    width = states.shape[-1]
    packed = np.zeros((planes, *states.shape[:-1], 8 * words_for(width)), np.uint8)
    for plane in range(planes):
        bits = states if planes == 1 else states & np.uint8(1 << plane)
        packed[plane, ..., : -(-width // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Words, width: int | None = None) -> States:
    """Each cell's number, from up to eight planes."""
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    states = np.unpackbits(as_bytes[0], axis=-1, count=width, bitorder="little")
    for plane in range(1, len(words)):
        states |= np.unpackbits(as_bytes[plane], axis=-1, count=width, bitorder="little") << plane
    return states


def with_planes(words: Words, planes: int) -> Words:
    """Drops the top planes, which must be empty, or adds empty ones."""
    if len(words) >= planes:
        return words[:planes]
    return np.concatenate([words, np.zeros((planes - len(words), *words.shape[1:]), np.uint64)])


def any_plane(words: Words | Sequence[Words]) -> Words:
    """The cells whose state is not 0."""
    merged: Words = words[0] if len(words) == 1 else np.bitwise_or.reduce(words)
    return merged


def population(words: Words) -> int:
    """Of `[plane, row, word]`."""
    return sum(
        int(np.bitwise_count(any_plane(words[:, rows])).sum(dtype=np.uint32))
        for rows in pieces(*words.shape[1:])
    )


def highest(words: Words) -> int:
    """The largest of the cells' numbers."""
    number, candidates = 0, ~np.uint64(0)
    for plane in reversed(range(len(words))):
        if (narrowed := words[plane] & candidates).any():
            number, candidates = number | 1 << plane, narrowed
    return number


def distinct_pairs(pairs: Integers) -> tuple[Integers, Integers]:
    """As `np.unique(pairs, axis=0, return_inverse=True)`, in another order and much sooner."""
    order = np.lexsort(pairs.T)
    ordered = pairs[order]
    first = np.ones(len(pairs), bool)
    first[1:] = (ordered[1:, 0] != ordered[:-1, 0]) | (ordered[1:, 1] != ordered[:-1, 1])
    number = np.empty_like(order)
    number[order] = np.cumsum(first) - 1
    return ordered[first], number


def bit_range(row: Words) -> tuple[int, int]:
    """The first set bit of a row that has one, and the bit after its last."""
    filled = np.flatnonzero(row)
    first, last = int(filled[0]), int(filled[-1])
    lowest = int(row[first]) & -int(row[first])
    return 64 * first + lowest.bit_length() - 1, 64 * last + int(row[last]).bit_length()


def crop(words: Words, left: int, width: int) -> Words:
    """Columns `left` to `left + width`, moved to bit 0. They must lie within the words."""
    first, offset = divmod(left, 64)
    count = words_for(width)
    cropped = words[..., first : first + count] >> np.uint64(offset)
    if offset:
        following = words[..., first + 1 : first + 1 + count]
        cropped[..., : following.shape[-1]] |= following << np.uint64(64 - offset)
    cropped[..., -1] &= last_word_mask(width)
    return cropped
