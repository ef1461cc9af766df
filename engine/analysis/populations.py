"""What populations suggest. They say where to look, and name growth, but they prove nothing."""

import hashlib

import numpy as np

from lifescope.engine.grid.bits import Integers

UNSETTLED = "PATHOLOGICAL"

_SHORTEST_TAIL = 96
_LONG_RUN, _MANY_CELLS = 20_000, 5_000

# apgsearch 5.2's classes, each with the exponent that the running total of populations stays below.
# apgsearch fits the exponent over 1,024,000 generations, and the census over its own shorter run.
_IRREGULAR = (1.15, UNSETTLED), (1.65, "zz_REPLICATOR"), (2.1, "zz_LINEAR"), (2.9, "zz_EXPLOSIVE")


def steady_tail(counts: Integers) -> Integers:
    """The last of them, as many as have a `steady_lag`, give or take. All if none have."""
    tail = counts
    while steady_lag(tail) is None:
        if len(tail) <= _SHORTEST_TAIL:
            return counts
        tail = tail[-max(_SHORTEST_TAIL, len(tail) // 2) :]
    return tail


def steady_lag(counts: Integers) -> int | None:
    """The least lag over which the gains repeat with that same period, for a third of the time."""
    lags = np.arange(1, len(counts) // 3 + 1)
    for start in range(0, len(lags), max(1, len(lags) // 8)):
        lags = lags[counts[start] + counts[start + 2 * lags] == 2 * counts[start + lags]]
    for lag in lags.tolist():
        gains = counts[lag:] - counts[:-lag]
        if np.array_equal(gains[lag:], gains[:-lag]):
            return int(lag)
    return None


def linear_code(counts: Integers) -> str | None:
    """apgsearch's `yl` code, if they grow steadily."""
    lag = steady_lag(counts)
    if lag is None:
        return None
    gains = counts[lag:] - counts[:-lag]
    period = next(one for one in range(1, lag + 1) if np.array_equal(gains[one:], gains[:-one]))
    steps = (counts[period : period + lag] - counts[:lag]).tolist()
    if sum(steps) <= 0:
        return None
    moments = f"{sum(step**2 for step in steps)}#{sum(step**3 for step in steps)}"
    digest = hashlib.md5(moments.encode(), usedforsecurity=False).hexdigest()
    return f"yl{lag}_{period}_{sum(steps)}_{digest}"


def irregular_code(counts: Integers) -> str:
    """For the populations of every generation of a run that never settled."""
    # Over a short run, any methuselah looks as if it would grow for ever.
    if len(counts) < _LONG_RUN and counts[-1] < _MANY_CELLS + 10 * counts[0]:
        return UNSETTLED
    later = np.arange(len(counts) // 8, len(counts))
    totals = np.cumsum(counts, dtype=float)[later]
    exponent = np.polyfit(np.log(later + 1), np.log(totals + 1), 1)[0]
    return next((code for most, code in _IRREGULAR if exponent < most), "zz_QUADRATIC")
