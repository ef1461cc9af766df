"""Runs a model's GPU commands, sent by `commands.py`, in the child process that owns the GPU."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.gpu.child.device import (
    MAX_DISPATCHES,
    BufferRange,
    ComputeShader,
    Dispatch,
    DispatchQueue,
    open_gpu,
)
from lifescope.engine.models.compiled.gpu.commands import FAILURE_BUFFER, JOB_WORDS, Shader

_SMALL_WRITE_BYTES = 1 << 16


class _Session:
    """The GPU buffers of one model. Each command from the parent process names a method here."""

    def __init__(self) -> None:
        self._gpu = open_gpu()
        self._queue = DispatchQueue(self._gpu, JOB_WORDS)
        self._buffers = {FAILURE_BUFFER: self._gpu.storage(4)}
        self._bindings: dict[tuple[Shader, tuple[int, ...]], Any] = {}
        self._dispatches: list[Dispatch] = []
        """The compute shader dispatches that have not yet been submitted to the GPU."""

    def allocate(self, number: int, size: int) -> None:
        self._buffers[number] = self._gpu.storage(size)

    def free(self, number: int) -> None:
        self._submit()
        self._bindings = {key: one for key, one in self._bindings.items() if number not in key[1]}
        del self._buffers[number]

    def write(self, number: int, words: NDArray[Any]) -> None:
        self._submit()
        self._gpu.write(self._buffers[number], 0, words, waits=words.nbytes > _SMALL_WRITE_BYTES)

    def dispatch(
        self, shader: Shader, buffers: tuple[int, ...], job: Sequence[int], groups: tuple[int, int]
    ) -> None:
        compiled, pipeline = _compiled(shader)
        if (shader, buffers) not in self._bindings:
            if len(self._bindings) > 4 * MAX_DISPATCHES:
                self._bindings.clear()
            bound = (self._buffers[number] for number in buffers)
            self._bindings[shader, buffers] = compiled.bind(self._queue, *bound)
        self._dispatches.append(Dispatch(pipeline, self._bindings[shader, buffers], job, groups))

    def _submit(self) -> None:
        dispatches, self._dispatches = self._dispatches, []
        self._queue.run(dispatches)

    def _read(self, *more: BufferRange) -> NDArray[np.uint32]:
        """Wait for the GPU, and read its failure flag and the parts of buffers listed in `more`.

        They are returned as one uint32 array, with the flag first. A shader sets the flag if it
        cannot give numpy's result.
        """
        failure = BufferRange(self._buffers[FAILURE_BUFFER], 0, 4)
        return np.frombuffer(self._gpu.read(failure, *more), np.uint32)

    def finish(self, *numbers: int) -> NDArray[np.uint32]:
        """Run all queued GPU dispatches, and return a failure flag and some buffers' contents.

        `numbers` identifies the buffers. The result is one array of 32-bit words, with the flag
        first. A shader sets the flag if it cannot give numpy's result.
        """
        self._submit()
        wanted = (self._buffers[number] for number in numbers)
        return self._read(*(BufferRange(buffer, 0, buffer.size) for buffer in wanted))

    def start_batch(self) -> NDArray[np.uint32]:
        """Wait for the GPU's running batch of dispatches, and submit the next batch.

        Return the failure flag, which is set if a finished shader could not give numpy's result.
        The next batch's first dispatches are encoded before waiting, while the GPU is still busy.
        """
        waiting = self._dispatches
        first = self._queue.encode(waiting[:MAX_DISPATCHES]) if waiting else None
        answer, self._dispatches = self._read(), waiting[MAX_DISPATCHES:]
        if first:
            self._queue.submit(first)
        self._submit()
        return answer


@lru_cache(maxsize=256)
def _compiled(shader: Shader) -> tuple[ComputeShader, Any]:
    compiled = ComputeShader(open_gpu(), shader.source, shader.reads, shader.writes)
    return compiled, compiled.pipeline(shader.entry_point)


_sessions: dict[int, _Session] = {}


def describe_device() -> tuple[str, bool, dict[str, int]]:
    gpu = open_gpu()
    return gpu.name, gpu.is_hardware, gpu.limits


def execute(session: int, commands: list[tuple[Any, ...]]) -> Any:
    """Run a batch of one model's GPU commands, and return the result of the last.

    Each command is the name of a method of `_Session`, followed by its arguments.
    """
    if session not in _sessions:
        _sessions[session] = _Session()
    return [getattr(_sessions[session], name)(*arguments) for name, *arguments in commands][-1]


def end(session: int) -> None:
    _sessions.pop(session, None)
