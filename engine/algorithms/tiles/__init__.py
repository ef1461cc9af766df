"""The plane or a bounded grid, in 64×64 tiles that sleep once they settle.

    tiles.py      the universe
    store.py      the tiles' memory, their links, and which of their rows are awake
    border.py     the edges of a bounded grid, and the ghost cells beyond them
    masking.py    its mask, tile by tile
    numpy_stepper.py                  steps them with nothing to compile
    numba_stepper.py, crew.py         step them with compiled code, on several threads
    compiled.py, desk.py              each thread's loop, and its own memory
    links.py, waking.py, ghosts.py    what the loop does after a tile's step
    kernel.py                         that step

Start with `store.py`. Only the loop and what it calls run on other threads than the world's.
"""

from lifescope.engine.algorithms.tiles.universe import Tiles

__all__ = ["Tiles"]
