"""The policy that races two algorithms on the infinite grid, and keeps the faster.

One is HashLife. The other, *tiles*, steps 64×64 squares of cells a generation at a time.

Nothing but running it tells how well a pattern memoises, and HashLife starts slowly even where it
ends up a million times faster. A *universe* holds cells and steps them by one algorithm. The one
that holds the world's cells is the *lead*. Now and then a universe of the other kind, the *rival*,
starts from a copy of those cells. The two take turns on the one thread, and the world only ever
shows the lead's cells.

    lead    ━━━━━━━━━━ ━ ━ ━ ━━━━━━━━━━━━━━━━━━━━ ━ ━ ━
    rival             ╰━ ━ ━ loses               ╰━ ━ ━ ━━━━━━━━━━━━━ now the lead
            │ pause   │ race │ a longer pause    │ race │

The pause doubles when a race starts and again when it ends, so races take a shrinking part of a
long run and the choice does not flap. If a caller waits for a distant goal and the pattern is
large, HashLife gets a *head start*: it races before the tiles have taken any turn.

This file starts races, gives out the turns, divides the memory and changes the lead.
`race_costs.py` says whether a race is worth starting. `race_judging.py` says how much time the
rival gets, and whether it has won.

The policy also moves a pattern whose tiles run out of memory to HashLife, whose tree may be
smaller. On a bounded grid it acts only while `Selector.is_on_plane`.
"""

from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.auto import race_costs
from lifescope.engine.algorithms.auto.race_judging import (
    Race,
    Verdict,
    extended_trial,
    is_timed,
    shortest_trial,
)
from lifescope.engine.algorithms.auto.selector import Policy, Selector, Stage
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.system.errors import LimitError
from lifescope.engine.system.memory import Budget

# The schedule of races is measured in seconds of the lead's stepping.
_FIRST_RACE = 0.0005  # Tiles step for this long before the first race.
_FIRST_TILES_PAUSE = 0.01  # The pause between races doubles from this value when tiles lead.
_LONG_PAUSE = 0.5  # The pause is at least this when HashLife leads, or once a rival has won.
_TRIAL_PER_PAUSE = 0.04  # A rival's minimum trial lasts at least this part of the pause.

# The lead's first turns are kept short, and are measured in generations.
_FIRST_TURN = 16  # A turn may always be this long, even before the lead's speed is known.
_LONGEST_LIMITED_TURN = 1 << 14  # Longer turns are not limited, since the tiles may all be asleep.

# In a race, a turn of more seconds by the lead would leave the rival less than its share.
_LONGEST_RACING_SECONDS = 0.006


class RacePolicy(Policy):
    """The policy that moves an infinite grid between tiles and HashLife, whichever is faster."""

    def __init__(self, selector: Selector, inner: Stage) -> None:
        super().__init__(selector, inner)
        self.reset()

    def reset(self) -> None:
        self._race: Race | None = None
        self._cost = 0.0
        """The net seconds lost in testing whether another engine would step a world faster.

        If a tested engine is rejected but got ahead, the world may take its cells, and the seconds
        so saved are subtracted. The count restarts at 0 when an engine proves faster.
        """
        jumps = self.selector.lead.universe.jumps
        self._pause = _LONG_PAUSE if jumps else _FIRST_TILES_PAUSE
        """The seconds for which a world is stepped between speed tests of a second engine."""
        self._next_race = _LONG_PAUSE if jumps else _FIRST_RACE
        """The time at which a second engine's speed is next to be compared with the current one's.

        It is counted in seconds that the current engine has spent stepping the world.
        """

    def advance(self, request: Request) -> None:
        selector = self.selector
        if not selector.is_on_plane:
            self.inner.advance(request)
            return
        if request.record and self._race and not self._race.can_record(request.record):
            self._end_race()
        if not selector.seconds and not self._race:
            self._consider_head_start(request)
        if selector.lead.universe.jumps and not selector.factory.is_loaded("hashlife"):
            self._wait_for_hashlife(request)
        elif self._race and self._race.is_rivals_turn(request):
            self._step_rival(self._race, request)
        else:
            self._step_lead(request)

    def toggle(self, change: Cells) -> None:
        self._race = None
        self.inner.toggle(change)

    # Memory.

    @property
    def nbytes(self) -> int:
        return self._race.rival.universe.nbytes if self._race else 0

    def allow(self, budget: Budget) -> None:
        if self._race and self._both_fit:
            self._race.rival.universe.allow(self._spare_budget)
        elif self._race:
            self._end_race()

    def trim(self) -> None:
        self._race = None

    @property
    def _both_fit(self) -> bool:
        return (
            self.selector.lead.universe.nbytes + self.nbytes <= self.selector.factory.budget.limit
        )

    @property
    def _spare_budget(self) -> Budget:
        """The memory that the world's engine leaves free, for a speed test of a second engine."""
        selector = self.selector
        return Budget(max(1, selector.factory.budget.limit - selector.lead.universe.nbytes))

    # The lead's turn.

    def _step_lead(self, request: Request) -> None:
        selector = self.selector
        before = selector.seconds
        if race_costs.is_race_certain(selector.lead, request):
            # If the cache is empty, HashLife then compiles alongside the tile engine.
            selector.factory.load("hashlife")
        try:
            self.inner.advance(self._shortened(request) if request.blocking else request)
        except LimitError:
            if not self._escape_to_hashlife(request):
                raise
            return
        if self._race and not self._both_fit:
            self._end_race()
        if not is_timed(selector.lead):
            return
        if self._race:
            self._give_credit(self._race, selector.seconds - before, request)
        elif selector.lead.seconds >= self._next_race:
            self._consider_race(request)

    def _give_credit(self, race: Race, lead_seconds: float, request: Request) -> None:
        """Allot stepping time to a rival engine, whose speed is being tested in `race`.

        The time is in proportion to `lead_seconds`, for which the world's own engine has just
        stepped. If the rival is too slow to get any time, end the test.
        """
        if share := race.share(request, self._cost):
            race.add_credit(share * lead_seconds)
        else:
            self._drop_loser(race, request)

    def _shortened(self, request: Request) -> Request:
        """Return `request`, limited so that the next burst of stepping is short.

        The burst should last at most about as long as the current engine has stepped so far. On the
        tile engine, an unlimited burst can last far longer than HashLife's whole run would.
        """
        lead = self.selector.lead
        seconds = max(lead.seconds, _FIRST_RACE)
        if self._race:
            seconds = min(seconds, _LONGEST_RACING_SECONDS)
        most = max(_FIRST_TURN, int(lead.rate * seconds))
        if most >= min(request.goal - lead.universe.generation, _LONGEST_LIMITED_TURN):
            return request
        return replace(request, max_slice=min(most, request.max_slice or most))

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
            self._next_race = self._pause = max(self._pause, _LONG_PAUSE)
        return selector.lead.universe.jumps

    # Starting a race.

    def _consider_head_start(self, request: Request) -> None:
        """Try HashLife before the tile engine, for a large pattern and a distant goal generation.

        HashLife may finish such a run sooner than the tile engine would step its first generations.
        """
        selector = self.selector
        if not race_costs.request_suits_head_start(selector.lead, request):
            return
        generations = request.goal - selector.lead.universe.generation
        cells = self._snapshot()
        if (
            race_costs.cells_suit_head_start(cells)
            and selector.factory.is_cached("hashlife")
            and selector.load("hashlife", request)
        ):
            seconds_left = race_costs.guess_seconds_on_tiles(cells, generations)
            self._start_race("hashlife", cells, seconds_left, request)

    def _snapshot(self) -> Cells:
        """Return the current engine's cells, and count the time that this takes as stepping."""
        selector = self.selector
        started = selector.clock()
        cells = selector.lead.universe.snapshot()
        selector.seconds += selector.clock() - started
        return cells

    def _consider_race(self, request: Request) -> None:
        """Start comparing the speeds of HashLife and the tile engine, if a switch could save time.

        The comparison starts only once the compiled code of both engines has loaded.
        """
        selector = self.selector
        engine = "numba" if selector.lead.universe.jumps else "hashlife"
        is_wanted = race_costs.is_worth_racing(selector, request)
        if is_wanted and selector.load_if_repaid(engine, request):
            seconds_left = selector.lead.seconds_to(request.goal)
            self._start_race(engine, self._snapshot(), seconds_left, request)
            if self._race:
                self._race.limit_first_turn()

    def _start_race(self, engine: str, cells: Cells, seconds_left: float, request: Request) -> None:
        """Copy the world's `cells` to `engine`, to compare its speed with the current engine's.

        `seconds_left` is the time that the current engine needs to reach `request.goal`. No
        comparison starts if the copy would take too much time or memory.
        """
        selector = self.selector
        minimum_trial = max(shortest_trial(request), _TRIAL_PER_PAUSE * self._pause)
        # If the copy proves too costly, it is not considered again until after a longer pause.
        self._postpone_next_race()
        unspent = extended_trial(selector.lead, request, seconds_left) - self._cost
        expected_trial = max(minimum_trial, unspent)
        if not race_costs.is_copy_affordable(
            cells, self._spare_budget, expected_trial, seconds_left, self._pause
        ):
            return
        before = selector.seconds
        with suppress(LimitError):
            rival = self._copy(selector.lead.universe, engine, cells)
            copy_seconds = selector.seconds - before
            self._race = Race(selector, rival, minimum_trial, copy_seconds, credit=expected_trial)
        self._cost += selector.seconds - before

    def _copy(self, source: Universe, engine: str, cells: Cells | None = None) -> TimedUniverse:
        """Return a copy of the cells in `source`, held by `engine` on an infinite grid.

        Any edges of the real grid are ignored.
        """
        factory = replace(self.selector.factory, topology=PLANE, is_sparse=False)
        return self.selector.copy(source, engine, factory, cells)

    # The rival's turn.

    def _step_rival(self, race: Race, request: Request) -> None:
        """Briefly step a copy of the world's cells on a rival engine, to test that engine's speed.

        Switch the world to the rival if that has proved faster. End the test if the rival has
        proved too slow.
        """
        race.rival.universe.allow(self._spare_budget)
        try:
            seconds = race.rival.step(request)
        except LimitError:
            self._end_race()
            return
        self.selector.seconds += seconds
        race.credit -= seconds
        self._cost += seconds
        verdict = race.verdict(request, self._cost)
        if verdict is Verdict.WON:
            self._hand_over(race)
        elif verdict is Verdict.LOST:
            self._drop_loser(race, request)

    # Ending a race.

    def _hand_over(self, race: Race) -> None:
        """Switch the world to the rival engine that has proved faster in the speed test `race`."""
        selector = self.selector
        former_lead = selector.lead
        race.rival.universe.allow(selector.factory.budget)
        selector.lead = race.rival
        self._cost = 0.0
        self._pause = max(self._pause, _LONG_PAUSE)
        self._end_race()
        if former_lead.universe.jumps:
            # HashLife may have been warming up, so it keeps what it has learnt and races on.
            self._race = replace(race, rival=former_lead, credit=0.0)

    def _drop_loser(self, race: Race, request: Request) -> None:
        """End the speed test `race`, in which a rival engine proved too slow to step the world.

        If the rival's copy of the cells is at a later generation, the world's engine takes that
        copy, provided that this saves time.
        """
        selector = self.selector
        self._end_race()
        if saving := race.saving_from_loser(request):
            with suppress(LimitError):
                selector.lead = self._copy(race.rival.universe, selector.lead.universe.engine)
                self._next_race = self._pause
                self._cost -= saving

    def _end_race(self) -> None:
        self._race = None
        self._postpone_next_race()

    def _postpone_next_race(self) -> None:
        """Double the pause between speed tests of a second engine, and schedule the next test."""
        self._pause *= 2
        self._next_race = self.selector.lead.seconds + self._pause
