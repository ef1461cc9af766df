"""Advances a pattern's cells, or winds them back if they repeat."""

import itertools
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lifescope.engine.algorithms import loading
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.automaton import Automaton
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.patterns import storage
from lifescope.engine.patterns.cell_list import CellList
from lifescope.engine.patterns.storage import Stored
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system import waits
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS
from lifescope.engine.system.errors import OptionError
from lifescope.engine.system.memory import Budget

_SMALL_BOARD = "lifescope.engine.patterns.small_board"
_CALLS_BEFORE_COMPILING = 4


def advanced(cells: Stored, rule: Rule, generations: int) -> Stored:
    """Return a pattern's cells after `generations`, which may be negative for a periodic one."""
    if generations < 0 and cells.bounds:
        period, (dx, dy) = _cycle_of(cells, rule)
        periods, generations = divmod(generations, period)
        cells = storage.moved(cells, periods * dx, periods * dy)
    if generations > 0 and isinstance(cells, CellList) and _should_use_small_board(rule):
        from lifescope.engine.patterns import small_board

        cells, generations = small_board.advance(cells, rule, generations)
    if not (generations and cells.bounds):
        return cells
    automaton = Automaton(PatternData(storage.as_container(cells), rule), "", "auto", Budget.of())
    automaton.run(generations)
    return storage.stored(automaton.snapshot().cells)


def _should_use_small_board(rule: Rule) -> bool:
    """Return whether this call of `Pattern.advance` should use compiled code, and count the call.

    The first few calls in each rule do not, as a script that advances only a few patterns ends
    sooner if it never loads the compiler.
    """
    if isinstance(rule, LargerThanLife) or next(_call_counter(rule)) < _CALLS_BEFORE_COMPILING:
        return False
    if rule.circuit.lookup is not None:
        return False
    return waits.finished(loading.load(_SMALL_BOARD)).exception() is None


@lru_cache(maxsize=64)
def _call_counter(rule: Rule) -> Iterator[int]:
    return itertools.count()


def _cycle_of(cells: Stored, rule: Rule) -> tuple[int, tuple[int, int]]:
    """Return a pattern's period and displacement, or raise `OptionError` if it does not recur."""
    if isinstance(cells, CellList) and cells.bounds:
        # Among triangles, a cell's neighbours depend on whether x + y is odd.
        parity = (cells.bounds.x + cells.bounds.y) % 2
        found = _identify_listed(cells.points.tobytes(), cells.states.tobytes(), parity, rule)
    else:
        found = _identify(cells, rule)
    if found.kind in ("still life", "oscillator", "spaceship") and found.settles_at == 0:
        assert found.period
        return found.period, found.displacement or (0, 0)
    if found.kind == "unknown" and not found.looked_to:
        cause = "it is too large to test for a period"
    elif found.kind == "unknown":
        cause = f"it did not repeat in {found.looked_to:,} generations"
    else:
        cause = "it never returns to its present shape"
    way_out = "wind back each oscillator or spaceship alone, and then add them"
    if (plain := live_rule(rule)) is not rule:
        cause += ", counting its trails and marks"
        way_out = f'wind back its live cells, which are ls.Pattern(pattern, rule="{plain.name}")'
    raise OptionError(f"the pattern cannot be wound back, because {cause}", way_out)


@lru_cache(maxsize=256)
def _identify_listed(points: bytes, states: bytes, left: int, rule: Rule) -> Identity:
    """Find the kind and period of a small pattern, given its positions and states as bytes.

    Bytes are hashable, so copies of the pattern share one cached result.
    """
    arrays = np.frombuffer(points, np.int64), np.frombuffer(states, np.uint8)
    return _identify(CellList.of_sorted(*arrays, left, 0), rule)


def _identify(cells: Stored, rule: Rule) -> Identity:
    from lifescope.engine.analysis.identify import identify_all_states

    pattern = PatternData(storage.as_container(cells), rule)
    return identify_all_states(pattern, Budget.of(), IDENTIFY_GENERATIONS)
