"""A board's inner loop, made for one rule."""

from functools import lru_cache
from typing import Any

from lifescope.engine.kernels.layout import LANES
from lifescope.engine.kernels.native import WORD, Function, Kernel, Vector
from lifescope.engine.rules.circuit import Circuit


@lru_cache(maxsize=64)
def rows_kernel(circuit: Circuit) -> Kernel:
    """`kernel(source, source_plane, target, target_plane, stride, rows, words, odd, odd_row)`

    Steps `rows` rows of `words` words, rounded up to whole vectors, reading one word beyond on
    every side. Rows lie `stride` words apart, and planes `source_plane` or `target_plane`. It
    runs down a strip one vector wide, with the sums of the two rows before kept in registers.
    """
    function = Function(9)
    builder = function.builder
    source, source_plane, target, target_plane, stride, rows, words, odd_word, first_row = (
        function.arguments
    )
    odd = function.repeated(odd_word)

    def first_stage(row: Any, odd_row: Any) -> list[Any]:
        def read(plane: int, side: int) -> Vector:
            return function.load(function.offset(function.offset(row, source_plane, plane), side))

        shared = function.along_row(circuit, read, odd, function.repeated(odd_row))
        return [vector.value for vector in shared]

    def step_row(
        left: Any, row: Any, odd_row: Any, out: Any, *earlier: Any
    ) -> tuple[Any, list[Any]]:
        below, odd_below = function.offset(row, stride), builder.not_(odd_row)
        count = len(earlier) // 2
        shared = [earlier[:count], earlier[count:], first_stage(below, odd_below)]
        planes = circuit.across_rows(lambda n, dy: Vector(builder, shared[dy + 1][n]), odd)
        for plane, vector in enumerate(planes):
            function.store(function.offset(out, target_plane, plane), vector)
        left = builder.sub(left, WORD(1))
        following = [left, below, odd_below, function.offset(out, stride), *shared[1], *shared[2]]
        return builder.icmp_signed(">", left, WORD(0)), following

    def step_strip(word: Any) -> tuple[Any, list[Any]]:
        row, out = function.offset(source, word), function.offset(target, word)
        above = first_stage(function.offset(row, stride, -1), builder.not_(first_row))
        function.loop([rows, row, first_row, out, *above, *first_stage(row, first_row)], step_row)
        word = builder.add(word, WORD(LANES))
        return builder.icmp_signed("<", word, words), [word]

    function.loop([WORD(0)], step_strip)
    return Kernel(function)
