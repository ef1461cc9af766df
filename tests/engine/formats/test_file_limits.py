"""Files past a limit are refused quickly, and are never written."""

import gzip
import os
import resource
import subprocess

import numpy as np
import pytest
from helpers.desktop import LIFESCOPE

import lifescope as ls
from lifescope.engine import formats
from lifescope.engine.pattern_data import Notes
from lifescope.engine.world import automaton_of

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
