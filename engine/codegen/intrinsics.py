"""Operations that numba lacks: calling a kernel, raw pointers, bit counts and atomics.

Each is an *intrinsic*: a function that writes LLVM instructions with `builder`. Compiled code calls
it without that first argument, as in `popcount(word)`.
"""

from typing import Any

from llvmlite import ir

from lifescope.engine.codegen.functions import intrinsic

_INT = ir.IntType(32)


@intrinsic("void")
def call_kernel(builder: Any, kernel: Any, arguments: Any) -> None:
    """Call the machine code at the address `kernel` with a tuple of int64 arguments."""
    words = [builder.extract_value(arguments, index) for index in range(len(arguments.type))]
    signature = ir.FunctionType(ir.VoidType(), [word.type for word in words])
    builder.call(builder.inttoptr(kernel, signature.as_pointer()), words)


@intrinsic("int64")
def trailing_zeros(builder: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of `word`, which must not be 0."""
    return builder.cttz(word, ir.IntType(1)(1))


@intrinsic("int64")
def popcount(builder: Any, word: Any) -> Any:
    """Return the number of set bits in `word`."""
    return builder.ctpop(word)


@intrinsic("int64")
def reversed_bits(builder: Any, word: Any) -> Any:
    """Return `word` with its 64 bits in the opposite order."""
    return builder.bitreverse(word)


@intrinsic("void")
def prefetch(builder: Any, address: Any) -> None:
    """Start loading `address` into the processor's cache, without waiting. Any address is safe."""
    pointer = builder.inttoptr(address, ir.IntType(8).as_pointer())
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
    builder.call(function, [pointer, for_reading, into_every_cache, as_data])


@intrinsic("int64")
def select(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true` or `if_false` without a branch, for a condition that is hard to predict."""
    chosen = builder.select(condition, if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _memory_as(bits: int) -> Any:
    """Make an intrinsic that turns an address into a pointer to signed integers of `bits` bits.

    As in C, indexing the pointer checks no bounds, and a negative index reaches before the address.
    """

    @intrinsic(f"int{bits}*")
    def at(builder: Any, address: Any) -> Any:
        return builder.inttoptr(address, ir.IntType(bits).as_pointer())

    return at


words_at = _memory_as(64)
ints_at = _memory_as(32)
bytes_at = _memory_as(8)


@intrinsic("int64")
def load_acquire(builder: Any, words: Any, index: Any) -> Any:
    """Read `words[index]` atomically, with acquire ordering.

    If another thread wrote the word with `store_release`, its earlier writes are then visible too.
    """
    return builder.load_atomic(builder.gep(words, [index]), "acquire", 8, typ=ir.IntType(64))


@intrinsic("void")
def store_release(builder: Any, words: Any, index: Any, value: Any) -> None:
    """Write `words[index]` atomically, after all of this thread's earlier writes."""
    builder.store_atomic(value, builder.gep(words, [index]), "release", 8)


@intrinsic("int64")
def atomic_exchange(builder: Any, words: Any, index: Any, value: Any) -> Any:
    """Replace `words[index]` and return its old value in one atomic step, with acquire ordering."""
    return builder.atomic_rmw("xchg", builder.gep(words, [index]), value, "acquire")


@intrinsic("void")
def spin_pause(builder: Any) -> None:
    """Idle for some tens of nanoseconds, in a loop that waits for another thread to write a word.

    The pause saves power, and leaves a shared core to its other hyper-thread. On a processor that
    is neither x86-64 nor 64-bit Arm, no instruction is written.
    """
    architecture = builder.module.triple.partition("-")[0]
    if architecture == "x86_64":
        name, arguments = "llvm.x86.sse2.pause", []
    elif architecture in ("aarch64", "arm64"):
        # Arm's `yield` does nothing on most cores, but `isb sy` waits for the pipeline to empty.
        name, arguments = "llvm.aarch64.isb", [_INT(15)]
    else:
        return
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.module.declare_intrinsic(name, fnty=signature), arguments)
