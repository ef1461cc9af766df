"""Records what a step function reads besides its arguments, to tell if its trace can be reused.

A reused trace keeps every number that the function computed when it was traced. That is right only
if the function can reach nothing that changes by itself, such as a clock. So a trace is reused only
if the function reaches values of a few known types, and its variables still hold the same objects.
"""

import dataclasses
import operator
from collections.abc import Callable
from enum import Enum
from numbers import Number
from types import ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import outside_values, parts
from lifescope.engine.system import variables

_PURE_PACKAGES = {"numpy", "math", "operator", "itertools", "functools", "dataclasses", "lifescope"}
_PURE_PACKAGES |= {"builtins", "_operator"}
_VALUES = Number, str, NoneType, Enum, np.generic, np.dtype, np.ndarray, np.ufunc, range, slice


class Guards:
    """The conditions under which tracing a step function again would record the same operations."""

    def __init__(self) -> None:
        self.are_complete = True
        """Whether every change that could alter the step function's trace can be detected.

        The structure of the model's state is checked separately.
        """
        self.arrays: list[NDArray[Any]] = []
        """The untraced arrays that a step function can reach in containers outside its state.

        A container is a dict, list, namespace or dataclass.
        """
        self._readers: list[Callable[[], list[Any]]] = []
        self._values: list[list[Any]] = []

    def add(self, read: Callable[[], list[Any]]) -> None:
        """Add a condition for reusing the compiler's recording of a step function's operations.

        `read` returns objects on which the function depends, such as the values of its globals. It
        is called now and before each reuse, and must return the very same objects each time.
        """
        self._readers.append(read)
        self._values.append(read())

    def guard_contents(self, value: Any) -> None:
        """Record the contents of a value that a step function can reach, to detect changes later.

        If changes to the value cannot be detected, clear `are_complete` instead, so that the
        function's trace is not reused.
        """
        if _needs_no_guard(value):
            return
        is_record = type(value) in (dict, list, SimpleNamespace) or dataclasses.is_dataclass(value)
        if (
            is_record
            and has_no_methods(type(value))
            and all(map(_needs_no_guard, _contents(value)))
        ):
            self.add(lambda: _contents(value))
            self.arrays += (one for one in parts.parts_of([value]) if type(one) is np.ndarray)
        else:
            self.are_complete = False

    def hold(self) -> bool:
        """Return whether all that the step function read when it was traced is still the same."""
        for read, before in zip(self._readers, self._values, strict=True):
            now = read()
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                return False
        return True


def _needs_no_guard(value: Any) -> bool:
    """Return whether a value is simple data or pure library code, so is not checked for changes."""
    if isinstance(value, tuple | Enum) and not has_no_methods(type(value)):
        return False
    if isinstance(value, tuple):
        return all(map(_needs_no_guard, value))
    if isinstance(value, type) and (
        issubclass(value, Enum | tuple) or dataclasses.is_dataclass(value)
    ):
        return has_no_methods(value)
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    is_code = isinstance(value, ModuleType) or callable(value)
    is_pure = str(module).partition(".")[0] in _PURE_PACKAGES and "random" not in str(module)
    return isinstance(value, _VALUES) or (is_code and is_pure)


def has_no_methods(kind: type) -> bool:
    """Return whether the user wrote no methods or properties for a class or its bases.

    Special methods such as `__init__` are ignored, except for `__call__` and `__getitem__`.
    """
    for base in filter(outside_values.is_users, kind.__mro__):
        for name, member in vars(base).items():
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            is_special = name.startswith("__") and name not in ("__call__", "__getitem__")
            file = getattr(getattr(function, "__code__", None), "co_filename", None)
            if file and not (is_special or variables.is_library_file(file)):
                return False
    return True


def _contents(record: Any) -> list[Any]:
    if type(record) is dict:
        return [*record, *record.values()]
    return list(record) if type(record) is list else list(parts.attributes_of(record).values())
