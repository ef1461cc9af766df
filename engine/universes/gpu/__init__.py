"""A board whose cells stay on the graphics card. Importing this loads wgpu.

    board.py        the universe
    card.py         the device, its programs and its queue
    bands.py        the cells, in buffers on the card
    kernel.py       `step.wgsl`, made for one rule
    stepper.py      hands the card a few milliseconds of stepping at a time
    readback.py     population, bounds and rasters, worked out by `readback.wgsl`
    self_check.py   compares a kernel with numpy before it gets a user's cells

A board runs on the thread that steps its world. For "auto", the card is opened and checked on a
loading thread first.
"""

from lifescope.engine.universes.gpu.board import GpuBoard
from lifescope.engine.universes.gpu.card import Card, open_card
from lifescope.engine.universes.gpu.self_check import check_driver

__all__ = ["Card", "GpuBoard", "check_driver", "open_card"]
