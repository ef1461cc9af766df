"""Estimates whether it would save time to test a second engine's speed on a world's cells.

Such a test is a *race* between HashLife and the tile engine, which steps 64×64 squares of cells.
Before the second engine, the *rival*, takes its first step, its code must be loaded, the rule
compiled for it, and the cells copied. Each function here weighs such a cost against the stepping
that is still to come. None of them changes anything: `race.py` asks them, and starts the race.
"""

from lifescope.engine.algorithms.auto.race_judging import shortest_trial, whole_run_seconds
from lifescope.engine.algorithms.auto.selector import Selector
from lifescope.engine.algorithms.auto.slices import Request, TimedUniverse
from lifescope.engine.algorithms.factory import BYTES_PER_BLOCK
from lifescope.engine.grid.cells import Cells
from lifescope.engine.system.memory import Budget

_WINDOW_TIMING_SECONDS = 0.01  # If requests do not block, the lead steps this long before a race.
_LEAST_TRIALS_LEFT = 2  # A race needs the rest of the request to last this many shortest trials.
_LONG_RUN_SECONDS = 0.5  # After this much stepping, even short blocking requests are worth a race.


def is_worth_racing(selector: Selector, request: Request) -> bool:
    """Return whether to compare the speeds of HashLife and the tile engine on a world's cells.

    The engine that is not in use must be able to do the stepping that `request` asks for, and
    enough of that must remain for a switch to save time.
    """
    lead = selector.lead
    if request.record and not lead.universe.jumps:
        return False
    if not request.blocking and lead.seconds < _WINDOW_TIMING_SECONDS:
        return False
    is_nearly_done = lead.seconds_to(request.goal) < _LEAST_TRIALS_LEFT * shortest_trial(request)
    is_long_run = request.blocking and lead.seconds > _LONG_RUN_SECONDS
    if is_nearly_done and not is_long_run:
        # A window that is keeping up has nothing to gain.
        return False
    return lead.universe.jumps or _is_hashlife_worth_compiling(selector, request)


_TILES_TIMING_SECONDS = 0.005  # Tiles step this long before their speed can justify compiling.
_KERNEL_SECONDS = 0.01  # HashLife's kernel for the simplest rule takes this long to compile.
_SECONDS_PER_GATE = 2e-4  # Each of the rule's logic gates adds this much time to the compiling.
_LEAST_RUN_IN_COMPILES = 2  # The whole run must last this many times as long as the compiling.


def _is_hashlife_worth_compiling(selector: Selector, request: Request) -> bool:
    """Return whether the run is long enough to justify compiling the world's rule for HashLife.

    Return True also if the rule is already compiled for HashLife.
    """
    if selector.factory.is_compiled("hashlife"):
        return True
    # The first turns overstate the time to come if the pattern is about to die down.
    if selector.lead.seconds < _TILES_TIMING_SECONDS:
        return False
    cost = _KERNEL_SECONDS + _SECONDS_PER_GATE * selector.factory.rule.circuit.gates
    return whole_run_seconds(selector.lead, request) > _LEAST_RUN_IN_COMPILES * cost


_NUMPY_TIMING_SECONDS = 0.01  # numpy steps this long before its speed is trusted.
_CERTAIN_RACE_SECONDS = 60  # With more than this much stepping left on numpy, a race is certain.


def is_race_certain(lead: TimedUniverse, request: Request) -> bool:
    """Return whether a run will be so long that HashLife is sure to be tried, to speed it up.

    That is so if `lead`, the world's current engine, still steps with numpy, and would need over
    `_CERTAIN_RACE_SECONDS` to finish. It is never so if every generation's population is wanted.
    """
    is_on_numpy = lead.universe.engine == "numpy" and lead.seconds > _NUMPY_TIMING_SECONDS
    return (
        is_on_numpy and not request.record and lead.seconds_to(request.goal) > _CERTAIN_RACE_SECONDS
    )


_HEAD_START_GENERATIONS = 4096  # A goal this far off justifies a copy before tiles are timed.
_HEAD_START_BLOCKS = 512  # With this many blocks, the first generation on tiles takes milliseconds.
_SECONDS_PER_BLOCK_STEP = 3e-8  # Tiles are guessed to take this long to step one block once.
_MOST_GENERATIONS = 1 << 60  # A count of generations is capped at this, so that it fits a float.


def request_suits_head_start(lead: TimedUniverse, request: Request) -> bool:
    """Return whether a caller waits for so distant a generation that HashLife may be tried first.

    A run normally begins on the tile engine, which steps one generation at a time.
    """
    is_far = request.goal - lead.universe.generation >= _HEAD_START_GENERATIONS
    return is_far and request.blocking and not request.record and not lead.universe.jumps


def cells_suit_head_start(cells: Cells) -> bool:
    """Return whether a pattern is so large that HashLife may be tried before the tile engine."""
    return cells.block_count >= _HEAD_START_BLOCKS


def guess_seconds_on_tiles(cells: Cells, generations: int) -> float:
    """Guess the seconds that the tile engine, not yet timed, needs for `generations` of `cells`."""
    return _SECONDS_PER_BLOCK_STEP * cells.block_count * min(generations, _MOST_GENERATIONS)


_SECONDS_PER_BLOCK_COPY = 4e-6  # One block takes this long to copy to the other engine.
_COPYING_PER_SECOND = 0.04  # A copy may take the trial's time plus this part of the time to come.
_PAUSES_AHEAD = 10  # The time to come is counted no further than this many pauses between races.


def is_copy_affordable(
    cells: Cells, budget: Budget, expected_trial: float, seconds_left: float, pause: float
) -> bool:
    """Return whether copying `cells` to a second engine, to test its speed, is cheap enough.

    The copy must fit the memory `budget`. It may take as long as the test itself, `expected_trial`,
    plus a small part of the rest of the run, `seconds_left`. The rest of the run is capped at
    `_PAUSES_AHEAD` times the `pause` between tests. All times are in seconds.
    """
    spare_seconds = expected_trial + _COPYING_PER_SECOND * min(seconds_left, _PAUSES_AHEAD * pause)
    return cells.block_count <= min(
        spare_seconds / _SECONDS_PER_BLOCK_COPY, budget.limit // (BYTES_PER_BLOCK * cells.planes)
    )
