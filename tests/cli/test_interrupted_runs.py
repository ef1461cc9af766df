"""`run -o` never throws a run away."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import desktop
from helpers.desktop import LIFESCOPE
from helpers.reference import state_of

import lifescope as ls
from lifescope.cli import execute, run
from lifescope.engine.automaton import Automaton
from lifescope.engine.system.memory import Budget
from lifescope.engine.world import automaton_of


def rescued(said):
    """The file and the generation that the command's one line names."""
    match = re.fullmatch(r"lifescope: .*; saved generation ([\d,]+) as (\S+) instead.*\n", said)
    assert match, said
    return Path(match[2]), int(match[1].replace(",", ""))


@pytest.fixture
def failing(capsys, tmp_path, monkeypatch):
    """Runs a command that must fail, and gives what it said."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = execute(line.split())
        out, err = capsys.readouterr()
        assert (status, out) == (1, "")
        return err

    return run


def test_a_result_too_wide_for_rle_is_saved_as_a_macrocell_beside_it(failing, tmp_path):
    for name in ("far.rle", "far.mc"):
        (tmp_path / name).write_text("old")
    assert failing("run acorn -g 2**72 -o far.rle") == (
        "lifescope: far.rle: the pattern reaches too far for this format; "
        f"saved generation {2**72:,} as far-2.mc instead\n"
    )
    world = ls.load("far-2.mc")
    assert (world.generation, world.population) == (2**72, 633)
    assert [Path(name).read_text() for name in ("far.rle", "far.mc")] == ["old", "old"]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_world_that_has_emptied_is_no_array_but_is_saved(failing):
    np.save("in.npy", np.eye(2, dtype=bool))
    path, _ = rescued(failing("run in.npy --edges open -g 3 -o out.npy"))
    assert (path.name, state_of(ls.load(path))) == ("out.rle", ("B3/S23", 3, {}))


@pytest.mark.parametrize(
    ("options", "memory"),
    [
        ({"rule": "B2/S", "engine": "numpy"}, "400kB"),
        ({"rule": "B2/S", "engine": "numba"}, "2MB"),
        ({"rule": "B2/S", "engine": "hashlife"}, "2MB"),
        ({"rule": "1234/2/3", "engine": "auto"}, "1MB"),
    ],
)
def test_a_run_that_outgrows_its_memory_is_saved_and_opens_in_that_memory(failing, options, memory):
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    said = failing(f"run acorn {flags} --memory {memory} -g 1e6 -o out.rle")
    path, generation = rescued(said)
    assert "raise --memory" in said and path.stem == f"out-gen{generation}"
    expected = ls.load("acorn", rule=options["rule"]).step(generation)
    world = ls.load(path, memory=memory)
    assert (world.generation, world.bounds) == (generation, expected.bounds)
    assert np.array_equal(ls.load(path).to_array(), expected.to_array())
    assert not Path("out.rle").exists()


@pytest.mark.parametrize(
    ("how", "name", "saved_as"),
    [
        (signal.SIGINT, "a.rle.gz", r"a-gen\d+\.rle\.gz"),
        (signal.SIGTERM, "a.mc", r"a-gen\d+\.mc"),
        (signal.SIGHUP, "a.cells", r"a-gen\d+\.rle"),
    ],
)
def test_a_signal_ends_a_run_with_what_it_reached_saved(tmp_path, how, name, saved_as):
    (tmp_path / name).write_text("old")
    line = [*LIFESCOPE, *f"run acorn --engine numpy -g 1e12 -o {name}".split()]
    with desktop.running(
        line,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        desktop.eventually(lambda: psutil.Process(process.pid).cpu_times().user > 1)
        process.send_signal(how)
        assert process.wait(20) == 128 + how
        path, generation = rescued(process.stderr.read())
    assert re.fullmatch(saved_as, path.name) and (tmp_path / name).read_text() == "old"
    assert state_of(ls.load(tmp_path / path)) == state_of(ls.load("acorn").step(generation))


def test_a_run_whose_folder_goes_is_saved_in_the_working_folder(failing, tmp_path, monkeypatch):
    step = Automaton.step_towards

    def remove_folder_and_step(*given):
        shutil.rmtree(tmp_path / "results", ignore_errors=True)
        step(*given)

    (tmp_path / "results").mkdir()
    monkeypatch.setattr(Automaton, "step_towards", remove_folder_and_step)
    said = failing("run glider -g 8 -o results/out.mc")
    assert "there is no folder results" in said and rescued(said) == (tmp_path / "out.mc", 8)
    assert state_of(ls.load("out.mc")) == state_of(ls.load("glider").step(8))


def test_a_macrocell_beyond_the_budget_is_saved_as_rle(failing):
    said = failing("run --soup 0.5 --size 600 --seed 1 --memory 300kB -g 1 -o out.mc")
    assert "from a macrocell file needs" in said and rescued(said) == (Path("out.rle"), 1)
    assert ls.load("out.rle", memory="300kB").population == ls.soup(600, seed=1).step().population


def test_what_no_format_holds_within_the_budget_is_saved_beyond_it_with_a_warning(tmp_path):
    world = ls.soup(600, seed=1, edges="open", engine="hashlife")
    world[2**70, 0:3] = 1
    own = automaton_of(world)
    own.budget = Budget(100_000)
    said = run._save_anywhere(own, own.snapshot(), tmp_path, "out", [".rle", ".mc"])
    assert said.endswith("out.mc instead, which needs a larger --memory to open")
    assert [ls.load(path).population for path in tmp_path.iterdir()] == [world.population]
