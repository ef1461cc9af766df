"""Collects one model's commands for the GPU, and sends them to the GPU's process in batches.

Sending a message takes longer than computing a small generation, so the number of generations in a
batch is adjusted until a batch takes 10 to 30 ms. One batch runs while the next is collected, and
sending the next waits for the running one to finish.
"""

import itertools
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.gpu.process import Abandoned, GpuLost, stepping_process
from lifescope.engine.system.errors import GpuError

FAILURE_BUFFER = 0
"""The number of the GPU buffer that holds the failure flag.

A shader sets the flag if it cannot give numpy's result, and `NeedsCpu` is then raised.
"""
JOB_WORDS = 256
"""The most 32-bit words in a *job*, which is the uniform data that comes with one dispatch."""

_CHILD = "lifescope.engine.models.compiled.gpu.child"
_SHORT_BATCH_SECONDS, _LONG_BATCH_SECONDS, _MOST_GENERATIONS = 0.01, 0.03, 512
_MOST_SPARE_BUFFERS = 12
_MOST_GROUPS = 65535  # Every GPU takes this many workgroups along one axis of a dispatch.

_sessions = itertools.count()


class NeedsCpu(GpuError):
    """A shader met a value for which it cannot give numpy's result."""


class Shader(NamedTuple):
    """A compute shader, with its numbers of read-only and of writable buffers."""

    source: str
    reads: int
    writes: int
    entry_point: str = "main"


class Buffer:
    """A handle to a buffer on the GPU. Deleting the handle frees the buffer for reuse."""

    def __init__(self, number: int, size: int, spares: deque[tuple[int, int]]) -> None:
        self.number, self.size, self._spares = number, size, spares

    def __del__(self) -> None:
        self._spares.append((self.number, self.size))


class CommandQueue:
    """The connection between one model and the GPU. Any method may raise `GpuError`."""

    def __init__(self) -> None:
        self._process, self._session = stepping_process(), next(_sessions)
        weakref.finalize(self, self._process.call_later, f"{_CHILD}:end", self._session)
        self.name, self.is_hardware, self.limits = self._call("describe_device")
        self._commands: list[tuple[Any, ...]] = []
        self._numbers = itertools.count(FAILURE_BUFFER + 1)
        self._spares = deque[tuple[int, int]]()
        """The id number and the size in bytes of each GPU buffer that is free for reuse."""
        self._generations, self.batch_size = 0, 1
        self._batch_started: float | None = None
        """When the GPU began its present batch of commands, or None if it may be idle."""
        self._failure: GpuError | None = None
        self.batches = self.bytes_sent = self.bytes_received = 0

    def buffer(self, size: int) -> Buffer:
        """Return a GPU buffer of `size` bytes, whose contents are unknown."""
        # The loop is over a copy of `_spares`, because another thread may delete a `Buffer`.
        for spare in self._spares.copy():
            if spare[1] == size:
                self._spares.remove(spare)
                return Buffer(*spare, self._spares)
        while len(self._spares) > _MOST_SPARE_BUFFERS:
            self._commands.append(("free", self._spares.popleft()[0]))
        self._commands.append(("allocate", number := next(self._numbers), size))
        return Buffer(number, size, self._spares)

    def buffer_of(self, words: NDArray[Any]) -> Buffer:
        """Queue the upload of `words` to a new GPU buffer. The caller must not alter them later."""
        buffer = self.buffer(words.nbytes)
        self._commands.append(("write", buffer.number, words))
        self.bytes_sent += words.nbytes
        return buffer

    def dispatch(
        self, shader: Shader, buffers: Sequence[int], job: Sequence[int], groups: int
    ) -> None:
        rows = -(-groups // _MOST_GROUPS)
        self._commands.append(("dispatch", shader, tuple(buffers), job, (-(-groups // rows), rows)))

    def start_generation(self) -> None:
        """Note that the GPU commands for one more generation of a model are about to be queued.

        If the generations already in the queue fill a batch, send them to the GPU first.
        """
        if self._generations >= self.batch_size:
            started = self._batch_started
            self._send("start_batch")
            self._batch_started = time.perf_counter()
            if started and self._batch_started - started < _SHORT_BATCH_SECONDS:
                self.batch_size = min(2 * self.batch_size, _MOST_GENERATIONS)
            elif started and self._batch_started - started > _LONG_BATCH_SECONDS:
                self.batch_size = max(self.batch_size // 2, 1)
        self._generations += 1

    def finish(self) -> None:
        """Wait until the GPU has carried out every command."""
        if self._commands or self._batch_started or self._failure:
            self._send("finish")

    def read(self, buffer: Buffer) -> NDArray[np.uint32]:
        """Wait until the GPU has carried out every command, and return a buffer's words."""
        self.bytes_received += buffer.size
        return self._send("finish", buffer.number)

    def clear_failure(self) -> None:
        """Accept GPU commands again after a shader has failed with `NeedsCpu`.

        The caller must not read any buffer that depends on that shader's results.
        """
        self._failure = None
        self._commands.append(("write", FAILURE_BUFFER, np.zeros(1, np.uint32)))

    def _send(self, *last_command: Any) -> NDArray[np.uint32]:
        """Send the GPU the queued commands and `last_command`, and return any words read back.

        A failure leaves the buffers' contents unknown, so every later call raises the same error.
        """
        commands, self._commands = [*self._commands, last_command], []
        self._generations, self._batch_started = 0, None
        self.batches += 1
        try:
            if self._failure:
                raise self._failure
            words: NDArray[np.uint32] = self._call("execute", self._session, commands)
            if words[0]:
                raise NeedsCpu(
                    "an index was out of range on the GPU, or a number did not fit in 32 bits"
                )
        except GpuError as error:
            self._failure = error
            raise
        return words[1:]

    def _call(self, function: str, *arguments: object) -> Any:
        try:
            return self._process.call(f"{_CHILD}:{function}", *arguments)
        except Abandoned:
            raise GpuLost("a forked process cannot use its parent's GPU") from None
