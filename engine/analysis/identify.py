"""Finds what a pattern settles into, by stepping it until a generation comes round again.

Only some generations are looked at. Two that match are both in the cycle, a whole number of periods
apart, and the rest follows from comparing cells:

    generation   0   1   2   3   4   5   6   7   8   9   10
    cells        a   b   c   d   e   c   d   e   c   d   e
    looked at    ●               ●                       ●

Here 4 matches 10. The period is the least divisor of 6 after which 4 comes round, which is 3.
Bisection then finds the first generation that comes round after 3, which is 2.

Cells that never come round may still be ash, a gun or a puffer, which `spreading.py` tells.
"""

import math
from contextlib import suppress
from dataclasses import replace

from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis import points
from lifescope.engine.analysis.codes import code_of
from lifescope.engine.analysis.ground import Ground
from lifescope.engine.analysis.history import History, Stopped, first_generation
from lifescope.engine.analysis.identity import Identity
from lifescope.engine.analysis.likeness import Likeness, depends_on_parity
from lifescope.engine.analysis.live import live_pattern
from lifescope.engine.analysis.measures import measured
from lifescope.engine.analysis.schedule import generations_to_look_at
from lifescope.engine.analysis.shapes import displacement, is_half_lap
from lifescope.engine.analysis.spreading import spreading
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import LimitError, OptionError, RuleError
from lifescope.engine.system.memory import Budget

MAX_GENERATIONS = 10_000
_MOST_HOPS = 64
_BLOCKS_PER_GENERATION = 400  # Large patterns get as much work, and so fewer generations.
# When it asks whether the cells spread for ever, besides at the end.
_FIRST_MILESTONE, _MILESTONE_GROWTH = 1024, 4
_AFTERMATH = 96


def identify(
    pattern: PatternData,
    budget: Budget,
    limit: int,
    stop: Stop = lambda: False,
    selection: Rect | None = None,
) -> Identity:
    """Finds any cycle that closes within `limit` generations of the pattern's own.

    With a `selection` it is of those cells alone, on the plane. Trails and marks are ignored,
    unless there are also states that may affect the live cells.
    """
    if selection:
        pattern = _alone(pattern, selection, budget)
    with suppress(RuleError):
        pattern = live_pattern(pattern, budget, stop, limit)
    if selection and pattern.cells.bounds is None:
        raise OptionError("the selection has no live cells; select some, or deselect")
    return identify_all_states(pattern, budget, limit, stop)


def identify_all_states(
    pattern: PatternData, budget: Budget, limit: int, stop: Stop = lambda: False
) -> Identity:
    """Find a cycle in which every state repeats, trails and marks included, as a film needs."""
    work = limit * _BLOCKS_PER_GENERATION
    looked = [pattern.generation]
    if pattern.cells.block_count <= work // 8:
        with suppress(LimitError, Stopped):
            factory = UniverseFactory(pattern.rule, pattern.topology, budget)
            history = History(factory, pattern.cells.blocks(budget), pattern.generation, stop)
            if found := _search(history, limit, work, looked):
                return found
    return Identity("unknown", looked_to=min(looked[-1], pattern.generation + limit))


def _alone(pattern: PatternData, selection: Rect, budget: Budget) -> PatternData:
    cells = algebra.cropped(pattern.cells, selection)
    if pattern.topology.offset_rows is not None and cells.bounds:
        # The plane has only sheared hexagons.
        listed = Ground(pattern.topology, None).points(cells.plain_blocks(budget))
        cells = Blocks.from_states(points.to_states(listed))
    return replace(pattern, cells=cells, topology=pattern.rule.grid_for(PLANE))


def _search(history: History, limit: int, work: int, looked: list[int]) -> Identity | None:
    """Adds to `looked` each generation that tells it nothing."""
    factory = history.factory
    rule = factory.rule
    can_die = not ((rule.has_b0 and factory.topology.rect) or rule.fills_empty_space)
    last = history.start + limit
    likeness = Likeness(history)
    milestone = _FIRST_MILESTONE
    for generation in generations_to_look_at(history, limit, work):
        if can_die and not history.at(generation).block_count:
            death = _death(history, generation)
            return Identity("dies", settles_at=death) if death <= last else None
        earlier = likeness.earlier_match(generation)
        if earlier is not None and (period := _period(likeness, earlier, generation)):
            settles_at = _settling(likeness, history.start, earlier, period)
            if settles_at + period > last:
                return None
            return _describe(history, likeness, settles_at, period)
        if generation - history.start >= milestone:
            milestone *= _MILESTONE_GROWTH
            if found := spreading(history, generation, limit):
                return found
        looked.append(generation)
    # Ash that has only just settled needs a little longer to show it.
    return spreading(history, looked[-1] + min(_AFTERMATH, limit), limit)


def _death(history: History, dead: int) -> int:
    return first_generation(
        history.start, dead, lambda generation: not history.at(generation).block_count
    )


def _period(likeness: Likeness, earlier: int, later: int) -> int | None:
    """None if only their hashes were the same."""
    apart = later - earlier
    small = [number for number in range(1, math.isqrt(apart) + 1) if apart % number == 0]
    divisors = sorted({*small, *(apart // number for number in small)})
    return next((one for one in divisors if likeness.are_alike(earlier, earlier + one)), None)


def _settling(likeness: Likeness, start: int, settled: int, period: int) -> int:
    return first_generation(start, settled, lambda one: likeness.are_alike(one, one + period))


def _describe(
    history: History, likeness: Likeness, settles_at: int, period: int
) -> Identity | None:
    topology = history.factory.topology
    again = settles_at + period
    move = (0, 0)
    if not likeness.are_in_place(settles_at, again):
        move = displacement(likeness.shape(settles_at), likeness.shape(again), topology)
    if _is_no_journey(history, move, again, period):
        homecomings = range(2 * period, _MOST_HOPS * period, period)
        home = (one for one in homecomings if likeness.are_in_place(settles_at, settles_at + one))
        whole = next(home, None)
        return _describe(history, likeness, settles_at, whole) if whole else None
    if topology.rect and depends_on_parity(history.factory):
        period = _true_period(likeness, settles_at, period)
    kind = "spaceship" if any(move) else "oscillator" if period > 1 else "still life"
    code = code_of(history, again, period, moves=any(move))
    return measured(Identity(kind, period, move, code, settles_at), history)


def _is_no_journey(history: History, move: tuple[int, int], again: int, period: int) -> bool:
    """Waves that spread both ways round a torus can meet, and make the same cells in another place.

    That shows as a move faster than light, or one of half a lap that the plane does not repeat.
    """
    rule, topology = history.factory.rule, history.factory.topology
    if max(map(abs, move)) > rule.reach * period:
        return True
    is_suspect = is_half_lap(move, topology) and rule.states == 2
    return is_suspect and not code_of(history, again, period, moves=True)


def _true_period(likeness: Likeness, settles_at: int, period: int) -> int:
    """A blinking outside makes `period` even, but the cells may come round twice in that time."""
    half = period // 2
    first_half = range(settles_at, settles_at + half)
    return half if all(likeness.look_alike(one, one + half) for one in first_half) else period
