"""The public `Simulation`: a state, and the user's function that steps it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

from lifescope.engine.models.python_model import Function, PythonModel
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number


class Simulation:
    """Any model, for `show` and `render`.

    `step(state, **parameters)` returns the next state, or None if it works in place.
    `view(state)` gives a 2-D array or an RGB one; by default the state is that array, or a GridKit
    grid. Each of the `parameters` is `(low, high, start)`, and gets a slider. Each of the
    `measures` gives a number from the state, and gets a plotted line. The window keeps snapshots in
    up to a quarter of `memory`.
    """

    __slots__ = "__weakref__", "_model"
    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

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
        self._model = PythonModel(state, step, view, parameters, measures, name, Budget.of(memory))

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

    def __getstate__(self) -> dict[str, Any]:
        return self._model.describe()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._model = PythonModel.from_description(fields)

    def __copy__(self) -> Self:
        """Copy the state too, because two simulations cannot share one."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<Simulation {self._model.name!r}, generation {self.generation:,}>"


def model_of(simulation: Simulation) -> PythonModel:
    return simulation._model
