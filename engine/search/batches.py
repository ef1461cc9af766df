"""Runs one batch of soups on a worker. The result is the same on any machine at any time.

The compiled code in fast/ counts nearly every soup. The few *hard* ones that it cannot finish get
an ordinary census. Importing this module loads no compiled code; the first batch does.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.analysis import take_census
from lifescope.engine.analysis.populations import irregular_code
from lifescope.engine.analysis.replay import Replay
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import Rule
from lifescope.engine.rules.conversion import live_rule
from lifescope.engine.search.findings import SearchSpec, SoupTotals
from lifescope.engine.search.soups import soups_of
from lifescope.engine.system import waits
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

if TYPE_CHECKING:
    from lifescope.engine.search.fast.counter import SoupCounter

# The memory for a hard soup is fixed, so that every machine gives the same result.
_BUDGET = Budget(256 << 20)
_FIRST_LIMIT = 5_000  # The generations of a first, short census.
_GROWTH_GENERATIONS = 1024
_per_thread = threading.local()


class BatchResult(NamedTuple):
    """The totals from one batch of soups, and the seconds that a worker took to run it."""

    totals: SoupTotals
    seconds: float


def run_batch(spec: SearchSpec, numbers: range, to_beat: int = -1) -> BatchResult:
    """Run the soups whose indices in the search are `numbers`, and count the objects they leave.

    A soup's lifespan need not be reported unless it exceeds `to_beat` generations.
    """
    with thread_counter(spec.rule) as counter:
        started = time.perf_counter()
        soups = soups_of([spec.id_of(number) for number in numbers], spec.symmetry)
        totals, hard = counter.run(soups, numbers.start, to_beat)
    others = [_run_with_census(soups[number - numbers.start], number, spec.rule) for number in hard]
    return BatchResult(SoupTotals.combine([totals, *others]), time.perf_counter() - started)


@contextmanager
def thread_counter(rule: Rule) -> Iterator["SoupCounter"]:
    """Yield this thread's cached `SoupCounter`, which runs soups and counts their ash.

    A new one is made if there is none for `rule`. It is cached again only if the `with` block
    succeeds, so one that failed is never reused.
    """
    counter: SoupCounter | None = vars(_per_thread).pop("counter", None)
    if not (counter and counter.rule == rule):
        waits.finished(loading.load(loading.SEARCH)).result()
        from lifescope.engine.search.fast import counter as loaded

        counter = loaded.SoupCounter(rule)
    yield counter
    _per_thread.counter = counter


def _run_with_census(soup: States, number: int, rule: Rule) -> SoupTotals:
    """Run a soup and count its objects with the slow, general census.

    This is for the few soups that the fast numba search cannot handle.
    """
    cells = Blocks.from_states(soup)
    try:
        census = take_census(PatternData(cells, rule), _BUDGET, limit=_FIRST_LIMIT)
        # Do not run a soup again if it is filling the plane, as nearly all do in some rules.
        if not census.is_settled and "zz_QUADRATIC" not in census.objects:
            census = take_census(PatternData(cells, rule), _BUDGET)
    except LimitError:
        return _classify_by_growth(cells, number, rule)
    return SoupTotals(
        soups=1,
        unsettled=int(not census.is_settled),
        generations=census.generation,
        objects=census.objects,
        samples=dict.fromkeys(census.objects, (number,)),
        lifespans=((census.generation, number),) if census.is_settled else (),
    )


def _classify_by_growth(cells: Blocks, number: int, rule: Rule) -> SoupTotals:
    """Return the `SoupTotals` for one soup that has grown too large for a census.

    The whole soup is tallied as one object, under an apgcode such as `zz_LINEAR`. The apgcode is
    chosen by how the soup's population grows in its early generations.
    """
    replay = Replay(UniverseFactory(live_rule(rule), PLANE, _BUDGET), cells, 0, lambda: False)
    code = irregular_code(replay.populations(0, _GROWTH_GENERATIONS))
    return SoupTotals(1, 1, _GROWTH_GENERATIONS, Counter([code]), {code: (number,)})
