"""Pictures and films of worlds: loops, framing, formats, and what is refused."""

import gc
import os
import resource
import subprocess

import av
import numpy as np
import psutil
import pytest
from helpers.desktop import LIFESCOPE
from helpers.scene_driver import SceneDriver, pane_of
from PIL import Image, ImageSequence

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.world import automaton_of
from lifescope.viewer.export import pipeline
from lifescope.viewer.export.film import Film, FilmRequest
from lifescope.viewer.export.world_frames import WorldFrames
from lifescope.viewer.view.themes import THEMES, theme_named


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
    request = FilmRequest(Film(theme=theme), tmp_path / "loop.gif", automaton_of(world).budget)
    source = WorldFrames(request, world)
    source.count *= 2
    driver = SceneDriver(*source.size, marks_tens=False)
    drawn = [driver.draw_one(*frame[:2], theme_named(theme)) for frame in source.frames()]
    assert np.array_equal(drawn[0], drawn[frames]) and not np.array_equal(drawn[0], drawn[1])


def dark_cells_of(path):
    """Whether the middle of each cell is dark, in frames of ten pixels a cell."""
    return [frame[5::10, 5::10, 0] < 128 for frame in frames_of(path)]


@pytest.mark.parametrize("grid", ["T", "P", "D"])
def test_a_film_of_a_b0_board_hides_the_blinking(tmp_path, grid):
    world = ls.parse("2obo$b3o$2o2bo$o!", rule=f"B013/S2:{grid}21,21")
    ls.render(world, tmp_path / "a.gif", frames=4, pixels=(210, 210))
    inks = dark_cells_of(tmp_path / "a.gif")
    assert len(inks) == 4
    for generation, ink in enumerate(inks):
        assert np.array_equal(ink, world.to_array() ^ (generation % 2)) and ink.mean() < 0.5
        world.step()


def test_a_b0_boards_film_loops_when_its_stored_cells_repeat(tmp_path):
    """Under this rule each square of a chessboard stays as it is, so the stored cells alternate."""
    chessboard = np.indices((4, 4)).sum(axis=0) % 2
    world = ls.from_array(chessboard, rule="B0/S4", edges="wrap")
    ls.render(world, tmp_path / "a.gif", pixels=(40, 40))
    assert np.array_equal(dark_cells_of(tmp_path / "a.gif"), [chessboard, 1 - chessboard])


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


def test_a_picture_is_never_drawn_over_an_input_that_comes_through_standard_input(tmp_path):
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
