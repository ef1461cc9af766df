"""Ash, guns and puffers, and the measures of what repeats. Many of these try to fool it."""

import math
import random

import numpy as np
import pytest
from helpers import reference

import lifescope as ls
from lifescope import Rect
from lifescope.engine.analysis.identify import identify
from lifescope.engine.analysis.identity import speed_of
from lifescope.engine.world import automaton_of

GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]])


def put(world, cells, x, y):
    world[Rect(x, y, cells.shape[1], cells.shape[0])] = cells
    return world


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("pulsar", {"mod": 3, "heat": 42.7, "volatility": 0.73, "strict_volatility": 0.73}),
        ("pulsar", {"name": "pulsar", "rules": ("B3/S23", "B3578/S023678"), "speed": None}),
        ("pentadecathlon", {"mod": 15, "heat": 22.4, "volatility": 1, "strict_volatility": 1}),
        ("pentadecathlon", {"rules": ("B3/S23", "B3/S023")}),
        ("glider", {"speed": "c/4 diagonal", "heat": 4, "rules": ("B3/S23", "B3678/S0235678")}),
        ("glider", {"isotropic_rules": ("B3aijn/S2ae3jnr", "B2ikn34-r5-n678/S0234-k5678")}),
        (
            "lwss",
            {
                "name": "LWSS",
                "mod": 2,
                "speed": "c/2",
                "heat": 11,
                "rules": ("B3/S23", "B3468/S2378"),
            },
        ),
        ("sir-robin", {"speed": "(2,1)c/6", "volatility": None}),
        ("r-pentomino", {"kind": "ash", "settles_at": 1103, "period": None, "apgcode": None}),
        ("acorn", {"kind": "ash", "settles_at": 5206}),
        (
            "gosper-glider-gun",
            {"kind": "gun", "period": 30, "objects": {"xq4_153": 1}, "speed": None},
        ),
        ("b-52-bomber", {"kind": "gun", "period": 104, "objects": {"xq4_153": 2}}),
        ("block-laying-switch-engine", {"kind": "puffer", "period": 288, "speed": "c/12 diagonal"}),
        ("block-laying-switch-engine", {"objects": {"xs4_33": 8}, "settles_at": None}),
        (
            "blinker-puffer",
            {"kind": "puffer", "period": 8, "speed": "c/2", "objects": {"xp2_7": 1}},
        ),
        ("space-rake", {"kind": "puffer", "period": 20, "speed": "c/2", "objects": {"xq4_153": 1}}),
    ],
)
def test_published_values(name, published):
    found = ls.load(name).identify()
    for key, value in published.items():
        close = 0.05 if key == "heat" else 0.005
        wanted = pytest.approx(value, abs=close) if isinstance(value, float) else value
        assert getattr(found, key) == wanted


def test_speeds_are_written_as_people_write_them():
    moves = ((0, -2), 5), ((-3, 0), 3), ((2, -2), 7), ((-2, 4), 12), ((0, 0), 2)
    assert [speed_of(*move) for move in moves] == ["2c/5", "c", "2c/7 diagonal", "(2,1)c/6", None]
    assert speed_of((1, 1), 4, is_hexagonal=True) == speed_of((0, 1), 4, is_hexagonal=True)


def test_strict_volatility_counts_only_cells_of_the_full_period():
    found = put(ls.load("pulsar"), np.ones((1, 3), int), 30, 30).identify()
    assert (found.period, found.strict_volatility, found.name) == (6, 0, None)
    assert "1 × blinker, 1 × pulsar" in str(found) and found.apgcode not in str(found)


@pytest.mark.parametrize(
    ("pattern", "rule"),
    [("t-ship", None), ("morley-glider", None), ("2o!", "B2/S34H"), ("o$bo!", "B2/SV")],
)
def test_it_works_at_both_ends_of_its_range_of_rules(pattern, rule):
    world = ls.parse(pattern, rule=rule) if rule else ls.load(pattern)
    found = world.identify()
    for end in found.rules + (found.isotropic_rules or ()):
        other = world.copy()
        other.rule = end
        assert np.array_equal(other.history(12), world.copy().history(12))


@pytest.mark.parametrize("distance", [50, 3000, 10**6])
def test_ships_that_will_collide_are_not_ash(distance):
    world = put(ls.load("glider"), GLIDER[::-1, ::-1], distance, distance)
    found = world.identify(2000)
    assert (found.kind == "unknown") == (distance > 50)
    assert found.kind == "unknown" or found.settles_at > distance
    passing = put(ls.load("glider"), GLIDER[::-1, ::-1], distance + 20, distance).identify(2000)
    assert (passing.kind, passing.settles_at) == ("ash", 0)


def test_a_fast_ship_will_catch_a_slow_one():
    loafer, lwss = (ls.load(name).to_array() for name in ("loafer", "lwss"))
    assert put(ls.load("loafer"), lwss, 50_000, 0).identify(2000).kind == "unknown"
    assert put(ls.load("lwss"), loafer, 50_000, 0).identify(2000).kind == "ash"


def test_the_lifespan_includes_a_brush_that_leaves_both_as_they_were():
    def brushing(cell, around):
        """A lone cell moves east, a column stays, and a spark appears between the two."""
        live = {place for place, state in enumerate(around) if state}
        return int(bool(live) and live <= {0, 4}) if cell else int(live in ({6}, {0, 4}))

    world = ls.parse("o2$300bo$300bo!", rule=ls.make_rule(brushing, states=2))
    found = world.identify()
    assert np.flatnonzero(world.populations(400) != 3).tolist() == [301]
    assert (found.kind, found.settles_at) == ("ash", 302)


@pytest.mark.parametrize("name", ["gosper-glider-gun", "space-rake", "blinker-puffer"])
def test_a_source_that_something_will_hit_much_later_is_unknown(name):
    """A block goes where the pattern will get to, far beyond the bound."""
    later = reference.cells_of(ls.load(name).step(20_000))
    for pick in min, max:
        for x, y in {pick(later), pick(later, key=lambda cell: cell[1])}:
            if abs(x) + abs(y) > 2000:
                assert (
                    put(ls.load(name), np.ones((2, 2), int), x, y).identify(1000).kind == "unknown"
                )
    assert put(ls.load(name), np.ones((2, 2), int), 7000, 3000).identify(1000).period


def test_a_gun_is_not_safe_from_a_ship_on_its_way():
    lwss = ls.load("lwss").to_array()
    for y, kind in (0, "unknown"), (3000, "unknown"), (-3000, "gun"):
        # It heads west: for the gun, for where the stream will be by then, or for nothing.
        assert put(ls.load("gosper-glider-gun"), lwss, 10**5, y).identify(1000).kind == kind


def test_streams_that_will_cross_are_not_taken_to_go_on():
    gun = ls.load("gosper-glider-gun").to_array()
    assert put(ls.load("gosper-glider-gun"), gun[:, ::-1], 9000, 0).identify(1000).kind == "unknown"
    both = put(ls.load("gosper-glider-gun"), gun[:, ::-1], -80, 0).identify(1000)
    assert (both.kind, both.period, both.objects) == ("gun", 30, {"xq4_153": 2})


def check_claim(world, found, far=12_000):
    """Against the populations long after, which any collision would upset."""
    if found.kind == "ash":
        assert world.step(far).census() == found.objects
    elif found.kind in ("gun", "puffer"):
        lag = math.lcm(found.period, 4, 7)  # Ships that have escaped have periods too.
        before = world.step(2400).population
        gain = world.step(lag).population - before
        times = far // lag
        assert world.step(times * lag).population == before + (times + 1) * gain


def test_claims_about_random_pairs_hold_long_after(seeds=range(12)):
    names = [
        "gosper-glider-gun",
        "space-rake",
        "blinker-puffer",
        "glider",
        "lwss",
        "loafer",
        "block",
    ]
    kinds = set()
    for seed in seeds:
        draw = random.Random(seed)
        world = ls.load(draw.choice(names))
        for _ in range(draw.randint(1, 2)):
            cells = np.rot90(ls.load(draw.choice(names[3:])).to_array(), draw.randrange(4))
            far = draw.randint(100, 900)
            dx, dy = draw.choice([(1, 1), (1, 0), (-1, 0), (-1, 1), (-1, -1), (0, 1)])
            put(world, cells, far * dx + draw.randint(-15, 15), far * dy + draw.randint(-15, 15))
        found = world.identify(600)
        kinds.add(found.kind)
        check_claim(world, found, 12_000)
    assert len(kinds) > 2


def test_a_selection_is_identified_alone_and_on_the_plane():
    world = ls.soup(density=0, rule="B3/S23:P40,40")
    world[Rect(0, 0, 3, 3)] = GLIDER
    world[Rect(10, 10, 2, 2)] = 1
    automaton = automaton_of(world)
    found = identify(automaton.snapshot(), automaton.budget, 100, selection=Rect(-2, -2, 8, 8))
    assert found.name == "glider"


def test_a_selection_of_offset_rows_keeps_its_neighbours():
    for rows in "odd", "even":
        world = ls.soup(density=0, rule=f"B/S1H@{rows}:P10,10")
        world[4, 4] = world[5, 3 if rows == "odd" else 5] = 1
        automaton = automaton_of(world)
        found = identify(automaton.snapshot(), automaton.budget, 9, selection=world.bounds)
        assert found.kind == world.identify().kind == "still life"
