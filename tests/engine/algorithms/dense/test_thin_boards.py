"""Long, thin boards give the cells that plain boards do, in memory that follows their area."""

import random
import tracemalloc

import numpy as np
import pytest
from helpers.strategies import FAMILIES

import lifescope as ls
from lifescope import Rect
from lifescope.engine import editing
from lifescope.engine.algorithms.auto import Request
from lifescope.engine.algorithms.dense import sizes
from lifescope.engine.grid import ribbon
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.world import automaton_of


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(sizes, "_WINDOW_WORDS", 140)
    monkeypatch.setattr(sizes, "_VERY_WIDE", 200)


@pytest.fixture
def pair(monkeypatch, small_windows):
    """Give a function that makes a world twice: on a thin board, and on a plain one."""

    def make(create):
        with monkeypatch.context() as patch:
            patch.setattr(ribbon, "LONG", 1 << 60)
            plain = create()
        thin = create()
        assert isinstance(automaton_of(thin).snapshot().cells, ribbon.Ribbon)
        return thin, plain

    monkeypatch.setattr(ribbon, "LONG", 200)
    return make


def assert_same(thin, plain):
    assert (thin.population, thin.bounds) == (plain.population, plain.bounds)
    assert np.array_equal(thin.to_array(), plain.to_array())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("is_tall", [False, True])
def test_every_family_steps_as_on_a_plain_board(pair, family, is_tall):
    draw = random.Random(f"{family}{is_tall}")
    for edges, engine in ("wrap", "numba"), ("dead", "numba"), ("wrap", "numpy"):
        sides = draw.choice([200, 256, 1000, 3001]), draw.choice([1, 2, 3, 40, 64, 65, 127])
        options = {"rule": FAMILIES[family](draw), "edges": edges, "engine": engine, "seed": 1}
        thin, plain = pair(lambda: ls.soup(*sides[:: -1 if is_tall else 1], **options))  # noqa: B023
        for generations in (1, 70 if engine == "numba" else 2):
            assert_same(thin.step(generations), plain.step(generations))


@pytest.mark.parametrize("grid", ["T700,30", "P700,30", "T30,700", "P30,700"])
def test_signals_at_the_speed_of_light_cross_every_stretch_and_seam(pair, grid):
    thin, plain = pair(lambda: ls.soup(density=0.002, seed=1, rule=f"B1357/S1357:{grid}"))
    assert_same(thin.step(200), plain.step(200))


@pytest.mark.parametrize("size", [(900, 5), (5, 900)])
def test_tubes_and_offset_rows(monkeypatch, small_windows, size):
    width, height = size
    tube = f"B2/S0:T{width * (width < height)},{height * (height < width)}"
    for rule in tube, f"B2/S34H@odd:P{width},{height}":
        plain = ls.soup(*size, seed=1, rule=rule).step(150)
        with monkeypatch.context() as patch:
            patch.setattr(ribbon, "LONG", 200)
            assert_same(ls.soup(*size, seed=1, rule=rule).step(150), plain)


@pytest.mark.parametrize("size", [(1000, 70), (3, 1000)])
@pytest.mark.parametrize("rule", ["345/2/4", "B013/S2"])
def test_edits_pictures_files_and_copies(pair, size, rule, tmp_path):
    thin, plain = pair(lambda: ls.soup(*size, seed=2, rule=rule).step(3))
    board = Rect.centred(*size)
    for world in thin, plain:
        automaton = automaton_of(world)
        world[1:900, 1:900] = world[:, :][::-1, ::-1][1:900, 1:900]
        editing.clear(automaton, Rect(-1, -1, 300, 300))
        editing.add(automaton, Blocks.from_states(np.ones((2, 3), np.uint8), -1, 7))
        editing.clear_outside(automaton, board.moved(1, 1))
        automaton.restore(automaton.snapshot())
    assert_same(thin.copy(), plain)
    for view, shift in (board, 0), (Rect(-70, -90, 333, 444), 1), (board, 3), (board, 7):
        ours, theirs = (automaton_of(world).raster(view, shift) for world in (thin, plain))
        assert (ours.x, ours.y) == (theirs.x, theirs.y)
        assert np.array_equal(ours.texels, theirs.texels)
    for name in "a.rle", "a.mc":
        thin.save(tmp_path / name)
        assert_same(ls.load(tmp_path / name), plain)
    assert_same(ls.from_array(plain.to_array(), rule=plain.rule), plain)


@pytest.mark.parametrize("size", [(1000, 3), (3, 1000)])
def test_an_array_comes_back_from_its_file(pair, size, tmp_path):
    cells = ls.soup(*size, seed=3).to_array()
    thin, _ = pair(lambda: ls.from_array(cells))
    thin.save(tmp_path / "a.npy")
    assert np.array_equal(np.load(tmp_path / "a.npy"), cells)


@pytest.mark.parametrize("size", [(1000, 3), (3, 1000)])
def test_a_thin_soup_can_start_on_any_engine_and_surface(pair, monkeypatch, size):
    for options in (
        {"edges": "open"},
        {"edges": "open", "engine": "hashlife"},
        {"engine": "gpu"},
        {"rule": "Life:K{}*,{}".format(*size)},
    ):
        ours = ls.soup(*size, seed=1, **options).step(5)
        with monkeypatch.context() as patch:
            patch.setattr(ribbon, "LONG", 1 << 60)
            assert_same(ours, ls.soup(*size, seed=1, **options).step(5))


def test_a_stopped_step_leaves_the_generation_whole(pair):
    thin, plain = pair(lambda: ls.soup(9, 5000, seed=1))
    asked = iter(range(1000))
    automaton_of(thin).step_towards(Request(2, lambda: next(asked) > 12))
    assert thin.generation == 0
    assert_same(thin.step(2), plain.step(2))


@pytest.mark.parametrize("size", [(8_000_000, 1), (1, 4_000_000), (3, 2_000_000)])
def test_a_thin_board_runs_and_is_saved_in_a_few_times_its_bits(size, tmp_path):
    tracemalloc.start()
    try:
        world = ls.soup(*size, 0.05, seed=1, memory="3MB", engine="numpy").step(1)
        assert automaton_of(world.copy()).snapshot().cells.nbytes <= 1_000_000
        world.save(tmp_path / "a.rle")
        with pytest.raises(ls.LimitError, match="making a macrocell"):
            world.save(tmp_path / "a.mc")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # In 64×64 blocks, the cells alone would take 16 to 64 MB.
    assert peak < 12_000_000
    again = ls.load(tmp_path / "a.rle", memory="30MB")
    assert automaton_of(again).snapshot().cells.nbytes <= 1_000_000
    assert np.array_equal(again.to_array(), ls.soup(*size, 0.05, seed=1).step().to_array())


@pytest.mark.parametrize(
    ("size", "options", "cause"),
    [
        ((1, 10**9), {}, "a 1×1000000000 board needs 239 MiB"),
        ((10**9, 1), {}, "a 1000000000×1 board needs 239 MiB"),
        ((10**7, 1), {"rule": "Life:K10000000*,1"}, "needs 618 MiB"),
        ((10**7, 1), {"edges": "open"}, "64×64 blocks needs 153 MiB"),
        ((10**7, 1), {"edges": "open", "engine": "hashlife"}, "64×64 blocks needs 153 MiB"),
    ],
)
def test_what_does_not_fit_is_refused_with_what_it_would_take(size, options, cause):
    with pytest.raises(ls.LimitError, match=cause):
        ls.soup(*size, seed=1, memory="100MB", **options)
