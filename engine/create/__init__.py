"""The ways to make a `World`.

    from_files.py    from a file, a stream, text or a built-in name
    from_arrays.py   from an array, or one of GridKit's grids
    from_sparse.py   the cells of a sparse array
    masks.py         which of an array's cells are masked
    soups.py         at random
    options.py       the rule, edges, engine and memory that they all take

They run on the caller's thread, and the world that they give belongs to no thread yet.
"""

from lifescope.engine.create.from_arrays import from_array, from_grid
from lifescope.engine.create.from_files import built_in, load, opened, parse, read
from lifescope.engine.create.options import Size, WorldOptions
from lifescope.engine.create.soups import SOUP_SIDE, another_soup, soup

__all__ = [
    "SOUP_SIDE",
    "Size",
    "WorldOptions",
    "another_soup",
    "built_in",
    "from_array",
    "from_grid",
    "load",
    "opened",
    "parse",
    "read",
    "soup",
]
