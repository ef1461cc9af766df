"""Compiles numba functions through a disk cache that is never stale, and never causes a failure.

Compiled code has the constants and the helpers that it uses built in, yet numba looks only at the
function's own file to see whether its cache is stale. So each function is cached under a name that
holds a fingerprint of everything it refers to. The fingerprint is taken from the objects in memory
and not from their files, which may have changed since they were imported.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

_OPTIONS = {"nogil": True, "_nrt": False}
# Code in these packages changes only with their versions. numba's cache checks numba's version.
_LIBRARIES = ("builtins", "llvmlite", "numba", "numpy")


def compiled(arguments: int, returns: str = "int64") -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a function at once, or loads it from the disk cache.

    The function takes `arguments` int64s and has the numba return type `returns`. It runs without
    the GIL and without numba's runtime, so it cannot allocate memory.
    """
    signature = f"{returns}({', '.join(['int64'] * arguments)})"

    def compile_now(function: Callable[..., Any]) -> Any:
        # numba names its cache files after the qualified name.
        function.__qualname__ = f"v{_fingerprint(function, signature)}.{function.__name__}"
        # If the cache is damaged, empty it and try again. If it still fails, compile without it.
        for _ in range(2):
            with suppress(Exception):
                return njit(signature, cache=True, **_OPTIONS)(function)
            with suppress(Exception):
                FunctionCache(function).flush()
        return njit(signature, **_OPTIONS)(function)

    return compile_now


def _fingerprint(function: Callable[..., Any], signature: str) -> str:
    parts = [signature, repr(_OPTIONS), llvmlite.__version__, *_describe(function, [], set())]
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=8).hexdigest()


def _describe(value: Any, names: list[str], seen: set[Any]) -> Iterator[str]:
    """Yield text that differs whenever code that uses `value` might compile differently.

    `names` are all the globals and attributes that the code mentions. `seen` collects the functions
    and modules that have been described, so that recursion ends.
    """
    if isinstance(value, ModuleType):
        yield value.__name__
        if not _is_library(value.__name__) and (value, *names) not in seen:
            seen.add((value, *names))
            yield from _describe_named(vars(value), names, seen)
    elif isinstance(value, FunctionType) and not _is_library(value.__module__):
        yield value.__name__
        if value not in seen:
            seen.add(value)
            yield from _describe_function(value, seen)
    elif isinstance(getattr(value, "__wrapped__", None), FunctionType):
        # A jitted function or an intrinsic.
        yield repr(getattr(value, "targetoptions", None))
        yield value.__wrapped__.__qualname__
        yield from _describe(value.__wrapped__, names, seen)
    elif isinstance(value, tuple):
        yield f"{len(value)} items"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.tolist()))
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
    else:
        yield repr(value)


def _describe_function(function: FunctionType, seen: set[Any]) -> Iterator[str]:
    names: list[str] = []
    for code in _code_within(function.__code__):
        constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
        yield repr((code.co_code, constants, code.co_names, code.co_varnames))
        names += code.co_names
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((enclosed, function.__defaults__), names, seen)
    yield from _describe_named(function.__globals__, names, seen)


def _describe_named(scope: dict[str, Any], names: list[str], seen: set[Any]) -> Iterator[str]:
    for name in sorted(scope.keys() & names):
        yield name
        yield from _describe(scope[name], names, seen)


def _code_within(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's own code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_within(constant)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
