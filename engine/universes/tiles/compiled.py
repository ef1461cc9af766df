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

A tile on a bounded grid's edge is stepped into a scratch tile, from which only the grid's own cells
are taken. The ghosts of those that changed are then set, and wake rows in the same way.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, trailing_zeros, words_at
from lifescope.engine.kernels.layout import TILE_WORDS
from lifescope.engine.universes.tiles.border import (
    BOTTOM,
    LEFT,
    RIGHT,
    SEAM_COUNT,
    SEAM_WORDS,
    SEAMS,
    TOP,
)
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
# less one, and the kernel's three masks of changed rows. A scratch tile comes after them.
USED, INDEXED, TABLE_MASK, CHANGES = range(4)
STATE_WORDS = CHANGES + 3

Tiles = tuple[Any, Any, Any, Any, int]
"""The cells, the records, the hash table, the state, and the number of planes."""


def most_new_tiles(seams: int) -> int:
    """What stepping one tile can add: its neighbours, and for each seam two tiles and theirs."""
    return 8 + 12 * seams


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
def _add(records: Any, table: Any, state: Any, x: int, y: int) -> int:
    """Makes an empty tile, links it to all its neighbours, and gives its number."""
    new = state[USED]
    state[USED] = state[INDEXED] = new + 1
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
    return int(new)


@njit
def _neighbour(records: Any, table: Any, state: Any, tile: int, side: int) -> int:
    if not records[tile * RECORD + side]:
        x, y = _beside(records[tile * RECORD + X], records[tile * RECORD + Y], side)
        _add(records, table, state, x, y)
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


@njit(inline="always")
def _announce(
    tiles: Tiles, queue: Any, queued: int, tile: int, phase: int, changes: tuple[int, int, int]
) -> int:
    """Wakes what a change to this phase of a tile can affect. Gives the queue's new length."""
    cells, records, table, state, planes = tiles
    changed, changed_west, changed_east = changes
    field = DIRTY + phase
    queued = _wake(records, queue, queued, field, tile, _around(changed))
    for side, rows in ((WEST, changed_west), (EAST, changed_east)):
        if rows:
            other = _neighbour(records, table, state, tile, side)
            queued = _wake(records, queue, queued, field, other, _around(rows))
    for side, row, halo in ((NORTH, 0, BELOW), (SOUTH, 63, ABOVE)):
        if not ((changed >> row) & 1):
            continue
        other = _neighbour(records, table, state, tile, side)
        for plane in range(planes):
            shown = cells[_start(planes, tile, phase, plane) + 1 + row]
            cells[_start(planes, other, phase, plane) + halo] = shown
        facing_row = 1 << (63 - row)
        queued = _wake(records, queue, queued, field, other, facing_row)
        for turn, rows in ((WEST, changed_west), (EAST, changed_east)):
            if (rows >> row) & 1:
                corner = _neighbour(records, table, state, other, turn)
                queued = _wake(records, queue, queued, field, corner, facing_row)
    return queued


@njit
def _start(planes: int, tile: int, phase: int, plane: int) -> int:
    """The first word of a plane."""
    return ((2 * tile + phase) * planes + plane) * TILE_WORDS


@njit
def _low_bits(count: int) -> int:
    return -1 if count >= 64 else ~(-1 << max(0, count))


@njit
def _is_on_edge(border: Any, x: int, y: int) -> bool:
    left, top = 64 * x, 64 * y
    is_within_sides = (left > border[LEFT]) & (left + 64 < border[RIGHT])
    return not (is_within_sides & (top > border[TOP]) & (top + 64 < border[BOTTOM]))


@njit
def _take_inside(tiles: Tiles, border: Any, tile: int, target: int, dirty: int) -> None:
    """Copies the grid's own cells from the scratch tile, and leaves there which of them changed.
    Sets the masks of changed rows as the kernel would."""
    cells, records, _, state, planes = tiles
    left, top = 64 * records[tile * RECORD + X], 64 * records[tile * RECORD + Y]
    columns = _low_bits(border[RIGHT] - left) if left >= border[LEFT] else 0
    dirty &= _low_bits(border[BOTTOM] - top) if top >= border[TOP] else 0
    changed = changed_west = changed_east = 0
    while dirty:
        row = trailing_zeros(dirty)
        dirty &= dirty - 1
        differs = 0
        for word in range(1 + row, planes * TILE_WORDS, TILE_WORDS):
            flips = (state[STATE_WORDS + word] ^ cells[target + word]) & columns
            cells[target + word] ^= flips
            differs |= flips
        state[STATE_WORDS + 1 + row] = differs
        changed |= int(differs != 0) << row
        changed_west |= (differs & 1) << row
        changed_east |= int(differs < 0) << row
    state[CHANGES] = changed
    state[CHANGES + 1] = changed_west
    state[CHANGES + 2] = changed_east


@njit
def _changed_along(state: Any, is_row: int, place: int) -> int:
    """A bit for each changed cell in a row or a column of the tile that `_take_inside` took."""
    rows = state[CHANGES]
    if is_row:
        return int(state[STATE_WORDS + 1 + place]) if (rows >> place) & 1 else 0
    changed = 0
    while rows:
        row = trailing_zeros(rows)
        rows &= rows - 1
        changed |= ((state[STATE_WORDS + 1 + row] >> place) & 1) << row
    return changed


@njit
def _update_ghosts(
    tiles: Tiles, border: Any, queue: Any, queued: int, tile: int, phase: int
) -> int:
    """Those of the cells that have just changed in this tile. Gives the queue's new length."""
    cells, records, table, state, planes = tiles
    tile_x, tile_y = records[tile * RECORD + X], records[tile * RECORD + Y]
    for seam in range(SEAMS, SEAMS + border[SEAM_COUNT] * SEAM_WORDS, SEAM_WORDS):
        is_row, line = border[seam], border[seam + 1]
        along, across = (tile_x, tile_y) if is_row else (tile_y, tile_x)
        if line >> 6 != across:
            continue
        first, end = border[seam + 2] - 64 * along, border[seam + 3] - 64 * along
        changed = _changed_along(state, is_row, line & 63) & _low_bits(end) & ~_low_bits(first)
        while changed:
            place = trailing_zeros(changed)
            changed &= changed - 1
            column, row = (place, line & 63) if is_row else (line & 63, place)
            x = border[seam + 4] + (64 * along + place) * border[seam + 6]
            y = border[seam + 5] + (64 * along + place) * border[seam + 7]
            holder = table[_slot(records, table, state, x >> 6, y >> 6)]
            holder = holder or _add(records, table, state, x >> 6, y >> 6)
            ghost_column, ghost_row = x & 63, y & 63
            for plane in range(planes):
                cell = (cells[_start(planes, tile, phase, plane) + 1 + row] >> column) & 1
                word = _start(planes, holder, phase, plane) + 1 + ghost_row
                cells[word] = (cells[word] & ~(1 << ghost_column)) | (cell << ghost_column)
            rows = 1 << ghost_row
            changes = rows, rows * (ghost_column == 0), rows * (ghost_column == 63)
            queued = _announce(tiles, queue, queued, holder, phase, changes)
    return queued


@compiled(13)
def step_tiles(
    kernel: int,
    cells_at: int,
    records_at: int,
    table_at: int,
    queues_at: int,
    state_at: int,
    border_at: int,
    capacity: int,
    most_new: int,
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
    tiles = cells, records, table, state, planes
    border = words_at(border_at)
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
        source_at = cells_at + 8 * phase * phase_words
        next_phase = (1 - phase) * phase_words
        work -= 1
        while waiting:
            if work <= 0 or state[USED] + most_new > capacity:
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
            is_on_edge = _is_on_edge(border, records[record + X], records[record + Y])
            output = state_at + 8 * STATE_WORDS if is_on_edge else cells_at + 8 * target
            call(kernel, (west, centre, east, output, dirty, -phase, changes_at))
            if is_on_edge:
                _take_inside(tiles, border, tile, target, dirty)
            if state[CHANGES]:
                changes = state[CHANGES], state[CHANGES + 1], state[CHANGES + 2]
                queued = _announce(tiles, next_queue, queued, tile, 1 - phase, changes)
                if is_on_edge:
                    queued = _update_ghosts(tiles, border, next_queue, queued, tile, 1 - phase)

        queue, next_queue = next_queue, queue
        waiting = queued
        queued = 0
        phase = 1 - phase
        if work <= 0:
            return done + 1
    return wanted
