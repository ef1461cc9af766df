"""Computes a model's generations on the GPU, and refuses a step function that cannot run there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.calls import Step
from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.gpu.arrays import arrays_in
from lifescope.engine.models.compiled.gpu.back_end import GpuBackEnd
from lifescope.engine.models.compiled.planning.graph import CannotTrace
from lifescope.engine.models.compiled.tracer import StepTracer
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS
from lifescope.engine.models.compiled.tracing.tables import TableMaker
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_call import Arguments, TracedCall
from lifescope.engine.models.snapshot import undone
from lifescope.engine.models.state_lookup import items_of
from lifescope.engine.system import variables
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.engine.system.variables import Line

USE_CPU = 'pass engine="cpu"'
_WAYS_OUT = {
    ("rng.",): "draw with rng.random or rng.uniform",
    ("fft", "rfft"): "use ls.convolve",
    ("code",): "use numpy's own operations or ls.convolve",
    (
        "sum",
        "mean",
        "any",
        "all",
    ): "compute it for the whole array or along one axis of up to 32 cells",
    ("min", "max", "std", "var"): "compute it for the whole array",
    ("round", "around"): "use np.rint",
    ("indexing", "assignment", "select", "nonzero", "where", "isin", "nan_to_num", "choose"): (
        "write it with slices, comparisons, np.where and np.stack"
    ),
}
"""The advice for an operation that cannot run on the GPU, by the start of the operation's name."""


class GpuStepper:
    """Runs one model's step on the GPU. Any method may raise `GpuError`."""

    def __init__(self, step: Step) -> None:
        self._step, self.back_end = step, GpuBackEnd()
        self.restart()

    def restart(self) -> None:
        """Discard the step function's trace, because the model's state has been replaced."""
        # Lookup tables may not guess that values fit in a byte: the GPU reports a miss too late.
        tables = TableMaker(may_guess=False)
        self.tracer = StepTracer(self._step, self.back_end, tables, _refusing_numpy)
        self.back_end.queue.batch_size = 1

    def compute(self, arguments: Arguments) -> TracedCall:
        """Queue the GPU's work for a model's next generation, without changing its state.

        Raise `OptionError` if the step function cannot run on the GPU.
        """
        self.back_end.queue.start_generation()
        try:
            call = self.tracer.compute(arguments)
        except CannotTrace as reason:
            if reason.__cause__:
                # The traced step raised an error. If the step fails in numpy too, raise that error.
                self.back_end.arrays.fetch(arrays_in(arguments.state))
                with undone(arguments.state):
                    self._step(*arguments)
            raise OptionError(f"step cannot run on the GPU, because {reason}", USE_CPU) from None
        for array in filter(_is_large_with_64_bits, call.leaves):
            _refuse_64_bits(
                f"{self.line_of_64_bits(arguments.state)}: step gives an array of", array
            )
        return call

    def line_of_64_bits(self, state: Any) -> Line:
        """Return the user's line of code that last made an array of 64-bit numbers.

        If there is none, return the first line of the step function.
        """
        function = self._step.function_for(state)
        return self.back_end.line_of_64_bits or variables.first_line_of(function)

    def write_back(self, call: TracedCall) -> Any:
        """Advance a model's state by one generation, using the results already held in `call`.

        Return what the step function returned.
        """
        return call.outcome.write_back(self.back_end.arrays.assign)


@contextmanager
def _refusing_numpy(trace: Trace) -> Iterator[None]:
    """Make a trace fail with `OptionError` at any operation that would fall back to numpy."""

    def refuse(name: str, _seconds: float) -> None:
        ways = (f"{way}, or " for starts, way in _WAYS_OUT.items() if name.startswith(starts))
        cause = f"{user_code.running_line()}: this use of {name} cannot run on the GPU"
        trace.fail(OptionError(cause, next(ways, "") + USE_CPU))

    trace.on_numpy = refuse
    yield


def check_dtypes(state: Any) -> None:
    """Raise `OptionError` if a model's state has an array of 64-bit numbers, which a GPU lacks.

    An array with fewer than `SMALL_CELLS` cells is allowed.
    """
    for array in filter(_is_large_with_64_bits, arrays_in(state)):
        keys = [describe_value(key) for key, item in items_of(state).items() if item is array]
        _refuse_64_bits(f"the state's {keys[0]} is" if keys else "the state has an array of", array)


def _is_large_with_64_bits(array: Any) -> bool:
    is_large = type(array) is np.ndarray and array.size >= SMALL_CELLS
    return is_large and array.dtype.kind in "iuf" and array.itemsize == 8


def _refuse_64_bits(subject: str, array: NDArray[Any]) -> NoReturn:
    narrow = np.dtype(f"{array.dtype.kind}4")
    raise OptionError(
        f"{subject} {array.dtype}, and a GPU has no 64-bit numbers",
        f"add .astype(np.{narrow}), or {USE_CPU}",
    )
