"""Chooses for each generation of a model between compiled code and numpy, by which was faster.

Both give the same results, so the choice can depend on measured times without changing a run.
"""

from collections import deque

# The first step after a switch is slowed by allocating memory, so the faster of two steps counts.
_SAMPLES = 2
# The first trial of the slower way waits until the run has taken this many times the seconds that
# the trial would waste.
_FIRST_DELAY = 64
# Timing a step takes microseconds, so short steps in numpy are timed once in this many seconds.
_TIMING_INTERVAL = 0.001


class SpeedChoice:
    """Chooses compiled code (True) or numpy (False) for a model, by their recent times.

    The slower of the two is timed again now and then, since a generation's work may change. Such a
    *trial* waits until it would waste only a small share of the run, and each waits longer than the
    one before it.

    A step function is *uneven* if its amount of work depends on the state, as a `while` loop's
    does. Times from different generations cannot then be compared, so a trial computes each
    generation both ways.
    """

    def __init__(self) -> None:
        self._seconds = {way: deque[float](maxlen=_SAMPLES) for way in (True, False)}
        self._since_trial, self._delay = 0.0, _FIRST_DELAY
        self._plan_count, self._is_uneven = 0, False
        self.is_always_compiled = False

    @property
    def must_time_both(self) -> bool:
        """Whether to compute a generation twice, compiled and in numpy, to compare the speeds."""
        is_in_trial = len(self._seconds[True]) < _SAMPLES and not self.is_always_compiled
        return self._is_uneven and is_in_trial

    def note_plan_count(self, count: int) -> None:
        """Note how many times a model's step function had to run compiled code in one generation.

        If the count changes, as with a `while` loop, then generations differ in their amount of
        work. From then on, compiled code and numpy must be timed on the same generation to see
        which is faster.
        """
        if not self._is_uneven and self._plan_count not in (0, count):
            self._is_uneven = True
            self._seconds[True].clear()
        self._plan_count = count

    def choose(self) -> bool:
        """Return whether a model's next generation should run in compiled code, and not numpy."""
        if self.is_always_compiled:
            return True
        for way, seconds in self._seconds.items():
            if len(seconds) < _SAMPLES:
                return way
        compiled, plain = min(self._seconds[True]), min(self._seconds[False])
        faster = compiled <= plain
        least, most = (compiled, plain) if faster else (plain, compiled)
        waste = most if self._is_uneven else most - least + least / 8
        if self._since_trial < self._delay * _SAMPLES * waste:
            return faster
        self._since_trial, self._delay = 0.0, 2 * self._delay
        way = self._is_uneven or not faster
        self._seconds[way].clear()
        return way

    def grant_untimed_steps(self) -> int:
        """Return how many of a model's next generations may run in numpy without being timed.

        The caller need not call `choose` or `record` for them.
        """
        if any(len(seconds) < _SAMPLES for seconds in self._seconds.values()):
            return 0
        plain = min(self._seconds[False])
        count = int(_TIMING_INTERVAL / plain) if plain < min(self._seconds[True]) else 0
        self._since_trial += count * plain
        return count

    def postpone_trial(self, seconds: float) -> None:
        """Put off the next of the occasional tests of whether compiled code or numpy is faster.

        `seconds` has just been spent on running compiled code only to check its results. The test
        waits longer by a large multiple of that time, so that little of a model's run is wasted.
        """
        self._since_trial -= self._delay * seconds

    def record(self, is_compiled: bool, seconds: float, samples: int = 1) -> None:
        """Record the time that one generation took, in compiled code or in numpy.

        It counts as `samples` of the `_SAMPLES` measurements that are needed to compare the two.
        """
        if not self._is_uneven or self.must_time_both:
            self._seconds[is_compiled].extend([seconds] * samples)
        self._since_trial += seconds
