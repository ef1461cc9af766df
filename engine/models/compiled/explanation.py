"""Writes `Simulation.explain`'s report on a model's speed, by timing steps that it then undoes."""

import linecache
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

from lifescope.engine.models.calls import Inputs, Step
from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.planning.graph import CannotTrace, NodeKind
from lifescope.engine.models.compiled.planning.plan import Plan
from lifescope.engine.models.compiled.stepper import CompiledStepper
from lifescope.engine.models.compiled.tracing.trace import Trace
from lifescope.engine.models.compiled.tracing.traced_call import Arguments
from lifescope.engine.models.snapshot import SavedState
from lifescope.engine.system.errors import printable
from lifescope.engine.system.variables import Line

# A line of the step that passes no traced array to numpy is listed only if it takes at least this
# share of the step's time, and this many seconds.
_LEAST_SHARE, _LEAST_SECONDS = 0.03, 0.0003
# Purity checks slow the first, second and fourth traces, so the fastest of five steps is reported.
_TRIALS = 5


def explain(step: Step, state: Any, generation: int, inputs: Inputs, name: str) -> str:
    """Describe how a model's step function is compiled, and how long it takes.

    `name` is what the text calls the function.
    """
    runner, arguments = CompiledStepper(step, state), Arguments(state, generation, inputs)
    try:
        runner.tracer.trace(arguments)
    except CannotTrace as reason:
        return printable(f"All of {name} runs in numpy, because {reason}.")
    snapshot = SavedState.take(state)

    def seconds_for(function: Callable[..., object]) -> float:
        started = time.perf_counter()
        try:
            function(*arguments)
            return time.perf_counter() - started
        finally:
            snapshot.restore()

    runner.choice.is_always_compiled = True
    compiled = min(seconds_for(runner) for _ in range(_TRIALS))
    in_numpy = seconds_for(step)
    if runner.is_small:
        return printable(f"All of {name} runs in numpy, because a grid this small gains nothing.")
    cores = "1 core" if runner.threads == 1 else f"up to {runner.threads} cores"
    heading = [
        f"{name} runs {'compiled' if compiled < in_numpy else 'in numpy, which is faster'}.",
        f"Compiled, on {cores}: {duration(compiled)} a step. In numpy: {duration(in_numpy)}.",
    ]
    timer = _LineTimer()
    plans = runner.tracer.trace(arguments, timer.watching).plans
    return "\n".join(map(printable, [*heading, "", *_time_breakdown(plans, timer)]))


def _time_breakdown(plans: Sequence[Plan], timer: "_LineTimer") -> Iterator[str]:
    """Yield the lines of a table of where a traced step function spends its time."""
    operations = [one for plan in plans for one in plan.graph.operations]
    count = sum(operation.function is not NodeKind.INPUT for operation in operations)
    passes = sum(len(plan.passes) for plan in plans)
    rest = 1 - (share := timer.in_plans / timer.total)
    work = f"{count} operation{'s' * (count != 1)} in {passes} pass{'es' * (passes != 1)}"
    yield f"{share:4.0%}  compiled: {work} over the cells"
    for line in sorted(timer.seconds):
        names = timer.operations.get(line)
        share = timer.seconds[line] / timer.total
        if names or (share >= _LEAST_SHARE and timer.seconds[line] >= _LEAST_SECONDS):
            rest -= share
            work = ", ".join(names or ["arrays that are not traced"])
            yield f"{share:4.0%}  in numpy: {line}: {work}"
            if source := linecache.getline(*line).strip():
                yield f"          {source}"
    yield f"{max(rest, 0):4.0%}  in Python: tracing, and copying arrays to and from numpy"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


class _LineTimer:
    """Measures the time that each line of a step function spends outside lifescope's own code."""

    def __init__(self) -> None:
        self.seconds: dict[Line, float] = defaultdict(float)
        self.operations: dict[Line, dict[str, None]] = defaultdict(dict)
        """For each line of the user's code, the names of its operations that were left to numpy."""
        self.total = self.in_plans = 0.0
        self._line: Line | None = None
        """The user's line of code that is being timed, or None while lifescope's own code runs."""
        self._callers: list[Line | None] = []
        self._since = 0.0

    @contextmanager
    def watching(self, trace: Trace) -> Iterator[None]:
        trace.on_numpy = self._note_operation
        debugger, started = sys.gettrace(), time.perf_counter()
        sys.settrace(self._on_event)
        try:
            yield
        finally:
            sys.settrace(debugger)
            self.total, self.in_plans = time.perf_counter() - started, trace.seconds_in_plans

    def _note_operation(self, name: str, seconds: float) -> None:
        line = user_code.running_line()
        self.operations[line][name] = None
        self.seconds[line] += seconds

    def _on_event(self, frame: FrameType, event: str, _: object) -> Any:
        """Charge elapsed time to the user's lines of code, as the callback of `sys.settrace`.

        Return the callback for the stack frame's later events.
        """
        is_users = user_code.is_users(frame)
        if event == "call" and not is_users:
            if not (self._line and user_code.is_ours(frame)):
                return None
            frame.f_trace_lines = False
        now = time.perf_counter()
        if self._line:
            self.seconds[self._line] += now - self._since
        if event == "return":
            self._line = self._callers.pop()
        else:
            if event == "call":
                self._callers.append(self._line)
            self._line = Line(frame.f_code.co_filename, frame.f_lineno) if is_users else None
        self._since = time.perf_counter()
        return self._on_event
