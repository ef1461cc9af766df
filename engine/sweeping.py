"""The public `sweep`, which runs a model for each combination of some parameters.

The model is pickled once, at generation 0, and each run unpickles a copy of its own. A run that
draws its random numbers from `rng` therefore gives the same result on any worker, in any order.
"""

import itertools
import math
import os
import pickle
import random
import threading
import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models import copies, recipes
from lifescope.engine.models.measures import check_distinct
from lifescope.engine.models.parameters import check_values, items_by_name
from lifescope.engine.models.python_model import PythonModel
from lifescope.engine.models.random_streams import seed_of_repeat
from lifescope.engine.simulation import Simulation, model_of
from lifescope.engine.system import cluster, notices
from lifescope.engine.system.errors import (
    LifescopeError,
    LimitError,
    OptionError,
    describe_count,
    describe_value,
    quoted,
)
from lifescope.engine.system.numbers import whole_number
from lifescope.engine.system.processes import ProcessExecutor, check_executor, default_count
from lifescope.engine.system.progress import progress_bar

_MOST_RUNS = 10**6
_TICK_SECONDS = 0.1
# An executor may hold a copy of the model for each waiting run, so few runs may wait at once.
_MOST_WAITING, _MOST_WAITING_BYTES = 1024, 256 << 20

_ended: set[str] = set()
"""The ids of the parameter sweeps in this process that ended early.

Their runs of a model that are still going on other threads check this set, and stop.
"""


def sweep(
    simulation: Simulation,
    parameters: Mapping[str, Iterable[Any]],
    generations: int = 100,
    repeats: int = 1,
    executor: Executor | None = None,
) -> dict[str, NDArray[Any]]:
    """Run a model for every combination of some parameters, and return a table of its measures.

    Each run starts at generation 0 on its own copy of the model, and `simulation` is unchanged.
    As with the window's Reset, generation 0 keeps its paint. Unless `setup` makes a new state, it
    also keeps any change that your code made to the state before the first step.

    A model that draws only from `rng` gives the same table on every executor. The global generators
    of `np.random` and `random` are seeded only for a run that has a process to itself, as it does
    by default. A model that uses them is not repeatable on threads, as in Dask's workers.

    Parameters
    ----------
    simulation : Simulation
        The model, which must have `measures`. Its functions may be lambdas, or come from a
        notebook.
    parameters : dict
        ``{name: values}`` for each parameter to sweep. The others keep their present values.
    generations : int, default 100
        The number of steps in each run.
    repeats : int, default 1
        The number of runs of each combination. Each repeat has one seed, which is made from
        ``simulation.seed`` and is the same in every combination.
    executor : concurrent.futures.Executor, optional
        The executor that does the runs, such as a Dask client's. The default is a process for each
        core of this machine.

    Returns
    -------
    dict of ndarray
        A column for each parameter swept, for "seed", and for each measure at the end of the run.
        There is a row for each run. The first parameter changes slowest, and the seed fastest.

    Examples
    --------
    >>> import lifescope as ls
    >>> rate, measures = {"rate": (0, 9, 1)}, {"size": float}
    >>> growth = ls.Simulation(1, lambda size, rate: size * rate, None, rate, measures)
    >>> ls.sweep(growth, {"rate": [2, 3]}, generations=4)["size"].tolist()
    [16.0, 81.0]
    """
    if not isinstance(simulation, Simulation):
        raise OptionError(f"sweep takes a Simulation, not {describe_value(simulation)}")
    model = model_of(simulation)
    generations = whole_number(generations, "the number of generations", least=0)
    repeats = whole_number(repeats, "the number of repeats", least=1)
    check_executor(executor)
    swept = _swept_values(model, parameters)
    if not model.measure_names:
        raise OptionError(
            "a sweep gives the model's measures, and this model has none",
            'pass measures= to Simulation, as in {"mean": np.mean}',
        )
    if (count := repeats * math.prod(map(len, swept.values()))) > _MOST_RUNS:
        raise LimitError(
            f"a sweep has at most {_MOST_RUNS:,} runs, and this has {describe_count(count)}",
            "give fewer values or repeats",
        )
    check_distinct([*swept, "seed"])
    if repeats > 1 and not model.uses_rng:
        notices.tell(
            "neither setup nor step takes rng, so the repeats differ only if the model draws from "
            "another generator, such as np.random"
        )

    seeds = [seed_of_repeat(model.seed, repeat) for repeat in range(repeats)]
    rows = list(itertools.product(*swept.values(), seeds))
    runs = (_Run(dict(zip(swept, values, strict=True)), seed) for *values, seed in rows)
    with recipes.recipe_of(model) as recipe:
        job = _Job(copies.pickled(recipe, model.functions), generations, count >= default_count())
    measured = _MeasureColumns([*swept, "seed"], count)
    _run_all(job, runs, count, executor, measured.add)
    given = map(np.array, zip(*rows, strict=True))
    return dict(zip([*swept, "seed"], given, strict=True)) | measured.columns


def _swept_values(model: PythonModel, parameters: object) -> dict[str, list[Any]]:
    """Check the `parameters` argument of `sweep`, and return the values to try for each name."""
    swept = {}
    for name, given in items_by_name(parameters, "parameters", '{"wind": [0, 1, 2]}'):
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping | Set)
        is_list = is_list and getattr(given, "ndim", 1) == 1
        if not (values := list(itertools.islice(given, _MOST_RUNS + 1)) if is_list else []):
            raise OptionError(
                f"the values to sweep for {quoted(name)} must be a list such as [0, 1, 2], "
                f"not {describe_value(given)}"
            )
        # Use Python numbers, as a slider does, since a numpy float64 would widen a float32 state.
        swept[name] = [one.item() if isinstance(one, np.generic) else one for one in values]
        for value in swept[name]:
            check_values(model.parameters, {name: value})
    return swept


@dataclass(frozen=True)
class _Run:
    """The parameter values and the random seed for one run of a model in a parameter sweep."""

    values: dict[str, Any]
    seed: int

    def __str__(self) -> str:
        values = "".join(f"{name}={describe_value(one)}, " for name, one in self.values.items())
        return f"the run with {values}seed={self.seed}"


@dataclass(frozen=True)
class _Outcome:
    """The result of one run of a model in a parameter sweep, as a worker sends it back.

    An error is sent as text, since its class may exist only in the run's copy of the model.
    """

    measures: dict[str, float]
    notices: list[str]
    failure: str = ""
    traceback: str = ""


@dataclass(frozen=True)
class _Job:
    """The pickled model and the settings that all the runs of one parameter sweep share."""

    pickled_recipe: bytes
    generations: int
    shares_cores: bool
    """Whether a parameter sweep's runs are enough to fill the cores, so each gets one thread."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    process: int = field(default_factory=os.getpid)
    float_errors: Any = field(default_factory=np.geterr)
    """The user's choice of how numpy handles overflow and the like, which is set per thread."""

    def run(self, run: _Run) -> _Outcome:
        """Run a new copy of the model with one set of parameter values, as part of a sweep.

        Return the final values of the user's `measures` functions, or the error that ended the run.
        """
        is_main_thread = threading.current_thread() is threading.main_thread()
        is_alone = is_main_thread and os.getpid() != self.process
        if is_alone:
            # The run has this process to itself. Unseeded, forked workers draw the same numbers.
            np.random.seed(divmod(run.seed, 1 << 32))
            random.seed(run.seed)
        told: list[str] = []
        model, generator_before = None, _global_generator_state()
        try:
            with notices.redirected_to(told.append), np.errstate(**self.float_errors):
                recipe = pickle.loads(self.pickled_recipe)
                model = recipes.from_recipe(recipe, run.values, run.seed)
                if model.compiled and self.shares_cores:
                    model.compiled.threads = 1
                while model.generation < self.generations and self.id not in _ended:
                    model.step()
                row = model.measure()
            if not is_alone and _global_generator_state() != generator_before:
                told.append(
                    "np.random was drawn from during the runs, and on this executor it is not "
                    "seeded, so the table may not repeat; have setup and step draw from rng"
                )
            return _Outcome(dict(zip(model.record.measures.names, row, strict=True)), told)
        except (Exception, SystemExit) as error:
            when = f"in generation {model.generation:,}" if model else "to start"
            kind = "" if isinstance(error, LifescopeError) else f"{type(error).__name__}: "
            return _Outcome({}, told, f"{run} failed {when}: {kind}{error}", traceback.format_exc())


def _global_generator_state() -> bytes:
    """Return a value that changes whenever numpy's global random number generator is used."""
    return pickle.dumps(np.random.get_state(legacy=False))


class _MeasureColumns:
    """The results of a parameter sweep: a column for each quantity measured, a row for each run.

    The rows are filled in as the runs of the model finish.
    """

    def __init__(self, other_columns: list[str], rows: int) -> None:
        self.columns: dict[str, NDArray[np.float64]] = {}
        self._other_columns, self._rows = other_columns, rows
        self._told: set[str] = set()

    def add(self, row: int, run: _Run, outcome: _Outcome) -> None:
        """Store the values measured in one run of a parameter sweep, or raise the run's error.

        Any of the run's notices for the user that are new are shown first.
        """
        for notice in outcome.notices:
            if notice not in self._told:
                self._told.add(notice)
                notices.tell(notice)
        if outcome.failure:
            error = LifescopeError(outcome.failure)
            error.add_note(f"In the worker:\n{outcome.traceback}")
            raise error
        if not self.columns:
            check_distinct([*self._other_columns, *outcome.measures])
            self.columns = {name: np.empty(self._rows) for name in outcome.measures}
        if list(outcome.measures) != list(self.columns):
            raise OptionError(
                f"{run} measures {describe_value(list(outcome.measures))}, and another measures "
                f"{describe_value(list(self.columns))}",
                "have each measure return the same keys in every run",
            )
        for name, value in outcome.measures.items():
            self.columns[name][row] = value


def _run_all(
    job: _Job,
    runs: Iterator[_Run],
    count: int,
    executor: Executor | None,
    on_outcome: Callable[[int, _Run, _Outcome], None],
) -> None:
    """Do all `count` runs of a model that make up a parameter sweep.

    As each finishes, pass its row in the table of results, the run and its outcome to `on_outcome`.
    """
    workers = default_count()
    affordable = min(_MOST_WAITING, _MOST_WAITING_BYTES // len(job.pickled_recipe))
    running: dict[Future[_Outcome], tuple[int, _Run]] = {}
    numbered = enumerate(runs)
    with ExitStack() as cleanup:
        dask = cluster.CheckedCluster(executor) if executor and cluster.is_dask(executor) else None
        if dask:
            cleanup.enter_context(dask.checking())
        executor = dask or executor or cleanup.enter_context(ProcessExecutor(workers))
        # Runs finish in bursts, so only their average rate predicts the time that is left.
        bar = cleanup.enter_context(progress_bar(count, " runs", smoothing=0))
        try:
            while count:
                if dask:
                    dask.tell_if_waiting()
                    workers = dask.threads
                room = max(affordable, 2 * workers, 1) - len(running)
                for row, run in itertools.islice(numbered, max(room, 0)):
                    running[executor.submit(job.run, run)] = row, run
                wait(running, _TICK_SECONDS, FIRST_COMPLETED)
                # `wait` overlooks a future that was cancelled before any worker took it.
                finished = [future for future in running if future.done()]
                for future in finished:
                    row, run = running.pop(future)
                    on_outcome(row, run, _outcome_of(future, run))
                count -= len(finished)
                bar.update(len(finished))
        except BrokenExecutor as error:
            raise LifescopeError(f"the sweep lost its workers ({error})") from error
        finally:
            if running:
                _ended.add(job.id)
            for future in running:
                future.cancel()


def _outcome_of(future: Future[_Outcome], run: _Run) -> _Outcome:
    """Return the result of a finished run of a model in a parameter sweep.

    Raise an error that names the run if it was cancelled, or if its worker process died.
    """
    try:
        return future.result()
    except CancelledError:
        raise LifescopeError(f"{run} was cancelled by the executor") from None
    except Exception as error:
        if isinstance(error, BrokenExecutor) or cluster.is_killed_worker(error):
            raise LifescopeError(
                f"{run} lost its worker", "see whether the model crashes or runs out of memory"
            ) from error
        raise
