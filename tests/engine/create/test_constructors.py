"""Making worlds from arrays, from seeds, and with options that override a pattern's own."""

import hashlib

import numpy as np
import pytest
from helpers.reference import cells_of

import lifescope as ls


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_an_array_is_copied_and_comes_back_as_it_went_in(dtype):
    cells = np.random.default_rng(1).integers(0, 2, (70, 131)).astype(dtype).T
    world, kept = ls.from_array(cells), cells.copy()
    cells[:] = 0
    world.to_array()[:] = 0
    assert world.rule == "B3/S23:P70,131"
    assert world.to_array().dtype == np.uint8 and np.array_equal(world.to_array(), kept)


def test_an_array_carries_states():
    cells = np.arange(256).reshape(16, 16)
    assert np.array_equal(ls.from_array(cells, rule="/2/256").to_array(), cells)


@pytest.mark.parametrize(
    "cells", [[1, 0], [[]], [[1], [1, 0]], [[0.5]], [[np.nan]], [[-1]], [[256]], [[2]], [["1"]]]
)
def test_an_array_of_anything_else_is_refused(cells):
    with pytest.raises(ls.OptionError):
        ls.from_array(cells)


@pytest.mark.parametrize("density", [0, 0.0005, 0.3, 0.5, 0.99999999, 1])
def test_a_soup_has_its_density(density):
    world = ls.soup(2001, 1500, density, seed=4)
    assert world.rule == "B3/S23:T2001,1500"
    assert world.population == pytest.approx(
        density * 2001 * 1500, rel=0.1 if density < 0.1 else 0.003
    )


def test_a_seed_gives_the_same_cells_for_ever(engine):
    for edges in ("wrap", "dead", "open"):
        cells = ls.soup(3000, 1000, 0.3, seed=1, edges=edges, engine=engine).to_array()
        assert hashlib.sha256(cells).hexdigest()[:16] == "91d1382df3315730"
    unseeded = ls.soup(64)
    assert cells_of(ls.soup(64, seed=unseeded.soup.seed)) == cells_of(unseeded)


@pytest.mark.parametrize(
    ("grid", "options", "rule", "corner"),
    [
        ("", {"size": (9, 7)}, "B3/S23:P9,7", (-1, -1)),
        ("", {"size": 3, "edges": "wrap"}, "B3/S23:T3,3", (-1, -1)),
        ("", {"rule": "B36/S23:T20,20"}, "B36/S23:T20,20", (1, 1)),
        ("", {"rule": "B36/S23:T4,4"}, "B36/S23:T4,4", (-1, -1)),
        (":T10,8", {"rule": "HighLife"}, "B36/S23:T10,8", (1, 1)),
        (":T10,8", {"rule": "HighLife:"}, "B36/S23", (1, 1)),
        (":T10,8", {"edges": "dead"}, "B3/S23:P10,8", (1, 1)),
        (":T10,8", {"edges": "open"}, "B3/S23", (1, 1)),
        (":T10,8", {"size": (30, 30)}, "B3/S23:T30,30", (-1, -1)),
        (":K10*+1,8", {"size": (31, 30)}, "B3/S23:K31*,30", (-1, -1)),
    ],
)
def test_options_override_what_the_pattern_says(grid, options, rule, corner):
    world = ls.parse(f"#CXRLE Pos=1,1\nx = 3, y = 3, rule = B3/S23{grid}\nbo$2bo$3o!", **options)
    assert (world.rule, world.bounds[:2]) == (rule, corner)


def test_an_array_keeps_its_place_on_a_board_of_its_own_size(tmp_path):
    np.save(tmp_path / "a.npy", cells := np.pad([[1, 1], [1, 1]], (0, 8)))
    assert np.array_equal(ls.load(tmp_path / "a.npy", size=10).to_array(), cells)
    with pytest.raises(ls.FileError, match="cannot hold the rule"):
        ls.soup(9, rule="HighLife").save(tmp_path / "b.npy")


def test_a_generator_seeds_a_series_of_soups_that_can_each_be_made_again():
    random = np.random.default_rng(7)
    first, second = (ls.soup(32, seed=random) for _ in range(2))
    assert not np.array_equal(first, second)
    assert np.array_equal(first, ls.soup(32, seed=np.random.default_rng(7)))
    assert np.array_equal(second, ls.soup(32, seed=second.soup.seed))
