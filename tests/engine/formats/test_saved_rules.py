"""A saved world keeps its rule, even a table whose file is gone, or else the user is told."""

import pickle
import re

import numpy as np
import pytest
from gridkit import BoundedRectGrid
from helpers import golly, reference
from helpers.rule_samples import PATTERN, isolated_home, put, ripen, ripened

import lifescope as ls
from lifescope.engine.formats.catalogue import WRITABLE_FORMATS
from lifescope.engine.world import automaton_of


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    yield from isolated_home(tmp_path, monkeypatch)


@pytest.mark.parametrize("name", ["Ripen", "Seeds", "Life", "B2a3", "größer"])
@pytest.mark.parametrize(
    "suffix",
    [
        *(one.suffixes[0] for one in WRITABLE_FORMATS if one.holds_rule),
        ".rle.gz",
        ".npz",
        ".tif",
        ".pickle",
    ],
)
def test_a_saved_world_opens_without_its_rules_file(name, suffix, tmp_path):
    file = put(tmp_path / f"{name}.rule", ripen(8) + "# <A & B>\n" * 5000)
    cells = np.zeros((5, 6), np.uint8)
    cells[1, 1], cells[3, 4] = 1, 7
    world = ls.from_grid(BoundedRectGrid(cells), rule=file)
    file.unlink()
    if suffix == ".pickle":
        again = pickle.loads(pickle.dumps(world))
    else:
        world.save(path := tmp_path / f"saved{suffix}")
        again = ls.load(path)
        assert automaton_of(again).origin.loss == ""
    assert again == world and ripened(again) == 8


def test_saving_again_keeps_the_text_around_an_embedded_rule_and_adds_none(tmp_path):
    text = PATTERN + "Found today.\n" + ripen(5, "Other") + ripen(2)
    ls.parse(text).save(first := tmp_path / "first.rle")
    ls.load(first).save(second := tmp_path / "second.rle")
    assert first.read_text() == second.read_text()
    assert re.findall("Found today|@RULE .*", first.read_text()) == [
        "Found today",
        "@RULE Ripen",
        "@RULE Other",
    ]


def test_a_fault_in_an_embedded_rule_gets_the_line_of_the_pattern_file():
    with pytest.raises(ls.RuleError, match="the text, line 8: state 9 is too high"):
        ls.parse(PATTERN + ripen(9))
    with pytest.raises(ls.FileError, match="state 10, but the last state of Ripen is 8"):
        ls.parse(PATTERN.replace("A!", "J!") + ripen(2))


@pytest.mark.parametrize("name", ["out.rle", "out.mc"])
def test_golly_opens_a_file_that_embeds_its_rule(name, tmp_path):
    rule = reference.Scrambled(3, "V").made()
    rule.save(tmp_path)
    world = ls.soup(20, seed=1, rule=rule, edges="open")
    world.save(tmp_path / name)
    outcome = golly.evolve(tmp_path / name, world.rule, 0, 4, tmp_path, rules=tmp_path)
    golly.assert_agrees(world.step(4), outcome, tmp_path)


def test_saving_an_array_says_when_it_drops_the_rule(tmp_path, caplog):
    ls.from_array(np.eye(4)).save(tmp_path / "a.npy")
    assert not caplog.messages
    ls.from_array(np.eye(4), rule="HighLife").save(tmp_path / "a.npy")
    (notice,) = caplog.messages
    assert "cannot hold the rule and edges B36/S23:P4,4" in notice


@pytest.mark.parametrize("name", ["a.rle", "a.mc", "a.npz", "a.npy"])
@pytest.mark.parametrize("rule", ["B0/S", "B0123478/S01234678"])
def test_equal_worlds_stay_equal_under_a_rule_with_b0(tmp_path, name, rule):
    world = ls.from_array(np.random.default_rng(1).integers(2, size=(6, 7)))
    world.save(tmp_path / name)
    again = ls.load(tmp_path / name)
    assert again == world
    world.rule = again.rule = rule
    assert again.rule == f"{rule}:D7,6" and again.step(3) == world.step(3)
