"""What the scene draws, off screen."""

import gc
import os
import resource
import subprocess

import av
import numpy as np
import psutil
import pytest
from gridkit import BoundedHexGrid
from helpers import reference
from helpers.desktop import LIFESCOPE
from PIL import Image, ImageSequence
from rendercanvas.offscreen import RenderCanvas

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.world import automaton_of
from lifescope.viewer.export import pipeline
from lifescope.viewer.export.film import Film
from lifescope.viewer.export.world_frames import Shots
from lifescope.viewer.render import Pane, Scene, open_device
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import THEMES, theme_named
from lifescope.viewer.view.viewport import Viewport, middle_of


@pytest.fixture
def picture(tmp_path):
    def render(world, **options):
        ls.render(world, tmp_path / "picture.png", **options)
        with Image.open(tmp_path / "picture.png") as image:
            return np.asarray(image).astype(int)

    return render


class Stage:
    def __init__(self, width, height, marks_tens=True):
        open_device()
        self.canvas = RenderCanvas(size=(width, height))
        self.scene = Scene(self.canvas, marks_tens)

    def draw(self, world, scale, grid=True, seen_at=None):
        view = Viewport(*self.canvas.get_physical_size(), scale=scale).centred(
            *middle_of(automaton_of(world).extent)
        )
        taken = seen_at or view
        drawable = Drawable.of(
            automaton_of(world), automaton_of(world).raster(taken.visible(), taken.shift)
        )
        return self.shoot(drawable, view, THEMES[0], grid)

    def shoot(self, drawable, view, theme, grid=True):
        return self.show([Pane(drawable, view)], theme, grid)

    def show(self, panes, theme=THEMES[0], grid=True):
        self.canvas.request_draw(lambda: self.scene.draw(panes, theme, grid))
        return np.asarray(self.canvas.draw())[..., 0].astype(int)


@pytest.mark.parametrize("scale", [1, 2, 3])
@pytest.mark.parametrize("corner", [0, -(2**40), 2**80])
def test_each_cell_is_a_crisp_square_however_far_out(picture, scale, corner):
    world = reference.world_of(reference.random_cells(1, corner, -corner, 131, 70))
    drawn = picture(world, region=world.bounds, pixels=(131 * scale, 70 * scale))
    expected = 255 - 255 * world.to_array().astype(int).repeat(scale, 0).repeat(scale, 1)
    assert np.abs(drawn - expected[..., None]).max() <= 1


def test_the_texture_is_the_same_object_after_a_hundred_frames():
    stage, world = Stage(128, 96), ls.soup(128, 96, seed=1)
    stage.draw(world, 1.0)
    (texture,) = stage.scene.textures
    for frame in range(100):
        drawn = stage.draw(world.step(), (0.3, 7.5, 64.0, 1.0)[frame % 4])
    assert stage.scene.textures[0] is texture
    assert np.array_equal(drawn < 128, world.to_array())


def watch_textures(stage, monkeypatch):
    """A list that grows as the scene's present textures are destroyed."""
    destroyed = []
    for texture in stage.scene.textures:
        monkeypatch.setattr(texture._wgpu_object, "destroy", lambda: destroyed.append(True))
    return destroyed


def pane_of(world, width, height, left=0, top=0):
    automaton = automaton_of(world)
    lattice = Drawable.of(automaton).lattice
    view = Viewport(width, height).fitted(lattice.layout_rect(automaton.extent), fill=0.8)
    seen = lattice.cells_under(view.visible())
    return Pane(Drawable.of(automaton, automaton.raster(seen, view.shift)), view, left, top)


def test_nine_worlds_side_by_side_look_as_each_does_alone(tmp_path):
    rules = ["B3/S23", "B2/S34H", "345/2/4"]
    worlds = [ls.soup(10 + 9 * n**2, 12, seed=n, rule=rules[n % 3]) for n in range(8)]
    worlds.append(ls.load("glider"))
    panes = [pane_of(one, 90, 70, 93 * (n % 3), 73 * (n // 3)) for n, one in enumerate(worlds)]
    alone = Stage(90, 70)
    expected = np.full((216, 276), 255 * THEMES[0].outside[0])
    for pane in panes:
        part = expected[pane.top : pane.top + 70, pane.left : pane.left + 90]
        part[:] = alone.shoot(pane.drawable, pane.view, THEMES[0])
    pipeline.screenshot(tmp_path / "all.png", panes, THEMES[0], grid=True)
    with Image.open(tmp_path / "all.png") as image:
        assert np.abs(np.asarray(image)[..., 0] - expected).max() <= 1


def test_each_pane_keeps_a_texture_of_its_own_size_until_it_goes(monkeypatch):
    stage, world = Stage(900, 600), ls.soup(20, seed=1)
    stage.show([pane_of(world, 900, 600)])
    panes = [pane_of(world, 200, 100, left) for left in (0, 210, 420)]
    stage.show(panes)
    textures = stage.scene.textures
    assert [texture.size[:2] for texture in textures] == [(384, 256)] * 3
    destroyed = watch_textures(stage, monkeypatch)
    drawn = stage.show(panes[:2])
    assert stage.scene.textures == textures[:2] and len(destroyed) == 1
    assert np.ptp(drawn[:, 410:]) == 0 and np.array_equal(drawn[:, :200], drawn[:, 210:410])


def test_a_larger_window_gets_a_larger_texture_and_the_old_one_is_destroyed(monkeypatch):
    stage, world = Stage(64, 64), ls.soup(400, 300, seed=1)
    stage.draw(world, 1.0)
    destroyed = watch_textures(stage, monkeypatch)
    stage.canvas.set_logical_size(400, 300)
    assert np.array_equal(stage.draw(world, 1.0) < 128, world.to_array())
    assert destroyed


def test_an_old_raster_is_drawn_in_the_right_place_until_a_fresh_one_comes():
    stage, world = Stage(200, 200), ls.soup(100, seed=1)
    earlier = Viewport(200, 200, scale=1.0).panned(31, -17)
    assert np.array_equal(stage.draw(world, 3.0, seen_at=earlier), stage.draw(world, 3.0))


def test_grid_lines_fade_in_with_zoom():
    stage, world = Stage(100, 100), ls.from_array(np.zeros((101, 101), bool))
    darkest = [stage.draw(world, scale).min() for scale in (3.0, 6.0, 10.0, 20.0)]
    assert darkest[0] == 255 and darkest == sorted(set(darkest), reverse=True)
    assert stage.draw(world, 20.0, grid=False).min() == 255


def test_a_board_has_an_edge_and_a_shaded_outside():
    row = Stage(40, 40).draw(ls.from_array(np.zeros((10, 10), bool)), 2.0)[20]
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


def test_a_gif_loops_through_the_generations_and_leaves_the_world_alone(tmp_path):
    world = ls.load("pulsar", size=(17, 17))
    ls.render(world, tmp_path / "a.gif", generations=1, frames=4, fps=5, pixels=(170, 170))
    assert world.generation == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (4, 0, 200)
        for frame in ImageSequence.Iterator(gif):
            middles = np.asarray(frame.convert("L"))[5::10, 5::10]
            assert np.array_equal(middles, 255 - 255 * world.step().to_array())


@pytest.mark.parametrize("follow", [False, True])
def test_a_gif_keeps_a_moving_pattern_in_sight(tmp_path, follow):
    ls.render(ls.load("glider"), tmp_path / "a.gif", frames=5, every=21, follow=follow)
    with Image.open(tmp_path / "a.gif") as gif:
        ink = [np.sum(np.asarray(frame.convert("L")) < 8) for frame in ImageSequence.Iterator(gif)]
    assert len(ink) == 5 and all(5 * 22 * 22 <= dark <= 5 * 24 * 24 for dark in ink)


def frames_of(path):
    with Image.open(path) as gif:
        return [np.asarray(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]


@pytest.mark.parametrize("theme", ["light", "trails"])
@pytest.mark.parametrize(
    ("name", "options", "frames"),
    [("pentadecathlon", {}, 15), ("glider", {}, 4), ("glider", {"size": 6, "edges": "wrap"}, 24)],
)
def test_a_periodic_patterns_gif_loops_seamlessly(tmp_path, name, options, frames, theme):
    """The frame that would follow the last is the first."""
    world = ls.load(name, **options)
    ls.render(world, tmp_path / "loop.gif", theme=theme)
    assert len(frames_of(tmp_path / "loop.gif")) == frames
    shots = Shots(world, Film(theme=theme), moving=True)
    shots.count *= 2
    stage = Stage(shots.view.width, shots.view.height, marks_tens=False)
    drawn = [stage.shoot(*shot, theme_named(theme)) for shot in shots.taken(theme == "trails")]
    assert np.array_equal(drawn[0], drawn[frames]) and not np.array_equal(drawn[0], drawn[1])


def inks_of(path):
    """Whether the middle of each cell is dark, in frames of ten pixels a cell."""
    return [frame[5::10, 5::10, 0] < 128 for frame in frames_of(path)]


@pytest.mark.parametrize("grid", ["T", "P", "D"])
def test_a_film_of_a_b0_board_hides_the_blinking(tmp_path, grid):
    world = ls.parse("2obo$b3o$2o2bo$o!", rule=f"B013/S2:{grid}21,21")
    ls.render(world, tmp_path / "a.gif", frames=4, pixels=(210, 210))
    inks = inks_of(tmp_path / "a.gif")
    assert len(inks) == 4
    for generation, ink in enumerate(inks):
        assert np.array_equal(ink, world.to_array() ^ (generation % 2)) and ink.mean() < 0.5
        world.step()


def test_a_b0_boards_film_loops_when_its_picture_repeats(tmp_path):
    """Under this rule each square of a chessboard stays as it is, so its picture alternates."""
    chessboard = np.indices((4, 4)).sum(axis=0) % 2
    world = ls.from_array(chessboard, rule="B0/S4", edges="wrap")
    ls.render(world, tmp_path / "a.gif", pixels=(40, 40))
    assert np.array_equal(inks_of(tmp_path / "a.gif"), [chessboard, 1 - chessboard])


@pytest.mark.parametrize("options", [{"pixels": (4096, 4096), "generations": 10**18}, {}])
def test_a_gif_too_large_is_refused_before_its_generations_are_run(tmp_path, options):
    world = ls.soup(64, seed=1, edges="open", memory="1GB")
    with pytest.raises(ls.LimitError, match=r"a GIF of 1,000,000 frames needs .* use \.mp4"):
        ls.render(world, tmp_path / "a.gif", frames=10**6, **options)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_a_picture_is_never_drawn_over_its_own_input(tmp_path, link):
    source = target = tmp_path / "in.png"
    Image.fromarray(~np.eye(9, dtype=bool)).save(source)
    before = source.read_bytes()
    if link:
        link(source, target := tmp_path / "link.png")
    with pytest.raises(ls.FileError, match="the pattern came from"):
        ls.render(ls.load(source).step(), target)
    assert execute(["render", str(source), "-g", "1e30", "-o", str(target)]) == 1
    assert target.read_bytes() == before


def test_nor_over_an_input_that_comes_through_standard_input(tmp_path):
    Image.fromarray(~np.eye(9, dtype=bool)).save(path := tmp_path / "in.png")
    with path.open("rb") as file:
        done = subprocess.run(
            [*LIFESCOPE, "render", "-", "-o", path], stdin=file, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and ls.load(path).population == 9


def test_pictures_leave_no_memory_behind(tmp_path):
    world = ls.load("glider")
    pane = pane_of(world, 1000, 1000)
    ways = [
        lambda: ls.render(world, tmp_path / "a.png", pixels=(1000, 1000)),
        lambda: pipeline.screenshot(tmp_path / "a.png", [pane], THEMES[0], grid=True),
        ls.soup(320, 200, seed=1)._repr_png_,
    ]
    sizes = []
    gc.disable()
    try:
        for _ in range(9):
            for way in ways:
                way()
            sizes.append(psutil.Process().memory_info().rss)
    finally:
        gc.enable()
    assert sizes[-1] - sizes[1] < 35_000_000


@pytest.mark.parametrize(("name", "room"), [("a.mp4", 10), ("a.mp4", 50_000), ("a.gif", 50_000)])
def test_a_film_on_a_full_disk_gets_one_line_and_leaves_the_old_file(tmp_path, name, room):
    (tmp_path / name).write_text("old")
    line = f"render --soup 0.5 --seed 1 --size 200 --frames 9 -o {name}"
    done = subprocess.run(
        [*LIFESCOPE, *line.split()],
        cwd=tmp_path,
        env=os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr == f"lifescope: cannot write {name}: File too large\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_mp4_has_the_frames_size_and_rate_asked_for(tmp_path):
    world = ls.soup(32, 20, seed=1)
    ls.render(world, tmp_path / "a.mp4", frames=9, every=2, fps=25, pixels=(320, 200))
    with av.open(tmp_path / "a.mp4") as film:
        assert film.streams.video[0].average_rate == 25
        frames = [frame.to_ndarray(format="gray") for frame in film.decode(video=0)]
    assert len(frames) == 9 and world.generation == 0
    assert np.array_equal(frames[-1][5::10, 5::10] < 128, world.step(16).to_array())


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
    ink = Stage(300, 260).shoot(drawable, view, THEMES[0], grid=False) < 128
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
