"""What a script asks of a world: counts, frames, rectangles, rules and comparisons."""

import inspect
import tomllib
from pathlib import Path

import numpy as np
import pytest

import lifescope as ls


@pytest.mark.parametrize("make", [ls.load, ls.parse, ls.soup, ls.from_array, ls.from_grid])
def test_help_shows_every_option_by_name(make):
    assert {"rule", "edges", "engine", "memory"} <= inspect.signature(make).parameters.keys()


def test_a_generator_seeds_a_series_of_soups_that_can_each_be_made_again():
    random = np.random.default_rng(7)
    first, second = (ls.soup(32, seed=random) for _ in range(2))
    assert not np.array_equal(first, second)
    assert np.array_equal(first, ls.soup(32, seed=np.random.default_rng(7)))
    assert np.array_equal(second, ls.soup(32, seed=second.soup.seed))


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    assert ls.__version__ == project["project"]["version"]


@pytest.mark.parametrize("edges", ["wrap", "dead"])
@pytest.mark.parametrize("width", [1, 2, 67])
def test_every_elementary_rule_follows_its_number(edges, width):
    first = np.random.default_rng(width).integers(0, 2, width)
    for number in range(256):
        rows = ls.elementary(number, first, 5, edges=edges)
        padded = np.pad(rows[:-1], [(0, 0), (1, 1)], "wrap" if edges == "wrap" else "constant")
        spelled = 4 * padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
        assert rows.shape == (6, width) and np.array_equal(rows[0], first)
        assert np.array_equal(rows[1:], (number >> spelled) & 1)


def test_rule_30_has_its_known_middle_column():
    rows = ls.elementary(30, np.arange(41) == 20, 15)
    assert "".join(map(str, rows[:, 20])) == "1101110011000101"
