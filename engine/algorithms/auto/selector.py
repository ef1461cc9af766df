"""The `Selector`, which chooses how a world is stepped, and the base class of its policies.

The selector holds the *universe*, the object that stores and steps the world's cells. Each *policy*
makes one kind of decision, such as when to change to a faster engine or to skip whole periods.

Each short burst of stepping, and each edit, passes inwards through a list of policies to the
universe, as a web request passes through middleware. A policy may act before it passes the call on,
or afterwards, or instead.

    Selector.advance ──► policy ──► policy ──► policy ──► the lead universe steps
                            │          │          │
                            └──────────┴──────────┴─► may replace `Selector.lead`

The *lead* is the universe whose cells are the world's. Policies do not know of each other: they
share only the selector's attributes, and its helpers for weighing and making a change of engine.
"""

import time
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse, TimeSource
from lifescope.engine.algorithms.dense import Board
from lifescope.engine.algorithms.factory import UniverseFactory
from lifescope.engine.algorithms.hashlife import BEYOND_REACH
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_RULE_COST = 0.02  # This many seconds of stepping repay compiling one rule's kernel.
_LOADING_COST = 0.06  # This many seconds of stepping repay loading LLVM and cached code too.
# This many seconds of stepping justify compiling an engine's code. Compiling takes longer, but the
# cached result serves later processes too.
_COMPILING_COST = 0.5

_IDLE_SHARE = 0.1  # A world that steps for less of the time than this is fast enough as it is.
_SETTLING_SECONDS = 0.5
_SETTLING_GENERATIONS = 8  # Enough for any universe to notice cells that are at rest already.
_WORK_PER_CHECK = 40  # The stepping between two checks, in multiples of a check's cost.
_LEAST_PAUSE = 0.002  # The least seconds of stepping between two checks.


class Stage(Protocol):
    """The interface of an object that accepts calls to step or edit a world's cells.

    Each call passes through a chain of such objects, as through middleware. All but the last are
    optimisations, such as skipping whole periods (each a `Policy`). The last calls the engine.
    """

    def advance(self, request: Request) -> None: ...

    def toggle(self, change: Cells) -> None: ...

    def fill(self, rect: Rect, states: States) -> None: ...


class Policy:
    """The base class for strategies that speed up a world's stepping, as by changing engine.

    Policies form a chain, and this base class only passes each call on to the next. To add a
    policy, subclass this, override `advance`, and list the class in `policies_for`. `GpuPolicy` is
    a short example.

    Add the time that the policy spends to `selector.seconds`. A policy that keeps cells or
    measurements of its own must also override `toggle`, `reset`, `nbytes`, `allow` and `trim`.
    """

    def __init__(self, selector: "Selector", inner: Stage) -> None:
        self.selector = selector
        self.inner = inner
        self.due: int | None = None
        """The generation at which stepping must pause, so that the cells can be inspected.

        One use is to check whether they repeat. None means that no pause is needed.
        """

    # Calls that pass through each policy in turn.

    def advance(self, request: Request) -> None:
        """Step a world's cells for a few milliseconds, towards generation `request.goal`.

        By default this only forwards the call towards the engine. A subclass overrides it to save
        time, for example by changing to a faster engine or by skipping whole periods.
        """
        self.inner.advance(request)

    def toggle(self, change: Cells) -> None:
        """XOR the states of a world's cells with `change`, by forwarding the call to its engine.

        A subclass must also discard anything that it has stored about the old cells.
        """
        self.inner.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        """Set `rect` of an empty world to `states`, by forwarding the call to its engine."""
        self.inner.fill(rect, states)

    # Calls that the selector makes to every policy.

    def reset(self) -> None:
        """Forget any measurements of a world's stepping, which `Selector.restart` made stale."""

    @property
    def nbytes(self) -> int:
        """The bytes of extra data kept to speed up a world's stepping, such as copied cells.

        This counts the data of one optimisation, such as the search for a period, and leaves out
        the world's own cells.
        """
        return 0

    def allow(self, budget: Budget) -> None:
        """Keep any extra data that speeds up stepping, such as copied cells, within `budget`.

        The engine that holds the world's cells has already been given this new memory budget.
        """

    def trim(self) -> None:
        """Free any extra data kept to speed up stepping, such as a copy of the world's cells."""


class CheckSchedule:
    """The schedule for measuring a pattern's activity, and its distance from the grid's edges.

    Measurements are spaced out so that they cost little. First `FarFromEdgesPolicy` measures the
    gap between the live cells and the edges. Then `DensityPolicy` measures how many cells are
    changing, and calls `finish_check`. Times are values of `Selector.seconds`.
    """

    def __init__(self) -> None:
        self.next_check = 0.0
        self.cost = 0.0
        """The seconds spent so far on the current check of the pattern.

        A check measures the pattern's bounding box, and how many of its cells are changing.
        """
        self.work_per_check = _WORK_PER_CHECK

    def finish_check(self, now: float) -> None:
        """Schedule the next check of the pattern's bounding box and of how many cells change.

        The pause until then is in proportion to the time that the check just finished took.
        """
        self.next_check = now + max(_LEAST_PAUSE, self.work_per_check * self.cost)
        self.cost = 0.0


class Selector:
    """The holder of the engine that stores and steps a world's cells.

    It runs a chain of `Policy` objects, which may replace that engine with a faster one.
    """

    def __init__(
        self,
        factory: UniverseFactory,
        universe: Universe,
        policies: Sequence[type[Policy]],
        clock: TimeSource = time.perf_counter,
    ) -> None:
        self.factory = factory
        self.clock = clock
        self.lead = TimedUniverse(universe, clock)
        """The engine that currently holds and steps the world's cells, with its measured speed."""
        self.is_on_plane = factory.topology.is_open or universe.jumps
        """Whether the grid is being stepped as if it were infinite, even if it is bounded.

        This is always true while HashLife is the engine.
        """
        self.seconds = 0.0
        """The seconds spent stepping, timing other engines and moving cells between engines.

        Time spent loading compiled code is left out.
        """
        self.busy_seconds = 0.0
        """The seconds lately spent stepping a world. The figure decays while the world is idle."""
        self.request_length = 0
        """The number of generations that the caller asked for in the run that is under way."""
        self.checks = CheckSchedule()
        self._goal = 0
        self._last_stepped = clock()
        self._waiting_since: tuple[float, int] | None = None

        # A cycle of references would keep the universe's memory until the garbage collector ran.
        weak_self = weakref.proxy(self)
        self.policies: list[Policy] = []
        self._outermost: Stage = _LastStage(weak_self)
        for policy_class in reversed(policies):
            self._outermost = policy = policy_class(weak_self, self._outermost)
            self.policies.insert(0, policy)

    # What the world calls.

    def advance(self, request: Request) -> None:
        """Do a few milliseconds of work towards reaching generation `request.goal`.

        The generation may stay as it was, if the time goes on testing whether a different engine
        would be faster than the current one.
        """
        generation = self.lead.universe.generation
        if request.goal != self._goal:
            self._goal, self.request_length = request.goal, request.goal - generation
        if left := self.generations_until_due():
            request = replace(request, max_slice=min(left, request.max_slice or left))
        if request.goal - generation >= BEYOND_REACH and self.factory.topology.is_open:
            self._wait_for_rest(request)
        else:
            self._waiting_since = None
            self._outermost.advance(request)

    def _wait_for_rest(self, request: Request) -> None:
        """Step briefly, in the hope that the pattern stops changing.

        The goal generation is so distant that only a settled pattern can reach it. Raise
        `LimitError` if the pattern has still not settled after `_SETTLING_SECONDS`.
        """
        generation = self.lead.universe.generation
        self._waiting_since = self._waiting_since or (self.seconds, generation)
        first_seconds, first_generation = self._waiting_since
        is_last_chance = (
            self.seconds - first_seconds > _SETTLING_SECONDS
            and generation - first_generation >= _SETTLING_GENERATIONS
        )
        self._outermost.advance(replace(request, blocking=False))
        if is_last_chance and request.goal - self.lead.universe.generation >= BEYOND_REACH:
            self._waiting_since = None
            raise LimitError(
                f"only a pattern that has settled can be stepped 2^{BEYOND_REACH.bit_length() - 1} "
                "generations or more at once",
                "ask for fewer generations",
            )

    def step_at_once(self) -> bool:
        """Step one generation directly if the grid is small, and return whether it was stepped.

        This skips the usual timing and choice of engine, which would cost more than the step.
        """
        universe = self.lead.universe
        if type(universe) is not Board:
            return False
        for policy in self.policies:
            if policy.due:
                return False
        return universe.step_at_once()

    def toggle(self, change: Cells) -> None:
        """XOR the cells' states with those of `change`."""
        self._outermost.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        """Give an empty world its first cells."""
        self._outermost.fill(rect, states)

    @property
    def nbytes(self) -> int:
        """The bytes held by a world's engine, plus those of any extra data that speeds it up.

        An example of such data is a copy of the cells, kept to check whether they repeat.
        """
        nbytes = self.lead.universe.nbytes
        for policy in self.policies:
            nbytes += policy.nbytes
        return nbytes

    def allow(self, budget: Budget) -> None:
        """Set the memory budget for the current engine, and for any engine that replaces it.

        The budget limits only future growth.
        """
        if budget != self.factory.budget:
            self.factory = replace(self.factory, budget=budget)
            self.lead.universe.allow(budget)
        for policy in self.policies:
            policy.allow(budget)

    def trim(self) -> None:
        """Free any memory that only makes stepping faster."""
        for policy in self.policies:
            policy.trim()
        self.lead.universe.trim()

    # What the policies call.

    def step_lead(self, request: Request) -> None:
        """Step the cells for a few milliseconds, and add the duration to the stepping time.

        That time is kept both as a total, `seconds`, and as a figure that decays, `busy_seconds`.
        """
        spent = self.lead.step(request)
        now = self.clock()
        idle = (now - self._last_stepped) - spent
        self.seconds += spent
        self.busy_seconds = max(0.0, self.busy_seconds - _IDLE_SHARE * idle) + spent
        self._last_stepped = now

    def generations_until_due(self) -> int | None:
        """Return how many generations may be stepped before the next planned check of the cells.

        A check may test whether the pattern repeats, for example. Return None if no check is
        planned for a later generation.
        """
        generation, least = self.lead.universe.generation, None
        for policy in self.policies:
            if policy.due and (left := policy.due - generation) > 0:
                least = min(left, least or left)
        return least

    def repays(self, cost: float, request: Request) -> bool:
        """Return whether stepping lasts long enough to justify a one-off delay of `cost` seconds.

        This counts the time spent stepping recently, plus the time that it is expected to take to
        reach generation `request.goal`.
        """
        # The first slices say little: the pattern may be about to die down.
        foreseen = self.lead.seconds_to(request.goal) if self.busy_seconds > cost / 25 else 0
        return self.busy_seconds + foreseen >= cost

    def load_if_repaid(
        self, engine: str, request: Request, factory: UniverseFactory | None = None
    ) -> bool:
        """Load an engine's compiled code if the run is long enough to justify the wait.

        Return whether the engine is ready. `factory`, which defaults to `self.factory`, has the
        rule and grid that the engine must run.
        """
        factory = factory or self.factory
        if factory.is_compiled(engine):
            return True
        if factory.is_loaded(engine):
            is_repaid = self.repays(_RULE_COST, request)
        else:
            is_repaid = self.repays(_LOADING_COST, request) and (
                self.repays(_COMPILING_COST, request) or factory.is_cached(engine)
            )
        return is_repaid and self.load(engine, request, factory)

    def load(self, engine: str, request: Request, factory: UniverseFactory | None = None) -> bool:
        """Start loading an engine's compiled code, and return whether the engine is ready.

        Wait for it if `request.blocking`. `factory`, which defaults to `self.factory`, has the rule
        and grid that the engine must run. If the engine cannot be loaded, warn the user once.
        """
        factory = factory or self.factory
        future = factory.load(engine)
        if request.awaits(future) and (failure := future.exception()):
            loading.warn_of(failure)
        if not factory.is_loaded(engine):
            return False
        factory.prepare_rule(engine)
        return True

    def copy(
        self,
        source: Universe,
        engine: str,
        factory: UniverseFactory | None = None,
        cells: Cells | None = None,
    ) -> TimedUniverse:
        """Return a new `Universe` on `engine`, with the generation and cells of `source`.

        `cells`, if given, are used in place of the cells of `source`. `factory` makes the new
        universe, and defaults to `self.factory`. Raise `LimitError` if there is too little memory.
        """
        started = self.clock()
        factory = factory or self.factory
        try:
            universe = factory.make(engine, cells or source.snapshot(), source.generation)
            return TimedUniverse(universe, self.clock)
        finally:
            self.seconds += self.clock() - started

    def cpu_engine_for(self, factory: UniverseFactory) -> str:
        """Return "numpy" or "numba": the engine to step a copy of a world's cells on the CPU.

        A world that is still stepped by numpy stays with numpy. Any other gets numba, provided that
        numba's code is loaded for the rule and grid in `factory`, which is to make the copy.
        """
        # It is for `CompilePolicy` to decide when a world leaves numpy.
        has_left_numpy = self.lead.universe.engine != "numpy"
        return "numba" if has_left_numpy and factory.is_loaded("numba") else "numpy"

    def move_on_grid(self, is_sparse: bool) -> None:
        """Store the cells afresh, as sparse tiles if `is_sparse` or else as a whole-grid array.

        Stepping then takes the grid's edges into account, even if it had been ignoring them. If the
        new storage would exceed the memory budget, raise `LimitError` and change nothing.
        """
        factory = replace(self.factory, is_sparse=is_sparse)
        moved = self.copy(self.lead.universe, self.cpu_engine_for(factory), factory)
        self.factory = factory
        self.is_on_plane = False
        self.restart(moved.universe)

    def restart(self, universe: Universe) -> None:
        """Make `universe` the engine that holds a world's cells, and start measuring afresh.

        This discards the measured speed, and calls `reset` on each `Policy` (an optimisation, such
        as switching engines). Call it after skipping generations, or on starting or ceasing to
        ignore the grid's edges. For a mere change of engine, assign to `self.lead` instead.
        """
        self.lead = TimedUniverse(universe, self.clock)
        for policy in self.policies:
            policy.reset()


class _LastStage:
    """An adapter that hands each call to step or edit a world to the world's current engine.

    A call arrives here last, after passing through each optimisation (`Policy`), such as the one
    that skips whole periods.
    """

    def __init__(self, selector: Selector) -> None:
        self._selector = selector

    def advance(self, request: Request) -> None:
        self._selector.step_lead(request)

    def toggle(self, change: Cells) -> None:
        self._selector.lead.universe.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        self._selector.lead.universe.fill(rect, states)
