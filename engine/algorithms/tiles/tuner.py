"""Chooses how many threads step a pattern's 64×64 tiles, by measuring the speed with each number.

Threads have equal shares and wait for each other after every generation, so the slowest sets the
pace. One thread more can therefore halve the speed, if it lands on a slow core or a busy one:

    threads     1    2    3    4    5    6    7    8
    speed-up   1.0  2.0  3.0  3.9  4.9  5.8  2.3  2.6      on six fast cores and two slow ones

Unequal shares would be unreliable, since the system may move a thread to another core at any time.
The tuner instead uses the number of threads that was fastest when last measured. Now and then it
steps briefly with another number, as a *trial*. A trial that loses time delays the next one.

The threads that step a grid stored as one array do not wait in each generation, so
`dense/shares.py` can balance their work.
"""

import math
from dataclasses import dataclass, replace

_MIN_THREAD_TILES = 40  # A thread must step this many tiles a generation to be worth waiting for.
_MIN_CALL_TILES = 20_000  # A call must step this many tiles to be worth waking the threads.
_MOST_THREADS = 16  # Each thread reads every other's outbox, in every generation.
_DECAY_SECONDS = 0.02  # The seconds in which the weight of a measurement falls by a factor of e.
_TRIAL_SHARE = 0.01  # The share of the time that trials may lose in the long run.
# The limit on the seconds between trials starts low, because one slow call may be an accident. It
# doubles with each trial that loses.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 2.0
# A number of threads that is lower than the fastest is tried at most once in this many seconds.
_FEWER_THREADS_PAUSE = 0.5


@dataclass(frozen=True)
class _Measurement:
    """The recent speed of some number of threads: the 64×64 tiles stepped, and the time taken."""

    tiles: float = 0.0
    seconds: float = 0.0
    made_at: float = -math.inf

    @property
    def speed(self) -> float:
        return self.tiles / self.seconds if self.seconds else 0.0

    def updated(self, tiles: int, seconds: float, now: float) -> "_Measurement":
        """Return this speed measurement with a new sample added, and less weight on older ones.

        The sample is that `tiles` 64×64 tiles of cells were stepped in `seconds`.
        """
        weight = math.exp((self.made_at - now) / _DECAY_SECONDS)
        return _Measurement(weight * self.tiles + tiles, weight * self.seconds + seconds, now)


_UNMEASURED = _Measurement()


class ThreadTuner:
    """Chooses how many threads step a grid's 64×64 tiles of cells, from their measured speed."""

    def __init__(self, cores: int) -> None:
        self._measured = dict.fromkeys(range(1, min(cores, _MOST_THREADS) + 1), _UNMEASURED)
        self._generation_tiles = 0.0  # The tiles stepped in each recent generation.
        self._pause_limit = _FIRST_PAUSE
        # These times count only the seconds spent stepping.
        self._now = self._next_trial = self._last_change = 0.0

    def thread_count(self, generations: int) -> int:
        """Return how many threads should step the next `generations` generations."""
        if generations * self._generation_tiles < _MIN_CALL_TILES:
            return 1
        most = self._most_threads()
        for threads in (1, most):
            if self._measured[threads] is _UNMEASURED:
                return threads
        fastest = self._fastest(most)
        return fastest if self._now < self._next_trial else self._next_to_try(fastest, most)

    def report(self, threads: int, generations: int, tiles: int, seconds: float) -> None:
        """Record that `threads` threads took `seconds` to step `generations` generations.

        `tiles` is how many 64×64 tiles of cells they stepped, summed over those generations.
        """
        most = self._most_threads()
        self._now += seconds
        self._generation_tiles = tiles / max(1, generations)
        if threads == 1 and tiles < _MIN_CALL_TILES // 2:
            return  # So short a call measures little but its own overhead.
        fastest = self._fastest(most)
        self._measured[threads] = self._measured[threads].updated(tiles, seconds, self._now)
        if self._fastest(most) != fastest:
            if threads == fastest and self._now - seconds > self._last_change + 2 * _DECAY_SECONDS:
                # A number that had long been the fastest has slowed, perhaps only for a moment.
                # Marking its measurement as the oldest gives it the next trial.
                self._measured[threads] = replace(self._measured[threads], made_at=-math.inf)
                self._pause_limit = _FIRST_PAUSE
                self._next_trial = self._now + _FIRST_PAUSE
            self._last_change = self._now
        elif threads != fastest and (speed := self._measured[fastest].speed):
            lost = seconds - tiles / speed
            self._next_trial = self._now + min(self._pause_limit, lost / _TRIAL_SHARE)
            self._pause_limit = min(_LONGEST_PAUSE, 2 * self._pause_limit)

    def _most_threads(self) -> int:
        """Return the most threads worth using, given the cores and the number of cells to step."""
        return max(1, min(len(self._measured), int(self._generation_tiles) // _MIN_THREAD_TILES))

    def _fastest(self, most: int) -> int:
        """Return how many threads, up to `most`, stepped the grid fastest when last measured."""
        return max(range(1, most + 1), key=lambda threads: self._measured[threads].speed)

    def _next_to_try(self, fastest: int, most: int) -> int:
        """Return the number of threads, from 1 to `most`, whose stepping speed to measure next.

        `fastest` is the number of threads that has done best so far. Choose the number that was
        measured longest ago, or `fastest` if these two rules skip them all:

        - Skip a number above 1 that could not win even at the best speed per thread yet seen.
        - Skip a number no greater than `fastest` if it was measured lately.
        """
        measured = self._measured
        # One thread alone usually gives this best speed.
        thread_speed = max(one.speed / threads for threads, one in measured.items())
        candidates = [
            threads
            for threads in range(most, 0, -1)
            if (threads > fastest or measured[threads].made_at < self._now - _FEWER_THREADS_PAUSE)
            and (threads == 1 or threads * thread_speed > measured[fastest].speed)
        ]
        # The oldest measurement comes first. Among numbers never tried, multiples of larger powers
        # of two come first, so that a few trials cover the whole range.
        candidates.sort(key=lambda n: (measured[n].made_at, -measured[n].speed, -(n & -n)))
        return candidates[0] if candidates else fastest
