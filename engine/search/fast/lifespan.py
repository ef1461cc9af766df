"""The first generation from which a soup is nothing but its final objects.

A soup is only proved settled some time later. So it is run again beside its ash, and the last
generation is found in which the two differ by anything but the ships, each traced back.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.codegen.intrinsics import words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout as at
from lifescope.engine.search.fast import settling, ships

_FIRST_STRETCH = 256


@njit
def _is_final(desk: Any, generation: int, first_ship: int) -> bool:
    """The main arena has the soup in that generation, and the trial's has the ash."""
    main, ash, places = desk[at.MAIN_AT], desk[at.TRIAL_AT], words_at(desk[at.SCRATCH_AT])
    in_ships = 0
    for number in range(first_ship, desk[at.SHIP_COUNT]):
        ship = ships.ship_number(desk, number)
        periods, phase = divmod(generation - ship[at.TIME], ship[at.PERIOD])
        ships.put_on_bench(desk, number)
        arenas.advance(desk[at.BENCH_AT], desk[at.ONE_STEP_AT], phase)
        count = ships.list_bench(desk)
        for index in range(count):
            x, y = arenas.split(places[index])
            x, y = x + periods * ship[at.DX], y + periods * ship[at.DY]
            if min(x, y) < 0 or max(x, y) >= at.EXTENT:
                return False
            if not arenas.is_alive(main, at.ROW * y + x) or arenas.is_alive(ash, at.ROW * y + x):
                return False
        in_ships += count
    return bool(arenas.differences(ash, main) == in_ships)


@njit
def _take_out_ships(desk: Any, generation: int, first_ship: int) -> int:
    """Those that the first run took out in this generation. Gives the number of the next."""
    end = first_ship
    while end < desk[at.SHIP_COUNT] and ships.ship_number(desk, end)[at.TIME] == generation:
        end += 1
    ships.toggle_ships(desk, first_ship, end)
    return end


@njit
def lifespan(desk: Any, soup_at: int, height: int, width: int, to_beat: int) -> int:
    """Of the soup that has just settled. It may be 0 in place of `to_beat` or less."""
    main, ash, end = desk[at.MAIN_AT], desk[at.TRIAL_AT], desk[at.GENERATION]
    earliest = max(to_beat, 0) & ~1
    stretch = _FIRST_STRETCH
    while True:
        start = max(end - stretch, earliest)
        settling.load(desk, soup_at, height, width)
        next_ship = 0
        for generation in range(0, start, 2):
            next_ship = _take_out_ships(desk, generation, next_ship)
            arenas.advance(main, desk[at.TWO_STEPS_AT], 1)
        arenas.wake_all(main)
        arenas.advance(ash, desk[at.ONE_STEP_AT], (start - end) % desk[at.ASH_PERIOD])
        first_final = 0
        for generation in range(start, end):
            next_ship = _take_out_ships(desk, generation, next_ship)
            if not _is_final(desk, generation, next_ship):
                first_final = generation + 1
            arenas.advance(main, desk[at.ONE_STEP_AT], 1)
            arenas.advance(ash, desk[at.ONE_STEP_AT], 1)
        if first_final or start == earliest:
            return first_final
        stretch *= 4
