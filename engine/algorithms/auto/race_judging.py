"""One race between two engines: how much time the rival gets, and whether it has won or lost.

The *lead* is the universe that holds the world's cells. The *rival* steps a copy of them on another
engine. `race.py` gives the two their turns, and acts on the verdicts that are reached here.

Each turn of the lead's earns the rival *credit*, in seconds, which it spends on turns of its own.
Its *share* is the credit for one second of the lead's, and depends on how the rival is doing:

    clearly faster                        16
    in its minimum trial                  6
    in an extended trial                  3 to 10, rising with the rival's speed
    HashLife, if it is not far slower     up to 4, falling as the race goes on
    anything else                         0, which ends the race

Every rival gets a *minimum trial* before it is judged. HashLife's early speed says little of its
later speed, so while a caller waits for a distant goal, HashLife gets an *extended trial* too. That
lasts until the overhead is a small part of the whole run. The *overhead* is the time that races
have cost, less the time that the lead would save by copying the cells of a rival that is ahead.

The rival wins once it has caught up and is clearly faster, or is first at the goal.
"""

from dataclasses import dataclass
from enum import Enum, auto

from lifescope.engine.algorithms.auto.selector import Selector
from lifescope.engine.algorithms.auto.slices import PopulationRecord, Request, TimedUniverse

# The length of a trial.

_SHORTEST_BLOCKING_TRIAL = 0.002  # Any rival gets this many seconds before it is judged.
_SHORTEST_WINDOW_TRIAL = 0.012  # A rival gets this many seconds if the request does not block.


def shortest_trial(request: Request) -> float:
    """Return the fewest seconds for which a second engine steps in a test of its speed.

    The time is shorter if the caller waits for the result (`request.blocking`).
    """
    return _SHORTEST_BLOCKING_TRIAL if request.blocking else _SHORTEST_WINDOW_TRIAL


_UNNOTICED_OVERHEAD = 0.003  # Even the shortest run may spend this many seconds on trying HashLife.
_MOST_OVERHEAD_PER_SECOND = 0.15  # Rivals may cost this part of the time that the lead takes.
_LONGEST_EXTENDED_TRIAL = 0.4  # No goal, however distant, justifies more seconds of trial.


def extended_trial(lead: TimedUniverse, request: Request, seconds_left: float) -> float:
    """Return the seconds that may be spent on testing HashLife's speed, even if it seems slow.

    `seconds_left` is the time that `lead`, the current engine, needs to reach `request.goal`.
    """
    if lead.universe.jumps or not request.blocking:
        return 0
    return min(
        _LONGEST_EXTENDED_TRIAL, _UNNOTICED_OVERHEAD + _MOST_OVERHEAD_PER_SECOND * seconds_left
    )


# The lead's speed.


def is_timed(lead: TimedUniverse) -> bool:
    """Return whether an engine has stepped with compiled code, so that its speed is known."""
    return lead.universe.engine != "numpy" and lead.seconds > 0


def whole_run_seconds(lead: TimedUniverse, request: Request) -> float:
    """Estimate the total seconds of a world's run: those already stepped plus those still to go.

    `lead` is the world's current engine, with its timings. Only that engine's time is counted. The
    run ends at generation `request.goal`.
    """
    return lead.seconds + lead.foreseen_seconds(request.goal)


# The share of a slower rival. Its *speed ratio* is its rate divided by the lead's.

_TINY_RATE = 1e-9  # This rate stands in for 0 in a division.
_OVERHEAD_SCALE_PER_RATIO = 2  # An extended trial's length is scaled by this times the speed ratio.
_LEAST_OVERHEAD_SCALE = 0.6  # Even the slowest rival may use this part of an extended trial.
_MOST_OVERHEAD_SCALE = 2  # Even the fastest rival may use only this many extended trials.
_EXTENDED_SHARE_PER_RATIO = 8  # The share in an extended trial is this times the speed ratio.
_LEAST_EXTENDED_SHARE = 3  # Even the slowest rival gets this share in an extended trial.


def _allowed_overhead(speed_ratio: float, extended_seconds: float) -> float:
    """Return the most seconds that may be lost in trying HashLife, in the hope that it speeds up.

    The result is a base allowance, `extended_seconds`, times a factor that grows with
    `speed_ratio`, which is HashLife's speed divided by that of the world's current engine.
    """
    scale = max(_LEAST_OVERHEAD_SCALE, _OVERHEAD_SCALE_PER_RATIO * speed_ratio)
    return min(scale, _MOST_OVERHEAD_SCALE) * extended_seconds


_LEAST_RATIO = 0.2  # To outlast its trial, a rival needs a higher ratio. Fresh soup gives less.
_SHARE_AT_LEAST_RATIO = 0.5  # From this value, the share grows with the square of the speed ratio.
_MOST_SHARE_AFTER_TRIAL = 4  # After its trial, only a clearly faster rival gets a larger share.
_FADING_SECONDS = 1  # That limit falls in inverse proportion to the rival's time beyond this.


def _share_after_trial(speed_ratio: float, rival_seconds: float) -> float:
    """Return the seconds that HashLife may step for each second that a world's current engine does.

    The two take turns, to find which is faster. This figure applies once HashLife's trial period is
    over, if it is not clearly faster but may yet become so. `speed_ratio` is its speed divided by
    the current engine's, and `rival_seconds` is how long it has stepped.
    """
    return min(
        _MOST_SHARE_AFTER_TRIAL,
        _MOST_SHARE_AFTER_TRIAL * _FADING_SECONDS / rival_seconds,
        _SHARE_AT_LEAST_RATIO * (speed_ratio / _LEAST_RATIO) ** 2,
    )


# One race.

_CLEARLY_FASTER = 1.3  # A rival is clearly faster if its rate is over this times the lead's.
_FASTER_SHARE = 16  # A rival that is clearly faster gets this share.
_MINIMUM_TRIAL_SHARE = 6  # At this share, the lead steps enough to show if the pattern dies down.
_MOST_CREDIT_GROWTH = 2  # One turn earns at most this times the rival's seconds so far.
_LEAST_SAVING_IN_COPIES = 2  # Copying a loser's cells must save this times the cost of the copy.
_LEAST_SAVING_PER_SECOND = 0.04  # The copy must also save this part of the lead's time so far.


class Verdict(Enum):
    """The result so far of testing whether a second engine is faster than a world's current one."""

    UNDECIDED = auto()
    WON = auto()
    LOST = auto()


@dataclass
class Race:
    """A comparison of the speeds of a world's engine, `selector.lead`, and a rival engine.

    Where a method takes `cost`, that is the seconds spent on this comparison and on earlier ones.
    """

    selector: Selector
    rival: TimedUniverse
    minimum_trial: float
    """The seconds that a rival engine steps in a speed test before it can be judged too slow."""
    copy_seconds: float
    """The seconds that it took to copy a world's cells to a second engine, to test its speed."""
    credit: float = 0.0
    """The seconds for which a rival engine may step, in a speed test, before it must pause."""

    def is_rivals_turn(self, request: Request) -> bool:
        return self.credit > 0 and self.rival.universe.generation < request.goal

    def can_record(self, record: PopulationRecord) -> bool:
        """Return whether a second engine, on trial for speed, can add to a list of populations.

        `record` lists the population of every generation so far, and must have no gaps. HashLife
        would leave gaps, since it jumps over generations. So would an engine whose copy of the
        cells is already past the last generation in the list.
        """
        universe = self.rival.universe
        return not universe.jumps and universe.generation <= record.reached

    def limit_first_turn(self) -> None:
        """Limit a second engine's first turn, as it starts to race a world's current engine.

        The two take turns at stepping, to find which is faster. The limit ensures that the current
        engine gets a turn, and so is timed again, before the winner is chosen.
        """
        earned = _MINIMUM_TRIAL_SHARE * self.selector.lead.seconds
        self.credit = min(self.credit, max(self.minimum_trial, earned))

    def add_credit(self, seconds: float) -> None:
        """Add `seconds`, up to a limit, to the time that a rival engine may step in a speed test.

        `seconds` is in proportion to the last burst of stepping by the world's own engine. Without
        the limit, one delayed burst could give the rival the rest of the run.
        """
        most = max(_MOST_CREDIT_GROWTH * self.rival.seconds, self.minimum_trial)
        self.credit += min(seconds, most)

    def share(self, request: Request, cost: float) -> float:
        """Return the seconds that a rival engine may step per second of the world's stepping.

        The rival and the world's own engine take turns, so that their speeds can be compared. The
        result is 0 once the rival has proved too slow to be worth more time.
        """
        lead, rival = self.selector.lead, self.rival
        if rival.universe.generation > request.goal:
            return 0
        if self._is_clearly_faster:
            return _FASTER_SHARE
        if rival.seconds < self.minimum_trial:
            return _MINIMUM_TRIAL_SHARE
        # Only HashLife gets faster as it goes.
        speed_ratio = rival.rate / max(lead.rate, _TINY_RATE) if rival.universe.jumps else 0
        overhead = cost - lead.seconds_to(rival.expected_generation)
        extended_seconds = extended_trial(lead, request, lead.foreseen_seconds(request.goal))
        may_extend = request.blocking and rival.seconds < _LONGEST_EXTENDED_TRIAL
        if may_extend and overhead < _allowed_overhead(speed_ratio, extended_seconds):
            return max(_LEAST_EXTENDED_SHARE, _EXTENDED_SHARE_PER_RATIO * speed_ratio)
        is_affordable = overhead < _MOST_OVERHEAD_PER_SECOND * whole_run_seconds(lead, request)
        if speed_ratio > _LEAST_RATIO and is_affordable:
            return _share_after_trial(speed_ratio, rival.seconds)
        return 0

    def verdict(self, request: Request, cost: float) -> Verdict:
        """Judge whether a second engine, on trial for speed, should replace a world's current one.

        Return `WON` if so, `LOST` if it should be dropped, or `UNDECIDED` to go on timing it.
        """
        lead, rival = self.selector.lead, self.rival
        has_arrived = rival.universe.generation == request.goal
        if not is_timed(lead):
            return Verdict.WON if has_arrived else Verdict.UNDECIDED
        seconds_left = lead.seconds_to(request.goal)
        is_first = has_arrived and seconds_left > shortest_trial(request)
        # HashLife ends on its shortest jumps, so by then its latest rate says little.
        if is_first and (lead.universe.jumps or max(rival.rate, rival.mean_rate) > lead.rate):
            return Verdict.WON
        has_caught_up = rival.universe.generation >= lead.universe.generation
        whole_trial = max(self.minimum_trial, extended_trial(lead, request, seconds_left))
        is_proven = has_arrived or rival.seconds >= whole_trial
        if has_caught_up and is_proven and self._is_clearly_faster:
            return Verdict.WON
        return Verdict.LOST if is_first or not self.share(request, cost) else Verdict.UNDECIDED

    def saving_from_loser(self, request: Request) -> float:
        """Return the seconds that a world saves by taking the cells of an engine rejected as slow.

        That engine stepped a copy of the world's cells in a speed test. Though slower, it can be
        many generations ahead, because it had more of the time. The result is 0 if its cells should
        not be taken.
        """
        lead, generation = self.selector.lead, self.rival.universe.generation
        # The rival may have been running towards a further goal, which has since been given up.
        if lead.universe.jumps or generation > request.goal:
            return 0
        saving = lead.seconds_to(generation)
        least = max(
            _LEAST_SAVING_IN_COPIES * self.copy_seconds, _LEAST_SAVING_PER_SECOND * lead.seconds
        )
        return saving if saving > least else 0

    @property
    def _is_clearly_faster(self) -> bool:
        return self.rival.rate > _CLEARLY_FASTER * self.selector.lead.rate
