"""What the scene draws: cells, grid lines, panes and hexagons, and its textures."""

import numpy as np
import pytest
from gridkit import BoundedHexGrid
from helpers import reference
from helpers.scene_driver import SceneDriver, pane_of
from PIL import Image

import lifescope as ls
from lifescope.engine.world import automaton_of
from lifescope.viewer.export import pipeline
from lifescope.viewer.render import open_device
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.viewport import Viewport


@pytest.fixture
def picture(tmp_path):
    def render(world, **options):
        ls.render(world, tmp_path / "picture.png", **options)
        with Image.open(tmp_path / "picture.png") as image:
            return np.asarray(image).astype(int)

    return render


@pytest.mark.parametrize("scale", [1, 2, 3])
@pytest.mark.parametrize("corner", [0, -(2**40), 2**80])
def test_each_cell_is_a_crisp_square_however_far_out(picture, scale, corner):
    world = reference.world_of(reference.random_cells(1, corner, -corner, 131, 70))
    drawn = picture(world, region=world.bounds, pixels=(131 * scale, 70 * scale))
    expected = 255 - 255 * world.to_array().astype(int).repeat(scale, 0).repeat(scale, 1)
    assert np.abs(drawn - expected[..., None]).max() <= 1


def test_the_texture_is_the_same_object_after_a_hundred_frames():
    driver, world = SceneDriver(128, 96), ls.soup(128, 96, seed=1)
    driver.draw(world, 1.0)
    (texture,) = driver.scene.textures
    for frame in range(100):
        drawn = driver.draw(world.step(), (0.3, 7.5, 64.0, 1.0)[frame % 4])
    assert driver.scene.textures[0] is texture
    assert np.array_equal(drawn < 128, world.to_array())


def watch_textures(driver, monkeypatch):
    """Return a list that grows as wgpu destroys textures of the size of the scene's own."""
    destroyed, sizes = [], {tuple(texture.size) for texture in driver.scene.textures}
    sample = open_device().create_texture(size=(1, 1, 1), format="r8unorm", usage="COPY_DST")

    def destroy(texture):
        if tuple(texture.size) in sizes:
            destroyed.append(True)

    monkeypatch.setattr(type(sample), "destroy", destroy)
    return destroyed


def test_nine_worlds_side_by_side_look_as_each_does_alone(tmp_path):
    rules = ["B3/S23", "B2/S34H", "345/2/4"]
    worlds = [ls.soup(10 + 9 * n**2, 12, seed=n, rule=rules[n % 3]) for n in range(8)]
    worlds.append(ls.load("glider"))
    panes = [pane_of(one, 90, 70, 93 * (n % 3), 73 * (n // 3)) for n, one in enumerate(worlds)]
    alone = SceneDriver(90, 70)
    expected = np.full((216, 276), 255 * THEMES[0].outside[0])
    for pane in panes:
        part = expected[pane.top : pane.top + 70, pane.left : pane.left + 90]
        part[:] = alone.draw_one(pane.drawable, pane.view, THEMES[0])
    pipeline.screenshot(tmp_path / "all.png", panes, THEMES[0], grid=True)
    with Image.open(tmp_path / "all.png") as image:
        assert np.abs(np.asarray(image)[..., 0] - expected).max() <= 1


def test_each_pane_keeps_a_texture_of_its_own_size_until_it_goes(monkeypatch):
    driver, world = SceneDriver(900, 600), ls.soup(20, seed=1)
    driver.show([pane_of(world, 900, 600)])
    panes = [pane_of(world, 200, 100, left) for left in (0, 210, 420)]
    driver.show(panes)
    textures = driver.scene.textures
    assert [texture.size[:2] for texture in textures] == [(384, 256)] * 3
    destroyed = watch_textures(driver, monkeypatch)
    drawn = driver.show(panes[:2])
    assert driver.scene.textures == textures[:2] and len(destroyed) == 1
    assert np.ptp(drawn[:, 410:]) == 0 and np.array_equal(drawn[:, :200], drawn[:, 210:410])


def test_a_larger_window_gets_a_larger_texture_and_the_old_one_is_destroyed(monkeypatch):
    driver, world = SceneDriver(64, 64), ls.soup(400, 300, seed=1)
    driver.draw(world, 1.0)
    destroyed = watch_textures(driver, monkeypatch)
    driver.canvas.set_logical_size(400, 300)
    assert np.array_equal(driver.draw(world, 1.0) < 128, world.to_array())
    assert destroyed


def test_an_old_raster_is_drawn_in_the_right_place_until_a_fresh_one_comes():
    driver, world = SceneDriver(200, 200), ls.soup(100, seed=1)
    earlier = Viewport(200, 200, scale=1.0).panned(31, -17)
    assert np.array_equal(driver.draw(world, 3.0, seen_at=earlier), driver.draw(world, 3.0))


def test_grid_lines_fade_in_with_zoom():
    driver, world = SceneDriver(100, 100), ls.from_array(np.zeros((101, 101), bool))
    darkest = [driver.draw(world, scale).min() for scale in (3.0, 6.0, 10.0, 20.0)]
    assert darkest[0] == 255 and darkest == sorted(set(darkest), reverse=True)
    assert driver.draw(world, 20.0, grid=False).min() == 255


def test_a_board_has_an_edge_and_a_shaded_outside():
    row = SceneDriver(40, 40).draw(ls.from_array(np.zeros((10, 10), bool)), 2.0)[20]
    edge, outside = (255 * colour[0] for colour in (THEMES[0].edge, THEMES[0].outside))
    expected = [outside] * 9 + [edge] + [255] * 20 + [edge] + [outside] * 9
    assert row.tolist() == pytest.approx(expected, abs=1)


def test_denser_regions_are_darker_and_a_lone_glider_never_vanishes(picture):
    tones = [
        picture(ls.soup(2048, density=d, seed=1), pixels=(100, 100)).mean()
        for d in (0, 0.1, 0.5, 1)
    ]
    assert tones == sorted(set(tones), reverse=True) and (tones[0], tones[-1]) == (255, 0)
    speck = picture(ls.load("glider"), region=(-(2**40), -(2**40), 2**41, 2**41), pixels=(100, 100))
    assert speck.min() < 215 and np.median(speck) == 255


@pytest.mark.parametrize("theme", [theme.name for theme in THEMES])
@pytest.mark.parametrize(("rule", "states"), [("/2/3", 3), ("345/2/8", 8), ("LifeHistory", 7)])
def test_every_state_has_a_colour_of_its_own(picture, theme, rule, states):
    world = ls.from_array([range(states)], rule=rule)
    colours = picture(world, pixels=(3 * states, 3), theme=theme)[1, 1::3]
    apart = np.abs(colours[:, None] - colours).sum(axis=2) + 999 * np.eye(states)
    assert apart.min() > 30
    assert (colours[0].mean() > 128) == (theme in ("light", "colour-blind"))


@pytest.mark.parametrize("corner", [0, 2**60])
@pytest.mark.parametrize("kind", ["sheared", "flat", "pointy"])
def test_hexagons_are_drawn_as_hexagons_and_the_pointer_picks_the_one_drawn(kind, corner):
    cells = np.random.default_rng(1).integers(0, 2, (9, 8))
    if kind == "sheared":
        world = reference.world_of(reference.from_array(cells, corner, -corner), "B2/S34H")
    else:
        world = ls.from_grid(BoundedHexGrid(cells, shape=kind), rule="B2/S34")
    drawable, alive = Drawable.of(automaton_of(world)), reference.cells_of(world)
    view = Viewport(300, 260).fitted(drawable.lattice.layout_rect(automaton_of(world).extent))
    drawable = Drawable.of(
        automaton_of(world),
        automaton_of(world).raster(drawable.lattice.cells_under(view.visible()), 0),
    )
    ink = SceneDriver(300, 260).draw_one(drawable, view, THEMES[0], grid=False) < 128
    spots = np.random.default_rng(2).integers(0, (300, 260), (1500, 2)).tolist()
    wrong = [
        ink[y, x] != (drawable.lattice.cell_at(view.point_drawn_at(x, y)) in alive)
        for x, y in spots
    ]
    assert sum(wrong) < 4 and 0.1 < ink.mean() < 0.5

    # A hexagon has six neighbours a cell's width away, where a square has four.
    middle = np.array(drawable.lattice.middle_of(0, 0), float)
    others = np.array([drawable.lattice.middle_of(*step) for step in reference.MOORE], float)
    assert np.isclose(np.hypot(*(others - middle).T), 1, atol=0.01).sum() == 6
