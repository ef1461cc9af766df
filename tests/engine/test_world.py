"""`World`: stepping, copying, comparing and pickling."""

import copy
import io
import pickle
import re
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers.paths import ROOT, SAVED
from helpers.reference import cells_of, state_of, world_of
from PIL import Image

import lifescope as ls
from lifescope.engine.algorithms.tiles.store import DIRTY
from lifescope.engine.rules import parse_rule
from lifescope.engine.world import automaton_of


def test_a_glider_moves_one_cell_diagonally_every_four_generations(engine):
    world = ls.parse(".O.\n..O\nOOO", engine=engine)
    assert world.step(4).bounds == (1, 1, 3, 3)
    assert (world.generation, world.population, world.engine) == (4, 5, engine)


def test_importing_loads_neither_numba_nor_graphics():
    script = "import sys, lifescope; lifescope.load('pulsar').step(3); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "llvmlite", "wgpu", "pygfx", "glfw", "imgui_bundle", "PIL"} & set(loaded)


@pytest.mark.parametrize("edges", ["wrap", "open"])
def test_auto_starts_on_numpy_and_gives_the_same_cells_wherever_it_moves(edges):
    world = ls.soup(512, seed=1, edges=edges)
    assert world.engine == "numpy"
    expected = ls.soup(512, seed=1, edges=edges, engine="numba")
    assert cells_of(world.step(8000)) == cells_of(expected.step(8000))


def test_a_copy_is_independent(engine):
    world = ls.soup(100, seed=1, rule="345/2/4", engine=engine).step(3)
    before, twin = state_of(world), world.copy()
    assert state_of(twin) == before and twin.engine == engine
    twin.step(5)
    assert state_of(world) == before


def test_a_settled_plane_sleeps_so_any_number_of_generations_is_instant(engine):
    world = ls.load("blinker", engine=engine).step(2**100 + 1)
    assert (world.generation, world.bounds) == (2**100 + 1, (1, -1, 1, 3))


def test_only_the_tiles_round_a_glider_are_awake_and_those_behind_it_are_freed(engine):
    ash = "$".join(["3o61b" * 20 + "63$"] * 20)
    world = ls.parse(f"{ash}100$bo$2bo$3o!", engine=engine, memory="1.2MB")
    world.step(12_000 if engine == "numpy" else 1_000_000)
    store = automaton_of(world)._universe.store
    assert world.population == 3 * 400 + 5
    assert 1 <= np.count_nonzero(store.records[:, DIRTY:].any(axis=1)) <= 4
    assert store.used < (850 if engine == "numpy" else 1000)


def test_outgrowing_the_budget_leaves_the_world_whole(engine, tmp_path):
    world = ls.parse("3o$o!", rule="B12/S012345678", engine=engine, memory="60kB")
    with pytest.raises(ls.LimitError, match="pass a larger memory="):
        world.step(10_000)
    roomy = ls.parse("3o$o!", rule="B12/S012345678").step(world.generation)
    world.save(tmp_path / "saved.rle")
    assert world.generation > 0
    assert np.array_equal(ls.load(tmp_path / "saved.rle").to_array(), roomy.to_array())


@pytest.mark.parametrize("edges", ["wrap", "open"])
def test_ctrl_c_leaves_the_world_at_a_whole_generation(engine, edges):
    world = ls.soup(700, seed=1, edges=edges, engine=engine)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**12)
    expected = ls.soup(700, seed=1, edges=edges, engine="numba").step(world.generation + 2)
    assert np.array_equal(world.step(2).to_array(), expected.to_array())


@pytest.mark.parametrize("generations", [-1, 1.5, "3", None])
def test_a_bad_number_of_generations_is_refused(generations):
    with pytest.raises(ls.OptionError):
        ls.load("glider").step(generations)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda w: pickle.loads(pickle.dumps(w))]
)
def test_pythons_own_ways_to_copy_work(plane_engine, clone):
    world = ls.load("acorn", engine=plane_engine).step(9)
    assert state_of(clone(world).step(5)) == state_of(world.step(5))


class OnlyPublicNames(pickle.Unpickler):
    def find_class(self, module, name):
        assert (module, name) == ("lifescope", "World") or module.startswith("numpy")
        return super().find_class(module, name)


@pytest.mark.parametrize("sample", sorted(SAVED.glob("*/*.pickle")), ids=lambda path: path.stem)
def test_a_pickle_holds_plain_data_and_names_no_internal_module(sample):
    world = pickle.loads(sample.read_bytes())
    assert OnlyPublicNames(io.BytesIO(pickle.dumps(world))).load() == world


def test_a_pickle_from_a_later_version_is_refused():
    fields = ls.load("glider").__getstate__()
    with pytest.raises(ls.FileError, match="newer version of lifescope"):
        ls.World.__new__(ls.World).__setstate__(fields | {"version": fields["version"] + 1})


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ls.load("glider", rule=30),
        lambda: ls.load(np.eye(3)),
        lambda: ls.load("glider").save(None),
        lambda: ls.load("glider")[0.5:3, 0:3],
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused(mistake):
    with pytest.raises(ls.LifescopeError):
        mistake()


def test_a_world_shows_only_its_documented_names():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("python.md", "maps.md"))
    names = [name for name in dir(ls.load("glider")) if not name.startswith("_")]
    assert len(names) > 10 and all(re.search(rf"[.`]{name}\b", manual) for name in names)


@pytest.mark.parametrize("text", ["HighLife", "B013/S2", "W30", "345/2/4H", "LifeHistory"])
def test_a_rule_is_a_frozen_value(text):
    rule = parse_rule(text)
    again = pickle.loads(pickle.dumps(rule))
    assert again == rule == parse_rule(rule.name) != parse_rule("Life")
    assert again.circuit is rule.circuit
    with pytest.raises(AttributeError):
        rule.base = None


def test_worlds_are_equal_by_rule_grid_generation_and_cells(plane_engine):
    world = ls.load("acorn", engine=plane_engine).step(40)
    cells = cells_of(world)
    assert world == world_of(cells, generation=40) == world.copy()
    assert world != world_of(cells, generation=41)
    assert world != world_of(cells, "HighLife", 40)
    assert world != world_of(cells, "B3/S23:T99,99", 40)
    assert world != world_of(cells | {(500, 0): 1}, generation=40)
    assert world != world_of({(x + 1, y): 1 for x, y in cells}, generation=40)
    assert world != "acorn"
    with pytest.raises(TypeError, match="unhashable"):
        hash(world)


def test_a_world_describes_itself_and_shows_as_a_picture(tmp_path, stepping_is_quick):
    world = ls.load("glider").step(4)
    assert repr(world) == "<World 'glider', B3/S23, generation 4, population 5, on numpy>"
    (tmp_path / "a.png").write_bytes(world._repr_png_())
    with Image.open(tmp_path / "a.png") as picture:
        assert np.sum(np.asarray(picture.convert("L")) < 8) == 5 * 23 * 23
