"""Uses a pattern's populations to choose which proof to try, and to classify its growth.

A population that repeats suggests ash, which `settling.py` can prove. One that gains the same
amount in every period suggests a gun or a puffer, which `growth.py` can prove. Populations alone
prove nothing: a soup's population can be steady while a glider is on its way to a collision.

A pattern that grows has no apgcode made from its cells. It gets the code that apgsearch, the
standard soup search program, makes from its populations: `yl…` for linear growth, `zz_…` for
irregular growth, and otherwise `PATHOLOGICAL`.

Throughout, `counts` is the population of each of a run of consecutive generations.
"""

import hashlib

import numpy as np

from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.growth import Emitter, prove_emitter
from lifescope.engine.analysis.settling import PatternRun, prove_ash
from lifescope.engine.grid.algebra import same
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import SIDE
from lifescope.engine.grid.geometry import Rect

_SHORT_SPAN, _USUAL_SPAN, _LONGEST_SPAN = 4, 32, 4096
_SPAN_WORK = 200_000  # The limit of blocks × generations in a span.
# `may_be_ash` samples about this many blocks, called patches, and watches them for this long.
_PATCHES, _PATCH_PERIOD = 8, 120
_FEW_CELLS = 1000

UNSETTLED = "PATHOLOGICAL"
"""The code that apgsearch gives to a pattern that neither settles nor clearly grows."""

_SHORTEST_TAIL = 96
_LONG_RUN, _MANY_CELLS = 20_000, 5_000

# apgsearch 5.2's classes of growth. The running total of populations is fitted to a power of the
# generation, and each class has an upper limit for the exponent. apgsearch fits it over 1,024,000
# generations, and the census over its own shorter run.
_IRREGULAR = (1.15, UNSETTLED), (1.65, "zz_REPLICATOR"), (2.1, "zz_LINEAR"), (2.9, "zz_EXPLOSIVE")


def prove_outcome(run: PatternRun, generation: int, counts: Integers) -> Ash | Emitter | None:
    """Try to prove that a pattern is ash, a gun or a puffer in `generation`.

    `counts` holds the populations of consecutive generations, ending with `generation`. Return a
    description of the ash, gun or puffer, or None if no proof is found.
    """
    lag = steady_lag(counts)
    if lag is None:
        return None
    if counts[-1] != counts[-1 - lag]:
        can_grow = run.unfolding.topology.is_open and counts[-1] > counts[-1 - lag]
        return prove_emitter(run, generation, lag) if can_grow else None
    return prove_settled(run, generation, lag)


def prove_settled(run: PatternRun, generation: int, lag: int = _PATCH_PERIOD) -> Ash | None:
    """Try to prove that the pattern is ash in `generation`, by simulating its next generations.

    `lag` is the population's period. The proof is tried with a short simulation first, then with
    longer ones. A short one costs less, and is less likely to fail needlessly: in a long one, the
    path of a departing ship may come close to an object that the ship never meets.
    """
    blocks = max(1, run.replay.at(generation).block_count)
    # An object's period may not show in the population, so older runs try longer spans. A run of
    # the default length reaches `_LONGEST_SPAN`.
    longest = max(2 * lag, (generation - run.replay.start) // 24)
    longest = min(longest, _LONGEST_SPAN, _SPAN_WORK // blocks)
    spans = [_SHORT_SPAN] if _SHORT_SPAN % lag == 0 else []
    spans += [_USUAL_SPAN, longest] if longest > _USUAL_SPAN else [_USUAL_SPAN]
    return next(filter(None, (prove_ash(run, generation, span) for span in spans)), None)


def may_be_ash(run: PatternRun, generation: int) -> bool:
    """Guess cheaply whether the pattern has settled, and so whether a proof is worth trying.

    The guess is True if there are few live cells, or if at least half of some sampled 64×64 blocks
    of cells soon return to the same contents.
    """
    cells = run.replay.at(generation)
    if cells.population <= _FEW_CELLS:
        return True
    corners = SIDE * cells.keys[:: max(1, cells.block_count // _PATCHES)]
    rects = [Rect(x + cells.x, y + cells.y, SIDE, SIDE) for x, y in corners.tolist()]
    patches = [cells.cropped(rect) for rect in rects]
    # A block with next to nothing in it may be a ship on its way, or recur by chance.
    waiting = [pair for pair in zip(rects, patches, strict=True) if pair[1].population > 20]
    allowed = len(waiting) // 2
    for time in range(1, _PATCH_PERIOD + 1):
        if len(waiting) <= allowed:
            return True
        later = run.replay.at(generation + time)
        waiting = [(rect, old) for rect, old in waiting if not same(later.cropped(rect), old)]
    return False


def growth_code(emitter: Emitter, counts: Integers) -> str | None:
    """Return the code, starting `yl`, that apgsearch gives to a gun or puffer's linear growth.

    `emitter` describes the gun or puffer in one generation, and `counts` holds the populations of
    consecutive generations up to that one. The population of any unrelated objects
    (`emitter.debris`) is first subtracted from each count.
    """
    debris = [emitter.debris.population(time) for time in range(1 - len(counts), 1)]
    return linear_code(counts - debris)


def steady_tail(counts: Integers) -> Integers:
    """Return a suffix of the population series `counts` whose differences are periodic.

    The series is halved in length until one is found, so a longer such suffix may exist. Return all
    of `counts` if none is found.
    """
    tail = counts
    while steady_lag(tail) is None:
        if len(tail) <= _SHORTEST_TAIL:
            return counts
        tail = tail[-max(_SHORTEST_TAIL, len(tail) // 2) :]
    return tail


def steady_lag(counts: Integers) -> int | None:
    """Return the least n for which `counts[t + n] - counts[t]` has period n as t varies.

    `counts` holds the populations of consecutive generations. The result is at most a third of its
    length, or None if there is no such n.
    """
    lags = np.arange(1, len(counts) // 3 + 1)
    for start in range(0, len(lags), max(1, len(lags) // 8)):
        lags = lags[counts[start] + counts[start + 2 * lags] == 2 * counts[start + lags]]
    for lag in lags.tolist():
        gains = counts[lag:] - counts[:-lag]
        if np.array_equal(gains[lag:], gains[:-lag]):
            return int(lag)
    return None


def linear_code(counts: Integers) -> str | None:
    """Return apgsearch's `yl` code for populations that grow linearly, and None for any others."""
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
    """Return apgsearch's code, such as "zz_LINEAR", for how fast an unsettled pattern grew.

    `counts` is the population of every generation of its run.
    """
    # Over a short run, any methuselah looks as if it would grow for ever.
    if len(counts) < _LONG_RUN and counts[-1] < _MANY_CELLS + 10 * counts[0]:
        return UNSETTLED
    later = np.arange(len(counts) // 8, len(counts))
    totals = np.cumsum(counts, dtype=float)[later]
    exponent = np.polyfit(np.log(later + 1), np.log(totals + 1), 1)[0]
    return next((code for most, code in _IRREGULAR if exponent < most), "zz_QUADRATIC")
