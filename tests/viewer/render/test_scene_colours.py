"""Colours as the scene draws them, close up and from afar."""

import numpy as np
import pytest
from rendercanvas.offscreen import RenderCanvas

import lifescope as ls
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster
from lifescope.engine.world import automaton_of
from lifescope.viewer.render import Pane, Scene, open_device
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.lattice import Lattice
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.viewport import Viewport

LIGHT, DARK = THEMES[:2]
SIDE = 96
PLANE = automaton_of(ls.load("glider")).topology


@pytest.fixture
def draw():
    open_device()
    canvas = RenderCanvas(size=(SIDE, SIDE))
    scene = Scene(canvas)

    def draw(drawable, view, theme=LIGHT):
        canvas.request_draw(lambda: scene.draw([Pane(drawable, view)], theme, grid=False))
        return np.asarray(canvas.draw())[..., :3].astype(int)

    draw.scene = scene
    return draw


def drawable_of(texels, hexagonal=False):
    """Return a drawable of these colours with no rule, as a model has."""
    raster = Raster(texels, -(texels.shape[1] // 2), -(texels.shape[0] // 2))
    return Drawable(raster=raster, lattice=Lattice(hexagonal), topology=PLANE)


def opaque_noise(side):
    texels = np.random.default_rng(1).integers(0, 256, (side, side, 4), np.uint8)
    texels[..., 3] = 255
    return texels


@pytest.mark.parametrize("scale", [1, 3])
def test_each_texels_colour_comes_out_exactly(draw, scale):
    texels = opaque_noise(SIDE // scale)
    drawn = draw(drawable_of(texels), Viewport(SIDE, SIDE, scale=scale))
    assert np.array_equal(drawn, texels[..., :3].repeat(scale, 0).repeat(scale, 1))


def test_each_texels_colour_comes_out_exactly_on_hexagons(draw):
    texels, view = opaque_noise(6), Viewport(SIDE, SIDE, scale=10)
    drawn = draw(drawable := drawable_of(texels, hexagonal=True), view)
    for row, column in np.ndindex(6, 6):
        x, y = view.pixel_of(*drawable.lattice.middle_of(column - 3, row - 3))
        assert drawn[int(y), int(x)].tolist() == texels[row, column, :3].tolist()


@pytest.mark.parametrize("scale", [0.7, 4])
@pytest.mark.parametrize("hexagonal", [False, True])
def test_colours_lie_over_the_themes_background(draw, hexagonal, scale):
    drawable = drawable_of(np.full((10, 10, 4), (100, 0, 50, 102), np.uint8), hexagonal)
    drawn = draw(drawable, Viewport(SIDE, SIDE, scale=scale), DARK)
    background = 255 * np.array(DARK.background)
    assert drawn[48, 48] == pytest.approx((100, 0, 50) + 0.6 * background, abs=1)
    assert (
        np.abs(drawn[[0, -1]] - background).max() < 1
        and np.abs(drawn[:, [0, -1]] - background).max() < 1
    )


def test_colours_and_states_take_turns_in_one_texture(draw):
    view, world = Viewport(SIDE, SIDE), automaton_of(soup := ls.soup(SIDE, seed=1))
    draw(drawable_of(opaque_noise(SIDE)), view)
    textures = draw.scene.textures
    drawn = draw(Drawable.of(world, world.raster(view.visible(), 0)), view)
    assert np.array_equal(drawn[..., 1], 255 - 255 * soup.to_array())
    assert np.array_equal(draw(drawable_of(opaque_noise(SIDE)), view), opaque_noise(SIDE)[..., :3])
    assert draw.scene.textures == textures


@pytest.mark.parametrize(("scale", "period"), [(0.8, 3), (0.55, 5)])
def test_just_below_a_pixel_a_cell_close_lines_stay_apart(draw, scale, period):
    world = automaton_of(ls.from_array(np.tile(np.arange(period) == 0, (200, 70))))
    view = Viewport(SIDE, SIDE, scale=scale)
    row = draw(Drawable.of(world, world.raster(view.visible(1), view.shift)), view)[48, :, 0]
    lines = np.count_nonzero(np.diff(row < 170)) / 2
    assert lines == pytest.approx(SIDE / scale / period, abs=1)


@pytest.mark.parametrize("rule", ["B3/S23", "/2/3", "B2/S34H"])
def test_a_lone_cell_shows_at_any_scale_and_place(draw, rule):
    world = automaton_of(ls.parse("o!", rule=rule))
    palette = np.zeros((256, 3), np.uint8)
    for scale in (1.2, 1, 0.8, 0.58, 0.51, 0.5, 0.36, 0.18, 1e-9):
        for offset in range(4):
            view = Viewport(SIDE, SIDE, scale=scale).panned(7 * offset, 3 * offset)
            seen = Rect(-1, -1, 3, 3)
            raster = world.raster(seen, view.shift, palette if rule == "/2/3" else None)
            assert draw(Drawable.of(world, raster), view).min() < 235, (scale, offset)
