"""Each built-in pattern does what its description says."""

import re

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine import library
from lifescope.engine.world import automaton_of


def first_repeat(world):
    """The period and the displacement."""
    start, cells = world.bounds, world.to_array()
    for period in range(1, 100):
        if np.array_equal(world.step().to_array(), cells):
            return period, sorted((abs(world.bounds.x - start.x), abs(world.bounds.y - start.y)))


@pytest.mark.parametrize("name", library.names())
def test_the_description_is_true(name):
    world = ls.load(name, engine="numba")
    claim = automaton_of(world).notes.comments[0]
    number = int(re.findall(r"\d+", claim)[-1]) if "still life" not in claim else 1
    if "spaceship" in claim:
        cells, generations = re.search(r"(\d*)c/(\d+)", claim).groups()
        distance = int(cells or 1) * number / int(generations)
        assert first_repeat(world) == (number, [distance * ("diagonal" in claim), distance])
    elif "oscillat" in claim or "still life" in claim:
        assert first_repeat(world) == (number, [0, 0])
    elif "highway" in claim:
        early = np.diff(world.step(9000).populations(3 * number)[::number])
        late = np.diff(world.step(1000).populations(20 * number)[::number])
        assert len(set(early)) > 1 and set(late) == {12}
    elif "gun" in claim:
        assert np.diff([world.step(number).population for _ in range(5)]).tolist() == [5] * 4
    elif "vanish" in claim:
        assert world.step(number - 1).population and not world.step().population
    elif "copies" in claim:
        cells, later = world.to_array(), world.step(number).to_array()
        assert world.population == 2 * cells.sum()
        assert np.array_equal(later[:5, :5], cells) and np.array_equal(later[-5:, -5:], cells)
    else:
        assert "settle" in claim
        world.step(number - 2)
        populations = [world.step().population for _ in range(200)]
        assert populations[1:-2] == populations[3:] and populations[0] != populations[2]


def test_a_file_wins_over_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ls.load("Gosper glider gun").population == 36
    (tmp_path / "glider").write_text("3o!")
    assert ls.load("glider").population == 3
