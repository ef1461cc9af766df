"""The command that replaces a world with a new random soup."""

import re

import pytest
from helpers.reference import state_of

import lifescope as ls
from lifescope.viewer.workspace import status_text


def test_a_new_soup_keeps_the_recipe_and_shows_its_seed(drive):
    driver = drive(ls.soup(90, 50, 0.2, seed=1, rule="HighLife", edges="dead"))
    driver.press("Space", "N", "Space", "R")
    seed = int(re.search(r"seed (\d+)", status_text.title(driver.workspace.report))[1])
    assert seed != 1
    assert state_of(driver.world) == state_of(
        ls.soup(90, 50, 0.2, seed, rule="HighLife", edges="dead")
    )


def test_a_new_soup_on_the_plane_is_brought_into_sight(drive):
    driver = drive(ls.parse(f"#CXRLE Pos={2**40},0\nx = 3, y = 1\n3o!"))
    driver.press("]", "N")
    driver.wait(3)
    assert driver.world.bounds == ls.Rect.centred(1024, 1024)
    assert driver.workspace.camera.view.visible().contains(driver.world.bounds)


@pytest.mark.parametrize("grid", ["T20,20", "P70,9", "T0,20", ""])
def test_a_new_soup_fits_a_grid_that_has_changed(drive, grid):
    driver = drive(ls.soup(64, density=0, seed=1))
    driver.set_rule(f"B3/S23:{grid}")
    driver.press("N")
    sides = [int(side) or 64 for side in (grid[1:] or "0,0").split(",")]
    assert driver.world.rule == f"B3/S23:{grid}".removesuffix(":") and len(driver.tabs) == 2
    assert [driver.world.soup.width, driver.world.soup.height] == sides
