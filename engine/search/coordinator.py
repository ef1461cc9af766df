"""Runs a soup search: submits batches of soups to an executor, and adds up the results.

Batches finish in any order, but are added in the order of their soups. So the totals always cover
the first n soups, with no gaps. They can be saved at any moment, and the search can resume from
them without counting any soup twice.

      counted            running (░), or finished and waiting (█)
    ├───────────────────┤ ░░░░ ████ ████ ░░░░ ░░░░ ┊ not yet submitted
"""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import ExitStack

from lifescope.engine.rules.notation import GivenRule
from lifescope.engine.search.batches import BatchResult, run_batch
from lifescope.engine.search.findings import Findings, SearchSpec, SoupTotals
from lifescope.engine.search.search_file import SearchFile
from lifescope.engine.system.cluster import CheckedCluster, is_dask
from lifescope.engine.system.errors import LifescopeError, OptionError
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.system.processes import ProcessExecutor, check_executor, default_count
from lifescope.engine.system.resources import usable_cores

_MOST_SOUPS = 10**18
_MOST_WORKERS_A_CORE = 8
_BATCH_SECONDS = 0.4
_LARGEST_BATCH = 20_000
_MOST_BATCHES_A_SECOND = 50
_TICK_SECONDS = 0.1


def search(
    soups: int,
    root: str | None = None,
    rule: GivenRule = "Life",
    symmetry: str = "C1",
    executor: Executor | None = None,
    *,
    workers: int | None = None,
    path: str | os.PathLike[str] | None = None,
) -> Findings:
    """Run random soups until they settle, and count the objects that they leave.

    The soups are the same as apgsearch's. Their IDs are `root + "0"`, `root + "1"` and so on. The
    first search on a machine waits about five seconds while its code compiles.

    Parameters
    ----------
    soups : int
        The number of soups to run.
    root : str, optional
        The text that the soups' IDs start with. The same root always gives the same result. The
        default is the root saved in `path`, or else a new random one.
    rule : str, default "Life"
        Any rule with two states, a 3×3 neighbourhood and no B0.
    symmetry : str, default "C1"
        One of apgsearch's 16 symmetries, such as "C1", which is no symmetry, or "D8_1".
    executor : concurrent.futures.Executor, optional
        The executor that runs the soups, such as a Dask client's. The default is a pool of
        processes on this machine.
    workers : int, optional
        The number of processes, if no `executor` is given. The default is one for each usable core,
        as far as memory allows.
    path : str or path-like, optional
        A JSON file in which to save the results during the search. If it already holds a part of
        this search, the search resumes from there.

    Returns
    -------
    Findings
        The count of each object, with sample soups and the longest-lived soups.

    Examples
    --------
    >>> import lifescope as ls
    >>> found = ls.search(20, root="k_lifescope", workers=1)
    >>> found.soups
    20
    >>> found.names["xs4_33"], found.objects["xs4_33"]
    ('block', 204)
    """
    running = Search(whole_number(soups, "the number of soups", 0), root, rule, symmetry, path)
    running.run(executor, workers)
    return running.findings()


class Search:
    """A soup search that can be watched, stopped and resumed.

    One thread runs it. Any other thread may read `totals` and call `findings` or `stop`.
    """

    def __init__(
        self,
        soups: int | None,
        root: str | None = None,
        rule: GivenRule = "Life",
        symmetry: str = "C1",
        path: str | os.PathLike[str] | None = None,
    ) -> None:
        """Check a soup search's settings and read any saved results.

        `soups=None` makes an endless search.
        """
        self.soups = _MOST_SOUPS if soups is None else soups
        if self.soups > _MOST_SOUPS:
            raise OptionError("a search can run at most 1e18 soups", "ask for fewer")
        self.spec = SearchSpec.of(root, rule, symmetry)
        self.totals = SoupTotals()
        self._file = None if path is None else SearchFile(path)
        if self._file:
            self.spec, self.totals = self._file.resume(self.spec, self.soups, root is None)
        self._stopping = threading.Event()

    def findings(self) -> Findings:
        return Findings.of(self.spec, self.totals)

    def stop(self) -> None:
        """Ask the soup search to stop, and return at once. The search can be resumed later."""
        self._stopping.set()

    def start(self, workers: int | None = None) -> Future[None]:
        """Run the soup search in the background, and return a future that is done when it ends.

        The worker processes have a low priority, so that a window stays responsive. They end when
        this process does.
        """
        ended: Future[None] = Future()
        self._stopping.clear()

        def run() -> None:
            try:
                with ProcessExecutor(_worker_count(workers), low_priority=True) as processes:
                    self._run(processes, _worker_count(workers))
                ended.set_result(None)
            except Exception as error:
                ended.set_exception(error)

        threading.Thread(target=run, name="lifescope-search", daemon=True).start()
        return ended

    def run(
        self,
        executor: Executor | None = None,
        workers: int | None = None,
        on_tick: Callable[[], object] = lambda: None,
    ) -> None:
        """Run the search until it is done or stopped, calling `on_tick` several times a second."""
        check_executor(executor)
        if executor is not None and workers is not None:
            raise OptionError("an executor has its own workers", "give either executor or workers")
        count = _worker_count(workers)
        self._stopping.clear()
        with ExitStack() as cleanup:
            if executor and is_dask(executor):
                cluster = CheckedCluster(executor)
                cleanup.enter_context(cluster.checking())
                self._run(cluster, count, on_tick, cluster.tell_if_waiting)
            else:
                self._run(executor or cleanup.enter_context(ProcessExecutor(count)), count, on_tick)

    def _run(self, executor: Executor, workers: int, *on_tick: Callable[[], object]) -> None:
        batches = _BatchScheduler(
            executor, workers, self.spec, range(self.totals.soups, self.soups)
        )
        try:
            while self.totals.soups < self.soups and not self._stopping.is_set():
                if self._file:
                    self._file.save_if_due(self.spec, self.totals)
                batches.submit_more(self.totals.lifespan_to_beat)
                if following := batches.collect(self.totals.soups):
                    self.totals = SoupTotals.combine([self.totals, *following])
                for callback in on_tick:
                    callback()
        except (BrokenExecutor, CancelledError) as error:
            cause = f"the search lost its workers ({str(error) or 'its work was cancelled'})"
            raise LifescopeError(cause, "run it again to carry on" if self._file else "") from error
        finally:
            try:
                if self._file:
                    self._file.save(self.spec, self.totals)
            finally:
                batches.cancel()


def _worker_count(workers: int | None) -> int:
    if workers is None:
        return default_count()
    count, cores = whole_number(workers, "the number of workers", 1), usable_cores()
    if count > _MOST_WORKERS_A_CORE * cores:
        raise OptionError(f"that is too many workers for {cores} cores", f"ask for {cores}")
    return count


class _BatchScheduler:
    """A scheduler of the batches of soups that a search has submitted but not yet counted.

    The size and number of batches adapt to how long they take, which cannot change the result.
    """

    def __init__(self, executor: Executor, workers: int, spec: SearchSpec, numbers: range) -> None:
        self._executor = executor
        self._spec = spec
        self._remaining = numbers
        self._size = 1
        self._at_once = self._fewest_at_once = 2 * workers
        self._running: dict[Future[BatchResult], tuple[range, float]] = {}
        self._finished: dict[int, SoupTotals] = {}

    def submit_more(self, to_beat: int) -> None:
        """Submit batches of soups to the executor until enough are running.

        The workers need not report a soup's lifespan unless it exceeds `to_beat` generations.
        """
        while self._remaining and len(self._running) < self._at_once:
            # Batches shrink towards the end, so that the workers finish together.
            size = min(self._size, max(len(self._remaining) // self._at_once, self._size // 16, 1))
            numbers, self._remaining = self._remaining[:size], self._remaining[size:]
            future = self._executor.submit(run_batch, self._spec, numbers, to_beat)
            self._running[future] = numbers, time.perf_counter()

    def collect(self, first: int) -> list[SoupTotals]:
        """Wait briefly for batches of soups to finish, and return their totals in order.

        Only those that follow on from soup number `first` without a gap are returned. Others are
        kept for a later call.
        """
        wait(self._running, _TICK_SECONDS, FIRST_COMPLETED)
        # `wait` overlooks a future that was cancelled before any worker took it.
        for future in [future for future in self._running if future.done()]:
            numbers, submitted_at = self._running.pop(future)
            batch = future.result()
            self._finished[numbers.start] = batch.totals
            self._adapt(len(numbers), batch.seconds, time.perf_counter() - submitted_at)
        following = []
        while first in self._finished:
            following.append(self._finished.pop(first))
            first += following[-1].soups
        return following

    def _adapt(self, soups: int, working: float, in_all: float) -> None:
        """Adjust how many soups go in a batch, and how many batches are submitted at once.

        A batch of `soups` soups has just run for `working` seconds. It took `in_all` seconds if its
        time in the queue is included.
        """
        wanted = max(_BATCH_SECONDS, self._at_once / _MOST_BATCHES_A_SECOND)
        fitting = int(soups * wanted / max(working, 1e-6))
        # One hard soup says little about the next batch.
        self._size = max(
            min(fitting, 2 * max(self._size, soups), _LARGEST_BATCH), self._size // 2, 1
        )
        # An executor does not say how many workers it has. If nothing queues, there are more.
        if in_all < 1.5 * working:
            self._at_once += 1
        elif in_all > 3 * working:
            self._at_once = max(self._at_once - 1, self._fewest_at_once)

    def cancel(self) -> None:
        for future in self._running:
            future.cancel()
