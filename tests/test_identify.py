import numpy as np
import pytest
import reference
from hypothesis import given
from strategies import seeds

import lifescope as ls
from lifescope import Identity
from lifescope.engine.analysis import identify
from lifescope.engine.formats import apgcode


@pytest.mark.parametrize(
    ("pattern", "identity"),
    [
        ("2o$2o!", Identity("still life", 1, (0, 0), "xs4_33", 0)),
        ("2o$o!", Identity("still life", 1, (0, 0), "xs4_33", 1)),
        ("4o!", Identity("still life", 1, (0, 0), "xs6_696", 2)),
        ("#CXRLE Gen=50\nx = 3, y = 1\n3o!", Identity("oscillator", 2, (0, 0), "xp2_7", 50)),
        ("10o!", Identity("oscillator", 15, (0, 0), "xp15_4r4z4r4", 2)),
        ("bo$2bo$3o!", Identity("spaceship", 4, (1, 1), "xq4_153", 0)),
        ("bo2bo$o$o3bo$4o!", Identity("spaceship", 4, (-2, 0), "xq4_6frc", 0)),
        ("xp2_31a08zy0123cko", Identity("oscillator", 2, (0, 0), "xp2_31a08zy0123cko", 0)),
        ("6bo$2o$bo3b3o!", Identity("dies", settles_at=130)),
        ("x = 0, y = 0\n!", Identity("dies", settles_at=0)),
        ("x = 2, y = 2, rule = /2/3\n2A$2B!", Identity("spaceship", 1, (0, -1), None, 0)),
        (
            "x = 3, y = 3, rule = B3/S23:T9,7\nbo$2bo$3o!",
            Identity("spaceship", 4, (1, 1), "xq4_153", 0),
        ),
        (
            "x = 3, y = 3, rule = B3/S23:T0,7\nbo$2bo$3o!",
            Identity("spaceship", 4, (1, 1), "xq4_153", 0),
        ),
        (
            "x = 3, y = 3, rule = B3/S23:P20,20\nbo$2bo$3o!",
            Identity("still life", 1, (0, 0), "xs4_33", 35),
        ),
        ("x = 8, y = 1, rule = B3/S23:T8,2\n8o!", Identity("still life", 1, (0, 0), None, 0)),
    ],
)
def test_what_a_pattern_settles_into(pattern, identity):
    world = ls.parse(pattern)
    before = reference.state_of(world)
    assert world.identify() == identity
    assert reference.state_of(world) == before


def test_it_gives_up_after_the_bound():
    assert ls.load("gosper-glider-gun").identify(200) == Identity("unknown")
    assert ls.load("diehard").identify(129).kind == "unknown"
    assert ls.load("diehard").identify(130).kind == "dies"


def test_a_match_of_hashes_is_confirmed_on_the_cells(monkeypatch):
    monkeypatch.setattr(identify, "_digest", lambda data: b"all the same")
    assert ls.load("r-pentomino").identify(30).kind == "unknown"
    assert ls.load("pulsar").identify().period == 3


@pytest.mark.parametrize("name", ["loafer", "koks-galaxy", "morley-glider", "beehive"])
def test_the_code_is_the_same_in_every_phase_and_orientation_and_gives_the_object_back(name):
    world = ls.load(name)
    code = world.identify().apgcode
    for turns in range(4):
        cells = np.rot90(world.step().to_array(), turns)[::-1]
        assert ls.from_array(cells, rule=world.rule, edges="open").identify().apgcode == code
    assert ls.load(code, rule=world.rule).identify().apgcode == code


def test_a_code_is_turned_only_as_the_rule_allows():
    world = ls.parse("bo$o!", rule="B/S0H")
    code = world.identify().apgcode
    assert code == "xs2_21" and ls.load(code, rule=world.rule).step().population == 2


@given(seeds)
def test_a_code_decodes_to_its_cells(seed):
    cells = reference.random_cells(seed, 0, 0, 130, 23, density=(0.005, 0.3)[seed % 2]) | {
        (0, 0): 1
    }
    code = apgcode.encode(reference.world_of(cells).to_array())
    assert reference.cells_of(ls.load(f"xs1_{code}")) == cells
