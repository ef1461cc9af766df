"""Loading compiled code: when numba is broken, while the window runs, and across a fork."""

import os
import subprocess
import sys
import textwrap
import threading

from helpers.desktop import eventually

import lifescope as ls
from lifescope.engine.algorithms import loading
from lifescope.viewer.workspace.status_text import status_fields


def python(script, folder):
    """Modules in `folder` are found before any others."""
    done = subprocess.run(
        [sys.executable, "-B", "-c", textwrap.dedent(script)],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_without_numba_auto_carries_on_and_says_so_once_and_named_engines_refuse(
    tmp_path, monkeypatch
):
    broken = "raise ImportError('Numba needs NumPy 2.2 or less.\\nGot 9')"
    (tmp_path / "numba.py").write_text(broken)
    tree = ls.soup(1500, seed=1, edges="open", engine="numpy")
    tree.save(tmp_path / "tree.mc")
    ls.load("gosper-glider-gun", engine="hashlife").step(2**50).save(tmp_path / "vast.mc")
    script = """
        import lifescope as ls
        from lifescope.engine.algorithms.auto import selector

        selector._LOADING_COST = selector._COMPILING_COST = 0
        for world in ls.soup(99, seed=1), ls.load("acorn"), ls.load("tree.mc"):
            print(world.engine, world.step(5).population, world.engine)
        for attempt in (
            lambda: ls.soup(99, engine="numba"),
            lambda: ls.load("acorn", engine="numba"),
            lambda: ls.load("acorn", engine="hashlife"),
            ls.load("vast.mc").step,
        ):
            try:
                attempt()
            except ls.LifescopeError as error:
                print(error)
    """
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = python(script, tmp_path)
    message = (
        "numba could not be loaded (Numba needs NumPy 2.2 or less.); "
        "until it is reinstalled, stepping on the CPU is left to numpy, which is slower"
    )
    assert done.stderr == f"lifescope: {message}\n"
    assert done.stdout.splitlines() == [
        f"numpy {ls.soup(99, seed=1, engine='numba').step(5).population} numpy",
        f"numpy {ls.load('acorn', engine='hashlife').step(5).population} numpy",
        f"hashlife {tree.step(5).population} numpy",
        *[message] * 4,
    ]


def test_the_status_bar_says_why_a_run_is_slow_while_numba_loads(drive, monkeypatch, tmp_path):
    driver = drive(ls.load("acorn", engine="numpy"))
    # A module whose import lasts until the test releases it.
    (tmp_path / "slow_kernels.py").write_text("import released; released.wait(60)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "released", released := threading.Event())
    loading.load("slow_kernels")
    try:
        assert status_fields(driver.workspace)["Engine"] == "numpy"
        driver.press("Enter")
        assert "compiling" in status_fields(driver.workspace)["Engine"]
    finally:
        released.set()
    eventually(lambda: not loading.is_loading())
    assert status_fields(driver.workspace)["Engine"] == "numpy"


def test_a_child_forked_while_numba_loads_can_use_it(tmp_path):
    script = """
        import os, signal, sys, time
        import lifescope as ls
        from lifescope.engine.algorithms import loading

        loading.load(loading.BOARD)
        while "llvmlite" not in sys.modules:
            time.sleep(0.001)
        child = os.fork()
        signal.alarm(60)
        if child:
            assert os.wait()[1] == 0
        print(ls.soup(99, seed=1, engine="numba").step(9).population)
    """
    expected = ls.soup(99, seed=1, engine="numpy").step(9).population
    assert python(script, tmp_path).stdout == f"{expected}\n" * 2
