"""Cells far from every edge go to HashLife and back, and their grid stays a board in every way."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import golly
from helpers.pretend_time import use_pretend_time

import lifescope as ls
from lifescope import Rect
from lifescope.engine import automaton as automaton_module
from lifescope.engine import editing
from lifescope.engine.algorithms.auto import UniverseFactory
from lifescope.engine.grid import algebra
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.orientations import QUARTER_LEFT
from lifescope.engine.grid.quadtree import Quadtree
from lifescope.engine.grid.topology import PLANE
from lifescope.engine.world import automaton_of


@pytest.mark.parametrize("grid", ["T3000,2600", "P2600,3000", "K2600*,2600", "T0,2600"])
def test_cells_far_from_the_edges_go_to_hashlife_and_come_back(monkeypatch, grid):
    use_pretend_time(monkeypatch, numpy=100, numba=1000, hashlife=10**6)
    world, dense = (
        ls.load("gosper-glider-gun", rule=f"Life:{grid}", engine=name) for name in ("auto", "numba")
    )
    while world.engine != "hashlife":
        assert world.step(50).generation < 3000
    dense.step(world.generation)
    for one in (world, dense):
        # A glider that reaches an edge sooner.
        automaton_of(one).apply(automaton_of(ls.load("glider")).snapshot().cells.moved(0, 1200))
    assert world.step(6000) == dense.step(6000)
    assert world.engine == "numba"


def test_a_tree_on_a_vast_grid_opens_again_and_stops_whole_at_the_edge(tmp_path):
    spacefiller = golly.PATTERNS / "Life/Breeders/spacefiller.rle"
    world = ls.load(spacefiller, rule="Life:T200000,200000", memory="20MB").step(100_000)
    world.save(tmp_path / "filled.mc")
    world = ls.load(tmp_path / "filled.mc", memory="20MB")
    with pytest.raises(ls.LimitError, match="has reached an edge"):
        world.step(10**6)
    assert 199_000 < world.generation < 200_000
    assert world.population == ls.load(spacefiller).step(world.generation).population


class TreeFactory(UniverseFactory):
    """A factory that starts any cells as it would a large tree: on HashLife, with no edges."""

    def suited_to(self, cells):
        return replace(self, is_sparse=True)

    def make_first(self, cells, generation):
        return replace(self, topology=PLANE).make("hashlife", cells, generation)


def twins(rule="Life:T1300,1200"):
    """Return a gun on HashLife, with a root far smaller than the grid, and the same on a board."""
    world, board = (
        ls.load("gosper-glider-gun", rule=rule, engine=name).step(9) for name in ("auto", "numpy")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(automaton_module, "UniverseFactory", TreeFactory)
        automaton_of(world).restore(automaton_of(world).snapshot())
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
