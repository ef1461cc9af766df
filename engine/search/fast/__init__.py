"""Takes an ordinary soup from its first cells to its count without returning to Python.

    step ──► every 64 generations ──► count and remove the ships that lead all else
      ▲                │
      │                ▼ no tile is awake, or the population has long been repeating
      └── no ── does the ash come round cell for cell, and can no ship meet anything?
                       │ yes
                       ▼
                split the ash into pieces, and look each up

It decides nothing by guessing. A soup that it cannot finish goes to the plain census.

    sifter.py     what Python calls; it owns the memory, and works out each new piece's objects
    compiled.py   the loop over soups
    settling.py   runs one until it has settled
    ships.py      finds ships, and proves that they will meet nothing
    replicators.py  spots one that has got away
    pieces.py     splits ash into pieces, and remembers them
    lifespan.py   runs a soup again, to find the very generation in which it settled
    arena.py      the tiles, and kernel.py their step
    layout.py     where all of these keep things
"""
