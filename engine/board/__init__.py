"""Bounded grids, stored densely."""

from lifescope.engine.board.board import Board
from lifescope.engine.board.tube import Tube

__all__ = ["Board", "Tube"]
