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

The extra byte at either end joins each segment to the next, and holds a ghost cell `g`.

Converting a row there and back takes as long as stepping it a few times. So a board's arrays are
plain, and rows are interleaved only in scratch memory, while they go through many generations.
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from llvmlite import ir

from lifescope.engine.algorithms.dense.kernel import is_small
from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import bytes_at
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.codegen.llvm_lookup import _transposed
from lifescope.engine.grid.bits import Words
from lifescope.engine.rules.circuit import Circuit

_LANES = 2  # Processors shuffle bytes fastest within 128 bits.
_WORDS_AT_ONCE = 8 * _LANES  # A shorter row cannot be converted.
_SHIFTS_PER_CONVERSION = 12  # Converting a word there and back takes less time than these shifts.


def interleaving_pays(circuit: Circuit, words: int, generations: int) -> bool:
    """Return whether rows of `words` words go through `generations` faster if interleaved."""
    # A large circuit would gain a few per cent, and its second kernel would be slow to compile.
    if words < _WORDS_AT_ONCE or not is_small(circuit):
        return False
    return generations * _count_shifts(circuit) >= _SHIFTS_PER_CONVERSION * circuit.planes


@lru_cache(maxsize=64)
def _count_shifts(circuit: Circuit) -> int:
    """Count the western and eastern neighbours that a circuit reads, over all its bit planes."""
    offsets: list[int] = []

    def read(_plane: int, dx: int) -> int:
        offsets.append(dx)
        return 0

    circuit.along_row(read, 0, 0)
    return sum(map(abs, offsets))


@cache
def conversion_kernel(interleaves: bool) -> Kernel:
    """Compile a kernel that interleaves a plain row, or else makes an interleaved row plain.

        kernel(source, target, words)

    The rows at the addresses `source` and `target` are `words` words long, and must not overlap.
    """
    function = KernelBuilder(3)
    builder = function.builder
    source, target, words = function.arguments
    plain, interleaved = (source, target) if interleaves else (target, source)
    last_start = builder.sub(words, WORD(_WORDS_AT_ONCE))

    def convert(start: Any) -> tuple[Any, list[Any]]:
        # A segment is `words` bytes long, and its byte n goes into word n of the interleaved row.
        segments = [
            builder.add(builder.add(plain, start), builder.mul(words, WORD(n))) for n in range(8)
        ]
        parts = [function.offset(function.offset(interleaved, start), n * _LANES) for n in range(8)]
        reads, writes = (segments, parts) if interleaves else (parts, segments)
        vectors = [function.load(address, _LANES, align=1) for address in reads]
        if interleaves:
            vectors = _shuffled(_transposed(function, vectors), 3)
        else:
            vectors = _transposed(function, _shuffled(vectors, 4))
        for address, vector in zip(writes, vectors, strict=True):
            function.store(address, vector, align=1)
        # The last round overlaps the one before it, so as to end where the row does.
        following = builder.add(start, WORD(_WORDS_AT_ONCE))
        is_within = builder.icmp_signed("<", following, last_start)
        following = builder.select(is_within, following, last_start)
        return builder.icmp_signed("<", start, last_start), [following]

    function.loop([WORD(0)], convert)
    return Kernel(function)


def _shuffled(vectors: list[Vector], times: int) -> list[Vector]:
    """Give the 128 bytes of eight vectors some perfect shuffles, which alternate their two halves.

    Three shuffles move byte q of vector j to position 8q + j, and four more move it back.
    """
    builder = vectors[0].builder
    as_bytes = ir.VectorType(ir.IntType(8), 16)
    alternating = [16 * side + byte for byte in range(16) for side in (0, 1)]
    orders = [ir.VectorType(ir.IntType(32), 16)(alternating[n : n + 16]) for n in (0, 16)]
    values = [builder.bitcast(vector.value, as_bytes) for vector in vectors]
    for _ in range(times):
        pairs = zip(values[:4], values[4:], strict=True)
        values = [builder.shuffle_vector(*pair, order) for pair in pairs for order in orders]
    return [Vector(builder, builder.bitcast(value, vectors[0].value.type)) for value in values]


@helper
def set_interleaved_ghosts(address: int, rows: int, stride: int, width: int, wrap: int) -> None:
    """Set the extra bytes and ghost cells of `rows` interleaved rows, which start at `address`.

    If `wrap` is 1, each ghost cell copies the cell at the far end of its row. If `wrap` is 0, the
    ghost cells are cleared.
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
    """Return an interleaved copy of one plain row."""
    segments = np.unpackbits(row.view(np.uint8), bitorder="little").reshape(8, -1)
    return np.packbits(segments, axis=0, bitorder="little").ravel().view(np.uint64)
