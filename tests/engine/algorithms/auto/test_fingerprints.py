"""Periods are found for cells whose population and bounds never change."""

import math
from functools import cache

import numpy as np
import pytest
from helpers import reference

import lifescope as ls
from lifescope.engine.algorithms.auto import periods
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import cells_from_states, fingerprint
from lifescope.engine.grid.quadtree import Quadtree
from lifescope.engine.grid.ribbon import LONG

PERIODS = 6, 10, 14
FAR = 2**100


class WireWorld:
    suffix = ""

    def next_state(self, state, around):
        return {0: 0, 1: 2, 2: 3, 3: 1 if around.count(1) in (1, 2) else 3}[state]


def ring(period):
    """A loop of wire with one electron, which goes round in `period` generations."""
    cells = np.zeros((5, period // 2 + 3), np.uint8)
    cells[1:4:2, 2:-2] = cells[2, [1, -2]] = 3
    cells[1, 2:4] = 2, 1
    return cells


@cache
def rings(generation):
    first = np.hstack([ring(period) for period in PERIODS])
    cells = reference.from_array(first, 0, 0)
    later = np.zeros_like(first)
    for (x, y), state in reference.step(cells, WireWorld(), generation).items():
        later[y, x] = state
    return later


def rings_at_far():
    return rings(FAR % math.lcm(*PERIODS))


def test_the_rings_have_the_period_that_these_tests_assume():
    assert np.array_equal(rings(math.lcm(*PERIODS)), rings(0))
    assert not np.array_equal(rings_at_far(), rings(0))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_rings_on_a_thin_board_skip_their_periods(turn):
    copies = 200_000 // rings(0).shape[1]
    world = ls.from_array(turn(np.tile(rings(0), copies)), rule="WireWorld").step(FAR)
    assert np.array_equal(world.to_array(), turn(np.tile(rings_at_far(), copies)))


def test_rings_from_a_macrocell_on_a_vast_board_skip_their_periods(tmp_path):
    ls.from_array(np.tile(rings(0), 2000), rule="WireWorld", edges="open").save(tmp_path / "a.mc")
    world = ls.load(tmp_path / "a.mc", rule="WireWorld:T2000000000,2000000000")
    assert world.engine == "hashlife"
    world.step(FAR)
    assert np.array_equal(world[world.bounds], np.tile(rings_at_far(), 2000)[1:-1, 1:-1])


def test_rings_in_the_last_columns_of_a_word_skip_their_periods():
    def board(cells):
        return np.pad(cells.T, ((0, 0), (60, 63)))

    world = ls.from_array(board(rings(0)), rule="WireWorld").step(FAR)
    assert np.array_equal(world.to_array(), board(rings_at_far()))


def test_a_period_is_found_even_if_every_fingerprint_collides(monkeypatch):
    monkeypatch.setattr(periods, "fingerprint", lambda _: 0)
    world = ls.from_array(ring(22), rule="WireWorld").step(FAR)
    expected = reference.step(reference.from_array(ring(22), 0, 0), WireWorld(), FAR % 22)
    assert reference.from_array(world.to_array(), 0, 0) == expected


CONTAINERS = {
    "blocks": Blocks.from_states,
    "a tree": lambda states: Quadtree.of(Blocks.from_states(states)),
    "a ribbon": lambda states: cells_from_states(np.pad(states, ((0, 0), (0, LONG))), 0, 0),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("column", [0, 31, 63, 64])
def test_a_fingerprint_tells_where_an_electron_is_on_its_wire(container, column):
    fingerprints = set()
    for row in range(20):
        states = np.zeros((20, 100), np.uint8)
        states[:, column] = 3
        states[row, column] = 1
        fingerprints.add(fingerprint(CONTAINERS[container](states)))
    assert len(fingerprints) == 20


@pytest.mark.parametrize("side", [1, 16, 17, 128, 300])
def test_a_fingerprint_ignores_the_order_of_blocks_and_the_depth_of_a_tree(side):
    states = np.random.default_rng(side).integers(1, 4, (side, side), np.uint8)
    blocks = Blocks.from_states(states, -64, -63)
    backwards = Blocks(blocks.keys[::-1], blocks.words[:, ::-1], blocks.x, blocks.y)
    assert fingerprint(backwards) == fingerprint(blocks)
    tree = Quadtree.of(blocks)
    assert fingerprint(tree.framed(90)) == fingerprint(tree)
