"""Reuses a step function's last trace on the model's next state, without calling the function.

Tracing takes about as long as stepping a 512×512 grid. But a pure function records the same graph
each time, unless it looks at the values in its arrays, takes `generation` or `rng`, or reads a
parameter or a variable that has changed (`guards.py` checks the variables). For any other function,
the graph's only inputs that differ from one generation to the next are the state's arrays.
"""

from typing import Any

from lifescope.engine.models.calls import Inputs
from lifescope.engine.models.compiled.planning.protocol import BackEnd
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_state import Outcome, TracedState, parts_in

# No guard covers the cells of a small array outside the state, so a step is traced now and then.
_MOST_REPEATS = 100


class Repetition:
    """One traced call of a step function, compiled and ready to apply to a model's later states."""

    def __init__(self, trace: Trace, traced: TracedState, outcome: Outcome, inputs: Inputs) -> None:
        (self._plan,), self._changes = trace.plans, outcome.changes
        self._form, self._values = traced.form, _typed(inputs)
        numbers = {id(part): number for number, part in enumerate(traced.parts)}
        self._inputs = [numbers.get(id(array), array) for array in trace.last_inputs]
        """The traced graph's input arrays. Any that is in the model's state is given as an index.

        The index is the array's position in the list that `parts_in` makes of the state.
        """
        self._guards = trace.guards
        self._repeats_left = _MOST_REPEATS

    def run(self, state: Any, inputs: Inputs, back_end: BackEnd) -> Outcome | None:
        """Compute a model's next generation from an earlier trace.

        Return None if that trace no longer applies, so that the step function must be traced again.
        """
        found, form = parts_in(state)
        is_alike = form == self._form and _typed(inputs) == self._values and self._guards.hold()
        if not (is_alike and self._repeats_left):
            return None
        self._repeats_left -= 1
        arrays = [found[one] if type(one) is int else one for one in self._inputs]
        return Outcome(self._changes, found + back_end.run(self._plan, arrays))


def _typed(inputs: Inputs) -> object:
    """Return a model's parameter values in a form in which 1, 1.0 and True compare unequal."""
    return [(name, type(value), repr(value)) for name, value in inputs.values.items()]
