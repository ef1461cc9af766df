"""The engine's own wgpu device. On the window's, frames would queue behind the stepping."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import wgpu
from numpy.typing import NDArray

from lifescope.engine.system.drivers import DRIVER_ADVICE, is_hardware, quiet_drivers, reason_for
from lifescope.engine.system.errors import GpuError

MAX_DISPATCHES = 256
"""In one submission."""
_JOB_WORDS = 64  # Uniform offsets are multiples of 256 bytes.
_STORAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST


@dataclass(frozen=True)
class Dispatch:
    pipeline: Any
    bindings: Any
    job: Sequence[int]
    """The fields of the shader's `Job`."""
    groups: tuple[int, int]


class BufferRange(NamedTuple):
    """Some bytes of a buffer."""

    buffer: Any
    start: int
    size: int


class Gpu:
    def __init__(self, adapter: Any) -> None:
        self.name: str = adapter.info["device"]
        self.is_hardware = is_hardware(adapter)
        # With no limits asked for, a device gets the adapter's best.
        with self.failing_as("be opened"):
            self.device = adapter.request_device_sync()
        self.limits: dict[str, int] = dict(self.device.limits)

    @contextmanager
    def failing_as(self, what: str) -> Iterator[None]:
        try:
            yield
        except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
            raise GpuError(f"{self.name} could not {what} ({reason_for(error)})") from error

    def storage(self, size: int) -> Any:
        """Full of zeros."""
        with self.failing_as("allocate the board"):
            return self.device.create_buffer(size=size, usage=_STORAGE)

    def clear(self, buffer: Any) -> None:
        with self.failing_as("clear a buffer"):
            encoder = self.device.create_command_encoder()
            encoder.clear_buffer(buffer)
            self.device.queue.submit([encoder.finish()])

    def read(self, *spans: BufferRange) -> memoryview:
        """Their bytes end to end. It waits once, for these and for all that was submitted."""
        usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
        with self.failing_as("hand the cells back"):
            copy = self.device.create_buffer(size=sum(span.size for span in spans), usage=usage)
            encoder = self.device.create_command_encoder()
            filled = 0
            for span in spans:
                encoder.copy_buffer_to_buffer(span.buffer, span.start, copy, filled, span.size)
                filled += span.size
            self.device.queue.submit([encoder.finish()])
            copy.map_sync(wgpu.MapMode.READ)
            data = memoryview(copy.read_mapped())
            copy.destroy()
            return data

    def write(self, buffer: Any, start: int, data: np.ndarray) -> None:
        with self.failing_as("take the cells"):
            self.device.queue.write_buffer(buffer, start, np.ascontiguousarray(data))
            # Frees the staging copy.
            self.device.queue.submit([])
        self.wait()

    def wait(self) -> None:
        """Until all that was submitted is done."""
        with self.failing_as("finish its work"):
            self.device.queue.on_submitted_work_done_sync()


class ComputeShader:
    """A shader whose binding 0 is a `Job`, followed by storage buffers that it reads and writes."""

    def __init__(self, card: Gpu, source: str, reads: int, writes: int) -> None:
        self._card = card
        device = card.device
        kinds = ["uniform"] + ["read-only-storage"] * reads + ["storage"] * writes
        entries = [
            {
                "binding": binding,
                "visibility": wgpu.ShaderStage.COMPUTE,
                "buffer": {"type": kind, "has_dynamic_offset": binding == 0},
            }
            for binding, kind in enumerate(kinds)
        ]
        with card.failing_as("compile a kernel"):
            self._layout = device.create_bind_group_layout(entries=entries)
            self._module = device.create_shader_module(code=source)

    def pipeline(self, entry_point: str) -> Any:
        device = self._card.device
        with self._card.failing_as("compile a kernel"):
            return device.create_compute_pipeline(
                layout=device.create_pipeline_layout(bind_group_layouts=[self._layout]),
                compute={"module": self._module, "entry_point": entry_point},
            )

    def bind(self, queue: "DispatchQueue", *buffers: Any) -> Any:
        resources = [{"buffer": queue.jobs, "size": 4 * _JOB_WORDS}]
        resources += [{"buffer": buffer} for buffer in buffers]
        entries = [
            {"binding": binding, "resource": resource} for binding, resource in enumerate(resources)
        ]
        with self._card.failing_as("bind the board"):
            return self._card.device.create_bind_group(layout=self._layout, entries=entries)


@dataclass(frozen=True)
class EncodedBatch:
    """Encoded, and ready for one submission."""

    commands: Any
    jobs: NDArray[np.uint32]


class DispatchQueue:
    """Encodes dispatches and submits them. Each board has its own, for the sake of its jobs."""

    def __init__(self, card: Gpu) -> None:
        self._card = card
        usage = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        with card.failing_as("allocate the board"):
            self.jobs = card.device.create_buffer(size=4 * _JOB_WORDS * MAX_DISPATCHES, usage=usage)

    def encode(self, dispatches: Sequence[Dispatch]) -> EncodedBatch:
        """At most `MAX_DISPATCHES`. The card may be running an earlier batch meanwhile."""
        jobs = np.zeros((len(dispatches), _JOB_WORDS), np.uint32)
        jobs[:, : len(dispatches[0].job)] = [dispatch.job for dispatch in dispatches]
        with self._card.failing_as("run a kernel"):
            encoder = self._card.device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            pipeline = None
            for number, dispatch in enumerate(dispatches):
                if dispatch.pipeline is not pipeline:
                    compute.set_pipeline(pipeline := dispatch.pipeline)
                compute.set_bind_group(0, dispatch.bindings, [4 * _JOB_WORDS * number])
                compute.dispatch_workgroups(*dispatch.groups)
            compute.end()
            return EncodedBatch(encoder.finish(), jobs)

    def submit(self, batch: EncodedBatch) -> None:
        """Does not wait. The card takes writes and submissions in the order that they are made."""
        queue = self._card.device.queue
        with self._card.failing_as("run a kernel"):
            queue.write_buffer(self.jobs, 0, batch.jobs)
            queue.submit([batch.commands])

    def run(self, dispatches: Sequence[Dispatch]) -> None:
        """Any number of them, with no wait."""
        for start in range(0, len(dispatches), MAX_DISPATCHES):
            self.submit(self.encode(dispatches[start : start + MAX_DISPATCHES]))


@cache
def open_gpu() -> Gpu:
    """The fastest adapter, which is the software one if there is no other."""
    try:
        with quiet_drivers():
            return Gpu(wgpu.gpu.request_adapter_sync(power_preference="high-performance"))
    except (RuntimeError, wgpu.GPUError):
        raise GpuError(f"there is no graphics adapter to step on; {DRIVER_ADVICE}") from None
