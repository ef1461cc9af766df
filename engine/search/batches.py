"""What a worker does: a run of soups. Its tally is the same wherever and whenever it is run."""

import threading
import time
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.analysis import take_census
from lifescope.engine.analysis.history import History
from lifescope.engine.analysis.populations import irregular_code
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.search.soups import soups_of
from lifescope.engine.search.tally import Tally, Terms
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

if TYPE_CHECKING:
    from lifescope.engine.search.fast.sifter import Sifter

_SIFTER = "lifescope.engine.search.fast.sifter"
# The same on every machine, so that all give a hard soup the same chance.
_BUDGET = Budget(256 << 20)
_FIRST_LIMIT = 5_000
_GROWTH_GENERATIONS = 1024
_own = threading.local()


class Batch(NamedTuple):
    tally: Tally
    seconds: float


def run_batch(terms: Terms, numbers: range, to_beat: int = -1) -> Batch:
    """Lifespans of `to_beat` and less may be left out."""
    sifter = _take_sifter(terms.rule)
    started = time.perf_counter()
    soups = soups_of([terms.id_of(number) for number in numbers], terms.symmetry)
    tally, hard = sifter.run(soups, numbers.start, to_beat)
    _own.sifter = sifter
    others = [_run_plainly(soups[number - numbers.start], number, terms.rule) for number in hard]
    return Batch(Tally.total([tally, *others]), time.perf_counter() - started)


def _take_sifter(rule: Rule) -> "Sifter":
    """The thread's own. One that fails in mid-run is never put back."""
    sifter: Sifter | None = vars(_own).pop("sifter", None)
    if sifter and sifter.rule == rule:
        return sifter
    loading.load(_SIFTER).result()
    from lifescope.engine.search.fast import sifter as loaded

    return loaded.Sifter(rule)


def _run_plainly(soup: States, number: int, rule: Rule) -> Tally:
    cells = Blocks.from_states(soup)
    try:
        census = take_census(PatternData(cells, rule), _BUDGET, limit=_FIRST_LIMIT)
        # One that is filling the plane needs no longer look, and in some rules nearly all are.
        if not census.is_settled and "zz_QUADRATIC" not in census.objects:
            census = take_census(PatternData(cells, rule), _BUDGET)
    except LimitError:
        return _outgrown(cells, number, rule)
    return Tally(
        soups=1,
        unsettled=int(not census.is_settled),
        generations=census.generation,
        objects=census.objects,
        samples=dict.fromkeys(census.objects, (number,)),
        lifespans=((census.generation, number),) if census.is_settled else (),
    )


def _outgrown(cells: Blocks, number: int, rule: Rule) -> Tally:
    """Of a soup that became too large for a census. It is named by how it began to grow."""
    history = History(UniverseFactory(live_rule(rule), PLANE, _BUDGET), cells, 0, lambda: False)
    code = irregular_code(history.populations(0, _GROWTH_GENERATIONS))
    return Tally(1, 1, _GROWTH_GENERATIONS, Counter([code]), {code: (number,)})
