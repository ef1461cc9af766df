"""Steps a model whose engine is "cpu": compiles each generation, or leaves it to numpy.

    the grid is small, or numpy has been faster ───────────────► call step in numpy
    the last plan can be repeated ─► compute ──────────────────► write the results into the state
    otherwise ─► call step on traced arrays ─► compute ─┬──────► write the results into the state
                      │                                 └─ the graph is of a new kind
                      └─ it cannot be traced ─► numpy          ─► call step in numpy, and compare

A *plan* is the compiled form of one trace of the step function. To compare speeds, a step whose
work varies is sometimes computed and then taken in numpy too. Nothing is changed before the results
are written, so an error leaves the state as it was.
"""

import math
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lifescope.engine.models import parts
from lifescope.engine.models.calls import Inputs, Step
from lifescope.engine.models.compiled import purity
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.speed_choice import SpeedChoice
from lifescope.engine.models.compiled.tracer import StepTracer
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS
from lifescope.engine.models.compiled.tracing.tables import TableMaker
from lifescope.engine.models.compiled.tracing.traced_call import Arguments, TracedCall
from lifescope.engine.models.compiled.tracing.traced_state import leaves_of
from lifescope.engine.system import threads

if TYPE_CHECKING:
    from lifescope.engine.models.compiled.cpu.back_end import CpuBackEnd

# A step function whose graph keeps changing is compared with numpy this many times, and once more
# each time that the number of generations taken doubles.
_FREE_COMPARISONS = 4


class ComparisonLog:
    """Records the cases in which a step function's compiled results were checked against numpy.

    A case is either the hash of a traced graph's operations (`Plan.structure_hash`), or the values
    of the model's str and bool parameters.
    """

    def __init__(self) -> None:
        self._compared: set[object] = set()
        self.count = 0

    def unchecked_in(self, call: TracedCall, inputs: Inputs, steps: int) -> set[object]:
        """Return the cases that a step function's compiled `call` met and numpy has yet to confirm.

        A case is the hash of a sequence of array operations, or a tuple of the values of the
        model's str and bool parameters. The result is empty if the call only replayed earlier
        operations, or if there have been too many checks for the `steps` generations so far.
        """
        if not call.leaves or self.count >= _FREE_COMPARISONS + math.log2(steps + 1):
            return set()
        choices = tuple(value for value in inputs.values.values() if isinstance(value, str | bool))
        return {choices, *(plan.structure_hash for plan in call.plans)} - self._compared

    def add(self, compared: set[object]) -> None:
        self._compared |= compared
        self.count += 1


class CompiledStepper:
    """Runs one model's step function, compiled where that is faster, with numpy's results."""

    def __init__(self, step: Step, state: Any) -> None:
        purity.check_code(step, state)
        self._step = step
        self.threads = threads.cores()
        """The most threads that may step the model. Set it before the first generation."""
        self._cells = -1
        self._tracer: StepTracer | None = None
        self.note_new_state(state)

    def note_new_state(self, state: Any) -> None:
        """Discard the step function's trace, because the model has been given a new state.

        If the state's largest array has a new size, also forget the timings, and the results that
        have been checked against numpy's.
        """
        self._tracer = None
        before, self._cells = self._cells, largest_array_in(state)
        if before != self._cells:
            self._steps, self._comparisons = 0, ComparisonLog()
            self._tables, self.choice, self._untimed_steps = TableMaker(), SpeedChoice(), 0

    def note_user_code(self) -> None:
        """Stop reusing the step function's trace, since the user's code may have changed an array.

        The trace may hold numbers that were computed from a small array outside the model's state.
        """
        if self._tracer:
            self._tracer.forget_plan()

    @property
    def is_small(self) -> bool:
        """Whether every array in the model's state is too small to gain from compiled code."""
        return self._cells < SMALL_CELLS

    @cached_property
    def _back_end(self) -> "CpuBackEnd":
        # The back end is imported late, because LLVM is slow to import.
        from lifescope.engine.models.compiled.cpu.back_end import CpuBackEnd

        return CpuBackEnd(self.threads)

    @property
    def tracer(self) -> StepTracer:
        self._tracer = self._tracer or StepTracer(self._step, self._back_end, self._tables)
        return self._tracer

    def __call__(self, state: Any, generation: int, inputs: Inputs) -> Any:
        """Advance a model by one generation. Return its next state, or None if changed in place."""
        if self._steps.bit_count() == 1:
            self._cells = largest_array_in(state)  # A state may grow during a run.
        if self.is_small and self._steps:
            returned = self._step(state, generation, inputs)
        elif self._untimed_steps:
            self._untimed_steps -= 1
            returned = self._step(state, generation, inputs)
        elif self.is_small or not self.choice.choose():
            returned = self._in_numpy(Arguments(state, generation, inputs))
            self._untimed_steps = self.choice.grant_untimed_steps()
        else:
            returned = self._compiled(Arguments(state, generation, inputs))
        self._steps += 1
        return returned

    def _compiled(self, arguments: Arguments) -> Any:
        """Compute a model's next generation in compiled code, or in numpy if it cannot be compiled.

        Sometimes the generation is computed both ways, to compare the two results or speeds.
        """
        started = time.perf_counter()
        try:
            call = self.tracer.compute(arguments)
        except CannotTrace:
            call = None
        if call and not call.repetition:
            self.choice.note_plan_count(len(call.plans))
        if call and (
            unchecked := self._comparisons.unchecked_in(call, arguments.inputs, self._steps)
        ):
            # Some of the call's arrays are the state's own, which the step in numpy may change.
            leaves = [one.copy() if isinstance(one, np.ndarray) else one for one in call.leaves]
            if self._steps:
                self.choice.postpone_trial(time.perf_counter() - started)
            returned = self._in_numpy(arguments, leaves)
            self._comparisons.add(unchecked)
            return returned
        if not call:
            returned = self._in_numpy(arguments)
        elif self.choice.must_time_both:
            del call  # The compiled results were only timed, and numpy needs their memory.
            seconds = time.perf_counter() - started
            returned = self._in_numpy(arguments)
            self.choice.record(True, seconds)
            return returned
        else:
            returned = call.outcome.write_back(self._back_end.copy)
            self._back_end.end_generation(keeps_arrays=not call.has_large_temporaries)
        self.choice.record(True, time.perf_counter() - started)
        return returned

    def _in_numpy(self, arguments: Arguments, compiled: list[Any] | None = None) -> Any:
        """Compute a model's next generation in numpy, and return what the step function returns.

        To check the compiler's results for the same generation, pass them as `compiled`: if numpy's
        differ, `ImpurityError` is raised. In such a check, and in the first generation, the
        function is also watched for changes to anything outside the model's state.
        """
        if self._tracer:
            self._tracer.forget_plan()
            self._back_end.end_generation(keeps_arrays=False)
        if self._steps and compiled is None:
            return self._timed_in_numpy(arguments, samples=1)
        state = arguments.state
        function = self._step.function_for(state)
        with purity.undone_if_refused(state), purity.watching(function, state):
            returned = self._timed_in_numpy(arguments, samples=2)
            if compiled is not None:
                purity.check_results(function, compiled, list(leaves_of((returned, state))))
        return returned

    def _timed_in_numpy(self, arguments: Arguments, samples: int) -> Any:
        started = time.perf_counter()
        returned = self._step(*arguments)
        self.choice.record(False, time.perf_counter() - started, samples)
        return returned


def largest_array_in(state: Any) -> int:
    """Return the number of cells in the largest array in a model's state."""
    arrays = filter(parts.is_array, parts.parts_of([state]))
    return max((math.prod(array.shape) for array in arrays), default=0)
