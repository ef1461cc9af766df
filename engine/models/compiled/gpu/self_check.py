"""Checks the GPU's driver for bugs before a user's model runs, by comparing a test with numpy."""

from functools import cache
from typing import Any

import numpy as np

from lifescope.engine.models.calls import Inputs, Step
from lifescope.engine.models.compiled.gpu.stepper import GpuStepper
from lifescope.engine.models.compiled.tracing.traced_call import Arguments
from lifescope.engine.system.errors import GpuError


def _step(state: tuple[Any, Any]) -> tuple[Any, Any]:
    codes, heat = state
    around = np.roll(codes, 1, axis=0) * 7 - np.pad(codes, 1)[1:-1, 2:] // np.int8(-3)
    heat = np.where(around > codes, np.exp(-np.roll(heat, -1, axis=1)), heat[::-1] / 3)
    return around, heat[around.astype(np.int32) % 67, 5]


@cache
def check_driver(_name: str) -> None:
    """Raise `GpuError` unless the GPU gets numpy's results. Success is cached by GPU name."""
    rng = np.random.default_rng(1)
    state = rng.integers(-128, 128, (67, 70), np.int8), rng.random((67, 70), np.float32)
    stepper = GpuStepper(Step(_step, state, [], []))
    found = stepper.write_back(stepper.compute(Arguments(state, 0, Inputs({}, 0))))
    stepper.back_end.arrays.fetch(found)
    pairs = zip(found, _step(state), strict=True)
    if not all(np.allclose(*pair, rtol=1e-3, atol=1e-5) for pair in pairs):
        raise GpuError(f"{stepper.back_end.queue.name} gets wrong results for a test model")
