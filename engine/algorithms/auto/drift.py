"""Cells that recur in another place, as a ship's do.

Along a side that is endless or wraps straight round, a move changes nothing in the future of the
cells. So if one period moves them by (dx, dy), n periods move them n times as far.
"""

from itertools import product

from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import MAX_EXTENT, UNLIMITED, Blocks
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.topology import Surface, Topology

Move = tuple[int, int]
STILL: Move = (0, 0)

_MOST_BLOCKS = 1024  # More are hardly a ship, and are slow to move.


def corner_of(cells: Cells, topology: Topology) -> Move:
    """Where the cells have got to, along each side that they may move along, and 0 along others.

    Cells that are spread over the grid are taken to stand still, as their bounds tell nothing.
    """
    is_uniform = not (topology.is_twisted or topology.mask) and topology.offset_rows is None
    wraps = topology.surface is Surface.TORUS
    if not is_uniform or (topology.rect and not wraps) or cells.block_count > _MOST_BLOCKS:
        return STILL
    bounds = cells.bounds
    if bounds is None or max(bounds.width, bounds.height) > MAX_EXTENT // 2:
        return STILL

    def along(start: int, length: int, side: int) -> int:
        return start if not side or (wraps and 2 * length <= side) else 0

    return (
        along(bounds.x, bounds.width, topology.width),
        along(bounds.y, bounds.height, topology.height),
    )


def seen_from(cells: Cells, corner: Move) -> Cells:
    """With that corner at (0, 0), and laid out alike wherever they were."""
    return cells if corner == STILL else _moved(cells, -corner[0], -corner[1]).rebased(0, 0)


def _moved(cells: Cells, dx: int, dy: int) -> Blocks:
    return cells.plain_blocks(UNLIMITED).moved(dx, dy)


def moved_on(topology: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """What crosses an edge comes in at the opposite one."""
    width, height = topology.width, topology.height
    cells = _moved(cells, dx % width if width else dx, dy % height if height else dy)
    whole: Cells = Blocks.empty()
    for back in product({0, -width}, {0, -height}):
        part = _moved(cells, *back)
        if part.bounds:
            whole = algebra.xor(whole, algebra.cropped(part, topology.span(part.bounds)))
    return whole
