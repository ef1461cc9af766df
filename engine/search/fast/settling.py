"""Runs one soup until it is proved to have settled, and finds the generation in which it did.

A repeating population only says when a *trial* is worth making. In a trial the remaining ships are
removed, and a copy of the rest is run until it is the same again, cell for cell. The cells that
were alive meanwhile are its *envelope*. If no ship can ever come near the envelope or another ship,
the soup has settled. Otherwise the ships are put back, and the soup runs on.

That proof comes some time after the soup really settled. Its *lifespan* is the first generation
from which it is nothing but its final objects. To find that, the soup is run again beside its ash,
looking for the last generation in which the two differ by anything but the ships, each traced back
along its path.
"""

from typing import Any

from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import bytes_at, words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout, replicators, ships
from lifescope.engine.search.fast.layout import MOST_CELLS, ROW, SIDE

_STEPS_A_CHECK = 32
_REPEATS_BEFORE_TRIAL = 5  # The number of checks for which the population must have repeated.
_LONGEST_LAG = 60
_LONGEST_PERIOD = 1024
_SHIPS_PERIOD = 100
_MOST_POPULATION = 12_000

_FIRST_STRETCH = 256


@helper
def load_soup(state: Any, soup_at: int, height: int, width: int) -> None:
    """Clear the grid on which soups run, and put a soup, given as a byte a cell, in its middle."""
    positions, soup = words_at(state[layout.LISTED_AT]), bytes_at(soup_at)
    # A soup that fits one tile starts in its middle, and a larger one where four meet.
    left = layout.MIDDLE - width // 2 + (SIDE // 2 if width < SIDE else 0)
    top = layout.MIDDLE - height // 2 + (SIDE // 2 if height < SIDE else 0)
    count = 0
    for y in range(height):
        for x in range(width):
            positions[count] = ROW * (top + y) + left + x
            count += soup[width * y + x]
    arenas.clear(state[layout.MAIN_AT])
    arenas.toggle(state[layout.MAIN_AT], positions, count)


@helper
def _list_awake(state: Any) -> int:
    """List a soup's live cells in those 28×28 tiles of its grid that are still changing.

    Write them to the buffer `layout.LISTED_AT`, and return how many there are.
    """
    main, positions = state[layout.MAIN_AT], words_at(state[layout.LISTED_AT])
    tiles, used = arenas.used_tiles(main)
    count = 0
    for index in range(used):
        tile = tiles[index]
        if arenas.is_awake(main, tile):
            count = arenas.list_cells(arenas.cells_at(main, tile), tile, positions, count)
    return count


@helper
def _list_envelope(state: Any, longest: int) -> int:
    """Run a copy of a soup for one period, and return how many cells are alive in any phase.

    Those cells are written to the buffer `layout.LISTED_AT`. If the soup does not come back to its
    present state within `longest` generations, return that buffer's capacity, `MOST_CELLS`.
    """
    main, trial = state[layout.MAIN_AT], state[layout.TRIAL_AT]
    arenas.copy(main, trial)
    for period in range(1, longest + 1):
        if arenas.advance(trial, state[layout.ONE_STEP_AT], 1) < 0:
            break
        tiles, used = arenas.used_tiles(trial)
        for index in range(used):
            cells = words_at(arenas.cells_at(trial, tiles[index]))
            envelope = words_at(arenas.tile_at(trial, tiles[index]) + layout.ENVELOPE)
            for word in range(arenas.CELLS_WORDS):
                envelope[word] |= cells[word]
        if not arenas.differences(trial, main):
            state[layout.ASH_PERIOD] = period
            count = 0
            for index in range(used):
                rows_at = arenas.tile_at(trial, tiles[index]) + layout.ENVELOPE
                count = arenas.list_cells(
                    rows_at, tiles[index], words_at(state[layout.LISTED_AT]), count
                )
            return count
    return MOST_CELLS


@helper
def _try_to_finish(state: Any, longest: int) -> int:
    """Try to prove that a soup has settled into periodic ash and escaping spaceships.

    On success, remove the spaceships from the grid, list in the buffer `layout.LISTED_AT` the cells
    that are alive in any phase of the ash, and return how many they are. On failure, leave the grid
    as it was and return -1.
    """
    first = state[layout.SHIP_COUNT]
    end = ships.find_ships(state, _list_awake(state), _SHIPS_PERIOD, False)
    ships.toggle_ships(state, first, end)
    count = _list_envelope(state, longest)
    if count < MOST_CELLS:
        # The test for collisions treats the ash as one more ship, which stands still.
        ash = ships.ship_record(state, end)
        ash[layout.PERIOD], ash[layout.DX], ash[layout.DY] = 1, 0, 0
        ships.start_box(ash)
        ships.widen_box(ash, words_at(state[layout.LISTED_AT]), count)
        if not ships.can_any_meet(state, first, end + (count > 0)):
            state[layout.SHIP_COUNT] = end
            return int(count)
    ships.toggle_ships(state, first, end)
    return -1


@helper
def _population_period(populations: Any, last: int) -> int:
    """Return the apparent period of a soup's population, or 0 if there is none.

    `populations[: last + 1]` holds a sample for every 64 generations. The period is in samples.
    """
    for lag in range(1, min(_LONGEST_LAG, last - _REPEATS_BEFORE_TRIAL, last // 2) + 1):
        matched = 0
        while populations[last - matched] == populations[last - matched - lag]:
            matched += 1
            if matched == max(lag, _REPEATS_BEFORE_TRIAL):
                return lag
    return 0


@helper
def settle(state: Any) -> int:
    """Run a soup until it settles, and return how many cells are alive in any phase of its ash.

    Those cells are listed in the buffer `layout.LISTED_AT`. The soup must be on the grid whose
    address is `state[layout.MAIN_AT]`, and the ash is left there. Return `-layout.HAS_REPLICATOR`
    if a replicator is found far from the soup, and `-layout.IS_HARD` if this fast code cannot
    finish the soup, which then needs the slower `take_census`.
    """
    main, populations = state[layout.MAIN_AT], words_at(state[layout.POPULATIONS_AT])
    state[layout.GENERATION] = state[layout.SHIP_COUNT] = 0
    next_trial = 0
    for check in range(layout.MOST_CHECKS):
        steps = arenas.advance(main, state[layout.TWO_STEPS_AT], _STEPS_A_CHECK)
        if steps < 0:
            break
        state[layout.GENERATION] += 2 * steps
        if steps < _STEPS_A_CHECK:
            count = _try_to_finish(state, _LONGEST_PERIOD)
            return int(count) if count >= 0 else -layout.IS_HARD
        populations[check] = ships.update_summaries(main)
        if populations[check] > _MOST_POPULATION:
            break
        for heading in range(4):
            is_limited = (state[layout.LIMITED_DIAGONALS] >> heading) & 1
            while is_limited and ships.remove_leaders(state, heading):
                ships.update_summaries(main)
        if replicators.has_escaped_replicator(state):
            return -layout.HAS_REPLICATOR
        lag = _population_period(populations, check) if check >= next_trial else 0
        if lag:
            longest = min(2 * _STEPS_A_CHECK * (lag + check // 8), _LONGEST_PERIOD)
            count = _try_to_finish(state, longest)
            if count >= 0:
                return int(count)
            next_trial = check + _REPEATS_BEFORE_TRIAL + check // 8
    return -layout.IS_HARD


@helper
def _is_final(state: Any, generation: int, first_ship: int) -> bool:
    """Return whether, at `generation`, a soup holds only the objects that it is known to end with.

    Those are its ash and its escaping spaceships. `state[layout.MAIN_AT]` is the address of the
    soup's grid, and `state[layout.TRIAL_AT]` that of a grid with the ash in the matching phase. The
    spaceships are numbered in order of removal from the soup, and those before `first_ship` are
    already gone.
    """
    main, ash, positions = (
        state[layout.MAIN_AT],
        state[layout.TRIAL_AT],
        words_at(state[layout.SCRATCH_AT]),
    )
    in_ships = 0
    for number in range(first_ship, state[layout.SHIP_COUNT]):
        ship = ships.ship_record(state, number)
        periods, phase = divmod(generation - ship[layout.TIME], ship[layout.PERIOD])
        ships.isolate_ship(state, number)
        arenas.advance(state[layout.ISOLATION_AT], state[layout.ONE_STEP_AT], phase)
        count = ships.list_isolated_cells(state)
        for index in range(count):
            x, y = arenas.coordinates(positions[index])
            x, y = x + periods * ship[layout.DX], y + periods * ship[layout.DY]
            if min(x, y) < 0 or max(x, y) >= layout.EXTENT:
                return False
            if not arenas.is_alive(main, layout.ROW * y + x) or arenas.is_alive(
                ash, layout.ROW * y + x
            ):
                return False
        in_ships += count
    return bool(arenas.differences(ash, main) == in_ships)


@helper
def _take_out_ships(state: Any, generation: int, first_ship: int) -> int:
    """While a soup is run again, remove the spaceships that its first run removed at `generation`.

    The second run finds the soup's lifespan, and must match the first. The ships are numbered in
    order of removal, and `first_ship` is the first not yet removed. Return the value of
    `first_ship` for the next call.
    """
    end = first_ship
    while (
        end < state[layout.SHIP_COUNT] and ships.ship_record(state, end)[layout.TIME] == generation
    ):
        end += 1
    ships.toggle_ships(state, first_ship, end)
    return end


@helper
def find_lifespan(state: Any, soup_at: int, height: int, width: int, to_beat: int) -> int:
    """Return the lifespan of the soup just run: the generation in which it became its final ash.

    If the lifespan is at most `to_beat`, 0 may be returned instead. The soup is run again, and only
    its last few hundred generations are compared with the ash. If the soup had settled before
    those, the comparison is repeated from further back.
    """
    main, ash, end = state[layout.MAIN_AT], state[layout.TRIAL_AT], state[layout.GENERATION]
    earliest = max(to_beat, 0) & ~1
    stretch = _FIRST_STRETCH
    while True:
        start = max(end - stretch, earliest)
        load_soup(state, soup_at, height, width)
        next_ship = 0
        for generation in range(0, start, 2):
            next_ship = _take_out_ships(state, generation, next_ship)
            arenas.advance(main, state[layout.TWO_STEPS_AT], 1)
        arenas.wake_all(main)
        arenas.advance(ash, state[layout.ONE_STEP_AT], (start - end) % state[layout.ASH_PERIOD])
        first_final = 0
        for generation in range(start, end):
            next_ship = _take_out_ships(state, generation, next_ship)
            if not _is_final(state, generation, next_ship):
                first_final = generation + 1
            arenas.advance(main, state[layout.ONE_STEP_AT], 1)
            arenas.advance(ash, state[layout.ONE_STEP_AT], 1)
        if first_final or start == earliest:
            return first_final
        stretch *= 4
