"""An arena: a fixed square grid of cells, in tiles that are stepped only when near a change.

Functions take an arena by its address; `layout.py` describes its memory. A tile has two copies of
its cells, since a step reads one and writes the other. If a tile does not change, its two copies
are the same, so the tile can *sleep*, which means that it is not stepped. When a step is two
generations, tiles of blinkers sleep too. The outermost tiles are never stepped: cells that come
near them have outgrown the arena.
"""

from typing import Any

from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import (
    call_kernel,
    ints_at,
    popcount,
    trailing_zeros,
    words_at,
)
from lifescope.engine.search.fast.layout import (
    AWAKE,
    AWAKE_ROWS,
    CELLS_BYTES,
    CHANGES,
    COPY,
    MARGIN,
    MOST_CELLS,
    ROW,
    ROW_SHIFT,
    SIDE,
    STALE,
    TILE_BYTES,
    TILES_ACROSS,
    TILES_START,
    USED,
    USED_COUNT,
    USED_LIST,
)

CELLS_WORDS = CELLS_BYTES // 8
_OUTERMOST = 1 - (1 << 63)
_WESTERN = 3 << MARGIN
_EASTERN = 3 << SIDE


@helper
def coordinates(position: int) -> tuple[int, int]:
    """Return the x and y of a cell from its packed position, `y * ROW + x`."""
    return position & (ROW - 1), position >> ROW_SHIFT


@helper
def tile_at(arena: int, tile: int) -> int:
    """Return the memory address of one 28×28 tile of a grid. `arena` is the grid's address.

    `tile` is the tile's index, `64 * row + column`.
    """
    return arena + TILES_START + TILE_BYTES * tile


@helper
def cells_at(arena: int, tile: int) -> int:
    """Return the address of the current generation's cells in one 28×28 tile of a grid.

    A tile has two buffers of cells, which take turns.
    """
    return int(tile_at(arena, tile) + CELLS_BYTES * words_at(arena)[COPY])


@helper
def slot_of(y: int) -> int:
    """Return the index at which a 28×28 tile of cells stores its row `y`.

    The rows are interleaved for SIMD, in the order that `kernel.py` shows.
    """
    row = y + MARGIN
    return 4 * (row & 7) + (row >> 3)


@helper
def used_tiles(arena: int) -> tuple[Any, int]:
    """Return the indices of a grid's 28×28 tiles that may hold live cells, and their count."""
    return words_at(arena + 8 * USED_LIST), words_at(arena)[USED_COUNT]


@helper
def is_awake(arena: int, tile: int) -> bool:
    header = words_at(arena)
    return bool((header[AWAKE + TILES_ACROSS * header[COPY] + (tile >> 6)] >> (tile & 63)) & 1)


@helper
def _mark_used(header: Any, row: int, columns: int) -> None:
    """Record that some 28×28 tiles of the grid may hold live cells.

    They are in one row of tiles, and `columns` has a bit set for each. The statistics that
    `ships.update_summaries` caches for those tiles are marked as stale.
    """
    header[STALE + row] |= columns
    new = columns & ~header[USED + row]
    header[USED + row] |= new
    while new:
        header[USED_LIST + header[USED_COUNT]] = TILES_ACROSS * row + trailing_zeros(new)
        header[USED_COUNT] += 1
        new &= new - 1


@helper
def _wake(header: Any, row: int, columns: int) -> None:
    _mark_used(header, row, columns)
    header[AWAKE + TILES_ACROSS * header[COPY] + row] |= columns
    header[AWAKE_ROWS] |= 1 << row


@helper
def wake_all(arena: int) -> None:
    """Schedule every 28×28 tile of a grid that may hold live cells to be stepped.

    Call this when the step size changes from two generations to one. A tile of blinkers is skipped
    as unchanging at two generations a step, but must not be at one.
    """
    tiles, count = used_tiles(arena)
    for index in range(count):
        _wake(words_at(arena), tiles[index] >> 6, 1 << (tiles[index] & 63))


@helper
def clear(arena: int) -> None:
    tiles, count = used_tiles(arena)
    header = words_at(arena)
    for index in range(count):
        words = words_at(tile_at(arena, tiles[index]))
        for word in range(TILE_BYTES // 8):
            words[word] = 0
        row = tiles[index] >> 6
        header[USED + row] = header[STALE + row] = 0
    for row in range(2 * TILES_ACROSS):
        header[AWAKE + row] = 0
    header[AWAKE_ROWS] = header[USED_COUNT] = 0


@helper
def toggle(arena: int, positions: Any, count: int) -> None:
    """Flip the cells listed in `positions[:count]`, in the grid at the address `arena`.

    The grid is stepped in square tiles, so also schedule the tiles near those cells to be stepped.
    """
    for index in range(count):
        x, y = coordinates(positions[index])
        rows = ints_at(cells_at(arena, TILES_ACROSS * (y // SIDE) + x // SIDE))
        rows[slot_of(y % SIDE)] ^= 1 << (x % SIDE + MARGIN)
        columns = (1 << ((x - MARGIN) // SIDE)) | (1 << ((x + MARGIN) // SIDE))
        _wake(words_at(arena), (y - MARGIN) // SIDE, columns)
        _wake(words_at(arena), (y + MARGIN) // SIDE, columns)


@helper
def is_alive(arena: int, position: int) -> bool:
    x, y = coordinates(position)
    rows = ints_at(cells_at(arena, TILES_ACROSS * (y // SIDE) + x // SIDE))
    return bool((rows[slot_of(y % SIDE)] >> (x % SIDE + MARGIN)) & 1)


@helper
def list_cells(rows_at: int, tile: int, positions: Any, count: int) -> int:
    """Append the positions of a 28×28 tile's live cells to the `count` already in `positions`.

    Return the new count. If `positions` might overflow, return its capacity, `MOST_CELLS`.
    """
    words = words_at(rows_at)
    if count + SIDE * SIDE >= MOST_CELLS:
        return MOST_CELLS
    # Find the non-empty words without branching, as such branches would be unpredictable.
    filled = 0
    for word in range(CELLS_WORDS):
        filled |= (words[word] != 0) << word
    corner = SIDE * (ROW * (tile >> 6) + (tile & 63)) - MARGIN * (ROW + 1)
    while filled:
        word = trailing_zeros(filled)
        filled &= filled - 1
        two_rows = words[word]
        while two_rows:
            bit = trailing_zeros(two_rows)
            two_rows &= two_rows - 1
            slot = 2 * word + (bit >> 5)
            positions[count] = corner + ROW * (8 * (slot & 3) + (slot >> 2)) + (bit & 31)
            count += 1
    return count


@helper
def sort(numbers: Any, count: int) -> None:
    """Sort the first `count` numbers in place, by insertion, since they are few."""
    for index in range(1, count):
        number = numbers[index]
        while index and numbers[index - 1] > number:
            numbers[index] = numbers[index - 1]
            index -= 1
        numbers[index] = number


@helper
def copy(source: int, target: int) -> None:
    """Copy the grid `source` over `target`, and schedule each copied 28×28 tile to be stepped."""
    clear(target)
    tiles, count = used_tiles(source)
    for index in range(count):
        tile = tiles[index]
        old, new = words_at(cells_at(source, tile)), words_at(cells_at(target, tile))
        for word in range(CELLS_WORDS):
            new[word] = old[word]
        _wake(words_at(target), tile >> 6, 1 << (tile & 63))


@helper
def differences(arena: int, other: int) -> int:
    """Return the number of cells that differ between the grids `arena` and `other`.

    Only the 28×28 tiles in `used_tiles(arena)` are compared, so `other` must be empty elsewhere.
    """
    tiles, count = used_tiles(arena)
    total = 0
    for index in range(count):
        ours = words_at(cells_at(arena, tiles[index]))
        theirs = words_at(cells_at(other, tiles[index]))
        for word in range(CELLS_WORDS):
            total += popcount(ours[word] ^ theirs[word])
    return total


@helper
def _tiles_to_wake(changes: int) -> int:
    """Return which tiles of a grid to step next, given a bit mask of one tile's changed columns.

    Bit 0 of the result is the tile to the west, bit 1 the tile itself, and bit 2 that to the east.
    """
    return ((changes & _WESTERN) != 0) | ((changes != 0) << 1) | (((changes & _EASTERN) != 0) << 2)


@helper
def advance(arena: int, kernel: int, steps: int) -> int:
    """Advance a grid by `steps` steps, skipping the 28×28 tiles that cannot be changing.

    Return the number of steps taken, which is fewer if every tile stopped changing. Return -1 if
    live cells came near the grid's edge.
    """
    header = words_at(arena)
    for step in range(steps):
        rows = header[AWAKE_ROWS]
        if not rows:
            return step
        if rows & _OUTERMOST:
            return -1
        now = header[COPY]
        awake = words_at(arena + 8 * (AWAKE + TILES_ACROSS * now))
        woken = words_at(arena + 8 * (AWAKE + TILES_ACROSS * (1 - now)))
        woken_rows = 0
        while rows:
            row = trailing_zeros(rows)
            rows &= rows - 1
            columns = awake[row]
            awake[row] = 0
            if columns & _OUTERMOST:
                return -1
            _mark_used(header, row, columns)
            above = level = below = 0
            while columns:
                column = trailing_zeros(columns)
                columns &= columns - 1
                tile = tile_at(arena, TILES_ACROSS * row + column)
                source, target = tile + CELLS_BYTES * now, tile + CELLS_BYTES * (1 - now)
                call_kernel(kernel, (source, target, arena + 8 * CHANGES))
                above |= _tiles_to_wake(header[CHANGES]) << (column - 1)
                level |= _tiles_to_wake(header[CHANGES + 1]) << (column - 1)
                below |= _tiles_to_wake(header[CHANGES + 2]) << (column - 1)
            woken[row - 1] |= above
            woken[row] |= level
            woken[row + 1] |= below
            woken_rows |= ((above != 0) | ((level != 0) << 1) | ((below != 0) << 2)) << (row - 1)
        header[AWAKE_ROWS] = woken_rows
        header[COPY] = 1 - now
    # The tiles that are about to be stepped may have cells in the next odd generation.
    rows = header[AWAKE_ROWS]
    while rows:
        row = trailing_zeros(rows)
        rows &= rows - 1
        _mark_used(header, row, header[AWAKE + TILES_ACROSS * header[COPY] + row])
    return steps
