"""The base case of HashLife's recursion, in numba: it steps four leaves to give their middle leaf.

A leaf is 16×16 cells. Each bit of the cells' states is stored as 16 rows of 16 bits, four rows to a
word. The kernel steps several 32×32 squares side by side (see `kernel.py`), so their leaves are
rearranged on the way in and out:

    groups of four leaves ─► interleave ─► kernel ─► deinterleave the middles ─► intern as leaves
"""

from typing import Any

from llvmlite import ir

from lifescope.engine.algorithms.hashlife.hash_tables import (
    KERNEL,
    LEAF_WORDS,
    NEW_LEAVES,
    ODD,
    ROWS,
    four_at,
    intern_leaves,
    leaf_at,
)
from lifescope.engine.algorithms.hashlife.kernel import PLANE_WORDS, ROW_WORDS, SIDE_BY_SIDE
from lifescope.engine.codegen.functions import helper, inlined, intrinsic
from lifescope.engine.codegen.intrinsics import call_kernel, ints_at, prefetch, words_at

_ROW_BYTES = 8 * ROW_WORDS
_WEST_OF_ROWS = 0x00FF00FF00FF00FF  # The western half of each of a word's four rows.

_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_LEAF = ir.VectorType(ir.IntType(16), 16)  # One plane of a leaf, with a lane for each row.


def _shuffled(builder: Any, first: Any, second: Any, lanes: range | list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _pointer(builder: Any, address: Any, offset: Any, kind: Any) -> Any:
    return builder.inttoptr(builder.add(address, offset), kind.as_pointer())


@intrinsic("void")
def _interleave_leaves(
    builder: Any, pairs_at: Any, leaves_at: Any, stride: Any, rows_at: Any
) -> Any:
    """Generate code that joins 16×16 quadtree leaves, left to right, into one strip 16 cells high.

    The strip holds the upper halves, or else the lower halves, of `SIDE_BY_SIDE` squares of 32×32
    cells. Each half is two leaves. The strip is written, row by row, to the address `rows_at`.

    A leaf is given by its ID, which is its index negated. The first half's two IDs are at the
    address `pairs_at`, and each later half's are four IDs further on. The leaves' cells lie
    `stride` bytes apart, from the address `leaves_at`.
    """
    parts = []
    for square in range(SIDE_BY_SIDE):
        for side in range(2):
            pointer = _pointer(builder, pairs_at, _WORD(16 * square + 4 * side), _INT)
            number = builder.neg(builder.sext(builder.load(pointer), _WORD))
            pointer = _pointer(builder, leaves_at, builder.mul(number, stride), _LEAF)
            parts.append(builder.load(pointer, align=8))
    # Zipping each part with the one half the list away, until one is left, transposes them.
    while half := len(parts) // 2:
        length = parts[0].type.count
        zipped = [lane // 2 + length * (lane % 2) for lane in range(2 * length)]
        parts = [_shuffled(builder, parts[n], parts[half + n], zipped) for n in range(half)]
    builder.store(parts[0], _pointer(builder, rows_at, _WORD(0), parts[0].type), align=8)


@intrinsic("void")
def _deinterleave_leaves(builder: Any, rows_at: Any, leaves_at: Any, stride: Any) -> Any:
    """Copy the central 16×16 cells of several 32×32 squares into separate quadtree leaves.

    The squares lie side by side, and their middle 16 rows are at the address `rows_at`. The leaves
    are written `stride` bytes apart, from the address `leaves_at`. A call copies one bit of each
    cell's state: the bit plane that those addresses point into.
    """
    wide = ir.VectorType(_INT, 16 * SIDE_BY_SIDE)
    rows = builder.load(_pointer(builder, rows_at, _WORD(0), wide), align=8)
    narrow = ir.VectorType(_LEAF.element, wide.count)
    parts = [builder.trunc(builder.lshr(rows, wide(8)), narrow)]
    while len(parts) < SIDE_BY_SIDE:
        length = parts[0].type.count
        evens_and_odds = range(0, length, 2), range(1, length, 2)
        parts = [
            _shuffled(builder, part, part, lanes) for lanes in evens_and_odds for part in parts
        ]
    for square, part in enumerate(parts):
        offset = builder.mul(stride, _WORD(square))
        builder.store(part, _pointer(builder, leaves_at, offset, _LEAF), align=8)


@inlined
def _step_side_by_side(header: int, groups_at: int, generations: int, cells_at: int) -> None:
    """Step `SIDE_BY_SIDE` squares of 32×32 cells, each given as four quadtree leaves.

    Write the middle 16×16 cells of each to `cells_at`.
    """
    fields = words_at(header)
    leaf_bytes = 8 * fields[LEAF_WORDS]
    planes = leaf_bytes >> 5
    for plane in range(planes):
        leaves_at = leaf_at(header, 0) + 32 * plane
        rows_at = fields[ROWS] + 8 * PLANE_WORDS * plane
        _interleave_leaves(groups_at, leaves_at, leaf_bytes, rows_at)
        _interleave_leaves(groups_at + 8, leaves_at, leaf_bytes, rows_at + 16 * _ROW_BYTES)
    # The middle 16 rows depend only on the `generations` rows above and below them.
    top = fields[ROWS] + (8 - generations) * _ROW_BYTES
    call_kernel(fields[KERNEL], (top, generations, -fields[ODD]))
    for plane in range(planes):
        _deinterleave_leaves(top + 8 * PLANE_WORDS * plane, cells_at + 32 * plane, leaf_bytes)


@helper
def step_leaves(header: int, groups_at: int, count: int, generations: int, results_at: int) -> int:
    """Step `count` squares of 32×32 cells, and store the middle 16×16 of each as a quadtree leaf.

    `generations` says how far to step, and must be from 1 to 8. The array at the address
    `groups_at` gives each square as the IDs of its four 16×16 leaves, and must have room for
    `SIDE_BY_SIDE` more squares. The resulting leaves' IDs are written to the address `results_at`.
    Return 0, or `ABORT` if there is no room for a new leaf.
    """
    fields = words_at(header)
    groups = ints_at(groups_at)
    for index in range(4 * count, 4 * (count + SIDE_BY_SIDE)):
        groups[index] = 0
    for first in range(0, count, SIDE_BY_SIDE):
        following = first + SIDE_BY_SIDE
        for index in range(4 * following, 4 * min(following + SIDE_BY_SIDE, count)):
            prefetch(leaf_at(header, groups[index]))
        cells_at = fields[NEW_LEAVES] + 8 * fields[LEAF_WORDS] * first
        _step_side_by_side(header, groups_at + 16 * first, generations, cells_at)
    return int(intern_leaves(header, fields[NEW_LEAVES], count, results_at))


@inlined
def _inner_halves(west: int, east: int) -> int:
    """Return the middle 16 columns of four rows of two quadtree leaves that lie side by side.

    Each argument, like the result, is one 64-bit word that holds four rows of 16 cells.
    """
    return ((west >> 8) & _WEST_OF_ROWS) | ((east & _WEST_OF_ROWS) << 8)


@helper
def middles_of_leaves(header: int, groups_at: int, count: int, middles_at: int) -> int:
    """Store the central 16×16 cells of each of `count` 32×32 squares, unchanged, as a leaf.

    The array at the address `groups_at` gives each square as the IDs of four quadtree leaves. The
    resulting leaves' IDs are written to the address `middles_at`. Return 0, or `ABORT` if there is
    no room for a new leaf.
    """
    fields = words_at(header)
    for group in range(count):
        quarters = four_at(ints_at(groups_at), 4 * group)
        north_west = words_at(leaf_at(header, quarters[0]))
        north_east = words_at(leaf_at(header, quarters[1]))
        south_west = words_at(leaf_at(header, quarters[2]))
        south_east = words_at(leaf_at(header, quarters[3]))
        middle = words_at(fields[NEW_LEAVES] + 8 * fields[LEAF_WORDS] * group)
        for plane in range(0, fields[LEAF_WORDS], 4):
            for word in range(plane, plane + 2):
                middle[word] = _inner_halves(north_west[word + 2], north_east[word + 2])
                middle[word + 2] = _inner_halves(south_west[word], south_east[word])
    return int(intern_leaves(header, fields[NEW_LEAVES], count, middles_at))
