"""Generates the inner loop that steps a finite grid's array of cells under one rule.

A rule's logic circuit first combines neighbours along a row into *sums* (for Life, it does add them
up), and then combines the sums of three rows. The kernel goes down a strip one vector wide, so each
row's sums are computed once and stay in registers for the next two rows:

    row y - 1    sums, from two rows ago ─┐
    row y        sums, from the last row ─┼─► row y of the next generation
    row y + 1    loaded and summed now  ──┘
"""

from functools import lru_cache, partial, reduce
from typing import Any

from llvmlite import ir

from lifescope.engine.codegen import LANES
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.codegen.llvm_lookup import next_planes
from lifescope.engine.rules.circuit import Circuit

_FEW_GATES = 80
_NONE_COUNTED = ir.VectorType(ir.IntType(16), 4 * LANES)(None)


def is_small(circuit: Circuit) -> bool:
    """Return whether a rule has few enough logic gates to gain from two speed-ups of its kernel.

    One unrolls the loop. The other reorders each row's cells to avoid shifts (`interleaving.py`).
    """
    return circuit.gates <= _FEW_GATES and not circuit.lookup


@lru_cache(maxsize=64)
def rows_kernel(
    circuit: Circuit, has_mask: bool = False, counts: bool = False, is_interleaved: bool = False
) -> Kernel:
    """Compile a kernel that steps some rows of a finite grid by one generation.

        kernel(source, source_plane, target, target_plane, stride, rows, words, odd, odd_row,
               unmasked, columns, total)

    The kernel steps `rows` rows of `words` words, rounded up to whole vectors, from `source` to
    `target`. A word holds one bit of the state of 64 cells, and each such bit has its own bit
    plane. The kernel also reads a border of one word all round that area of `source`. Rows lie
    `stride` words apart, and bit planes `source_plane` or `target_plane` words apart. `odd` is all
    ones in an odd generation, and `odd_row` is all ones if the first row is odd.

    If compiled with `has_mask`, the kernel lets only cells that are set at `unmasked` live.

    If compiled with `counts`, the kernel adds the new population to the word at `total`. `columns`
    is then the address of a mask for one row, which is 1 for real cells and 0 for padding. There
    must be fewer than 4096 rows, since the counters have 16 bits.

    If compiled with `is_interleaved`, the kernel takes every row, even those of the masks, in the
    order that `interleaving.py` describes.
    """
    function = KernelBuilder(12)
    builder = function.builder
    source, source_plane, target, target_plane, stride, rows, words, odd_word, first_is_odd = (
        function.arguments[:9]
    )
    unmasked, columns, total = function.arguments[9:]
    target_to_mask = builder.sub(unmasked, target)
    odd = function.broadcast(odd_word)
    # Unrolled three times, the loop never has to move a row's sums to other registers.
    copies = 3 if is_small(circuit) else 1

    def sum_row(row: Any, odd_row: Any) -> list[Any]:
        def read(plane: int, side: int) -> Vector:
            return function.load(function.offset(function.offset(row, source_plane, plane), side))

        def read_interleaved(plane: int, dx: int) -> Vector:
            address = builder.add(function.offset(row, source_plane, plane), WORD(dx))
            return function.load(address, align=1)

        masks = odd, function.broadcast(odd_row)
        if is_interleaved:
            sums = circuit.along_row(read_interleaved, *masks)
        else:
            sums = function.along_row(circuit, read, *masks)
        return [vector.value for vector in sums]

    def step_row(
        cell_bits: Vector | None,
        rows_left: Any,
        row: Any,
        odd_row: Any,
        output: Any,
        counted: Any,
        *earlier: Any,
    ) -> tuple[Any, list[Any]]:
        """Generate the body of a loop that goes down a grid, stepping one SIMD vector in each row.

        Return the condition for continuing, and the loop's variables for the next row. `earlier`
        has the sums of neighbours along the row above, and then those along the row being stepped,
        as `Circuit.along_row` gave them.
        """
        below = function.offset(row, stride)
        odd_below = builder.not_(odd_row)
        count = len(earlier) // 2
        sums = [earlier[:count], earlier[count:], sum_row(below, odd_below)]
        planes = next_planes(
            function, circuit, lambda index, dy: Vector(builder, sums[dy + 1][index]), odd
        )
        if has_mask:
            # The mask has the same layout as the target, so it is a fixed distance away.
            may_live = function.load(builder.add(output, target_to_mask))
            planes = [plane & may_live for plane in planes]
        for plane, vector in enumerate(planes):
            function.store(function.offset(output, target_plane, plane), vector)
        if cell_bits:
            occupied = reduce(Vector.__or__, planes) & cell_bits
            counted = builder.add(counted, occupied.popcount().value)
        rows_left = builder.sub(rows_left, WORD(1))
        positions = [below, odd_below, function.offset(output, stride)]
        following = [rows_left, *positions, counted, *sums[1], *sums[2]]
        return builder.icmp_signed(">", rows_left, WORD(0)), following

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        row = function.offset(source, word)
        output = function.offset(target, word)
        above = sum_row(function.offset(row, stride, -1), builder.not_(first_is_odd))
        own = sum_row(row, first_is_odd)
        cell_bits = function.load(function.offset(columns, word)) if counts else None
        start = [rows, row, first_is_odd, output, _NONE_COUNTED, *above, *own]
        _, _, _, _, counted, *_ = function.loop(start, partial(step_row, cell_bits), copies)
        if counts:
            pointer = builder.inttoptr(total, WORD.as_pointer())
            builder.store(
                builder.add(builder.load(pointer), Vector(builder, counted).sum()), pointer
            )
        word = builder.add(word, WORD(LANES))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([WORD(0)], step_strip)
    return Kernel(function)
