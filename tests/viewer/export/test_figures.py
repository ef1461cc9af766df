"""`render` and `show` with colours, exact sizes and no grid."""

import numpy as np
import pytest
from helpers.desktop import eventually
from helpers.driver import Driver
from PIL import Image

import lifescope as ls
from lifescope.cli import execute
from lifescope.viewer.hosts import launch
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import theme_named

FIRE = ["black", "green", "red"]
FIRE_RGB = np.array([(0, 0, 0), (0, 128, 0), (255, 0, 0)])


def forest(height, width):
    cells = np.random.default_rng(1).choice(3, (height, width), p=(0.2, 0.6, 0.2))
    return ls.from_array(cells, rule="/2/3")


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_cell_has_exactly_its_pixels_and_its_colour(size):
    world = forest(3, 5)
    drawn = ls.render(world, cell_size=size, grid=False, colors=FIRE)
    assert drawn.dtype == np.uint8
    assert np.array_equal(drawn, FIRE_RGB[world.to_array()].repeat(size, 0).repeat(size, 1))


def test_frames_of_a_region_come_as_one_array():
    world = ls.load("glider")
    region = world.bounds.grown(2, 2)
    options = {"cell_size": 1, "colors": ["navy", "gold"]}
    frames = ls.render(world, frames=3, every=2, region=region, **options)
    assert frames.shape == (3, 7, 7, 3)
    for frame in frames:
        cells = world[region.y : region.bottom, region.x : region.right]
        assert np.array_equal(frame, np.array([(0, 0, 128), (255, 215, 0)])[cells])
        world.step(2)


def test_grid_lines_fade_in_unless_they_are_asked_for_or_refused():
    world = ls.from_array(np.zeros((4, 4)))
    shown = [np.ptp(ls.render(world, cell_size=3, grid=grid)) > 0 for grid in (None, True, False)]
    assert shown == [False, True, False]
    assert np.ptp(ls.render(world, cell_size=12)) > 0


def test_a_gradient_of_255_states_shows_as_a_gradient_from_afar():
    cells = np.broadcast_to(1 + np.arange(1024) * 255 // 1024, (1024, 1024))
    drawn = ls.render(ls.from_array(cells, rule="/2/256"), pixels=(128, 128), cmap="gray")
    assert np.abs(drawn[64, :, 0] - cells[0].reshape(128, 8).mean(axis=1)).max() <= 1


@pytest.mark.parametrize("side", [64, 90, 400])
def test_from_afar_a_fire_has_its_mean_colour(side):
    drawn = ls.render(forest(512, 512), pixels=(side, side), colors=FIRE)
    assert drawn.mean(axis=(0, 1)) == pytest.approx((51, 77, 0), abs=4)


def test_two_states_in_colours_of_ones_own_have_their_mean_too():
    drawn = ls.render(ls.soup(512, density=0.6, seed=1), pixels=(32, 32), colors=["red", "blue"])
    assert drawn.mean(axis=(0, 1)) == pytest.approx((102, 0, 153), abs=2)


def test_the_command_takes_a_cell_size_and_colours(tmp_path):
    (world := forest(4, 6)).save(tmp_path / "in.rle")
    options = ["--cell-size", "9", "--no-grid", "--colors", "k,rgb(0, 128, 0),#f00"]
    assert (
        execute(["render", str(tmp_path / "in.rle"), "-o", str(tmp_path / "a.png"), *options]) == 0
    )
    with Image.open(tmp_path / "a.png") as image:
        assert np.array_equal(image, FIRE_RGB[world.to_array()].repeat(9, 0).repeat(9, 1))


@pytest.mark.parametrize(
    "options",
    [
        {"world": "glider"},
        {"path": 5},
        {"pixels": 500},
        {"pixels": "640x480"},
        {"pixels": (1, 2, 3)},
        {"region": (0, 0, 5)},
        {"region": (None, 0, 5, 5)},
        {"cell_size": 0},
        {"cell_size": 2.5},
        {"cell_size": 4000},
        {"cell_size": 1, "region": (0, 0, 10**30, 1)},
        {"grid": "no"},
        {"colors": ["red"]},
        {"cmap": "nothing"},
        {"theme": 3},
        {"frames": "many"},
        {"fps": None},
    ],
    ids=str,
)
def test_render_refuses_bad_arguments_in_one_line(options):
    with pytest.raises(ls.OptionError, match=r"^[^\n]{20,160}$"):
        ls.render(**{"world": ls.load("glider")} | options)


@pytest.mark.parametrize(
    "options",
    [
        {"world": "glider"},
        {"world": None},
        {"on_step": 3},
        {"colors": ["red"]},
        {"theme": "pink"},
        {"vmin": "low"},
    ],
    ids=str,
)
def test_show_refuses_bad_arguments_before_any_window_opens(options, monkeypatch):
    monkeypatch.delattr(launch, "open_window")
    with pytest.raises(ls.OptionError):
        ls.show(**{"world": ls.load("glider")} | options)


@pytest.fixture
def fire_window():
    worlds = [forest(2000, 2000)]
    colours = Colours.of(colors=FIRE)
    driver = Driver(worlds, from_script=worlds, colours=colours, theme=theme_named("trails"))
    yield driver
    driver.close()


def test_the_window_keeps_the_colours_for_a_duplicate_but_not_for_a_new_world(fire_window):
    workspace = fire_window.workspace
    assert (workspace.theme.name, workspace.settings.theme) == ("trails", "light")
    fire_window.press("Ctrl+D")
    fire_window.wait(0.1)
    texels = workspace.active.shown.raster.texels
    assert texels.mean(axis=(0, 1)) == pytest.approx((51, 77, 0, 204), abs=2)
    fire_window.press("Ctrl+T")
    assert not workspace.active.colours.is_given


def test_a_film_from_the_window_has_its_colours_and_its_grid_setting(fire_window, tmp_path):
    fire_window.workspace.camera.zoom_to(16.0)
    fire_window.wait(2)
    fire_window.press("L", "Shift+F12", "Ctrl+E")
    fire_window.answer(Frames="1")
    fire_window.answer(name=tmp_path / "a.gif")
    eventually(lambda: fire_window.wait(0) or fire_window.workspace.notices.remark == "Saved a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        colours = {colour for _, colour in gif.convert("RGB").getcolors()}
    assert colours == set(map(tuple, FIRE_RGB.tolist()))
