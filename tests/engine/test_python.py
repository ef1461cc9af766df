"""The library as a script uses it: slicing, displaying a world, and the examples."""

import subprocess
import sys

import gridkit
import numpy as np
import pytest
from helpers import desktop
from helpers.paths import ROOT
from helpers.reference import cells_of
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lifescope as ls

ends = st.none() | st.integers(-90, 90)
keys = st.integers(-60, 59) | st.builds(slice, ends, ends, st.sampled_from([None, 2, -1, -3]))


@given(keys, keys)
def test_a_board_reads_and_writes_as_its_array_does(board_engine, rows, columns):
    expected = np.random.default_rng(1).integers(0, 4, (60, 131), np.uint8)
    world = ls.from_array(expected, rule="345/2/4", engine=board_engine)
    assert np.array_equal(world[rows, columns], expected[rows, columns])
    world[rows, columns] = expected[rows, columns] = 3 - expected[rows, columns]
    assert np.array_equal(np.asarray(world), expected)


def test_a_board_takes_masks_and_refuses_what_is_no_state():
    world = ls.from_array(np.eye(3, dtype=bool))
    world[np.asarray(world) == 0] = True
    assert world.population == 9 and world[1].tolist() == [1, 1, 1]
    for cells in (2, 0.5, -1, np.ones((2, 2))):
        with pytest.raises(ls.OptionError):
            world[:, :] = cells
    with pytest.raises(IndexError):
        world[3, 0]


def test_the_plane_is_indexed_by_y_and_x(plane_engine):
    world = ls.parse("bo$2bo$3o!", engine=plane_engine).step(4)
    assert world[-1:3, 2:5].tolist() == [[0, 0, 0], [0, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert (world[3, 1], world[10**9, -5]) == (1, 0)
    assert np.array_equal(world[:, :], world.to_array())
    world[:, :] = 0
    world[-(2**40), -3:0] = 1
    assert cells_of(world.step()) == {(-2, y - 2**40): 1 for y in (-1, 0, 1)}


def test_a_world_describes_itself_and_shows_as_a_picture(tmp_path):
    world = ls.load("glider").step(4)
    assert repr(world) == "<World 'glider', B3/S23, generation 4, population 5, on numpy>"
    (tmp_path / "a.png").write_bytes(world._repr_png_())
    with Image.open(tmp_path / "a.png") as picture:
        assert np.sum(np.asarray(picture.convert("L")) < 8) == 5 * 23 * 23


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("gridkit_pulsar", "[[0 0 0"),
        ("gridkit_hexagons", "[1, 6, 12, 18, 24, 30, 36, 72, 96, 78, 72, 120, 144, 150, 168, 300]"),
        ("gridkit_own_step", ""),
        ("forest_fire", ""),
        ("gray_scott", ""),
        ("large_soup", "<World 'soup (seed 1)', B3/S23:T16384,16384"),
    ],
)
def test_the_examples_with_a_window(screen, name, printed, tmp_path, monkeypatch):
    example = ROOT / "examples" / f"{name}.py"
    if "the extra `gridkit`" in example.read_text("utf-8"):
        gridkit.BoundedRectGrid(np.eye(2))  # Skips where gridkit has no wheel.
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-W", "ignore:A 'flat'", example]
    with desktop.viewer(screen, command=command) as viewer:
        desktop.eventually(lambda: viewer.generation > 1)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
        assert printed in viewer.process.stdout.read()


def test_the_example_that_plots(tmp_path):
    out = subprocess.check_output(
        [sys.executable, ROOT / "examples" / "population_plot.py"], cwd=tmp_path, text=True
    )
    assert out.count("alive at generation 1000") == 4 and (tmp_path / "population.png").exists()


SHOWN_TWICE = """
import lifescope as ls
world = ls.load("glider")
ls.show(world, paused=True)
print(world.generation, flush=True)
def on_step(world):
    if world.generation == 20: raise ValueError("enough")

try: ls.show(world, on_step=on_step)
except ValueError as error: print(error, world.bounds)

"""


@pytest.mark.parametrize("how", ["script", "repl"])
def test_show_blocks_works_twice_and_leaves_the_world_as_it_was_left(screen, how, tmp_path):
    (script := tmp_path / "script.py").write_text(SHOWN_TWICE)
    command = (
        [sys.executable, script]
        if how == "script"
        else ["sh", "-c", f'exec "{sys.executable}" -iq <"{script}"']
    )
    with desktop.viewer(screen, command=command) as viewer:
        viewer.press(*["space"] * 4)
        desktop.eventually(lambda: viewer.generation == 4)
        viewer.press("ctrl+q")
        out, err = viewer.process.communicate(timeout=60)
    assert out == "4\nenough Rect(x=5, y=5, width=3, height=3)\n" and not err.strip(">. \n")
