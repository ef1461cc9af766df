"""Wakes the rows that a change can affect: what `Store.publish` does, one tile at a time.

Stepping a tile says which of its rows changed: anywhere, in the first column, and in the last.
Those are all that is needed:

    corner │ north: its last row      │ corner     Above and below, only if the first or the last
    ───────┼──────────────────────────┼───────     row changed, which is also copied to the halo
    west   │ the rows that changed,   │ east       there. To the sides, only the rows around a
           │ and those next to them   │            change in the first or the last column.
    ───────┼──────────────────────────┼───────
    corner │ south: its first row     │ corner

A neighbour that is missing is made.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.algorithms.tiles.desk import OUTBOX_LENGTH, OUTBOX_WORDS, OUTBOXES
from lifescope.engine.algorithms.tiles.links import Tiles, neighbour, plane_start
from lifescope.engine.algorithms.tiles.store import (
    ABOVE,
    BELOW,
    DIRTY,
    EAST,
    NORTH,
    RECORD,
    SOUTH,
    WEST,
    X,
)

Stripe = tuple[Any, int, int, int]
"""A thread's desk, and that desk's axis, first and end."""


@njit(inline="always")
def wake_own(records: Any, queue: Any, queued: int, phase: int, tile: int, rows: int) -> int:
    """Gives the new length of the queue, which holds each tile with dirty rows once."""
    before = records[tile * RECORD + DIRTY + phase]
    records[tile * RECORD + DIRTY + phase] = before | rows
    # Writing the tile in any case, and counting it only if it is new, needs no branch.
    queue[queued] = tile
    return queued + int(before == 0)


@njit(inline="always")
def _wake(
    records: Any,
    stripe: Stripe,
    queue: Any,
    queued: int,
    phase: int,
    tile: int,
    place: int,
    rows: int,
) -> int:
    """`place` is the tile's, along the stripes' axis."""
    desk, _, first, end = stripe
    if (first <= place) & (place < end):
        queued = wake_own(records, queue, queued, phase, tile, rows)
    else:
        note = OUTBOXES + phase * OUTBOX_WORDS + desk[OUTBOX_LENGTH + phase]
        desk[note], desk[note + 1] = tile, rows
        desk[OUTBOX_LENGTH + phase] += 2
    return queued


@njit
def _around(rows: int) -> int:
    return rows | (rows << 1) | (rows >> 1)


@njit(inline="always")
def announce(
    tiles: Tiles,
    stripe: Stripe,
    queue: Any,
    queued: int,
    tile: int,
    phase: int,
    changes: tuple[int, int, int],
) -> int:
    """Wakes what a change to this phase of a tile can affect. Gives the queue's new length."""
    cells, records, table, state, planes = tiles
    changed, changed_west, changed_east = changes
    axis = stripe[1]
    place = records[tile * RECORD + axis]
    # How the place changes with a step east, and with one south.
    east = int(axis == X)
    south = 1 - east
    queued = _wake(records, stripe, queue, queued, phase, tile, place, _around(changed))
    for side, rows, step in ((WEST, changed_west, -east), (EAST, changed_east, east)):
        if rows:
            other = neighbour(records, table, state, tile, side)
            rows = _around(rows)
            queued = _wake(records, stripe, queue, queued, phase, other, place + step, rows)
    for side, row, halo, step in ((NORTH, 0, BELOW, -south), (SOUTH, 63, ABOVE, south)):
        if not ((changed >> row) & 1):
            continue
        other = neighbour(records, table, state, tile, side)
        for plane in range(planes):
            shown = cells[plane_start(planes, tile, phase, plane) + 1 + row]
            cells[plane_start(planes, other, phase, plane) + halo] = shown
        facing_row = 1 << (63 - row)
        queued = _wake(records, stripe, queue, queued, phase, other, place + step, facing_row)
        for turn, rows, aside in ((WEST, changed_west, -east), (EAST, changed_east, east)):
            if (rows >> row) & 1:
                corner = neighbour(records, table, state, other, turn)
                there = place + step + aside
                queued = _wake(records, stripe, queue, queued, phase, corner, there, facing_row)
    return queued
