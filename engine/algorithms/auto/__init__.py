"""Which universe holds a pattern, and which back end steps it.

    runner.py    a request to step, and a universe with its measured speed
    tally.py     the populations of a run, for a request that wants them all
    chooser.py   keeps to a named engine, or starts on numpy and moves to numba
    board.py     on a bounded grid, tries the graphics card
    grid.py      there too, moves between a board and tiles, and skips whole periods
    cycles.py    finds those periods
    drift.py     how far they move the cells, if those are a ship
    inland.py    steps cells that are far from every edge as if they were on the plane
    plane.py     on the plane, races tiles against HashLife
    ranged.py    under Larger than Life, does as on a grid, but with no tiles to move to

A chooser is a policy. It learns the time from its clock and gets universes from its factory, so a
test can stand in for both. It runs on the thread that steps the world.
"""

import time

from lifescope.engine.algorithms.auto.compiling import RangedChooser
from lifescope.engine.algorithms.auto.far_from_edges import InlandChooser
from lifescope.engine.algorithms.auto.race import PlaneChooser
from lifescope.engine.algorithms.auto.selector import AutoChooser, Selector
from lifescope.engine.algorithms.auto.slices import PopulationRecord, Request, TimeSource
from lifescope.engine.algorithms.factory import ENGINES, UniverseFactory, check_engine
from lifescope.engine.grid.cells import Cells

__all__ = [
    "ENGINES",
    "AutoChooser",
    "PopulationRecord",
    "Request",
    "Selector",
    "UniverseFactory",
    "check_engine",
    "start",
]


def start(
    factory: UniverseFactory,
    engine: str,
    cells: Cells,
    generation: int,
    clock: TimeSource = time.perf_counter,
) -> Selector:
    if engine != "auto":
        return Selector(factory, factory.make(engine, cells, generation), clock)
    if factory.is_larger_than_life:
        return RangedChooser(factory, factory.make_first(cells, generation), clock)
    factory = factory.suited_to(cells)
    chooser = PlaneChooser if factory.topology.is_open else InlandChooser
    return chooser(factory, factory.make_first(cells, generation), clock)
