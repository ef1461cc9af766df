"""The viewer's behaviour, with no window."""

import re
import threading
from fractions import Fraction

import pytest
from helpers.desktop import eventually
from helpers.paths import ROOT
from helpers.reference import state_of
from hypothesis import given
from hypothesis import strategies as st

import lifescope as ls
from lifescope.viewer.document.player import FLAT_OUT
from lifescope.viewer.ui import actions
from lifescope.viewer.view.camera import Camera
from lifescope.viewer.workspace import status_text


@pytest.mark.parametrize("speed", [1, 1 / 0.3, 30, 500])
def test_generations_come_at_the_chosen_speed(drive, speed):
    driver = drive(ls.load("pulsar", size=17), paused=False, speed=speed)
    driver.wait(3)
    assert driver.world.generation == pytest.approx(3.05 * speed, abs=1 + speed / 64)


def test_space_pauses_and_then_steps_and_tab_takes_a_frames_worth(drive):
    driver = drive(ls.load("glider"), paused=False, speed=600)
    driver.press("Space")
    paused_at = driver.world.generation
    driver.wait(1)
    driver.press("Space", "Tab")
    assert driver.world.generation == paused_at + 1 + 8


def test_speeds_run_from_one_a_second_up_the_powers_of_two(drive):
    driver = drive(ls.load("gosper-glider-gun", engine="hashlife"))
    driver.press(*"-" * 9)
    assert driver.workspace.player.speed == 1
    driver.press(*"+" * 120, "Tab")
    assert (driver.workspace.player.speed, driver.world.generation) == (2**120, 2**114)
    driver.wait(1)
    fields = status_text.status_fields(driver.workspace)
    assert (fields["Generation"], fields["Speed"]) == ("2.077e34", "2^120/s")
    assert max(map(len, fields.values())) < 16


def test_flat_out_can_be_slowed(drive):
    driver = drive(ls.load("glider"), speed=FLAT_OUT)
    driver.press("+")
    assert driver.workspace.player.speed == FLAT_OUT
    driver.press("-")
    assert driver.workspace.player.speed < 10_000


def test_reset_pauses_at_the_start_and_keeps_the_view_and_speed(drive):
    driver = drive(ls.parse("#CXRLE Gen=7\nx = 3, y = 3\nb2o$2o$bo!"))
    start = state_of(driver.world)
    driver.press("+", "]", "Enter")
    driver.wait(2)
    view, speed = driver.workspace.camera.view, driver.workspace.player.speed
    driver.press("R")
    driver.wait(1)
    assert state_of(driver.world) == start
    assert (driver.workspace.camera.view, driver.workspace.player.speed) == (view, speed)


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


def test_the_view_follows_calmly_until_the_user_takes_over(drive):
    driver, moves = drive(ls.load("glider"), paused=False, speed=30), []
    camera = driver.workspace.camera
    for _ in range(200):
        driver.wait(0.1)
        assert camera.view.visible().contains(driver.world.bounds)
        moves.append(camera.moving)
    assert 0 < sum(moves) < 140
    camera.pan(1, 0)
    view = camera.view
    driver.wait(10)
    assert camera.view == view and not view.visible().contains(driver.world.bounds)
    driver.press("Enter", "F")
    driver.wait(2)
    assert camera.view.visible().contains(driver.world.bounds)


def test_a_failure_while_stepping_pauses_and_is_shown(drive):
    driver = drive(
        ls.parse("3o$o!", rule="B12/S012345678", memory="60kB", engine="numpy"), False, 4000
    )
    driver.wait(1)
    assert "more memory" in driver.workspace.notices.failure and not driver.workspace.player.running


def test_the_window_never_waits_for_the_worker(drive):
    driver, release = drive(ls.load("glider")), threading.Event()
    driver.workspace.active.worker.submit(lambda _: release.wait(30))
    for key in ("Space", "]", "R", "Enter"):
        actions.press(driver.workspace, key)
    assert driver.workspace.prepare_frame(1.0)
    assert not driver.workspace.active.worker.wait_until_idle(0)
    release.set()


@given(
    st.sampled_from([0, 2**40, -(2**40), 2**100]),
    st.tuples(st.integers(0, 1280), st.integers(0, 688)),
    st.lists(st.sampled_from([2**0.5, 2**-0.5, 1.01, 2.0**-30, 2.0**30]), max_size=8),
)
def test_the_point_under_the_pointer_stays_there_throughout_a_zoom(far, pointer, factors):
    camera = Camera()
    camera.resize(1280, 688, 1)
    camera.watch(ls.Rect(far, -far, 2**41, 2**41), is_board=False)
    held = camera.view.point_at(*pointer)
    for factor in factors:
        camera.zoom(factor, pointer)
        for seconds in (0.01, 0.03, 1):
            camera.advance(seconds)
            drift = max(
                abs(now - then)
                for now, then in zip(camera.view.point_at(*pointer), held, strict=True)
            )
            assert drift * Fraction(camera.view.scale) < 0.01
            assert camera.view.scale <= 64


def test_the_manual_lists_every_action():
    manual = (ROOT / "docs" / "usage.md").read_text("utf-8")
    for action in actions.ACTIONS.values():
        assert f"| {', '.join(f'`{key}`' for key in action.keys)} | {action.label}" in manual


def test_a_step_that_would_take_for_ever_can_be_paused(drive):
    driver = drive(ls.soup(64, seed=1, rule="B34/S34"), speed=2**50)
    actions.press(driver.workspace, "Tab")
    eventually(lambda: driver.workspace.player.is_moving)
    driver.press("Space")
    assert 0 < driver.world.generation < 2**40 and not driver.workspace.player.is_moving


def test_a_world_that_was_lent_out_is_shown_as_it_came_back(drive):
    world = ls.load("glider")
    driver = drive(world, from_script=[world])
    give_back = driver.workspace.lend_worlds()
    driver.world.step(10)
    give_back()
    driver.press("Space", "B", "B")
    assert driver.workspace.report.generation == 9
