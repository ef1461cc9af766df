"""`make_rule` turns a Python function into a rule, or says why it cannot."""

import random
from functools import partial
from random import Random

import numpy as np
import pytest
from gridkit import BoundedHexGrid
from helpers import reference
from helpers.rule_samples import isolated_home

import lifescope as ls


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    yield from isolated_home(tmp_path, monkeypatch)


def test_a_functions_neighbours_run_clockwise_from_north():
    for kind, steps in {
        "moore": [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)],
        "von neumann": [(0, -1), (1, 0), (0, 1), (-1, 0)],
        "hexagonal": [(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)],
    }.items():
        for place, (dx, dy) in enumerate(steps):
            rule = ls.make_rule(lambda _, around, place=place: around[place], 2, kind)
            assert ls.parse("o!", rule=rule).step().bounds == (-dx, -dy, 1, 1)


def test_life_as_a_function_is_life_and_is_identified():
    def life(cell, neighbours):
        return sum(neighbours) == 3 or (cell and sum(neighbours) == 2)

    world = ls.load("glider", rule=ls.make_rule(life, name="Mine"))
    assert world.identify().apgcode == "xq4_153"
    assert ls.load("acorn", rule="Mine", engine="hashlife").step(5206).population == 633


@pytest.mark.parametrize("shape", ["pointy", "flat"])
@pytest.mark.parametrize("states", [2, 3])
def test_a_hexagonal_function_runs_on_gridkits_hexagons(shape, states, engine):
    def next_state(cell, neighbours):
        return reference.Rule({2}, {3, 4}, "H", states).next_state(cell, list(neighbours))

    grid = BoundedHexGrid(np.random.default_rng(1).integers(0, 2, (12, 14)), shape=shape)
    family = "B2/S34" if states == 2 else "34/2/3"
    made, spelled = (
        ls.from_grid(grid, rule=rule, engine=engine).step(3).to_array()
        for rule in (ls.make_rule(next_state, states, "hexagonal"), family)
    )
    assert made.any() and np.array_equal(made, spelled)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((lambda *_: 1 / 0, 7), "40,353,607 cases.*ls.Simulation"),
        ((lambda *_: 1 / 0, 10**9, "von neumann"), "ls.Simulation"),
        ((lambda *_: 3, 3), r"gave 3 for cell 0 with neighbours \(0, 0,"),
        ((lambda *_: None,), "gave None"),
        ((lambda *_: 0.5,), "gave 0.5"),
        ((lambda *_, chance=Random(1): chance.random() < 0.01,), "two answers.*ls.Simulation"),  # noqa: B008
        ((lambda *_: 0, 1), "number of states"),
        ((lambda *_: 0, 2, "square"), "no neighbourhood"),
        ((lambda *_: 0, 2, "moore", "a\n@TREE"), "name must be made of letters"),
        (("B3/S23",), "takes a function"),
    ],
)
def test_a_function_that_cannot_be_a_rule_is_refused(arguments, cause):
    with pytest.raises(ls.LifescopeError, match=cause):
        ls.make_rule(*arguments)


def drifting(side):
    def drift(cell, neighbours):
        return neighbours[side]

    return drift


@pytest.mark.parametrize(
    "make",
    [
        lambda side: ls.make_rule(lambda cell, neighbours: neighbours[side]),
        lambda side: ls.make_rule(drifting(side)),
        lambda side: ls.make_rule(drifting(side), name="Drifting"),
    ],
)
def test_two_rules_from_like_functions_are_never_mixed_up(make):
    def moves(world):
        before, after = world.bounds, world.copy().step().bounds
        return after.x - before.x, after.y - before.y

    down, left = make(0), make(2)
    assert moves(ls.parse("o!", rule=f"{down}:T64,64")) == (0, 1)
    world = ls.parse("o!", rule=down, size=64)
    assert moves(ls.parse("o!", rule=world.rule.replace(":P", ":T"))) == (0, 1)
    assert moves(ls.parse("o!", rule=ls.parse("o!", rule=down).rule + ":T9,9")) == (0, 1)
    for text in (world.rule.replace(":P", ":T"), world.rule.partition(":")[0] + ":T32,32"):
        world.rule = text
        assert moves(world) == (0, 1) and ":T" in world.rule
    world.rule = f"{left}:T64,64"
    assert moves(world) == moves(ls.parse("o!", rule=left.name)) == (-1, 0)


def rarely(cell, neighbours, draw):
    return cell or draw() < 1e-9


OWN_GENERATOR = np.random.default_rng(1)
OWN_RANDOM = random.Random(1)


@pytest.mark.parametrize(
    "function",
    [
        partial(rarely, draw=random.random),
        partial(rarely, draw=np.random.random),
        lambda cell, _: cell or OWN_GENERATOR.random() < 1e-9,
        lambda cell, _, chance=OWN_RANDOM: cell or chance.random() < 1e-9,
    ],
)
def test_a_function_that_draws_random_numbers_is_refused_however_rare_the_event(function):
    with pytest.raises(ls.OptionError, match=r"draws random numbers.*ls\.Simulation"):
        ls.make_rule(function)
