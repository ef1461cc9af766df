"""The census on narrow joined grids, where objects go right round, against a naive cycle finder.

For a longer sweep, run `python tests/test_narrow_grids.py FIRST_SEED LAST_SEED`.
"""

import random
import sys

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.analysis import take_census
from lifescope.engine.world import automaton_of

RULES = "Life", "HighLife", "B3678/S34678", "B368/S245", "B3/S2-i34q", "B2/S34H", "B3/S013V"
GRIDS = (
    "T{w},{h}",
    "T{w}+{shift},{h}",
    "T{w},{h}-{shift}",
    "K{w}*,{h}",
    "K{w},{h}*+1",
    "C{w},{h}",
    "S{w}",
    "T{w},0",
    "T0,{h}",
    "P{w},0",
)


def census(world, **options):
    automaton = automaton_of(world)
    return take_census(automaton.snapshot(), automaton.budget, **options)


def first_repeat(world, limit):
    """Return the first generation that comes again, on a tube perhaps moved along it."""
    seen = {}
    for generation in range(limit):
        cells = world.to_array()
        if (first := seen.setdefault((cells.shape, cells.tobytes()), generation)) < generation:
            return first
        world.step()
    return None


def check(world, limit):
    """Return whether the world repeats within `limit`, and check its census if so."""
    start = first_repeat(world.copy(), limit)
    if start is None:
        return False
    found = census(world)
    assert (found.is_settled, found.generation) == (True, start)
    identity = world.identify()
    if identity.apgcode and found.objects.total() == 1:
        assert found.objects == {identity.apgcode: 1}

    # The objects, each run on by its own period and displacement, add up to the world.
    world, unfolding = world.copy().step(start), found.unfolding
    for generations in 0, 1, 1, 5, 1009:
        automaton = automaton_of(world.step(generations))
        cells = automaton.snapshot().cells.blocks(automaton.budget)
        objects = found.ash.at(world.generation - found.ash_generation)
        assert np.array_equal(np.sort(unfolding.folded(objects)), unfolding.points(cells))
    return True


def soup_on(grid, seed):
    draw = random.Random(f"{grid}{seed}")
    width, height = draw.sample([draw.randint(1, 7), draw.randint(3, 30)], 2)
    height = width if grid.startswith("S") else height
    rule = f"{draw.choice(RULES)}:{grid.format(w=width, h=height, shift=draw.randint(1, 9))}"
    return ls.soup(width, height, 0.4, seed=seed, rule=rule)


@pytest.mark.parametrize("grid", GRIDS)
def test_a_soup_that_repeats_has_settled_from_its_first_repeat(grid):
    assert sum(check(soup_on(grid, seed), 100) for seed in range(5))


@pytest.mark.parametrize(
    ("rule", "size", "seed"),
    [
        ("Life:T54,2", (54, 2), 180),
        ("HighLife:T37+2,2", (37, 2), 183),
        ("B3/S2-i34q:K7*+1,53", (7, 53), 398),
        ("B2/S34H@odd:T1,6", (1, 6), 69),
        ("B36/S125:T5,17+8", (5, 17), 2269),
    ],
)
def test_an_object_that_is_joined_across_a_seam_is_kept_whole(rule, size, seed):
    assert check(ls.soup(*size, 0.4, seed=seed, rule=rule), 2000)


@pytest.mark.parametrize(
    ("rule", "size", "seed", "period", "start"),
    [
        ("HighLife:T6,15", (6, 15), 429, 4, 75),
        ("Life:T2,50", (2, 50), 539, 126, 605),
        ("HighLife:T0,8", (20, 8), 458, 90, 32),
    ],
)
def test_a_ship_that_needs_its_grid_is_a_ship(rule, size, seed, period, start):
    world = ls.soup(*size, 0.4, seed=seed, rule=rule)
    found, identity = census(world), world.identify()
    (code,) = found.objects.elements()
    assert code.startswith(f"xq{period}_") and found.generation == start
    assert (identity.kind, identity.period, identity.settles_at) == ("spaceship", period, start)
    assert world.step(start + 13).census() == {code: 1}


def test_lines_that_go_round_a_torus_are_counted_apart_from_each_other_and_a_block():
    cells = np.zeros((9, 5), int)
    cells[[0, 2, 4, 6], :] = 1
    assert ls.from_array(cells[:8], edges="wrap", rule="B/S2").census() == {"xs5_v": 4}
    cells[6:8] = [0, 1, 1, 0, 0]
    assert ls.from_array(cells, edges="wrap", rule="B/S23").census() == {"xs5_v": 3, "xs4_33": 1}


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        for grid in GRIDS:
            print(seed, (world := soup_on(grid, seed)).rule, flush=True)
            check(world, 1000)
