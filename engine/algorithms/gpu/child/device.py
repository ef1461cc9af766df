"""The GPU engine's wgpu device, with the few operations needed to hold and step grids of cells.

The engine does not share pygfx's device, on which frames would queue behind the stepping. Every
wgpu failure is raised as a `GpuError` of one line.
"""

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
"""The most dispatches in one submission to the GPU."""
_JOB_WORDS = 64  # Uniform offsets are multiples of 256 bytes.
_STORAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST


@dataclass(frozen=True)
class Dispatch:
    """One run of a compute shader over a grid of workgroups."""

    pipeline: Any
    bindings: Any
    job: Sequence[int]
    """A compute dispatch's arguments: the fields of its shader's uniform struct `Job`."""
    groups: tuple[int, int]
    """The number of GPU workgroups to launch along x and along y."""


class BufferRange(NamedTuple):
    """The `size` bytes of a buffer that begin at byte `start`."""

    buffer: Any
    start: int
    size: int


class Gpu:
    """A wgpu device on one adapter, which may be hardware or software."""

    def __init__(self, adapter: Any) -> None:
        self.name: str = adapter.info["device"]
        self.is_hardware = is_hardware(adapter)
        # With no limits asked for, a device gets the adapter's best.
        with self.failing_as("be opened"):
            self.device = adapter.request_device_sync()
        self.limits: dict[str, int] = dict(self.device.limits)

    @contextmanager
    def failing_as(self, what: str) -> Iterator[None]:
        """Turn any wgpu error in a `with` block into `GpuError("<GPU name> could not <what>")`."""
        try:
            yield
        except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
            raise GpuError(f"{self.name} could not {what} ({reason_for(error)})") from error

    def storage(self, size: int) -> Any:
        """Allocate a storage buffer of `size` bytes, full of zeros."""
        with self.failing_as("allocate the board"):
            return self.device.create_buffer(size=size, usage=_STORAGE)

    def clear(self, buffer: Any) -> None:
        with self.failing_as("clear a buffer"):
            encoder = self.device.create_command_encoder()
            encoder.clear_buffer(buffer)
            self.device.queue.submit([encoder.finish()])

    def read(self, *ranges: BufferRange) -> memoryview:
        """Return the bytes in some ranges of GPU buffers, joined end to end.

        This waits once for the GPU to finish all the work that it has been given.
        """
        usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
        with self.failing_as("hand the cells back"):
            copy = self.device.create_buffer(size=sum(part.size for part in ranges), usage=usage)
            encoder = self.device.create_command_encoder()
            filled = 0
            for part in ranges:
                encoder.copy_buffer_to_buffer(part.buffer, part.start, copy, filled, part.size)
                filled += part.size
            self.device.queue.submit([encoder.finish()])
            copy.map_sync(wgpu.MapMode.READ)
            data = memoryview(copy.read_mapped())
            copy.destroy()
            return data

    def write(self, buffer: Any, start: int, data: np.ndarray, waits: bool = True) -> None:
        """Copy `data` into a buffer at byte `start`, and by default wait until that is done."""
        with self.failing_as("take the cells"):
            self.device.queue.write_buffer(buffer, start, np.ascontiguousarray(data))
            # A submission lets wgpu free its staging copy of the data.
            self.device.queue.submit([])
        if waits:
            self.wait()

    def wait(self) -> None:
        """Wait until the GPU has done all the work that was submitted."""
        with self.failing_as("finish its work"):
            self.device.queue.on_submitted_work_done_sync()


class ComputeShader:
    """A compiled compute shader, and the layout of its bindings.

    Binding 0 is the uniform struct `Job`, which holds a dispatch's arguments. It is followed by
    `reads` read-only storage buffers, and then by `writes` writable ones.
    """

    def __init__(self, gpu: Gpu, source: str, reads: int, writes: int) -> None:
        self._gpu = gpu
        device = gpu.device
        kinds = ["uniform"] + ["read-only-storage"] * reads + ["storage"] * writes
        entries = [
            {
                "binding": binding,
                "visibility": wgpu.ShaderStage.COMPUTE,
                "buffer": {"type": kind, "has_dynamic_offset": binding == 0},
            }
            for binding, kind in enumerate(kinds)
        ]
        with gpu.failing_as("compile a kernel"):
            self._layout = device.create_bind_group_layout(entries=entries)
            self._module = device.create_shader_module(code=source)

    def pipeline(self, entry_point: str) -> Any:
        device = self._gpu.device
        with self._gpu.failing_as("compile a kernel"):
            return device.create_compute_pipeline(
                layout=device.create_pipeline_layout(bind_group_layouts=[self._layout]),
                compute={"module": self._module, "entry_point": entry_point},
            )

    def bind(self, queue: "DispatchQueue", *buffers: Any) -> Any:
        """Return a wgpu bind group for this shader, with `buffers` from binding 1 onwards.

        Binding 0 is `queue.jobs`, the uniform buffer that holds each dispatch's arguments.
        """
        resources = [{"buffer": queue.jobs, "size": 4 * queue.job_words}]
        resources += [{"buffer": buffer} for buffer in buffers]
        entries = [
            {"binding": binding, "resource": resource} for binding, resource in enumerate(resources)
        ]
        with self._gpu.failing_as("bind the board"):
            return self._gpu.device.create_bind_group(layout=self._layout, entries=entries)


@dataclass(frozen=True)
class EncodedBatch:
    """A GPU command buffer that is ready to submit, with the arguments of its dispatches."""

    commands: Any
    jobs: NDArray[np.uint32]


class DispatchQueue:
    """A queue that encodes the compute shader dispatches for one grid and submits them to the GPU.

    It also holds the dispatches' arguments.
    """

    def __init__(self, gpu: Gpu, job_words: int = _JOB_WORDS) -> None:
        self._gpu, self.job_words = gpu, job_words
        usage = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        with gpu.failing_as("allocate the board"):
            self.jobs = gpu.device.create_buffer(size=4 * job_words * MAX_DISPATCHES, usage=usage)

    def encode(self, dispatches: Sequence[Dispatch]) -> EncodedBatch:
        """Record up to `MAX_DISPATCHES` shader dispatches in a GPU command buffer.

        This is safe while the GPU is still running an earlier command buffer.
        """
        jobs = np.zeros((len(dispatches), self.job_words), np.uint32)
        for row, dispatch in zip(jobs, dispatches, strict=True):
            row[: len(dispatch.job)] = dispatch.job
        with self._gpu.failing_as("run a kernel"):
            encoder = self._gpu.device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            pipeline = None
            for number, dispatch in enumerate(dispatches):
                if dispatch.pipeline is not pipeline:
                    compute.set_pipeline(pipeline := dispatch.pipeline)
                compute.set_bind_group(0, dispatch.bindings, [4 * self.job_words * number])
                compute.dispatch_workgroups(*dispatch.groups)
            compute.end()
            return EncodedBatch(encoder.finish(), jobs)

    def submit(self, batch: EncodedBatch) -> None:
        """Send encoded commands and their arguments to the GPU, without waiting for them.

        The arguments overwrite one buffer that all batches share. That is safe, because the GPU
        does the write only after the commands that were submitted earlier.
        """
        queue = self._gpu.device.queue
        with self._gpu.failing_as("run a kernel"):
            queue.write_buffer(self.jobs, 0, batch.jobs)
            queue.submit([batch.commands])

    def run(self, dispatches: Sequence[Dispatch]) -> None:
        """Send any number of compute shader dispatches to the GPU, without waiting for them."""
        for start in range(0, len(dispatches), MAX_DISPATCHES):
            self.submit(self.encode(dispatches[start : start + MAX_DISPATCHES]))


@cache
def open_gpu() -> Gpu:
    """Open the fastest graphics adapter, which is a software driver if there is no GPU."""
    try:
        with quiet_drivers():
            return Gpu(wgpu.gpu.request_adapter_sync(power_preference="high-performance"))
    except (RuntimeError, wgpu.GPUError):
        raise GpuError(f"there is no graphics adapter to step on; {DRIVER_ADVICE}") from None
