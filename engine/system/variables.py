"""Finds the global and nonlocal variables that a user's function uses, by reading its bytecode."""

import dis
import inspect
import sysconfig
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple


class Line(NamedTuple):
    """A line of a user's source code."""

    file: str
    number: int

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}, line {self.number}"


@dataclass(eq=False)
class Variable:
    """A global or nonlocal variable, which can be read and assigned from outside its function."""

    name: str
    holder: dict[str, Any] | CellType
    """The place that keeps a global's or nonlocal's value: a module's dict, or a closure's cell."""
    line: Line
    """The line of the user's code to cite for this global or nonlocal variable.

    It is the first line found that assigns to the variable or, if none does, the first to use it.
    """
    is_assigned: bool = False
    """Whether a user's function assigns to this global or nonlocal, rather than only reading it."""
    is_read: bool = False
    """Whether a user's function reads this global or nonlocal variable.

    Updates such as `x.append(…)` and `x += 1` do not count as reading.
    """

    @property
    def value(self) -> Any:
        """The present value of this global or nonlocal variable, or None if it has none yet."""
        if isinstance(self.holder, dict):
            return self.holder.get(self.name)
        try:
            return self.holder.cell_contents
        except ValueError:
            return None

    @value.setter
    def value(self, value: Any) -> None:
        if isinstance(self.holder, dict):
            self.holder[self.name] = value
        else:
            self.holder.cell_contents = value


def as_method(function: Any) -> Any:
    """Unwrap a `partial`, and turn an instance with a `__call__` into that bound method."""
    while isinstance(function, partial):
        function = function.func
    return function.__call__ if isinstance(type(function).__call__, FunctionType) else function


def plain_function_of(function: Any) -> Any:
    """Return the function behind a `partial`, a method, or an instance with a `__call__`."""
    method = as_method(function)
    return method.__func__ if isinstance(method, MethodType) else method


def first_line_of(function: Any) -> Line:
    """Return the line on which a function is defined, looking through any decorators."""
    code = getattr(inspect.unwrap(plain_function_of(function)), "__code__", None)
    return Line(code.co_filename, code.co_firstlineno) if code else Line("step", 1)


def is_library_file(path: str) -> bool:
    """Return whether a source file belongs to Python itself or to an installed package."""
    return path.startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    return *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen "


def owner_of(function: Any) -> Any:
    """Return the instance that a method is bound to, or None for any other function."""
    method = as_method(function)
    is_bound = isinstance(method, MethodType) and not isinstance(method.__self__, type)
    return method.__self__ if is_bound else None


def bound_arguments(function: Any) -> list[Any]:
    """List the default values of a function's parameters, and the arguments of a `partial`."""
    if isinstance(function, partial):
        return [*function.args, *function.keywords.values(), *bound_arguments(function.func)]
    method = as_method(function)
    by_name = getattr(method, "__kwdefaults__", None) or {}
    return [*(getattr(method, "__defaults__", None) or ()), *by_name.values()]


def ignores_first_argument(function: Any) -> bool:
    """Return whether a function surely never reads the first argument that it is called with."""
    plain = plain_function_of(function)
    if not isinstance(plain, FunctionType):
        return False
    first = next(iter(inspect.signature(function, follow_wrapped=False).parameters), None)
    # Since Python 3.13 one instruction may load two variables, which it names in a tuple.
    return not any(
        "LOAD" in one.opname
        and first in (one.argval if type(one.argval) is tuple else [one.argval])
        for one in instructions_in(plain.__code__)
    )


def variables_of(function: Any) -> list[Variable]:
    """List the variables that a function uses, itself or through functions of the same module.

    A compiled function, such as one of numba's, has none that can be found.
    """
    found: dict[tuple[int, str], Variable] = {}
    for _, uses in _functions_reached_from(function):
        for used in uses:
            variable = found.setdefault((id(used.holder), used.name), used)
            if used.is_assigned and not variable.is_assigned:
                variable.is_assigned, variable.line = True, used.line
            variable.is_read |= used.is_read
    return list(found.values())


def line_with_name(function: Any, names: Collection[str]) -> Line | None:
    """Return a line of source where `function` uses a global or an attribute in `names`, or None.

    The functions that it uses from its own module are searched too. An attribute of a local
    variable, such as `rng.random`, does not count.
    """
    for caller, _ in _functions_reached_from(function):
        for before, instruction in pairwise(instructions_in(caller.__code__)):
            is_of_local = "FAST" in before.opname and "GLOBAL" not in instruction.opname
            if (
                instruction.opcode in dis.hasname
                and instruction.argval in names
                and not is_of_local
            ):
                return _line_of(caller, instruction)
    return None


def _functions_reached_from(function: Any) -> Iterator[tuple[FunctionType, list[Variable]]]:
    """Yield a function and its helpers in the same module, each with the variables it uses."""
    waiting, visited = [plain_function_of(function)], set()
    while waiting:
        caller = waiting.pop()
        if not isinstance(caller, FunctionType) or caller in visited:
            continue
        visited.add(caller)
        uses = list(_used_by(caller))
        yield caller, uses
        for used in uses:
            is_same_module = getattr(used.value, "__globals__", None) is caller.__globals__
            # A decorator from another module holds the user's function in a closure.
            if is_same_module or isinstance(used.holder, CellType):
                waiting.append(used.value)


def _line_of(function: FunctionType, instruction: dis.Instruction) -> Line:
    number = instruction.positions and instruction.positions.lineno
    return Line(function.__code__.co_filename, number or function.__code__.co_firstlineno)


def _used_by(function: FunctionType) -> Iterator[Variable]:
    """Yield a `Variable` for each use of a global or a nonlocal in a function's bytecode."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    instructions = list(instructions_in(function.__code__))
    for at, instruction in enumerate(instructions):
        action, _, scope = instruction.opname.partition("_")
        name = instruction.argval
        if scope == "GLOBAL" or (scope == "DEREF" and name in cells):
            holder = function.__globals__ if scope == "GLOBAL" else cells[name]
            is_read = action == "LOAD" and not _is_only_updated(name, instructions[at + 1 : at + 4])
            yield Variable(
                name, holder, _line_of(function, instruction), action == "STORE", is_read
            )


def _is_only_updated(name: str, following: list[dis.Instruction]) -> bool:
    """Return whether a variable is loaded only for `x.append(…)`, `x[key].append(…)` or `x += 1`.

    `extend` counts as `append` does, and any other operator as `+=` does. `following` has the three
    instructions that come after the load.
    """
    if len(following) < 3:
        return False
    first, second, third = following
    if second.opname == "BINARY_OP" and third.opname.startswith("STORE") and third.argval == name:
        return True
    method = third if second.opname.startswith("BINARY") else first
    return method.opname in ("LOAD_ATTR", "LOAD_METHOD") and method.argval in ("append", "extend")


def instructions_in(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the instructions of some code, and of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions_in(constant)
