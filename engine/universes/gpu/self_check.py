"""Drivers have bugs, so each kernel proves itself on a small soup before it gets a user's cells."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import GpuError
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.mask import Mask
from lifescope.engine.space.topology import Topology
from lifescope.engine.universes.board import Board
from lifescope.engine.universes.gpu.board import GpuBoard
from lifescope.engine.universes.gpu.card import Card
from lifescope.engine.universes.protocol import Universe

# More than a tile each way, and no multiple of a word or of a dispatch's generations.
_RECT = Rect.centred(1013, 142)
_GENERATIONS = 1, 11


def check_driver(card: Card, rule: Rule, topology: Topology) -> None:
    """The kernel depends on the grid's edges, its offset rows and whether it has a mask."""
    mask = topology.mask and _small_mask()
    small = replace(topology, width=_RECT.width, height=_RECT.height, mask=mask)
    _check_small_board(card, rule, small)


@cache
def _small_mask() -> Mask | None:
    return Mask.of(np.random.default_rng(1).random((_RECT.height, _RECT.width)) < 0.1)


@lru_cache(maxsize=64)
def _check_small_board(card: Card, rule: Rule, topology: Topology) -> None:
    random = np.random.default_rng(0)
    shape = _RECT.height, _RECT.width
    states = random.integers(0, rule.states, shape, np.uint8)
    # Most cells are dead or alive, so that there are births however many states there are.
    states = np.where(random.random(shape) < 0.7, states & 1, states)
    if topology.mask:
        states[topology.mask.read(_RECT)] = 0
    cells = Blocks.from_states(states, _RECT.x, _RECT.y)
    on_numpy = Board(cells, rule, topology, _RECT, 0)
    on_card = GpuBoard(card, cells, rule, topology, 0)
    for goal in _GENERATIONS:
        if _seen_at(on_numpy, goal) != _seen_at(on_card, goal):
            raise GpuError(f"{card.name} gave wrong cells in a self-check")


def _seen_at(universe: Universe, goal: int) -> object:
    while universe.generation < goal:
        universe.step(goal - universe.generation, lambda: False)
    return universe.read(_RECT).tobytes(), universe.population(), universe.bounds()
