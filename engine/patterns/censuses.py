"""The public function `census`, which counts the objects that each of many patterns settles into.

It uses the soup search's compiled code. A pattern that is too large for that code, or that it
cannot prove to settle, gets the slower, general census. So the counts are those of
`Pattern.census`, whichever way they were found.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, wait
from contextlib import ExitStack
from itertools import islice
from typing import TYPE_CHECKING

from lifescope.engine.algorithms import loading
from lifescope.engine.analysis import points
from lifescope.engine.analysis.census import live_pattern, take_census
from lifescope.engine.analysis.rule_table import rule_table_of
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.patterns import storage
from lifescope.engine.patterns.cell_list import CellList
from lifescope.engine.patterns.pattern import Pattern
from lifescope.engine.patterns.storage import Stored
from lifescope.engine.rules import Rule
from lifescope.engine.search.batches import thread_counter
from lifescope.engine.search.fast import layout
from lifescope.engine.system import waits
from lifescope.engine.system.cluster import CheckedCluster, is_dask
from lifescope.engine.system.errors import LifescopeError, OptionError, describe_value
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.processes import check_executor

if TYPE_CHECKING:
    from lifescope.engine.search.fast.counter import SoupCounter

_LONGEST_SIDE = layout.EXTENT // 2  # This leaves room to spread on the soup search's fixed grid.
_LARGEST_BATCH = 2_000
_FEWEST_BATCHES = 64  # A short list is cut into small batches, so that every worker gets some.
_TICK_SECONDS = 0.1

_Contents = tuple[Stored, Rule]
"""A pattern's cells and rule, which are far quicker to pickle for a worker than the pattern is."""


def census(patterns: Iterable[Pattern], executor: Executor | None = None) -> list[Counter[str]]:
    """Count the objects that each of many patterns settles into.

    The counts are those of `Pattern.census`, but small patterns run at the speed of `search`. The
    first call on a machine waits about five seconds while that code compiles.

    Parameters
    ----------
    patterns : iterable of Pattern
        The patterns, in any rules that have a census. The rules may differ.
    executor : concurrent.futures.Executor, optional
        The executor that runs the patterns, such as a pool of processes or a Dask client's. By
        default they run on the calling thread.

    Returns
    -------
    list of collections.Counter
        For each pattern in turn, the number of each object by apgcode.

    Examples
    --------
    >>> import lifescope as ls
    >>> glider, block = ls.Pattern("glider"), ls.Pattern("xs4_33")
    >>> ls.census(glider + block.shift(x, 9) for x in (9, 30))
    [Counter(), Counter({'xq4_153': 1, 'xs4_33': 1})]
    """
    check_executor(executor)
    contents = _checked_contents(patterns)
    if executor is not None:
        return _count_on(executor, list(contents))
    counts = []
    while batch := list(islice(contents, _LARGEST_BATCH)):
        counts += _count_batch(batch)
    return counts


def _checked_contents(patterns: object) -> Iterator[_Contents]:
    """Yield each pattern's cells and rule, or raise an error if it cannot have a census."""
    if isinstance(patterns, str) or not isinstance(patterns, Iterable):
        raise OptionError(
            f"ls.census takes a list of patterns, not {describe_value(patterns)}",
            "for one pattern, use its own census()",
        )
    for number, pattern in enumerate(patterns):
        if not isinstance(pattern, Pattern):
            raise OptionError(
                f"patterns[{number}] is {describe_value(pattern)}, which is not a Pattern",
                "pass it to ls.Pattern first",
            )
        rule_table_of(pattern._rule)
        yield pattern._cells, pattern._rule


def _count_on(executor: Executor, contents: list[_Contents]) -> list[Counter[str]]:
    """Count the objects that each given pattern settles into, in batches run by `executor`."""
    size = min(len(contents) // _FEWEST_BATCHES + 1, _LARGEST_BATCH)
    futures, counts = [], []
    with ExitStack() as cleanup:
        dask = CheckedCluster(executor) if is_dask(executor) else None
        if dask:
            cleanup.enter_context(dask.checking())
        try:
            for start in range(0, len(contents), size):
                batch = contents[start : start + size]
                futures.append((dask or executor).submit(_count_batch, batch))
                cleanup.callback(futures[-1].cancel)
            for future in futures:
                while dask and not future.done():
                    dask.tell_if_waiting()
                    wait([future], _TICK_SECONDS)
                counts += waits.finished(future).result()
        except (BrokenExecutor, CancelledError) as error:
            cause = str(error) or "its work was cancelled"
            raise LifescopeError(f"the census lost its workers ({cause})") from error
    return counts


def _count_batch(batch: Sequence[_Contents]) -> list[Counter[str]]:
    """Count the objects that each pattern in `batch` settles into, on the calling thread."""
    # A thread keeps the compiled code of one rule, so the patterns of each rule run together.
    numbers_by_rule = defaultdict(list)
    for number, (_, rule) in enumerate(batch):
        numbers_by_rule[rule].append(number)
    if failure := waits.finished(loading.load(loading.SEARCH)).exception():
        loading.warn_of(failure)
    budget, counts = Budget.of(), {}
    for rule, numbers in numbers_by_rule.items():
        with ExitStack() as cleanup:
            counter = None if failure else cleanup.enter_context(thread_counter(rule))
            for number in numbers:
                counts[number] = _count(batch[number][0], rule, counter, budget)
    return [counts[number] for number in range(len(batch))]


def _count(
    cells: Stored, rule: Rule, counter: "SoupCounter | None", budget: Budget
) -> Counter[str]:
    """Count the objects that one pattern settles into.

    `counter` is the soup search's compiled code. It is used where possible, as it is faster than
    the general census.
    """
    # The compiled code takes only live cells, without the trails and marks of a History rule.
    if isinstance(cells, CellList) and (cells.states > 1).any():
        live = live_pattern(PatternData(storage.as_container(cells), rule), budget)
        cells = storage.stored(live.cells)
    if cells.bounds is None:
        return Counter()
    is_narrow = max(cells.bounds.width, cells.bounds.height) <= _LONGEST_SIDE
    # A `CellList` has too few cells to overflow the compiled code's lists.
    if counter and is_narrow and isinstance(cells, CellList):
        objects = counter.count_one(points.to_states(cells.points))
        if objects is not None:
            return objects
    return take_census(PatternData(storage.as_container(cells), rule), budget).objects
