"""Splitting settled cells into objects, and counting those by apgcode.

    separation.py   the objects of cells that repeat
    cycles.py       cells that repeat, and their apgcode
    law.py          what all this needs of a rule
    points.py       cells as a list of numbers

Any thread may run it.
"""

from lifescope.engine.census.separation import objects_of

__all__ = ["objects_of"]
