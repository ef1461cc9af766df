"""Instructions that numba has no words for."""

# mypy: allow-untyped-decorators
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lifescope.engine.algorithms.hashlife.kernel import SIDE_BY_SIDE

_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_LEAF = ir.VectorType(ir.IntType(16), 16)  # One plane of it, by rows.


@intrinsic
def prefetch(_typing: Any, address: Any) -> Any:
    """Starts bringing an address into the cache, and does not wait. Any address is safe."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [pointer, for_reading, into_every_cache, as_data])

    return types.void(types.int64), generate


@intrinsic
def select(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Chooses without a branch, for a condition that the processor could not foresee."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _shuffled(builder: Any, first: Any, second: Any, lanes: range | list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _pointer(builder: Any, address: Any, offset: Any, kind: Any) -> Any:
    return builder.inttoptr(builder.add(address, offset), kind.as_pointer())


@intrinsic
def lay_side_by_side(_typing: Any, pairs_at: Any, leaves_at: Any, stride: Any, rows_at: Any) -> Any:
    """Writes 16 of the kernel's rows, from a western and an eastern leaf of each of its squares.

    The pairs of references are four references apart, and the leaves `stride` bytes.
    """

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pairs_at, leaves_at, stride, rows_at = values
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

    return types.void(*[types.int64] * 4), generate


@intrinsic
def take_apart(_typing: Any, rows_at: Any, leaves_at: Any, stride: Any) -> Any:
    """Writes the middle of 16 of the kernel's rows as a leaf a square, `stride` bytes apart."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        rows_at, leaves_at, stride = values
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

    return types.void(*[types.int64] * 3), generate
