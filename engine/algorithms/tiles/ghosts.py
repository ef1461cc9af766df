"""Tiles on a bounded grid's edge, in numba code. `border.py` explains seams and ghosts.

Such a tile is stepped into a scratch tile, from which only the grid's own cells are taken. The
ghosts of those that changed are then set, and wake rows as any change does. A ghost may share its
word with another thread's cells, so both are done under the edge lock.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.algorithms.tiles.border import (
    BOTTOM,
    LEFT,
    RIGHT,
    SEAM_COUNT,
    SEAM_WORDS,
    SEAMS,
    TOP,
)
from lifescope.engine.algorithms.tiles.desk import CHANGES, SCRATCH
from lifescope.engine.algorithms.tiles.links import Tiles, find_or_add, plane_start
from lifescope.engine.algorithms.tiles.store import RECORD, X, Y
from lifescope.engine.algorithms.tiles.waking import Stripe, announce
from lifescope.engine.codegen.intrinsics import set_bits, trailing_zeros
from lifescope.engine.codegen.layout import TILE_WORDS


@njit
def _low_bits(count: int) -> int:
    return -1 if count >= 64 else ~(-1 << max(0, count))


@njit
def is_on_edge(border: Any, x: int, y: int) -> bool:
    left, top = 64 * x, 64 * y
    is_within_sides = (left > border[LEFT]) & (left + 64 < border[RIGHT])
    return not (is_within_sides & (top > border[TOP]) & (top + 64 < border[BOTTOM]))


@njit
def take_inside(tiles: Tiles, desk: Any, border: Any, tile: int, target: int, dirty: int) -> int:
    """Copies the grid's own cells from the scratch tile, and leaves there which of them changed.
    Sets the masks of changed rows as the kernel would, and gives the gain in population."""
    cells, records, _, _, planes = tiles
    left, top = 64 * records[tile * RECORD + X], 64 * records[tile * RECORD + Y]
    columns = _low_bits(border[RIGHT] - left) if left >= border[LEFT] else 0
    dirty &= _low_bits(border[BOTTOM] - top) if top >= border[TOP] else 0
    changed = changed_west = changed_east = gained = 0
    while dirty:
        row = trailing_zeros(dirty)
        dirty &= dirty - 1
        differs = before = after = 0
        for word in range(1 + row, planes * TILE_WORDS, TILE_WORDS):
            flips = (desk[SCRATCH + word] ^ cells[target + word]) & columns
            before |= cells[target + word]
            cells[target + word] ^= flips
            after |= cells[target + word]
            differs |= flips
        gained += set_bits(after) - set_bits(before)
        desk[SCRATCH + 1 + row] = differs
        changed |= int(differs != 0) << row
        changed_west |= (differs & 1) << row
        changed_east |= int(differs < 0) << row
    desk[CHANGES] = changed
    desk[CHANGES + 1] = changed_west
    desk[CHANGES + 2] = changed_east
    return gained


@njit
def _changed_along(desk: Any, is_row: int, place: int) -> int:
    """A bit for each changed cell in a row or a column of the tile that `take_inside` took."""
    rows = desk[CHANGES]
    if is_row:
        return int(desk[SCRATCH + 1 + place]) if (rows >> place) & 1 else 0
    changed = 0
    while rows:
        row = trailing_zeros(rows)
        rows &= rows - 1
        changed |= ((desk[SCRATCH + 1 + row] >> place) & 1) << row
    return changed


@njit
def update_ghosts(
    tiles: Tiles, stripe: Stripe, border: Any, queue: Any, queued: int, tile: int, phase: int
) -> int:
    """Those of the cells that have just changed in this tile. Gives the queue's new length."""
    cells, records, table, state, planes = tiles
    desk = stripe[0]
    tile_x, tile_y = records[tile * RECORD + X], records[tile * RECORD + Y]
    for seam in range(SEAMS, SEAMS + border[SEAM_COUNT] * SEAM_WORDS, SEAM_WORDS):
        is_row, line = border[seam], border[seam + 1]
        along, across = (tile_x, tile_y) if is_row else (tile_y, tile_x)
        if line >> 6 != across:
            continue
        first, end = border[seam + 2] - 64 * along, border[seam + 3] - 64 * along
        changed = _changed_along(desk, is_row, line & 63) & _low_bits(end) & ~_low_bits(first)
        while changed:
            place = trailing_zeros(changed)
            changed &= changed - 1
            column, row = (place, line & 63) if is_row else (line & 63, place)
            x = border[seam + 4] + (64 * along + place) * border[seam + 6]
            y = border[seam + 5] + (64 * along + place) * border[seam + 7]
            holder = find_or_add(records, table, state, x >> 6, y >> 6)
            ghost_column, ghost_row = x & 63, y & 63
            for plane in range(planes):
                cell = (cells[plane_start(planes, tile, phase, plane) + 1 + row] >> column) & 1
                word = plane_start(planes, holder, phase, plane) + 1 + ghost_row
                cells[word] = (cells[word] & ~(1 << ghost_column)) | (cell << ghost_column)
            rows = 1 << ghost_row
            changes = rows, rows * (ghost_column == 0), rows * (ghost_column == 63)
            queued = announce(tiles, stripe, queue, queued, holder, phase, changes)
    return queued
