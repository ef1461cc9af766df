"""Computes a hash of a compiled function's source, and of everything that the source refers to.

Compiled code has the constants and the helpers that it uses built in, wherever they are defined, so
a change to any of them must change the hash. The hash is taken from the objects in memory and not
from their files, which may have changed since they were imported.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from lifescope.engine.codegen.functions import EntryPoint, Marked

# The code in these packages changes only with their versions, which the cache checks separately.
_LIBRARIES = ("builtins", "llvmlite", "numpy")


def fingerprint(entry_point: EntryPoint) -> str:
    """Return a hash that changes whenever `entry_point` might compile to different code."""
    parts = [entry_point.signature, *_describe(entry_point, [], set())]
    return hashlib.blake2b("\n".join(parts).encode(), digest_size=16).hexdigest()


def names_in(function: FunctionType) -> list[str]:
    """List the names of all the globals and attributes that a function's code mentions."""
    return [name for code in _code_within(function.__code__) for name in code.co_names]


def is_library(module: str) -> bool:
    """Return whether the module of that name belongs to Python, llvmlite or numpy."""
    return module.partition(".")[0] in _LIBRARIES


def _describe(value: Any, names: list[str], seen: set[Any]) -> Iterator[str]:
    """Yield a description of `value`, for the cache key of compiled code that uses it.

    Any change to `value` that might change the compiled code also changes the description. `names`
    are all the globals and attributes that the code mentions. `seen` collects the functions and
    modules that have been described, so that recursion ends.
    """
    if isinstance(value, ModuleType):
        yield value.__name__
        if not is_library(value.__name__) and (value, *names) not in seen:
            seen.add((value, *names))
            yield from _describe_named(vars(value), names, seen)
    elif isinstance(value, FunctionType) and not is_library(value.__module__):
        yield value.__name__
        if value not in seen:
            seen.add(value)
            yield from _describe_function(value, seen)
    elif isinstance(value, Marked):
        yield repr((value.is_inlined, value.intrinsic_type))
        yield from _describe(value.function, names, seen)
    elif isinstance(value, tuple):
        yield f"{len(value)} items"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.tolist()))
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
    elif is_library(value.__module__ if isinstance(value, type) else type(value).__module__):
        # `repr` would not do for an LLVM type, as it gives the object's address.
        yield f"{type(value).__name__} {value}"
    else:
        raise TypeError(f"compiled code uses {value!r}, whose changes the cache would not notice")


def _describe_function(function: FunctionType, seen: set[Any]) -> Iterator[str]:
    for code in _code_within(function.__code__):
        constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
        yield repr((code.co_code, constants, code.co_names, code.co_varnames))
    names = names_in(function)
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
