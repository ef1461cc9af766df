"""Reduces a pattern in a History, Super or Investigator rule to its live cells.

Trails and marks never change which cells live, so the live cells can be studied in the two-state
rule. Without that a glider would never repeat, as its trail keeps growing. Walls do change which
cells live, but only those that a live cell comes next to.
"""

from dataclasses import replace
from itertools import product

from lifescope.engine.algorithms import auto
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.analysis.census import MAX_GENERATIONS, Census, two_state_census
from lifescope.engine.analysis.history import Stopped
from lifescope.engine.analysis.law import has_census, law_of
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import conversion
from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.extended import History, Investigator
from lifescope.engine.system.errors import RuleError
from lifescope.engine.system.memory import Budget


def take_census(
    pattern: PatternData, budget: Budget, stop: Stop = lambda: False, limit: int = MAX_GENERATIONS
) -> Census:
    """Count the objects that the live cells settle into, within `limit` generations.

    Raises `RuleError` for a rule or for states that have no census, and `Stopped` if told to.
    """
    law_of(pattern.rule)
    return two_state_census(live_pattern(pattern, budget, stop, limit), budget, stop, limit)


def live_pattern(
    pattern: PatternData, budget: Budget, stop: Stop = lambda: False, limit: int = MAX_GENERATIONS
) -> PatternData:
    """Return the live cells in their two-state rule. A pattern in any other rule is unchanged.

    Raises `RuleError` if the pattern has states that may affect its live cells.
    """
    cells, rule = pattern.cells, pattern.rule
    live = replace(
        pattern, cells=conversion.live_cells(cells, rule), rule=conversion.live_rule(rule)
    )
    if isinstance(rule, Investigator) and cells.highest_state() > 1:
        states = "states above 1"
    elif _may_touch(live, conversion.walls(cells, rule).blocks(budget), budget, stop, limit):
        states = "walls (state 6)"
    else:
        return live
    raise RuleError(
        f"{states} may change which cells live in {rule.name}, so the live cells cannot be "
        "studied alone",
        "erase those cells first",
    )


def _may_touch(live: PatternData, walls: Blocks, budget: Budget, stop: Stop, limit: int) -> bool:
    """Return False only if it is proved that no live cell ever comes next to a wall.

    The live cells run without the walls in a History rule, whose trail marks each cell that has
    lived. They run until they have settled, and every ship has flown past all the walls.
    """
    if not (walls.bounds and live.cells.bounds):
        return False
    near_walls, topology = walls.bounds.grown(1, 1), live.topology
    if not (has_census(live.rule) and topology.holds(near_walls)):
        return True
    census = two_state_census(live, budget, stop, limit)
    has_ships = any(cycle.move for cycle in census.cycles)
    if not census.is_settled or (has_ships and not topology.is_open):
        return True
    # A ship moves at least one cell in each period, and starts no further off than light could go.
    area = near_walls.union(live.cells.bounds)
    distance = max(area.width, area.height) + 2 * (census.generation - live.generation)
    period = max((cycle.period for cycle in census.cycles), default=1)
    goal = census.generation + period * (distance if has_ships else 1)

    assert isinstance(live.rule, Binary)
    factory = auto.UniverseFactory(History(live.rule), topology, budget)
    selector = auto.start(factory, "auto", live.cells, live.generation)
    while selector.lead.universe.generation < goal:
        if stop():
            raise Stopped
        selector.advance(auto.Request(goal, stop))
    lived = selector.lead.universe.extract(near_walls)
    around = (walls.moved(dx, dy) for dx, dy in product((-1, 0, 1), repeat=2))
    return any(algebra.erased(lived, one).population < lived.population for one in around)
