"""Splitting periodic cells into the objects that would each run the same alone."""

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.analysis import objects_of
from lifescope.engine.rules import parse_rule


def objects(pattern, rule="Life"):
    return objects_of(ls.parse(pattern).to_array(), parse_rule(rule))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("2ob2o$2ob2o!", {"xs4_33": 2}),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}),
        ("2o$o2bo$2b2o!", {"xs6_39c": 1}),
        ("2o$2o$2b2o$2b2o!", {"xp2_318c": 1}),
        ("2o$2o2$4o$o2bo!", {"xs10_32qr": 1}),
        ("2o$2o2$4o$o2bo3$2ob2o$2ob2o!", {"xs10_32qr": 1, "xs4_33": 2}),
        ("bo4bo$2bo4bo$3o2b3o!", {"xq4_153": 2}),
        ("bo2bo$o$o3bo$4o!", {"xq4_6frc": 1}),
        ("b2o$2o$bo!", None),
        ("bo5b2o$2bo4b2o$3o!", None),
    ],
)
def test_what_would_run_the_same_alone_is_an_object(pattern, expected):
    assert objects(pattern) == expected


@pytest.mark.parametrize("name", ["pulsar", "pentadecathlon", "queen-bee-shuttle", "sir-robin"])
def test_one_object_has_the_code_that_identify_gives_it(name):
    world = ls.load(name)
    assert objects_of(world.to_array(), parse_rule("Life")) == {world.identify().apgcode: 1}


def test_objects_are_turned_as_their_grid_and_rule_allow():
    dominoes = "2o3bo3bo$5bo4bo!"
    assert objects(dominoes, "B/S1H") == {"xs2_3": 3}
    assert objects(dominoes, "B/S1") == {"xs2_3": 2, "xs2_12": 1}
    assert objects(dominoes, "B/S01V") == {"xs2_3": 2, "xs1_1": 2}


def test_a_vast_object_is_oversized():
    assert objects_of(np.eye(201, dtype=np.uint8), parse_rule("B/S12")) == {"ov_s201": 1}


@pytest.mark.parametrize("rule", ["B03/S23", "/2/3", "WireWorld", "R2,C0,S2-3,B3"])
def test_other_rules_are_refused(rule):
    with pytest.raises(
        ls.RuleError, match=r"two states and a 3×3 neighbourhood, and does not .*B0"
    ):
        objects("o!", rule)
