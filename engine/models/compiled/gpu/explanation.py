"""Writes `Simulation.explain`'s report on a model's speed on the GPU, by timing trial steps."""

import time
from dataclasses import replace

from lifescope.engine.models.calls import Step
from lifescope.engine.models.compiled.explanation import duration
from lifescope.engine.models.compiled.gpu.back_end import Traffic
from lifescope.engine.models.compiled.gpu.stepper import GpuStepper
from lifescope.engine.models.compiled.tracing.traced_call import Arguments
from lifescope.engine.models.snapshot import undone
from lifescope.engine.system.errors import printable
from lifescope.engine.system.memory import describe_bytes

_TRIAL_SECONDS = 0.2


def explain(step: Step, arguments: Arguments, name: str) -> str:
    """Describe the speed and memory traffic of a model's step function on the GPU.

    Raise the error that says why, if the function cannot run there.
    """
    stepper, (state, generation, inputs) = GpuStepper(step), arguments
    queue, count = stepper.back_end.queue, 0

    def take_step() -> None:
        nonlocal state, count
        returned = stepper.write_back(stepper.compute(Arguments(state, generation + count, inputs)))
        state, count = state if returned is None else returned, count + 1

    with undone(state):
        take_step()
        queue.finish()
        traffic: Traffic = replace(stepper.back_end.traffic)
        started = time.perf_counter()
        while count < 2 or time.perf_counter() - started < _TRIAL_SECONDS:
            take_step()
        queue.finish()
        seconds = (time.perf_counter() - started) / (count - 1)
    kind = "" if queue.is_hardware else ', a software adapter, on which engine="cpu" is faster'
    dispatches = f"{traffic.dispatches} dispatch{'es' * (traffic.dispatches != 1)}"
    read, written = map(describe_bytes, (traffic.bytes_read, traffic.bytes_written))
    lines = (
        f"{name} runs on {queue.name}{kind}.",
        f"A step takes {duration(seconds)}, in {dispatches}.",
        f"It reads {read}, and writes {written}.",
    )
    return "\n".join(map(printable, lines))
