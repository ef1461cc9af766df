"""How much of a bounded grid is changing, and what each way of storing it would cost to step.

One way keeps only the occupied 64×64 tiles of cells. The other keeps every cell in one array.

The unit of cost is the time that one thread takes to step one 64-cell word of that array, with the
same library (numpy or numba). That keeps the costs much the same for every rule and machine.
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

_PATCHES = 8  # The most patches in a sample.
_PATCH_BLOCKS = 32  # The area of a patch, in blocks.
_GPU_THREADS = 100  # A GPU is taken to be as fast as this many threads.


class Activity(NamedTuple):
    """A count or estimate of how much of a grid is occupied, and how much of it is changing."""

    held: float
    """How many of the grid's 64×64 squares of cells contain at least one live cell."""
    awake: float
    """How many of the grid's 64×64 squares of cells differ from two generations before."""
    rows: float
    """How many 64-cell rows need stepping, added up over all the grid's 64×64 squares.

    A row needs stepping if it, or a row next to it, differs from two generations before.
    """

    @classmethod
    def guessed(cls, blocks: int) -> "Activity":
        """Guess how much of a grid will change in each generation, before any has been stepped.

        `blocks` is how many 64×64 squares of cells are occupied. The guess is that all of those
        change, and that half of their rows need stepping.
        """
        return cls(blocks, blocks, blocks * SIDE / 2)


def sparse_cost(activity: Activity, engine: str, generations: float) -> float:
    """Estimate the time that one generation takes if only changing 64×64 tiles are stepped.

    `generations` is how many generations the caller asks for in each call. The unit of the result
    is the time to step 64 cells of a grid that is stored as one whole array.
    """
    held, awake, rows = activity
    if engine == "numpy":
        return 12_000 + 150 * awake + held
    # Every request goes over all the tiles, and so does whatever is asked of the cells after it.
    return 10 + 15 * awake + 2 * rows + (10_000 + 100 * held) / generations


def dense_cost(words: int, topology: Topology, engine: str) -> float:
    """Estimate the time that one generation takes when every cell of a grid is stepped.

    `words` is the grid's size in 64-bit words, at one bit a cell. The unit of the result is the
    time that one thread takes to step one such word.
    """
    # Twisted edges are joined by numpy, a generation at a time.
    ghosts = 2 * (topology.width + topology.height) * topology.is_twisted
    if engine == "numpy":
        return 3_000 + words + ghosts
    if engine == "gpu":
        return 1_000 + words / _GPU_THREADS
    height = topology.height or max(1, words // bits.words_for(topology.width))
    depth = 1 if topology.is_twisted else height
    threads = sizes.plan_threads(height, bits.divided_up(words, height), cores(), depth).threads
    return words / threads + (20_000 + 6 * ghosts if ghosts else 0)


class ActivitySample:
    """A copy of a few rectangles of a grid, to see how many cells change in two generations.

    The rectangles lie along the grid's diagonal.
    """

    def __init__(self, universe: Universe, area: Rect, planes: int) -> None:
        self._planes = planes
        self.due = universe.generation + 2
        """The generation at which to measure how much of a grid is still changing.

        A few sample rectangles are then compared with a copy of them made two generations earlier.
        """
        width = min(area.width, SIDE * _PATCH_BLOCKS)
        height = min(area.height, SIDE * (_PATCH_BLOCKS // bits.words_for(width)))
        count = min(_PATCHES, bits.divided_up(area.width * area.height, width * height))
        self._sampled_share = count * width * height / (area.width * area.height)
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
        """Estimate how much of the grid is changing, by comparing parts with an earlier copy.

        `universe` must be at generation `due`, two generations after the copy was made.
        """
        now = self._read(universe)
        changed = bits.any_plane(now ^ self._before) != 0
        near = changed | np.roll(changed, 1, axis=1) | np.roll(changed, -1, axis=1)
        tops = np.arange(0, changed.shape[1], SIDE)
        held, awake = (np.bitwise_or.reduceat(one, tops, axis=1) for one in (now.any(0), changed))
        return Activity(
            *(np.count_nonzero(one) / self._sampled_share for one in (held, awake, near))
        )

    def _read(self, universe: Universe) -> bits.Words:
        """Return the cells of the few rectangles sampled to see how much of a grid is changing.

        Their states are packed 64 cells to a word, and indexed `[state bit, rectangle, row, word]`.
        """
        patches = [
            universe.extract(patch).blocks(UNLIMITED).dense(patch) for patch in self._patches
        ]
        return np.stack([bits.with_planes(patch, self._planes) for patch in patches], axis=1)
