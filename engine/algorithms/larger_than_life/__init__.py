"""The universe for Larger than Life rules, whose cells see too far for a circuit.

    universe.py   the plane or a grid, as patches that are laid out anew as the cells move
    layout.py     where those patches go
    patch.py      a rectangle of cells, a byte each
    records.py    what compiled code knows of a patch, and which part of it needs stepping
    recipe.py     how to sum a neighbourhood in a few additions, however large it is
    numpy_stepper.py                            follows a recipe with nothing to compile
    numba_stepper.py, compiled.py, kernel.py    follow it with compiled code
    sliced.py, sliced_kernel.py                 a quicker way for a busy grid at a short range

All of it runs on the thread that steps the world, except that `numba_stepper.py` and `sliced.py`
hand bands of rows to a pool of threads, and wait for them.
"""

from lifescope.engine.algorithms.larger_than_life.universe import LargerThanLifeUniverse

__all__ = ["LargerThanLifeUniverse"]
