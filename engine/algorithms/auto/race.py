"""The policy that races two algorithms on the infinite grid, and keeps the faster.

One is HashLife. The other, *tiles*, steps 64×64 squares of cells a generation at a time.

Nothing but running it tells how well a pattern memoises, and HashLife starts slowly even where it
ends up a million times faster. A *universe* holds cells and steps them by one algorithm. The one
that holds the world's cells is the *lead*. Now and then a universe of the other kind, the *rival*,
starts from a copy of those cells. The two take turns on the one thread, and the world only ever
shows the lead's cells.

    lead    ━━━━━━━━━━ ━ ━ ━ ━━━━━━━━━━━━━━━━━━━━ ━ ━ ━
    rival             ╰━ ━ ━ loses               ╰━ ━ ━ ━━━━━━━━━━━━━ now the lead
            │ pause   │ race │ twice the pause   │ race │

Each turn of the lead's earns the rival credit, in seconds, which it spends on turns of its own. How
much depends on how the rival is doing:

    still on trial, or clearly faster     16 seconds for each of the lead's
    HashLife, slower but promising        up to 4, and ever fewer
    anything else                         none, which ends the race

The rival takes over once it has caught up and is clearly faster, or is first at the goal. The pause
before the next race doubles each time, so races take a shrinking share of a long run and the choice
does not flap.

The policy also moves a pattern whose tiles run out of memory to HashLife, whose tree may be
smaller. On a bounded grid it acts only while `Selector.is_on_plane`.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import PopulationRecord, Request, TimedUniverse
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_FIRST_PAUSE = 0.01  # The seconds for which tiles step before the first race.
_HASHLIFE_PAUSE = 0.5  # The first pause when HashLife leads, and the least after a change of lead.
_LEAST_TRIAL = 0.012  # The seconds that any rival gets before it is judged.
_TRIAL_SHARE = 0.04  # A trial's share of the pause, or of the time to come if that is more.
_LONGEST_EARLY_TRIAL = 0.4  # The longest trial, in seconds, that a distant goal can justify.
_FULL_SHARE = 16  # The most seconds of credit for one second of the lead's.
_CLEARLY_FASTER = 1.3
_PROMISING = 0.2  # A share of the lead's rate. On fresh soup HashLife stays below it.
_MOST_LOST = 0.25  # The share of the lead's time, past and foreseen, that rivals may cost.
_LONG_RUN = 0.5  # The seconds of stepping after which even short requests are worth a race.
_FAR_ON_NUMPY = 60  # The seconds to go on numpy that make a race certain.
_SECONDS_PER_BLOCK = 4e-6  # The time to copy one block to the other universe.


class RacePolicy(Policy):
    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self.reset()

    def reset(self) -> None:
        self._rival: TimedUniverse | None = None
        self._credit = 0.0
        """The seconds left in a rival engine's turn at stepping, in a comparison of speeds.

        The rival takes turns with the current engine, which steps again when this time runs out.
        """
        self._trial = 0.0
        """The seconds for which a rival engine is timed, to see if it beats the current one."""
        self._longest_trial = 0.0
        self._lost = 0.0
        """The seconds spent testing the speed of rival engines, counted from the last switch.

        A switch happens when a rival proves faster than the current engine.
        """
        self._pause = _HASHLIFE_PAUSE if self.selector.lead.universe.jumps else _FIRST_PAUSE
        self._next_race = self._pause
        """The current engine's total stepping time at which to next test a rival's speed.

        The time is in seconds.
        """

    def advance(self, request: Request) -> None:
        selector = self.selector
        if not selector.is_on_plane:
            self.inner.advance(request)
            return
        if request.record and self._rival and not _can_record(self._rival, request.record):
            self._end_race()
        rival = self._rival
        if selector.lead.universe.jumps and not selector.factory.is_loaded("hashlife"):
            self._wait_for_hashlife(request)
        elif rival and self._credit > 0 and rival.universe.generation < request.goal:
            self._step_rival(rival, request)
        else:
            self._step_lead(request)

    def toggle(self, change: Cells) -> None:
        self._rival = None
        self.inner.toggle(change)

    # Memory.

    @property
    def nbytes(self) -> int:
        return self._rival.universe.nbytes if self._rival else 0

    def allow(self, budget: Budget) -> None:
        if self._rival and self._both_fit:
            self._rival.universe.allow(self._spare_budget)
        elif self._rival:
            self._end_race()

    def trim(self) -> None:
        self._rival = None

    @property
    def _both_fit(self) -> bool:
        return (
            self.selector.lead.universe.nbytes + self.nbytes <= self.selector.factory.budget.limit
        )

    @property
    def _spare_budget(self) -> Budget:
        """The memory that the current engine leaves free, for testing a rival engine's speed."""
        selector = self.selector
        return Budget(max(1, selector.factory.budget.limit - selector.lead.universe.nbytes))

    # The lead's turn.

    def _step_lead(self, request: Request) -> None:
        selector = self.selector
        before = selector.seconds
        lead = selector.lead
        is_on_numpy = lead.universe.engine == "numpy" and lead.seconds > _LEAST_TRIAL
        if is_on_numpy and not request.record and lead.seconds_to(request.goal) > _FAR_ON_NUMPY:
            # If the cache is empty, HashLife then compiles alongside the tile engine.
            selector.factory.load("hashlife")
        try:
            self.inner.advance(request)
        except LimitError:
            if not self._escape_to_hashlife(request):
                raise
            return
        if self._rival:
            self._give_credit(self._rival, selector.seconds - before, request)
        elif selector.lead.universe.engine != "numpy" and selector.lead.seconds >= self._next_race:
            self._consider_race(request)

    def _wait_for_hashlife(self, request: Request) -> None:
        """Wait for HashLife's compiled code to load; if loading fails, switch to numpy.

        This method is for a world that starts on HashLife. The wait happens even if
        `request.blocking` is false, as no other engine holds the cells meanwhile.
        """
        selector = self.selector
        future = selector.factory.load("hashlife")
        if replace(request, blocking=True).awaits(future) and (failure := future.exception()):
            try:
                selector.lead = self._copy(selector.lead.universe, "numpy")
            except LimitError:
                raise failure from failure.__cause__
            loading.warn_of(failure)

    def _escape_to_hashlife(self, request: Request) -> bool:
        """Move the cells to HashLife after the current engine has raised a memory `LimitError`.

        Return whether the error can be ignored. That is so if the cells were moved, or if
        `request.stop` ended the wait for HashLife to load.
        """
        selector = self.selector
        if selector.lead.universe.jumps:
            return False
        self._end_race()
        if not selector.load("hashlife", replace(request, blocking=True)):
            return request.stop()
        with suppress(LimitError):
            selector.lead = self._copy(selector.lead.universe, "hashlife")
            self._next_race = self._pause = max(self._pause, _HASHLIFE_PAUSE)
        return selector.lead.universe.jumps

    # Starting a race.

    def _consider_race(self, request: Request) -> None:
        """Start comparing the speeds of HashLife and the tile engine, unless too late to help.

        The comparison starts only once the compiled code of both engines has loaded.
        """
        selector = self.selector
        lead = selector.lead
        if request.record and not lead.universe.jumps:
            return
        seconds_left = lead.seconds_to(request.goal)
        is_long_run = request.blocking and lead.seconds > _LONG_RUN
        if seconds_left < 2 * _LEAST_TRIAL and not is_long_run:
            # A window that is keeping up has nothing to gain.
            return
        if self._lost > _MOST_LOST * (lead.seconds + seconds_left):
            return
        engine = "numba" if lead.universe.jumps else "hashlife"
        if selector.load_if_repaid(engine, request):
            self._start_race(engine, seconds_left, request)

    def _start_race(self, engine: str, seconds_left: float, request: Request) -> None:
        """Copy the cells to `engine`, to compare its speed with that of the current engine.

        Do nothing if the copy would take too much time or memory.
        """
        # A long way to go repays a long trial, but not the same one over again.
        foreseen = min(_LONGEST_EARLY_TRIAL, _TRIAL_SHARE * seconds_left) * request.blocking
        is_much_longer = foreseen > 2 * self._longest_trial
        self._trial = max(_LEAST_TRIAL, _TRIAL_SHARE * self._pause, foreseen * is_much_longer)
        self._longest_trial = max(self._longest_trial, self._trial)
        # If the copy proves too costly, it is not considered again until after a longer pause.
        self._end_race()
        lead = self.selector.lead.universe
        cells = lead.snapshot()
        spare_seconds = self._trial + _TRIAL_SHARE * min(seconds_left, 10 * self._pause)
        most_blocks = min(
            spare_seconds / _SECONDS_PER_BLOCK,
            self._spare_budget.limit // (BYTES_PER_BLOCK * cells.planes),
        )
        if cells.block_count <= most_blocks:
            with suppress(LimitError):
                self._rival = self._copy(lead, engine, cells)
                self._credit = self._trial

    def _copy(self, source: Universe, engine: str, cells: Cells | None = None) -> TimedUniverse:
        """Return a copy of the cells in `source`, held by `engine` on an infinite grid.

        Any edges of the real grid are ignored.
        """
        factory = replace(self.selector.factory, topology=PLANE, is_sparse=False)
        return self.selector.copy(source, engine, factory, cells)

    # The rival's turn.

    def _step_rival(self, rival: TimedUniverse, request: Request) -> None:
        """Briefly step `rival`, another engine with its own copy of the cells, and time it.

        If `rival` has proved faster than the current engine, make `rival` the current engine.
        """
        rival.universe.allow(self._spare_budget)
        try:
            seconds = rival.step(request)
        except LimitError:
            self._end_race()
            return
        self.selector.seconds += seconds
        self._credit -= seconds
        self._lost += seconds
        lead = self.selector.lead
        has_caught_up = rival.universe.generation >= lead.universe.generation
        has_arrived = rival.universe.generation == request.goal
        is_proven = rival.seconds >= self._trial or has_arrived
        # HashLife ends on its shortest jumps, so by then its rate says little.
        has_won = has_arrived and lead.seconds_to(request.goal) > _LEAST_TRIAL
        if has_won or (has_caught_up and is_proven and self._is_faster(rival)):
            self._hand_over_to(rival)

    def _hand_over_to(self, rival: TimedUniverse) -> None:
        selector = self.selector
        former_lead = selector.lead
        rival.universe.allow(selector.factory.budget)
        selector.lead = rival
        self._lost = 0.0
        self._pause = max(self._pause, _HASHLIFE_PAUSE)
        self._end_race()
        if former_lead.universe.jumps:
            # HashLife may have been warming up, so it keeps what it has learnt and races on.
            self._rival = former_lead

    # Judging the rival.

    def _give_credit(self, rival: TimedUniverse, lead_seconds: float, request: Request) -> None:
        """Give more time to a rival engine whose speed is being measured, if it may yet be faster.

        Drop the rival if it no longer looks promising, or if memory cannot hold both it and the
        current engine. The extra time is in proportion to `lead_seconds`, the duration of the
        current engine's last turn at stepping.
        """
        if not self._both_fit:
            self._end_race()
        elif share := self._share_of(rival, request):
            self._credit += share * lead_seconds
        else:
            self._end_race()
            self._catch_up_with(rival.universe, request)

    def _share_of(self, rival: TimedUniverse, request: Request) -> float:
        """Return how many seconds `rival` may step for each second of the current engine's.

        The two engines take turns on copies of the pattern, to find out which is faster. The result
        is 0 once `rival` has proved too slow to be worth more time.
        """
        is_on_trial = rival.seconds < self._trial and rival.universe.generation <= request.goal
        if self._is_faster(rival) or is_on_trial:
            return _FULL_SHARE
        lead = self.selector.lead
        # Only HashLife gets faster as it goes.
        promise = rival.rate / max(lead.rate, 1e-9) if rival.universe.jumps else 0
        foreseen = lead.seconds + lead.seconds_to(request.goal)
        if promise > _PROMISING and self._lost < _MOST_LOST * foreseen:
            return min(4, 4 / rival.seconds, (promise / _PROMISING) ** 2 / 2)
        return 0

    def _is_faster(self, rival: TimedUniverse) -> bool:
        return rival.rate > _CLEARLY_FASTER * self.selector.lead.rate

    def _catch_up_with(self, loser: Universe, request: Request) -> None:
        """Copy the cells of `loser` into the current engine, if that saves much stepping.

        `loser` is an engine that has just lost a speed comparison. Though slower, it can be many
        generations ahead of the current engine, because it had a larger share of the time.
        """
        lead = self.selector.lead
        is_worth_it = lead.seconds_to(loser.generation) > _TRIAL_SHARE * lead.seconds
        # The loser may have been running towards a further goal, which has since been given up.
        if is_worth_it and not lead.universe.jumps and loser.generation <= request.goal:
            with suppress(LimitError):
                self.selector.lead = self._copy(loser, lead.universe.engine)
                self._next_race = self._pause

    def _end_race(self) -> None:
        """End any speed comparison between two engines, and double the pause before the next."""
        self._rival = None
        self._credit = 0.0
        self._pause *= 2
        self._next_race = self.selector.lead.seconds + self._pause


def _can_record(rival: TimedUniverse, record: PopulationRecord) -> bool:
    """Return whether the engine `rival` can continue `record`, a list of populations.

    The list needs every generation, so HashLife, which jumps over them, cannot. Nor can an engine
    whose copy of the cells is already past the last generation in the list.
    """
    return not rival.universe.jumps and rival.universe.generation <= record.reached
