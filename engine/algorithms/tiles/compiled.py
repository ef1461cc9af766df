"""The numba loop in which each thread steps its share of a grid's tiles (64×64 squares of cells).

    for each generation:
        for each tile in this generation's queue:
            step its dirty rows (those that may change) with the kernel
            mark the rows round any change as dirty, and queue their tiles for the next generation
        wait for the other threads, and read the messages in their outboxes (see `stripes.py`)

A generation takes microseconds, so threads wait for each other by spinning. Any thread may halt
them all: when it has done its share of work, when it runs short of spare tiles or of room in its
outbox, or when another has kept it waiting too long.

A tile on a bounded grid's edge is stepped into scratch memory, from which only the grid's own cells
are copied. Where edges are joined, each edge cell has a copy, a *ghost cell*, just outside the
opposite edge (see `border.py`). When an edge cell changes, its ghost is updated, and the rows next
to the ghost are marked for stepping. A ghost may lie in the same 64-bit word as another thread's
cells, so all threads share one lock, which they hold while they copy edge tiles and update ghosts.
"""

from typing import Any

from lifescope.engine.algorithms.tiles.border import (
    BOTTOM,
    LEFT,
    MASKS,
    RIGHT,
    SEAM_COUNT,
    SEAM_WORDS,
    SEAMS,
    TOP,
)
from lifescope.engine.algorithms.tiles.store import (
    DIRTY,
    EAST,
    RECORD_WORDS,
    TILE_WORDS,
    WEST,
    X,
    Y,
)
from lifescope.engine.algorithms.tiles.stripes import (
    AXIS,
    CHANGES,
    COUNTS,
    END,
    FINISHED,
    FIRST,
    OUTBOX_LENGTH,
    OUTBOX_WORDS,
    OUTBOXES,
    SCRATCH,
    STEPPED,
)
from lifescope.engine.algorithms.tiles.waking import (
    EDGE_LOCK,
    HALTED,
    USED,
    Stripe,
    TileArrays,
    find_or_add,
    lock,
    plane_start,
    unlock,
    wake_around,
    wake_own,
)
from lifescope.engine.codegen.functions import compiled, helper, inlined
from lifescope.engine.codegen.intrinsics import (
    call_kernel,
    load_acquire,
    popcount,
    spin_pause,
    store_release,
    trailing_zeros,
    words_at,
)

# A thread checks this many times on a late one. With the pauses, that takes about a millisecond.
_MAX_SPINS = 50_000
# A thread may be woken on a core that is taken, and the system needs this long to move it.
_MAX_FIRST_SPINS = 12 * _MAX_SPINS


@helper
def _low_bits(count: int) -> int:
    """Return a word with its lowest `count` bits set. `count` may be negative, or over 64."""
    return -1 if count >= 64 else ~(-1 << max(0, count))


@helper
def _is_on_edge(border: Any, x: int, y: int) -> bool:
    """Return whether the 64×64 tile at (x, y) holds any of the grid's edge, or lies outside it."""
    left, top = 64 * x, 64 * y
    is_within_sides = (left > border[LEFT]) & (left + 64 < border[RIGHT])
    return not (is_within_sides & (top > border[TOP]) & (top + 64 < border[BOTTOM]))


@helper
def _copy_grid_cells(
    tiles: TileArrays, local: Any, border: Any, tile: int, target: int, dirty: int
) -> int:
    """Copy a newly stepped 64×64 tile from scratch memory into place, except off-grid cells.

    `target` is the index in the cells array of the generation to overwrite. Return the number of
    live cells written minus the number overwritten. The scratch memory is left with a bit set for
    each cell that changed. `local[CHANGES]` gets masks of the rows that changed, in the same form
    that `tile_kernel` writes.
    """
    cells, records, _, _, planes = tiles
    left, top = 64 * records[tile * RECORD_WORDS + X], 64 * records[tile * RECORD_WORDS + Y]
    columns = _low_bits(border[RIGHT] - left) if left >= border[LEFT] else 0
    dirty &= _low_bits(border[BOTTOM] - top) if top >= border[TOP] else 0
    changed = changed_west = changed_east = gained = 0
    while dirty:
        # Take the lowest set bit, and clear it.
        row = trailing_zeros(dirty)
        dirty &= dirty - 1
        differs = before = after = 0
        for word in range(1 + row, planes * TILE_WORDS, TILE_WORDS):
            flips = (local[SCRATCH + word] ^ cells[target + word]) & columns
            before |= cells[target + word]
            cells[target + word] ^= flips
            after |= cells[target + word]
            differs |= flips
        gained += popcount(after) - popcount(before)
        local[SCRATCH + 1 + row] = differs
        changed |= int(differs != 0) << row
        changed_west |= (differs & 1) << row
        changed_east |= int(differs < 0) << row
    local[CHANGES] = changed
    local[CHANGES + 1] = changed_west
    local[CHANGES + 2] = changed_east
    return gained


@helper
def _changed_along(local: Any, is_row: int, offset: int) -> int:
    """Return a bit for each cell that changed in row or column `offset` of a 64×64 tile.

    The tile is the one that this thread has just stepped. `_copy_grid_cells` must have left its
    changes in the thread's private array, `local`.
    """
    rows = local[CHANGES]
    if is_row:
        return int(local[SCRATCH + 1 + offset]) if (rows >> offset) & 1 else 0
    changed = 0
    while rows:
        row = trailing_zeros(rows)
        rows &= rows - 1
        changed |= ((local[SCRATCH + 1 + row] >> offset) & 1) << row
    return changed


@helper
def _update_ghosts(
    tiles: TileArrays, stripe: Stripe, border: Any, queue: Any, queued: int, tile: int, phase: int
) -> int:
    """Update the copies (*ghost cells*) of the grid's edge cells that just changed in `tile`.

    A tile is 64×64 cells. The copies lie just outside the grid, where its edges are joined, as on a
    torus. Mark the rows round them as needing a step, and return the new length of the queue of
    tiles to step.
    """
    cells, records, table, shared, planes = tiles
    local = stripe[0]
    tile_x, tile_y = records[tile * RECORD_WORDS + X], records[tile * RECORD_WORDS + Y]
    for seam in range(SEAMS, SEAMS + border[SEAM_COUNT] * SEAM_WORDS, SEAM_WORDS):
        # The words of a seam are the fields of `Seam`: is_row, line, first, end, x, y, dx, dy.
        is_row, line = border[seam], border[seam + 1]
        along, across = (tile_x, tile_y) if is_row else (tile_y, tile_x)
        if line >> 6 != across:
            continue
        first, end = border[seam + 2] - 64 * along, border[seam + 3] - 64 * along
        changed = _changed_along(local, is_row, line & 63) & _low_bits(end) & ~_low_bits(first)
        while changed:
            offset = trailing_zeros(changed)
            changed &= changed - 1
            column, row = (offset, line & 63) if is_row else (line & 63, offset)
            x = border[seam + 4] + (64 * along + offset) * border[seam + 6]
            y = border[seam + 5] + (64 * along + offset) * border[seam + 7]
            ghost_tile = find_or_add(records, table, shared, x >> 6, y >> 6)
            ghost_column, ghost_row = x & 63, y & 63
            for plane in range(planes):
                cell = (cells[plane_start(planes, tile, phase, plane) + 1 + row] >> column) & 1
                word = plane_start(planes, ghost_tile, phase, plane) + 1 + ghost_row
                cells[word] = (cells[word] & ~(1 << ghost_column)) | (cell << ghost_column)
            rows = 1 << ghost_row
            changes = rows, rows * (ghost_column == 0), rows * (ghost_column == 63)
            queued = wake_around(tiles, stripe, queue, queued, ghost_tile, phase, changes)
    return queued


@helper
def _wait_for(other: Any, shared: Any, generations: int, spins: int) -> bool:
    """Wait for another thread to finish `generations` generations, and return whether it did.

    `other` points to the array in which that thread records its progress. Give up after `spins`
    checks, or when any thread sets `shared[HALTED]` to say that it has stopped stepping.
    """
    while load_acquire(other, FINISHED) < generations:
        spins -= 1
        if spins < 0 or load_acquire(shared, HALTED):
            return bool(load_acquire(other, FINISHED) >= generations)
        spin_pause()
    return True


@helper
def _read_outbox(
    other: Any, records: Any, stripe: Stripe, queue: Any, queued: int, phase: int
) -> int:
    """Read another thread's list of rows that need stepping, and flag those that this thread owns.

    Each thread owns some of the grid's 64×64 tiles, and the list may name rows in any thread's
    tiles. Return the new length of this thread's queue of tiles to step.
    """
    _, axis, first, end = stripe
    start = OUTBOXES + phase * OUTBOX_WORDS
    for message in range(start, start + other[OUTBOX_LENGTH + phase], 2):
        tile = other[message]
        if first <= records[tile * RECORD_WORDS + axis] < end:
            queued = wake_own(records, queue, queued, phase, tile, other[message + 1])
    return queued


@helper
def _count_rows(cells: Any, start: int, planes: int, rows: int) -> int:
    """Count the live cells in those rows of a 64×64 tile whose bits are set in `rows`.

    The tile's cells begin at index `start` of `cells`.
    """
    total = 0
    while rows:
        word = start + 1 + trailing_zeros(rows)
        rows &= rows - 1
        occupied = cells[word]
        for plane in range(1, planes):
            occupied |= cells[word + plane * TILE_WORDS]
        total += popcount(occupied)
    return total


@inlined
def _mask_at(border: Any, x: int, y: int) -> int:
    """Return the address of the bit mask for the 64×64 tile of cells at (x, y).

    The mask has a bit set for each cell that is never allowed to live. This is the compiled
    counterpart of `TileMasks.at`.
    """
    last_x, last_y = (border[RIGHT] - 1) >> 6, (border[BOTTOM] - 1) >> 6
    index = min(max(y, 0), last_y) * (last_x + 1) + min(max(x, 0), last_x)
    return int(words_at(border[MASKS])[index])


@compiled()
def step_tiles(
    kernel: int,
    cells_at: int,
    records_at: int,
    table_at: int,
    shared_at: int,
    border_at: int,
    queues_at: int,
    locals_at: int,
    local_bytes: int,
    threads: int,
    used: int,
    most_used: int,
    capacity: int,
    planes: int,
    phase: int,
    wanted: int,
    work: int,
    thread: int,
) -> int:
    """Step one thread's 64×64 tiles, and return how many generations it saw every thread finish.

    Return after `wanted` generations, after stepping about `work` tiles, or when more than
    `most_used` tiles exist. The last two limits may leave a generation unfinished. The rows still
    to be stepped are then those marked as dirty, and those listed in the buffers through which a
    thread asks other threads to step rows in their tiles.

    `kernel` is the address of a `tile_kernel`, and each argument ending in `_at` that of an array.
    Each thread has a private array, whose layout is in `stripes.py`; the private arrays lie
    `local_bytes` apart, from `locals_at`. `used` is the number of tiles at the start, `capacity`
    the number that the `TileStore` has room for, and `phase` the parity of the first generation.
    """
    cells = words_at(cells_at)
    records = words_at(records_at)
    shared = words_at(shared_at)
    tiles = cells, records, words_at(table_at), shared, planes
    border = words_at(border_at)
    queue = words_at(queues_at + 16 * capacity * thread)
    next_queue = words_at(queues_at + 16 * capacity * thread + 8 * capacity)
    local_at = locals_at + local_bytes * thread
    local = words_at(local_at)
    stripe = _, axis, first, end = local, local[AXIS], local[FIRST], local[END]
    counts_at = local[COUNTS]
    phase_words = planes * TILE_WORDS
    tile_words = 2 * phase_words
    changes_at, memo_at = local_at + 8 * CHANGES, local_at + 8 * (SCRATCH + phase_words)
    # A tile wakes up to nine tiles, and so does each of its ghosts. A message is two words.
    outbox_is_full = OUTBOX_WORDS - 2 * 9 * (1 + 64 * border[SEAM_COUNT])

    # `waiting` is the length of `queue`, and `queued` that of `next_queue`.
    waiting = queued = 0
    for tile in range(1, used):
        if first <= records[tile * RECORD_WORDS + axis] < end:
            queue[waiting] = next_queue[queued] = tile
            waiting += records[tile * RECORD_WORDS + DIRTY + phase] != 0
            queued += records[tile * RECORD_WORDS + DIRTY + (1 - phase)] != 0

    done = stepped = 0
    while done < wanted and stepped < work:
        source_at = cells_at + 8 * phase * phase_words
        following = 1 - phase
        local[OUTBOX_LENGTH + following] = 0
        # Even the fairest stripes differ by a share of their work, so a busy thread waits longer.
        spins = (_MAX_SPINS if done else _MAX_FIRST_SPINS) + 5 * waiting
        while waiting and stepped < work:
            if shared[USED] > most_used or local[OUTBOX_LENGTH + following] > outbox_is_full:
                break
            stepped += 1
            waiting -= 1
            tile = queue[waiting]
            record = tile * RECORD_WORDS
            dirty = records[record + DIRTY + phase]
            records[record + DIRTY + phase] = 0
            target = tile_words * tile + following * phase_words
            west = source_at + 8 * tile_words * records[record + WEST]
            centre = source_at + 8 * tile_words * tile
            east = source_at + 8 * tile_words * records[record + EAST]
            x, y = records[record + X], records[record + Y]
            is_edge = _is_on_edge(border, x, y)
            mask = _mask_at(border, x, y) if border[MASKS] else 0
            output = local_at + 8 * SCRATCH if is_edge else cells_at + 8 * target
            gained = 0
            if counts_at and not is_edge:
                gained -= _count_rows(cells, target, planes, dirty)
            call_kernel(
                kernel, (west, centre, east, output, dirty, -phase, changes_at, mask, memo_at)
            )
            if is_edge:
                lock(shared, EDGE_LOCK)
                gained = _copy_grid_cells(tiles, local, border, tile, target, dirty)
                queued = _update_ghosts(tiles, stripe, border, next_queue, queued, tile, following)
                unlock(shared, EDGE_LOCK)
            elif counts_at:
                gained += _count_rows(cells, target, planes, dirty)
            if counts_at:
                words_at(counts_at)[done] += gained
            if local[CHANGES]:
                changes = local[CHANGES], local[CHANGES + 1], local[CHANGES + 2]
                queued = wake_around(tiles, stripe, next_queue, queued, tile, following, changes)
        if waiting:
            break

        # This thread has finished the generation. Wait for the others, and read their outboxes.
        store_release(local, FINISHED, done + 1)
        arrived = 0
        for other_at in range(locals_at, locals_at + threads * local_bytes, local_bytes):
            other = words_at(other_at)
            if other_at != local_at:
                if not _wait_for(other, shared, done + 1, spins):
                    break
                queued = _read_outbox(other, records, stripe, next_queue, queued, following)
            arrived += 1
        if arrived < threads:
            break
        queue, next_queue = next_queue, queue
        waiting, queued = queued, 0
        phase = following
        done += 1
        # An empty generation takes time too.
        stepped += 1

    local[STEPPED] = stepped
    store_release(shared, HALTED, 1)
    return done
