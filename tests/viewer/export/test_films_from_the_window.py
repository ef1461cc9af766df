"""Films that the window exports of a model, or of a world that a script edits."""

import numpy as np
import pytest
from helpers.desktop import eventually
from PIL import Image

import lifescope as ls
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.workspace import exporting, status_text
from lifescope.viewer.workspace.settings import Settings

GREYS = Colours.of(colors=["black", "white"])


def add_one(array):
    array += 1


def export(driver, path, frames, legend=False):
    driver.workspace.settings.change(exports_legends=legend)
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


def test_a_film_repeats_the_watched_run_with_its_sliders_and_paint(drive):
    def step(cells, rng, rate):
        cells += rate * rng.random(cells.shape)

    simulation = ls.Simulation(np.zeros((9, 9)), step, parameters={"rate": (0.0, 1.0, 0.1)})
    driver = drive(simulation, colours=Colours.of("gray", vmin=0, vmax=2))
    watched = []
    for rate in 0.2, 0.9, 0.0:
        driver.drag((len(watched), 0))
        watched.append(simulation.state.copy())
        simulation.parameters["rate"] = rate
        driver.press("Space")
    assert watched[0].any()
    driver.go_to(0)
    film = ls.render(simulation, frames=3, cell_size=1, cmap="gray", vmin=0, vmax=2)
    assert np.abs(film[..., 0] - 128 * np.clip(watched, 0, 1.99)).max() <= 2


def test_legends_are_on_by_default_and_follow_the_layers_switches(drive, tmp_path):
    ground = ls.Layer(np.zeros((9, 9)), colors={0: "white"})
    view = [ground, ls.Layer(colors={0: "black"}, name="a"), ls.Layer(colors={0: "red"}, name="b")]
    driver = drive(ls.Simulation(np.zeros((9, 9)), abs, view, name="Stack"))
    driver.workspace.active.array_view.set_opacity(0.5, 1)
    driver.workspace.active.array_view.set_visible(False, 2)
    driver.wait(0)
    captions = exporting.screenshot_captions(driver.workspace)
    assert (captions.name, captions.moment) == ("Stack", "generation 0")
    assert [legend.title for legend in captions.panels[0].legends] == ["a", "layer 1"]
    (frame,) = export(driver, tmp_path / "out.gif", 1, legend=True)
    assert abs(np.median(frame) - 128) <= 2 and frame[:60].min() < 40
    driver.press("Shift+F12")
    assert exporting.screenshot_captions(driver.workspace) is None
    assert not Settings.load().exports_legends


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
