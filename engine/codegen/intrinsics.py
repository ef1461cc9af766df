"""Operations that numba lacks: calling a kernel, raw pointers, bit counts and atomics.

Each is a numba *intrinsic*, which returns a type signature and a function that writes LLVM
instructions. numba code calls it without the first argument, as in `popcount(word)`.
"""

# mypy: allow-untyped-decorators
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(32)


@intrinsic
def call_kernel(_typing: Any, kernel: Any, arguments: Any) -> Any:
    """Call the machine code at the address `kernel` with a tuple of int64 arguments."""
    if not all(argument == types.int64 for argument in arguments):
        return None

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        signature = ir.FunctionType(ir.VoidType(), [word.type for word in words])
        builder.call(builder.inttoptr(values[0], signature.as_pointer()), words)

    return types.void(types.int64, arguments), generate


@intrinsic
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of `word`, which must not be 0."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """Return the number of set bits in `word`."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate


@intrinsic
def reversed_bits(_typing: Any, word: Any) -> Any:
    """Return `word` with its 64 bits in the opposite order."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.bitreverse(values[0])

    return types.int64(types.int64), generate


@intrinsic
def prefetch(_typing: Any, address: Any) -> Any:
    """Start loading `address` into the processor's cache, without waiting. Any address is safe."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [pointer, for_reading, into_every_cache, as_data])

    return types.void(types.int64), generate


@intrinsic
def select(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true` or `if_false` without a branch, for a condition that is hard to predict."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


def _memory_as(bits: int) -> Any:
    """Make an intrinsic that turns an address into a pointer to signed integers of `bits` bits.

    As in C, indexing the pointer checks no bounds, and a negative index reaches before the address.
    """

    def at(_typing: Any, address: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], ir.IntType(bits).as_pointer())

        return types.CPointer(types.Integer.from_bitwidth(bits))(types.int64), generate

    return intrinsic(at)


words_at = _memory_as(64)
ints_at = _memory_as(32)
bytes_at = _memory_as(8)


@intrinsic
def load_acquire(_typing: Any, words: Any, _index: Any) -> Any:
    """Read `words[index]` atomically, with acquire ordering.

    If another thread wrote the word with `store_release`, its earlier writes are then visible too.
    """

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        word = builder.gep(values[0], [values[1]])
        return builder.load_atomic(word, "acquire", 8, typ=ir.IntType(64))

    return types.int64(words, types.int64), generate


@intrinsic
def store_release(_typing: Any, words: Any, _index: Any, _value: Any) -> Any:
    """Write `words[index]` atomically, after all of this thread's earlier writes."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store_atomic(values[2], builder.gep(values[0], [values[1]]), "release", 8)

    return types.void(words, types.int64, types.int64), generate


@intrinsic
def atomic_exchange(_typing: Any, words: Any, _index: Any, _value: Any) -> Any:
    """Replace `words[index]` and return its old value in one atomic step, with acquire ordering."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("xchg", builder.gep(values[0], [values[1]]), values[2], "acquire")

    return types.int64(words, types.int64, types.int64), generate
