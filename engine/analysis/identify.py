"""Finds what a pattern settles into, by stepping it until a generation repeats.

Only some generations are sampled (see `recurrence.py`). Two samples that match are both in the
cycle, a whole number of periods apart, and the rest follows from comparing cells:

    generation   0   1   2   3   4   5   6   7   8   9   10
    cells        a   b   c   d   e   c   d   e   c   d   e
    sampled      ●               ●                       ●

Here 4 matches 10. The period is the least divisor of 6 after which generation 4 recurs, which is 3.
Bisection then finds the first generation that recurs after 3 more, which is 2.

A pattern whose parts move apart never repeats, but it may be ash with escaping ships, a gun or a
puffer. From time to time, and once more at the end, `prove_outcome` tries to prove that the pattern
is one of these three.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis import has_census, points
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.census import live_pattern
from lifescope.engine.analysis.identity import Identity, speed_of
from lifescope.engine.analysis.measures import apgcode_of_pattern, with_measures
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.populations import growth_code, prove_outcome, steady_tail
from lifescope.engine.analysis.recurrence import (
    GenerationMatcher,
    depends_on_parity,
    generations_to_sample,
)
from lifescope.engine.analysis.replay import Replay, Stopped, first_generation_where
from lifescope.engine.analysis.settling import PatternRun, lifespan
from lifescope.engine.analysis.shapes import displacement, is_half_lap
from lifescope.engine.analysis.unfolding import Unfolding
from lifescope.engine.grid import algebra
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import LimitError, OptionError, RuleError
from lifescope.engine.system.memory import Budget

_MOST_FALSE_MOVES = 64
_BLOCKS_PER_GENERATION = 400  # Larger patterns get the same work, and so fewer generations.
# The census's proofs are tried after 1,024 generations, then 4,096, and so on.
_FIRST_MILESTONE, _MILESTONE_GROWTH = 1024, 4
_EXTRA_GENERATIONS = 96

# The number of populations that guide the census's proofs. A pattern of few blocks gets more.
_SHORTEST_WINDOW, _LONGEST_WINDOW = 96, 1 << 16
_WINDOW_BLOCKS_PER_GENERATION = 40


def identify(
    pattern: PatternData,
    budget: Budget,
    limit: int,
    stop: Stop = lambda: False,
    selection: Rect | None = None,
) -> Identity:
    """Identify a pattern, finding any cycle that is complete within `limit` more generations.

    With a `selection`, only those cells are studied, on an otherwise empty infinite grid. The extra
    states that rules like LifeHistory use as annotations are ignored, unless the pattern also has
    states that may affect the live cells. The result's `kind` is "unknown" if the limit is reached,
    memory runs short, or `stop` returns True.
    """
    if selection:
        pattern = _selection_on_plane(pattern, selection, budget)
    with suppress(RuleError):
        pattern = live_pattern(pattern, budget, stop, limit)
    if selection and pattern.cells.bounds is None:
        raise OptionError("the selection has no live cells; select some, or deselect")
    return identify_all_states(pattern, budget, limit, stop)


def identify_all_states(
    pattern: PatternData,
    budget: Budget,
    limit: int,
    stop: Stop = lambda: False,
    make_matcher: Callable[[Replay], GenerationMatcher] = GenerationMatcher,
) -> Identity:
    """Find a pattern's kind and period, requiring all its states to repeat, not only live cells.

    That includes the extra states with which a rule like LifeHistory annotates a pattern, so an
    animation of one period loops exactly.
    """
    work = limit * _BLOCKS_PER_GENERATION
    sampled = [pattern.generation]
    if pattern.cells.block_count <= work // 8:
        with suppress(LimitError, Stopped):
            factory = UniverseFactory(pattern.rule, pattern.topology, budget)
            replay = Replay(factory, pattern.cells.blocks(budget), pattern.generation, stop)
            if found := _find_identity(replay, make_matcher(replay), limit, work, sampled):
                return found
    return Identity("unknown", looked_to=min(sampled[-1], pattern.generation + limit))


def _selection_on_plane(pattern: PatternData, selection: Rect, budget: Budget) -> PatternData:
    """Return the selected cells as a pattern of their own, on an infinite grid."""
    cells = algebra.cropped(pattern.cells, selection)
    if pattern.topology.offset_rows is not None and cells.bounds:
        # The plane has only sheared hexagons.
        listed = Unfolding(pattern.topology, None).points(cells.plain_blocks(budget))
        cells = Blocks.from_states(points.to_states(listed))
    return replace(pattern, cells=cells, topology=pattern.rule.grid_for(PLANE))


def _find_identity(
    replay: Replay, matcher: GenerationMatcher, limit: int, work: int, sampled: list[int]
) -> Identity | None:
    """Examine a pattern at intervals to find its `Identity`, for up to `limit` generations.

    Return None on failure. Each generation that is examined without result is appended to
    `sampled`, so that the caller knows how far the search got, even after an exception.
    """
    factory = replay.factory
    rule = factory.rule
    can_die = not ((rule.has_b0 and factory.topology.rect) or rule.fills_empty_space)
    last = replay.start + limit
    milestone = _FIRST_MILESTONE
    for generation in generations_to_sample(replay, limit, work):
        if can_die and not replay.at(generation).block_count:
            death = _first_empty_generation(replay, generation)
            return Identity("dies", settles_at=death) if death <= last else None
        earlier = matcher.earlier_match(generation)
        if earlier is not None and (period := _least_period(matcher, earlier, generation)):
            settles_at = _cycle_start(matcher, replay.start, earlier, period)
            if settles_at + period > last:
                return None
            return _describe(replay, matcher, settles_at, period)
        if generation - replay.start >= milestone:
            milestone *= _MILESTONE_GROWTH
            if found := _identify_spreading(replay, generation, limit):
                return found
        sampled.append(generation)
    # Ash that has only just settled needs a little longer to show it.
    return _identify_spreading(replay, sampled[-1] + min(_EXTRA_GENERATIONS, limit), limit)


def _first_empty_generation(replay: Replay, dead: int) -> int:
    return first_generation_where(
        replay.start, dead, lambda generation: not replay.at(generation).block_count
    )


def _least_period(matcher: GenerationMatcher, earlier: int, later: int) -> int | None:
    """Return the pattern's least period, given two generations whose hashes are equal.

    Return None if the hashes were equal only by chance.
    """
    apart = later - earlier
    small = [number for number in range(1, math.isqrt(apart) + 1) if apart % number == 0]
    divisors = sorted({*small, *(apart // number for number in small)})
    return next((one for one in divisors if matcher.are_equivalent(earlier, earlier + one)), None)


def _cycle_start(matcher: GenerationMatcher, start: int, settled: int, period: int) -> int:
    """Return the generation in which the pattern begins to repeat with the given period.

    `settled` is a generation by which it is known to have begun.
    """
    return first_generation_where(
        start, settled, lambda one: matcher.are_equivalent(one, one + period)
    )


def _describe(
    replay: Replay, matcher: GenerationMatcher, settles_at: int, period: int
) -> Identity | None:
    """Return the `Identity` of a pattern that has period `period` from generation `settles_at`.

    On a torus an oscillator can seem to move (see `_is_false_move`). The oscillator's real period
    is then the least multiple of `period` that brings the cells back to the same place. Return None
    if no such multiple is found.
    """
    topology = replay.factory.topology
    again = settles_at + period
    move = (0, 0)
    if not matcher.are_identical(settles_at, again):
        move = displacement(matcher.shape(settles_at), matcher.shape(again), topology)
    if _is_false_move(replay, move, again, period):
        # It is an oscillator, whose period ends when the cells are back in the same place.
        multiples = range(2 * period, _MOST_FALSE_MOVES * period, period)
        home = (one for one in multiples if matcher.are_identical(settles_at, settles_at + one))
        whole = next(home, None)
        return _describe(replay, matcher, settles_at, whole) if whole else None
    if topology.rect and depends_on_parity(replay.factory):
        period = _true_period(matcher, settles_at, period)
    kind = "spaceship" if any(move) else "oscillator" if period > 1 else "still life"
    code = apgcode_of_pattern(replay, again, period, moves=any(move))
    return with_measures(Identity(kind, period, move, code, settles_at), replay)


def _is_false_move(replay: Replay, move: tuple[int, int], again: int, period: int) -> bool:
    """Return whether a pattern on a torus only appears to have moved.

    A pattern that spreads both ways round a torus can meet itself, and make the same cells in
    another place. The signs are a move faster than light, or a move halfway round the torus that
    the pattern would not make on an infinite grid.
    """
    rule, topology = replay.factory.rule, replay.factory.topology
    if max(map(abs, move)) > rule.reach * period:
        return True
    is_suspect = is_half_lap(move, topology) and rule.states == 2
    return is_suspect and not apgcode_of_pattern(replay, again, period, moves=True)


def _true_period(matcher: GenerationMatcher, settles_at: int, period: int) -> int:
    """Return `period // 2` if the cells repeat after that many generations, or else `period`.

    Under some B0 rules the space beyond a board's edges flips in every generation. The period that
    was found is then even, although the cells themselves may have an odd one.
    """
    half = period // 2
    first_half = range(settles_at, settles_at + half)
    return half if all(matcher.have_same_shape(one, one + half) for one in first_half) else period


def _identify_spreading(replay: Replay, generation: int, limit: int) -> Identity | None:
    """Return an `Identity` if the pattern is a gun, a puffer, or ash with escaping spaceships.

    The pattern is examined in `generation`. Ash counts only if it settled within `limit`
    generations of the start.
    """
    factory = replay.factory
    blocks = replay.at(generation).block_count
    window = max(_SHORTEST_WINDOW, limit * _WINDOW_BLOCKS_PER_GENERATION // max(1, blocks))
    window = min(window, _LONGEST_WINDOW, (generation - replay.start) // 2)
    can_count = factory.rule.states == 2 and has_census(factory.rule)
    if factory.topology.rect or not can_count or not window:
        return None
    # Cells that are too many or too far apart for the proofs may still repeat, so go on looking.
    with suppress(LimitError):
        counts = steady_tail(replay.populations(generation - window, generation))
        return _prove_spreading(PatternRun(replay), generation, counts, replay.start + limit)
    return None


def _prove_spreading(
    run: PatternRun, generation: int, counts: Integers, last: int
) -> Identity | None:
    """Try to prove that a pattern is a gun, a puffer or ash with escaping ships, and describe it.

    The proof examines the pattern in `generation`. Return None if it fails, or if the pattern is
    ash that settled later than generation `last`.
    """
    outcome = prove_outcome(run, generation, counts)
    if outcome is None:
        return None
    if isinstance(outcome, Ash):
        # Objects that stay together are one oscillator or spaceship, whose period has yet to show.
        if not _drifts_apart(outcome, run):
            return None
        settles_at = lifespan(run, outcome, generation)
        if settles_at > last:
            return None
        objects = dict(outcome.count())
        return Identity("ash", settles_at=settles_at, objects=objects, object_names=outcome.names())
    code = growth_code(outcome, counts)
    return Identity(
        "puffer" if any(outcome.displacement) else "gun",
        outcome.period,
        outcome.displacement,
        code,
        name=code and name_in(run.rule_table, code),
        speed=speed_of(outcome.displacement, outcome.period, run.rule_table.is_hexagonal),
        objects=dict(outcome.output.count()),
        object_names=outcome.output.names(),
    )


def _drifts_apart(ash: Ash, run: PatternRun) -> bool:
    """Return whether the ash's objects move apart for ever, along an unbounded axis of the grid."""
    grid = run.unfolding.topology
    endless = [axis for axis, side in enumerate((grid.width, grid.height)) if not side]
    return any(len({cycle.velocity[axis] for cycle in ash.places}) > 1 for axis in endless)
