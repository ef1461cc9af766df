"""`populations` and `history`, against plain loops."""

import signal
import threading

import numpy as np
import pytest
from helpers import reference
from helpers.board_samples import ANTI_LIFE, BLINKING, BRAIN, counts, soup_of
from helpers.reference import LIFE, cells_of, random_cells, world_of

import lifescope as ls
from lifescope.engine.algorithms.auto import PopulationRecord
from lifescope.engine.algorithms.dense import numba_stepper, sizes
from lifescope.engine.algorithms.tiles import numba_stepper as tile_stepper
from lifescope.engine.grid import ribbon


def check_board(shape, rule, edges, engine, generations=21):
    cells = soup_of(shape, rule)
    frames = reference.frames(cells, rule, generations + 6, wrap=edges == "wrap")
    world = ls.from_array(cells, rule=str(rule), edges=edges, engine=engine).step()
    assert world.populations(generations).tolist() == counts(frames[1:-5])
    assert np.array_equal(world.history(5, every=2), frames[-6::2])
    assert np.array_equal(world, frames[-1])


@pytest.mark.parametrize("edges", ["dead", "wrap"])
@pytest.mark.parametrize("rule", [LIFE, BRAIN, BLINKING, ANTI_LIFE], ids=str)
def test_a_board_gives_the_true_cells_and_their_counts(engine, rule, edges):
    check_board((70, 131), rule, edges, engine)


def test_the_card_counts_too():
    check_board((20, 70), LIFE, "wrap", "gpu", generations=4)


@pytest.mark.parametrize("edges", ["dead", "wrap"])
def test_bands_and_threads_count_each_row_once(edges, monkeypatch):
    monkeypatch.setattr(numba_stepper, "cores", lambda: 3)
    monkeypatch.setattr(sizes, "_THREAD_WORDS", 1)
    monkeypatch.setattr(sizes, "_BAND_WORDS", 1)
    check_board((301, 128), BRAIN, edges, "numba")


@pytest.mark.parametrize("rule", [LIFE, BRAIN, BLINKING], ids=str)
def test_a_sparse_grid_does_not_count_its_ghosts(engine, rule, sparse):
    check_board((200, 197), rule, "wrap", engine, generations=8)


def test_stripes_and_slices_of_tiles_count_each_row_once(sparse, monkeypatch):
    monkeypatch.setattr(tile_stepper, "cores", lambda: 2)
    monkeypatch.setattr(tile_stepper.ThreadTuner, "thread_count", lambda *_: 2)
    monkeypatch.setattr(tile_stepper, "_CALL_TILES", 37)
    monkeypatch.setattr(tile_stepper, "_FIRST_CALL_TILES", 37)
    check_board((260, 260), LIFE, "wrap", "numba")


def test_a_thin_board_counts(engine, monkeypatch):
    monkeypatch.setattr(ribbon, "LONG", 64)
    monkeypatch.setattr(sizes, "_VERY_WIDE", 64)
    check_board((300, 9), BLINKING, "dead", engine, generations=5)


def test_the_count_goes_on_as_auto_moves_between_universes(restless):
    check_board((70, 131), LIFE, "wrap", "auto", generations=120)
    assert "tiles" in restless


@pytest.mark.parametrize("grid", [":T0,12", ":P12,0", ":K20*,12", ":S12"])
def test_tubes_and_twisted_grids_count_as_they_step(engine, grid):
    world = world_of(random_cells(2, -6, -6, 12, 12), f"B2/S{grid}", engine=engine)
    other = world.copy()
    expected = [other.population, *(other.step().population for _ in range(300))]
    assert world.populations(300).tolist() == expected and world == other


def test_on_the_plane_the_frames_hold_every_cell(plane_engine):
    generations = [random_cells(3, -5, -5, 10, 10, states=3)]
    for _ in range(12):
        generations.append(reference.step(generations[-1], BRAIN))
    world = world_of(generations[0], BRAIN, engine=plane_engine)
    assert world.copy().populations(12).tolist() == list(map(len, generations))
    left, top, width, height = reference.bounds_of(set().union(*generations[::3]))
    frames = world.copy().history(12, every=3)
    assert frames.shape == (5, height, width)
    assert [reference.from_array(frame, left, top) for frame in frames] == generations[::3]
    part = world.history(12, 3, region=(left + 2, top + 1, 9, 8))
    assert np.array_equal(part, frames[:, 1:9, 2:11]) and cells_of(world) == generations[-1]


def test_the_r_pentomino_peaks_where_it_is_known_to():
    populations = ls.load("r-pentomino", engine="numba").populations(1200)
    assert (populations.argmax(), populations.max(), populations[1103]) == (821, 319, 116)


@pytest.mark.parametrize("size", [None, 30])
def test_cells_that_repeat_are_not_stepped_to_be_counted(size):
    name, cycle = ("pulsar", [48, 56, 72]) if size else ("beacon", [8, 6])
    world = ls.load(name, size=size)
    populations = world.populations(3_000_000)
    first = populations[: len(cycle)]
    assert sorted(first) == sorted(cycle) and world.generation == 3_000_000
    assert np.array_equal(populations, np.resize(first, 3_000_001))


def test_an_empty_plane_and_no_generations_give_one_of_each():
    world = ls.parse("o!").step()
    assert world.populations(0).tolist() == [0] and world.history(0).shape == (1, 0, 0)


def test_a_population_beyond_a_word_is_exact():
    assert PopulationRecord(0, 2**70 + 1, 0).populations.tolist() == [2**70 + 1]


def test_what_would_not_fit_in_memory_is_refused_before_any_step():
    for world in ls.soup(64, memory="1MB"), ls.load("glider", memory="1MB"):
        for run in world.populations, world.history:
            with pytest.raises(ls.LimitError):
                run(10**6)
        assert world.generation == 0


@pytest.mark.parametrize("method", ["populations", "history"])
def test_ctrl_c_leaves_the_world_whole(engine, method):
    world = ls.soup(256, seed=1, rule="B2/S", engine=engine)
    arguments = {"populations": [10**8], "history": [10**8, 10**5]}[method]
    ctrl_c = threading.Timer(0.03, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        ctrl_c.start()
        getattr(world, method)(*arguments)
    assert world == ls.soup(256, seed=1, rule="B2/S", engine="numba").step(world.generation)
