"""Files of data that are dropped on the window, or chosen with Ctrl+O."""

import numpy as np
import pytest
import xarray as xr

import lifescope as ls

FILM = np.linspace(0, 1, 5 * 6 * 8).reshape(5, 6, 8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("film.npy", FILM)
    return tmp_path


def shown(driver):
    return driver.workspace.active.content.model.fields()[0].values


def test_dropped_data_get_a_tab_beside_patterns_and_are_listed_as_recent(drive, folder):
    ls.load("acorn").save("acorn.rle")
    driver = drive(ls.load("glider"))
    driver.open(folder / "acorn.rle", folder / "film.npy")
    driver.go_to(3)
    assert driver.tabs == ["acorn.rle", "film.npy"] and np.array_equal(shown(driver), FILM[3])
    assert str(folder / "film.npy") in driver.workspace.settings.recent


def test_the_array_that_the_window_saves_from_a_model_opens_again(drive):
    driver = drive(ls.Simulation(np.ma.masked_less(FILM[0], 0.1), lambda heat: heat))
    driver.press("Ctrl+S")
    driver.answer(name="heat.npy")
    driver.press("Ctrl+O")
    driver.answer(name="heat.npy")
    assert driver.tabs[-1] == "heat.npy"
    assert np.array_equal(shown(driver), np.where(FILM[0] < 0.1, np.nan, FILM[0]), equal_nan=True)


def test_the_window_asks_which_variable_to_open_if_their_grids_differ(drive, folder):
    xr.Dataset({"u": (("j", "i"), FILM[0]), "v": (("k", "i"), FILM[1, 1:])}).to_netcdf("a.nc")
    driver = drive(ls.load("glider"))
    driver.open(folder / "a.nc")
    assert driver.dialog.title == "a.nc holds 2 variables"
    driver.answer(name="v")
    assert driver.tabs == ["a.nc/v"] and np.array_equal(shown(driver), FILM[1, 1:])


def test_a_film_whose_file_is_removed_pauses_and_says_so(drive, folder):
    driver = drive(ls.load("glider"))
    driver.open(folder / "film.npy")
    (folder / "film.npy").unlink()
    driver.press("Space")
    driver.wait(1)
    assert "changed or removed on disk" in driver.workspace.notices.failure
    assert not driver.workspace.player.running
