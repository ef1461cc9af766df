"""Splits ash into pieces, and caches each shape of piece so that it is identified only once.

A *piece* is a ship, or else usually a connected group of the cells that are ever alive in the ash.
It may hold several objects, which Python separates the first time that the piece is seen. Some
connected groups are *dependent*: they would not run the same without a neighbour, as the table in
"block on table" needs its block. The piece is then widened to everything that is linked to it by
steps of up to two cells.
"""

from typing import Any

from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import bytes_at, words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout, ships
from lifescope.engine.search.fast.layout import ALIVE, IN_ENVELOPE, PIECE_WORDS, ROW, SLOTS

_SEEN = 4
_MIXER = 0x2545F4914F6CDD1D


@helper
def piece_record(state: Any, number: int) -> Any:
    return words_at(state[layout.PIECES_AT] + 8 * PIECE_WORDS * number)


@helper
def _look_up_piece(state: Any, length: int) -> int:
    """Return the index of a group of ash cells in the cache of known groups, adding it if new.

    The group has `length` cells, which must be listed in the buffer `layout.SCRATCH_AT`. Each is
    written as `4 * (y * ROW + x)`, plus the flag `ALIVE` if it is alive now, and `IN_ENVELOPE` if
    it is alive in any phase of the ash. An escaped spaceship's cells have only `ALIVE`.
    """
    key, keys = words_at(state[layout.SCRATCH_AT]), words_at(state[layout.KEYS_AT])
    arenas.sort(key, length)
    left = ROW
    for index in range(length):
        left = min(left, arenas.coordinates(key[index] >> 2)[0])
    corner = 4 * (ROW * arenas.coordinates(key[0] >> 2)[1] + left)
    mixed = 0
    for index in range(length):
        key[index] -= corner
        mixed = (mixed + key[index]) * _MIXER
        mixed ^= mixed >> 32

    slots, slot = words_at(state[layout.SLOTS_AT]), mixed & (SLOTS - 1)
    while slots[slot]:
        piece = piece_record(state, slots[slot] - 1)
        matched = 0
        if piece[layout.KEY_LENGTH] == length:
            while matched < length and keys[piece[layout.KEY_START] + matched] == key[matched]:
                matched += 1
        if matched == length:
            return int(slots[slot] - 1)
        slot = (slot + 1) & (SLOTS - 1)

    piece = piece_record(state, state[layout.PIECE_COUNT])
    piece[layout.KEY_START], piece[layout.KEY_LENGTH] = state[layout.KEYS_LENGTH], length
    for index in range(length):
        keys[piece[layout.KEY_START] + index] = key[index]
    state[layout.KEYS_LENGTH] += length
    state[layout.PIECE_COUNT] += 1
    slots[slot] = state[layout.PIECE_COUNT]
    return int(slots[slot] - 1)


@helper
def _flood(state: Any, start: int, reach: int) -> int:
    """Flood-fill a soup's ash from the position `start`, and return the number of cells found.

    Cells up to `reach` apart count as connected. Each cell found is flagged `_SEEN` in the buffer
    `layout.GRID_AT`, and is listed in the buffer `layout.SCRATCH_AT`.
    """
    grid, key = bytes_at(state[layout.GRID_AT]), words_at(state[layout.SCRATCH_AT])
    key[0] = 4 * start + grid[start]
    grid[start] |= _SEEN
    reached, length = 0, 1
    while reached < length:
        centre = key[reached] >> 2
        for dy in range(-reach, reach + 1):
            for position in range(centre + ROW * dy - reach, centre + ROW * dy + reach + 1):
                if 0 < grid[position] < _SEEN:
                    key[length] = 4 * position + grid[position]
                    length += 1
                    grid[position] |= _SEEN
        reached += 1
    return length


@helper
def split_ash(state: Any, count: int) -> int:
    """Split a settled soup into separate pieces, and return how many there are.

    A piece is an escaped spaceship, or a connected group of the cells that are alive in any phase
    of the remaining ash. The buffer `layout.LISTED_AT` must list all `count` such ash cells. Each
    piece's index in the cache of known pieces is written to the buffer `layout.FOUND_AT`.
    """
    found, key = words_at(state[layout.FOUND_AT]), words_at(state[layout.SCRATCH_AT])
    for number in range(state[layout.SHIP_COUNT]):
        size = ships.ship_record(state, number)[layout.SIZE]
        for index in range(size):
            key[index] = 4 * ships.positions_of(state, number)[index] + ALIVE
        found[number] = _look_up_piece(state, size)

    grid, positions = bytes_at(state[layout.GRID_AT]), words_at(state[layout.LISTED_AT])
    for index in range(count):
        grid[positions[index]] = IN_ENVELOPE + ALIVE * arenas.is_alive(
            state[layout.MAIN_AT], positions[index]
        )
    total = certain = state[layout.SHIP_COUNT]
    index = 0
    while index < count:
        start = positions[index]
        index += 1
        if not 0 < grid[start] < _SEEN:
            continue
        found[total] = _look_up_piece(state, _flood(state, start, 1))
        total += 1
        if piece_record(state, found[total - 1])[layout.STATUS] == layout.DEPENDENT:
            # The wider piece may include pieces already found, so find the narrow ones again.
            for other in range(count):
                grid[positions[other]] &= ~_SEEN
            length = _flood(state, start, 2)
            for other in range(length):
                grid[key[other] >> 2] = 0
            found[certain] = _look_up_piece(state, length)
            total = certain = certain + 1
            index = 0
    for index in range(count):
        grid[positions[index]] = 0
    return int(total)
