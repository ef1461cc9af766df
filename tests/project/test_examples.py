"""The programs in `examples/` run."""

import subprocess
import sys

import gridkit
import numpy as np
import pytest
from helpers import desktop
from helpers.paths import ROOT


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("gridkit_pulsar", "[[0 0 0"),
        ("gridkit_hexagons", "[1, 6, 12, 18, 24, 30, 36, 72, 96, 78, 72, 120, 144, 150, 168, 300]"),
        ("gridkit_own_step", ""),
        ("forest_fire", ""),
        ("gray_scott", ""),
        ("large_soup", "<World 'soup (seed 1)', B3/S23:T16384,16384"),
    ],
)
def test_the_examples_with_a_window(screen, name, printed, tmp_path, monkeypatch):
    example = ROOT / "examples" / f"{name}.py"
    if "the extra `gridkit`" in example.read_text("utf-8"):
        gridkit.BoundedRectGrid(np.eye(2))  # Skips where gridkit has no wheel.
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-W", "ignore:A 'flat'", example]
    with desktop.viewer(screen, command=command) as viewer:
        desktop.eventually(lambda: viewer.generation > 1)
        viewer.press("ctrl+q")
        viewer.assert_ends(0)
        assert printed in viewer.process.stdout.read()


def test_the_example_that_plots(tmp_path):
    out = subprocess.check_output(
        [sys.executable, ROOT / "examples" / "population_plot.py"], cwd=tmp_path, text=True
    )
    assert out.count("alive at generation 1000") == 4 and (tmp_path / "population.png").exists()
