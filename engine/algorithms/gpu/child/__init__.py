"""The part of the "gpu" engine that runs in the child process. Importing this loads wgpu.

Read `board.py` first.

    server.py                    the functions that the parent calls
    board.py                     a finite grid on the GPU, which joins the parts below
    device.py                    the wgpu device, its shaders and its queue
    bands.py                     the cells, in buffers on the GPU
    stepper.py                   cuts the stepping into batches of a few milliseconds
    kernel.py                    the interface of a kernel, a shader that steps the cells
    circuit_kernel.py            `step.wgsl`, for rules that look at a 3×3 square
    larger_than_life_kernel.py   `larger_than_life.wgsl`
    readback.py                  population, bounds and images, from `readback.wgsl`
    self_check.py                compares a kernel with numpy before it gets a user's cells

All of this runs on the child's main thread, except that "lifescope-timekeeper" times the batches.
"""

from lifescope.engine.algorithms.gpu.child.board import GpuBoard
from lifescope.engine.algorithms.gpu.child.device import Gpu, open_gpu
from lifescope.engine.algorithms.gpu.child.self_check import check_driver

__all__ = ["Gpu", "GpuBoard", "check_driver", "open_gpu"]
