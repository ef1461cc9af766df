"""The selector, which holds a world's universe, and the base class of the policies that it runs.

Each slice of stepping, and each edit, passes inwards through a list of policies to the universe,
as a web request passes through middleware. A policy may act before it passes the call on, or
afterwards, or instead.

    Selector.advance ──► policy ──► policy ──► policy ──► the lead universe steps
                            │          │          │
                            └──────────┴──────────┴─► may replace `Selector.lead`

The *lead* is the universe whose cells are the world's. Policies do not know of each other: they
share only the selector's attributes, and its helpers for weighing and making a move.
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

LOADING_COST = 0.5
"""The length of a run, in seconds, above which numba saves more time than it takes to load."""

_IDLE_SHARE = 0.1  # A world that steps for less of the time than this is fast enough as it is.
_SETTLING_SECONDS = 0.5
_SETTLING_GENERATIONS = 8  # Enough for any universe to notice cells that are at rest already.
_WORK_PER_CHECK = 40  # The stepping between two checks, in multiples of a check's cost.
_LEAST_PAUSE = 0.002  # The least seconds of stepping between two checks.


class Stage(Protocol):
    """The next receiver of a step or an edit in a chain of `Policy` objects.

    It is another policy or, at the end of the chain, an adapter for the world's universe.
    """

    def advance(self, request: Request) -> None: ...

    def toggle(self, change: Cells) -> None: ...

    def fill(self, rect: Rect, states: States) -> None: ...


class Policy:
    """One kind of decision about how to step a world. This base class decides nothing.

    To add a policy, subclass this, override `advance`, and list the class in `policies_for`.
    `GpuPolicy` is a short example. Add the time that the policy spends to `selector.seconds`. One
    that keeps cells or measurements of its own must also override `toggle`, `reset` and the methods
    about memory.
    """

    def __init__(self, selector: "Selector", inner: Stage) -> None:
        self.selector = selector
        self.inner = inner
        self.due: int | None = None
        """The generation at which this `Policy` next needs to examine the cells, if any.

        Stepping is cut short so as to end there.
        """

    # Calls that pass through each policy in turn.

    def advance(self, request: Request) -> None:
        """Step the cells for a moment, normally by passing `request` to the next `Policy`."""
        self.inner.advance(request)

    def toggle(self, change: Cells) -> None:
        """Pass an edit on to the next `Policy`, and so in the end to the universe.

        A subclass must also forget whatever it knew about the cells.
        """
        self.inner.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        """Pass an empty world's first cells on to the next `Policy`, and so to the universe."""
        self.inner.fill(rect, states)

    # Calls that the selector makes to every policy.

    def reset(self) -> None:
        """Forget measurements of the world's universe, after `Selector.restart` has replaced it."""

    def use_numba_if_loaded(self) -> None:
        """Act on a hint that this pattern will run long enough to be worth stepping with numba."""

    @property
    def nbytes(self) -> int:
        """The number of bytes that this `Policy` holds, not counting the world's `Universe`."""
        return 0

    def allow(self, budget: Budget) -> None:
        """Keep this policy's own data within a new memory budget.

        The world's universe has already been given the budget.
        """

    def trim(self) -> None:
        """Free the memory that this `Policy` holds."""


class CheckSchedule:
    """The timetable for measuring how busy a grid is and how far its cells are from the edges.

    Measurements are spaced out so that they cost little. `FarFromEdgesPolicy` measures first, and
    then `DensityPolicy`, which calls `finish_check`. Times are values of `Selector.seconds`.
    """

    def __init__(self) -> None:
        self.next_check = 0.0
        self.cost = 0.0
        """The seconds spent so far on this measurement of the cells' bounds and rate of change."""
        self.work_per_check = _WORK_PER_CHECK

    def finish_check(self, now: float) -> None:
        """Schedule the next measurement of the cells' bounds and rate of change.

        The pause until then is in proportion to the time that this measurement took.
        """
        self.next_check = now + max(_LEAST_PAUSE, self.work_per_check * self.cost)
        self.cost = 0.0


class Selector:
    """The owner of a world's universe, whose `Policy` objects may swap in a faster one."""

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
        """The universe whose cells are the world's, with its measured speed."""
        self.is_on_plane = factory.topology.is_open or universe.jumps
        """Whether the cells are stepped with no edges, even if the grid has some.

        HashLife always steps them so.
        """
        self.seconds = 0.0
        """The seconds spent stepping, timing other engines and moving cells between engines.

        Time spent loading compiled code is left out.
        """
        self.busy_seconds = 0.0
        """The seconds spent stepping recently. The figure decays while the world is idle."""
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
        """Do a moment's work towards reaching generation `request.goal`.

        The generation may stay as it was, if that moment is spent timing another engine.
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
        """Step towards a generation too far off to reach unless the pattern stops changing.

        The pattern gets a moment to settle, and then `LimitError` is raised.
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
        """Step a small board by one generation, bypassing every `Policy`; return whether it did.

        Such a step takes less time than timing it would.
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

    def use_numba_if_loaded(self) -> None:
        """Switch to numba if it is loaded, as the caller expects this pattern to need it.

        This is only a hint, on which only `engine="auto"` acts.
        """
        for policy in self.policies:
            policy.use_numba_if_loaded()

    @property
    def nbytes(self) -> int:
        """The number of bytes held by the world's universe and by the policies that manage it."""
        nbytes = self.lead.universe.nbytes
        for policy in self.policies:
            nbytes += policy.nbytes
        return nbytes

    def allow(self, budget: Budget) -> None:
        """Limit the future growth of this universe, and of any later one, to `budget`."""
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
        """Step the world's `Universe` for a moment, and add the time to the running totals."""
        spent = self.lead.step(request)
        now = self.clock()
        idle = (now - self._last_stepped) - spent
        self.seconds += spent
        self.busy_seconds = max(0.0, self.busy_seconds - _IDLE_SHARE * idle) + spent
        self._last_stepped = now

    def generations_until_due(self) -> int | None:
        """Return the generations that can be stepped before any `Policy` must examine the cells.

        Return None if no policy is waiting for a generation.
        """
        generation, least = self.lead.universe.generation, None
        for policy in self.policies:
            if policy.due and (left := policy.due - generation) > 0:
                least = min(left, least or left)
        return least

    def repays(self, cost: float, request: Request) -> bool:
        """Return whether the run is long enough to justify a one-off delay of `cost` seconds.

        Its length is the time spent stepping recently, plus the time expected until `request.goal`.
        """
        # The first slices say little: the pattern may be about to die down.
        foreseen = self.lead.seconds_to(request.goal) if self.busy_seconds > cost / 25 else 0
        return self.busy_seconds + foreseen >= cost

    def load(self, engine: str, request: Request) -> bool:
        """Start loading an engine, wait if `request.blocking`, and return whether it is ready.

        If it cannot be loaded, the user is warned once.
        """
        future = self.factory.load(engine)
        if request.awaits(future) and (failure := future.exception()):
            loading.warn_of(failure)
        if not self.factory.is_loaded(engine):
            return False
        self.factory.compile(engine)
        return True

    def copy(
        self,
        source: Universe,
        engine: str,
        factory: UniverseFactory | None = None,
        cells: Cells | None = None,
    ) -> TimedUniverse:
        """Copy the universe `source` to a new one on `engine`, or raise `LimitError`.

        The copy is at the same generation. If `cells` are given, it holds those instead. It is made
        by `factory`, or by default `self.factory`.
        """
        started = self.clock()
        factory = factory or self.factory
        try:
            universe = factory.make(engine, cells or source.snapshot(), source.generation)
            return TimedUniverse(universe, self.clock)
        finally:
            self.seconds += self.clock() - started

    def cpu_engine_for(self, factory: UniverseFactory) -> str:
        """Return the CPU engine on which to make a new `Universe` from `factory`.

        That is "numba" if its compiled code is loaded and the engine in use is not numpy. Otherwise
        it is "numpy".
        """
        has_left_numpy = self.lead.universe.engine != "numpy"
        return "numba" if has_left_numpy and factory.is_loaded("numba") else "numpy"

    def move_on_grid(self, is_sparse: bool) -> None:
        """Move the cells to tiles or to a dense board, with the grid's own edges.

        If they do not fit, raise `LimitError` and change nothing.
        """
        factory = replace(self.factory, is_sparse=is_sparse)
        moved = self.copy(self.lead.universe, self.cpu_engine_for(factory), factory)
        self.factory = factory
        self.is_on_plane = False
        self.restart(moved.universe)

    def restart(self, universe: Universe) -> None:
        """Move the world to `universe`, discard the measured speed, and reset every `Policy`.

        Call this after skipping generations, or on starting or ceasing to ignore the grid's edges.
        For a mere change of engine, assign to `self.lead` instead.
        """
        self.lead = TimedUniverse(universe, self.clock)
        for policy in self.policies:
            policy.reset()


class _LastStage:
    """The last link in a chain of `Policy` objects, which calls the world's universe itself."""

    def __init__(self, selector: Selector) -> None:
        self._selector = selector

    def advance(self, request: Request) -> None:
        self._selector.step_lead(request)

    def toggle(self, change: Cells) -> None:
        self._selector.lead.universe.toggle(change)

    def fill(self, rect: Rect, states: States) -> None:
        self._selector.lead.universe.fill(rect, states)
