"""The public `Simulation`: a state, and the user's function that steps it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

from lifescope.engine.models.layer import Layer
from lifescope.engine.models.python_model import Function, PythonModel
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number

Stack = Layer | Sequence[Layer]


class Simulation:
    """A model of your own: any state, with a function that steps it.

    Give it to `show` or `render`, or step it from a script.

    Parameters
    ----------
    state : object
        The first state: an array, a dict of arrays, or any other object. It is not copied.
    step : callable
        ``step(state, **parameters)`` returns the next state, or None if it works in place.
    view : callable, Layer, list or dict, optional
        ``view(state)`` returns the 2-D or RGB array to draw. A list of `Layer` objects is a stack,
        with the first at the bottom, and a dict has a titled panel for each layer or stack. By
        default the state is itself the array, or a GridKit grid.
    parameters : dict, optional
        ``{name: (low, high, start)}``. Each is passed to `step` by name, and gets a slider. Three
        integers make a parameter that stays whole.
    measures : dict, optional
        ``{name: function}``. Each function returns one number from the state, and gets a plot.
    name : str, optional
        The name on its tab. By default it is the step function's name.
    memory : int or str, optional
        A limit in bytes, or like "500MB". The window keeps snapshots in up to a quarter of it.

    Examples
    --------
    >>> import numpy as np
    >>> import lifescope as ls
    >>> def cool(heat, rate):
    ...     return heat * (1 - rate)
    >>> simulation = ls.Simulation(np.ones((8, 8)), cool, parameters={"rate": (0.0, 1.0, 0.5)})
    >>> float(simulation.step(2).state.max())
    0.25
    >>> ls.show(simulation)
    """

    __slots__ = "__weakref__", "_model"
    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

    def __init__(
        self,
        state: Any,
        step: Function,
        view: Function | Stack | Mapping[str, Stack] | None = None,
        parameters: Mapping[str, Sequence[float]] | None = None,
        measures: Mapping[str, Function] | None = None,
        *,
        name: str | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._model = PythonModel(state, step, view, parameters, measures, name, Budget.of(memory))

    @property
    def state(self) -> Any:
        """The present state itself, not a copy. It can be set.

        Examples
        --------
        >>> import lifescope as ls
        >>> simulation = ls.Simulation(1, lambda number: 2 * number)
        >>> simulation.state = 5
        >>> simulation.step().state
        10
        """
        return self._model.state

    @state.setter
    def state(self, state: Any) -> None:
        self._model.state = state

    @property
    def generation(self) -> int:
        """The number of steps taken since the first state.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Simulation(1, lambda number: 2 * number).step(3).generation
        3
        """
        return self._model.generation

    @property
    def parameters(self) -> dict[str, float]:
        """The present value of each parameter, in a dict that you or the sliders may change.

        Examples
        --------
        >>> import lifescope as ls
        >>> simulation = ls.Simulation(0, lambda n, by: n + by, parameters={"by": (0, 9, 1)})
        >>> simulation.parameters["by"] = 4
        >>> simulation.step(2).state
        8
        """
        return self._model.values

    def step(self, generations: int = 1) -> Self:
        """Call the step function `generations` times, and return the simulation.

        Parameters
        ----------
        generations : int, default 1
            How many steps to take.

        Returns
        -------
        Simulation
            This same simulation, so that calls can be chained.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Simulation(1, lambda number: 2 * number).step(10).state
        1024
        """
        for _ in range(whole_number(generations, "the number of generations", least=0)):
            self._model.step()
        return self

    def reset(self) -> Self:
        """Go back to the first state, and return the simulation.

        This works even if the step function changes the state in place. The parameters keep their
        present values.

        Returns
        -------
        Simulation
            This same simulation, at generation 0.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.Simulation(1, lambda number: 2 * number).step(10).reset().state
        1
        """
        self._model.reset()
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self._model.describe()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self._model = PythonModel.from_description(fields)

    def __copy__(self) -> Self:
        """Return a deep copy, because two simulations cannot share one state."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<Simulation {self._model.name!r}, generation {self.generation:,}>"


def model_of(simulation: Simulation) -> PythonModel:
    """Return the `PythonModel` that a `Simulation` wraps, for the viewer to work on directly."""
    return simulation._model
