"""`Cells`: the states of a whole pattern, in whichever of three containers suits it.

    Blocks     sparse 64×64 blocks; the usual one
    Ribbon     a few long lines of bits, for a thin pattern. It is a subclass of `Blocks`
    Quadtree   a tree of shared squares, from HashLife or a macrocell file

Code outside this package need not ask which it has. All three are immutable, and offer:

    planes, population, bounds, block_count, nbytes, highest_state()
    dense(rect)            the bit planes of a rectangle
    blocks(budget)         the cells with the methods of `Blocks`; a thin pattern stays compact
    plain_blocks(budget)   the same, for a caller that works on `keys` and `words` themselves
    is_compressed          whether those two may take far more memory than `nbytes`

The functions here, in `algebra.py` and in `raster.py` take any of them.
"""

import random
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States, Words
from lifescope.engine.grid.blocks import SIDE, Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.quadtree import LEAF_LEVEL, Quadtree
from lifescope.engine.grid.ribbon import Ribbon, is_thin

Cells = Blocks | Quadtree

_WEIGHTS = np.frombuffer(random.Random(0).randbytes(16 * SIDE), np.uint64).reshape(2, SIDE) | 1


def cells_from_bands(rect: Rect, planes: int, band: Callable[[slice], Words]) -> Blocks:
    """Bit-pack the cells of `rect` as 64×64 blocks, or as a compact `Ribbon` if long and thin.

    `band(rows)` gives the cells of a range of rows, packed as `[bit of the state, row, word]`. It
    is called for each range, from the top down.
    """
    if not is_thin(rect.width, rect.height):
        return Blocks.from_bands(rect, planes, band)
    ribbon = Ribbon.blank(rect, planes)
    rows_per_word = SIDE if ribbon.is_tall else 1
    for rows in bits.pieces(rect.height, bits.words_for(rect.width), rows_per_word):
        if ribbon.is_tall:
            words = slice(rows.start // 64, bits.words_for(rows.stop))
            ribbon.lines[:, :, words] = bits.transposed(band(rows), rect.width)
        else:
            ribbon.lines[:, rows] = band(rows)
    return ribbon


def cells_from_states(states: States, x: int, y: int) -> Blocks:
    """Bit-pack an array of cell states whose top left cell is at (x, y).

    The result is in 64×64 blocks, or in the more compact `Ribbon` if the array is long and thin.
    """
    planes = max(1, int(states.max(initial=0)).bit_length())
    rect = Rect(x, y, states.shape[1], states.shape[0])
    return cells_from_bands(rect, planes, lambda rows: bits.pack(states[rows], planes))


def describe_cells(cells: Cells) -> dict[str, Any]:
    """Describe cells as a dict of numbers and arrays, for a pickle or a crash-recovery file.

    Files from released versions hold the dict's keys, so those must keep their meanings.
    """
    if isinstance(cells, Ribbon):
        return {"lines": cells.lines, "rect": list(cells.rect)}
    if isinstance(cells, Quadtree):
        return {"leaves": cells.leaves, "levels": list(cells.levels)}
    return {"keys": cells.keys, "words": cells.words, "corner": [cells.x, cells.y]}


def read_cells(fields: dict[str, Any], get_array: Callable[[Any], np.ndarray]) -> Cells:
    """Rebuild cells from the dict that `describe_cells` made.

    `get_array` turns a value of the dict into the numpy array that it stands for.
    """
    if "lines" in fields:
        return Ribbon(Rect(*fields["rect"]), get_array(fields["lines"]))
    if "leaves" in fields:
        return Quadtree(get_array(fields["leaves"]), tuple(map(get_array, fields["levels"])))
    return Blocks(get_array(fields["keys"]), get_array(fields["words"]), *fields["corner"])


def fingerprint(cells: Cells) -> int:
    """Return a quick hash of every cell's position and state, for noticing that cells recur.

    Equal patterns have equal hashes if both are `Blocks`, both `Ribbon` or both `Quadtree`,
    whatever the storage order of the blocks or the depth of the tree. Unequal patterns nearly
    always have different hashes.
    """
    if isinstance(cells, Quadtree):
        return _hash_tree(cells)
    if isinstance(cells, Ribbon):
        return hash((cells.rect, zlib.crc32(np.ascontiguousarray(cells.lines).data)))
    return _hash_blocks(cells)


def _hash_blocks(cells: Blocks) -> int:
    # A sum is the same in any order of the blocks.
    total = 0
    for part in bits.pieces(cells.block_count, SIDE):
        by_plane = _hash_rows(cells.words[:, part]).T
        keys = cells.keys[part].astype(np.uint64)
        total += int(_hash_rows(np.concatenate([keys, by_plane], axis=1)).sum())
    return hash((cells.x, cells.y, total % 2**64))


def _hash_tree(tree: Quadtree) -> int:
    """Hash a quadtree's cells, from the leaves up to the few nodes that cover the pattern.

    Higher levels are skipped: they only add empty space, and two trees with the same cells may have
    different numbers of them.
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
    """Hash the last axis of an array, which has at most 64 words, into one 64-bit word."""
    low, high = _WEIGHTS[:, : words.shape[-1]]
    # The top bits of a word affect only the top bits of a product, so they are added again lower.
    sums = words @ low + (words >> 32) @ high
    sums = (sums ^ (sums >> 31)) * low[0]
    hashes: Words = sums ^ (sums >> 29)
    return hashes
