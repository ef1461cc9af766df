"""Finds ships, and proves that they will never meet anything, so that they can be removed.

Cells are a ship if, run alone on a spare grid (the *isolation arena*), they recur in another place.

In Life and many other rules, the front of a pattern can advance at most one diagonal in two
generations; `counter.has_speed_limit` checks this for each of the four diagonal *headings*. So a
ship that keeps that speed, and is well ahead of everything else, can never be caught, whatever the
rest of the soup goes on to do. Such a ship is a *leader*, and is removed at once:

    OO . / . / . / . /
    O . / . / . / . O       Each / is an empty diagonal.
    .O / . / . / . . O
    O / . / . / . OOO

Any other ship stays until the rest has settled. It is then enclosed in a rectangle that moves
with it, and is removed if that rectangle never comes near the ash or another ship's rectangle.
"""

from typing import Any

from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import (
    ints_at,
    popcount,
    reversed_bits,
    trailing_zeros,
    words_at,
)
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout
from lifescope.engine.search.fast.layout import MARGIN, MOST_CELLS, SHIP_WORDS, SIDE

_MOST_SHIP_CELLS = SHIP_WORDS - layout.POSITIONS
_MOST_SEARCHED = 1024  # The most cells among which ships are looked for.
_TOGETHER = 8  # Cells this near are tried as one ship, since their boxes might touch.
_APART = 3  # Cells this far apart have no neighbour in common.
# The lead that a ship needs, in diagonals. Cells 5 diagonals apart share no neighbour, and the rest
# of the soup may get half a diagonal ahead of its average speed.
_LEAD = 6
_GAP = 10  # The empty diagonals wanted behind a leader, which allow for the slack in its box.
_DEEPEST = 62  # The number of diagonals that are examined, counting from the foremost.
# Leading cells are not worth trying as ships if there are more, or if their period is longer.
_MOST_LEADERS = 26
_LEADERS_PERIOD = 4


@helper
def ship_record(state: Any, number: int) -> Any:
    return words_at(state[layout.SHIPS_AT] + 8 * SHIP_WORDS * number)


@helper
def positions_of(state: Any, number: int) -> Any:
    """Return the cells of a soup's spaceship `number`, each as one integer, `y * ROW + x`."""
    return words_at(state[layout.SHIPS_AT] + 8 * (SHIP_WORDS * number + layout.POSITIONS))


@helper
def toggle_ships(state: Any, first: int, end: int) -> None:
    """Flip some ships' cells in a soup, which removes the ships or restores them if removed.

    They are numbers `first` to `end - 1` in the soup's list of the ships found so far.
    """
    for number in range(first, end):
        size = ship_record(state, number)[layout.SIZE]
        arenas.toggle(state[layout.MAIN_AT], positions_of(state, number), size)


@helper
def isolate_ship(state: Any, number: int) -> None:
    """Copy one of a soup's ships onto an emptied scratch grid, where it can be run alone."""
    arenas.clear(state[layout.ISOLATION_AT])
    arenas.toggle(
        state[layout.ISOLATION_AT],
        positions_of(state, number),
        ship_record(state, number)[layout.SIZE],
    )


@helper
def list_isolated_cells(state: Any) -> int:
    """List the live cells of the scratch grid on which one object from a soup is run alone.

    Write the cells' positions to the buffer `layout.SCRATCH_AT`, and return how many there are.
    """
    isolation, positions = state[layout.ISOLATION_AT], words_at(state[layout.SCRATCH_AT])
    tiles, used = arenas.used_tiles(isolation)
    count = 0
    for index in range(used):
        count = arenas.list_cells(
            arenas.cells_at(isolation, tiles[index]), tiles[index], positions, count
        )
    return count


@helper
def start_box(box: Any) -> None:
    """Make a bounding box empty, ready for `widen_box` to extend it round some cells."""
    box[layout.LEFT] = box[layout.TOP] = layout.EXTENT
    box[layout.RIGHT] = box[layout.BOTTOM] = 0


@helper
def widen_box(box: Any, positions: Any, count: int) -> None:
    for index in range(count):
        x, y = arenas.coordinates(positions[index])
        box[layout.LEFT], box[layout.RIGHT] = min(box[layout.LEFT], x), max(box[layout.RIGHT], x)
        box[layout.TOP], box[layout.BOTTOM] = min(box[layout.TOP], y), max(box[layout.BOTTOM], y)


@helper
def _is_ship(state: Any, number: int, longest: int) -> bool:
    """Return whether a group of cells, run alone, is a spaceship of period `longest` or less.

    The cells are in entry `number` of the soup's list of ships. If they are a spaceship, its
    period, displacement and bounding box are stored there too.
    """
    ship, first = ship_record(state, number), positions_of(state, number)
    size, now = ship[layout.SIZE], words_at(state[layout.SCRATCH_AT])
    arenas.sort(first, size)
    isolate_ship(state, number)
    start_box(ship)
    widen_box(ship, first, size)
    for period in range(1, longest + 1):
        if arenas.advance(state[layout.ISOLATION_AT], state[layout.ONE_STEP_AT], 1) != 1:
            return False
        count = list_isolated_cells(state)
        if count > 2 * _MOST_SHIP_CELLS:
            return False
        matched = 0
        if count == size:
            arenas.sort(now, count)
            while matched < size and now[matched] - first[matched] == now[0] - first[0]:
                matched += 1
        if matched == size:
            (x, y), (old_x, old_y) = arenas.coordinates(now[0]), arenas.coordinates(first[0])
            dx, dy = x - old_x, y - old_y
            ship[layout.TIME], ship[layout.PERIOD] = state[layout.GENERATION], period
            ship[layout.DX], ship[layout.DY] = dx, dy
            # The ship moves in jerks, and so lags its gliding box by up to a period's move.
            ship[layout.LEFT] -= max(dx, 0)
            ship[layout.RIGHT] -= min(dx, 0)
            ship[layout.TOP] -= max(dy, 0)
            ship[layout.BOTTOM] -= min(dy, 0)
            return bool(dx or dy)
        widen_box(ship, now, count)
    return False


@helper
def find_ships(state: Any, count: int, longest: int, needs_all: bool) -> int:
    """Find the spaceships, of period `longest` or less, among some of a soup's live cells.

    `state` is the soup search's working memory. The caller has put the positions of `count` cells
    in its buffer `layout.LISTED_AT`. The ships are written to its list of ships, from index
    `state[layout.SHIP_COUNT]` on. Return the next unused index. With `needs_all`, no ship is
    reported unless every one of the cells is part of a ship.
    """
    positions, first = words_at(state[layout.LISTED_AT]), state[layout.SHIP_COUNT]
    number = first
    start = 0
    while start < count <= _MOST_SEARCHED:
        # Gather one group into `positions[start:end]`: the first cell, those near it, and so on.
        reached, end = start, start + 1
        while reached < end:
            x, y = arenas.coordinates(positions[reached])
            for index in range(end, count):
                other_x, other_y = arenas.coordinates(positions[index])
                if max(abs(other_x - x), abs(other_y - y)) <= _TOGETHER:
                    positions[index], positions[end] = positions[end], positions[index]
                    end += 1
            reached += 1
        fits = end - start <= _MOST_SHIP_CELLS and number < layout.MOST_SHIPS
        if fits:
            ship_record(state, number)[layout.SIZE] = end - start
            for index in range(start, end):
                positions_of(state, number)[index - start] = positions[index]
        if fits and _is_ship(state, number, longest):
            number += 1
        elif needs_all:
            return int(first)
        start = end
    return int(number)


@helper
def _can_meet(one: Any, other: Any) -> bool:
    """Return whether two ships' moving bounding boxes ever come near enough to interact.

    Both boxes must have been measured in the same generation.
    """
    earliest, latest = 0.0, 1e18
    for axis in range(2):
        speed = (
            one[layout.DX + axis] * other[layout.PERIOD]
            - other[layout.DX + axis] * one[layout.PERIOD]
        )
        # The boxes are too near on this axis while their relative move is between these distances.
        least = other[layout.LEFT + axis] - one[layout.RIGHT + axis] - _APART
        most = other[layout.RIGHT + axis] - one[layout.LEFT + axis] + _APART
        if speed:
            earliest = max(earliest, min(least / speed, most / speed))
            latest = min(latest, max(least / speed, most / speed))
        elif not least < 0 < most:
            return False
    return earliest < latest


@helper
def can_any_meet(state: Any, first: int, end: int) -> bool:
    """Return whether any two of the given spaceships in a soup might collide.

    They are numbers `first` to `end - 1` in the soup's list of the ships found so far.
    """
    for one in range(first, end):
        for other in range(first, one):
            if _can_meet(ship_record(state, one), ship_record(state, other)):
                return True
    return False


@helper
def update_summaries(arena: int) -> int:
    """Recount those tiles of a grid that may have changed, and return the total population.

    Each tile (a square of cells) caches its population, and a bit mask for each of the four
    diagonal directions. The masks show how far the live cells reach, for finding ships that have
    outrun the rest. The north-west mask, say, has a bit for each line of cells from south-west to
    north-east, set if the line holds a live cell. Bit 0 is for the line furthest north-west.
    """
    header = words_at(arena)
    tiles, used = arenas.used_tiles(arena)
    population = 0
    for index in range(used):
        tile = tiles[index]
        summary = words_at(arenas.tile_at(arena, tile) + layout.SUMMARY)
        bit = 1 << (tile & 63)
        if header[layout.STALE + (tile >> 6)] & bit:
            header[layout.STALE + (tile >> 6)] ^= bit
            rows = ints_at(arenas.cells_at(arena, tile))
            north_west = south_west = count = 0
            for y in range(SIDE):
                row = rows[arenas.slot_of(y)] >> MARGIN
                north_west |= row << y
                south_west |= row << (SIDE - 1 - y)
            words = words_at(arenas.cells_at(arena, tile))
            for word in range(arenas.CELLS_WORDS):
                count += popcount(words[word])
            unused = 64 - (2 * SIDE - 1)
            summary[layout.POPULATION] = count
            summary[layout.DIAGONALS] = north_west
            summary[layout.DIAGONALS + 1] = reversed_bits(south_west << unused)
            summary[layout.DIAGONALS + 2] = south_west
            summary[layout.DIAGONALS + 3] = reversed_bits(north_west << unused)
        population += summary[layout.POPULATION]
    return population


@helper
def _depth(heading: int, x: int, y: int) -> int:
    """Return how far back the cell at (x, y) is, along the diagonal direction `heading`.

    Heading 0 is north-west, and gives x + y, so a cell further north-west has a smaller result.
    Likewise 1 (north-east) gives y - x, 2 (south-west) x - y, and 3 (south-east) -x - y.
    """
    return (-x if heading & 1 else x) + (-y if heading & 2 else y)


@helper
def _diagonals(arena: int, tile: int, heading: int) -> tuple[int, int]:
    """Return a bit mask of the diagonal lines that hold a live cell, in a 28×28 tile of cells.

    The lines run across the diagonal direction `heading`. Bit 0 is for the line through the tile's
    corner that is furthest in that direction. Also return that corner's `_depth`, a coordinate that
    is smaller for cells further in that direction, such as x + y for north-west.
    """
    x = SIDE * (tile & 63) + (SIDE - 1) * (heading & 1)
    y = SIDE * (tile >> 6) + (SIDE - 1) * (heading >> 1)
    summary = words_at(arenas.tile_at(arena, tile) + layout.SUMMARY)
    return summary[layout.DIAGONALS + heading], _depth(heading, x, y)


@helper
def list_leaders(state: Any, heading: int, width: int, most: int) -> tuple[int, int]:
    """List the soup's cells that are furthest in the diagonal direction `heading`.

    Going back from the furthest live cell, these *leaders* are all the cells before the first gap
    of `width` empty diagonal lines. Write them to the buffer `layout.LISTED_AT`. Return their
    count, and a limit that separates them from the rest. For north-west, say, the leaders are the
    only live cells whose x + y is below the limit (see `_depth` for the other directions).

    Return (0, 0) if there is no such gap, if there are more than `most` leaders, or if any leader
    is in a 28×28 tile of the grid that has stopped changing.
    """
    arena, positions = state[layout.MAIN_AT], words_at(state[layout.LISTED_AT])
    tiles, used = arenas.used_tiles(arena)
    front, leader = 2 * layout.EXTENT, 0
    for index in range(used):
        diagonals, corner = _diagonals(arena, tiles[index], heading)
        if diagonals and corner + trailing_zeros(diagonals) < front:
            front, leader = corner + trailing_zeros(diagonals), tiles[index]
    if not arenas.is_awake(arena, leader):
        return 0, 0

    taken = -1 << _DEEPEST
    for index in range(used):
        diagonals, corner = _diagonals(arena, tiles[index], heading)
        if diagonals and corner - front < _DEEPEST:
            taken |= (
                diagonals << (corner - front) if corner >= front else diagonals >> (front - corner)
            )
    gaps = ~taken
    for _ in range(width - 1):
        gaps &= gaps >> 1
    if not gaps or trailing_zeros(gaps) > most:
        return 0, 0
    gap = trailing_zeros(gaps)
    rest = front + gap + trailing_zeros(taken >> gap)

    count = 0
    for index in range(used):
        tile = tiles[index]
        diagonals, corner = _diagonals(arena, tile, heading)
        if diagonals and corner + trailing_zeros(diagonals) < rest:
            end = arenas.list_cells(arenas.cells_at(arena, tile), tile, positions, count)
            if end == MOST_CELLS or not arenas.is_awake(arena, tile):
                return 0, 0
            for listed in range(count, end):
                x, y = arenas.coordinates(positions[listed])
                positions[count] = positions[listed]
                count += _depth(heading, x, y) < rest
            if count > most:
                return 0, 0
    return count, rest


@helper
def remove_leaders(state: Any, heading: int) -> bool:
    """Remove a soup's ships that have outrun all other cells, and return whether there were any.

    Only the diagonal direction `heading` is examined. The rule must let nothing travel in that
    direction faster than c/4 (see `counter.has_speed_limit`). The caller must already have called
    `update_summaries`, which caches where the live cells are in each 28×28 tile of the grid.
    """
    count, rest = list_leaders(state, heading, _GAP, _MOST_LEADERS)
    first = state[layout.SHIP_COUNT]
    end = find_ships(state, count, _LEADERS_PERIOD, True)
    for number in range(first, end):
        ship = ship_record(state, number)
        x = ship[layout.LEFT if heading & 1 else layout.RIGHT]
        y = ship[layout.TOP if heading & 2 else layout.BOTTOM]
        keeps_pace = -2 * _depth(heading, ship[layout.DX], ship[layout.DY]) >= ship[layout.PERIOD]
        if not keeps_pace or _depth(heading, x, y) + _LEAD > rest:
            return False
    if end == first or can_any_meet(state, first, end):
        return False
    toggle_ships(state, first, end)
    state[layout.SHIP_COUNT] = end
    return True
