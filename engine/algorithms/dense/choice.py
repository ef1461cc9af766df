"""Makes the kind of board that suits a grid's shape."""

from lifescope.engine.algorithms.dense.board import Board
from lifescope.engine.algorithms.dense.sizes import is_held_thin
from lifescope.engine.algorithms.dense.thin import ThinBoard
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule


def make_board(
    cells: Blocks, rule: Rule, topology: Topology, rect: Rect, generation: int
) -> Board | ThinBoard:
    kind = ThinBoard if is_held_thin(rect.width, rect.height, topology) else Board
    return kind(cells, rule, topology, rect, generation)
