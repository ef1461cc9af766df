"""A state and the user's function that steps it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np

from lifescope.engine.errors import OptionError, describe_value, printable, quoted
from lifescope.engine.simulation.aliases import alias_in
from lifescope.engine.simulation.copies import Copy, Home
from lifescope.engine.simulation.field import Field, check_shape
from lifescope.engine.simulation.parameters import named, parameters_of
from lifescope.engine.space.georeference import Place
from lifescope.engine.support import notices
from lifescope.engine.support.memory import Budget
from lifescope.engine.support.numbers import whole_number

Function = Callable[..., Any]


class Simulation:
    """Any model, for `show` and `render`.

    `step(state, **parameters)` returns the next state, or None if it works in place.
    `view(state)` gives a 2-D array or an RGB one; by default the state is that array, or a GridKit
    grid. Each of the `parameters` is `(low, high, start)`, and gets a slider. Each of the
    `measures` gives a number from the state, and gets a plotted line. The window keeps snapshots in
    up to a quarter of `memory`.
    """

    __slots__ = "__weakref__", "_model"

    def __init__(
        self,
        state: Any,
        step: Function,
        view: Function | None = None,
        parameters: Mapping[str, Sequence[float]] | None = None,
        measures: Mapping[str, Function] | None = None,
        *,
        name: str | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._model = Model(state, step, view, parameters, measures, name, Budget.of(memory))

    @property
    def state(self) -> Any:
        """Not a copy. At first it is the very object that was given."""
        return self._model.state

    @state.setter
    def state(self, state: Any) -> None:
        self._model.state = state

    @property
    def generation(self) -> int:
        return self._model.generation

    @property
    def parameters(self) -> dict[str, float]:
        """Their present values, which can be changed here as well as by the sliders."""
        return self._model.values

    def step(self, generations: int = 1) -> Self:
        for _ in range(whole_number(generations, "the number of generations", least=0)):
            self._model.step()
        return self

    def reset(self) -> Self:
        """To the first state, even if `step` works in place. The parameters stay as they are."""
        self._model.reset()
        return self

    def __repr__(self) -> str:
        return f"<Simulation {self._model.name!r}, generation {self.generation:,}>"


def model_of(simulation: Simulation) -> "Model":
    return simulation._model


class Model:
    """The inside of a `Simulation`, with what the viewer needs. For one thread at a time, except
    that any may set the parameters' `values`."""

    length: int | None = None
    """The number of frames, if it is a recording."""

    def __init__(
        self,
        state: Any,
        step: Function,
        view: Function | None,
        parameters: Mapping[str, Sequence[float]] | None,
        measures: Mapping[str, Function] | None,
        name: str | None,
        budget: Budget,
    ) -> None:
        self._step = _function(step, "step")
        self._view = None if view is None else _function(view, "view")
        self.parameters = parameters_of(parameters)
        self.values = {key: parameter.start for key, parameter in self.parameters.items()}
        _check_takes(step, self.values)
        self.measures = {
            key: _function(measure, f"the measure {quoted(key)}")
            for key, measure in named(measures, "measures", '{"mean": np.mean}')
        }
        own_name = getattr(step, "__name__", "")
        if not isinstance(name, str | None):
            raise OptionError(f"the name must be text, not {describe_value(name)}")
        self.name = name or (own_name if own_name.isidentifier() else "simulation")
        self.budget = budget
        self._alias = alias_in(step, state)
        self._state = self._own = state
        self.generation = 0
        self._place: Place | None = None
        self.first: Copy | None = None
        self.cannot_copy = ""
        """Why there is no `first`. Such a state can run, but not go back."""
        try:
            self.first = Copy(state)
        except MemoryError:
            raise
        except Exception as error:  # Locks, open files and the like raise many kinds.
            self.cannot_copy = f"the state cannot be copied ({error}), so there is no going back"

    @property
    def state(self) -> Any:
        return self._alias.get() if self._alias else self._state

    @state.setter
    def state(self, state: Any) -> None:
        self._state = state
        if self._alias:
            self._alias.set(state)

    @property
    def is_own_view(self) -> bool:
        return self._view is None

    def shares_state_with(self, other: "Model") -> bool:
        return self._own is other._own and not self.length and hasattr(self._own, "shape")

    def step(self) -> None:
        state = self.state
        following = self._step(state, **self.values)
        if following is not None:
            if self.is_own_view and hasattr(state, "shape"):
                _check_is_like(following, state)
            self.state = following
        elif not self.generation and self._is_untouched():
            notices.tell("the step returned nothing and changed nothing; does it lack a return?")
        self.generation += 1

    def _is_untouched(self) -> bool:
        """A blank array does not count, as it may be waiting to be painted on."""
        state = self.state
        is_plain = self.is_own_view and type(state) is np.ndarray and state.dtype.kind in "biuf"
        return bool(is_plain and self.first and self.first.is_equal_to(state) and state.any())

    def field(self) -> Field:
        field = Field.of(self._view(self.state) if self._view else self.state, self._place)
        self._place = field.place
        return field

    def measure(self) -> list[float]:
        return [_number(measure(self.state), name) for name, measure in self.measures.items()]

    def copy(self) -> Copy | None:
        """None if the state cannot be copied, as it may have come to hold a lock or a gradient."""
        return self.first and _copy_of(self.state, self.first.homes)

    def restore(self, copy: Copy, generation: int) -> None:
        """What `step` has made and returned is left alone, as the user may have kept it."""
        self.state = copy.into(self.state, self.state is self._own)
        self.generation = generation

    def reset(self) -> None:
        if self.first is None:
            raise OptionError(self.cannot_copy)
        self.restore(self.first, 0)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Undoes whatever steps are taken meanwhile, if the state can be copied."""
        state, generation = self.state, self.generation
        if (copy := _copy_of(state)) is None:
            yield
            return
        try:
            yield
        finally:
            self.state, self.generation = copy.into(state, is_own=True), generation


def _copy_of(state: Any, homes: Sequence[Home] | None = None) -> Copy | None:
    with suppress(Exception):
        return Copy(state, homes)
    return None


def _function(given: object, what: str) -> Function:
    if not callable(given):
        raise OptionError(f"{what} must be a function of the state, not {describe_value(given)}")
    return given


def _check_takes(step: Function, values: dict[str, float]) -> None:
    try:
        signature = inspect.signature(step, follow_wrapped=False)
    except (TypeError, ValueError):  # Compiled functions may have none.
        return
    try:
        signature.bind(None, **values)
    except TypeError as error:
        call = ", ".join(["state", *(f"{name}=…" for name in values)])
        raise OptionError(printable(f"step cannot be called as step({call}): {error}")) from None


def _check_is_like(following: Any, state: Any) -> None:
    if not hasattr(following, "shape"):
        raise OptionError(
            f"step returned {describe_value(following)}; "
            "return the next array, or None after changing this one in place"
        )
    # A hexagonal grid's shape is a word, which is the same too.
    check_shape(*(tuple(one.shape) for one in (following, state)))


def _number(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise OptionError(
            f"the measure {quoted(name)} gave {describe_value(value)}; it must give one number"
        ) from None
