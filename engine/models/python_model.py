"""Runs a user's own Python step function on any state, as a `Model`."""

import inspect
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import product
from operator import itemgetter
from typing import Any

from numpy.typing import NDArray

from lifescope.engine.models import parts
from lifescope.engine.models.aliases import StateAliases
from lifescope.engine.models.checks import FirstStepChecks
from lifescope.engine.models.field import Field, check_shape
from lifescope.engine.models.model import Model, ModelSnapshot
from lifescope.engine.models.parameters import items_by_name, parse_parameters
from lifescope.engine.models.snapshot import SavedState, with_views_kept
from lifescope.engine.models.view import Index, View
from lifescope.engine.system.errors import FileError, OptionError, describe_value, printable, quoted
from lifescope.engine.system.memory import Budget

Function = Callable[..., Any]

_PICKLE_VERSION = 1


class PythonModel(Model):
    """The internals of a `Simulation`. `Model` documents the members that the viewer uses."""

    length = None

    def __init__(
        self,
        state: Any,
        step: Function,
        view: object,
        parameters: Mapping[str, Sequence[float]] | None,
        measures: Mapping[str, Function] | None,
        name: str | None,
        budget: Budget,
    ) -> None:
        self._step = _function(step, "step")
        self.parameters = parse_parameters(parameters)
        self.values = {key: parameter.start for key, parameter in self.parameters.items()}
        _check_accepts_parameters(step, self.values)
        self.measures = {
            key: _function(measure, f"the measure {quoted(key)}")
            for key, measure in items_by_name(measures, "measures", '{"mean": np.mean}')
        }
        self.measure_names = tuple(self.measures)
        own_name = getattr(step, "__name__", "")
        if not isinstance(name, str | None):
            raise OptionError(f"the name must be text, not {describe_value(name)}")
        self.name = name or (own_name if own_name.isidentifier() else "simulation")
        self.budget = budget
        self._aliases = StateAliases(step, state)
        self.view = View(view, state, self._aliases.roots)
        self._checks = FirstStepChecks(self, self._aliases)
        self._state = self._given_state = state
        self.generation = 0
        self.returned_nothing = False
        """Whether the user's step function returned None the last time that it was called."""
        self._has_stepped = False
        self._parameter_log = [(0, dict(self.values))]
        """Each generation at which the model's parameters changed, with their new values."""
        self.first: SavedState | None = None
        self.snapshot_error = ""
        try:
            self.first = self._aliases.first_snapshot(state)
        except MemoryError:
            raise
        except Exception as error:  # Locks, open files and the like raise many kinds.
            self.snapshot_error = (
                f"the state cannot be copied ({error}), so the simulation cannot "
                "be rewound or reset"
            )

    @property
    def state(self) -> Any:
        return self._state

    @state.setter
    def state(self, state: Any) -> None:
        self._aliases.replace(self._state, state)
        self._state = state

    @property
    def is_own_view(self) -> bool:
        return self.view.given is None

    def shares_state_with(self, other: Model) -> bool:
        """Return whether stepping this model may change the state of the model `other`.

        If the models share only some arrays, such as a map of heights, those are assumed read-only.
        """
        if not isinstance(other, PythonModel):
            return False
        ours, theirs = ((one._given_state, one._state) for one in (self, other))
        return any(parts.share_mutable_state(*pair) for pair in product(ours, theirs))

    def step(self) -> None:
        """Call the user's step function once, and log the model's settings for `repeat_step`."""
        values, log = dict(self.values), self._parameter_log
        while log and log[-1][0] >= self.generation:
            log.pop()
        if not log or log[-1][1] != values:
            log.append((self.generation, values))
        self._step_with(values)

    def repeat_step(self) -> None:
        """Redo a step that the model has taken before, with the parameter values of that time."""
        log = self._parameter_log
        self._step_with(log[bisect_right(log, self.generation, key=itemgetter(0)) - 1][1])

    def _step_with(self, values: dict[str, float]) -> None:
        with self._checks.around_step(values) if self._checks.is_watching else nullcontext():
            state = self._state
            if not self.generation:
                self._aliases.before_first_step(state)
            returned = self._step(state, **values)
            if returned is not None and self.is_own_view and hasattr(state, "shape"):
                _check_same_shape(returned, state)
            self._state = self._aliases.state_after_step(state, returned)
            self.returned_nothing = returned is None
            self.generation += 1
        if self.first and not self._has_stepped:
            self._has_stepped = True
            self.first.release_unused_arrays(self._aliases.roots(self._state))

    def fields(self) -> list[Field]:
        return self.view.fields(self._state)

    def measure(self) -> list[float]:
        return [_number(measure(self.state), name) for name, measure in self.measures.items()]

    def can_paint(self, layer: int, field: Field) -> bool:
        return self.view.can_paint(self._state, layer, field)

    def paint(self, layer: int, cells: Index, values: Any) -> NDArray[Any]:
        return self.view.paint(self._state, layer, cells, values)

    def checksum(self) -> frozenset[int]:
        return parts.checksums([self._state])

    def snapshot(self) -> SavedState | None:
        """Return a snapshot of the model, or None if it holds something uncopyable, like a lock."""
        with suppress(Exception):
            return self.first and self._aliases.snapshot(self._state, self.first)
        return None

    def restore(self, snapshot: ModelSnapshot, generation: int) -> None:
        assert isinstance(snapshot, SavedState)
        self._state = self._aliases.restore(snapshot)
        self.generation = generation

    def reset(self) -> None:
        if self.first is None:
            raise OptionError(self.snapshot_error)
        self.restore(self.first, 0)

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        """On leaving the `with` block, undo any steps taken, if the model's state can be copied."""
        snapshot, generation, log = None, self.generation, list(self._parameter_log)
        with suppress(Exception):
            snapshot = self._aliases.snapshot(self._state)
        try:
            yield
        finally:
            if snapshot:
                self.restore(snapshot, generation)
                self._parameter_log = log

    def describe(self) -> dict[str, Any]:
        """Return the model as a dict to pickle, which holds no instance of lifescope's classes.

        Its values are plain data, or objects that the user supplied.
        """
        if name := self._aliases.variable_with_state:
            raise OptionError(
                f"step keeps the state in the variable {name}, which a pickle cannot hold",
                "have step take the state as its argument, and return the next state",
            )
        fields = {
            "version": _PICKLE_VERSION,
            "state": self._state,
            "step": self._step,
            "view": self.view.given,
            "parameters": {name: tuple(one) for name, one in self.parameters.items()},
            "values": self.values,
            "parameter_log": self._parameter_log,
            "measures": self.measures,
            "name": self.name,
            "memory": self.budget.limit,
            "generation": self.generation,
            "first": self.first and self.first.describe(),
        }
        described: dict[str, Any] = with_views_kept(fields)
        return described

    @classmethod
    def from_description(cls, fields: dict[str, Any]) -> "PythonModel":
        if fields["version"] > _PICKLE_VERSION:
            raise FileError(
                "this simulation was pickled by a newer version of lifescope; upgrade to open it"
            )
        given = (fields[key] for key in ("state", "step", "view", "parameters", "measures", "name"))
        model = cls(*given, budget=Budget.of(fields["memory"]))  # type: ignore[misc]
        model.values |= fields["values"]
        model.generation, model._parameter_log = fields["generation"], fields["parameter_log"]
        if fields["first"]:
            model.first = SavedState(**fields["first"])
        return model


def _function(given: object, what: str) -> Function:
    if not callable(given):
        raise OptionError(f"{what} must be a function of the state, not {describe_value(given)}")
    return given


def _check_accepts_parameters(step: Function, values: dict[str, float]) -> None:
    try:
        signature = inspect.signature(step, follow_wrapped=False)
    except (TypeError, ValueError):  # Compiled functions may have none.
        return
    try:
        signature.bind(None, **values)
    except TypeError as error:
        call = ", ".join(["state", *(f"{name}=…" for name in values)])
        raise OptionError(printable(f"step cannot be called as step({call}): {error}")) from None


def _check_same_shape(following: Any, state: Any) -> None:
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
