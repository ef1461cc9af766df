"""Reading and writing cells a few at a time: the results, the work, and the memory limit."""

import numpy as np
import pytest
from helpers import reference

import lifescope as ls
from lifescope import Rect
from lifescope.engine.algorithms.auto import Selector
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.world import automaton_of

RANGED = "R1,C4,S2-3,B3"
WORLDS = [
    ("23/3/4", "numpy"),
    ("23/3/4", "hashlife"),
    ("23/3/4:T0,150", "numpy"),
    ("23/3/4:T0,150", "auto"),
    ("23/3/4:T150,150", "numpy"),
    ("23/3/4:T1000000,1000000", "auto"),
    ("23/3/4:T100,70000", "numpy"),
    (RANGED, "numpy"),
    (f"{RANGED}:T400,1000000000", "numpy"),
]


@pytest.mark.parametrize(("rule", "engine"), WORLDS)
def test_small_writes_and_reads_agree_with_an_array(rule, engine):
    draw, area = np.random.default_rng(1), Rect(-48, -48, 96, 96)
    world, array = ls.parse("!", rule=rule, engine=engine), np.zeros((96, 96), np.uint8)
    for _ in range(2):
        for _ in range(40):
            (y, x), (height, width) = draw.integers(2, 70, 2).tolist(), draw.integers(1, 20, 2)
            states = draw.integers(4, size=(height, width)) if x % 3 else draw.integers(2)
            array[y : y + height, x : x + width] = states
            world[Rect(area.x + x, area.y + y, width, height)] = states
            assert np.array_equal(world[area], array)
        cells = reference.from_array(array, area.x, area.y)
        cells = reference.step(cells, reference.Rule({3}, {2, 3}, states=4))
        array = world.step()[area]
        assert reference.from_array(array, area.x, area.y) == cells
        assert world.population == len(cells)


@pytest.mark.parametrize(("rule", "engine"), WORLDS)
def test_a_run_of_small_writes_reaches_the_universe_in_a_few_edits(rule, engine, monkeypatch):
    edits, toggle = [], Selector.toggle
    monkeypatch.setattr(Selector, "toggle", lambda *given: edits.append(toggle(*given)))
    world = ls.parse("!", rule=rule, engine=engine)
    places = [(y, x) for y in range(0, 150, 10) for x in range(0, 100, 10)]
    for state, population in (3, len(places)), (0, 0):
        for place in places:
            world[place] = state
            assert world[place] == state
        assert world.population == population
    assert len(edits) < 20


def test_whole_columns_of_a_tube_are_written_in_a_few_edits(monkeypatch):
    edits, toggle = [], Selector.toggle
    monkeypatch.setattr(Selector, "toggle", lambda *given: edits.append(toggle(*given)))
    world = ls.parse("!", rule="Life:T0,5")
    for x in range(100):
        world[:, 3 * x] = 1
    assert world.population == 500 and len(edits) < 10


@pytest.mark.parametrize("rule", ["Life", "B0/S8"])
def test_buffered_writes_keep_to_the_mask_and_are_each_reported(rule):
    mask = np.eye(30, dtype=bool)
    world, changes = ls.from_array(np.zeros((30, 30)), rule=rule, mask=mask), []
    own = automaton_of(world)
    own.on_edit, cells = changes.append, own.snapshot().cells
    for row in range(30):
        world[row] = 1
    assert np.array_equal(world.to_array(), ~mask)
    for change in changes:
        cells = algebra.xor(cells, change)
    assert algebra.same(cells, own.snapshot().cells)


def test_blocks_are_found_among_thousands():
    draw = np.random.default_rng(1)
    keys = draw.permutation(np.argwhere(draw.random((100, 100)) < 0.5) - 50)
    blocks = Blocks(keys, np.ones((1, len(keys), 64), np.uint64))
    for area in Rect(-3, -2, 9, 5), Rect(45, -55, 10**30, 8), Rect(10**30, -(10**30), 2, 2):
        inside = [n for n, key in enumerate(keys.tolist()) if area.contains(Rect(*key, 1, 1))]
        assert sorted(blocks.within(area)) == inside


def test_cells_far_apart_along_a_tube_take_little_memory():
    world = ls.load("block", rule="Life:T0,100", memory="2MB")
    world[0:2, 10**12 : 10**12 + 2] = 1
    assert world.step(3).population == 8


def test_writing_without_end_is_refused_near_the_budget_and_loses_nothing():
    world, written = ls.parse("!", engine="numpy", memory="1MB"), 0
    with pytest.raises(ls.LimitError, match="the limit is 977 KiB"):
        while written < 1000:
            world[0, 640 * written] = 1
            written += 1
    assert world.population == written
    assert world[0, 640 * written] == 0


@pytest.mark.parametrize("erased_by", ["cell", "region"])
def test_buffered_cells_that_do_not_fit_can_be_saved_and_erased(erased_by, tmp_path):
    world = ls.parse("!", rule="Life:T0,100", engine="numpy", memory="2MB")
    for x in range(20):
        world[0, x] = 1
    world[0, 10**12] = 1
    with pytest.raises(ls.LimitError, match="board needs"):
        world.step()
    assert (world.generation, world.population, world.engine) == (0, 21, "numpy")
    world.save(tmp_path / "far.mc")
    assert ls.load(tmp_path / "far.mc") == world

    world[(0, 10**12) if erased_by == "cell" else np.s_[:, 1000:]] = 0
    assert world.step().population == 3 * 18
