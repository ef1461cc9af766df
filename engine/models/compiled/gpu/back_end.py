"""Runs a model's compiled step function on the GPU, with one dispatch per pass over the grid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled import user_code
from lifescope.engine.models.compiled.gpu import expressions, reductions
from lifescope.engine.models.compiled.gpu.arrays import DeviceArrays, words_of
from lifescope.engine.models.compiled.gpu.commands import (
    FAILURE_BUFFER,
    JOB_WORDS,
    Buffer,
    CommandQueue,
    Shader,
)
from lifescope.engine.models.compiled.gpu.pass_shader import (
    GROUP_SIZE,
    PassShader,
    Placement,
)
from lifescope.engine.models.compiled.planning.graph import CannotTrace, Operation
from lifescope.engine.models.compiled.planning.index_map import IndexMap
from lifescope.engine.models.compiled.planning.plan import Pass, Plan
from lifescope.engine.models.compiled.planning.protocol import BackEnd
from lifescope.engine.system.variables import Line

_MOST_TABLES = 512


@dataclass
class Traffic:
    """A count of GPU dispatches, and of the bytes in the arrays that they read and write."""

    dispatches: int = 0
    bytes_read: int = 0
    bytes_written: int = 0


class GpuBackEnd(BackEnd):
    """Runs one model's compiled array operations on the GPU, where the results stay until read."""

    device = "gpu"

    def __init__(self) -> None:
        self.queue = CommandQueue()
        self.arrays = DeviceArrays(self.queue)
        self.traffic = Traffic()
        self.line_of_64_bits: Line | None = None
        """The file and line number at which the user's code last made an array of 64-bit numbers.

        The GPU computes in 32 bits. If a number does not fit, the error message names this line.
        """
        self._loop_tables: dict[PassShader, Buffer] = {}

    def check(self, operation: Operation) -> None:
        if isinstance(operation.function, np.ufunc):
            expressions.template_for(operation.function, [read.dtype for read in operation.reads])
        if operation.dtype.itemsize == 8:
            self.line_of_64_bits = user_code.running_line()

    def read(self, array: NDArray[Any], cells: IndexMap) -> NDArray[Any]:
        return self.arrays.read(array, cells)

    def reduce(self, name: str, values: Sequence[Any], options: Mapping[str, Any]) -> Any:
        return reductions.reduce(self.arrays, name, values, options)

    def run(self, plan: Plan, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        arrays = list(inputs)
        placements = tuple(
            None if array is None or not array.ndim else self.arrays.locate(array)[1]
            for array in arrays
        )
        for one, shader in zip(plan.passes, _shaders_for(plan, placements), strict=True):
            for node in one.outputs:
                arrays[node] = self.arrays.new(one.shape, plan.graph.operations[node].dtype)
            self._dispatch(one, shader, arrays)
            for node in one.last_reads:
                arrays[node] = None
        return [arrays[node] for node in plan.graph.outputs]

    def _dispatch(self, one: Pass, shader: PassShader, arrays: list[Any]) -> None:
        most = self.queue.limits["max-storage-buffers-per-shader-stage"] - 2
        if (count := len(shader.arrays) + len(one.outputs)) > most:
            raise CannotTrace(
                f"it uses {count} arrays at once, and {self.queue.name} allows {most}"
            )
        if len(shader.numbers) > JOB_WORDS:
            raise CannotTrace(f"it uses more than {JOB_WORDS} numbers at once")
        if shader not in self._loop_tables:
            if len(self._loop_tables) > _MOST_TABLES:
                self._loop_tables.clear()
            self._loop_tables[shader] = self.queue.buffer_of(shader.table)
        read, written = ([arrays[node] for node in nodes] for nodes in (shader.arrays, one.outputs))
        buffers = [self.arrays.locate(array)[0].number for array in (*read, *written)]
        job = [_word_of(arrays[node], node in shader.keys) for node in shader.numbers]
        self.queue.dispatch(
            Shader(shader.source, 1 + len(read), len(written) + 1),
            [self._loop_tables[shader].number, *buffers, FAILURE_BUFFER],
            job,
            groups=-(-math.prod(one.shape) // GROUP_SIZE),
        )
        self.traffic.dispatches += 1
        self.traffic.bytes_read += sum(4 * array.size for array in read)
        self.traffic.bytes_written += sum(4 * array.size for array in written)


@lru_cache(maxsize=64)
def _shaders_for(plan: Plan, placements: tuple[Placement | None, ...]) -> list[PassShader]:
    return [PassShader(plan.graph, one, placements) for one in plan.passes]


def _word_of(number: NDArray[Any], is_key: bool) -> int:
    """Return a 0-d array as a 32-bit word for the GPU.

    If `is_key`, the number is part of a random generator's state, and is cut to its low 32 bits.
    """
    if is_key:
        return int(number) % 2**32
    return int.from_bytes(
        (number if number.itemsize == 4 else words_of(number)).tobytes(), "little"
    )
