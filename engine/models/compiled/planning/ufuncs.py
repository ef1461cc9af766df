"""Sorts numpy's ufuncs into those that are a few instructions, and those that need numpy's code.

For a function such as `exp`, a kernel on the CPU calls the inner loop that numpy itself would run.
The results are therefore numpy's to the last bit, and a run does not depend on which of its
generations were compiled.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.graph import DType, Unsupported

_INSTRUCTIONS = {
    getattr(np, name): kinds
    for kinds, names in {
        "biuf": "add multiply absolute maximum minimum "
        "equal not_equal less less_equal greater greater_equal",
        "iuf": "subtract negative positive square",
        "biu": "bitwise_and bitwise_or bitwise_xor invert",
        "iu": "left_shift right_shift floor_divide remainder",
        "f": "divide reciprocal sqrt floor ceil trunc rint isnan",
        "b": "logical_and logical_or logical_xor logical_not",
    }.items()
    for name in names.split()
}
"""The ufuncs that compile to a few instructions, each with the kinds of dtype that allow it."""


def is_instruction(function: np.ufunc, dtypes: tuple[DType, ...]) -> bool:
    """Return whether a ufunc, on arguments of these dtypes, takes only a few instructions."""
    return len(set(dtypes)) == 1 and dtypes[0].kind in _INSTRUCTIONS.get(function, "")


class _CallInfo(ctypes.Structure):
    """The start of the C struct that `np.ufunc._get_strided_loop` fills in and documents."""

    _fields_ = ("addresses", ctypes.c_uint64 * 3), ("requires_python", ctypes.c_bool)


_capsules: list[object] = []
"""The capsules that keep the addresses of numpy's inner loops for ufuncs valid."""
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@cache
def inner_loop(function: np.ufunc, dtypes: tuple[DType, ...]) -> NDArray[np.uint64]:
    """Return three addresses: numpy's loop for a ufunc, the loop's context, and its auxiliary data.

    Raise `Unsupported` if a kernel cannot call the loop.
    """
    # Other packages' ufuncs, and a power of integers, may raise an error, which needs Python.
    # The reciprocal of an integer 0 differs from one place in an array to another.
    is_numpys = getattr(np, function.__name__, None) is function
    if not is_numpys or (function in (np.power, np.reciprocal) and dtypes[0].kind != "f"):
        raise Unsupported
    experimental: Any = function
    try:
        _, capsule = experimental._resolve_dtypes_and_context((*dtypes, None))
        experimental._get_strided_loop(capsule)
        # The capsule's name has a version, so a numpy with another layout raises `ValueError`.
        info = _CallInfo.from_address(_capsule_pointer(capsule, b"numpy_1.24_ufunc_call_info"))
    except (AttributeError, ValueError):
        raise Unsupported("in a version of numpy that does not share its loops") from None
    if info.requires_python:
        raise Unsupported
    _capsules.append(capsule)
    return np.array(info.addresses, np.uint64)
