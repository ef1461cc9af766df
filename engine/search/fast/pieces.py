"""Splits ash into pieces, and gives each shape of piece a number, so that it is named only once.

A piece is usually a part of the envelope whose cells touch. Some of those *lean* on a neighbour,
as a table does on its block, and then the piece is everything within two cells, and so on outwards.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.codegen.intrinsics import bytes_at, words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout as at
from lifescope.engine.search.fast import ships
from lifescope.engine.search.fast.layout import ALIVE, IN_ENVELOPE, PIECE_WORDS, ROW, SLOTS

_SEEN = 4
_MIXER = 0x2545F4914F6CDD1D


@njit
def piece_number(desk: Any, number: int) -> Any:
    return words_at(desk[at.PIECES_AT] + 8 * PIECE_WORDS * number)


@njit
def _number_of(desk: Any, length: int) -> int:
    """Of the piece in the scratch list, as `4 * place + flags`. One that is new is added."""
    key, keys = words_at(desk[at.SCRATCH_AT]), words_at(desk[at.KEYS_AT])
    arenas.sort(key, length)
    left = ROW
    for index in range(length):
        left = min(left, arenas.split(key[index] >> 2)[0])
    corner = 4 * (ROW * arenas.split(key[0] >> 2)[1] + left)
    mixed = 0
    for index in range(length):
        key[index] -= corner
        mixed = (mixed + key[index]) * _MIXER
        mixed ^= mixed >> 32

    slots, slot = words_at(desk[at.SLOTS_AT]), mixed & (SLOTS - 1)
    while slots[slot]:
        piece = piece_number(desk, slots[slot] - 1)
        alike = 0
        if piece[at.KEY_LENGTH] == length:
            while alike < length and keys[piece[at.KEY_START] + alike] == key[alike]:
                alike += 1
        if alike == length:
            return int(slots[slot] - 1)
        slot = (slot + 1) & (SLOTS - 1)

    piece = piece_number(desk, desk[at.PIECE_COUNT])
    piece[at.KEY_START], piece[at.KEY_LENGTH] = desk[at.KEYS_LENGTH], length
    for index in range(length):
        keys[piece[at.KEY_START] + index] = key[index]
    desk[at.KEYS_LENGTH] += length
    desk[at.PIECE_COUNT] += 1
    slots[slot] = desk[at.PIECE_COUNT]
    return int(slots[slot] - 1)


@njit
def _flood(desk: Any, start: int, reach: int) -> int:
    """Lists a piece in the scratch list, and marks it as seen. Gives its length."""
    grid, key = bytes_at(desk[at.GRID_AT]), words_at(desk[at.SCRATCH_AT])
    key[0] = 4 * start + grid[start]
    grid[start] |= _SEEN
    reached, length = 0, 1
    while reached < length:
        centre = key[reached] >> 2
        for dy in range(-reach, reach + 1):
            for place in range(centre + ROW * dy - reach, centre + ROW * dy + reach + 1):
                if 0 < grid[place] < _SEEN:
                    key[length] = 4 * place + grid[place]
                    length += 1
                    grid[place] |= _SEEN
        reached += 1
    return length


@njit
def split(desk: Any, count: int) -> int:
    """Lists as found the ships, and the pieces of the listed envelope. Gives how many there are."""
    found, key = words_at(desk[at.FOUND_AT]), words_at(desk[at.SCRATCH_AT])
    for number in range(desk[at.SHIP_COUNT]):
        size = ships.ship_number(desk, number)[at.SIZE]
        for index in range(size):
            key[index] = 4 * ships.places_of(desk, number)[index] + ALIVE
        found[number] = _number_of(desk, size)

    grid, places = bytes_at(desk[at.GRID_AT]), words_at(desk[at.LISTED_AT])
    for index in range(count):
        grid[places[index]] = IN_ENVELOPE + ALIVE * arenas.is_alive(desk[at.MAIN_AT], places[index])
    total = certain = desk[at.SHIP_COUNT]
    index = 0
    while index < count:
        start = places[index]
        index += 1
        if not 0 < grid[start] < _SEEN:
            continue
        found[total] = _number_of(desk, _flood(desk, start, 1))
        total += 1
        if piece_number(desk, found[total - 1])[at.VERDICT] == at.LEANS:
            # The wider piece may take in some that were counted, so the others are found again.
            for other in range(count):
                grid[places[other]] &= ~_SEEN
            length = _flood(desk, start, 2)
            for other in range(length):
                grid[key[other] >> 2] = 0
            found[certain] = _number_of(desk, length)
            total = certain = certain + 1
            index = 0
    for index in range(count):
        grid[places[index]] = 0
    return int(total)
