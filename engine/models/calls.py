"""Calls a model's `setup` and `step`, giving each the arguments that its signature asks for.

    def setup(rng, density): ...
    def step(state, generation, rng, wind): ...

`step` gets the state as its first argument, and all other arguments are passed by name. A
parameter goes to each function that names it or takes `**kwargs`. `generation` and `rng` go only
to a function that names them with no default, and only if no parameter has that name. A
decorator may supply either of them itself, and is then left to do so.
"""

import inspect
import traceback
from collections.abc import Callable, Collection
from inspect import Parameter as Argument
from inspect import Signature
from numbers import Number
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.models import parts, random_streams
from lifescope.engine.models.outside_values import GENERATORS
from lifescope.engine.system import variables
from lifescope.engine.system.errors import OptionError, describe_value, quoted

Function = Callable[..., Any]

_SUPPLIED = "generation", "rng"
_POSITIONAL = Argument.POSITIONAL_ONLY, Argument.POSITIONAL_OR_KEYWORD, Argument.VAR_POSITIONAL
_VARIADIC = Argument.VAR_POSITIONAL, Argument.VAR_KEYWORD
_ANY_ARGUMENTS = inspect.signature(lambda *arguments, **named: None)


class Inputs(NamedTuple):
    """The parameter values and the random seed for one call of a model's `setup` or `step`."""

    values: dict[str, Any]
    """The value of each of the model's parameters."""
    seed: int


class _Supplier:
    """A caller of the user's `setup` or `step`, which adds `generation` and `rng` if needed.

    A decorator that takes `**kwargs` may pass these on or supply its own, and no signature shows
    which. So they are withheld from a decorator until a call fails for the lack of them.
    """

    def __init__(self, function: Function, names: list[str]) -> None:
        outer = _signature_of(function, follow_wrapped=False)
        self.names = [name for name in names if outer is None or name in outer.parameters]
        """Which of the arguments `generation` and `rng` are passed to the user's function."""
        self._withheld = [name for name in names if name not in self.names]
        self._was_called = False

    @property
    def may_use_rng(self) -> bool:
        return "rng" in self.names or ("rng" in self._withheld and not self._was_called)

    def call(
        self,
        function: Function,
        arguments: tuple[Any, ...],
        named: dict[str, Any],
        supply: Function,
    ) -> Any:
        """Call `function`, passing `generation` and `rng` too if it needs them.

        `supply(name)` returns the value of either argument. If a decorated function fails for lack
        of one of them, the call is repeated with that argument.
        """
        before = parts.checksums(arguments) if self._withheld and not self._was_called else None
        while True:
            try:
                returned = function(*arguments, **named, **{one: supply(one) for one in self.names})
                self._was_called = True
                return returned
            except TypeError as error:
                if not (missing := _missing_from_call(function, error, self._withheld)):
                    raise
            if before is not None and parts.checksums(arguments) != before:
                raise OptionError(
                    f"the decorator of step changed the state, and did not supply {missing[0]}",
                    f"have its wrapper name the argument {missing[0]}, and pass it on",
                )
            self.names += missing
            self._withheld = [name for name in self._withheld if name not in missing]


def _missing_from_call(decorated: Function, error: TypeError, names: list[str]) -> list[str]:
    """Return the arguments in `names` that a decorator failed to pass to the function it wraps.

    They are read from the message of `error`, which was raised by a call of `decorated`. The list
    is empty if the error came from inside the wrapped function.
    """
    code = getattr(inspect.unwrap(decorated), "__code__", None)
    if any(frame.f_code is code for frame, _ in traceback.walk_tb(error.__traceback__)):
        return []
    if "not enough arguments" in str(error):  # numba does not say which are missing.
        return names
    return [name for name in names if "missing" in str(error) and f"'{name}'" in str(error)]


class Setup:
    """A user's function that makes a model's first state."""

    def __init__(self, function: object, parameters: Collection[str]) -> None:
        if not callable(function):
            raise OptionError(
                "setup must be a function that returns the first state, "
                f"not {describe_value(function)}"
            )
        self.function = function
        arguments = _arguments_of(function)
        self.names = _named(arguments, parameters)
        """The names of the model's parameters that the user's `setup` function takes."""
        self.supplier = _Supplier(function, _supplied(arguments, parameters))
        _check_call(function, "setup", [], [*self.supplier.names, *self.names])

    def __call__(self, inputs: Inputs) -> Any:
        named = {name: inputs.values[name] for name in self.names}

        def supply(name: str) -> Any:
            return random_streams.for_setup(inputs.seed) if name == "rng" else 0

        state = self.supplier.call(self.function, (), named, supply)
        if state is None:
            raise OptionError("setup returned nothing", "have it return the first state")
        return state


class Step:
    """A user's function that advances a model's state by one generation."""

    def __init__(
        self, function: Function, state: Any, parameters: Collection[str], of_setup: Collection[str]
    ) -> None:
        """Work out how to call `function`, which is the user's step function.

        `of_setup` lists those of the model's `parameters` that its `setup` function takes.
        """
        self._function = function
        arguments = _arguments_of(function)
        first = arguments[0] if arguments and arguments[0].kind in _POSITIONAL else None
        self._is_bound = state is not None and variables.owner_of(function) is state
        """Whether the user's `step` is a method of the model's state, and gets it as `self`."""
        if first and _is_required(first) and first.name not in (*_SUPPLIED, *parameters):
            self._is_bound = False
        self._takes_state = bool(first) and not self._is_bound
        is_first_rng = self._takes_state and first and first.name == "rng"
        if is_first_rng and not isinstance(state, GENERATORS):
            raise OptionError(
                'step would get the state as its first argument, "rng"',
                "add an argument for the state before it, as in step(state, rng)",
            )
        # A decorator and the function inside it may both name the state's argument.
        by_name = [
            one for one in arguments if not (first and self._takes_state and one.name == first.name)
        ]
        self.supplier = _Supplier(function, _supplied(by_name, parameters))
        self._only_of_setup = set(of_setup) - set(_named(by_name, parameters))
        self.check_names(parameters)
        self.ignores_state = not self._is_bound and (
            not first or variables.ignores_first_argument(function)
        )
        """Whether the user's `step` has no argument for the model's state, or never reads it."""

    def function_for(self, state: Any) -> Function:
        """Return the user's step function, ready to call on `state`.

        If the function is a method of the model's starting state, it is rebound to `state`.
        """
        if self._is_bound and isinstance(self._function, MethodType):
            return MethodType(self._function.__func__, state)
        return self._function

    def names_among(self, parameters: Collection[str]) -> list[str]:
        """Return those of a model's parameters that `step` is given."""
        return [name for name in parameters if name not in self._only_of_setup]

    def check_names(self, parameters: Collection[str]) -> None:
        """Raise `OptionError` unless `step` can be called in a model with these parameters."""
        names = [*self.supplier.names, *self.names_among(parameters)]
        _check_call(self._function, "step", ["state"] if self._takes_state else [], names)

    def __call__(self, state: Any, generation: int, inputs: Inputs) -> Any:
        """Call the user's `step` once. Return the next state, or None if it worked in place."""
        return self.call(self.function_for(state), state, generation, inputs)

    def call(
        self,
        function: Function,
        state: Any,
        generation: int,
        inputs: Inputs,
        wrap_rng: Callable[[np.random.Generator], Any] = lambda rng: rng,
    ) -> Any:
        """Call `function`, which is the user's `step` or the compiler's copy of it.

        It gets the same arguments as `step`. Return the next state, or None if it worked in place.
        """
        named = inputs.values
        if self._only_of_setup:
            named = {name: named[name] for name in self.names_among(named)}

        def supply(name: str) -> Any:
            if name == "rng":
                return wrap_rng(random_streams.for_step(inputs.seed, generation))
            return generation

        arguments = (state,) if self._takes_state else ()
        returned = self.supplier.call(function, arguments, named, supply)
        return None if returned is None or self._is_statistic(returned, state) else returned

    def _is_statistic(self, returned: Any, state: Any) -> bool:
        """Return whether the user's `step` returned a by-product, such as a count, not a state.

        Such a step is taken to have changed `state` in place.
        """
        if isinstance(returned, type(state)):
            return False
        if self._is_bound:
            return True
        is_numeric = hasattr(type(state), "__array__") or hasattr(type(state), "__float__")
        if is_numeric or all(isinstance(one, tuple) for one in parts.parts_of([state])):
            return False  # A tuple of constants cannot be changed in place.
        name = getattr(self._function, "__name__", "")
        owners = (one for one in type(state).__mro__ if vars(one).get(name) is self._function)
        if owner := next(owners, None):
            return not isinstance(returned, owner)
        return isinstance(returned, Number) or getattr(returned, "shape", None) == ()


def checked_function(given: object, what: str) -> Function:
    """Return `given` if it is callable, or else raise an `OptionError` that names it as `what`."""
    if not callable(given):
        raise OptionError(f"{what} must be a function of the state, not {describe_value(given)}")
    return given


def _signature_of(function: Function, follow_wrapped: bool) -> Signature | None:
    try:
        return inspect.signature(function, follow_wrapped=follow_wrapped)
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return None


def _arguments_of(function: Function) -> list[Argument]:
    """List a function's arguments, looking through any decorator that passes keywords on."""
    outer, inner = (_signature_of(function, follow_wrapped) for follow_wrapped in (False, True))
    if inner is None:
        return [Argument("state", Argument.VAR_POSITIONAL)]
    own = list((outer or _ANY_ARGUMENTS).parameters.values())
    if not (own and own[-1].kind is Argument.VAR_KEYWORD):
        return own
    leading = [one for one in own if one.kind in _POSITIONAL and one.kind not in _VARIADIC]
    keywords = [one for one in own if one.kind is Argument.KEYWORD_ONLY]
    return [*leading, *inner.parameters.values(), *keywords]


def _is_required(argument: Argument) -> bool:
    return argument.default is Argument.empty and argument.kind not in _VARIADIC


def _named(arguments: list[Argument], parameters: Collection[str]) -> list[str]:
    """Return the names of the model's `parameters` that a function with these `arguments` takes.

    A function with `**kwargs` takes them all.
    """
    takes_any = any(one.kind is Argument.VAR_KEYWORD for one in arguments)
    names = {one.name for one in arguments if one.kind not in _VARIADIC}
    return [name for name in parameters if takes_any or name in names]


def _supplied(arguments: list[Argument], parameters: Collection[str]) -> list[str]:
    """Return which of `generation` and `rng` must be passed to a function with these `arguments`.

    Each is passed if the function requires it, and none of the model's `parameters` has its name.
    """
    required = {one.name for one in arguments if _is_required(one)}
    return [name for name in _SUPPLIED if name in required and name not in parameters]


def _check_call(function: Function, what: str, positional: list[str], names: list[str]) -> None:
    signature = _signature_of(function, follow_wrapped=False) or _ANY_ARGUMENTS
    try:
        signature.bind(*positional, **dict.fromkeys(names))
    except TypeError as error:
        call = ", ".join([*positional, *(f"{name}=…" for name in names)])
        first = next(iter(signature.parameters), None)
        raise OptionError(
            f"{what} cannot be called as {what}({call}): {error}",
            f"the state comes first, so add an argument for it before {quoted(first)}"
            if positional and first in names
            else "make its arguments match the names in parameters=",
        ) from None
