"""The module that a traced step function gets as `np`, whose `zeros` and the like are traced.

Every name that `_REPLACEMENTS` lacks is numpy's own, and numpy itself is not changed.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from lifescope.engine.models.compiled.tracing import array_functions
from lifescope.engine.models.compiled.tracing.dispatch import REFUSALS, are_small, as_value
from lifescope.engine.models.compiled.tracing.operations import Operand
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS, StorageView
from lifescope.engine.models.compiled.tracing.trace import Trace

running_trace: ContextVar[Trace | None] = ContextVar("running_trace", default=None)


def _tracing(function: Any, builder: Callable[..., Operand | None] | None = None) -> Any:
    """Wrap a numpy function such as `np.zeros`, so that operations on its result can be compiled.

    While the compiler records a step function, the wrapper returns a stand-in for the array.
    `builder(trace, *arguments)` describes how to compute that array later. If there is no builder,
    or it refuses or describes a small array, numpy computes the values at once.
    """

    @wraps(function)
    def traced(*values: Any, **options: Any) -> Any:
        if not (trace := running_trace.get()):
            return function(*values, **options)
        with suppress(*REFUSALS):
            result = builder and builder(trace, *values, **options)
            if result and result.cells.size >= SMALL_CELLS:
                return trace.new_array(result)
        return trace.wrap(function(*values, **options))

    return traced


def _filled_with(value: int) -> Callable[..., Operand]:
    return lambda _, shape, dtype=None: array_functions.full(shape, value, dtype or float)


def _is_list_of_traced(given: Any) -> bool:
    is_list = type(given) in (list, tuple) and not are_small(given)
    return is_list and all(isinstance(one, StorageView) for one in given)


def _array(trace: Trace, given: Any, dtype: Any = None) -> Operand | None:
    """Compile `np.array` of one traced array, or of a list of them."""
    if isinstance(given, StorageView):
        result = given.operand()
    elif _is_list_of_traced(given):
        result = array_functions.stack(as_value(trace, given))
    else:
        return None
    return array_functions.astype(result, dtype or result.dtype)


def _keeping_traced(function: Any) -> Any:
    """Return a version of `asarray` or the like that returns a traced array as it is."""
    otherwise = _tracing(function)

    def as_array(given: Any, dtype: Any = None, *more: Any, **options: Any) -> Any:
        is_kept = isinstance(given, StorageView) and (dtype is None or given.dtype == dtype)
        return (
            given
            if is_kept and not (more or options)
            else otherwise(given, dtype, *more, **options)
        )

    return as_array


def _stacking_lists(function: Any) -> Any:
    """Wrap a reduction such as `np.sum`, so that a call like `np.sum([a, b], 0)` can be compiled.

    If the list holds the compiler's stand-ins for arrays, the wrapper first applies `np.stack`.
    """

    def reduction(a: Any, *values: Any, **options: Any) -> Any:
        return function(np.stack(a) if _is_list_of_traced(a) else a, *values, **options)

    return reduction


def _traced_through(function: Any) -> Any:
    """Return a copy of a numpy function that is written in Python, so that its body is traced."""
    plain = function.__wrapped__
    namespace = plain.__globals__ | {"np": module, "asanyarray": _keeping_traced(np.asanyarray)}
    copy = FunctionType(plain.__code__, namespace, None, plain.__defaults__)
    copy.__kwdefaults__ = plain.__kwdefaults__
    return copy


module = ModuleType("numpy")
_REPLACEMENTS = {
    "zeros": _tracing(np.zeros, _filled_with(0)),
    "empty": _tracing(np.empty, _filled_with(0)),
    "ones": _tracing(np.ones, _filled_with(1)),
    "full": _tracing(np.full, lambda _, *values, **named: array_functions.full(*values, **named)),
    "array": _tracing(np.array, _array),
    "arange": _tracing(np.arange),
    **{name: _keeping_traced(getattr(np, name)) for name in ("asarray", "asanyarray")},
    **{name: _stacking_lists(getattr(np, name)) for name in ("sum", "mean", "any", "all")},
    **{
        name: _traced_through(getattr(np, name))
        for name in ("diff", "gradient", "flipud", "fliplr")
    },
}
vars(module).update(vars(np) | _REPLACEMENTS)

SUBSTITUTES = {id(np): module} | {id(getattr(np, name)): one for name, one in _REPLACEMENTS.items()}
"""Maps `id(np)`, `id(np.zeros)` and so on to the compiler's versions of those objects.

A step function is given these versions while its array operations are recorded for compiling.
"""
