"""Which kind of board holds a grid, and how much memory that takes.

How a board's rows are shared among threads, and how many generations each takes at a time.
"""

from typing import NamedTuple

from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.grid import bits, ribbon
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule

MARGIN = 64
"""The cells by which a thin board's window reaches beyond its stretch, at either end."""

_WINDOW_WORDS = 1 << 15
_VERY_WIDE = 1 << 20


def is_held_thin(width: int, height: int, topology: Topology) -> bool:
    # Twisted edges join distant stretches.
    if topology.is_twisted or not ribbon.is_thin(width, height):
        return False
    # A plain board is faster, and wastes little until its few spare rows are very long.
    if width > height:
        return width >= _VERY_WIDE
    # Offset rows cannot be transposed.
    return topology.offset_rows is None


def stretch_words(thickness: int) -> int:
    """How much of a thin board's length is stepped at once."""
    return _WINDOW_WORDS // (thickness + 2)


def board_bytes(width: int, height: int, rule: Rule, topology: Topology) -> int:
    """Two generations, and whatever else grows with the board."""
    if not is_held_thin(width, height, topology):
        return dense_bytes(width, height, rule, topology)
    thickness, length = sorted((width, height))
    window = min(length, 64 * stretch_words(thickness)) + 2 * MARGIN
    lines = 8 * rule.state_bits * thickness * bits.words_for(length)
    mask = lines // rule.state_bits if topology.mask else 0
    return 2 * lines + mask + dense_bytes(window, thickness, rule, topology)


def dense_bytes(width: int, height: int, rule: Rule, topology: Topology) -> int:
    edges = Edges(topology, width, height)
    # A mask is held as it was given, and again in the layout of a plane.
    planes = 2 * rule.planes + (2 if topology.mask else 0)
    return 8 * planes * (height + 2) * edges.stride + edges.nbytes


_BAND_WORDS = 40_000  # Two generations of a band fit a second-level cache.
_MAX_DEPTH = 32
_THREAD_WORDS = 100_000  # Word updates that repay a hand-off to another thread.


class ThreadPlan(NamedTuple):
    threads: int
    depth: int
    """Generations between one meeting of the threads and the next."""
    band_rows: int


def plan_threads(
    height: int, row_words: int, most_threads: int, most_depth: int = _MAX_DEPTH
) -> ThreadPlan:
    """As many threads as have enough to do, each as deep as its share of the rows affords."""
    band_rows = min(height, max(32, _BAND_WORDS // row_words))

    def depth_for(threads: int) -> int:
        # Bands overlap by their depth, so low ones cannot afford many generations.
        return max(1, min(_MAX_DEPTH, most_depth, band_rows // 8, height // (16 * threads)))

    threads = min(most_threads, height)
    while threads > 1 and depth_for(threads) * height * row_words < threads * _THREAD_WORDS:
        threads -= 1
    return ThreadPlan(threads, depth_for(threads), band_rows)
