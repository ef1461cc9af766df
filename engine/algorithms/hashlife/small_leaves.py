"""The base case of HashLife's recursion for a rule that is looked up in tables, in numba.

Looking a cell up costs a hundred times what a logic gate does, so it pays to remember smaller
squares. A quadtree leaf is then 8×8 cells, with a byte to a cell and a word to a row. Four leaves
are laid out as 16×16 bytes and stepped up to four generations, in which only the cells beside a
change are looked up. A leaf's *interior*, its middle 6×6 cells, has no neighbours outside the leaf.
So once a leaf's interior is seen to stay the same for a generation, the leaf is listed as *still*,
and the first generation skips that interior wherever the leaf appears.

A set of those 256 cells is four words, with a bit to a cell and four rows to a word.
"""

from typing import Any

import numpy as np

from lifescope.engine.algorithms.hashlife.hash_tables import (
    KERNEL,
    NEW_LEAVES,
    ROWS,
    intern_leaves,
    leaf_at,
)
from lifescope.engine.codegen.functions import helper, inlined
from lifescope.engine.codegen.intrinsics import call_kernel, ints_at, prefetch, words_at
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Integers, Words
from lifescope.engine.grid.quadtree import Nodes

LEVEL = 3  # A small leaf's side is 2**3 cells.
WORDS = 8  # The size of a small leaf, in 64-bit words.
# Indices in the scratch memory at ROWS. The square comes first, then its next generation, the set
# of cells that have just changed, the set of cells to look up, and the IDs of some still leaves.
_NEXT, _CHANGED, _CHOSEN, _STILL = 32, 64, 68, 72
_STILL_SLOTS = 1 << 13  # A leaf's ID, modulo this, is the one slot that may list it.
SCRATCH_WORDS = _STILL + _STILL_SLOTS // 2
# The interior of the north-western leaf, in the first two words of a set of cells.
_UPPER_INTERIOR, _LOWER_INTERIOR = 0x007E007E007E0000, 0x0000007E007E007E

_MIX = np.uint64(0x2545F4914F6CDD1D)
_LOW_32 = 0xFFFFFFFF
_LOW_7_BITS = 0x7F7F7F7F7F7F7F7F
_LOW_48 = 0xFFFFFFFFFFFF
# For each margin, the cells that lie at least that far inside the square.
_INSIDE = (
    np.array(
        [
            np.packbits(np.pad(np.ones((16 - 2 * margin,) * 2, bool), margin), bitorder="little")
            for margin in range(5)
        ]
    )
    .view(np.int64)
    .ravel()
)


def split(leaves: Words) -> tuple[Words, Nodes]:
    """Cut each 16×16 leaf of a `Quadtree` into four 8×8 leaves.

    Return the small leaves, and each old leaf as a node that is made of them.
    """
    # Only distinct leaves are unpacked, since a byte to a cell takes far more memory, and a large
    # pattern may repeat a few leaves many times.
    distinct, numbers = np.unique(_first_equal(leaves), return_inverse=True)
    cells = bits.unpack(leaves[:, distinct])
    quarters = cells.reshape(-1, 2, 8, 2, 8).swapaxes(2, 3).reshape(-1, 64)
    return quarters.view(np.uint64), (4 * numbers[:, None] + np.arange(4)).astype(np.int32)


def _first_equal(leaves: Words) -> Integers:
    """Return, for each 16×16 quadtree leaf, the index of the first leaf with the same cells.

    A leaf may get its own index instead, if a leaf with different cells happens to share its hash.
    """
    hashes = np.zeros(leaves.shape[1], np.uint64)
    for plane in leaves:
        for words in plane.T:
            hashes = (hashes ^ words) * _MIX
            hashes ^= hashes >> np.uint64(32)
    _, firsts, numbers = np.unique(hashes, return_index=True, return_inverse=True)
    is_equal = (leaves == leaves[:, firsts[numbers]]).all(axis=(0, 2))
    return np.where(is_equal, firsts[numbers], np.arange(len(hashes)))


def merged(small: Words, nodes: Nodes, planes: int) -> Words:
    """Join 8×8 quadtree leaves in fours, and return the resulting 16×16 leaves as bit planes.

    Each row of `nodes` has the indices in `small` of the four leaves to join.
    """
    quarters = small.view(np.uint8)[nodes].reshape(-1, 2, 2, 8, 8)
    return bits.pack(quarters.swapaxes(2, 3).reshape(-1, 256), planes)


@inlined
def _assemble_square(header: int, group: Any, square: Any) -> None:
    """Copy four 8×8 quadtree leaves into the quarters of `square`, an array of 16×16 cells.

    A cell is one byte, so a row is one 64-bit word in a leaf, and two in `square`.
    """
    for quarter in range(4):
        leaf = words_at(leaf_at(header, group[quarter]))
        first = 16 * (quarter >> 1) + (quarter & 1)
        for row in range(8):
            square[first + 2 * row] = leaf[row]


@inlined
def _take_middle(square: Any, leaf: Any) -> None:
    """Copy the middle 8×8 cells of the 16×16 `square` to `leaf`."""
    for row in range(8):
        west, east = square[8 + 2 * row], square[9 + 2 * row]
        leaf[row] = ((west >> 32) & _LOW_32) | (east << 32)


@inlined
def _nonzero_bytes(word: int) -> int:
    """Return 8 bits that say which bytes of `word` are not 0."""
    top_bits = (((word & _LOW_7_BITS) + _LOW_7_BITS) | word) & ~_LOW_7_BITS
    # Multiplying gathers the top bit of every byte in the highest byte.
    return ((top_bits * 0x0002040810204081) >> 56) & 0xFF


@inlined
def _choose_cells(scratch: Any, margin: int) -> int:
    """Write a bit mask of the cells of a 16×16 square to step next, at `scratch[_CHOSEN:]`.

    They are the cells that have just changed and their neighbours, except those within `margin`
    cells of the square's edge. Return non-zero if there are any.
    """
    for part in range(4):
        # What runs over a row's end lands in the margin.
        changed = scratch[_CHANGED + part]
        scratch[_CHANGED + part] = changed | (changed << 1) | (changed >> 1)
    any_chosen = 0
    for part in range(4):
        rows = scratch[_CHANGED + part]
        above = (scratch[_CHANGED + part - 1] >> 48) & 0xFFFF if part else 0
        below = scratch[_CHANGED + part + 1] << 48 if part < 3 else 0
        near = rows | (rows << 16) | ((rows >> 16) & _LOW_48) | above | below
        scratch[_CHOSEN + part] = near & _INSIDE[4 * margin + part]
        any_chosen |= scratch[_CHOSEN + part]
    return any_chosen


@inlined
def _skip_still_leaves(scratch_at: int, group: Any) -> None:
    """Mark cells of four quadtree leaves as needing no computing in the next generation.

    `group` has the IDs of the four 8×8 leaves. The cells marked are the middle 6×6 of any leaf
    whose middle is already known to stay the same for a generation (see `_list_still_leaves`).
    """
    scratch, still = words_at(scratch_at), ints_at(scratch_at + 8 * _STILL)
    for quarter in range(4):
        is_still = still[group[quarter] & (_STILL_SLOTS - 1)] == group[quarter]
        part, shift = _CHOSEN + (quarter & 2), 8 * (quarter & 1)
        scratch[part] &= ~((_UPPER_INTERIOR << shift) * is_still)
        scratch[part + 1] &= ~((_LOWER_INTERIOR << shift) * is_still)


@inlined
def _list_still_leaves(scratch_at: int, group: Any) -> None:
    """Record each 8×8 quadtree leaf whose middle 6×6 cells did not change in the last step.

    `group` has the IDs of the four leaves to examine.
    """
    scratch, still = words_at(scratch_at), ints_at(scratch_at + 8 * _STILL)
    for quarter in range(4):
        part, shift = _CHANGED + (quarter & 2), 8 * (quarter & 1)
        upper, lower = scratch[part] >> shift, scratch[part + 1] >> shift
        if not ((upper & _UPPER_INTERIOR) | (lower & _LOWER_INTERIOR)):
            still[group[quarter] & (_STILL_SLOTS - 1)] = group[quarter]


@inlined
def _step_square(kernel: int, scratch_at: int, group: Any, generations: int) -> None:
    """Step the 16×16 cells at the address `scratch_at` in place, by up to 4 `generations`.

    Only the central 8×8 cells come out right. `group` has the IDs of the four quadtree leaves that
    the cells came from.
    """
    scratch = words_at(scratch_at)
    # Empty space stays empty, so at first every cell that is not 0 counts as a change.
    for part in range(4):
        occupied = 0
        for word in range(8):
            occupied |= _nonzero_bytes(scratch[8 * part + word]) << (8 * word)
        scratch[_CHANGED + part] = occupied
    for word in range(32):
        scratch[_NEXT + word] = scratch[word]
    for margin in range(5 - generations, 5):
        if not _choose_cells(scratch, margin):
            return
        if margin == 5 - generations:
            _skip_still_leaves(scratch_at, group)
        for part in range(4):
            scratch[_CHANGED + part] = 0
            chosen = scratch[_CHOSEN + part]
            if chosen:
                source = scratch_at + 64 * part
                changed_at = scratch_at + 8 * (_CHANGED + part)
                call_kernel(kernel, (source, source + 8 * _NEXT, chosen, changed_at))
        if margin == 1:
            _list_still_leaves(scratch_at, group)
        for word in range(32):
            scratch[word] = scratch[_NEXT + word]


@helper
def step_small(header: int, groups_at: int, count: int, generations: int, results_at: int) -> int:
    """Step `count` 16×16 squares by 0 to 4 generations, and store each 8×8 centre as a leaf.

    The array at the address `groups_at` gives each square as the IDs of four quadtree leaves. The
    resulting leaves' IDs are written to the address `results_at`. Return 0, or `ABORT` if there is
    no room for a new leaf.
    """
    fields = words_at(header)
    for index in range(4 * count):
        prefetch(leaf_at(header, ints_at(groups_at)[index]))
    for group in range(count):
        leaves = ints_at(groups_at + 16 * group)
        _assemble_square(header, leaves, words_at(fields[ROWS]))
        if generations:
            _step_square(fields[KERNEL], fields[ROWS], leaves, generations)
        _take_middle(words_at(fields[ROWS]), words_at(fields[NEW_LEAVES] + 8 * WORDS * group))
    return int(intern_leaves(header, fields[NEW_LEAVES], count, results_at))
