"""Calls a step function once on traced arrays, and computes the arrays it returns or changes."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from lifescope.engine.models.calls import Inputs, Step
from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.planning.plan import Plan
from lifescope.engine.models.compiled.tracing.draws import TracedGenerator
from lifescope.engine.models.compiled.tracing.repetition import Repetition
from lifescope.engine.models.compiled.tracing.storage import StorageView
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_function import traced_copy
from lifescope.engine.models.compiled.tracing.traced_state import Outcome, TracedState
from lifescope.engine.system.errors import GpuError, LimitError


class Arguments(NamedTuple):
    """The arguments for one call of a model's step function."""

    state: Any
    generation: int
    inputs: Inputs


class TracedCall(NamedTuple):
    """One generation of a model, traced and computed but not yet written into the model's state."""

    outcome: Outcome
    leaves: Sequence[Any] = ()
    """The arrays and numbers that the step function returned, or left in the model's state."""
    plans: Sequence[Plan] = ()
    """The compiled `Plan` of each graph of array operations that ran during the traced call.

    There are none if an earlier generation's trace was reused instead.
    """
    has_large_temporaries: bool = False
    """Whether an operation left to numpy made a large array while the step function was traced."""
    repetition: Repetition | None = None
    """An object that computes later generations without calling the step function again.

    It reruns the code that was compiled for this generation. It is None if that would be unsafe.
    """


def call_traced(step: Step, arguments: Arguments, trace: Trace) -> TracedCall:
    """Call a model's step function on traced arrays, record it in `trace`, and close `trace`.

    Raise `CannotTrace` if numpy must compute this generation. That includes any error in the
    function, so that a mistake of the user's shows numpy's own message.
    """
    state, generation, inputs = arguments
    with closing(trace):
        traced, wrap_rng = TracedState(state, trace), partial(TracedGenerator, trace=trace)
        try:
            with traced_copy(step.function_for(traced.value), trace, traced.stand_ins) as copy:
                returned = step.call(copy, traced.value, generation, inputs, wrap_rng)
            outcome = traced.finish(returned)
        except (user_code.ImpurityError, GpuError, LimitError):
            raise
        except Exception as error:
            line, kind = user_code.line_of(error), type(error).__name__
            raise trace.failure or CannotTrace(f"{line} fails when traced, with {kind}") from error
        if trace.failure:
            raise trace.failure
        can_repeat = traced.can_repeat and not step.supplier.names
        repetition = Repetition(trace, traced, outcome, inputs) if can_repeat else None
        leaves = [
            one.cells.view_of(one.storage.array()) if isinstance(one, StorageView) else one
            for one in traced.leaves
        ]
        return TracedCall(outcome, leaves, trace.plans, trace.has_large_temporaries, repetition)
