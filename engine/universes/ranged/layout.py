"""Where the patches go, so that memory follows the cells and not the space between them.

The cells are cut apart along empty strips, across and down in turn. Each lump that is left gets a
patch, with room round it to grow into. Patches never overlap, so while each one's next generation
lies within it, they cannot affect each other.

    ┌───────┐ ┆ ┌─────────┐
    │  ▪▪   │ ┆ │  ▪▪ ▪   │
    └───────┘ ┆ └─────────┘
              ┆┄┄┄┄┄┄┄┄┄┄┄┄
              ┆     ┌─────┐
              ┆     │  ▪  │
              ┆     └─────┘
"""

import math
from collections.abc import Iterator

import numpy as np

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import Integers
from lifescope.engine.cells.blocks import SIDE, Blocks
from lifescope.engine.errors import Advice
from lifescope.engine.rules.ranged import Ranged
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Topology
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes.ranged.patch import patch_bytes
from lifescope.engine.universes.ranged.records import ALIGNMENT

Layout = list[tuple[Rect, Blocks]]
"""The place of each patch, and its cells."""

_SMALL_GRID = 1 << 24  # Cells that are not worth holding in parts.
_SPARE_BYTES = 1 << 26  # What may be spent on room, to save laying the cells out again soon.


def lay_out(cells: Blocks, rule: Ranged, topology: Topology, budget: Budget) -> Layout:
    """Raises `LimitError` if the patches would not fit. On a grid, keys count from its corner."""
    grid = topology.rect
    if grid is None:
        layout = _in_lumps(cells, rule, topology, budget)
        budget.check(_bytes_of(layout, rule, topology), "the pattern")
        return layout
    whole_bytes = patch_bytes(grid, rule, topology)
    is_small = grid.width * grid.height <= _SMALL_GRID
    if not (is_small or topology.mask or rule.fills_empty_space):
        layout = _in_lumps(cells.unpacked(budget), rule, topology, budget)
        is_inland = all(grid.grown(-1, -1).contains(rect) for rect, _ in layout)
        if is_inland and _bytes_of(layout, rule, topology) <= min(whole_bytes // 2, budget.limit):
            return layout
    budget.check(whole_bytes, f"a {grid.width}×{grid.height} board", Advice.USE_PLANE)
    return [(grid, cells)]


def _bytes_of(layout: Layout, rule: Ranged, topology: Topology) -> int:
    return sum(patch_bytes(rect, rule, topology) for rect, _ in layout)


def _in_lumps(cells: Blocks, rule: Ranged, topology: Topology, budget: Budget) -> Layout:
    # Room is counted in blocks. Boxes are a little loose, so even the least has some to spare.
    least = bits.divided_up(rule.reach + ALIGNMENT, SIDE)
    ample = 2 + bits.divided_up(4 * rule.reach, SIDE) + math.isqrt(cells.block_count) // 8
    tight, roomy = (list(_lumps(cells, room)) for room in (least, ample))
    affordable = min(budget.limit, 2 * _bytes_of(tight, rule, topology) + _SPARE_BYTES)
    return roomy if _bytes_of(roomy, rule, topology) <= affordable else tight


def _lumps(cells: Blocks, room: int) -> Iterator[tuple[Rect, Blocks]]:
    uncut = [np.arange(cells.block_count)] if cells.block_count else []
    while uncut:
        numbers = uncut.pop()
        keys = cells.keys[numbers]
        if parts := _cut(numbers, keys[:, 0], room) or _cut(numbers, keys[:, 1], room):
            uncut += parts
            continue
        span = Rect.between(*keys.min(0).tolist(), *(keys.max(0) + 1).tolist()).grown(room, room)
        rect = Rect(*(SIDE * number for number in span)).moved(cells.x, cells.y)
        yield rect, Blocks(keys, cells.words[:, numbers], cells.x, cells.y)


def _cut(numbers: Integers, places: Integers, room: int) -> list[Integers]:
    """At each gap that has room for both sides. Empty if there is none."""
    order = places.argsort()
    gaps = np.flatnonzero(np.diff(places[order]) > 2 * room)
    return np.split(numbers[order], gaps + 1) if len(gaps) else []
