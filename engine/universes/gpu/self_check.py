"""Drivers have bugs, so each kernel proves itself on a small soup before it gets a user's cells."""

from functools import lru_cache

import numpy as np

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import GpuError
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.universes.board import Board
from lifescope.engine.universes.gpu.board import GpuBoard
from lifescope.engine.universes.gpu.card import Card
from lifescope.engine.universes.protocol import Universe

# More than a tile each way, and no multiple of a word or of a dispatch's generations.
_RECT = Rect.centred(1013, 142)
_GENERATIONS = 1, 11


@lru_cache(maxsize=64)
def check_driver(card: Card, rule: Rule, surface: Surface) -> None:
    random = np.random.default_rng(0)
    shape = _RECT.height, _RECT.width
    states = random.integers(0, rule.states, shape, np.uint8)
    states = np.where(random.random(shape) < 0.7, states & 1, states)
    cells = Blocks.from_states(states, _RECT.x, _RECT.y)
    topology = Topology(surface, _RECT.width, _RECT.height)
    ours, theirs = Board(cells, rule, topology, _RECT, 0), GpuBoard(card, cells, rule, topology, 0)
    for goal in _GENERATIONS:
        if _seen_at(ours, goal) != _seen_at(theirs, goal):
            raise GpuError(f"{card.name} gave wrong cells in a self-check")


def _seen_at(universe: Universe, goal: int) -> object:
    while universe.generation < goal:
        universe.step(goal - universe.generation, lambda: False)
    return universe.read(_RECT).tobytes(), universe.population(), universe.bounds()
