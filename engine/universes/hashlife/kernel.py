"""HashLife's base case, made for one rule."""

from functools import lru_cache
from typing import Any

from llvmlite import ir

from lifescope.engine.kernels.layout import LEAF_WORDS
from lifescope.engine.kernels.native import WORD, Function, Kernel, Vector
from lifescope.engine.rules.circuit import Circuit


@lru_cache(maxsize=64)
def leaf_kernel(circuit: Circuit) -> Kernel:
    """`kernel(north_west, north_east, south_west, south_east, target, generations, odd)`

    Writes the 16×16 middle of four leaves, 0 to 8 generations on. The square is held as 32 rows of
    32 bits, and its rim goes stale by a cell each generation.
    """
    function = Function(7)
    builder = function.builder
    *leaves, target, generations, odd_word = function.arguments
    leaf_type = ir.VectorType(ir.IntType(16), 16)
    square_type = ir.VectorType(ir.IntType(32), 32)

    def joined(first: Any, second: Any, chosen: list[int]) -> Any:
        return builder.shuffle_vector(
            first, second, ir.VectorType(ir.IntType(32), len(chosen))(chosen)
        )

    def square(plane: int) -> Vector:
        """A row is the 16 bits of a western leaf's row, and then those of the eastern one's."""
        parts = [
            function.load(function.offset(leaf, LEAF_WORDS, plane), LEAF_WORDS) for leaf in leaves
        ]
        parts = [builder.bitcast(part.value, leaf_type) for part in parts]
        side_by_side = [lane // 2 + 16 * (lane % 2) for lane in range(32)]
        north = joined(parts[0], parts[1], side_by_side)
        south = joined(parts[2], parts[3], side_by_side)
        return Vector(builder, builder.bitcast(joined(north, south, list(range(64))), square_type))

    def step(remaining: Any, odd: Any, *values: Any) -> tuple[Any, list[Any]]:
        planes = [Vector(builder, value) for value in values]
        parity = function.repeated(odd, 32)
        shared = circuit.along_row(
            lambda plane, dx: planes[plane] << 1 if dx < 0 else planes[plane] >> dx, parity
        )
        planes = circuit.across_rows(
            lambda index, dy: shared[index].lanes([(lane + dy) % 32 for lane in range(32)]), parity
        )
        remaining = builder.sub(remaining, WORD(1))
        following = [remaining, builder.not_(odd), *(plane.value for plane in planes)]
        return builder.icmp_signed(">", remaining, WORD(0)), following

    def store_middle(values: list[Any]) -> None:
        for plane, value in enumerate(values):
            middle = Vector(builder, value).lanes(list(range(8, 24))) >> 8
            narrow = Vector(builder, builder.trunc(middle.value, leaf_type))
            function.store(function.offset(target, LEAF_WORDS, plane), narrow)

    start = [square(plane).value for plane in range(circuit.planes)]
    with builder.if_else(builder.icmp_signed("==", generations, WORD(0))) as (at_once, later):
        with at_once:
            store_middle(start)
        with later:
            odd = builder.trunc(odd_word, ir.IntType(32))
            store_middle(function.loop([generations, odd, *start], step)[2:])
    return Kernel(function)
