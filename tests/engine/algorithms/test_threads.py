"""Stepping on several threads gives the same cells."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lifescope as ls
from lifescope.engine.algorithms.dense.sizes import plan_threads
from lifescope.engine.algorithms.tiles import numba_stepper
from lifescope.engine.algorithms.tiles.tuner import ThreadTuner
from lifescope.engine.grid import algebra
from lifescope.engine.system.threads import run_on_threads, share_bands
from lifescope.engine.world import automaton_of


@pytest.mark.parametrize("threads", [1, 3])
def test_the_caller_is_thread_0_and_results_come_in_order(threads):
    results = run_on_threads(lambda thread: (thread, threading.current_thread()), threads)
    assert [number for number, _ in results] == list(range(threads))
    assert [number for number, ran_on in results if ran_on is threading.current_thread()] == [0]


def test_an_error_on_thread_0_is_raised_only_after_the_others_finish():
    failing, finished = threading.Event(), []

    def work(thread):
        if thread == 0:
            failing.set()
            raise MemoryError
        finished.append(failing.wait(60))

    with pytest.raises(MemoryError):
        run_on_threads(work, 3)
    assert finished == [True, True]


@pytest.mark.parametrize("threads", [1, 3])
def test_each_band_is_stepped_once_unless_stopped(threads):
    stepped = []
    assert share_bands(lambda _, band: stepped.append(band), range(50), threads, lambda: False)
    assert sorted(stepped) == list(range(50))
    assert not share_bands(lambda _, band: stepped.append(band), range(50), threads, lambda: True)
    assert len(stepped) == 50


@pytest.mark.parametrize("side", [64, 256, 1024, 4096, 32768])
def test_more_cores_never_give_a_board_fewer_threads(side):
    threads = [plan_threads(side, side // 64 + 2, cores).threads for cores in range(1, 65)]
    assert threads == sorted(threads)
    assert all(count <= cores for cores, count in enumerate(threads, 1))
    assert threads[-1] >= {1024: 2, 4096: 16, 32768: 64}.get(side, 1)


@pytest.mark.parametrize(("threads", "generations"), [(2, 150), (5, 12)])
@pytest.mark.parametrize("rule", ["B3/S23", "B013/S2", "345/2/4"])
@pytest.mark.parametrize("grid", ["", ":T500,450", ":P2000,130", ":K500*,450", ":S450", ":T0,90"])
def test_tiles_on_threads_agree_with_numpy(monkeypatch, sparse, threads, generations, rule, grid):
    """With more threads than cores, they keep each other waiting and halt within generations."""
    pool = ThreadPoolExecutor(threads)
    monkeypatch.setattr("lifescope.engine.system.threads.helper_pool", lambda: pool)
    monkeypatch.setattr(numba_stepper, "cores", lambda: threads)
    monkeypatch.setattr(ThreadTuner, "thread_count", lambda *_: threads)
    monkeypatch.setattr(numba_stepper, "_CALL_TILES", 700)
    size = {"": (500, 450), ":T0,90": (1500, 90)}.get(grid, ())
    slow, fast = (
        ls.soup(*size, seed=1, rule=rule + grid, engine=name, **({} if grid else {"edges": "open"}))
        for name in ("numpy", "numba")
    )
    for _ in range(2):
        cells = [automaton_of(one.step(generations)).snapshot().cells for one in (slow, fast)]
        assert algebra.same(*cells)
        for one in (slow, fast):
            one[0:3, 0:70] = 1
    pool.shutdown()
