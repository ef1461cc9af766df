"""Bounded grids, with a bit for every cell.

    base.py       what a board does in the same way wherever its rows are kept
    board.py      a finite grid in this machine's memory
    edges.py      the ghost cells round it
    thin.py       a very long, thin grid, stepped a stretch at a time
    tube.py       a grid with one endless side
    sizes.py, choice.py                         which of them suits a grid, and its memory
    plan.py       its threads, and their bands of rows
    numpy_stepper.py                            steps a board with nothing to compile
    numba_stepper.py, compiled.py, kernel.py    step it with compiled code

All of it runs on the thread that steps the world, except that `numba_stepper.py` hands bands of
rows to a pool of threads, and waits for them.
"""

from lifescope.engine.algorithms.dense.board import Board
from lifescope.engine.algorithms.dense.thin import make_board
from lifescope.engine.algorithms.dense.tube import Tube

__all__ = ["Board", "Tube", "make_board"]
