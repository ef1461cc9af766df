"""The algorithms that hold a world's cells and step them. Each is a kind of `Universe`.

Read `universe.py` first: it is the contract that every algorithm keeps.

    universe.py        the base class of all universes
    dense/             a grid with at most one endless side, with every cell stored and stepped
    tiles/             the plane or a sparse grid, in tiles that sleep once they settle
    hashlife/          the plane, as a quadtree that remembers its results
    larger_than_life/  the plane or a grid, under a Larger than Life rule
    gpu/               a board on the GPU, which is driven by a child process

    factory.py         makes the universe for an engine: "numpy", "numba", "gpu" or "hashlife"
    loading.py         loads compiled code in the background, while stepping goes on
    activity.py        estimates what a grid would cost on a dense board, and in tiles
    auto/              measures the engines, and moves a world to the fastest
    write_buffer.py    collects small writes, so that a universe takes them as one edit

A universe belongs to the one thread that steps its world: the caller's, or in the window the
worker's. Two kinds of thread help it. "lifescope-load" loads compiled code or checks the GPU, and
"lifescope-step" steps a part of a large world while the owner waits.
"""
