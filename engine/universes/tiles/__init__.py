"""The plane or a bounded grid, in 64×64 tiles that sleep once they settle.

    tiles.py      the universe
    store.py      the tiles' memory, their links, and which of their rows are awake
    border.py     the edges of a bounded grid, and the ghost cells beyond them
    numpy_stepper.py                            steps them with nothing to compile
    numba_stepper.py, compiled.py, kernel.py    step them with compiled code

Start with `store.py`. All of it runs on the thread that steps the world.
"""

from lifescope.engine.universes.tiles.tiles import Tiles

__all__ = ["Tiles"]
