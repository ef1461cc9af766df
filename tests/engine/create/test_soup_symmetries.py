"""Symmetric soups, and the dialog that describes a new world."""

import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner

import lifescope as ls
from lifescope.cli.run import run

MOVES = {
    "half": lambda cells: np.rot90(cells, 2),
    "quarter": np.rot90,
    "rows": np.flipud,
    "columns": np.fliplr,
    "diagonal": np.transpose,
    "other diagonal": lambda cells: np.rot90(cells, 2).T,
}
KEPT = {
    "C1": set(),
    "C2": {"half"},
    "C4": {"half", "quarter"},
    "D2_+": {"rows"},
    "D2_x": {"diagonal"},
    "D4_+": {"half", "rows", "columns"},
    "D4_x": {"half", "diagonal", "other diagonal"},
    "D8": set(MOVES),
}


def moves_of(world):
    cells = world.to_array()
    return {name for name, move in MOVES.items() if np.array_equal(move(cells), cells)}


@pytest.mark.parametrize("family", KEPT)
def test_a_soup_has_its_symmetry_and_no_more(family):
    sizes = [(side, side) for side in (15, 16, 64, 65, 131)]
    if family in ("C2", "D2_+", "D4_+"):
        sizes += [(70, 9), (9, 70), (5, 70001), (70001, 6)]
    for size in sizes:
        assert moves_of(ls.soup(*size, seed=1, symmetry=family)) == KEPT[family], size
        assert ls.soup(*size, 1, symmetry=family).population == size[0] * size[1]


@pytest.mark.parametrize("family", KEPT)
@pytest.mark.parametrize("side", [5, 6])
def test_every_cell_has_the_density_even_on_an_axis(family, side):
    soups = (ls.soup(side, density=0.3, seed=seed, symmetry=family) for seed in range(250))
    shares = np.mean([soup.to_array() for soup in soups], axis=0)
    # A cell with two chances would be alive in 0.51 of them.
    assert np.abs(shares - 0.3).max() < 0.1


def test_a_full_name_goes_with_the_parity_of_the_sides():
    odd, mixed, even = (7, 7), (8, 7), (8, 8)
    names = {
        odd: "C2_1 C4_1 D2_+1 D2_x D4_+1 D4_x1 D8_1",
        mixed: "C2_2 D2_+1 D4_+2",
        even: "C2_4 C4_4 D2_+2 D2_x D4_+4 D4_x4 D8_4",
    }
    for size, listed in names.items():
        for name in listed.split():
            (family,) = (one for one in KEPT if name.startswith(one))
            bare, full = (ls.soup(*size, seed=1, symmetry=one) for one in (family.lower(), name))
            assert bare == full
            assert bare.soup.symmetry == name
    assert ls.soup(symmetry="D8_1").shape == (1023, 1023)


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"width": 16, "symmetry": "D8_1"}, "make it 15x15"),
        ({"width": 30, "height": 20, "symmetry": "C4"}, "make it 20x20"),
        ({"symmetry": "C4_2"}, "there is no symmetry"),
        ({"symmetry": 8}, "there is no symmetry"),
        ({"symmetry": "D8", "rule": "B2/S34H"}, "use C2, D2_x or D4_x"),
    ],
)
def test_a_symmetry_that_cannot_be_is_refused(given, told):
    with pytest.raises(ls.LifescopeError, match=told):
        ls.soup(**given)


@pytest.mark.parametrize("family", ["C2", "D2_x", "D4_x"])
def test_hexagons_keep_the_symmetries_that_they_are_allowed(family):
    world = ls.soup(33, seed=1, symmetry=family, rule="B2/S34H")
    assert moves_of(world.step(9)) == KEPT[family]


def test_a_soup_that_was_pickled_without_a_symmetry_has_none():
    world = ls.soup(8, seed=1)
    del vars(world.soup)["symmetry"]
    assert pickle.loads(pickle.dumps(world)).soup == ls.soup(8, seed=1).soup


def test_the_command_line_makes_the_same_soup():
    options = ["--size", "20x20", "--seed", "3", "--symmetry", "D8", "-g", "0", "--json"]
    told = json.loads(CliRunner().invoke(run, ["--soup", "0.4", *options]).stdout)
    assert told["population"] == ls.soup(20, 20, 0.4, 3, symmetry="D8").population
    refused = CliRunner().invoke(run, ["--symmetry", "D8", "-g", "0"])
    assert "--symmetry is for a soup" in str(refused.exception)


def test_the_dialog_remembers_and_a_new_soup_keeps_the_symmetry(drive):
    driver = drive(ls.soup(8, rule="Seeds"))
    driver.press("Ctrl+Shift+N")
    chosen = {"Size": "31", "Edges": "dead", "Density": "0.4", "Symmetry": "C4", "Seed": "5"}
    driver.answer(**chosen)
    first = driver.world
    assert first == ls.soup(31, 31, 0.4, 5, symmetry="C4", edges="dead", rule="Seeds")
    driver.press("N")
    assert driver.world != first
    assert moves_of(driver.world) == KEPT["C4"]

    # The rule is the world's, until one is chosen in the dialog.
    driver.set_rule("B3/S23")
    driver.press("Ctrl+Shift+N")
    assert driver.dialog.values == chosen | {"Rule": "B3/S23"}
    driver.answer(Rule="HighLife")
    driver.set_rule("B3/S23")
    driver.press("Ctrl+Shift+N")
    assert driver.dialog.values == chosen | {"Rule": "HighLife"}


def test_a_change_of_rule_can_rerun_the_soup_and_loses_no_edit(drive):
    driver = drive(ls.soup(24, seed=2, symmetry="D4_+"))
    workspace = driver.workspace

    def change_to(rule):
        workspace.opener.change_rule(workspace.active, rule)
        driver.wait(0)

    workspace.opener.reruns_soups = True
    driver.go_to(9)
    for rule in ("HighLife", "B03/S23", "345/2/4"):
        change_to(rule)
        assert driver.world == ls.soup(24, seed=2, symmetry="D4_+", rule=rule)
    change_to("B9/S")
    assert "counts 9 neighbours" in workspace.editor.rule_error
    assert driver.tabs == ["soup (seed 2)"]
    driver.drag((0, 0))
    change_to("Life")
    assert driver.tabs == ["soup (seed 2)*", "soup (seed 2)"]
