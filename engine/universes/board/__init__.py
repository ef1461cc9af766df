"""Bounded grids, stored densely."""

from lifescope.engine.universes.board.board import Board
from lifescope.engine.universes.board.tube import Tube

__all__ = ["Board", "Tube"]
