"""A board whose cells stay on the graphics card. Importing this loads wgpu.

    server.py       the child process that holds the boards
    board.py        the universe
    card.py         the device, its programs and its queue
    bands.py        the cells, in buffers on the card
    kernel.py       `step.wgsl`, made for one rule
    stepper.py      cuts the stepping into batches
    ranged_stepper.py   does both for `ranged.wgsl`, which steps Larger than Life
    pacer.py        keeps each to a few milliseconds, and encodes the next while one runs
    readback.py     population, bounds and rasters, worked out by `readback.wgsl`
    self_check.py   compares a kernel with numpy before it gets a user's cells

It runs on the main thread of that process, and "lifescope-timekeeper" times the batches.
`remote/` is the side of the parent.
"""

from lifescope.engine.algorithms.gpu.child.board import GpuBoard
from lifescope.engine.algorithms.gpu.child.device import Gpu, open_gpu
from lifescope.engine.algorithms.gpu.child.self_check import check_driver

__all__ = ["Gpu", "GpuBoard", "check_driver", "open_gpu"]
