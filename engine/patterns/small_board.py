"""Advances a small pattern in one call to compiled code, with no world and no choice of engine.

The cells are put in the middle of a board that is a little larger than their bounds. The kernel
steps the whole board, and stops early if a cell appears on the border, because the next generation
might not fit:

    # # # # # # # #
    # . . O . . . #      The board is one run of words, so the end of each row touches the start of
    # . . . O . . #      the next. That does no harm while the border (#) is empty.
    # . O O O . . #
    # # # # # # # #

The kernel's memory is the border's mask and then two generations, each with a part for every bit
plane. Each part has spare rows of 0 above and below it, for the kernel to read.
"""

import ctypes
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from lifescope.engine.analysis import points
from lifescope.engine.codegen import LANES
from lifescope.engine.codegen.llvm import WORD, Kernel, KernelBuilder, Vector
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.patterns.cell_list import CellList
from lifescope.engine.rules import Rule
from lifescope.engine.rules.circuit import Circuit

_MARGIN = 16
"""The least number of empty cells left on each side of a small pattern, as room to grow."""
_SPARE_ROWS = 2
_MOST_WORDS = 1 << 11
_MOST_WORK = 1 << 21
"""The most work for which stepping a pattern in a small array is quicker than making a world.

Work is the array's number of 64-bit words, times the number of generations.
"""

_Signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)


def advance(cells: CellList, rule: Rule, generations: int) -> tuple[CellList, int]:
    """Advance a small pattern in an array just larger than it, while that is quicker than a world.

    Return the new cells, and the number of generations still to run. The rule must be computed by
    logic gates alone (`rule.circuit`), with no lookup tables.
    """
    while generations and (bounds := cells.bounds):
        columns = bits.words_for(bounds.width + 2 * _MARGIN)
        rows = -(-(bounds.height + 2 * _MARGIN) // LANES) * LANES
        words = rule.planes * rows * columns
        if words > _MOST_WORDS or words * generations > _MOST_WORK:
            break
        cells, generations = _advance_on_board(cells, rule, generations, rows, columns)
    return cells, generations


def _advance_on_board(
    cells: CellList, rule: Rule, generations: int, rows: int, columns: int
) -> tuple[CellList, int]:
    """Advance a pattern in a small fixed array, stopping early if a cell reaches its border.

    Return the new cells, and the number of generations still to run.
    """
    assert cells.bounds
    width = 64 * columns
    left, top = (width - cells.bounds.width) // 2, (rows - cells.bounds.height) // 2
    x, y = points.split(cells.points)
    states = np.zeros((rows, width), np.uint8)
    states[top:, left:][y, x] = cells.states

    planes = rule.planes
    memory = np.zeros((1 + 2 * planes, rows + 2 * _SPARE_ROWS, columns), np.uint64)
    parts = memory[:, _SPARE_ROWS:-_SPARE_ROWS]
    parts[0] = _border(rows, columns)
    parts[1 : 1 + planes] = rule.encode(bits.pack(states, rule.state_bits))
    _kernel, step = _kernel_for(rule.circuit)
    step(memory.ctypes.data, rows, columns, generations)
    done = int(memory[0, 0, 0])

    newest = 1 + planes * (done % 2)
    result = bits.unpack(rule.decode(parts[newest : newest + planes])).ravel()
    (places,) = (result != 0).nonzero()
    packed = places + places // width * (points.ROW - width)
    corner = cells.bounds.x - left, cells.bounds.y - top
    return CellList.of_sorted(packed, result[places], *corner), generations - done


@lru_cache(maxsize=64)
def _border(rows: int, columns: int) -> Words:
    """Return a bit-packed array of cells, `[row, word]`, in which only the outermost are set."""
    ring = np.pad(np.zeros((rows - 2, 64 * columns - 2), np.uint8), 1, constant_values=1)
    border: Words = bits.pack(ring, 1)[0]
    return border


@lru_cache(maxsize=16)
def _kernel_for(circuit: Circuit) -> tuple[Kernel, Callable[..., None]]:
    """Compile `step(memory, rows, columns, generations)`, which advances a small array of cells.

    Return the `Kernel` that owns the machine code, and the function, which may be called only for
    as long as that `Kernel` is kept. The function writes the number of generations that it stepped
    to the first word of `memory`.
    """
    function = KernelBuilder(4)
    builder, offset = function.builder, function.offset
    memory, rows, columns, generations = function.arguments
    board_words = builder.mul(rows, columns)
    part_words = builder.mul(builder.add(rows, WORD(2 * _SPARE_ROWS)), columns)
    border = offset(memory, columns, _SPARE_ROWS)
    zero = function.constant([0] * LANES)

    def step_vector(source: Any, target: Any, word: Any, touched: Any) -> tuple[Any, list[Any]]:
        def read(dy: int, plane: int, side: int) -> Vector:
            row = offset(offset(offset(source, word), part_words, plane), columns, dy)
            return function.load(offset(row, side))

        along = {dy: function.along_row(circuit, partial(read, dy), zero) for dy in (-1, 0, 1)}
        on_border, found = function.load(offset(border, word)), Vector(builder, touched)
        for plane, new in enumerate(circuit.across_rows(lambda index, dy: along[dy][index], zero)):
            function.store(offset(offset(target, word), part_words, plane), new)
            found |= new & on_border
        following = builder.add(word, WORD(LANES))
        return builder.icmp_signed("<", following, board_words), [following, found.value]

    def step_board(source: Any, target: Any, done: Any) -> tuple[Any, list[Any]]:
        _, touched = function.loop([WORD(0), zero.value], partial(step_vector, source, target))
        is_inside = builder.icmp_signed("==", Vector(builder, touched).popcount().sum(), WORD(0))
        done = builder.add(done, WORD(1))
        again = builder.and_(is_inside, builder.icmp_signed("<", done, generations))
        return again, [target, source, done]

    first, second = offset(border, part_words), offset(border, part_words, 1 + circuit.planes)
    *_, done = function.loop([first, second, WORD(0)], step_board)
    function.store(memory, function.broadcast(done, 1))
    kernel = Kernel(function)
    return kernel, _Signature(kernel.address)
