"""Detects a replicator, a pattern that copies itself, once it is far from its soup.

In HighLife one soup in 300 has one, and watching it grow for as long as a census does would take as
long as 30,000 other soups. So a soup's outlying cells are run alone. If they become exactly two
copies of themselves, and are two copies again after twice and four times as long, the soup is
counted as growing.
"""

from typing import Any

from lifescope.engine.codegen.functions import helper
from lifescope.engine.codegen.intrinsics import words_at
from lifescope.engine.search.fast import arena as arenas
from lifescope.engine.search.fast import layout, ships

_FAR = 512  # The distance from the middle, in cells, at which a replicator has escaped.
_LARGEST = 100
_GAPS = 10, 4, 1  # The widths of gap to try, since a replicator's copies may be close behind it.
_LONGEST_PERIOD = 100
_DOUBLINGS = 3


@helper
def _has_doubled(state: Any, size: int) -> bool:
    """Return whether a pattern that was run in isolation has become exactly two copies of itself.

    The pattern had `size` cells at first, which must be listed, sorted, in the buffer
    `layout.LISTED_AT`. What it has become must be on the grid at `state[layout.ISOLATION_AT]`.
    """
    first, now = words_at(state[layout.LISTED_AT]), words_at(state[layout.SCRATCH_AT])
    if ships.list_isolated_cells(state) != 2 * size:
        return False
    arenas.sort(now, 2 * size)
    one, other = now[0] - first[0], now[2 * size - 1] - first[size - 1]
    # Both lists are in order, so each cell must be the next of one copy or of the other.
    in_one = in_other = 0
    for index in range(2 * size):
        if in_one < size and now[index] == first[in_one] + one:
            in_one += 1
        elif in_other < size and now[index] == first[in_other] + other:
            in_other += 1
    return in_one == in_other == size


@helper
def _is_distant_replicator(state: Any, size: int) -> bool:
    """Return whether a group of cells is far from where its soup began, and is a replicator.

    The group is tested by running it in isolation. It has `size` cells, which must be listed in the
    buffer `layout.LISTED_AT`.
    """
    isolation, positions = state[layout.ISOLATION_AT], words_at(state[layout.LISTED_AT])
    arenas.sort(positions, size)
    x, y = arenas.coordinates(positions[0])
    if not size or max(abs(x - layout.MIDDLE), abs(y - layout.MIDDLE)) < _FAR:
        return False
    arenas.clear(isolation)
    arenas.toggle(isolation, positions, size)
    for period in range(1, _LONGEST_PERIOD + 1):
        if arenas.advance(isolation, state[layout.ONE_STEP_AT], 1) < 0:
            break
        if _has_doubled(state, size):
            for doubling in range(_DOUBLINGS - 1):
                steps = arenas.advance(isolation, state[layout.ONE_STEP_AT], period << doubling)
                if steps < 0 or not _has_doubled(state, size):
                    return False
            return True
    return False


@helper
def has_escaped_replicator(state: Any) -> bool:
    """Return whether a replicator, a pattern that copies itself, has travelled far from the soup.

    Call `ships.update_summaries` first.
    """
    rows = words_at(state[layout.MAIN_AT] + 8 * layout.USED)
    near = _FAR // layout.SIDE
    middle = ((1 << 2 * near) - 1) << (layout.TILES_ACROSS // 2 - near)
    far_tiles = 0
    for row in range(layout.TILES_ACROSS):
        far_tiles |= rows[row] & ~middle if (middle >> row) & 1 else rows[row]
    if far_tiles:
        for heading in range(4):
            for gap in _GAPS:
                if _is_distant_replicator(
                    state, ships.list_leaders(state, heading, gap, _LARGEST)[0]
                ):
                    return True
    return False
