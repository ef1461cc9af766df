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

    clearly faster                        16 seconds for each of the lead's
    still on trial                        3 to 10, the more the faster it is
    HashLife, slower but promising        up to 4, and ever fewer
    anything else                         none, which ends the race

The *loss* is the time that races have cost, less the time that the lead would save by copying the
cells of a rival that is ahead. HashLife's early speed says little of its later speed, so while a
caller waits for a distant goal, it stays on trial until the loss is a small share of the whole run.
If the pattern is also large, that trial begins before the tiles have taken any turn.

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

_FIRST_RACE = 0.0005  # The seconds for which tiles step before the first race.
_FIRST_PAUSE = 0.01  # The pause that is doubled after the first race.
_HASHLIFE_PAUSE = 0.5  # The first pause when HashLife leads, and the least after a change of lead.
_FIRST_GENERATIONS = 16  # The tile engine's first turn, before its speed is known.
_LONG_TURN = 1 << 14  # Longer turns are not limited, since the tiles may all be asleep.
_LEAST_TRIAL = 0.002  # The seconds that any rival gets before it is judged.
_WINDOW_TRIAL = 0.012  # The least trial if the request does not block, as a window's does not.
_TRIAL_SHARE = 0.04  # A trial's share of the pause.
_UNNOTICED = 0.003  # The seconds that may be lost on HashLife even in the shortest run.
_LONGEST_EARLY_TRIAL = 0.4  # The longest trial, in seconds, that a distant goal can justify.
_FULL_SHARE = 16  # The most seconds of credit for one second of the lead's.
_SHARE_ON_TRIAL = 6  # The same at first. The lead needs time to see if the pattern dies down.
_CLEARLY_FASTER = 1.3
_PROMISING = 0.2  # A share of the lead's rate. On fresh soup HashLife stays below it.
_MOST_LOST = 0.15  # The share of the lead's time, past and foreseen, that rivals may cost.
_KERNEL_SECONDS = 0.01  # The time to compile HashLife's kernel for the simplest rule.
_SECONDS_PER_GATE = 2e-4  # What each of the rule's logic gates adds to that time.
_SECONDS_PER_BLOCK_STEP = 3e-8  # A guess at one generation of one block, on tiles.
_MANY_BLOCKS = 512  # With this many blocks, the first generation on tiles takes milliseconds.
_FAR = 4096  # The generations that make it worth copying many blocks before timing the tiles.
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
        """The least seconds for which a rival engine is timed against the current one."""
        self._copy_seconds = 0.0
        """The seconds that it took to copy the cells to the latest rival engine."""
        self._lost = 0.0
        """The seconds spent testing the speed of rival engines, counted from the last switch.

        A switch happens when a rival proves faster than the current engine.
        """
        jumps = self.selector.lead.universe.jumps
        self._pause = _HASHLIFE_PAUSE if jumps else _FIRST_PAUSE
        self._next_race = _HASHLIFE_PAUSE if jumps else _FIRST_RACE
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
        if not selector.seconds and not self._rival:
            self._consider_head_start(request)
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
        is_on_numpy = lead.universe.engine == "numpy" and lead.seconds > _FIRST_PAUSE
        if is_on_numpy and not request.record and lead.seconds_to(request.goal) > _FAR_ON_NUMPY:
            # If the cache is empty, HashLife then compiles alongside the tile engine.
            selector.factory.load("hashlife")
        try:
            self.inner.advance(self._shortened(request) if request.blocking else request)
        except LimitError:
            if not self._escape_to_hashlife(request):
                raise
            return
        if not self._is_lead_timed:
            return
        if self._rival:
            self._give_credit(self._rival, selector.seconds - before, request)
        elif selector.lead.seconds >= self._next_race:
            self._consider_race(request)

    @property
    def _is_lead_timed(self) -> bool:
        """Whether the current engine has stepped with compiled code, so that its speed is known."""
        lead = self.selector.lead
        return lead.universe.engine != "numpy" and lead.seconds > 0

    def _shortened(self, request: Request) -> Request:
        """Limit the current engine's next turn to about the time of all its earlier ones.

        A full turn on tiles can take far longer than HashLife would take for the whole request.
        """
        lead = self.selector.lead
        most = max(_FIRST_GENERATIONS, int(lead.rate * max(lead.seconds, _FIRST_RACE)))
        if most >= min(request.goal - lead.universe.generation, _LONG_TURN):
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
            self._next_race = self._pause = max(self._pause, _HASHLIFE_PAUSE)
        return selector.lead.universe.jumps

    # Starting a race.

    def _consider_head_start(self, request: Request) -> None:
        """Let HashLife step first, as a rival, if the pattern is large and the goal is far.

        The first generations of such a pattern on tiles can take longer than HashLife's whole run.
        """
        selector = self.selector
        lead = selector.lead.universe
        generations = min(request.goal - lead.generation, 1 << 60)
        if generations < _FAR or not request.blocking or request.record or lead.jumps:
            return
        cells = self._snapshot()
        is_wanted = cells.block_count >= _MANY_BLOCKS and selector.factory.is_cached("hashlife")
        if is_wanted and selector.load("hashlife", request):
            seconds_left = _SECONDS_PER_BLOCK_STEP * cells.block_count * generations
            self._credit = self._start_race("hashlife", cells, seconds_left, request)

    def _snapshot(self) -> Cells:
        """Return the current engine's cells, and count the time that this takes as stepping."""
        selector = self.selector
        started = selector.clock()
        cells = selector.lead.universe.snapshot()
        selector.seconds += selector.clock() - started
        return cells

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
        if not request.blocking and lead.seconds < _FIRST_PAUSE:
            return
        if seconds_left < 2 * _least_trial(request) and not is_long_run:
            # A window that is keeping up has nothing to gain.
            return
        engine = "numba" if lead.universe.jumps else "hashlife"
        if engine == "hashlife" and not self._is_worth_compiling(request):
            return
        if selector.load_if_repaid(engine, request):
            trial = self._start_race(engine, self._snapshot(), seconds_left, request)
            # The lead's speed is measured again before the rival has had all of a long trial.
            self._credit = min(trial, max(self._trial, _SHARE_ON_TRIAL * lead.seconds))

    def _is_worth_compiling(self, request: Request) -> bool:
        """Return whether HashLife's kernel for the rule is compiled, or may repay compiling."""
        factory = self.selector.factory
        if factory.is_compiled("hashlife"):
            return True
        # The first turns overstate the time to come if the pattern is about to die down.
        if self.selector.lead.seconds < _FIRST_PAUSE / 2:
            return False
        cost = _KERNEL_SECONDS + _SECONDS_PER_GATE * factory.rule.circuit.gates
        return self._foreseen(request) > 2 * cost

    def _start_race(
        self, engine: str, cells: Cells, seconds_left: float, request: Request
    ) -> float:
        """Copy the current engine's `cells` to `engine`, to compare the two engines' speeds.

        Return the seconds that the trial is expected to last. Make no copy, and return 0, if the
        copy would take too much time or memory.
        """
        selector = self.selector
        self._trial = max(_least_trial(request), _TRIAL_SHARE * self._pause)
        # If the copy proves too costly, it is not considered again until after a longer pause.
        self._end_race()
        trial = max(self._trial, self._early_trial(request, seconds_left) - self._lost)
        spare_seconds = trial + _TRIAL_SHARE * min(seconds_left, 10 * self._pause)
        most_blocks = min(
            spare_seconds / _SECONDS_PER_BLOCK,
            self._spare_budget.limit // (BYTES_PER_BLOCK * cells.planes),
        )
        if cells.block_count <= most_blocks:
            before = selector.seconds
            with suppress(LimitError):
                self._rival = self._copy(selector.lead.universe, engine, cells)
            self._copy_seconds = selector.seconds - before
            self._lost += self._copy_seconds
        return trial if self._rival else 0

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
        if not self._is_lead_timed:
            if has_arrived:
                self._hand_over_to(rival)
            return
        seconds_left = lead.seconds_to(request.goal)
        trial = max(self._trial, self._early_trial(request, seconds_left))
        is_proven = has_arrived or rival.seconds >= trial
        is_first = has_arrived and seconds_left > _least_trial(request)
        # HashLife ends on its shortest jumps, so by then its latest rate says little.
        has_won = is_first and (lead.universe.jumps or max(rival.rate, rival.mean_rate) > lead.rate)
        if has_won or (has_caught_up and is_proven and self._is_faster(rival)):
            self._hand_over_to(rival)
        elif is_first or not self._share_of(rival, request):
            self._drop(rival, request)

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
            # One turn that was held up must not earn the rival the whole run.
            self._credit += min(share * lead_seconds, max(2 * rival.seconds, self._trial))
        else:
            self._drop(rival, request)

    def _share_of(self, rival: TimedUniverse, request: Request) -> float:
        """Return how many seconds `rival` may step for each second of the current engine's.

        The two engines take turns on copies of the pattern, to find out which is faster. The result
        is 0 once `rival` has proved too slow to be worth more time.
        """
        if self._is_faster(rival):
            return _FULL_SHARE
        lead = self.selector.lead
        if rival.universe.generation > request.goal:
            return 0
        if rival.seconds < self._trial:
            return _SHARE_ON_TRIAL
        # Only HashLife gets faster as it goes.
        promise = rival.rate / max(lead.rate, 1e-9) if rival.universe.jumps else 0
        loss = self._lost - lead.seconds_to(rival.expected_generation)
        # The nearer HashLife is to the current engine's speed, the likelier it is to pass it.
        early_trial = self._early_trial(request, lead.seconds_to(request.goal))
        allowance = min(max(0.6, 2 * promise), 2) * early_trial
        if request.blocking and rival.seconds < _LONGEST_EARLY_TRIAL and loss < allowance:
            return max(3, 8 * promise)
        if promise > _PROMISING and loss < _MOST_LOST * self._foreseen(request):
            return min(4, 4 / rival.seconds, (promise / _PROMISING) ** 2 / 2)
        return 0

    def _is_faster(self, rival: TimedUniverse) -> bool:
        return rival.rate > _CLEARLY_FASTER * self.selector.lead.rate

    def _foreseen(self, request: Request) -> float:
        """Return the seconds that the current engine has taken, plus those it needs to finish."""
        lead = self.selector.lead
        return lead.seconds + lead.seconds_to(request.goal)

    def _early_trial(self, request: Request, seconds_left: float) -> float:
        """Return the seconds that may be lost on HashLife as a rival, even if it seems slow.

        `seconds_left` is the time that the current engine needs to reach `request.goal`.
        """
        if self.selector.lead.universe.jumps or not request.blocking:
            return 0
        return min(_LONGEST_EARLY_TRIAL, _UNNOTICED + _MOST_LOST * seconds_left)

    def _drop(self, loser: TimedUniverse, request: Request) -> None:
        """End the race, and copy the cells of `loser` to the current engine if that saves time.

        `loser` is an engine that has just lost a speed comparison. Though slower, it can be many
        generations ahead of the current engine, because it had a larger share of the time.
        """
        self._end_race()
        lead = self.selector.lead
        saving = lead.seconds_to(loser.universe.generation)
        is_worth_it = saving > max(2 * self._copy_seconds, _TRIAL_SHARE * lead.seconds)
        # The loser may have been running towards a further goal, which has since been given up.
        if is_worth_it and not lead.universe.jumps and loser.universe.generation <= request.goal:
            with suppress(LimitError):
                self.selector.lead = self._copy(loser.universe, lead.universe.engine)
                self._next_race = self._pause
                self._lost -= saving

    def _end_race(self) -> None:
        """End any speed comparison between two engines, and double the pause before the next."""
        self._rival = None
        self._credit = 0.0
        self._pause *= 2
        self._next_race = self.selector.lead.seconds + self._pause


def _least_trial(request: Request) -> float:
    """Return the fewest seconds for which a rival engine is timed while `request` is under way."""
    return _LEAST_TRIAL if request.blocking else _WINDOW_TRIAL


def _can_record(rival: TimedUniverse, record: PopulationRecord) -> bool:
    """Return whether the engine `rival` can continue `record`, a list of populations.

    The list needs every generation, so HashLife, which jumps over them, cannot. Nor can an engine
    whose copy of the cells is already past the last generation in the list.
    """
    return not rival.universe.jumps and rival.universe.generation <= record.reached
