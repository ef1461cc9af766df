"""A quarter of a billion random cells. Zoom in with the wheel."""

import lifescope as ls

world = ls.soup(16384, 16384, density=0.3, seed=1)
ls.show(world)
print(world)
