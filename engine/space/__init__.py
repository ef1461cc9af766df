"""Where cells lie.

    geometry.py       rectangles
    topology.py       a grid's size and edges
    mask.py           the cells of a board that stay dead
    georeference.py   a board's place on a map
    placement.py      puts a pattern on the grid that the user asks for

These are values and pure functions, so any thread may use them.
"""
