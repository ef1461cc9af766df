"""Counts the set bits in squares of cells, for rasters from afar."""

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.bits import States, Words

Counts = NDArray[np.unsignedinteger]


def count(words: Words, shift: int) -> Counts:
    """The set bits of `[row, word]` in each square of side `2**shift`, for a shift from 1."""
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
    """In 255ths of a square of side `2**shift`, rounded up."""
    if shift <= 4:
        scaled = counts * np.uint16(255) + np.uint16(4**shift - 1)
        return (scaled >> (2 * shift)).astype(np.uint8)
    shares: States = np.ceil(counts * (255 / 4 ** min(shift, 64))).astype(np.uint8)
    return shares
