"""A forest fire on a GeoTIFF, whose nodata is the sea. Needs the extra `gridkit`.

Give it a raster of your own in which 1 is forest, or it makes up an island as island.tif.
"""

import sys
from pathlib import Path

import gridkit
import numpy as np

import lifescope as ls

BARE, TREE, FIRE, SEA = 0, 1, 2, 255
chance = np.random.default_rng(1)


def make_island(path):
    y, x = np.mgrid[-1:1:512j, -1:1:512j]
    angle = np.arctan2(y, x)
    coast = 0.72 + 0.12 * np.sin(3 * angle) + 0.07 * np.sin(7 * angle + 1)
    cover = np.where(np.hypot(x, y) < coast, chance.random(x.shape) < 0.62, SEA).astype(np.uint8)
    bounds = 500_000, 4_000_000, 515_360, 4_015_360
    grid = gridkit.BoundedRectGrid(cover, bounds=bounds, crs=32633, nodata_value=SEA)
    gridkit.write_raster(grid, path)


def forest_fire(grid, growth, lightning):
    cover = grid.data
    fire, luck = np.pad(cover == FIRE, 1), chance.random(cover.shape)
    is_beside_fire = fire[:-2, 1:-1] | fire[2:, 1:-1] | fire[1:-1, :-2] | fire[1:-1, 2:]
    catches = (cover == TREE) & (is_beside_fire | (luck < lightning))
    cover[(cover == BARE) & (luck < growth)] = TREE
    cover[fire[1:-1, 1:-1]] = BARE
    cover[catches] = FIRE


path = Path(sys.argv[1] if sys.argv[1:] else "island.tif")
if not path.exists():
    make_island(path)
fire = ls.Simulation(
    gridkit.read_raster(str(path)),
    forest_fire,
    parameters={"growth": (0, 0.02, 0.004), "lightning": (0, 1e-4, 2e-6)},
    measures={
        "trees": lambda grid: np.sum(grid.data == TREE),
        "burning": lambda grid: np.sum(grid.data == FIRE),
    },
)
ls.show(fire, colors=["tan", "forestgreen", "orangered"])
