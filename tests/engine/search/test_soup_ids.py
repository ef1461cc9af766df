"""Soups by apgsearch's IDs, as patterns."""

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.grid.soup import soup_family
from lifescope.engine.search import soups


def cells_of(name, **options):
    world = ls.load(name, **options)
    return np.asarray(world[world.bounds])


def test_a_soup_is_the_digest_of_its_id():
    top_row = "".join(".o"[cell] for cell in cells_of("soup:k_lifescope0")[0])
    assert top_row == "oo.....oooooo..o"


@pytest.mark.parametrize("name", soups.SYMMETRIES)
def test_a_soup_has_the_symmetry_that_it_is_named_for(name):
    cells = cells_of(f"soup:{name.lower()}/k_lifescope1")
    symmetry = soup_family(name)
    assert symmetry.name_for(*cells.shape[::-1]) == name
    assert all(np.array_equal(turn.map_array(cells), cells) for turn in symmetry.turns)


def test_a_soup_takes_a_rule_and_a_board():
    world = ls.load("soup:k_lifescope0", rule="HighLife", size=40, edges="wrap")
    assert world.rule == "B36/S23:T40,40"
    assert world.population == ls.load("soup:k_lifescope0").population


def test_an_id_with_a_slash_has_a_name_that_opens_it():
    assert np.array_equal(cells_of(soups.pattern_name("a/b0")), soups.soups_of(["a/b0"])[0])


@pytest.mark.parametrize(("name", "said"), [("soup:", "has no ID"), ("soup:D8/k_0", "D8_1, D8_4")])
def test_a_bad_soup_is_refused(name, said):
    with pytest.raises(ls.OptionError, match=said):
        ls.load(name)
