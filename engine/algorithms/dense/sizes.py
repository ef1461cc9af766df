"""Works out from a grid's size how to store its cells, and the memory and threads they need.

These are worked out without allocating the cells, so that a grid that is too large can be refused
and the "auto" engine can estimate costs.
"""

from typing import NamedTuple

from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.grid import bits, ribbon
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule

MARGIN = 64
"""The overlap, in cells, at each end of a section of a long, narrow grid.

`ThinBoard` steps such a grid a section at a time, and the overlap gives the cells at a section's
ends their neighbours.
"""

_WINDOW_WORDS = 1 << 15  # The size of a thin board's window, in words of one plane.
_VERY_WIDE = 1 << 20

_BAND_WORDS = 40_000  # Two generations of a band fit a second-level cache.
_MAX_DEPTH = 32
_THREAD_WORDS = 100_000  # The fewest word updates that are worth handing to a thread.


def is_held_thin(width: int, height: int, topology: Topology) -> bool:
    """Return whether a grid is so long and narrow that it is best stored as a `ThinBoard`.

    The alternative, a `Board`, is a padded 2D array.
    """
    # Twisted edges join distant parts of the grid, which a thin board's window cannot see together.
    if topology.is_twisted or not ribbon.is_thin(width, height):
        return False
    # A plain board is faster, and wastes little until its few spare rows are very long.
    if width > height:
        return width >= _VERY_WIDE
    # A tall thin board is transposed, which is impossible for a hexagonal grid with offset rows.
    return topology.offset_rows is None


def stretch_words(thickness: int) -> int:
    """Return the length, in 64-cell words, of the sections in which a long, thin grid is stepped.

    `thickness` is the grid's shorter side, in cells.
    """
    return _WINDOW_WORDS // (thickness + 2)


def board_bytes(width: int, height: int, rule: Rule, topology: Topology) -> int:
    """Return the bytes needed to store and step every cell of a grid of this size.

    The cells would be in a `ThinBoard` if the grid is very long and thin, or else in a `Board`.
    """
    if not is_held_thin(width, height, topology):
        return dense_bytes(width, height, rule, topology)
    thickness, length = sorted((width, height))
    window = min(length, 64 * stretch_words(thickness)) + 2 * MARGIN
    lines = 8 * rule.state_bits * thickness * bits.words_for(length)
    mask = lines // rule.state_bits if topology.mask else 0
    return 2 * lines + mask + dense_bytes(window, thickness, rule, topology)


def dense_bytes(width: int, height: int, rule: Rule, topology: Topology) -> int:
    """Return the bytes that a `Board` needs to hold a grid of this size.

    That covers two generations, the border of extra cells just outside the grid, and any mask of
    cells that must stay dead.
    """
    edges = Edges(topology, width, height)
    # A mask is held twice: as it was given, and laid out as a bit plane.
    planes = 2 * rule.planes + (2 if topology.mask else 0)
    return 8 * planes * (height + 2) * edges.stride + edges.nbytes


class ThreadPlan(NamedTuple):
    """A plan for dividing a finite grid's rows among the threads that step it in compiled code."""

    threads: int
    depth: int
    """How many generations each thread steps its share of a grid before the threads sync."""
    band_rows: int
    """The number of a grid's rows that are stepped together, chosen to fit in the CPU's cache."""


def most_shares(work: int) -> int:
    """Return the most parts that `work` can be cut into, if each is to be worth a thread.

    `work` is the number of 64-cell words to step, times the generations.
    """
    return work // _THREAD_WORDS


def plan_threads(
    height: int, row_words: int, most_threads: int, most_depth: int = _MAX_DEPTH
) -> ThreadPlan:
    """Choose how many threads step a grid, and how many generations they step between syncs.

    Use as many threads as there is enough work for. Use as many generations as saves time, up to
    `most_depth`. `row_words` is the number of 64-bit words that store one row of cells.
    """
    band_rows = min(height, max(32, _BAND_WORDS // row_words))

    def depth_for(threads: int) -> int:
        # A band steps `depth` extra rows at each end, so a short band cannot afford to go deep.
        return max(1, min(_MAX_DEPTH, most_depth, band_rows // 8, height // (16 * threads)))

    threads = min(most_threads, height)
    while threads > 1 and most_shares(depth_for(threads) * height * row_words) < threads:
        threads -= 1
    return ThreadPlan(threads, depth_for(threads), band_rows)
