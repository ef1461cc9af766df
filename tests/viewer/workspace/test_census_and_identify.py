"""The census and identify, as the window's keys and clicks use them."""

import threading

import pytest
from helpers.desktop import eventually

import lifescope as ls
from lifescope.viewer.workspace import status_text


def finished(driver, task):
    eventually(lambda: driver.wait(0) or not task.is_busy)
    return task.answer


def counted(driver):
    driver.press("F7")
    return finished(driver, driver.workspace.analysis.census)


def visit(driver, code):
    driver.workspace.analysis.visit_next(code)
    driver.wait(0.5)
    return driver.workspace.tools.selection


def identified(driver):
    driver.press("F6")
    return finished(driver, driver.workspace.analysis.identity)


def test_clicks_go_round_the_objects_of_a_world_that_had_not_settled(drive):
    driver = drive(ls.load("b-heptomino"))
    census = counted(driver)
    assert status_text.census_summary(census) == "Settled at generation 148 · 6 objects"
    assert driver.world.generation == 0
    places = []
    for _ in range(4):
        places.append(visit(driver, "xs4_33"))
        assert driver.workspace.camera.view.visible().contains(places[-1])
        assert identified(driver).name == "block"
    assert len(set(places)) == 3 and places[3] == places[0]
    assert driver.world.generation == 148
    driver.press("Ctrl+Z")
    assert driver.world.generation == 0


def test_a_ship_is_found_where_it_is_now(drive):
    driver = drive(ls.load("b-heptomino"))
    counted(driver)
    driver.go_to(201)
    visit(driver, "xq4_153")
    assert driver.world.generation == 201
    identity = identified(driver)
    fields = dict(status_text.identity_fields(identity))
    assert fields["Speed"] == "c/4 diagonal"
    assert identity.displacement == (1, -1) and fields["Moves"] == "1 right, 1 up each period"
    on_hexagons = dict(status_text.identity_fields(identity, is_hexagonal=True))
    assert on_hexagons["Moves"] == "x +1, y -1 each period"


def test_an_edited_world_is_counted_again_and_keeps_its_edit(drive):
    driver = drive(ls.load("blinker"))
    counted(driver)
    driver.drag((20, 20), (21, 20), (21, 21), (20, 21))
    task = driver.workspace.analysis.census
    assert task.is_outdated and visit(driver, "xp2_7") is None
    assert finished(driver, task).objects == {"xp2_7": 1, "xs4_33": 1}
    assert visit(driver, "xs4_33") == (20, 20, 2, 2) and driver.tabs[0].endswith("*")


@pytest.mark.parametrize("change", ["rule", "count"])
def test_a_new_rule_or_count_outdates_a_census(drive, change):
    driver = drive(ls.load("glider"))
    driver.go_to(8)
    counted(driver)
    if change == "rule":
        driver.set_rule("B36/S23")
    else:
        driver.press("Shift+R")
    assert driver.workspace.analysis.census.is_outdated


def is_analysing():
    return any(thread.name == "lifescope-analysis" for thread in threading.enumerate())


def test_escape_ends_a_long_census(drive):
    driver = drive(ls.soup(64, seed=1, rule="B34/S34", edges="open"))
    driver.press("F7")
    eventually(is_analysing)
    driver.press("Esc")
    eventually(lambda: not is_analysing())
    driver.wait(0)
    task = driver.workspace.analysis.census
    assert (task.is_busy, task.answer, task.error) == (False, None, "")


def test_a_rule_with_no_census_says_so(drive):
    driver = drive(ls.soup(16, seed=1, rule="B2/S/C3"))
    assert counted(driver) is None
    assert driver.workspace.analysis.census.error.startswith(
        "a census cannot be taken in the rule "
    )
