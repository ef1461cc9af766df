"""Finds tiles by their places, and makes missing ones: what `Store.add` does, in numba code."""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.algorithms.tiles.store import EAST, NORTH, RECORD, SOUTH, WEST, X, Y
from lifescope.engine.codegen.cache import compiled
from lifescope.engine.codegen.intrinsics import exchange, release, words_at
from lifescope.engine.codegen.layout import TILE_WORDS

# The words of `state`, which all threads share: how many tiles there are, how many of them are in
# the hash table, its size less one, and whether a thread has given up. The locks are written often,
# so they keep to a cache line of their own.
USED, INDEXED, TABLE_MASK, HALTED = range(4)
TABLE_LOCK, EDGE_LOCK = 16, 17
STATE_WORDS = 32

Tiles = tuple[Any, Any, Any, Any, int]
"""The cells, the records, the hash table, the state, and the number of planes."""


@njit
def plane_start(planes: int, tile: int, phase: int, plane: int) -> int:
    return ((2 * tile + phase) * planes + plane) * TILE_WORDS


@njit
def lock(state: Any, which: int) -> None:
    while exchange(state, which, 1):
        pass


@njit
def unlock(state: Any, which: int) -> None:
    release(state, which, 0)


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
def find_or_add(records: Any, table: Any, state: Any, x: int, y: int) -> int:
    """The number of the tile at (x, y). A new one is empty, and linked to all its neighbours."""
    lock(state, TABLE_LOCK)
    slot = _slot(records, table, state, x, y)
    tile = table[slot]
    if not tile:
        tile = table[slot] = state[USED]
        state[USED] = state[INDEXED] = tile + 1
        records[tile * RECORD + X] = x
        records[tile * RECORD + Y] = y
        for link in range(NORTH, EAST + 1):
            near_x, near_y = _beside(x, y, link)
            other = table[_slot(records, table, state, near_x, near_y)]
            if other:
                opposite = link ^ 1
                records[tile * RECORD + link] = other
                release(records, other * RECORD + opposite, tile)
    unlock(state, TABLE_LOCK)
    return int(tile)


@njit(inline="always")
def neighbour(records: Any, table: Any, state: Any, tile: int, side: int) -> int:
    other = records[tile * RECORD + side]
    if not other:
        x, y = _beside(records[tile * RECORD + X], records[tile * RECORD + Y], side)
        other = find_or_add(records, table, state, x, y)
    return int(other)


@compiled(3, "void")
def index_tiles(records_at: int, table_at: int, state_at: int) -> None:
    """Enters in the hash table the tiles that the store has added."""
    records, table, state = words_at(records_at), words_at(table_at), words_at(state_at)
    for tile in range(state[INDEXED], state[USED]):
        x, y = records[tile * RECORD + X], records[tile * RECORD + Y]
        table[_slot(records, table, state, x, y)] = tile
    state[INDEXED] = state[USED]
