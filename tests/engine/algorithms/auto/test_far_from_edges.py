"""A bounded grid that "auto" has moved to HashLife is still a board in every other way."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import lifescope as ls
from lifescope import Rect
from lifescope.engine import editing
from lifescope.engine.algorithms.auto.slices import TimedUniverse
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.orientations import QUARTER_LEFT
from lifescope.engine.grid.quadtree import Quadtree
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.world import automaton_of


def twins(rule="Life:T1300,1200"):
    """A gun on HashLife, whose root is far smaller than the grid, and the same on a board."""
    world, board = (
        ls.load("gosper-glider-gun", rule=rule, engine=name).step(9) for name in ("auto", "numpy")
    )
    own = automaton_of(world)
    selector = own.selector
    selector.factory = replace(selector.factory, is_sparse=True)
    tree = replace(selector.factory, topology=PLANE).make("hashlife", own.snapshot().cells, 9)
    selector.lead = TimedUniverse(tree, selector.clock)
    selector._enter()
    assert isinstance(automaton_of(world.step(2)).snapshot().cells, Quadtree)
    return world, board.step(2)


def setting(key, value):
    return lambda world: world.__setitem__(key, value)


def with_rule(text):
    return lambda world: setattr(world, "rule", text)


def turn(automaton, rect):
    cells = automaton.cells_in(rect).blocks(automaton.budget)
    automaton.apply(algebra.xor(cells, algebra.turned(cells, rect, QUARTER_LEFT)[0]))


def edited(edit, *arguments):
    return lambda world: edit(automaton_of(world), *arguments)


BLOCK_IN_A_CORNER = Blocks.from_states(np.ones((2, 2), np.uint8), -650, -600)
USES = {
    "a corner": lambda world: (world[0, 0], world[-1, -1]),
    "a strip": lambda world: world[598, ::-3].tolist(),
    "a history": lambda world: world.history(2, region=(-600, -9, 700, 30)).tolist(),
    "populations": lambda world: world.populations(5).tolist(),
    "identify": lambda world: world.identify(20),
    "a raster": lambda world: (
        automaton_of(world).raster(Rect(-650, -600, 1300, 1200), 3).texels.sum()
    ),
    "a pickle": lambda world: pickle.loads(pickle.dumps(world)).step(3).bounds,
    "cells on an edge": setting((0, slice(0, 3)), 1),
    "a cleared half": setting(slice(600), 0),
    "a rule with more states": with_rule("345/2/4"),
    "a rule with B0": with_rule("B013/S2"),
    "a smaller grid": with_rule(":K38*,12"),
    "the plane": with_rule("Life:"),
    "a paste": edited(editing.add, BLOCK_IN_A_CORNER),
    "an eraser": edited(editing.erase, BLOCK_IN_A_CORNER),
    "a cut": edited(editing.clear, Rect(-650, -600, 650, 1200)),
    "a crop": edited(editing.clear_outside, Rect(-650, -600, 650, 1200)),
    "a turn": edited(turn, Rect(-500, -400, 500, 500)),
}


@pytest.mark.parametrize("use", USES)
def test_it_is_read_and_edited_like_a_board(use):
    world, board = twins()
    assert USES[use](world) == USES[use](board)
    assert world == board
    assert np.array_equal(world.to_array(), board.to_array())
    assert world.step(3) == board.step(3)


@pytest.mark.parametrize("rule", ["B017/S1:P1300,1200", "LifeHistory:K1300*,1200", "Life:T0,1200"])
def test_so_it_is_with_any_rule_and_edges(rule):
    world, board = twins(rule)
    for one in (world, board):
        one[0, 0:3] = 1 - one[0, 0:3]
    assert (world.bounds, world.population) == (board.bounds, board.population)
    assert np.array_equal(world.to_array(), board.to_array())
    assert world.step(3) == board.step(3)


@pytest.mark.parametrize("suffix", [".rle", ".mc", ".npz"])
def test_it_is_saved_like_a_board(tmp_path, suffix):
    world, board = twins()
    world.save(tmp_path / f"gun{suffix}")
    assert ls.load(tmp_path / f"gun{suffix}") == board


def test_the_window_draws_on_it_and_undoes_that(drive):
    drivers = [drive(world) for world in twins()]
    for driver in drivers:
        driver.drag((-650, -600), (-640, -600))
        driver.press("Space")
    ours, theirs = drivers
    assert ours.world == theirs.world and ours.world[0, 5]
    ours.press("Ctrl+Z", "Ctrl+Z")
    assert ours.world == twins()[1]
