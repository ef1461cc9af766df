"""`sweep` against a plain numpy loop, on processes and threads, and when a run fails."""

import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from helpers.waiting import wait_until

import lifescope as ls
from lifescope.engine.simulation import model_of
from lifescope.engine.system import progress


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


def rain(setup_depth=1.0):
    def setup(rng, depth):
        return (depth * rng.random((6, 6))).astype(np.float32)

    def step(water, rng, generation, loss):
        water *= 1 - loss
        water += rng.random(water.shape) / (1 + generation)

    parameters = {"depth": (0.0, 9.0, setup_depth), "loss": (0.0, 1.0, 0.5)}
    measures = {"total": np.sum, "ends": lambda water: {"low": water.min(), "high": water.max()}}
    return ls.Simulation(None, step, None, parameters, measures, setup=setup, seed=7)


def as_lists(table):
    return {name: column.tolist() for name, column in table.items()}


def test_the_table_is_that_of_a_plain_loop_on_any_workers(threads):
    def stream(seed, *key):
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))

    simulation = rain().step(3)
    before = simulation.state.copy()
    grid = {"loss": np.array([0.1, 0.3]), "depth": range(1, 4)}
    table = ls.sweep(simulation, grid, generations=5, repeats=2)

    seeds, rows = table["seed"][:2].tolist(), []
    for loss in (0.1, 0.3):
        for depth in (1, 2, 3):
            for seed in seeds:
                water = (depth * stream(seed, 0).random((6, 6))).astype(np.float32)
                for generation in range(5):
                    water *= 1 - loss
                    water += stream(seed, 1, generation).random((6, 6)) / (1 + generation)
                rows.append((loss, depth, seed, water.sum(), water.min(), water.max()))
    assert list(table) == ["loss", "depth", "seed", "total", "low", "high"]
    assert list(zip(*table.values(), strict=True)) == rows and seeds[0] != seeds[1]
    assert as_lists(ls.sweep(simulation, grid, 5, 2, threads)) == as_lists(table)
    assert simulation.generation == 3 and np.array_equal(simulation.state, before)
    assert simulation.parameters == {"depth": 1.0, "loss": 0.5} and simulation.seed == 7


@pytest.mark.parametrize("steps", [0, 2])
@pytest.mark.parametrize("has_setup", [False, True])
def test_runs_start_from_generation_0_as_it_was_edited(threads, has_setup, steps):
    def setup():
        return {"fuel": np.zeros((2, 2))}

    def step(state):
        state["fuel"] += 1

    start = {"setup": setup} if has_setup else {"state": setup()}
    measures = {"sum": lambda state: state["fuel"].sum()}
    simulation = ls.Simulation(step=step, view=ls.Layer("fuel"), measures=measures, **start)
    if not has_setup:
        simulation.state = {"fuel": np.full((2, 2), 10.0)}
        simulation.state["fuel"][1, 1] = 100
    model_of(simulation).paint(0, (np.array([0]), np.array([0])), 1000)
    before = simulation.step(steps).state["fuel"].copy()
    table = ls.sweep(simulation, {}, 1, executor=threads)
    assert table["sum"].tolist() == [1004 if has_setup else 1124]
    assert np.array_equal(simulation.state["fuel"], before) and simulation.generation == steps


MODULE = """
import numpy as np

import sweep_helper

padded = np.zeros((5, 5))
calls = 0

class Counter:
    count = 0

    def tick(self):
        global calls
        calls += 1
        Counter.count += 1

def step(_, by):
    Counter().tick()
    sweep_helper.log.append(by)
    padded[...] += by

def measure(state):
    return {"sum": state.sum(), "calls": calls + Counter.count + len(sweep_helper.log)}
"""


def test_runs_on_threads_share_no_globals_classes_or_modules(threads, tmp_path, monkeypatch):
    (tmp_path / "sweep_model.py").write_text(MODULE)
    (tmp_path / "sweep_helper.py").write_text("log = []")
    monkeypatch.syspath_prepend(tmp_path)
    own = importlib.import_module("sweep_model")
    tick = own.Counter.tick
    state = own.padded[1:-1, 1:-1]
    simulation = ls.Simulation(state, own.step, None, {"by": (0, 9, 1)}, {"all": own.measure})
    table = ls.sweep(simulation, {"by": range(6)}, generations=4, executor=threads)
    assert table["sum"].tolist() == [9 * 4 * by for by in range(6)]
    assert table["calls"].tolist() == [12] * 6
    assert (own.calls, own.Counter.count, own.sweep_helper.log) == (0, 0, [])
    assert own.Counter.tick is tick and not own.padded.any()


@pytest.mark.parametrize("shape", ["rectangles", "flat", "pointy"])
def test_a_gridkit_grid_keeps_its_geometry_in_each_run(threads, shape):
    gridkit = pytest.importorskip("gridkit")
    if shape == "rectangles":
        grid = gridkit.BoundedRectGrid(np.zeros((4, 4)), bounds=(1, 3, 9, 15), crs=32631)
    else:
        grid = gridkit.BoundedHexGrid(np.zeros((4, 4)), shape=shape)

    def step(grid):
        grid.data += 1

    measures = {"sum": lambda grid: grid.data.sum(), "at": lambda grid: grid.centroid([1, 1]).sum()}
    table = ls.sweep(ls.Simulation(grid, step, measures=measures).step(5), {}, 2, executor=threads)
    assert (table["sum"][0], table["at"][0]) == (32, grid.centroid([1, 1]).sum())


def test_an_error_names_the_run_and_stops_the_others():
    def step(number, generation, by):
        time.sleep(0.001)
        return number / (by - generation)

    simulation = ls.Simulation(1.0, step, None, {"by": (-9, 9, 1)}, {"n": float}, seed=1)
    message = r"the run with by=2, seed=\d+ failed in generation 2: ZeroDivisionError"
    with ThreadPoolExecutor(2) as pool, pytest.raises(ls.LifescopeError, match=message) as raised:
        ls.sweep(simulation, {"by": [-1, 2]}, generations=10**9, executor=pool)
    assert "in step" in raised.value.__notes__[0]


def test_a_run_that_kills_its_worker_is_named():
    simulation = ls.Simulation(0, lambda _, by: os._exit(1), None, {"by": (0, 9, 1)}, {"n": float})
    with pytest.raises(ls.LifescopeError, match=r"the run with by=3, seed=\d+ lost its worker"):
        ls.sweep(simulation, {"by": [3]})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"wind": [1]}], 'no parameter "wind"; choose from "depth", "loss"'),
        ([{"loss": 0.5}], "must be a list such as"),
        ([{"loss": []}], "must be a list such as"),
        ([{"loss": ["much"]}], "must be a number"),
        ([["loss"]], "must be a dict like"),
        ([{}, -1], "generations must be at least 0"),
        ([{}, 1, 0], "repeats must be at least 1"),
        ([{}, 1, 10**12], "at most 1,000,000 runs"),
        ([{}, 1, 1, 4], "must be from concurrent.futures"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ls.LifescopeError, match=message):
        ls.sweep(rain(), *arguments)


def test_a_model_that_cannot_give_a_table_is_refused(threads):
    lock = threading.Lock()
    for measures, message in (
        (None, "this model has none"),
        ({"seed": float}, 'two columns named "seed"'),
        ({"locked": lambda _: lock.locked()}, "cannot be copied for each run"),
    ):
        with pytest.raises(ls.OptionError, match=message):
            ls.sweep(ls.Simulation(0, abs, measures=measures), {}, 1, executor=threads)


def test_repeats_of_a_model_without_rng_get_a_notice(threads, caplog):
    ls.sweep(ls.Simulation(0, abs, measures={"n": float}), {}, 1, 2, threads)
    assert "neither setup nor step takes rng" in caplog.text


def test_np_random_repeats_on_processes_and_gets_a_notice_on_threads(threads, caplog):
    simulation = ls.Simulation(0, lambda _: np.random.random(), measures={"n": float})
    table = ls.sweep(simulation, {}, 1)
    expected = np.random.RandomState(divmod(int(table["seed"][0]), 1 << 32)).random()
    ls.sweep(rain(), {}, 1, executor=threads)
    assert table["n"].tolist() == [expected] and not caplog.messages
    ls.sweep(simulation, {}, 1, executor=threads)
    assert "the table may not repeat" in caplog.text


def test_a_notebook_gets_a_progress_bar_though_it_is_no_terminal(monkeypatch, capsys):
    shell = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None))
    progress.progress_bar(7, " runs", delay=0).close()
    assert not capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "IPython", shell)
    progress.progress_bar(7, " runs", delay=0).close()
    assert "0/7" in capsys.readouterr().err


SCRIPT = """
import pathlib, time
import lifescope as ls

print("once", flush=True)

def step(n):
    pathlib.Path("running").touch()
    time.sleep(600)

ls.sweep(ls.Simulation(0, step, measures={"n": lambda n: n}), {})
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_a_script_without_a_guard_and_its_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, **options) as script:
        try:
            wait_until((tmp_path / "running").exists)
            workers = psutil.Process(script.pid).children()
            script.send_signal(signal.SIGINT)
            output = script.communicate(timeout=60)[0]
        finally:
            script.kill()
    assert output.count("once") == 1 and output.endswith("KeyboardInterrupt\n")
    assert workers and not any(worker.is_running() for worker in workers)
