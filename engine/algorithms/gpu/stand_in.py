"""What stands in for a board on the card: to check it, and to carry on if the card fails."""

from lifescope.engine.algorithms.dense import make_board
from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.blocks import UNLIMITED, Blocks
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife


def make_on_cpu(cells: Blocks, rule: Rule, topology: Topology, generation: int) -> Universe:
    """On numpy. No budget holds it back, since the cells have nowhere else to go."""
    if isinstance(rule, LargerThanLife):
        return LargerThanLifeUniverse(cells, rule, topology, generation, UNLIMITED)
    assert topology.rect
    return make_board(cells, rule, topology, topology.rect, generation)
