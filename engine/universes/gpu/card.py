"""The engine's own wgpu device. On the window's, frames would queue behind the stepping."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import wgpu

from lifescope.engine.errors import GpuError
from lifescope.engine.support.drivers import DRIVER_ADVICE, quiet_drivers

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


class Card:
    def __init__(self, adapter: Any) -> None:
        self.name: str = adapter.info["device"]
        self.is_hardware = is_hardware(adapter)
        # With no limits asked for, a device gets the adapter's best.
        self.device = adapter.request_device_sync()
        self.limits: dict[str, int] = dict(self.device.limits)

    @contextmanager
    def failing_as(self, what: str) -> Iterator[None]:
        try:
            yield
        except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
            cause = (
                str(error).strip().splitlines()[-1].strip() if str(error).strip() else "no reason"
            )
            raise GpuError(f"{self.name} could not {what} ({cause})") from error

    def storage(self, size: int) -> Any:
        """Full of zeros."""
        with self.failing_as("allocate the board"):
            return self.device.create_buffer(size=size, usage=_STORAGE)

    def read(self, buffer: Any, start: int, size: int) -> memoryview:
        with self.failing_as("hand the cells back"):
            return memoryview(self.device.queue.read_buffer(buffer, start, size))

    def write(self, buffer: Any, start: int, data: np.ndarray) -> None:
        with self.failing_as("take the cells"):
            self.device.queue.write_buffer(buffer, start, np.ascontiguousarray(data))
            # Frees the staging copy.
            self.device.queue.submit([])
            self.device.queue.on_submitted_work_done_sync()


class Program:
    """A shader whose binding 0 is a `Job`, followed by storage buffers that it reads and writes."""

    def __init__(self, card: Card, source: str, reads: int, writes: int) -> None:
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

    def bind(self, queue: "Queue", *buffers: Any) -> Any:
        resources = [{"buffer": queue.jobs, "size": 4 * _JOB_WORDS}]
        resources += [{"buffer": buffer} for buffer in buffers]
        entries = [
            {"binding": binding, "resource": resource} for binding, resource in enumerate(resources)
        ]
        with self._card.failing_as("bind the board"):
            return self._card.device.create_bind_group(layout=self._layout, entries=entries)


class Queue:
    """Submits dispatches and waits for them. Each board has its own, so threads share nothing."""

    def __init__(self, card: Card) -> None:
        self._card = card
        usage = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        with card.failing_as("allocate the board"):
            self.jobs = card.device.create_buffer(size=4 * _JOB_WORDS * MAX_DISPATCHES, usage=usage)

    def run(self, dispatches: Sequence[Dispatch], clear: Any = None) -> None:
        """First zeroes the buffer `clear`."""
        device = self._card.device
        for start in range(0, len(dispatches), MAX_DISPATCHES):
            batch = dispatches[start : start + MAX_DISPATCHES]
            jobs = np.zeros((len(batch), _JOB_WORDS), np.uint32)
            jobs[:, : len(batch[0].job)] = [dispatch.job for dispatch in batch]
            with self._card.failing_as("run a kernel"):
                device.queue.write_buffer(self.jobs, 0, jobs)
                encoder = device.create_command_encoder()
                if clear is not None and start == 0:
                    encoder.clear_buffer(clear)
                compute = encoder.begin_compute_pass()
                pipeline = None
                for number, dispatch in enumerate(batch):
                    if dispatch.pipeline is not pipeline:
                        compute.set_pipeline(pipeline := dispatch.pipeline)
                    compute.set_bind_group(0, dispatch.bindings, [4 * _JOB_WORDS * number])
                    compute.dispatch_workgroups(*dispatch.groups)
                compute.end()
                device.queue.submit([encoder.finish()])
                device.queue.on_submitted_work_done_sync()


def is_hardware(adapter: Any) -> bool:
    # OpenGL does not say what kind a device is, so an unknown one may well be software.
    return adapter.info["adapter_type"] in ("DiscreteGPU", "IntegratedGPU", "VirtualGPU")


@cache
def open_card() -> Card:
    """The fastest adapter, which is the software one if there is no other."""
    try:
        with quiet_drivers():
            return Card(wgpu.gpu.request_adapter_sync(power_preference="high-performance"))
    except (RuntimeError, wgpu.GPUError):
        raise GpuError(f"there is no graphics adapter to step on; {DRIVER_ADVICE}") from None
