"""What holds cells and steps them.

    protocol.py   what every universe must do
    board/        finite grids and tubes, every cell held as a bit
    gpu/          a finite grid that stays on the graphics card
    remote/       keeps that in a child process, and goes on without it if the card fails
    tiles/        the plane or a sparse grid, in tiles that sleep once they settle
    hashlife/     the plane, as a tree that remembers its results
    ranged/       the plane or a grid under a Larger than Life rule, a byte to a cell
    activity.py   what a grid would cost on a board, and in tiles
    factory.py    makes the universe for a named engine
    cards.py      puts a board on the card, and starts that process no sooner
    stand_in.py   makes the same board on the CPU, to check it or to take its place
    auto/         measures the engines, and moves a world to the fastest
    write_buffer.py   collects small writes, so that a universe takes them as one edit
    loading.py    imports numba without holding up the stepping

A universe belongs to whichever one thread steps its world: the caller's, or in the window the
worker's. Two kinds of thread help it. "lifescope-load" imports numba or tries the graphics card,
and "lifescope-step" steps part of a large board while the owner waits.
"""
