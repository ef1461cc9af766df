"""What each release saved opens whole, and what its manual showed runs unchanged."""

import inspect
import json
import pickle
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import numpy as np
import platformdirs
import pytest
import rasterio
from helpers.paths import SAVED
from PIL import Image

import lifescope as ls
from lifescope.cli import execute
from lifescope.engine.grid import bits
from lifescope.engine.world import automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.workspace.settings import Settings

EXPECTED = {
    f"{release}/{name}": expected
    for release in ("0.1.0", "0.2.0")
    for name, expected in json.loads((SAVED / release / "expected.json").read_text()).items()
}
PICKLES = [name for name in EXPECTED if name.endswith(".pickle")]
RECOVERY_FILES = [name for name in EXPECTED if "/recovery-" in name]
FILES = [name for name in EXPECTED if name not in PICKLES + RECOVERY_FILES]


def picture_of(world):
    """As Golly and 0.1.0 show the cells: a sorted list of [x, y, state]."""
    own = automaton_of(world)
    if (bounds := own.stored_bounds) is None:
        return []
    states = bits.unpack(own.snapshot().cells.blocks(own.budget).dense(bounds), bounds.width)
    return [[bounds.x + x, bounds.y + y, states[y, x]] for x, y in np.argwhere(states.T).tolist()]


def assert_is_as_saved(world, name):
    expected, notes = EXPECTED[name], automaton_of(world).notes
    assert (world.rule, world.generation) == (expected["rule"], expected["generation"])
    assert [notes.name, notes.author, *notes.all_comments] == expected["notes"]
    assert picture_of(world) == sorted(expected["cells"])
    assert ([] if world.mask is None else np.argwhere(world.mask).tolist()) == expected.get(
        "masked", []
    )
    if "map" in expected:
        grid = world.to_grid()
        assert [list(grid.bounds), grid.crs.to_epsg(), grid.dtype.name] == expected["map"]
    if "name" in expected:
        assert automaton_of(world).name == expected["name"]
        assert (world.soup and list(astuple(world.soup))) == expected.get("soup")
    assert picture_of(world.step(5)) == sorted(expected["cells_5_later"])


@pytest.mark.parametrize("name", FILES)
def test_its_files_open_and_evolve_as_they_did_and_save_again(tmp_path, name, engine):
    world = ls.load(SAVED / name, engine=engine)
    assert automaton_of(world).origin.loss == ""
    world.save(path := tmp_path / Path(name).name)
    assert_is_as_saved(world, name)
    assert_is_as_saved(ls.load(path), name)


def test_a_b0_board_that_it_saved_now_gives_its_true_cells():
    for name in ("b0-dead-odd.rle", "b0-wrap-odd.mc", "antilife-dead.rle", "map-antilife.tif"):
        world, shown = ls.load(SAVED / "0.1.0" / name), EXPECTED[f"0.1.0/{name}"]["cells"]
        dead = [[x - 3, y - 3, 1] for x, y in np.argwhere(world.to_array().T == 0)]
        assert dead == sorted(shown) and world.population == 7 * 6 - len(shown)


def test_its_geotiffs_keep_their_place_on_the_map(tmp_path):
    ls.load(SAVED / "0.1.0/map.tif").step().save(tmp_path / "a.tif")
    with (
        rasterio.open(SAVED / "0.1.0/map.tif") as before,
        rasterio.open(tmp_path / "a.tif") as after,
    ):
        assert before.crs and after.profile == before.profile


REPICKLE = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    sys.stdout.buffer.write(pickle.dumps(pickle.load(file)))
"""


@pytest.mark.parametrize("name", PICKLES)
def test_its_pickles_open_and_can_be_pickled_again(name):
    world = pickle.loads((SAVED / name).read_bytes())
    again = pickle.loads(pickle.dumps(world))
    assert again == world
    assert_is_as_saved(world, name)
    assert_is_as_saved(again, name)


@pytest.mark.parametrize(
    "name", [*(name for name in PICKLES if name.startswith("0.1.0")), "0.2.0/map-fire.pickle"]
)
def test_its_pickles_open_in_a_process_that_has_imported_nothing(name):
    world = pickle.loads(subprocess.check_output([sys.executable, "-c", REPICKLE, SAVED / name]))
    if name == "0.1.0/soup.pickle":
        assert (world.soup.width, world.soup.seed) == (7, 1)
    if name == "0.1.0/hexagons.pickle":
        assert np.array_equal(world.to_grid().data, world.to_array())
    assert_is_as_saved(world, name)


def test_the_other_values_that_it_pickled_open():
    values = pickle.loads((SAVED / "0.2.0/other/values.pickle").read_bytes())
    fire = ls.load(SAVED / "0.2.0/fire.rle")
    for rule in (values["rule"], values["spelling"], SAVED / "0.2.0/other/Fire.rule"):
        assert (
            ls.from_array(fire.to_array(), rule=rule).step().to_array().tolist()
            == fire.copy().step().to_array().tolist()
        )
    assert values["bounds"] == ls.load("glider").step(9).bounds
    assert values["soup"] == ls.soup(8, density=0.4, seed=5, symmetry="D8").soup
    assert values["identity"] == ls.load("glider").identify()
    search = json.loads((SAVED / "0.2.0/other/search.json").read_text())
    assert values["findings"].objects == search["objects"]


def test_the_errors_that_it_pickled_open():
    errors = pickle.loads((SAVED / "0.2.0/other/errors.pickle").read_bytes())
    assert [(type(error).__name__, str(error)) for error in errors] == [
        ("OptionError", 'HashLife needs the unbounded plane; try edges="open"'),
        ("IndexingError", "index 99 is outside a side of 9 cells"),
        ("WriteError", "cannot write missing/a.rle: there is no folder missing; create it first"),
    ]
    assert all(isinstance(error, ls.LifescopeError) for error in errors)


@pytest.mark.parametrize("name", [name for name in RECOVERY_FILES if name.startswith("0.2.0")])
def test_its_recovery_files_restore_the_edited_world(drive, name):
    recovery.folder().mkdir(parents=True)
    shutil.copy(SAVED / name, recovery.folder())
    driver = drive(ls.load("block"))
    driver.workspace.offer_recovery()
    driver.answer("Restore")
    assert driver.tabs[-1].endswith("*")
    assert_is_as_saved(driver.world.copy(), name)


@pytest.mark.parametrize("name", ["search.json", "search-table.json"])
def test_its_searches_carry_on(tmp_path, name):
    path = Path(shutil.copy(SAVED / "0.2.0/other" / name, tmp_path))
    rule = json.loads(path.read_text()).get("definition", "Life")
    with ThreadPoolExecutor(1) as executor:
        carried_on = ls.search(30, rule=rule, executor=executor, path=path)
        whole = ls.search(30, "k_lifescope", rule=rule, executor=executor)
    assert (carried_on.objects, carried_on.samples) == (whole.objects, whole.samples)


def test_its_settings_are_read():
    folder = platformdirs.user_config_path("lifescope", appauthor=False, ensure_exists=True)
    shutil.copy(SAVED / "0.2.0/other/settings.json", folder)
    recent, folders = ["/patterns/two.rle"], ["/patterns", "/more"]
    assert Settings.load() == Settings("dark", 900, 600, recent, folders)


@pytest.mark.parametrize("page", ["census", "python", "search", "simulations", "tables", "tour"])
def test_the_python_of_the_second_manual_runs(tmp_path, monkeypatch, page):
    """Most of the examples assert their own results."""
    monkeypatch.chdir(tmp_path)
    real_show = inspect.signature(ls.show)
    monkeypatch.setattr(ls, "show", real_show.bind)
    names = {}
    exec((SAVED / "0.2.0/manual" / f"{page}.txt").read_text("utf-8"), names)
    assert names["ls"] is ls


@pytest.mark.parametrize("generation", [2, 3])
@pytest.mark.parametrize("grid", ["T", "P", "D"])
@pytest.mark.parametrize("rule", ["B0134/S23", "B0123478/S01234678"])
def test_a_new_geotiff_of_a_b0_world_holds_true_cells_and_evolves_the_same(
    tmp_path, rule, grid, generation
):
    world = ls.load(SAVED / "0.1.0/map.tif", rule=f"{rule}:{grid}7,6").step(generation)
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
    exec((SAVED / "0.1.0/manual.txt").read_text(), names)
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
def test_the_commands_of_its_manual_print_what_they_did(capsys, request, line, printed):
    if '"engine"' in printed:
        request.getfixturevalue("stepping_is_quick")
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
