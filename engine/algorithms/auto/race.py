"""On the plane, "auto" races tiles against HashLife.

Nothing but running it tells how well a pattern memoises, and HashLife starts slowly even where it
ends up a million times faster. So now and then the other universe, the rival, starts from a copy
of the lead's cells. The two take turns on the one thread, and the world shows only the lead.

    lead    ━━━━━━━━━━ ━ ━ ━ ━━━━━━━━━━━━━━━━━━━━ ━ ━ ━
    rival             ╰━ ━ ━ loses               ╰━ ━ ━ ━━━━━━━━━━━━━ now the lead
            │ pause   │ race │ twice the pause   │ race │

Each slice of the lead's earns the rival credit, in seconds, which it spends on slices of its own.
How much depends on how it is doing:

    still on trial, or clearly faster     16 seconds for each of the lead's
    HashLife, slower but promising        up to 4, and ever fewer
    anything else                         none, which ends the race

The rival takes over once it has caught up and is clearly faster, or is first at the goal. The pause
before the next race doubles each time, so races take a shrinking share of a long run and the choice
does not flap.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto.selector import LOADING_COST, AutoChooser
from lifescope.engine.algorithms.auto.slices import (
    PopulationRecord,
    Request,
    TimedUniverse,
    TimeSource,
)
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK, UniverseFactory
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.cells import Cells
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

_FIRST_PAUSE = 0.01  # Seconds of the lead's stepping before the first race.
_HASHLIFE_PAUSE = 0.5  # The same when HashLife leads, and the least after a change of lead.
_LEAST_TRIAL = 0.012  # Seconds that any rival gets.
_TRIAL_SHARE = 0.04  # The share of the pause, or of the time to come, if that is more.
_LONGEST_EARLY_TRIAL = 0.4
_FULL_SHARE = 16
_CLEARLY_FASTER = 1.3
_PROMISING = 0.2  # A share of the lead's rate. On fresh soup HashLife stays below it.
_MOST_LOST = 0.25  # The share of the lead's time, past and foreseen, that rivals may cost.
_SECONDS_PER_BLOCK = 4e-6  # To copy cells to the other universe.


class PlaneChooser(AutoChooser):
    def __init__(self, factory: UniverseFactory, universe: Universe, clock: TimeSource) -> None:
        super().__init__(factory, universe, clock)
        self._rival: TimedUniverse | None = None
        self._credit = 0.0
        self._trial = self._longest_trial = 0.0
        self._lost = 0.0
        """Seconds that have gone on the rivals of this lead."""
        self._pause = _HASHLIFE_PAUSE if universe.jumps else _FIRST_PAUSE
        self._next_race = self._pause

    def _advance(self, request: Request) -> None:
        if request.record and self._rival and not self._can_count(self._rival, request.record):
            self._end_race()
        rival = self._rival
        if self.lead.universe.jumps and not self.factory.is_loaded("hashlife"):
            self._wait_for_hashlife(request)
        elif rival and self._credit > 0 and rival.universe.generation < request.goal:
            self._step_rival(rival, request)
        else:
            before = self.seconds
            try:
                super()._advance(request)
            except LimitError:
                if not self._escape_to_hashlife(request):
                    raise
                return
            if rival:
                self._reward(rival, self.seconds - before, request)
            elif self.lead.universe.engine != "numpy" and self.lead.seconds >= self._next_race:
                self._start_race(request)

    @staticmethod
    def _can_count(rival: TimedUniverse, record: PopulationRecord) -> bool:
        """Jumps pass generations by, and so has a rival that went ahead before the tally began."""
        return not rival.universe.jumps and rival.universe.generation <= record.reached

    def toggle(self, change: Cells) -> None:
        self._rival = None
        super().toggle(change)

    @property
    def nbytes(self) -> int:
        return super().nbytes + (self._rival.universe.nbytes if self._rival else 0)

    def allow(self, budget: Budget) -> None:
        super().allow(budget)
        if self._rival and self._both_fit:
            self._rival.universe.allow(self._beside_lead)
        elif self._rival:
            self._end_race()

    def trim(self) -> None:
        self._rival = None
        super().trim()

    @property
    def _both_fit(self) -> bool:
        return self.nbytes <= self.factory.budget.limit

    @property
    def _beside_lead(self) -> Budget:
        """What the lead leaves of the budget."""
        return Budget(max(1, self.factory.budget.limit - self.lead.universe.nbytes))

    def _wait_for_hashlife(self, request: Request) -> None:
        """For a world that starts on it, and so has nothing to carry on with meanwhile."""
        future = self.factory.load("hashlife")
        if replace(request, blocking=True).awaits(future) and (failure := future.exception()):
            try:
                self.lead = self._copy_to("numpy", self.lead.universe)
            except LimitError:
                raise failure from failure.__cause__
            loading.warn_of(failure)

    def _escape_to_hashlife(self, request: Request) -> bool:
        """From tiles that are out of memory, as a tree may be smaller. Says whether to go on."""
        if self.lead.universe.jumps:
            return False
        self._end_race()
        if not self._is_ready("hashlife", replace(request, blocking=True)):
            return request.stop()
        with suppress(LimitError):
            self.lead = self._copy_to("hashlife", self.lead.universe)
            self._next_race = self._pause = max(self._pause, _HASHLIFE_PAUSE)
        return self.lead.universe.jumps

    def _start_race(self, request: Request) -> None:
        lead = self.lead.universe
        if request.record and not lead.jumps:
            return
        seconds_to = self.lead.seconds_to(request.goal)
        is_long_run = request.blocking and self.lead.seconds > LOADING_COST
        if seconds_to < 2 * _LEAST_TRIAL and not is_long_run:
            # A window that is keeping up has nothing to gain.
            return
        if self._lost > _MOST_LOST * (self.lead.seconds + seconds_to):
            return
        other = "numba" if lead.jumps else "hashlife"
        is_worth_loading = self.factory.is_loaded(other) or self._repays(LOADING_COST, request)
        if not (is_worth_loading and self._is_ready(other, request)):
            return

        # A long way to go repays a long trial, but not the same one over again.
        foreseen = min(_LONGEST_EARLY_TRIAL, _TRIAL_SHARE * seconds_to) * request.blocking
        is_bolder = foreseen > 2 * self._longest_trial
        self._trial = max(_LEAST_TRIAL, _TRIAL_SHARE * self._pause, foreseen * is_bolder)
        self._longest_trial = max(self._longest_trial, self._trial)
        # If the copy proves too dear, it is not thought of again until after a longer pause.
        self._end_race()
        cells = lead.snapshot()
        spare_seconds = self._trial + _TRIAL_SHARE * min(seconds_to, 10 * self._pause)
        most_blocks = min(
            spare_seconds / _SECONDS_PER_BLOCK,
            self._beside_lead.limit // (BYTES_PER_BLOCK * cells.planes),
        )
        if cells.block_count <= most_blocks:
            with suppress(LimitError):
                self._rival = self._copy_to(other, lead, cells)
                self._credit = self._trial

    def _step_rival(self, rival: TimedUniverse, request: Request) -> None:
        rival.universe.allow(self._beside_lead)
        try:
            seconds = rival.step(request)
        except LimitError:
            self._end_race()
            return
        self.seconds += seconds
        self._credit -= seconds
        self._lost += seconds
        has_caught_up = rival.universe.generation >= self.lead.universe.generation
        has_arrived = rival.universe.generation == request.goal
        is_proven = rival.seconds >= self._trial or has_arrived
        # HashLife ends on its shortest jumps, so by then its rate says little.
        has_won = has_arrived and self.lead.seconds_to(request.goal) > _LEAST_TRIAL
        if has_won or (has_caught_up and is_proven and self._is_faster(rival)):
            self._hand_over_to(rival)

    def _hand_over_to(self, rival: TimedUniverse) -> None:
        deposed = self.lead
        rival.universe.allow(self.factory.budget)
        self.lead = rival
        self._lost = 0.0
        self._pause = max(self._pause, _HASHLIFE_PAUSE)
        self._end_race()
        if deposed.universe.jumps:
            # HashLife may have been warming up, so it keeps what it has learnt and races on.
            self._rival = deposed

    def _reward(self, rival: TimedUniverse, lead_seconds: float, request: Request) -> None:
        """Gives the rival its credit for a slice of the lead's, or ends the race."""
        if not self._both_fit:
            self._end_race()
        elif share := self._share_of(rival, request):
            self._credit += share * lead_seconds
        else:
            self._end_race()
            self._catch_up_with(rival.universe, request)

    def _share_of(self, rival: TimedUniverse, request: Request) -> float:
        """The rival's seconds for each of the lead's."""
        is_on_trial = rival.seconds < self._trial and rival.universe.generation <= request.goal
        if self._is_faster(rival) or is_on_trial:
            return _FULL_SHARE
        lead = self.lead
        # Only HashLife gets faster as it goes.
        promise = rival.rate / max(lead.rate, 1e-9) if rival.universe.jumps else 0
        foreseen = lead.seconds + lead.seconds_to(request.goal)
        if promise > _PROMISING and self._lost < _MOST_LOST * foreseen:
            return min(4, 4 / rival.seconds, (promise / _PROMISING) ** 2 / 2)
        return 0

    def _catch_up_with(self, loser: Universe, request: Request) -> None:
        """A rival that lost may still have got further, on its larger share of the time."""
        lead = self.lead
        is_worth_it = lead.seconds_to(loser.generation) > _TRIAL_SHARE * lead.seconds
        # It may have been running towards a further goal, which has since been given up.
        if is_worth_it and not lead.universe.jumps and loser.generation <= request.goal:
            with suppress(LimitError):
                self.lead = self._copy_to(lead.universe.engine, loser)
                self._next_race = self._pause

    def _is_faster(self, rival: TimedUniverse) -> bool:
        return rival.rate > _CLEARLY_FASTER * self.lead.rate

    def _end_race(self) -> None:
        """Drops any rival, and puts the next race off."""
        self._rival = None
        self._credit = 0.0
        self._pause *= 2
        self._next_race = self.lead.seconds + self._pause
