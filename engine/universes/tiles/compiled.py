"""The numba side of the tiles: what `Store.publish` and `Store.add` do, one tile at a time.

Two queues hold the tiles that have dirty rows, one for this generation and one for the next.
Stepping a tile says which of its rows changed: anywhere, in the first column, and in the last.
Those are all that is needed to wake the rows that can change next:

    corner │ north: its last row      │ corner     Above and below, only if the first or the last
    ───────┼──────────────────────────┼───────     row changed, which is also copied to the halo
    west   │ the rows that changed,   │ east       there. To the sides, only the rows around a
           │ and those next to them   │            change in the first or the last column.
    ───────┼──────────────────────────┼───────
    corner │ south: its first row     │ corner

A neighbour that is missing is made. A hash table of the tiles' places finds those to link it to.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, words_at
from lifescope.engine.kernels.layout import TILE_WORDS
from lifescope.engine.universes.tiles.store import (
    ABOVE,
    BELOW,
    DIRTY,
    EAST,
    NORTH,
    RECORD,
    SOUTH,
    WEST,
    X,
    Y,
)

# The words of `state`: how many tiles there are, how many of them are in the hash table, its size
# less one, and the kernel's three masks of changed rows.
USED, INDEXED, TABLE_MASK, CHANGES = range(4)
STATE_WORDS = CHANGES + 3

MOST_NEW_TILES = 8
"""What stepping one tile can add."""


@njit
def _slot(records: Any, table: Any, state: Any, x: int, y: int) -> int:
    """Where the tile at (x, y) is in the hash table, or else would go."""
    slot = ((x * 0x2545F4914F6CDD1D + y * 0x5851F42D4C957F2D) >> 32) & state[TABLE_MASK]
    while table[slot]:
        record = table[slot] * RECORD
        if records[record + X] == x and records[record + Y] == y:
            break
        slot = (slot + 1) & state[TABLE_MASK]
    return int(slot)


@njit
def _beside(x: int, y: int, side: int) -> tuple[int, int]:
    return x + (side == EAST) - (side == WEST), y + (side == SOUTH) - (side == NORTH)


@njit
def _add(records: Any, table: Any, state: Any, tile: int, side: int) -> None:
    """Makes an empty tile on that side of this one, and links it to all its neighbours."""
    new = state[USED]
    state[USED] = state[INDEXED] = new + 1
    x, y = _beside(records[tile * RECORD + X], records[tile * RECORD + Y], side)
    records[new * RECORD + X] = x
    records[new * RECORD + Y] = y
    table[_slot(records, table, state, x, y)] = new
    for link in range(NORTH, EAST + 1):
        near_x, near_y = _beside(x, y, link)
        other = table[_slot(records, table, state, near_x, near_y)]
        if other:
            opposite = link ^ 1
            records[new * RECORD + link] = other
            records[other * RECORD + opposite] = new


@njit
def _neighbour(records: Any, table: Any, state: Any, tile: int, side: int) -> int:
    if not records[tile * RECORD + side]:
        _add(records, table, state, tile, side)
    return int(records[tile * RECORD + side])


@njit
def _wake(records: Any, queue: Any, queued: int, field: int, tile: int, rows: int) -> int:
    """Gives the new length of the queue, which holds each tile with dirty rows once."""
    before = records[tile * RECORD + field]
    records[tile * RECORD + field] = before | rows
    # Writing the tile in any case, and counting it only if it is new, needs no branch.
    queue[queued] = tile
    return queued + int(before == 0)


@njit
def _around(rows: int) -> int:
    return rows | (rows << 1) | (rows >> 1)


@compiled(11)
def step_tiles(
    kernel: int,
    cells_at: int,
    records_at: int,
    table_at: int,
    queues_at: int,
    state_at: int,
    capacity: int,
    planes: int,
    phase: int,
    wanted: int,
    work: int,
) -> int:
    """Steps about `work` tiles, while there is room for new ones. Gives the generations done.

    It may end within a generation. The dirty masks alone say what is left of it.
    """
    cells = words_at(cells_at)
    records = words_at(records_at)
    table = words_at(table_at)
    state = words_at(state_at)
    queue = words_at(queues_at)
    next_queue = words_at(queues_at + 8 * capacity)
    phase_words = planes * TILE_WORDS
    tile_words = 2 * phase_words
    changes_at = state_at + 8 * CHANGES

    # Edits may have added tiles since the last call.
    for tile in range(state[INDEXED], state[USED]):
        x, y = records[tile * RECORD + X], records[tile * RECORD + Y]
        table[_slot(records, table, state, x, y)] = tile
    state[INDEXED] = state[USED]
    # `waiting` is the length of `queue`, and `queued` that of `next_queue`.
    waiting = queued = 0
    for tile in range(1, state[USED]):
        queue[waiting] = next_queue[queued] = tile
        waiting += records[tile * RECORD + DIRTY + phase] != 0
        queued += records[tile * RECORD + DIRTY + (1 - phase)] != 0

    for done in range(wanted):
        next_dirty = DIRTY + (1 - phase)
        source_at = cells_at + 8 * phase * phase_words
        next_phase = (1 - phase) * phase_words
        work -= 1
        while waiting:
            if work <= 0 or state[USED] + MOST_NEW_TILES > capacity:
                return done
            work -= 1
            waiting -= 1
            tile = queue[waiting]
            record = tile * RECORD
            dirty = records[record + DIRTY + phase]
            records[record + DIRTY + phase] = 0
            target = tile_words * tile + next_phase
            west = source_at + 8 * tile_words * records[record + WEST]
            centre = source_at + 8 * tile_words * tile
            east = source_at + 8 * tile_words * records[record + EAST]
            call(kernel, (west, centre, east, cells_at + 8 * target, dirty, -phase, changes_at))

            changed = state[CHANGES]
            changed_west = state[CHANGES + 1]
            changed_east = state[CHANGES + 2]
            if not changed:
                continue
            queued = _wake(records, next_queue, queued, next_dirty, tile, _around(changed))
            for side, rows in ((WEST, changed_west), (EAST, changed_east)):
                if rows:
                    other = _neighbour(records, table, state, tile, side)
                    queued = _wake(records, next_queue, queued, next_dirty, other, _around(rows))
            for side, row, halo in ((NORTH, 0, BELOW), (SOUTH, 63, ABOVE)):
                if not ((changed >> row) & 1):
                    continue
                other = _neighbour(records, table, state, tile, side)
                for plane in range(0, phase_words, TILE_WORDS):
                    shown = cells[target + plane + 1 + row]
                    cells[tile_words * other + next_phase + plane + halo] = shown
                facing_row = 1 << (63 - row)
                queued = _wake(records, next_queue, queued, next_dirty, other, facing_row)
                for turn, rows in ((WEST, changed_west), (EAST, changed_east)):
                    if (rows >> row) & 1:
                        corner = _neighbour(records, table, state, other, turn)
                        queued = _wake(records, next_queue, queued, next_dirty, corner, facing_row)

        queue, next_queue = next_queue, queue
        waiting = queued
        queued = 0
        phase = 1 - phase
        if work <= 0:
            return done + 1
    return wanted
