"""Writes numpy's ufuncs in the LLVM code of a model's kernel, with numpy's result for every input.

No instruction has LLVM's "fast math" flags, so nothing is reordered or fused.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from lifescope.engine.codegen.llvm import WORD
from lifescope.engine.models.compiled.cpu.vectors import Vectors
from lifescope.engine.models.compiled.planning import ufuncs
from lifescope.engine.models.compiled.planning.graph import DType

_COMPARISONS = {
    **{"equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<="},
    **{"greater": ">", "greater_equal": ">="},
}
_BITWISE = {"and": "and_", "or": "or_", "xor": "xor", "not": "not_", "invert": "not_"}
_BUILDER_METHODS = {
    "f": {
        "add": "fadd",
        "subtract": "fsub",
        "multiply": "fmul",
        "divide": "fdiv",
        "negative": "fneg",
    },
    "i": {"add": "add", "subtract": "sub", "multiply": "mul", "negative": "neg"} | _BITWISE,
    "b": {"add": "or_", "maximum": "or_", "multiply": "and_", "minimum": "and_"} | _BITWISE,
}
"""For each kind of dtype, the ufuncs that are one LLVM instruction, with llvmlite's method name."""
_FLOAT_INTRINSICS = {"absolute": "fabs"} | {
    n: n for n in ("sqrt", "floor", "ceil", "trunc", "rint")
}


def apply(
    vectors: Vectors,
    function: np.ufunc,
    arguments: Sequence[Any],
    dtypes: tuple[DType, ...],
    result_dtype: DType,
    are_numbers: Sequence[bool],
) -> Any:
    """Generate the LLVM code that applies a ufunc to SIMD vectors, and return the result."""
    if ufuncs.is_instruction(function, dtypes):
        name = function.__name__.removeprefix("bitwise_").removeprefix("logical_")
        return _instructions(vectors, name, dtypes[0], *arguments)
    loop = ufuncs.inner_loop(function, dtypes)
    strides = [0 if one else dtype.itemsize for one, dtype in zip(are_numbers, dtypes, strict=True)]
    return _call_numpy(vectors, loop, arguments, [*dtypes, result_dtype], strides)


def _instructions(vectors: Vectors, name: str, dtype: DType, *arguments: Any) -> Any:
    """Generate a ufunc's LLVM code, with no call to numpy.

    `name` is the ufunc's name without any prefix `bitwise_` or `logical_`.
    """
    builder, first, last = vectors.builder, arguments[0], arguments[-1]
    zero = vectors.constant(0, dtype)
    if method := _BUILDER_METHODS["i" if dtype.kind == "u" else dtype.kind].get(name):
        return getattr(builder, method)(*arguments)
    if name in _COMPARISONS:
        return vectors.compare(_COMPARISONS[name], first, last, dtype)
    if name in _FLOAT_INTRINSICS and dtype.kind == "f":
        return vectors.intrinsic(_FLOAT_INTRINSICS[name], dtype, first)
    match name:
        case "absolute" if dtype.kind == "i":
            return builder.select(builder.icmp_signed("<", first, zero), builder.neg(first), first)
        case "absolute" | "positive":
            return first
        case "square":
            return _instructions(vectors, "multiply", dtype, first, first)
        case "reciprocal":
            return builder.fdiv(vectors.constant(1, dtype), first)
        case "isnan":
            return vectors.compare("!=", first, first, dtype)
        case "maximum" | "minimum":
            return _extreme(vectors, name, dtype, first, last)
        case "left_shift" | "right_shift":
            return _shift(vectors, name == "left_shift", dtype, first, last)
    quotient, remainder = _floor_division(vectors, dtype, first, last)
    return {"floor_divide": quotient, "remainder": remainder}[name]


def _extreme(vectors: Vectors, name: str, dtype: DType, first: Any, second: Any) -> Any:
    """Return the maximum or minimum of two vectors, which is NaN wherever either of them is."""
    if dtype.kind == "f" and _orders_zeros():
        return vectors.intrinsic(name, dtype, first, second)
    takes_first = vectors.compare(">" if name == "maximum" else "<", first, second, dtype)
    if dtype.kind == "f":
        takes_first = vectors.builder.or_(takes_first, vectors.compare("!=", first, first, dtype))
    return vectors.builder.select(takes_first, first, second)


@cache
def _orders_zeros() -> bool:
    """Return whether numpy takes 0.0 as greater than -0.0, which it does on Arm but not on x86."""
    return not np.signbit(np.maximum(np.zeros(64), -np.zeros(64))[0])


def _shift(vectors: Vectors, is_left: bool, dtype: DType, value: Any, count: Any) -> Any:
    """Generate a bit shift of integers. A negative or too large count shifts out every bit."""
    builder, most = vectors.builder, vectors.constant(8 * dtype.itemsize - 1, dtype)
    is_too_far = builder.icmp_unsigned(">", count, most)
    count = builder.select(is_too_far, most, count)
    if dtype.kind == "i" and not is_left:
        return builder.ashr(value, count)
    shifted = (builder.shl if is_left else builder.lshr)(value, count)
    return builder.select(is_too_far, vectors.constant(0, dtype), shifted)


def _floor_division(vectors: Vectors, dtype: DType, value: Any, divisor: Any) -> tuple[Any, Any]:
    """Generate the floored quotient and the remainder of integers. Dividing by 0 gives 0."""
    builder, zero, one = vectors.builder, vectors.constant(0, dtype), vectors.constant(1, dtype)
    is_zero = builder.icmp_unsigned("==", divisor, zero)
    value, divisor = builder.select(is_zero, zero, value), builder.select(is_zero, one, divisor)
    if dtype.kind == "u":
        quotient = builder.udiv(value, divisor)
        return quotient, builder.sub(value, builder.mul(quotient, divisor))
    # The processor may trap on dividing the most negative integer by -1.
    is_minus_one = builder.icmp_signed("==", divisor, builder.neg(one))
    value = builder.select(is_minus_one, builder.neg(value), value)
    divisor = builder.select(is_minus_one, one, divisor)
    quotient = builder.sdiv(value, divisor)
    remainder = builder.sub(value, builder.mul(quotient, divisor))
    signs_differ = builder.icmp_signed("<", builder.xor(remainder, divisor), zero)
    was_rounded_up = builder.and_(signs_differ, builder.icmp_signed("!=", remainder, zero))
    return (
        builder.select(was_rounded_up, builder.sub(quotient, one), quotient),
        builder.select(was_rounded_up, builder.add(remainder, divisor), remainder),
    )


def _call_numpy(
    vectors: Vectors,
    loop: NDArray[np.uint64],
    arguments: Sequence[Any],
    dtypes: Sequence[DType],
    strides: Sequence[int],
) -> Any:
    """Generate a call of numpy's own inner loop for a ufunc, on SIMD vectors put on the stack.

    `dtypes` ends with the result's. An argument that is one number has a stride of 0, as it does in
    numpy, which takes shortcuts for some exponents.
    """
    function, builder = vectors.function, vectors.builder
    # numpy uses slower code, with other rounding, for arrays that lie close together.
    rows = [function.stack_words(vectors.lanes + 16) for _ in dtypes]
    for row, argument, dtype in zip(rows, arguments, dtypes, strict=False):
        vectors.store(row, argument, dtype, dtype.itemsize)
    addresses = function.address_of(loop)
    code, context, data = (function.load_item(addresses, WORD(at), size=8) for at in range(3))
    lengths, steps = [WORD(vectors.lanes)], [WORD(one) for one in (*strides, dtypes[-1].itemsize)]
    loop_type = ir.FunctionType(ir.IntType(32), [WORD] * 5).as_pointer()
    builder.call(
        builder.inttoptr(code, loop_type),
        [context, *map(vectors.on_stack, (rows, lengths, steps)), data],
    )
    return vectors.load(rows[-1], dtypes[-1], dtypes[-1].itemsize)
