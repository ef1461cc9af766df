"""Runs a world and records each generation, for `World.populations` and `World.history`."""

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.algorithms.auto import PopulationRecord
from lifescope.engine.automaton import Automaton
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.pattern_data import invert_populations
from lifescope.engine.system.errors import describe_count
from lifescope.engine.system.memory import Budget

_EMPTY_RECT = Rect(0, 0, 0, 0)
_BYTES_PER_SNAPSHOT = 1024  # The overhead of a snapshot, besides its cells.


def populations(automaton: Automaton, generations: int) -> NDArray[np.int64]:
    what = f"an array of {describe_count(generations + 1)} populations"
    automaton.budget.check(8 * (generations + 1), what, "count fewer at a time")
    start = automaton.generation
    record = PopulationRecord(start, automaton.stored_population, generations)
    automaton.run(generations, record)
    invert_populations(record.populations, start, automaton.rule, automaton.topology)
    return record.populations


def history(automaton: Automaton, generations: int, every: int, region: Rect | None) -> States:
    """Step a world, and return its cells at every `every`-th generation, as one array.

    The array covers `region` if given. Otherwise it covers the whole grid if that is finite, or
    else all the area that the live cells reach.
    """
    count = generations // every + 1
    region = region or automaton.topology.rect
    if region:
        frames = _frames_of(region, automaton, count, every)
    else:
        frames = _frames_of_all_cells(automaton, count, every)
    automaton.run(generations % every)
    return frames


def _frames_of(region: Rect, automaton: Automaton, count: int, every: int) -> States:
    _check_frames(count, region, automaton.budget)
    frames = np.empty((count, region.height, region.width), np.uint8)
    for number in range(count):
        automaton.run(every if number else 0)
        frames[number] = automaton.read(region)
    return frames


def _frames_of_all_cells(automaton: Automaton, count: int, every: int) -> States:
    """Step a world, and return `count` frames of the smallest region that holds all its cells.

    That region is known only at the end, so snapshots are kept until then.
    """
    snapshots: list[Cells] = []
    snapshot_bytes = 0
    region = automaton.extent
    for number in range(count):
        automaton.run(every if number else 0)
        cells = automaton.snapshot().cells
        snapshots.append(cells)
        snapshot_bytes += cells.nbytes + _BYTES_PER_SNAPSHOT
        if extent := automaton.topology.extent(cells.bounds):
            region = extent.union(region or extent)
        _check_frames(count, region or _EMPTY_RECT, automaton.budget, snapshot_bytes)

    region = region or _EMPTY_RECT
    frames = np.zeros((count, region.height, region.width), np.uint8)
    for frame, cells in zip(frames, snapshots, strict=True):
        if bounds := cells.bounds:
            local = bounds.moved(-region.x, -region.y)
            states = bits.unpack(cells.dense(bounds), bounds.width)
            frame[local.y : local.bottom, local.x : local.right] = states
    return frames


def _check_frames(count: int, region: Rect, budget: Budget, other_bytes: int = 0) -> None:
    size = f"{describe_count(region.width)}×{describe_count(region.height)}"
    budget.check(
        count * max(1, region.width) * max(1, region.height) + other_bytes,
        f"an array of {describe_count(count)} frames of {size} cells",
        "pass a larger every=, or a smaller region=",
    )
