"""A board's inner loop, made for one rule.

A rule's first stage sums along a row, and its second combines three rows' sums. Going down a strip
one vector wide, each row's sums are worked out once and stay in registers for the next two rows:

    row y - 1    sums, from two rows ago ─┐
    row y        sums, from the last row ─┼─► row y of the next generation
    row y + 1    loaded and summed now  ──┘
"""

from functools import lru_cache
from typing import Any

from lifescope.engine.kernels.layout import LANES
from lifescope.engine.kernels.native import WORD, Function, Kernel, Vector
from lifescope.engine.rules.circuit import Circuit

_FEW_GATES = 80


@lru_cache(maxsize=64)
def rows_kernel(circuit: Circuit) -> Kernel:
    """`kernel(source, source_plane, target, target_plane, stride, rows, words, odd, odd_row)`

    Steps `rows` rows of `words` words, rounded up to whole vectors, reading one word beyond on
    every side. Rows lie `stride` words apart, and planes `source_plane` or `target_plane`.
    `odd` is all ones in an odd generation, and `odd_row` if the first row is odd.
    """
    function = Function(9)
    builder = function.builder
    source, source_plane, target, target_plane, stride, rows, words, odd_word, first_is_odd = (
        function.arguments
    )
    odd = function.repeated(odd_word)
    # With a copy of the loop for each of the three rows, no sum has to move to another register.
    copies = 3 if circuit.gates <= _FEW_GATES else 1

    def first_stage(row: Any, odd_row: Any) -> list[Any]:
        def read(plane: int, side: int) -> Vector:
            return function.load(function.offset(function.offset(row, source_plane, plane), side))

        shared = function.along_row(circuit, read, odd, function.repeated(odd_row))
        return [vector.value for vector in shared]

    def step_row(
        rows_left: Any, row: Any, odd_row: Any, output: Any, *earlier: Any
    ) -> tuple[Any, list[Any]]:
        below = function.offset(row, stride)
        odd_below = builder.not_(odd_row)
        count = len(earlier) // 2
        shared = [earlier[:count], earlier[count:], first_stage(below, odd_below)]
        planes = circuit.across_rows(lambda index, dy: Vector(builder, shared[dy + 1][index]), odd)
        for plane, vector in enumerate(planes):
            function.store(function.offset(output, target_plane, plane), vector)
        rows_left = builder.sub(rows_left, WORD(1))
        places = [below, odd_below, function.offset(output, stride)]
        following = [rows_left, *places, *shared[1], *shared[2]]
        return builder.icmp_signed(">", rows_left, WORD(0)), following

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        row = function.offset(source, word)
        output = function.offset(target, word)
        above = first_stage(function.offset(row, stride, -1), builder.not_(first_is_odd))
        own = first_stage(row, first_is_odd)
        function.loop([rows, row, first_is_odd, output, *above, *own], step_row, copies)
        word = builder.add(word, WORD(LANES))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([WORD(0)], step_strip)
    return Kernel(function)
