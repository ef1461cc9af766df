"""How much of a bounded grid is changing, and what stepping it sparsely or densely would cost.

Costs are counted in the time that one thread takes for a word of a dense board, on the same back
end. That keeps them much the same for every rule and machine.
"""

from typing import NamedTuple

import numpy as np

from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid import bits
from lifescope.engine.grid.blocks import SIDE, UNLIMITED
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.system.threads import cores

_PATCHES = 8
_PATCH_BLOCKS = 32
_CARD_THREADS = 100  # What a graphics card is taken to be worth.


class Activity(NamedTuple):
    held: float
    """Blocks that hold a cell."""
    awake: float
    """Blocks that differ from two generations before."""
    rows: float
    """Their rows that do, and those next to them."""

    @classmethod
    def guessed(cls, blocks: int) -> "Activity":
        """For cells that have not been stepped yet."""
        return cls(blocks, blocks, blocks * SIDE / 2)


def sparse_cost(activity: Activity, engine: str, generations: float) -> float:
    """Of a generation, when that many are asked for at a time."""
    held, awake, rows = activity
    if engine == "numpy":
        return 12_000 + 150 * awake + held
    # Every request goes over all the tiles, and so does whatever is asked of the cells after it.
    return 10 + 15 * awake + 2 * rows + (10_000 + 100 * held) / generations


def dense_cost(words: int, topology: Topology, engine: str) -> float:
    """Of a generation."""
    # Twisted edges are joined by numpy, a generation at a time.
    ghosts = 2 * (topology.width + topology.height) * topology.is_twisted
    if engine == "numpy":
        return 3_000 + words + ghosts
    if engine == "gpu":
        return 1_000 + words / _CARD_THREADS
    height = topology.height or max(1, words // bits.words_for(topology.width))
    depth = 1 if topology.is_twisted else height
    threads = sizes.plan_threads(height, bits.divided_up(words, height), cores(), depth).threads
    return words / threads + (20_000 + 6 * ghosts if ghosts else 0)


class ActivitySample:
    """Some patches of a dense board, spread along its diagonal, to look at again later."""

    def __init__(self, universe: Universe, area: Rect, planes: int) -> None:
        self._planes = planes
        self.due = universe.generation + 2
        """The generation to compare them with."""
        width = min(area.width, SIDE * _PATCH_BLOCKS)
        height = min(area.height, SIDE * (_PATCH_BLOCKS // bits.words_for(width)))
        count = min(_PATCHES, bits.divided_up(area.width * area.height, width * height))
        self._share = count * width * height / (area.width * area.height)
        self._patches = [
            Rect(
                area.x + (area.width - width) * (2 * number + 1) // (2 * count),
                area.y + (area.height - height) * (2 * number + 1) // (2 * count),
                width,
                height,
            )
            for number in range(count)
        ]
        self._before = self._read(universe)

    def activity(self, universe: Universe) -> Activity:
        """Of the whole area, once the universe is at the generation that is `due`."""
        now = self._read(universe)
        changed = bits.any_plane(now ^ self._before) != 0
        near = changed | np.roll(changed, 1, axis=1) | np.roll(changed, -1, axis=1)
        tops = np.arange(0, changed.shape[1], SIDE)
        held, awake = (np.bitwise_or.reduceat(one, tops, axis=1) for one in (now.any(0), changed))
        return Activity(*(np.count_nonzero(one) / self._share for one in (held, awake, near)))

    def _read(self, universe: Universe) -> bits.Words:
        """As `[plane, patch, row, word]`."""
        patches = [
            universe.extract(patch).blocks(UNLIMITED).dense(patch) for patch in self._patches
        ]
        return np.stack([bits.with_planes(patch, self._planes) for patch in patches], axis=1)
