"""Makes a private copy of a step function, in which the arrays that it uses are traced.

numpy passes ufuncs and most of its functions to a traced array's `__array_ufunc__` and
`__array_function__`. It has no such hook for an index, or for assignment into a plain array:

    table[cells]                 `table` is a global
    new = np.zeros(shape)
    new[1:-1] = cells[:-2]       `new` is a plain array

So the copy has globals and a closure of its own. In them each array is traced, `np` is the module
in `numpy_module.py`, and the user's other functions are such copies too. The user's own functions
and globals are never changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.models.compiled.tracing import numpy_module
from lifescope.engine.models.compiled.tracing.dispatch import in_numpy
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.system import variables

_LONGEST_TUPLE = 64  # The arrays in a longer tuple are not traced.
# Python records past warnings in a function's globals. Copies share this record, or they would
# repeat each warning in every generation.
_WARNINGS_GIVEN: dict[Any, Any] = {}


@contextmanager
def traced_copy(function: Any, trace: Trace, stand_ins: Mapping[int, Any]) -> Iterator[Any]:
    """Yield a copy of a step function whose array operations the compiler can record in `trace`.

    The copy has its own globals and closure, with stand-ins for the arrays and functions in them.
    If that would change the result of a test such as `rule is life`, yield the original instead.
    `stand_ins` has the stand-in for each array and container in the model's state, by its id.
    """
    copier = _Copier(trace, stand_ins, variables.plain_function_of(function))
    copy = copier.copy(function)
    token = numpy_module.running_trace.set(trace)
    try:
        yield function if copier.changes_a_comparison else copy
    finally:
        numpy_module.running_trace.reset(token)


class _Copier:
    """Copies a step function for the compiler, along with the values that it refers to.

    In the copy, each array is replaced by a stand-in that records the operations done on it. Each
    value is copied once, and is remembered so that a later change to it can be detected.
    """

    def __init__(self, trace: Trace, stand_ins: Mapping[int, Any], step: object) -> None:
        self._trace, self._guards = trace, trace.guards
        self._own_globals = getattr(step, "__globals__", None)
        self._stand_ins, self._copies = stand_ins, dict(numpy_module.SUBSTITUTES)
        self._namespaces: dict[int, dict[str, Any]] = {}
        self.changes_a_comparison = False
        """Whether the compiler's copy of a step function would get a comparison wrong.

        The compiler also copies the functions and arrays that the step uses. So a test such as
        `rule is life` may compare the user's function `life` with its copy, and be false.
        """

    def copy(self, value: Any) -> Any:
        """Return what the compiler's copy of a step function should use in place of `value`.

        An array gets a stand-in that records operations, and a user's function gets a copy. Most
        other values are returned unchanged.
        """
        kind = type(value)
        if id(value) in self._stand_ins:
            # Once a step replaces that part of the state, the variable will refer to the old part.
            self._guards.are_complete = False
            return self._stand_ins[id(value)]
        if id(value) in self._copies:
            return self._copies[id(value)]
        if kind is np.ndarray:
            return self._copies.setdefault(id(value), self._trace.wrap(value, is_fixed=True))
        if kind is tuple and len(value) <= _LONGEST_TUPLE:
            return tuple(map(self.copy, value))
        if kind is MethodType:
            if not any(value.__self__ is one for one in self._stand_ins.values()):
                self._guards.guard_contents(value.__self__)
            return MethodType(self.copy(value.__func__), value.__self__)
        if kind is partial:
            named = self._copy_all(value.keywords)
            return partial(self.copy(value.func), *self.copy(value.args), **named)
        if kind is FunctionType and self._is_users(value) and not _uses_of(value.__code__).assigns:
            return self._copy_function(value)
        self._guards.guard_contents(value)
        if kind.__module__.startswith("numba.") and hasattr(value, "py_func"):
            name = value.py_func.__name__
            return lambda *values, **named: in_numpy(self._trace, name, value, values, named, True)
        return value

    def _is_users(self, function: FunctionType) -> bool:
        is_installed = variables.is_library_file(function.__code__.co_filename)
        is_ours = str(function.__module__).startswith("lifescope.")
        return not is_ours and (not is_installed or function.__globals__ is self._own_globals)

    def _copy_all(self, values: Mapping[str, Any] | None) -> dict[str, Any]:
        return {name: self.copy(value) for name, value in (values or {}).items()}

    def _copy_function(self, function: FunctionType) -> FunctionType:
        original, code, uses = function.__globals__, function.__code__, _uses_of(function.__code__)
        if id(original) not in self._namespaces:
            self._namespaces[id(original)] = {"__warningregistry__": _WARNINGS_GIVEN, **original}
        namespace, closure = self._namespaces[id(original)], function.__closure__ or ()
        cells = tuple(CellType() for _ in closure)
        copy = FunctionType(code, namespace, function.__name__, None, cells)
        self._copies[id(function)] = copy  # A function may refer to itself.
        copy.__dict__ = function.__dict__
        copy.__defaults__ = self.copy(function.__defaults__)
        copy.__kwdefaults__ = self._copy_all(function.__kwdefaults__)

        def copy_variable(name: str, value: Any) -> Any:
            replacement = self.copy(value)
            is_compared = name in (uses.compared if callable(value) else uses.tested_with_is)
            if is_compared and replacement is not value and id(value) not in self._stand_ins:
                self.changes_a_comparison, self._guards.are_complete = True, False
            return replacement

        for name in uses.globals & original.keys():
            namespace[name] = copy_variable(name, original[name])
        self._guards.add(lambda: [original.get(name) for name in uses.globals])
        for name, cell, own in zip(code.co_freevars, closure, cells, strict=True):
            with suppress(ValueError):  # A variable may have no value yet.
                own.cell_contents = copy_variable(name, cell.cell_contents)
                self._guards.add(lambda cell=cell: [cell.cell_contents])  # type: ignore[misc]
        if uses.may_vary or function.__dict__.keys() - {"__wrapped__"}:
            self._guards.are_complete = False
        return copy


class _Uses(NamedTuple):
    """What a function's bytecode does with its globals and nonlocals."""

    globals: set[str]
    assigns: bool
    """Whether a user's function assigns to a global or nonlocal.

    A copy of the function, which has its own globals and closure, would not share the new value.
    """
    tested_with_is: set[object]
    """The names that a user's function tests with `is`, such as `a` and `b` in `a is b`."""
    compared: set[object]
    """The names that a user's function tests with `is`, `in` or a comparison."""
    may_vary: bool
    """Whether a user's function imports a module, or uses the name `open` or `random`."""


@lru_cache(maxsize=1024)
def _uses_of(code: CodeType) -> _Uses:
    steps = [(one.opname, one.argval) for one in variables.instructions_in(code)]

    def names_before(*actions: str) -> set[object]:
        """Return the identifiers that a user's function uses just before certain opcodes.

        `actions` names the opcodes. For example, "IS_OP" finds `a` and `b` in `a is b`. The search
        covers the three bytecode instructions before each such opcode.
        """
        ends = (at for at, step in enumerate(steps) if step[0] in actions and steps[at - 1][1])
        return {name for at in ends for _, name in steps[max(at - 3, 0) : at] if type(name) is str}

    return _Uses(
        {name for action, name in steps if action == "LOAD_GLOBAL"},
        any(
            action == "STORE_GLOBAL" or (action == "STORE_DEREF" and name in code.co_freevars)
            for action, name in steps
        ),
        names_before("IS_OP"),
        names_before("IS_OP", "CONTAINS_OP", "COMPARE_OP"),
        any(
            action == "IMPORT_NAME" or (type(name) is str and name in ("random", "open"))
            for action, name in steps
        ),
    )
