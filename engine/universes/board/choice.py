"""Makes the kind of board that suits a grid's shape."""

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.rules import Rule
from lifescope.engine.space.geometry import Rect
from lifescope.engine.space.topology import Topology
from lifescope.engine.universes.board.board import Board
from lifescope.engine.universes.board.sizes import is_held_thin
from lifescope.engine.universes.board.thin import ThinBoard


def make_board(
    cells: Blocks, rule: Rule, topology: Topology, rect: Rect, generation: int
) -> Board | ThinBoard:
    kind = ThinBoard if is_held_thin(rect.width, rect.height, topology) else Board
    return kind(cells, rule, topology, rect, generation)
