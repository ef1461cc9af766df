"""The numba side of the tiles: `Store.publish` and `Store.add`, one tile at a time."""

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

# The words of `state`, the last three being the kernel's answer.
USED, INDEXED, TABLE_MASK, CHANGES = range(4)
STATE_WORDS = CHANGES + 3
MOST_NEW_TILES = 8
"""What stepping one tile can add."""


@njit
def _slot(records: Any, table: Any, state: Any, x: int, y: int) -> int:
    """Where the tile at (x, y) is in the hash table, or else would go."""
    slot = (x * 0x2545F4914F6CDD1D + y * 0x5851F42D4C957F2D >> 32) & state[TABLE_MASK]
    while table[slot]:
        record = table[slot] * RECORD
        if records[record + X] == x and records[record + Y] == y:
            break
        slot = slot + 1 & state[TABLE_MASK]
    return int(slot)


@njit
def _beside(x: int, y: int, side: int) -> tuple[int, int]:
    return x + (side == EAST) - (side == WEST), y + (side == SOUTH) - (side == NORTH)


@njit
def _add(records: Any, table: Any, state: Any, tile: int, side: int) -> None:
    new = state[USED]
    state[USED] = state[INDEXED] = new + 1
    x, y = _beside(records[tile * RECORD + X], records[tile * RECORD + Y], side)
    records[new * RECORD + X], records[new * RECORD + Y] = x, y
    table[_slot(records, table, state, x, y)] = new
    for link in range(NORTH, EAST + 1):
        near_x, near_y = _beside(x, y, link)
        other = table[_slot(records, table, state, near_x, near_y)]
        if other:
            records[new * RECORD + link], records[other * RECORD + (link ^ 1)] = other, new


@njit
def _neighbour(records: Any, table: Any, state: Any, tile: int, side: int) -> int:
    if not records[tile * RECORD + side]:
        _add(records, table, state, tile, side)
    return int(records[tile * RECORD + side])


@njit
def _wake(records: Any, queue: Any, queued: int, field: int, tile: int, rows: int) -> int:
    """Returns the new length of the queue, which holds each tile with dirty rows once."""
    before = records[tile * RECORD + field]
    records[tile * RECORD + field] = before | rows
    queue[queued] = tile
    return queued + int(before == 0)


@njit
def _around(rows: int) -> int:
    return rows | rows << 1 | rows >> 1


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
    """Steps about `work` tiles, while there is room for new ones; returns the generations done.

    It may end within a generation. The dirty masks alone say what is left of it.
    """
    cells, records = words_at(cells_at), words_at(records_at)
    table, state = words_at(table_at), words_at(state_at)
    queue, next_queue = words_at(queues_at), words_at(queues_at + 8 * capacity)
    phase_words = planes * TILE_WORDS
    for tile in range(state[INDEXED], state[USED]):
        x, y = records[tile * RECORD + X], records[tile * RECORD + Y]
        table[_slot(records, table, state, x, y)] = tile
    state[INDEXED] = state[USED]
    left = queued = 0
    for tile in range(1, state[USED]):
        queue[left] = next_queue[queued] = tile
        left += records[tile * RECORD + DIRTY + phase] != 0
        queued += records[tile * RECORD + DIRTY + 1 - phase] != 0

    for done in range(wanted):
        woken = DIRTY + 1 - phase
        source = cells_at + 8 * phase * phase_words
        written = (1 - phase) * phase_words
        work -= 1
        while left:
            if work <= 0 or state[USED] + MOST_NEW_TILES > capacity:
                return done
            work -= 1
            left -= 1
            tile = queue[left]
            record = tile * RECORD
            dirty, records[record + DIRTY + phase] = records[record + DIRTY + phase], 0
            target = 2 * phase_words * tile + written
            west = source + 16 * phase_words * records[record + WEST]
            centre = source + 16 * phase_words * tile
            east = source + 16 * phase_words * records[record + EAST]
            answer = state_at + 8 * CHANGES
            call(kernel, (west, centre, east, cells_at + 8 * target, dirty, -phase, answer))

            changed, first, last = state[CHANGES], state[CHANGES + 1], state[CHANGES + 2]
            if not changed:
                continue
            queued = _wake(records, next_queue, queued, woken, tile, _around(changed))
            for side, rows in ((WEST, first), (EAST, last)):
                if rows:
                    other = _neighbour(records, table, state, tile, side)
                    queued = _wake(records, next_queue, queued, woken, other, _around(rows))
            for side, row, halo in ((NORTH, 0, BELOW), (SOUTH, 63, ABOVE)):
                if not changed >> row & 1:
                    continue
                other, beside = _neighbour(records, table, state, tile, side), 1 << 63 - row
                for plane in range(0, phase_words, TILE_WORDS):
                    shown = cells[target + plane + 1 + row]
                    cells[2 * phase_words * other + written + plane + halo] = shown
                queued = _wake(records, next_queue, queued, woken, other, beside)
                for turn, rows in ((WEST, first), (EAST, last)):
                    if rows >> row & 1:
                        corner = _neighbour(records, table, state, other, turn)
                        queued = _wake(records, next_queue, queued, woken, corner, beside)
        queue, next_queue, left, queued = next_queue, queue, queued, 0
        phase = 1 - phase
        if work <= 0:
            return done + 1
    return wanted
