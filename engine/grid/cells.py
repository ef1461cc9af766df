"""A quick hash of the state and the place of every cell, for noticing that a pattern has recurred.

Equal cells that are held in the same kind of container have equal fingerprints, whatever the order
of their blocks or the depth of their tree. Unequal cells nearly always have different ones.
"""

import random
import zlib

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.quadtree import LEAF_LEVEL, Cells, Quadtree
from lifescope.engine.grid.ribbon import Ribbon

_WEIGHTS = np.frombuffer(random.Random(0).randbytes(16 * SIDE), np.uint64).reshape(2, SIDE) | 1


def fingerprint(cells: Cells) -> int:
    if isinstance(cells, Quadtree):
        return _of_tree(cells)
    if isinstance(cells, Ribbon):
        return hash((cells.rect, zlib.crc32(np.ascontiguousarray(cells.lines).data)))
    return _of_blocks(cells)


def _of_blocks(cells: Blocks) -> int:
    # A sum is the same in any order of the blocks.
    total = 0
    for part in bits.pieces(cells.block_count, SIDE):
        by_plane = _hash_rows(cells.words[:, part]).T
        keys = cells.keys[part].astype(np.uint64)
        total += int(_hash_rows(np.concatenate([keys, by_plane], axis=1)).sum())
    return hash((cells.x, cells.y, total % 2**64))


def _of_tree(tree: Quadtree) -> int:
    """Hash each square from its quarters, up to the few squares that cover the cells.

    The levels above those only add empty space, of which equal trees may have different amounts.
    """
    if (bounds := tree.bounds) is None:
        return 0
    top = max(LEAF_LEVEL, (max(bounds.width, bounds.height) - 1).bit_length() - 1)
    hashes = _hash_rows(_hash_rows(tree.leaves).T)
    for level in range(LEAF_LEVEL + 1, top + 1):
        hashes = _hash_rows(hashes[tree.nodes(level)])
    left, upper = tree.corner
    covering = tree.grid(bounds.moved(-left, -upper).coarsened(top), top)
    return hash((bounds, *hashes[covering].ravel().tolist()))


def _hash_rows(words: Words) -> Words:
    """Reduce the last axis, of at most 64 words, to one word."""
    low, high = _WEIGHTS[:, : words.shape[-1]]
    # The top bits of a word affect only the top bits of a product, so they are added again lower.
    sums = words @ low + (words >> 32) @ high
    sums = (sums ^ (sums >> 31)) * low[0]
    hashes: Words = sums ^ (sums >> 29)
    return hashes
