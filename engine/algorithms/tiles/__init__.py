"""Steps the plane or a sparse grid in 64×64 tiles, and only where something is changing.

Tiles exist only where there are cells, so memory follows the cells and not the space between them.
A row is stepped only if it is *dirty*: a cell in it or next to it differs from two generations ago.
Any other row is sure to repeat, so still lifes and blinkers cost nothing. A tile with dirty rows is
*awake*, and one without is *asleep*.

    ┌─────────┬─────────┐
    │ block:  │ blinker:│              A change wakes the rows round it. On a tile's rim it
    │ asleep  │ asleep  │              wakes the next tile too, which is made if it is missing.
    └─────────┼─────────┼ ─ ─ ─ ─ ┐
              │ glider: │  new         A tile that is both empty and asleep is freed.
              │ awake  ─┼► tile   │
              └─────────┴ ─ ─ ─ ─ ┘

Read `store.py` first, and then `numpy_stepper.py`, which is the algorithm in its simplest form.

    universe.py        `Tiles`, the universe
    store.py           the tiles' cells, their links to each other, and their dirty rows
    border.py          a bounded grid's edges, its ghost cells and its mask
    numpy_stepper.py   steps the tiles with nothing to compile
    stripes.py         how threads share the tiles
    tuner.py           chooses how many threads are used
    numba_stepper.py   sets up the compiled code, and starts its threads
    compiled.py        the loop that each thread runs
    waking.py          what that loop does about a change: wakes rows, and makes missing tiles
    kernel.py          generates the step of one tile for one rule
    memo.py            generates the part of that step which reuses results, for a costly rule

Those from `stripes.py` on are imported only when a world moves to numba. Only the code from the
last four runs on helper threads.
"""

from lifescope.engine.algorithms.tiles.universe import Tiles

__all__ = ["Tiles"]
