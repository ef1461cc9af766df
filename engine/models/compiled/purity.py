"""Refuses a step function that is not pure, and names the line of code that shows it.

A compiled step is sometimes called twice for one generation, and its array operations run after
the lines that record them. Both are safe only for a pure step. There are three checks:

    the code      `check_code` finds a step that assigns to a global, or uses an iterator
    the outside   `watching` notices a change to a list, array or generator outside the state
    the result    `check_results` compares a compiled generation with numpy's

No check can catch every impurity, such as one that shows only in a late generation.
"""

import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from numbers import Number
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.models import outside_values, parts
from lifescope.engine.models.calls import Step
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.user_code import ImpurityError, impurity
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.system import variables
from lifescope.engine.system.errors import quoted
from lifescope.engine.system.variables import Line

# Data outside the state may be huge, so only some of its objects and cells are checked for changes.
_MOST_PARTS, _SAMPLED_CELLS = 2000, 1 << 16
_ROUNDING_ERRORS = 64  # Floats match if within this many epsilons, relative to the largest value.
_DRAW_FROM_RNG = "give step the argument rng, and draw from that"
_LIKELY_CAUSES = {
    ("default_rng", "RandomState", "SystemRandom", "urandom", "random"): (
        "it draws from a generator other than rng",
        _DRAW_FROM_RNG,
    ),
    ("time", "time_ns", "perf_counter", "perf_counter_ns", "monotonic", "now"): (
        "it reads the clock",
        "give step the argument generation, and take the time from that",
    ),
    ("empty", "empty_like"): ("it returns cells that it never set", "start from np.zeros"),
    ("type", "__class__", "id"): (
        "it tests the exact type or identity of an array",
        "use isinstance",
    ),
}
"""For certain names in a step function's code, why its compiled results may differ from numpy's.

Each entry also gives a remedy.
"""


def check_code(step: Step, state: Any) -> None:
    """Raise `ImpurityError` if a step function's code keeps anything outside its model's state.

    It does so if it assigns to a global or nonlocal variable, or if such a variable that it uses is
    an iterator. The function is inspected, not called.
    """
    function = step.function_for(state)
    for variable in variables.variables_of(function):
        place, name = variable.line, quoted(variable.name)
        if variable.is_assigned:
            cause = f"{place}: step assigns to {name}, which is outside the state"
            raise impurity(cause, "keep it in the state, count with the argument generation")
        if isinstance(variable.value, Iterator):
            cause = f"{place}: step uses {name}, an iterator or file outside the state"
            raise impurity(cause, "count with the argument generation, record with measures=")


class _Watched(NamedTuple):
    """A value outside a model's state, and the name and line where a step function uses it."""

    name: str
    line: Line
    value: Any
    parts: list[Any]


class OutsideValues:
    """The values that a step function can reach outside its model's state, with their checksums.

    The checksums are taken before a call, to show whether that call changes any of the values.
    """

    def __init__(self, function: Any, state: Any) -> None:
        in_state = list(parts.parts_of([state]))
        state_ids = set(map(id, in_state))
        self._watched: list[_Watched] = []
        for name, line, value in _reachable(function, set(map(type, in_state))):
            if id(value) not in state_ids:
                held = vars(value) if type(value) is FunctionType else value
                found = list(islice(parts.parts_of([(held,)]), _MOST_PARTS))
                self._watched.append(_Watched(name, line, value, found))
        self.arrays = [
            (one, part) for one in self._watched for part in one.parts if type(part) is np.ndarray
        ]
        """A pair `(holder, array)` for each array that a step function can reach outside its state.

        The holder is the named value, such as a global, through which the array is reached.
        """
        self.array_ids = {id(parts.memory_owner(array)) for _, array in self.arrays}
        self._holders = {
            id(part): one for one in self._watched for part in one.parts if part is not one.value
        }
        """Maps an object's id to the variable through which a step function can reach that object.

        If the function uses a global `config = {"mask": array}`, then `id(array)` maps to a record
        of `config`. Only objects nested inside a variable's value are listed.
        """
        state_arrays = list(filter(parts.is_array, in_state))
        self._state_ids = state_ids | {
            id(array)
            for _, array in self.arrays
            if any(parts.overlap(array, one) for one in state_arrays)
        }
        """The ids of the objects in a model's state, and of outside views of the state's arrays.

        An example of such a view is a global `top = state[0]` that the step function uses.
        """
        self._before = [self._checksums(one) for one in self._watched]

    def _checksums(self, watched: _Watched) -> list[object]:
        if isinstance(watched.value, type | ModuleType):
            held = vars(watched.value).values()
            return [repr([one for one in held if isinstance(one, Number)])]
        return [self._checksum(part, watched) for part in watched.parts]

    def _checksum(self, part: Any, watched: _Watched) -> object:
        if id(part) in self._state_ids:
            # A step may change the state through an object that holds it, but not through a view.
            return parts.checksum(part) if part is watched.value else None
        if type(part) is np.ndarray:
            part = part.flat[:: part.size // _SAMPLED_CELLS | 1]
        length = len(part) if isinstance(part, list | dict | set) else 0
        return parts.checksum(part), length

    def check_state_is_not_held(self, state: Any) -> None:
        """Raise `CannotTrace` if a step function can reach its state indirectly, as in `self.a`.

        It would find the real arrays there, without the changes that tracing has recorded.
        """
        for part in parts.parts_of([state]) if self._holders else ():
            arrays = self.arrays if type(part) is np.ndarray else ()
            same = (array for _, array in arrays if parts.overlap(part, array))
            for holder in filter(None, map(self._holders.get, map(id, [part, *same]))):
                if not isinstance(part, tuple):
                    name = quoted(holder.name)
                    raise CannotTrace(f"{name} holds the state too, and should hold a copy")

    def check_unchanged(self) -> None:
        """Raise `ImpurityError` if the step function has changed a value outside its state.

        The values are compared with checksums taken when this object was made.
        """
        for watched, before in zip(self._watched, self._before, strict=True):
            pairs = zip(watched.parts, before, self._checksums(watched), strict=True)
            changed = [part for part, old, new in pairs if old != new]
            place, name = watched.line, quoted(watched.name)
            if any(map(parts.is_random_generator, changed)):
                raise impurity(f"{place}: step draws from {name}", _DRAW_FROM_RNG)
            if changed and id(watched.value) in self._state_ids:
                raise _alias_error(watched)
            if changed:
                cause = f"{place}: step changes {name}, which is outside the state"
                raise impurity(
                    cause, "keep it in the state, make it once before the run, use measures="
                )

    def check_no_view_of(self, array: Any, new_values: Any) -> None:
        """Raise `ImpurityError` if updating a model's state would also change an array outside it.

        `array` is in the state, and is about to be given `new_values`. A global `top = array[0]`
        that the step function uses would change too, because it shares that memory.
        """
        for watched, other in self.arrays:
            if parts.overlap(array, other) and not np.array_equal(array, new_values):
                raise _alias_error(watched)


@contextmanager
def watching(function: Any, state: Any) -> Iterator[OutsideValues]:
    """Raise `ImpurityError` if a step function changes anything outside its model's state.

    The caller calls the function inside the `with` block.
    """
    outside = OutsideValues(function, state)
    try:
        yield outside
    finally:
        outside.check_unchanged()


@contextmanager
def undone_if_refused(state: Any) -> Iterator[None]:
    """Put a model's state back as it was if an `ImpurityError` leaves the `with` block."""
    snapshot = None
    with suppress(Exception):  # A state that holds a lock or the like cannot be copied.
        snapshot = SavedState.take(state)
    try:
        yield
    except ImpurityError:
        if snapshot:
            snapshot.restore()
        raise


def _alias_error(watched: _Watched) -> Exception:
    cause = f"{watched.line}: {quoted(watched.name)} shares memory with a state that step changes"
    return impurity(cause, "make any view of the state inside step, from its argument")


def _reachable(function: Any, classes: set[type]) -> Iterator[tuple[str, Line, Any]]:
    """Yield `(name, line, value)` for each mutable value, such as a global, that a function uses.

    `line` is the line of the user's code that an error about the value should cite.
    """
    first_line = variables.first_line_of(function)
    named = [
        (name, variable.line if variable else first_line, value)
        for name, value, variable in outside_values.named_values(function, classes)
    ]
    named.append(("self", first_line, variables.owner_of(function)))
    named += (
        ("a default argument", first_line, one) for one in variables.bound_arguments(function)
    )
    # Other threads may draw from the global generators, so those generators are watched only if
    # the step's code has the name `random`.
    if line := variables.line_with_name(function, ["random"]):
        named += ("np.random", line, np.random.random), ("random", line, random.random)
    for name, line, value in named:
        # A bound method, as from `from random import random`, is watched through its object.
        owner = getattr(value, "__self__", None) if inspect.isroutine(value) else None
        value = value if owner is None else owner
        if (
            outside_values.is_data(value)
            or type(value) in (np.ndarray, FunctionType)
            or outside_values.is_users(value)
        ):
            yield name, line, value


def check_results(function: Any, compiled: Sequence[Any], plain: Sequence[Any]) -> None:
    """Raise `ImpurityError` unless a step function gave the same results compiled as in numpy."""
    if len(compiled) == len(plain) and all(map(_are_alike, compiled, plain)):
        return
    problem = "step gave another result when it was compiled"
    for names, (cause, way_out) in _LIKELY_CAUSES.items():
        if line := variables.line_with_name(function, names):
            raise impurity(f"{line}: {problem}, probably because {cause}", way_out)
    raise impurity(
        f"{variables.first_line_of(function)}: {problem}, so it depends on more than its arguments",
        "keep all that it changes in the state",
    )


def _are_alike(compiled: Any, plain: Any) -> bool:
    if type(compiled) is not type(plain):
        return False
    if not isinstance(plain, np.ndarray | np.generic | float | complex):
        return bool(compiled == plain) or callable(plain)
    compiled, plain = np.asarray(compiled), np.asarray(plain)
    if (compiled.shape, compiled.dtype) != (plain.shape, plain.dtype):
        return False
    is_equal = np.array_equal(compiled, plain)
    if is_equal or plain.dtype.kind not in "fc":
        return is_equal
    # numpy's own `exp` may round differently for an array that is not contiguous.
    share = _ROUNDING_ERRORS * np.finfo(plain.dtype).eps
    largest = np.abs(plain[np.isfinite(plain)]).max(initial=0)
    return bool(np.allclose(compiled, plain, rtol=0, atol=share * largest, equal_nan=True))
