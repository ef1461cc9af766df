"""Writes the casts and ufuncs of a model's step function as WGSL expressions.

The shaders use four of WGSL's scalar types, and each dtype is held in one of them:

    bool                       bool
    int8, int16, int32         i32, wrapped to the dtype's width after each operation
    uint8, uint16, uint32      u32, wrapped likewise
    int64, uint64              i32, and a result that does not fit sets the shader's `needs_cpu`
    float32, float64           f32

The functions that the expressions call are in `shaders/model_functions.wgsl`.
"""

from collections.abc import Sequence

import numpy as np

from lifescope.engine.models.compiled.planning.graph import DType, Unsupported

_COMPARISONS = {
    **{"equal": "{0} == {1}", "not_equal": "!({0} == {1})"},
    **{"less": "{0} < {1}", "less_equal": "{0} <= {1}"},
    **{"greater": "{0} > {1}", "greater_equal": "{0} >= {1}"},
}
_ARITHMETIC = {
    **{"add": "{0} + {1}", "subtract": "{0} - {1}", "multiply": "{0} * {1}"},
    **{"square": "{0} * {0}", "positive": "{0}", "absolute": "abs({0})"},
}
_BOOLS = {
    **dict.fromkeys(["add", "maximum", "bitwise_or", "logical_or"], "{0} | {1}"),
    **dict.fromkeys(["multiply", "minimum", "bitwise_and", "logical_and"], "{0} & {1}"),
    **dict.fromkeys(["not_equal", "bitwise_xor", "logical_xor"], "{0} != {1}"),
    **dict.fromkeys(["invert", "logical_not"], "!{0}"),
    **dict.fromkeys(["absolute", "floor", "ceil", "trunc"], "{0}"),
    **{"equal": "{0} == {1}", "less": "!{0} & {1}", "less_equal": "!{0} | {1}"},
    **{"greater": "{0} & !{1}", "greater_equal": "{0} | !{1}"},
}
_INTEGERS = {
    **_COMPARISONS,
    **_ARITHMETIC,
    **dict.fromkeys(["floor", "ceil", "trunc"], "{0}"),
    **{"bitwise_and": "{0} & {1}", "bitwise_or": "{0} | {1}", "bitwise_xor": "{0} ^ {1}"},
    **{"invert": "~{0}", "negative": "0 - {0}", "isnan": "false", "isfinite": "true"},
    **{"maximum": "max({0}, {1})", "minimum": "min({0}, {1})"},
    "left_shift": "select({0} << u32({1}), 0, u32({1}) > 31u)",
}
_UNSIGNED = _INTEGERS | {
    "sign": "min({0}, 1u)",
    "right_shift": "select({0} >> {1}, 0u, {1} > 31u)",
    "floor_divide": "select({0} / {1}, 0u, {1} == 0u)",
    "remainder": "select({0} % {1}, 0u, {1} == 0u)",
}
_SIGNED = _INTEGERS | {
    "sign": "sign({0})",
    "right_shift": "{0} >> min(u32({1}), 31u)",
    "floor_divide": "floor_divide({0}, {1})",
    "remainder": "floor_remainder({0}, {1})",
}
_WIDE = _SIGNED | {
    **{name: f"{name}64({{0}}, {{1}})" for name in ("add", "subtract", "multiply", "left_shift")},
    **{"square": "multiply64({0}, {0})", "negative": "subtract64(0, {0})"},
    "absolute": "not_negative(abs({0}))",
    "floor_divide": "floor_divide(subtract64(0, subtract64(0, {0})), {1})",
}
_FLOATS = {
    **_COMPARISONS,
    # Under DirectX 12, `!(a < b)` becomes `a >= b`, which is wrong for NaN. So NaN is ruled out
    # before any two floats are ordered, in `maximum` and `minimum` too.
    **{
        name: "!is_nan({0}) && !is_nan({1}) && " + _COMPARISONS[name]
        for name in ("less", "less_equal", "greater", "greater_equal")
    },
    **_ARITHMETIC,
    **{name: name + "({0})" for name in ("sqrt", "floor", "ceil", "trunc", "exp", "exp2")},
    **{name: name + "({0})" for name in ("log", "log2", "sinh", "cosh")},
    **{name: name + "(within_pi({0}))" for name in ("sin", "cos", "tan")},
    **{f"arc{name}": f"a{name}({{0}})" for name in ("sin", "cos", "tan")},
    **{"negative": "-{0}", "fabs": "abs({0})", "rint": "round({0})"},
    **{"divide": "{0} / {1}", "reciprocal": "1.0 / {0}", "floor_divide": "floor({0} / {1})"},
    **{"remainder": "float_remainder({0}, {1})", "fmod": "{0} - {1} * trunc({0} / {1})"},
    **{"power": "power({0}, {1})", "float_power": "power({0}, {1})"},
    **{
        "arctan2": "select(atan2({0}, {1}), 0.0, {0} == 0.0 && {1} == 0.0)",
        "hypot": "sqrt({0} * {0} + {1} * {1})",
    },
    **{"deg2rad": "radians({0})", "radians": "radians({0})"},
    **{"rad2deg": "degrees({0})", "degrees": "degrees({0})"},
    **{"isnan": "is_nan({0})", "isinf": "magnitude_bits({0}) == 0x7f800000u"},
    **{"isfinite": "magnitude_bits({0}) < 0x7f800000u", "signbit": "bitcast<i32>({0}) < 0"},
    "copysign": "with_sign_of({0}, {1})",
    "sign": "select(sign({0}), {0}, is_nan({0}))",
    "maximum": "select({1}, {0}, is_nan({0}) || (!is_nan({1}) && {0} > {1}))",
    "minimum": "select({1}, {0}, is_nan({0}) || (!is_nan({1}) && {0} < {1}))",
    "log10": "log({0}) * 0.4342944819",
    # Some drivers compute tanh from exponentials, which overflow.
    "tanh": "select(tanh(clamp({0}, -15.0, 15.0)), {0}, is_nan({0}))",
    # Near zero, adding or subtracting 1 would round away the answer.
    "log1p": "select(log(1.0 + {0}), {0} - {0} * {0} * (0.5 - {0} / 3.0), abs({0}) < 0.01)",
    "expm1": "select(exp({0}) - 1.0, {0} + {0} * {0} * (0.5 + {0} / 6.0), abs({0}) < 0.01)",
}


def type_of(dtype: DType) -> str:
    """Return the WGSL type that holds the values of a dtype."""
    if dtype.kind in "bf":
        return "bool" if dtype.kind == "b" else "f32"
    return "u32" if dtype.kind == "u" and dtype.itemsize < 8 else "i32"


def from_word(word: str, dtype: DType) -> str:
    """Return the WGSL for a cell's value, given the WGSL for the 32-bit word that holds it."""
    return f"{word} != 0u" if dtype.kind == "b" else f"bitcast<{type_of(dtype)}>({word})"


def to_word(value: str, dtype: DType) -> str:
    return f"u32({value})" if dtype.kind == "b" else f"bitcast<u32>({value})"


def template_for(function: np.ufunc, dtypes: Sequence[DType]) -> str:
    """Return a ufunc's WGSL, with `{0}` and `{1}` for its arguments, or raise `Unsupported`."""
    dtype = dtypes[0]
    by_kind = {"b": _BOOLS, "u": _UNSIGNED, "i": _SIGNED, "f": _FLOATS}
    templates = _WIDE if dtype.kind in "iu" and dtype.itemsize == 8 else by_kind[dtype.kind]
    if function.__name__ not in templates or len(set(map(type_of, dtypes))) > 1:
        raise Unsupported(f"of {dtype}")
    return templates[function.__name__]


def wrapped(value: str, dtype: DType) -> str:
    """Return WGSL that wraps an 8- or 16-bit integer to its range, or range-checks a uint64."""
    if dtype.kind in "iu" and dtype.itemsize < 4:
        return f"extractBits({value}, 0u, {8 * dtype.itemsize}u)"
    return f"not_negative({value})" if dtype == np.uint64 else value


def cast(value: str, source: DType, target: DType) -> str:
    """Return the WGSL for `astype`.

    A float outside the target integer's range sets the shader's failure flag, `needs_cpu`.
    """
    if target.kind == "b":
        return f"{f'magnitude_bits({value})' if source.kind == 'f' else value} != 0"
    if source.kind == "f" and target.kind != "f":
        limits = np.iinfo(target)
        low, high = (
            max(limits.min, -(2**31)) - 1,
            min(limits.max + 1, 2**31 << (type_of(target) == "u32")),
        )
        value = f"within({value}, {low}.0, {high}.0)"
    converted = f"{type_of(target)}({value})"
    if source == np.uint32 and target == np.int64:
        return f"not_negative({converted})"
    return wrapped(converted, target)
