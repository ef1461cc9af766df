"""The choice of engine: which universe holds a world's cells, and which back end steps them.

Read `selector.py` first. A `Selector` holds the universe and runs a list of policies, each of
which makes one kind of decision. `policies_for`, below, lists those that `engine="auto"` uses. A
world that names its engine has a selector with no policies.

    selector.py        `Selector`, and the `Policy` base class, which says how to add a policy
    slices.py          a request to step, a universe with its measured speed, a record of counts

    periods.py         skips whole periods once the cells repeat
    density.py         moves a bounded grid between a dense board and sparse tiles
    far_from_edges.py  steps cells that are far from every edge as if they were on the plane
    race.py            races tiles against HashLife on the plane
      race_costs.py    estimates whether a race is worth starting
      race_judging.py  holds one race: the rival's trial, its credit and the verdict
    gpu_trial.py       tries the GPU on a board, and keeps it if it is faster
    compiling.py       moves from numpy to numba once that repays the wait

All of it runs on the thread that steps the world. It reads the time from a given clock and gets
universes from a given factory, so tests can supply a pretend machine.
"""

import time

from lifescope.engine.algorithms.auto.compiling import CompilePolicy
from lifescope.engine.algorithms.auto.density import DensityPolicy
from lifescope.engine.algorithms.auto.far_from_edges import FarFromEdgesPolicy
from lifescope.engine.algorithms.auto.gpu_trial import GpuPolicy
from lifescope.engine.algorithms.auto.periods import PeriodPolicy
from lifescope.engine.algorithms.auto.race import RacePolicy
from lifescope.engine.algorithms.auto.selector import Policy, Selector
from lifescope.engine.algorithms.auto.slices import PopulationRecord, Request, TimeSource
from lifescope.engine.algorithms.factory import UniverseFactory, check_engine
from lifescope.engine.grid.cells import Cells

__all__ = [
    "CompilePolicy",
    "Policy",
    "PopulationRecord",
    "Request",
    "Selector",
    "UniverseFactory",
    "check_engine",
    "policies_for",
    "start",
]


def start(
    factory: UniverseFactory,
    engine: str,
    cells: Cells,
    generation: int,
    clock: TimeSource = time.perf_counter,
) -> Selector:
    """Load the cells into their starting engine, and return a `Selector` that steps them."""
    if engine != "auto":
        return Selector(factory, factory.make(engine, cells, generation), [], clock)
    factory = factory.suited_to(cells)
    return Selector(factory, factory.make_first(cells, generation), policies_for(factory), clock)


def policies_for(factory: UniverseFactory) -> list[type[Policy]]:
    """Return the `Policy` classes with which `engine="auto"` speeds up this rule and grid.

    Each makes one kind of decision, such as when to try the GPU. A request to step passes through
    them in the order listed. A policy comes before those whose work it may shorten or skip, or
    whose errors it may recover from.
    """
    if factory.topology.is_open and not factory.is_larger_than_life:
        # Periods need no search here, as HashLife leaps over them.
        return [RacePolicy, CompilePolicy]
    policies: list[type[Policy]] = [PeriodPolicy]
    if factory.suits_tiles:
        # Inside the period policy, the density checks would be counted as time spent stepping.
        policies.insert(0, DensityPolicy)
        if factory.suits_plane:
            policies += [FarFromEdgesPolicy, RacePolicy]
    if factory.suits_gpu:
        policies.append(GpuPolicy)
    return [*policies, CompilePolicy]
