"""Limits, and what must survive when something goes wrong."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from helpers import desktop
from helpers.desktop import LIFESCOPE, eventually

import lifescope as ls
from lifescope.engine import formats
from lifescope.engine.pattern_data import Notes
from lifescope.engine.world import automaton_of
from lifescope.viewer.document import recovery
from lifescope.viewer.workspace import status_text


def python(script, **options):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)


PAST_A_LIMIT = {
    "a gzip bomb": (
        lambda: gzip.compress(b"x = 1, y = 1\n") + gzip.compress(b"bo" * 2**23) * 200,
        "256 MB",
    ),
    "a gzip bomb of blank lines": (lambda: gzip.compress(b"\n" * 2**24) * 15, "blank lines"),
    "an endless run": (lambda: b"99999999999999o!", "needs"),
    "many long runs": (lambda: b"x = 1, y = 1\n" + b"999999999o$" * 5000 + b"!", "needs"),
    "an absurd grid": (lambda: b"x = 1, y = 1, rule = B0/S:D2000000000,2000000000\no!", "needs"),
    "an absurd header": (lambda: b"x = " + b"9" * 5000 + b", y = 1\no!", "digits"),
    "an endless line": (lambda: b"!\n" + b"." * 30_000_000, "million characters"),
    "a huge picture": (lambda: b"P4\n900000 900000\n\0", "pixels"),
    "a deep macrocell": (lambda: b"[M2]\n1000000 0 0 0 0\n", "level"),
}


@pytest.mark.parametrize("kind", [*PAST_A_LIMIT, "an absurd size"])
def test_input_past_a_limit_is_refused_in_little_time_and_memory(kind, tmp_path):
    make, cause = PAST_A_LIMIT.get(kind, (lambda: b"o!", "needs"))
    (tmp_path / "in").write_bytes(make())
    size = ["--size", "10000000", "--engine", "numpy"] * (kind == "an absurd size")

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

    command, environment = (
        [*LIFESCOPE, "run", tmp_path / "in", "-g", "1", *size],
        os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    done = subprocess.run(
        command, preexec_fn=capped, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and cause in done.stderr


def test_a_header_larger_than_its_cells_costs_nothing():
    assert ls.parse(f"x = {10**30}, y = {10**30}\no!", memory="1MB").population == 1


def test_rle_on_one_endless_line_is_streamed(monkeypatch):
    monkeypatch.setattr(formats.source, "MAX_LINE", 1001)
    world = ls.parse("x = 0, y = 0, rule = /2/99\n" + "12pA3." * 99_999 + "!")
    assert world.population == 12 * 99_999 and np.unique(world.to_array()).tolist() == [0, 25]


def test_saving_never_writes_what_would_be_refused(tmp_path, monkeypatch):
    wide = ls.parse(f"o{2**59 - 2}bo$" * 9 + "!")
    wide.save(tmp_path / "wide.rle")
    assert ls.load(tmp_path / "wide.rle").bounds == wide.bounds
    (tmp_path / "wide.rle").unlink()

    monkeypatch.setattr(formats.writing, "MAX_EXPANDED", 10_000)
    wordy = ls.load("block")
    automaton_of(wordy).notes = Notes(comments=("word " * 10**6,))
    for world, name in [
        (ls.soup(500, seed=1), "a.rle.gz"),
        (ls.parse(f"o{2**59 + 9}bo!"), "a.rle"),
        (ls.parse("o5000000bo!"), "a.cells"),
        (ls.parse(f"#CXRLE Pos={2**62},0\nx = 1, y = 1\no!"), "a.lif"),
        (ls.parse(f"#CXRLE Pos={2**3000},0\nx = 1, y = 1\no!"), "a.mc"),
        (ls.parse(f"#CXRLE Pos={10**4000 - 1},0\nx = 1, y = 1\n5bo!"), "a.rle"),
        (wordy, "a.rle"),
    ]:
        with pytest.raises(ls.LifescopeError):
            world.save(tmp_path / name)
    with pytest.raises(ls.LimitError):
        ls.load("block").step(10**4000)
    assert not list(tmp_path.iterdir())


def test_a_name_with_control_characters_stays_text(tmp_path, drive):
    (path := tmp_path / "a\n\x1b[2J%s##.rle").write_text("#N \x1b]0;owned\x07\nx = 1, y = 1\no!")
    world = ls.load(path)
    assert (
        status_text.title(drive(world).workspace.report).isprintable() and repr(world).isprintable()
    )
    path.write_text("\x1b[2J is no pattern")
    done = subprocess.run([*LIFESCOPE, "run", path, "-g", "1"], capture_output=True, text=True)
    assert done.stderr.removesuffix("\n").isprintable()


SAVE_FAULTS = {
    "full disk": "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))",
    "read-only folder": "os.chmod('.', 0o555); os.getuid() or os.setuid(65534)",
    "kill": "os.fsync = lambda _: os.kill(os.getpid(), 9)",
    "ctrl-c": "os.fsync = lambda _: os.kill(os.getpid(), 2) or time.sleep(9)",
}


@pytest.mark.parametrize("fault", SAVE_FAULTS)
def test_a_fault_in_mid_save_leaves_the_old_file_whole(fault):
    # Somewhere that another user can reach.
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.rle")).write_text("3o!")
        script = f"""
import os, resource, sys, time
from lifescope.cli import execute
execute(["run", "--soup", "0.5", "-g", "0"])
{SAVE_FAULTS[fault]}
sys.exit(execute(["run", "--soup", "0.5", "-g", "0", "-o", "a.rle"]))
"""
        done = python(script, cwd=folder)
        Path(folder).chmod(0o700)
        assert (
            done.returncode == {"kill": -9, "ctrl-c": 130}.get(fault, 1)
            and path.read_text() == "3o!"
        )
        assert (
            done.stderr.count("cannot write") == done.stderr.count("\n") == (done.returncode == 1)
        )
        assert fault == "kill" or list(Path(folder).iterdir()) == [path]


def test_a_shared_corrupt_or_read_only_kernel_cache_costs_only_a_recompile(tmp_path):
    script = "import lifescope as ls; print(ls.soup(99, seed=1, engine='numba').step(9).population)"
    expected = f"{ls.soup(99, seed=1, engine='numpy').step(9).population}\n"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    together = [
        subprocess.Popen(
            [sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    assert [process.communicate()[0] for process in together] == [expected] * 2

    for suffix in ("nbc", "nbi"):
        (path,) = tmp_path.rglob(f"*.{suffix}")
        path.write_bytes(damaged := path.read_bytes()[:100])
        assert python(script, env=environment).stdout == expected and path.read_bytes() != damaged
    # Root may write anywhere, so the refusal is staged where numba meets it.
    read_only = """
import tempfile
def refuse(*_, **__): raise PermissionError(30, "Read-only file system")
tempfile.TemporaryFile = refuse
"""
    assert python(read_only + script, env=environment).stdout == expected


BREAKS = {
    "the worker": "lifescope.engine.automaton.Automaton.step_towards = fail",
    "the scene": "lifescope.viewer.render.Scene.draw = fail",
    "a panel": "lifescope.viewer.ui.panels.rule.sorted = fail",
    "the device": "lifescope.viewer.render.open_device().destroy()",
}


@pytest.mark.parametrize("part", BREAKS)
def test_an_exception_pauses_tells_the_user_and_loses_nothing(screen, tmp_path, part):
    script = f"""
import signal, lifescope.viewer.hosts.desktop, lifescope.viewer.hosts.app, lifescope.cli
def fail(*_, **__): raise ZeroDivisionError("a bug")
def sabotage(*_): {BREAKS[part]}; print(flush=True)
signal.signal(signal.SIGUSR1, sabotage)
lifescope.cli.main()
"""
    with desktop.viewer(
        screen, "block", "--paused", command=[sys.executable, "-c", script]
    ) as viewer:
        viewer.xdotool("mousemove", "--window", viewer.window, 300, 300, "click", 3)
        viewer.copied()
        viewer.process.send_signal(signal.SIGUSR1)
        viewer.process.stdout.readline()
        viewer.press("Return", "ctrl+u")
        if part == "the device":
            assert viewer.process.wait(20) != 0
            (file,) = recovery.claim_abandoned()
            assert recovery.read(file.path).log.edits[0].cells.population == 1
            return
        assert "ZeroDivisionError: a bug" in viewer.process.stderr.readline()
        viewer.press("ctrl+shift+s")
        viewer.enter(f"{tmp_path}/saved")
        eventually((tmp_path / "saved.rle").exists)
        assert ls.load(tmp_path / "saved.rle").population in (4, 5)
