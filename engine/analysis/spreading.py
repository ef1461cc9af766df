"""Patterns that never come round, because their parts move apart: ash, guns and puffers."""

from contextlib import suppress

from lifescope.engine.analysis import has_census
from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.fate import fate_at, growth_code
from lifescope.engine.analysis.history import History
from lifescope.engine.analysis.identity import Identity, speed_of
from lifescope.engine.analysis.names import name_in
from lifescope.engine.analysis.populations import steady_tail
from lifescope.engine.analysis.settling import Run, lifespan
from lifescope.engine.grid.bits import Integers
from lifescope.engine.system.errors import LimitError

# The populations that are counted: at least so many, and more for a pattern of few blocks.
_SHORTEST_WINDOW, _LONGEST_WINDOW = 96, 1 << 16
_BLOCKS_PER_GENERATION = 40


def spreading(history: History, generation: int, limit: int) -> Identity | None:
    """By what is there in that generation. Ash must have settled within `limit` of the start."""
    factory = history.factory
    blocks = history.at(generation).block_count
    window = max(_SHORTEST_WINDOW, limit * _BLOCKS_PER_GENERATION // max(1, blocks))
    window = min(window, _LONGEST_WINDOW, (generation - history.start) // 2)
    can_count = factory.rule.states == 2 and has_census(factory.rule)
    if factory.topology.rect or not can_count or not window:
        return None
    # Cells that are too many or too far apart for this may still come round.
    with suppress(LimitError):
        counts = steady_tail(history.populations(generation - window, generation))
        return _identity(Run(history), generation, counts, history.start + limit)
    return None


def _identity(run: Run, generation: int, counts: Integers, last: int) -> Identity | None:
    fate = fate_at(run, generation, counts)
    if fate is None:
        return None
    if isinstance(fate, Ash):
        # What keeps together is an oscillator or a spaceship, whose period has yet to show.
        if not _drifts_apart(fate, run):
            return None
        settles_at = lifespan(run, fate, generation)
        if settles_at > last:
            return None
        objects = dict(fate.count())
        return Identity("ash", settles_at=settles_at, objects=objects, object_names=fate.names())
    code = growth_code(fate, counts)
    return Identity(
        "puffer" if any(fate.displacement) else "gun",
        fate.period,
        fate.displacement,
        code,
        name=code and name_in(run.law, code),
        speed=speed_of(fate.displacement, fate.period, run.law.is_hexagonal),
        objects=dict(fate.output.count()),
        object_names=fate.output.names(),
    )


def _drifts_apart(ash: Ash, run: Run) -> bool:
    grid = run.ground.topology
    endless = [axis for axis, side in enumerate((grid.width, grid.height)) if not side]
    return any(len({cycle.velocity[axis] for cycle in ash.places}) > 1 for axis in endless)
