"""The functions that run in the GPU's child process, called through `GpuProcess.call`.

The grids of cells (*boards*) live here, each under a number that the parent process chooses.
"""

import time

from lifescope.engine.algorithms.gpu.child.board import GpuBoard
from lifescope.engine.algorithms.gpu.child.device import open_gpu
from lifescope.engine.algorithms.gpu.child.self_check import check_driver
from lifescope.engine.algorithms.gpu.process import caller_wants_to_stop
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule

_ASK_EVERY_SECONDS = 0.02

_boards: dict[int, GpuBoard] = {}


def describe_adapter() -> tuple[str, bool]:
    """Return the graphics adapter's name, and whether it is a real GPU, not a software one."""
    gpu = open_gpu()
    return gpu.name, gpu.is_hardware


def self_check(rule: Rule, topology: Topology) -> None:
    """Raise `GpuError` unless the GPU gets the same cells as numpy for this rule and topology."""
    check_driver(open_gpu(), rule, topology)


def make_board(number: int, rule: Rule, topology: Topology) -> int:
    """Make an empty grid of cells on the GPU, and return its size in bytes."""
    self_check(rule, topology)
    _boards[number] = GpuBoard(open_gpu(), Blocks.empty(), rule, topology, 0)
    return _boards[number].nbytes


def drop_board(number: int) -> None:
    _boards.pop(number, None)


def step(number: int, generation: int, generations: int) -> int:
    """Advance the GPU grid with ID `number` by up to `generations`; return the generation reached.

    The parent process gives the starting `generation`, since it may have skipped whole periods of a
    pattern that repeats.
    """
    asked = time.perf_counter()

    def stop() -> bool:
        nonlocal asked
        if time.perf_counter() - asked < _ASK_EVERY_SECONDS:
            return False
        asked = time.perf_counter()
        return caller_wants_to_stop()

    board = _boards[number]
    board.generation = generation
    board.step(generations, stop)
    return board.generation


def population(number: int) -> int:
    return _boards[number].population()


def bounds(number: int) -> Rect | None:
    return _boards[number].bounds()


def raster(number: int, view: Rect, shift: int, palette: StateColours | None) -> Raster:
    return _boards[number].raster(view, shift, palette)


def read_rows(number: int, top: int, bottom: int) -> Words:
    return _boards[number]._rows(top, bottom)


def write_rows(number: int, top: int, words: Words) -> None:
    _boards[number]._set_rows(top, words)
