"""Simulations and arrays in the workspace: running, failing, drawing and saving."""

import sys
import threading

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.models.recording import Recording
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace import status_text

GREYS = Colours.of(colors=["black", "white"])


def add_one(array):
    array += 1


def test_it_runs_pauses_steps_and_resets(drive):
    driver = drive(simulation := ls.Simulation(array := np.zeros((9, 9)), add_one), speed=20)
    driver.press("Enter")
    driver.wait(1)
    driver.press("Space", "Space")
    assert 19 <= simulation.generation == array[0, 0] == driver.workspace.report.generation <= 23
    driver.press("R")
    assert (simulation.generation, array.max()) == (0, 0)
    assert driver.workspace.report.layers[0].seen.high >= 19


def test_a_slow_step_holds_up_neither_the_view_nor_quitting(drive):
    has_begun, may_end = threading.Event(), threading.Event()

    def step(_):
        has_begun.set()
        may_end.wait(60)

    driver = drive(ls.Simulation(np.eye(9), step))
    driver.tap("Space")
    assert has_begun.wait(20)
    scale = driver.workspace.camera.view.scale
    driver.tap("[")
    driver.workspace.prepare_frame(1)
    assert driver.workspace.camera.view.scale < scale and not driver.workspace.input_must_wait
    driver.tap("Ctrl+Q")
    assert driver.has_quit
    may_end.set()


def fail_at_three(array):
    array += 1
    return array if array[0, 0] < 3 else {}["missing"]


@pytest.mark.parametrize(
    ("step", "view", "message"),
    [
        (fail_at_three, None, "KeyError in fail_at_three (test_simulation_tabs.py, line "),
        (lambda _: sys.exit(), None, "SystemExit"),
        (add_one, lambda a: a[int(a[0, 0]) :], "the array's shape has changed from (9, 9) to ("),
        (add_one, lambda a: a if a[0, 0] < 3 else 1 / 0, "ZeroDivisionError in <lambda>"),
    ],
)
def test_an_error_pauses_with_its_message(drive, step, view, message):
    failures = []
    simulation = ls.Simulation(np.zeros((9, 9)), step, view)
    driver = drive(simulation, paused=False, on_failure=failures.append)
    driver.wait(1)
    assert message in driver.workspace.notices.failure
    assert failures and not driver.workspace.player.running
    driver.press("R")
    assert driver.workspace.report.generation == 0 == simulation.state.max()


def test_a_large_array_is_exact_once_still(drive):
    array = np.zeros((4096, 4096), np.uint8)
    array[1::2] = 200
    array[1001, 1001] = 250
    driver = drive(ls.Simulation(array, lambda array: array[::-1]), colours=GREYS)
    driver.press("Space")
    driver.wait(0.2)
    report = driver.workspace.report
    assert report.raster.shift > 0 and report.layers[0].seen == (0, 250)
    assert np.ptp(report.raster.texels[..., 0]) <= 2 and 100 <= report.raster.texels[0, 0, 0] <= 104
    driver.workspace.active.array_view.set_limits(None, 100)
    driver.wait(0.2)
    assert abs(int(driver.workspace.report.raster.texels[0, 0, 0]) - 128) <= 1


def test_a_film_loops_and_is_scrubbed(drive):
    driver = drive(Recording(np.arange(5)[:, None, None] * np.ones((6, 6)), None))
    driver.workspace.pointer = 640, 344
    driver.workspace.player.scrub(3, True)
    for key, frame in (("L", 3), ("B", 2), ("Space", 3), ("Space", 4), ("Space", 0)):
        driver.press(key)
        fields = status_text.status_fields(driver.workspace)
        assert fields["Frame"] == f"{frame} of 0–4" and fields["Cell"].endswith(f": {frame}")
    assert driver.workspace.report.layers[0].limits == (0, 4)


def test_saving_writes_the_array(drive, tmp_path):
    driver = drive(ls.Simulation(np.ma.array(np.eye(3), mask=np.eye(3)), add_one))
    driver.press("Space", "Ctrl+S")
    driver.answer(name=tmp_path / "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.where(np.eye(3), np.nan, 1), True)


def test_the_status_bar_gives_the_row_and_column_of_a_world_from_an_array(drive):
    driver = drive(ls.from_array(np.zeros((5, 9))))
    driver.workspace.pointer = 640, 344
    assert status_text.status_fields(driver.workspace)["Cell"] == "row 2, column 4"
