"""Reorders the cells of a row so that a kernel finds their neighbours without shifting any bits.

In a plain row, a cell's neighbours are the next bits of the same word, and the shifts that line
them up take a third of the time of Life's kernel. An *interleaved* row is cut into eight segments
of equal length, and byte i holds cell i of every segment, a bit for each. So a cell's neighbours
are the same bit of the bytes to either side, and a load from one byte further on lines them up.
These would be the cells' columns in a row of 32:

    byte      -1     0   1   2   3     4
    bit 0      g     0   1   2   3     4
    bit 1      3     4   5   6   7     8
     ...
    bit 7     27    28  29  30  31     g

The extra byte at either end joins each segment to the next, and holds a *ghost cell* `g`, the
neighbour from beyond the grid's edge.

Converting a row there and back takes as long as stepping it several times. So a grid's arrays
are plain, and rows are interleaved only in scratch memory, while they go through many generations.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir

from lifescope.engine.algorithms.dense.kernel import is_small
from lifescope.engine.codegen.functions import helper, intrinsic
from lifescope.engine.codegen.intrinsics import bytes_at
from lifescope.engine.grid.bits import Words
from lifescope.engine.rules.circuit import Circuit

_BYTES = ir.VectorType(ir.IntType(8), 16)  # Processors shuffle bytes fastest within 128 bits.
_WORDS_AT_ONCE = 16  # Rows are converted this many words at a time, so none may be shorter.
# Converting a word and back costs about this many shifts with AVX2 (an estimate), and 8 with NEON.
_SHIFTS_PER_CONVERSION = 24


def interleaving_pays(circuit: Circuit, words: int, generations: int) -> bool:
    """Return whether reordering a row's cells, so that stepping needs no bit shifts, saves time.

    The row is `words` 64-bit words long, and is to be stepped by `generations`.
    """
    # A large circuit would gain a few per cent, and its second kernel would be slow to compile.
    if words < _WORDS_AT_ONCE or not is_small(circuit):
        return False
    return generations * _count_shifts(circuit) >= _SHIFTS_PER_CONVERSION * circuit.planes


@lru_cache(maxsize=64)
def _count_shifts(circuit: Circuit) -> int:
    """Return how many bit shifts a rule needs to line up a word of cells with its neighbours.

    Each bit plane needs one shift if the rule reads it in the cell to the west, and one if it reads
    it in the cell to the east. Life, with one plane, needs 2.
    """
    offsets: list[int] = []

    def read(_plane: int, dx: int) -> int:
        offsets.append(dx)
        return 0

    circuit.along_row(read, 0, 0)
    return sum(map(abs, offsets))


@helper
def interleave_row(source: int, target: int, words: int) -> None:
    """Copy a row of cells, `words` words long, from `source` to `target`, and interleave it.

    To *interleave* a row is to cut it into eight equal segments, and to store cell i of segment j
    as bit j of byte i.
    """
    # A segment is `words` bytes long, and its byte n goes into word n of the interleaved row.
    for start in range(0, words, _WORDS_AT_ONCE):
        # The last round overlaps the one before it, so as to end where the row does.
        word = min(start, words - _WORDS_AT_ONCE)
        _interleave(source + word, words, target + 8 * word)


@helper
def restore_row(source: int, target: int, words: int) -> None:
    """Copy an interleaved row of cells from `source` to `target`, back in left-to-right order.

    The row is `words` words long. It was *interleaved* by cutting it into eight equal segments, and
    storing cell i of segment j as bit j of byte i.
    """
    for start in range(0, words, _WORDS_AT_ONCE):
        word = min(start, words - _WORDS_AT_ONCE)
        _restore(source + 8 * word, target + word, words)


@intrinsic("void")
def _interleave(builder: Any, source: Any, segment_bytes: Any, target: Any) -> None:
    """Generate code that merges eight strings of 128 bits into 128 bytes at `target`.

    Bit i of string j becomes bit j of byte i. The strings are pieces of one row of cells, and lie
    `segment_bytes` apart from `source` on.
    """
    vectors = _transposed(builder, _load(builder, source, segment_bytes))
    _store(builder, target, target.type(16), _shuffled(builder, vectors, 3))


@intrinsic("void")
def _restore(builder: Any, source: Any, target: Any, segment_bytes: Any) -> None:
    """Generate code that splits the 128 bytes at `source` into eight strings of 128 bits.

    Bit j of byte i becomes bit i of string j. The strings are pieces of one row of cells, and are
    written `segment_bytes` apart from `target` on.
    """
    vectors = _shuffled(builder, _load(builder, source, source.type(16)), 4)
    _store(builder, target, segment_bytes, _transposed(builder, vectors))


def _pointers(builder: Any, address: Any, step: Any) -> list[Any]:
    """Return pointers to eight vectors, which start at `address` and lie `step` bytes apart."""
    addresses = [builder.add(address, builder.mul(step, step.type(n))) for n in range(8)]
    return [builder.inttoptr(each, _BYTES.as_pointer()) for each in addresses]


def _load(builder: Any, address: Any, step: Any) -> list[Any]:
    return [builder.load(pointer, align=1) for pointer in _pointers(builder, address, step)]


def _store(builder: Any, address: Any, step: Any, vectors: list[Any]) -> None:
    for pointer, vector in zip(_pointers(builder, address, step), vectors, strict=True):
        builder.store(vector, pointer, align=1)


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Generate code that transposes the bits of eight SIMD vectors, byte by byte.

    Bit j of each byte of vector i is swapped with bit i of the same byte of vector j.
    """
    vectors = list(vectors)
    for distance in 4, 2, 1:
        shift = _BYTES(distance)
        lower_bits = _BYTES(0xFF // ((1 << distance) + 1))  # 00001111, 00110011 or 01010101
        upper_bits = builder.not_(lower_bits)
        for index in range(8):
            if not index & distance:
                first, second = vectors[index], vectors[index + distance]
                raised = builder.and_(builder.shl(second, shift), upper_bits)
                lowered = builder.and_(builder.lshr(first, shift), lower_bits)
                vectors[index] = builder.or_(builder.and_(first, lower_bits), raised)
                vectors[index + distance] = builder.or_(builder.and_(second, upper_bits), lowered)
    return vectors


def _shuffled(builder: Any, vectors: list[Any], times: int) -> list[Any]:
    """Generate code that shuffles the 128 bytes of eight SIMD vectors, `times` times over.

    Each is a perfect shuffle, which takes bytes alternately from the first 64 and the last 64.
    Three shuffles move byte q of vector j to position 8q + j, and four more move it back.
    """
    alternating = [16 * side + byte for byte in range(16) for side in (0, 1)]
    orders = [ir.VectorType(ir.IntType(32), 16)(alternating[n : n + 16]) for n in (0, 16)]
    for _ in range(times):
        pairs = zip(vectors[:4], vectors[4:], strict=True)
        vectors = [builder.shuffle_vector(*pair, order) for pair in pairs for order in orders]
    return vectors


@helper
def set_interleaved_ghosts(address: int, rows: int, stride: int, width: int, wrap: int) -> None:
    """Set the neighbours beyond both ends of `rows` interleaved rows of cells, from `address` on.

    An *interleaved* row is cut into eight equal segments, and cell i of segment j is stored as bit
    j of byte i. An extra byte at either end is set here to join each segment to the next. The
    neighbour beyond an end of the whole row (a *ghost cell*) copies the cell at the far end if
    `wrap` is 1, and is otherwise cleared.
    """
    length = 8 * ((width + 63) >> 6)
    # The eastern ghost follows the last cell, which is always in the last segment.
    east = width - 7 * length
    for y in range(rows):
        row = bytes_at(address + 8 * (y * stride + 1))
        first_byte = row[0]
        row[-1] = (row[length - 1] << 1) | ((row[east - 1] >> 7) & wrap)
        row[length] = first_byte >> 1
        row[east] = (row[east] & 0x7F) | ((first_byte & wrap) << 7)


def interleaved(row: Words) -> Words:
    """Return a row of cells, a bit each, reordered so that neighbours are in adjacent bytes.

    The row is cut into eight equal segments, and cell i of segment j becomes bit j of byte i.
    """
    segments = np.unpackbits(row.view(np.uint8), bitorder="little").reshape(8, -1)
    return np.packbits(segments, axis=0, bitorder="little").ravel().view(np.uint64)
