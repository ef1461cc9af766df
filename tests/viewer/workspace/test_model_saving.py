"""Saving a model's run or layer in the window, and closing a model that has unsaved paint."""

import numpy as np
import pytest

import lifescope as ls


def two_layers():
    state = {"fuel": np.ones((9, 9)), "fire": np.zeros((9, 9))}

    def step(state):
        state["fuel"] += state["fire"]

    return ls.Simulation(state, step, [ls.Layer("fuel"), ls.Layer("fire")], name="burn")


def paint(driver, cell=(0, 0)):
    driver.workspace.tools.pen = 5
    driver.drag(cell)


def test_save_offers_the_run_and_each_layer(drive, tmp_path):
    driver = drive(two_layers())
    driver.press("Space", "Ctrl+S")
    assert driver.dialog.name == "burn-gen1.npz"
    driver.answer(name=tmp_path / "run")
    assert two_layers().restore(tmp_path / "run.npz").generation == 1

    driver.press("Ctrl+S")
    driver.answer("Save a layer…")
    driver.answer(Layer="fuel")
    assert driver.dialog.name == "burn-fuel-gen1.npy"
    driver.answer(name=tmp_path / "missing" / "fuel.tif")
    assert "missing" in driver.dialog.error
    driver.answer(name=tmp_path / "fuel")
    assert np.load(tmp_path / "fuel.npy").min() == 1 and not driver.dialog

    driver.open(tmp_path / "run.npz")
    assert "is a saved run of a model" in driver.workspace.notices.failure


@pytest.mark.parametrize("key", ["Ctrl+W", "Ctrl+Q"])
def test_closing_with_paint_offers_to_save_the_run(drive, tmp_path, key):
    simulation = two_layers()
    driver = drive(simulation)
    paint(driver)
    driver.press("Space", key)
    driver.answer("Save the run…")
    driver.workspace.notices.cancel_all()
    assert driver.tabs == ["burn*"] and not driver.has_quit

    driver.press(key)
    driver.answer()
    driver.answer(name=tmp_path / "missing/run.npz")
    assert "no folder" in driver.dialog.error and not driver.has_quit
    driver.answer(name=tmp_path / "run.npz")
    assert driver.has_quit if key == "Ctrl+Q" else "burn" not in driver.tabs
    restored = two_layers().restore(tmp_path / "run.npz").state
    assert all(np.array_equal(restored[name], simulation.state[name]) for name in restored)
    assert restored["fuel"].max() > 1


def test_only_paint_that_is_in_no_saved_run_is_asked_about(drive, tmp_path):
    driver = drive(two_layers())
    paint(driver)
    driver.press("Ctrl+Z")
    assert driver.tabs == ["burn"]
    paint(driver)
    driver.press("Ctrl+S")
    driver.answer(name=tmp_path / "run")
    assert driver.tabs == ["burn"]
    paint(driver, (2, 2))
    driver.press("Ctrl+Q")
    driver.answer("Discard")
    assert driver.has_quit


def test_saving_an_earlier_generation_leaves_later_paint_unsaved(drive, tmp_path):
    driver = drive(two_layers())
    driver.press("Space")
    paint(driver)
    driver.press("B", "Ctrl+S")
    driver.answer(name=tmp_path / "run")
    driver.press("Ctrl+W")
    assert "go on to generation 1" in driver.dialog.text


def test_paint_that_reset_removed_is_announced_and_asked_about_while_it_can_come_back(drive):
    driver = drive(two_layers())
    driver.press("Space")
    paint(driver)
    driver.press("R")
    assert "Undo brings it back" in driver.workspace.notices.failure
    driver.press("R", "Ctrl+W")
    assert "undo the Reset" in driver.dialog.text and driver.tabs == ["burn*"]
    driver.workspace.notices.cancel_all()
    driver.press("Ctrl+Z", "B", "Space")
    assert "later unsaved paint is gone" in driver.workspace.notices.failure
    assert driver.tabs == ["burn"]
