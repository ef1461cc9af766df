"""Checks each GPU kernel against numpy on a small soup before use, since drivers have bugs."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from lifescope.engine.algorithms.gpu.child.board import GpuBoard
from lifescope.engine.algorithms.gpu.child.device import Gpu
from lifescope.engine.algorithms.gpu.guarded import make_on_cpu
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Mask, Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system.errors import GpuError

# The soup spans more than one tile each way, and ends part of the way through a word.
# The last generation is no multiple of those in a dispatch.
_RECT = Rect.centred(1013, 142)
_GENERATIONS = 1, 11
_LONG_REACH = 32  # From this range up, checking 11 generations is too slow on a software adapter.


def check_driver(gpu: Gpu, rule: Rule, topology: Topology) -> None:
    """Raise `GpuError` unless the GPU and numpy get the same cells from a small test soup.

    The test grid matches `topology` in everything that affects the GPU's code: how the edges are
    joined, whether rows are staggered as hexagons, and whether some cells are forced to stay dead.
    """
    small = rule.grid_for(replace(topology, width=_RECT.width, height=_RECT.height, mask=None))
    mask = topology.mask and _small_mask(small.height, small.width)
    _check_small_board(gpu, rule, replace(small, mask=mask))


@cache
def _small_mask(*shape: int) -> Mask | None:
    return Mask.of(np.random.default_rng(1).random(shape) < 0.1)


@lru_cache(maxsize=64)
def _check_small_board(gpu: Gpu, rule: Rule, topology: Topology) -> None:
    random = np.random.default_rng(0)
    rect = Rect.centred(topology.width, topology.height)
    shape = rect.height, rect.width
    states = random.integers(0, rule.states, shape, np.uint8)
    # Most cells are dead or alive, so that there are births however many states there are.
    states = np.where(random.random(shape) < 0.7, states & 1, states)
    if isinstance(rule, LargerThanLife):
        # In an even soup, large neighbourhoods would all have much the same sum.
        crowding = np.linspace(-1.2, 1.2, rect.width)
        states = np.where(random.random(shape) < abs(crowding), crowding > 0, states)
    if topology.mask:
        states[topology.mask.read(rect)] = 0
    cells = Blocks.from_states(states, rect.x, rect.y)
    on_numpy = make_on_cpu(cells, rule, topology, 0)
    on_gpu = GpuBoard(gpu, cells, rule, topology, 0)
    for goal in _GENERATIONS[:1] if rule.reach >= _LONG_REACH else _GENERATIONS:
        if _step_and_observe(on_numpy, rect, goal) != _step_and_observe(on_gpu, rect, goal):
            raise GpuError(f"{gpu.name} gave wrong cells in a self-check")


def _step_and_observe(universe: Universe, rect: Rect, goal: int) -> object:
    """Step a grid to generation `goal`, and return its cells in `rect`, population and bounds."""
    while universe.generation < goal:
        universe.step(goal - universe.generation, lambda: False)
    return universe.read(rect).tobytes(), universe.population(), universe.bounds()
