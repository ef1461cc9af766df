"""The decorators that mark Python functions for numba to compile. Using them does not load numba.

    @compiled()      an entry point, which Python calls
    @helper          a function that only other compiled functions call
    @inlined         a helper that is copied into each of its callers
    @intrinsic(...)  an operation that numba lacks, written as LLVM instructions

An entry point and everything that it calls become one piece of object code. `cache.py` keeps that
code on disk, so numba is needed only the first time, and `compiler.py` is all that imports it.

Compiled code runs without the GIL and without numba's runtime, so it cannot allocate memory.
"""

import ctypes
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lifescope.engine.codegen.machine import MachineCode

ENTRY_SYMBOL = "entry"
"""The name of the function that the object code of a `@compiled` function exports.

The exported function takes the address of an array of int64 arguments, and returns an int64.
"""
RAISED = -(1 << 63)
"""The value that the machine code of a `@compiled` function returns if it raised an exception."""

# Passing the arguments as one array costs ctypes a quarter of the time of passing them one by one.
_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)
# Two threads may install the same function, while a third is already running the first copy.
_never_freed: list[MachineCode] = []


@dataclass(eq=False)
class Marked:
    """A Python function that is the source of compiled code, and is never run by Python itself."""

    function: Any
    is_inlined: bool = False
    """Whether the compiler must copy the function's code into each function that calls it."""
    intrinsic_type: str | None = None
    """The numba type that a function marked `@intrinsic` returns, or None for other functions."""


class EntryPoint(Marked):
    """A compiled function that Python can call with int64 arguments, once its code is installed."""

    def __init__(self, function: Any, returns: str) -> None:
        super().__init__(function)
        self.arguments: int = function.__code__.co_argcount
        self.signature = f"{returns}({', '.join(['int64'] * self.arguments)})"
        self.is_installed = False
        self._pack = struct.Struct(f"{self.arguments}q").pack

    def install(self, object_code: bytes) -> None:
        """Load the compiled function's object code into memory, so that it can be called."""
        _never_freed.append(code := MachineCode(object_code, ENTRY_SYMBOL))
        self._entry = _ENTRY_TYPE(code.address)
        self.is_installed = True

    def __call__(self, *arguments: int) -> int:
        result: int = self._entry(self._pack(*arguments))
        if result == RAISED:
            raise RuntimeError(f"the compiled function {self.function.__name__} raised an error")
        return result


entry_points: list[EntryPoint] = []
"""Every function that has been marked with `@compiled`, in the modules imported so far."""


def compiled(returns: str = "int64") -> Callable[[Callable[..., Any]], EntryPoint]:
    """Return a decorator that marks a function of int64s as compiled code that Python will call.

    `returns` is "int64" or "void". Call `cache.load` on the function before calling the function.
    """

    def mark(function: Callable[..., Any]) -> EntryPoint:
        entry_points.append(entry_point := EntryPoint(function, returns))
        return entry_point

    return mark


def helper(function: Callable[..., Any]) -> Any:
    """Mark a function to be compiled for the use of other compiled functions."""
    return Marked(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Mark a function to be compiled into the body of each compiled function that calls it."""
    return Marked(function, is_inlined=True)


def intrinsic(returns: str) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that marks a function which writes one operation as LLVM instructions.

    The function takes an llvmlite `IRBuilder` and then the operation's arguments, in which every
    integer is an int64. It returns a value of the numba type `returns`. Compiled code calls the
    operation without the builder, as in `popcount(word)`.
    """
    return lambda function: Marked(function, intrinsic_type=returns)
