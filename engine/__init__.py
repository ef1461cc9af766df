"""Rules, files and the universes that step them. Nothing here draws.

    world.py       what users hold; automaton.py is its working inside
    create/        the ways to make one
    editing.py     edits, and indexing.py, what `world[rows, columns]` means
    pieces.py      cells held apart from a world, to be moved, turned or run alone
    elementary.py  one-dimensional rules, which need no world
    series.py      runs that keep each generation's population or cells
    simulation/    users' own models; subjects.py tells them from worlds and arrays
    pattern.py     cells with their rule and generation, as an immutable value
    analysis/      what a pattern settles into; census/ splits that into objects
    search/        runs apgsearch's soups, and counts what they leave
    universes/     what holds and steps cells, on the compiled code of kernels/
    formats/       files; library/ has the built-in patterns
    rules/         rules, their spellings and their circuits
    cells/         containers for cells
    space/         rectangles, edges and map coordinates
    support/       plumbing

It runs on whichever thread calls it. docs/architecture.md has the glossary.
"""

from collections.abc import Callable
from typing import Any

draw_world: Callable[[Any], bytes | None]
"""Draws a `World` as a PNG for a notebook. `lifescope` sets it, since only the viewer can draw."""
