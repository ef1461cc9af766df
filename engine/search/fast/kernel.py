"""Generates the machine code that steps one 28×28 tile of cells, as SIMD bitwise operations.

A margin of two cells is filled from the eight tiles around it, which is enough for two generations.
Rows are stored so that the rows above and below are in the same lane of other vectors, and need no
shuffling:

    vector    0   1   2  …   7
    lane 0    0   1   2  …   7      Rows 0, 1, 30 and 31 are the margin.
    lane 1    8   9  10  …  15
    lane 2   16  17  18  …  23
    lane 3   24  25  26  …  31
"""

import operator
from functools import cache, lru_cache, reduce
from typing import Any

from llvmlite import ir

from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.search.fast.layout import MARGIN, SIDE, TILE_BYTES, TILES_ACROSS

_VECTORS = 8
_ROWS = ir.VectorType(ir.IntType(32), 4)
_INSIDE = ((1 << SIDE) - 1) << MARGIN


@lru_cache(maxsize=16)
def kernel_for(circuit: Circuit, generations: int) -> Kernel:
    """Compile `kernel(source, target, changes)`, which steps a 28×28 tile one or two generations.

    All three arguments are addresses. The kernel writes three bit masks to `changes`: the columns
    of cells that changed in the top two rows, in any row, and in the bottom two rows.
    """
    function = KernelBuilder(3)
    builder = function.builder
    source, target, changes = function.arguments

    def pointer(address: Any, offset: int) -> Any:
        return builder.inttoptr(builder.add(address, WORD(offset)), _ROWS.as_pointer())

    @cache
    def stored(dx: int, dy: int, vector: int) -> Vector:
        offset = TILE_BYTES * (TILES_ACROSS * dy + dx) + 16 * vector
        return Vector(builder, builder.load(pointer(source, offset), align=16))

    def widened(dy: int, vector: int) -> Vector:
        west, centre, east = (stored(dx, dy, vector) for dx in (-1, 0, 1))
        return (west >> SIDE) | centre | (east << SIDE)

    def with_lane(rows: Vector, lane: int, other: Vector, other_lane: int) -> Vector:
        row = builder.extract_element(other.value, _ROWS.element(other_lane))
        return Vector(builder, builder.insert_element(rows.value, row, _ROWS.element(lane)))

    def with_margin(vector: int) -> Vector:
        rows = widened(0, vector)
        if vector < MARGIN:
            return with_lane(rows, 0, widened(-1, vector + 4), 3)
        if vector >= _VECTORS - MARGIN:
            return with_lane(rows, 3, widened(1, vector - 4), 0)
        return rows

    cells = [with_margin(vector) for vector in range(_VECTORS)]
    for _ in range(generations):
        cells = _stepped(circuit, cells)

    changed = []
    for vector, rows in enumerate(cells):
        inside = [_INSIDE * (MARGIN <= 8 * lane + vector < MARGIN + SIDE) for lane in range(4)]
        rows &= Vector(builder, _ROWS(inside))
        builder.store(rows.value, pointer(target, 16 * vector), align=16)
        changed.append(rows ^ stored(0, 0, vector))
    top, bottom = changed[2] | changed[3], changed[4] | changed[5]
    anywhere = reduce(operator.or_, [*changed[:2], top, bottom, *changed[6:]])
    anywhere |= anywhere.lanes([2, 3, 0, 1])
    anywhere |= anywhere.lanes([1, 0, 3, 2])
    for number, (rows, lane) in enumerate([(top, 0), (anywhere, 0), (bottom, 3)]):
        columns = builder.zext(builder.extract_element(rows.value, _ROWS.element(lane)), WORD)
        builder.store(
            columns, builder.inttoptr(function.offset(changes, number), WORD.as_pointer())
        )
    return Kernel(function)


def _stepped(circuit: Circuit, cells: list[Vector]) -> list[Vector]:
    """Return the next generation of a 32×32 block of cells, as vectors of its rows.

    The result's outermost rows and columns are not valid, since their neighbours are unknown.
    """
    never_odd = Vector(cells[0].builder, _ROWS(0))

    @cache
    def along(vector: int) -> list[Vector]:
        if vector < 0:
            return [value.lanes([3, 0, 1, 2]) for value in along(_VECTORS - 1)]
        if vector == _VECTORS:
            return [value.lanes([1, 2, 3, 0]) for value in along(0)]
        rows = cells[vector]
        shifted = {-1: rows << 1, 0: rows, 1: rows >> 1}
        return circuit.along_row(lambda _, dx: shifted[dx], never_odd)

    def across(vector: int) -> Vector:
        return circuit.across_rows(lambda index, dy: along(vector + dy)[index], never_odd)[0]

    return [across(vector) for vector in range(_VECTORS)]
