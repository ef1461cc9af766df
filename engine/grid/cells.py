"""A quick hash of the state and the place of every cell, for noticing that a pattern has recurred.

Equal cells that are held in the same kind of container have equal fingerprints, whatever the order
of their blocks or the depth of their tree. Unequal cells nearly always have different ones.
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
    """As `Blocks.from_bands`, but a ribbon if the rectangle is thin."""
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
    """As `Blocks.from_states`, but a ribbon if the array is thin."""
    planes = max(1, int(states.max(initial=0)).bit_length())
    rect = Rect(x, y, states.shape[1], states.shape[0])
    return cells_from_bands(rect, planes, lambda rows: bits.pack(states[rows], planes))


def describe_cells(cells: Cells) -> dict[str, Any]:
    if isinstance(cells, Ribbon):
        return {"lines": cells.lines, "rect": list(cells.rect)}
    if isinstance(cells, Quadtree):
        return {"leaves": cells.leaves, "levels": list(cells.levels)}
    return {"keys": cells.keys, "words": cells.words, "corner": [cells.x, cells.y]}


def read_cells(fields: dict[str, Any], get_array: Callable[[Any], np.ndarray]) -> Cells:
    if "lines" in fields:
        return Ribbon(Rect(*fields["rect"]), get_array(fields["lines"]))
    if "leaves" in fields:
        return Quadtree(get_array(fields["leaves"]), tuple(map(get_array, fields["levels"])))
    return Blocks(get_array(fields["keys"]), get_array(fields["words"]), *fields["corner"])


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
