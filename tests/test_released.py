"""What version 0.1.0 saved opens whole, and what its manual showed runs unchanged."""

import json
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.cells import bits
from lifescope.engine.world import automaton_of

SAVED = Path(__file__).parent / "saved" / "0.1.0"
EXPECTED = json.loads((SAVED / "expected.json").read_text())
PICKLES = [name for name in EXPECTED if name.endswith(".pickle")]
FILES = [name for name in EXPECTED if not name.endswith((".pickle", ".npz"))]


def picture_of(world):
    """As Golly and 0.1.0 show the cells: a sorted list of [x, y, state]."""
    own = automaton_of(world)
    if (bounds := own.picture_bounds) is None:
        return []
    states = bits.unpack(own.snapshot().cells.blocks(own.budget).dense(bounds), bounds.width)
    return [[bounds.x + x, bounds.y + y, states[y, x]] for x, y in np.argwhere(states.T)]


def assert_is_as_saved(world, name):
    expected, notes = EXPECTED[name], automaton_of(world).notes
    assert (world.rule, world.generation) == (expected["rule"], expected["generation"])
    assert [notes.name, notes.author, *notes.all_comments] == expected["notes"]
    assert picture_of(world) == sorted(expected["cells"])
    assert picture_of(world.step(5)) == sorted(expected["cells_5_later"])


@pytest.mark.parametrize("name", FILES)
def test_its_files_open_and_evolve_as_they_did_and_save_again(tmp_path, name, engine):
    world = ls.load(SAVED / name, engine=engine)
    assert automaton_of(world).origin.loss == ""
    world.save(tmp_path / name)
    assert_is_as_saved(world, name)
    assert_is_as_saved(ls.load(tmp_path / name), name)


def test_a_b0_board_that_it_saved_now_gives_its_true_cells():
    for name in ("b0-dead-odd.rle", "b0-wrap-odd.mc", "antilife-dead.rle", "map-antilife.tif"):
        world, shown = ls.load(SAVED / name), EXPECTED[name]["cells"]
        dead = [[x - 3, y - 3, 1] for x, y in np.argwhere(world.to_array().T == 0)]
        assert dead == sorted(shown) and world.population == 7 * 6 - len(shown)


def test_its_geotiffs_keep_their_place_on_the_map(tmp_path):
    ls.load(SAVED / "map.tif").step().save(tmp_path / "a.tif")
    with rasterio.open(SAVED / "map.tif") as before, rasterio.open(tmp_path / "a.tif") as after:
        assert before.crs and after.profile == before.profile


REPICKLE = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    sys.stdout.buffer.write(pickle.dumps(pickle.load(file)))
"""


@pytest.mark.parametrize("name", PICKLES)
def test_its_pickles_open_in_a_process_that_has_imported_nothing(name):
    world = pickle.loads(subprocess.check_output([sys.executable, "-c", REPICKLE, SAVED / name]))
    if name == "soup.pickle":
        assert (world.soup.width, world.soup.seed) == (7, 1)
    if name == "hexagons.pickle":
        assert np.array_equal(world.to_grid().data, world.to_array())
    assert_is_as_saved(world, name)


@pytest.mark.parametrize("generation", [2, 3])
@pytest.mark.parametrize("grid", ["T", "P", "D"])
@pytest.mark.parametrize("rule", ["B0134/S23", "B0123478/S01234678"])
def test_a_new_geotiff_of_a_b0_world_holds_true_cells_and_evolves_the_same(
    tmp_path, rule, grid, generation
):
    world = ls.load(SAVED / "map.tif", rule=f"{rule}:{grid}7,6").step(generation)
    world.save(path := tmp_path / "a.tif")
    with rasterio.open(path) as file:
        assert np.array_equal(file.read(1), world.to_array()) and 0 < world.population < 42
    again = ls.load(path)
    assert again.rule == world.rule == f"{rule}:{grid}7,6"
    for _ in range(4):
        assert np.array_equal(again.to_array(), world.to_array())
        assert picture_of(again.step()) == picture_of(world.step())


def test_the_python_of_its_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ls, "show", lambda world, paused, speed, on_step: on_step(world))
    names = {}
    exec((SAVED / "manual.txt").read_text(), names)
    assert len(names["populations"]) == 1 and (tmp_path / "pulsar.gif").exists()


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (
            "run -g 3 --json",
            '{"generation": 3, "population": 48, "bounds": [-6, -6, 13, 13], '
            '"rule": "B3/S23:P17,17", "engine": "numpy", "seconds": ',
        ),
        (
            "identify glider --json",
            '{"kind": "spaceship", "period": 4, "displacement": [1, 1], "apgcode": "xq4_153", '
            '"settles_at": 0, ',
        ),
        ("run acorn -g 2^100", f"generation {2**100:,} · population 633 · "),
        ("list", "Patterns:"),
    ],
)
def test_the_commands_of_its_manual_print_what_they_did(capsys, line, printed):
    assert execute(shlex.split(line)) == 0
    assert capsys.readouterr().out.startswith(printed)


@pytest.mark.parametrize(
    ("line", "frames", "size"),
    [
        ("render pulsar -o out.gif", 3, (456, 456)),
        (
            "render gosper-glider-gun -g 240 --frames 30 --fps 15 --region -6,-4,64,32 "
            "--pixels 768x384 --theme dark -o out.gif",
            30,
            (768, 384),
        ),
    ],
)
def test_and_draw_what_they_did(tmp_path, monkeypatch, line, frames, size):
    monkeypatch.chdir(tmp_path)
    assert execute(shlex.split(line)) == 0
    with Image.open("out.gif") as gif:
        assert (gif.n_frames, gif.size) == (frames, size)
