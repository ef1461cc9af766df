"""What numba code needs to call a kernel, reach arrays by address, and share them with threads."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def call_kernel(_typing: Any, kernel: Any, arguments: Any) -> Any:
    """Calls the function at address `kernel` with a tuple of int64."""
    if not all(argument == types.int64 for argument in arguments):
        return None

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        signature = ir.FunctionType(ir.VoidType(), [word.type for word in words])
        builder.call(builder.inttoptr(values[0], signature.as_pointer()), words)

    return types.void(types.int64, arguments), generate


@intrinsic  # type: ignore[untyped-decorator]
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The number of the lowest set bit, of a word that has one."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_typing: Any, word: Any) -> Any:
    """How many of a word's bits are set."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def reversed_bits(_typing: Any, word: Any) -> Any:
    """A word's bits in the opposite order."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.bitreverse(values[0])

    return types.int64(types.int64), generate


def _memory_as(bits: int) -> Any:
    """Memory indexed with no reference count and no wrap-around of negative indices."""

    def at(_typing: Any, address: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], ir.IntType(bits).as_pointer())

        return types.CPointer(types.Integer.from_bitwidth(bits))(types.int64), generate

    return intrinsic(at)


words_at = _memory_as(64)
ints_at = _memory_as(32)
bytes_at = _memory_as(8)


@intrinsic  # type: ignore[untyped-decorator]
def load_acquire(_typing: Any, words: Any, _index: Any) -> Any:
    """Reads a word that another thread writes, and then sees all that it wrote before."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        word = builder.gep(values[0], [values[1]])
        return builder.load_atomic(word, "acquire", 8, typ=ir.IntType(64))

    return types.int64(words, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_release(_typing: Any, words: Any, _index: Any, _value: Any) -> Any:
    """Writes a word that another thread reads, after all that this one has written so far."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store_atomic(values[2], builder.gep(values[0], [values[1]]), "release", 8)

    return types.void(words, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def atomic_exchange(_typing: Any, words: Any, _index: Any, _value: Any) -> Any:
    """As `load_acquire`, and writes the word in the same instant."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("xchg", builder.gep(values[0], [values[1]]), values[2], "acquire")

    return types.int64(words, types.int64, types.int64), generate
