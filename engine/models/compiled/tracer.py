"""Computes a model's generations by tracing its step function, or by reusing the last trace."""

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from typing import Any

from lifescope.engine.models.calls import Step
from lifescope.engine.models.compiled import purity
from lifescope.engine.models.compiled.planning.graph import OutOfRange
from lifescope.engine.models.compiled.planning.protocol import BackEnd
from lifescope.engine.models.compiled.tracing.repetition import Repetition
from lifescope.engine.models.compiled.tracing.tables import TableMaker
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_array import TracedArray
from lifescope.engine.models.compiled.tracing.traced_call import Arguments, TracedCall, call_traced

TraceContext = Callable[[Trace], Any]
"""A hook around each call in which the compiler records a step function's array operations.

It takes the recording (`Trace`), and returns a context manager in which the call is made.
"""


class StepTracer:
    """Traces one step function, and keeps the compiled result to reuse in later generations."""

    def __init__(
        self, step: Step, back_end: BackEnd, tables: TableMaker, around: TraceContext = nullcontext
    ) -> None:
        self._step, self._back_end, self._tables, self._around = step, back_end, tables, around
        self._repetition: Repetition | None = None
        self._traces = 0
        self._outside: purity.OutsideValues
        """What the step function could reach outside its state, when its purity was last tested."""

    def forget_plan(self) -> None:
        """Trace the next generation afresh, since something the step function reads may differ."""
        self._repetition = None

    def compute(self, arguments: Arguments) -> TracedCall:
        """Compute a model's next generation without changing its state, or raise `CannotTrace`."""
        repetition, self._repetition = self._repetition, None
        outcome = repetition and repetition.run(arguments.state, arguments.inputs, self._back_end)
        call = TracedCall(outcome, repetition=repetition) if outcome else self.trace(arguments)
        self._repetition = call.repetition
        return call

    def trace(self, arguments: Arguments, around: TraceContext | None = None) -> TracedCall:
        """Trace the step function and compute its results, or raise `CannotTrace`."""

        def call_once() -> TracedCall:
            trace = Trace(self._back_end, TracedArray, self._outside.array_ids, self._tables)
            with (around or self._around)(trace):
                return call_traced(self._step, arguments, trace)

        with ExitStack() as stack:
            # Watching the values outside the state is slow, so only traces 1, 2, 4, 8... do it.
            if (self._traces + 1).bit_count() == 1:
                function = self._step.function_for(arguments.state)
                self._outside = stack.enter_context(purity.watching(function, arguments.state))
            self._outside.check_state_is_not_held(arguments.state)
            try:
                call = call_once()
            except OutOfRange:
                if not self._tables.stop_guessing():
                    raise
                call = call_once()
            for array, new_values in call.outcome.overwritten():
                self._outside.check_no_view_of(array, new_values)
        self._traces += 1
        return call
