"""Marks the rows that a change can affect as needing a step (*wakes* them), in numba.

The grid is stored as *tiles* of 64×64 cells, and a tile is created when a change first reaches it.
`TileStore.write_and_wake` and `TileStore.add` also wake rows and create tiles, but this module does
so one tile at a time and safely on several threads. Stepping a tile gives three bit masks of the
rows that changed: anywhere, in the first column, and in the last. Those decide what is woken:

    corner │ north: its last row      │ corner     Above and below, only if the first or the last
    ───────┼──────────────────────────┼───────     row changed, which is also copied to the halo
    west   │ the rows that changed,   │ east       there. To the sides, only the rows around a
           │ and those next to them   │            change in the first or the last column.
    ───────┼──────────────────────────┼───────
    corner │ south: its first row     │ corner

A tile is *queued* for the next generation as soon as any of its rows is woken. A hash table from
positions to tile numbers finds the tiles that a new one must be linked to.
"""

from typing import Any

from lifescope.engine.algorithms.tiles.store import (
    ABOVE,
    BELOW,
    DIRTY,
    EAST,
    NORTH,
    RECORD_WORDS,
    SOUTH,
    TILE_WORDS,
    WEST,
    X,
    Y,
)
from lifescope.engine.algorithms.tiles.stripes import OUTBOX_LENGTH, OUTBOX_WORDS, OUTBOXES
from lifescope.engine.codegen.functions import compiled, helper, inlined
from lifescope.engine.codegen.intrinsics import (
    atomic_exchange,
    load_acquire,
    spin_pause,
    store_release,
    words_at,
)

# The words of `shared`, the array that all threads use: the number of tiles, how many of them are
# in the hash table, that table's size less one, and whether a thread has halted. The locks are
# written often, so they have a cache line of their own.
USED, INDEXED, TABLE_MASK, HALTED = range(4)
TABLE_LOCK, EDGE_LOCK = 16, 17
SHARED_WORDS = 32

TileArrays = tuple[Any, Any, Any, Any, int]
"""Four pointers that compiled code needs to step tiles, followed by the number of bit planes.

They point to `TileStore.cells`, `TileStore.records`, the hash table of tiles by position, and the
array of counters and locks that all threads share.
"""

Stripe = tuple[Any, int, int, int]
"""A tuple `(pointer, axis, first, end)` that describes one thread's share of stepping the grid.

The thread owns the 64×64 tiles whose coordinate along `axis` is from `first` to `end - 1`.
`pointer` points to the thread's private array of counters, outgoing messages and scratch space.
"""


@helper
def plane_start(planes: int, tile: int, phase: int, plane: int) -> int:
    """Return where one bit plane of a 64×64 tile starts, in the flattened array of all cells.

    That array is `TileStore.cells`. `phase` is the parity of the generation wanted.
    """
    return ((2 * tile + phase) * planes + plane) * TILE_WORDS


@helper
def lock(shared: Any, which: int) -> None:
    """Take the spin lock at index `which` of `shared`, an array that all stepping threads use.

    `TABLE_LOCK` guards the hash table of 64×64 tiles, and `EDGE_LOCK` the grid's edge cells.
    """
    # An exchange takes the cache line away from the lock's holder, so a waiting thread only reads.
    while load_acquire(shared, which) or atomic_exchange(shared, which, 1):
        spin_pause()


@helper
def unlock(shared: Any, which: int) -> None:
    store_release(shared, which, 0)


@helper
def _find_slot(records: Any, table: Any, shared: Any, x: int, y: int) -> int:
    """Return the hash table slot of the 64×64 tile at (x, y), or else the empty slot for it."""
    slot = ((x * 0x2545F4914F6CDD1D + y * 0x5851F42D4C957F2D) >> 32) & shared[TABLE_MASK]
    while table[slot]:
        record = table[slot] * RECORD_WORDS
        if records[record + X] == x and records[record + Y] == y:
            break
        slot = (slot + 1) & shared[TABLE_MASK]
    return int(slot)


@helper
def _beside(x: int, y: int, side: int) -> tuple[int, int]:
    return x + (side == EAST) - (side == WEST), y + (side == SOUTH) - (side == NORTH)


@helper
def find_or_add(records: Any, table: Any, shared: Any, x: int, y: int) -> int:
    """Return the index of the 64×64 tile at (x, y).

    If that tile is missing, add it and link it to the neighbouring tiles.
    """
    lock(shared, TABLE_LOCK)
    slot = _find_slot(records, table, shared, x, y)
    tile = table[slot]
    if not tile:
        tile = table[slot] = shared[USED]
        shared[USED] = shared[INDEXED] = tile + 1
        records[tile * RECORD_WORDS + X] = x
        records[tile * RECORD_WORDS + Y] = y
        for link in range(NORTH, EAST + 1):
            near_x, near_y = _beside(x, y, link)
            other = table[_find_slot(records, table, shared, near_x, near_y)]
            if other:
                opposite = link ^ 1
                records[tile * RECORD_WORDS + link] = other
                store_release(records, other * RECORD_WORDS + opposite, tile)
    unlock(shared, TABLE_LOCK)
    return int(tile)


@inlined
def neighbour(records: Any, table: Any, shared: Any, tile: int, side: int) -> int:
    """Return the index of the 64×64 tile of cells next to `tile`, adding that tile if missing.

    `side` is `NORTH`, `SOUTH`, `WEST` or `EAST`.
    """
    other = records[tile * RECORD_WORDS + side]
    if not other:
        x, y = _beside(records[tile * RECORD_WORDS + X], records[tile * RECORD_WORDS + Y], side)
        other = find_or_add(records, table, shared, x, y)
    return int(other)


@compiled("void")
def index_tiles(records_at: int, table_at: int, shared_at: int) -> None:
    """Add new tiles of 64×64 cells to the hash table that maps a position to its tile.

    The new tiles are those that Python code, rather than compiled code, has created.
    """
    records, table, shared = words_at(records_at), words_at(table_at), words_at(shared_at)
    for tile in range(shared[INDEXED], shared[USED]):
        x, y = records[tile * RECORD_WORDS + X], records[tile * RECORD_WORDS + Y]
        table[_find_slot(records, table, shared, x, y)] = tile
    shared[INDEXED] = shared[USED]


@inlined
def wake_own(records: Any, queue: Any, queued: int, phase: int, tile: int, rows: int) -> int:
    """Mark `rows` as needing a step in a 64×64 tile that the calling thread steps, and queue it.

    A tile that is already in `queue` is not added again. `queued` is the queue's length before the
    call; return the new length.
    """
    before = records[tile * RECORD_WORDS + DIRTY + phase]
    records[tile * RECORD_WORDS + DIRTY + phase] = before | rows
    # Writing the tile in any case, and counting it only if it is new, needs no branch.
    queue[queued] = tile
    return queued + int(before == 0)


@inlined
def _wake(
    records: Any,
    stripe: Stripe,
    queue: Any,
    queued: int,
    phase: int,
    tile: int,
    coordinate: int,
    rows: int,
) -> int:
    """Mark `rows` of a 64×64 tile of cells as needing a step, or ask the tile's thread to.

    Each thread steps the tiles in one range of x or of y, and `coordinate` is the tile's position
    along that axis. Return the new length of the calling thread's queue of tiles to step.
    """
    local, _, first, end = stripe
    if (first <= coordinate) & (coordinate < end):
        queued = wake_own(records, queue, queued, phase, tile, rows)
    else:
        message = OUTBOXES + phase * OUTBOX_WORDS + local[OUTBOX_LENGTH + phase]
        local[message], local[message + 1] = tile, rows
        local[OUTBOX_LENGTH + phase] += 2
    return queued


@helper
def _and_adjacent(rows: int) -> int:
    """Return a bit mask of the given rows of cells, plus the rows just above and below them.

    For example, 0b00100 gives 0b01110.
    """
    return rows | (rows << 1) | (rows >> 1)


@inlined
def wake_around(
    tiles: TileArrays,
    stripe: Stripe,
    queue: Any,
    queued: int,
    tile: int,
    phase: int,
    changes: tuple[int, int, int],
) -> int:
    """Mark as needing a step every row of cells that a change in one 64×64 tile can affect.

    Those rows lie in the changed tile, whose index is `tile`, and in the tiles round it. The tiles
    above and below keep copies of the changed tile's top and bottom rows, which are updated too.
    `changes` is three bit masks of rows: those that changed in any cell, in their leftmost cell,
    and in their rightmost cell. Return the new length of the queue of tiles to step.
    """
    cells, records, table, shared, planes = tiles
    changed, changed_west, changed_east = changes
    axis = stripe[1]
    coordinate = records[tile * RECORD_WORDS + axis]
    # How much the coordinate changes with a step east, and with a step south.
    east = int(axis == X)
    south = 1 - east
    queued = _wake(records, stripe, queue, queued, phase, tile, coordinate, _and_adjacent(changed))
    for side, rows, step in ((WEST, changed_west, -east), (EAST, changed_east, east)):
        if rows:
            other = neighbour(records, table, shared, tile, side)
            rows = _and_adjacent(rows)
            queued = _wake(records, stripe, queue, queued, phase, other, coordinate + step, rows)
    for side, row, halo, step in ((NORTH, 0, BELOW, -south), (SOUTH, 63, ABOVE, south)):
        if not ((changed >> row) & 1):
            continue
        other = neighbour(records, table, shared, tile, side)
        for plane in range(planes):
            edge_row = cells[plane_start(planes, tile, phase, plane) + 1 + row]
            cells[plane_start(planes, other, phase, plane) + halo] = edge_row
        facing_row = 1 << (63 - row)
        queued = _wake(records, stripe, queue, queued, phase, other, coordinate + step, facing_row)
        for corner_side, rows, corner_step in (
            (WEST, changed_west, -east),
            (EAST, changed_east, east),
        ):
            if (rows >> row) & 1:
                corner = neighbour(records, table, shared, other, corner_side)
                corner_coordinate = coordinate + step + corner_step
                queued = _wake(
                    records, stripe, queue, queued, phase, corner, corner_coordinate, facing_row
                )
    return int(queued)
