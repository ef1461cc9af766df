"""The `rng` given to a traced step function, whose uniform random draws are compiled.

numpy's PCG64 can jump to any place in its stream. So a draw records the generator's state, from
which a kernel can make the number for any cell, and then moves the generator past the whole array.
On the CPU, this draw and all later ones, compiled or not, therefore give the same numbers as numpy.
"""

import math
from contextlib import suppress
from functools import cache, partialmethod
from typing import Any

import numpy as np

from lifescope.engine.models.compiled.planning.graph import Unsupported
from lifescope.engine.models.compiled.tracing import operations
from lifescope.engine.models.compiled.tracing.array_functions import as_shape
from lifescope.engine.models.compiled.tracing.dispatch import REFUSALS, in_numpy
from lifescope.engine.models.compiled.tracing.storage import SMALL_CELLS
from lifescope.engine.models.compiled.tracing.trace import Trace

MOST_DRAWS = 1 << 33
"""The most random numbers that one call of `rng.random` can make in compiled code."""


class TracedGenerator(np.random.Generator):
    """The `rng` that a step function is given while the compiler records its array operations.

    A large uniform draw is recorded too, to be computed later by compiled code. All draws advance
    the random stream of the model's real generator.
    """

    def __init__(self, plain: np.random.Generator, trace: Trace) -> None:
        super().__init__(plain.bit_generator)
        self._plain, self._trace = plain, trace

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if size is not None and out is None:
            with suppress(*REFUSALS):
                return self._draw(size, np.dtype(dtype))
        return self._in_numpy("random", size, dtype, out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        are_numbers = isinstance(low, int | float) and isinstance(high, int | float)
        if are_numbers and size is not None and 0 <= high - low < math.inf and _rounds_twice():
            return float(low) + (float(high) - float(low)) * self.random(size)
        return self._in_numpy("uniform", low, high, size)

    def _draw(self, size: Any, dtype: np.dtype[Any]) -> Any:
        """Add a uniform random array to the traced graph, and advance the generator past it."""
        shape, stream = as_shape(size), self.bit_generator
        count, saved = math.prod(shape), dict(stream.state)
        # A float32 takes half of a 64-bit word, and the generator keeps the other half for later.
        is_halves = dtype == np.float32
        is_aligned = dtype == np.float64 or (is_halves and not saved["has_uint32"])
        if not (is_aligned and SMALL_CELLS <= count <= MOST_DRAWS):
            raise Unsupported
        state = saved["state"]
        words = [*divmod(state["state"], 1 << 64), *divmod(state["inc"], 1 << 64)]
        result = operations.draw(shape, dtype, words)
        stream.advance(count // 2 if is_halves else count)  # type: ignore[attr-defined]
        stream.state = saved | {"state": stream.state["state"]}
        if is_halves and count % 2:
            self._plain.random(dtype=np.float32)
        return self._trace.new_array(result)

    def _in_numpy(self, name: str, *values: Any, **options: Any) -> Any:
        # A draw must not be made twice, so `may_write` stops `in_numpy` from retrying it.
        method = getattr(self._plain, name)
        if name == "shuffle" and values and type(values[0]) is list:
            return method(*values, **options)  # The list may hold traced arrays.
        return in_numpy(self._trace, f"rng.{name}", method, values, options, may_write=True)


@cache
def _rounds_twice() -> bool:
    """Return whether this build of numpy scales a uniform draw without a fused multiply-add."""
    one, other = np.random.default_rng(0), np.random.default_rng(0)
    return np.array_equal(one.uniform(0.3, 1.7, 100), 0.3 + (1.7 - 0.3) * other.random(100))


# Every other public method of the generator runs in numpy.
for _name, _member in vars(np.random.Generator).items():
    if callable(_member) and not _name.startswith("_") and _name not in vars(TracedGenerator):
        setattr(TracedGenerator, _name, partialmethod(TracedGenerator._in_numpy, _name))
