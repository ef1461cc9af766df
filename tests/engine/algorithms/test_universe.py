"""Every universe keeps each promise of `Universe`, and an `Automaton` its promises of memory."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import reference
from helpers.reference import LIFE, bounds_of, cells_of, random_cells, world_of

import lifescope as ls
from lifescope import Rect
from lifescope.engine.algorithms.auto import Request, UniverseFactory
from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid import ribbon
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.quadtree import Quadtree
from lifescope.engine.rules import parse_with_grid
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of

AREA = Rect.centred(70, 20)
RULE = reference.Rule(frozenset({3}), frozenset({2, 3}), states=4)
ROOMY = Budget(10**8)
KINDS = [
    *itertools.product(["numpy", "numba"], ["", ":T70,20", ":T0,20"]),
    ("gpu", ":T70,20"),
    ("hashlife", ""),
]
RULE_AS_RANGED = "R1,C4,S2-3,B3"
RANGED_KINDS = [*itertools.product(["numpy", "numba"], ["", ":T70,20"]), ("gpu", ":T70,20")]


def blocks_of(cells):
    left, top, width, height = bounds_of(cells)
    return Blocks.from_states(array_of(cells, Rect(left, top, width, height)), left, top)


def array_of(cells, rect):
    states = np.zeros((rect.height, rect.width), np.uint8)
    for (x, y), state in cells.items():
        states[y - rect.y, x - rect.x] = state
    return states


def held_in(cells):
    if cells.bounds is None:
        return {}
    words = cells.dense(cells.bounds)
    planes = np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")
    return reference.from_array(sum(bit << n for n, bit in enumerate(planes)), *cells.bounds[:2])


@pytest.mark.parametrize(
    ("text", "engine", "grid", "thin_from"),
    [
        *((RULE, *kind, ribbon.LONG) for kind in KINDS),
        (RULE, "numpy", ":T70,20", 64),
        (RULE, "numba", ":T0,20", 64),
        *((RULE_AS_RANGED, *kind, ribbon.LONG) for kind in RANGED_KINDS),
    ],
    ids=str,
)
def test_a_universe_keeps_the_protocol(text, engine, grid, thin_from, monkeypatch):
    monkeypatch.setattr(ribbon, "LONG", thin_from)
    monkeypatch.setattr(sizes, "_VERY_WIDE", thin_from)
    rule, topology = parse_with_grid(f"{text}{grid}")
    factory = UniverseFactory(rule, topology, ROOMY)
    universe = factory.make(engine, Blocks.empty(), 5)
    names = [*Universe.__annotations__, *(name for name in vars(Universe) if name[0] != "_")]
    assert all(hasattr(universe, name) for name in names)
    assert (universe.engine, universe.jumps) == (engine, engine == "hashlife")
    assert (universe.generation, universe.population(), universe.bounds()) == (5, 0, None)

    def check(cells):
        bounds = Rect(*bounds_of(cells))
        assert (universe.population(), universe.bounds()) == (len(cells), bounds)
        assert np.array_equal(universe.read(bounds), array_of(cells, bounds))
        assert held_in(universe.snapshot()) == cells
        raster = universe.raster(bounds, 0, None)
        assert reference.from_array(raster.texels, raster.x, raster.y) == cells
        part = {(x, y): state for (x, y), state in cells.items() if x >= -3 and y < 4}
        assert held_in(universe.extract(Rect(-3, -500, 900, 504))) == part

    def stepped(cells, generations):
        goal = universe.generation + generations
        while universe.generation < goal:
            universe.step(goal - universe.generation, lambda: False)
        assert universe.generation == goal
        return reference.step(cells, RULE, generations, (topology.width, topology.height), True)

    first = cells = random_cells(1, *AREA, RULE.states)
    universe.fill(AREA, array_of(cells, AREA))
    snapshot = universe.snapshot()
    check(cells)
    check(cells := stepped(cells, 3))

    for seed, held_as in enumerate([lambda blocks: blocks, Quadtree.of]):
        change = random_cells(seed, -9, -7, 40, 11, RULE.states)
        universe.toggle(held_as(blocks_of(change)))
        states = {at: cells.get(at, 0) ^ change.get(at, 0) for at in cells | change}
        check(cells := {at: state for at, state in states.items() if state})

    universe.skip(2**70)
    assert universe.generation == 8 + 2**70
    check(cells := stepped(cells, 1))

    held = universe.nbytes
    universe.allow(Budget(1))
    universe.trim()
    assert 0 < universe.nbytes <= held
    check(cells)

    universe.allow(ROOMY)
    factory.load("numba").result()
    universe.use_numba()
    assert universe.engine == {"numpy": "numba"}.get(engine, engine)
    check(stepped(cells, 4))
    assert held_in(snapshot) == first


@pytest.mark.parametrize(("engine", "grid"), [*KINDS, ("auto", "")])
def test_a_world_allowed_only_what_it_holds_is_restored_read_and_saved(engine, grid, tmp_path):
    cells = random_cells(2, *AREA)
    world = world_of(cells, f"B3/S23{grid}", engine=engine)
    automaton = automaton_of(world)
    start = automaton.snapshot()
    later = cells_of(world.step(300))
    automaton.trim()
    automaton.allow(Budget(automaton.nbytes))
    assert automaton.factory.budget.limit == automaton.nbytes

    automaton.restore(automaton.snapshot())
    assert cells_of(world) == cells_of(world.copy()) == later
    for name in ("a.rle", "a.mc"):
        world.save(tmp_path / name)
        assert cells_of(ls.load(tmp_path / name)) == later
    automaton.restore(start)
    assert (world.generation, cells_of(world)) == (0, cells)


def test_another_grid_must_fit_the_allowance():
    automaton = automaton_of(ls.load("glider", engine="numpy"))
    automaton.allow(Budget(100_000))
    _, torus = parse_with_grid("Life:T1000,1000")
    with pytest.raises(ls.LimitError, match="the limit is 98 KiB"):
        automaton.restore(replace(automaton.snapshot(), topology=torus))
    assert (automaton.rule_text, automaton.population) == ("B3/S23", 5)


@pytest.mark.parametrize(
    ("engine", "grid"), [("numpy", ""), ("numba", ""), ("hashlife", ""), ("numba", ":T0,20")]
)
def test_an_allowance_that_comes_and_goes_loses_no_cells(engine, grid):
    expected = world_of(random_cells(3, *AREA), f"B2/S0{grid}", engine="numba")
    world = world_of(cells_of(expected), expected.rule, engine=engine)
    automaton, refusals = automaton_of(world), 0
    for turn, limit in enumerate([1, 3000, 10**8, 20_000, 1, 10**8, 1, 10**8]):
        automaton.allow(Budget(limit))
        if turn % 3 == 0:
            automaton.trim()
        held = automaton.nbytes
        try:
            automaton.step_towards(Request(world.generation + 90, lambda: False))
        except ls.LimitError:
            refusals += 1
            assert engine == "hashlife" or automaton.nbytes <= max(held, limit)
        expected.step(world.generation - expected.generation)
        assert world.bounds == expected.bounds
        assert np.array_equal(world.to_array(), expected.to_array())
    assert refusals and world.generation >= 3 * 90


@pytest.mark.parametrize("engine", ["numpy", "numba", "hashlife"])
def test_trimming_frees_what_stepping_gathered(engine):
    world = ls.load("glider", engine=engine).step(40)
    automaton, cells = automaton_of(world), cells_of(world)
    assert automaton.nbytes > 100_000
    automaton.trim()
    assert automaton.nbytes < 12_000
    assert cells_of(world.step(9)) == reference.step(cells, LIFE, 9)


def test_a_need_just_over_the_limit_does_not_read_as_equal_to_it():
    with pytest.raises(ls.LimitError, match=r"^it needs more memory, and the limit is 977 KiB;"):
        Budget(10**6).check(10**6 + 1, "it")
