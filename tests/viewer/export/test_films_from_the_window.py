"""Films that the window exports of a model, or of a world that a script edits."""

import numpy as np
import pytest
from helpers.desktop import eventually
from PIL import Image

import lifescope as ls
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace import status_text

GREYS = Colours.of(colors=["black", "white"])


def add_one(array):
    array += 1


def export(driver, path, frames):
    driver.press("Ctrl+E")
    driver.answer(Frames=str(frames))
    driver.answer(name=path)
    eventually(lambda: driver.wait(0) or driver.workspace.notices.remark.startswith("Saved"))
    film = Image.open(path)
    return [film.seek(n) or np.asarray(film.convert("L")) for n in range(film.n_frames)]


def test_a_film_from_the_window_has_its_limits_and_leaves_the_state(drive, tmp_path):
    driver = drive(simulation := ls.Simulation(np.zeros((9, 9)), add_one), colours=GREYS)
    driver.press("Space")
    driver.workspace.active.array_view.set_limits(0, 4)
    frames = export(driver, tmp_path / "out.gif", 3)
    assert [frame[344, 640] for frame in frames] == pytest.approx([64, 128, 192], abs=2)
    assert simulation.generation == 1 == simulation.state.max()


@pytest.mark.parametrize("kind", ["simulation", "on_step"])
def test_a_film_is_finished_after_quitting(drive, tmp_path, kind):
    def once_closed(step):
        return lambda state: (
            eventually(lambda: driver.workspace.active.worker.is_closed) and step(state)
        )

    if kind == "on_step":
        world = ls.from_array(np.zeros((30, 30)), rule="B/S012345678")
        driver = drive(world, on_step=once_closed(feed))
    else:
        driver = drive(ls.Simulation(np.zeros((9, 9)), once_closed(add_one)))
    driver.press("Ctrl+E")
    driver.answer(Frames="4")
    driver.dialog.name = str(path := tmp_path / "out.gif")
    driver.workspace.notices.answer(None)
    driver.workspace.close(timeout=0)
    eventually(path.exists)
    assert Image.open(path).n_frames == 4


def feed(world):
    world[world.generation, 0:2] = world[world.generation + 1, 0:2] = 1


def test_with_on_step_reset_goes_to_the_start_and_a_film_has_its_edits(drive, tmp_path):
    driver = drive(world := ls.from_array(np.zeros((30, 30)), rule="B/S012345678"), on_step=feed)
    driver.go_to(4)
    ink = [(frame < 50).sum() for frame in export(driver, tmp_path / "out.gif", 3)]
    assert np.divide(ink, ink[0]) == pytest.approx([1, 1.2, 1.4], abs=0.02)
    assert (world.generation, world.population) == (4, 10)
    assert status_text.status_fields(driver.workspace)["Cell"] == "–"
    driver.press("R")
    assert (world.generation, world.population) == (0, 0)
