"""Runs a soup until it is proved to have settled.

The population only says when a *trial* is worth making. In a trial the remaining ships are lifted
out, and a copy of the rest runs until it is the same again, cell for cell. Its *envelope*, the
cells that were alive meanwhile, must lie out of every ship's way.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.codegen.intrinsics import bytes_at, words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout as at
from lifescope.engine.search.fast import replicators, ships
from lifescope.engine.search.fast.layout import MOST_CELLS, ROW, SIDE

_STEPS_A_CHECK = 32
_PATIENCE = 5  # Checks for which the population must have repeated.
_LONGEST_LAG = 60
_LONGEST_PERIOD = 1024
_SHIPS_PERIOD = 100
_MOST_POPULATION = 12_000


@njit
def load(desk: Any, soup_at: int, height: int, width: int) -> None:
    """The soup has a byte for each cell."""
    places, soup = words_at(desk[at.LISTED_AT]), bytes_at(soup_at)
    # A soup that fits one tile starts in its middle, and a larger one where four meet.
    left = at.MIDDLE - width // 2 + (SIDE // 2 if width < SIDE else 0)
    top = at.MIDDLE - height // 2 + (SIDE // 2 if height < SIDE else 0)
    count = 0
    for y in range(height):
        for x in range(width):
            places[count] = ROW * (top + y) + left + x
            count += soup[width * y + x]
    arenas.clear(desk[at.MAIN_AT])
    arenas.toggle(desk[at.MAIN_AT], places, count)


@njit
def _list_awake(desk: Any) -> int:
    main, places = desk[at.MAIN_AT], words_at(desk[at.LISTED_AT])
    tiles, used = arenas.used_tiles(main)
    count = 0
    for index in range(used):
        tile = tiles[index]
        if arenas.is_awake(main, tile):
            count = arenas.list_cells(arenas.cells_at(main, tile), tile, places, count)
    return count


@njit
def _list_envelope(desk: Any, longest: int) -> int:
    """Gives its length, or `MOST_CELLS` unless the cells come round in `longest` generations."""
    main, trial = desk[at.MAIN_AT], desk[at.TRIAL_AT]
    arenas.copy(main, trial)
    for period in range(1, longest + 1):
        if arenas.advance(trial, desk[at.ONE_STEP_AT], 1) < 0:
            break
        tiles, used = arenas.used_tiles(trial)
        for index in range(used):
            cells = words_at(arenas.cells_at(trial, tiles[index]))
            envelope = words_at(arenas.tile_at(trial, tiles[index]) + at.ENVELOPE)
            for word in range(arenas.CELLS_WORDS):
                envelope[word] |= cells[word]
        if not arenas.differences(trial, main):
            desk[at.ASH_PERIOD] = period
            count = 0
            for index in range(used):
                rows_at = arenas.tile_at(trial, tiles[index]) + at.ENVELOPE
                count = arenas.list_cells(
                    rows_at, tiles[index], words_at(desk[at.LISTED_AT]), count
                )
            return count
    return MOST_CELLS


@njit
def _try_to_finish(desk: Any, longest: int) -> int:
    """Gives the length of the listed envelope. If that is -1, everything is as it was."""
    first = desk[at.SHIP_COUNT]
    end = ships.find_ships(desk, _list_awake(desk), _SHIPS_PERIOD, False)
    ships.toggle_ships(desk, first, end)
    count = _list_envelope(desk, longest)
    if count < MOST_CELLS:
        # The ash counts as one more ship, which stands still.
        ash = ships.ship_number(desk, end)
        ash[at.PERIOD], ash[at.DX], ash[at.DY] = 1, 0, 0
        ships.start_box(ash)
        ships.widen_box(ash, words_at(desk[at.LISTED_AT]), count)
        if not ships.can_any_meet(desk, first, end + (count > 0)):
            desk[at.SHIP_COUNT] = end
            return int(count)
    ships.toggle_ships(desk, first, end)
    return -1


@njit
def _lag_of(populations: Any, last: int) -> int:
    """In checks, the period that the population seems to have, or else 0."""
    for lag in range(1, min(_LONGEST_LAG, last - _PATIENCE, last // 2) + 1):
        alike = 0
        while populations[last - alike] == populations[last - alike - lag]:
            alike += 1
            if alike == max(lag, _PATIENCE):
                return lag
    return 0


@njit
def settle(desk: Any) -> int:
    """Leaves the ash in the main arena, and its envelope listed. Gives the length of that list, or
    else minus the reason why there is none."""
    main, populations = desk[at.MAIN_AT], words_at(desk[at.POPULATIONS_AT])
    desk[at.GENERATION] = desk[at.SHIP_COUNT] = 0
    next_trial = 0
    for check in range(at.MOST_CHECKS):
        steps = arenas.advance(main, desk[at.TWO_STEPS_AT], _STEPS_A_CHECK)
        if steps < 0:
            break
        desk[at.GENERATION] += 2 * steps
        if steps < _STEPS_A_CHECK:
            count = _try_to_finish(desk, _LONGEST_PERIOD)
            return int(count) if count >= 0 else -at.IS_HARD
        populations[check] = ships.survey(main)
        if populations[check] > _MOST_POPULATION:
            break
        for heading in range(4):
            is_limited = (desk[at.LIMITED_DIAGONALS] >> heading) & 1
            while is_limited and ships.remove_leaders(desk, heading):
                ships.survey(main)
        if replicators.has_escaped(desk):
            return -at.HAS_REPLICATOR
        lag = _lag_of(populations, check) if check >= next_trial else 0
        if lag:
            longest = min(2 * _STEPS_A_CHECK * (lag + check // 8), _LONGEST_PERIOD)
            count = _try_to_finish(desk, longest)
            if count >= 0:
                return int(count)
            next_trial = check + _PATIENCE + check // 8
    return -at.IS_HARD
