"""Drivers have bugs, so each kernel proves itself on a small soup before it gets a user's cells."""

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

# More than a tile each way, and no multiple of a word or of a dispatch's generations.
_RECT = Rect.centred(1013, 142)
_GENERATIONS = 1, 11
_LONG_REACH = 32  # From here, a software adapter would take too long over more than one.


def check_driver(card: Gpu, rule: Rule, topology: Topology) -> None:
    """The kernel depends on the grid's edges, its offset rows and whether it has a mask."""
    small = rule.grid_for(replace(topology, width=_RECT.width, height=_RECT.height, mask=None))
    mask = topology.mask and _small_mask(small.height, small.width)
    _check_small_board(card, rule, replace(small, mask=mask))


@cache
def _small_mask(*shape: int) -> Mask | None:
    return Mask.of(np.random.default_rng(1).random(shape) < 0.1)


@lru_cache(maxsize=64)
def _check_small_board(card: Gpu, rule: Rule, topology: Topology) -> None:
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
    on_card = GpuBoard(card, cells, rule, topology, 0)
    for goal in _GENERATIONS[:1] if rule.reach >= _LONG_REACH else _GENERATIONS:
        if _seen_at(on_numpy, rect, goal) != _seen_at(on_card, rect, goal):
            raise GpuError(f"{card.name} gave wrong cells in a self-check")


def _seen_at(universe: Universe, rect: Rect, goal: int) -> object:
    while universe.generation < goal:
        universe.step(goal - universe.generation, lambda: False)
    return universe.read(rect).tobytes(), universe.population(), universe.bounds()
