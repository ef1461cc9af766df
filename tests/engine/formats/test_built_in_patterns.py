"""Each built-in pattern does what its description says."""

import re
from collections import Counter

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.formats import library
from lifescope.engine.world import automaton_of

NEIGHBOURS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}


def first_repeat(world):
    """Return a world's period and how far it moves in that time, as the lesser and greater
    distance.
    """
    start, cells = world.bounds, world.to_array()
    for period in range(1, 100):
        if np.array_equal(world.step().to_array(), cells):
            return period, sorted((abs(world.bounds.x - start.x), abs(world.bounds.y - start.y)))


def named(*kinds):
    return [name for name, kind in library.kinds().items() if kind in kinds]


def claims_of(world):
    return " ".join(automaton_of(world).notes.comments)


def cells_of(world):
    rows, columns = np.nonzero(world.to_array())
    left, top = world.bounds[:2] if len(rows) else (0, 0)
    return set(zip((columns + left).tolist(), (rows + top).tolist(), strict=True))


def after(cells, generations):
    """Return the cells some generations later, worked out from Life's definition alone."""
    for _ in range(generations):
        counts = Counter((x + dx, y + dy) for x, y in cells for dx, dy in NEIGHBOURS)
        cells = {cell for cell, n in counts.items() if n == 3 or (n == 2 and cell in cells)}
    return cells


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


def heading(glider):
    assert len(glider) == 5
    (way,) = (way for way in NEIGHBOURS if after(glider, 4) == moved(glider, *way))
    return way


def lanes_eaten(eater):
    """Count the lanes from the upper left on which the eater eats a glider and recovers."""
    left, top = min(x for x, _ in eater), min(y for _, y in eater)
    starts = [(left - 5 + min(0, lane), top - 5 - max(0, lane)) for lane in range(-8, 9)]
    return sum(after(eater | moved(GLIDER, *start), 64) == eater for start in starts)


@pytest.mark.parametrize("name", named("Eaters"))
def test_an_eater_eats_a_glider_and_is_whole_again(name):
    world = ls.load(name)
    eater, claims = cells_of(world), claims_of(world)
    assert after(eater, 1) == eater and "from the upper left" in claims
    lanes = re.search(r"(\d+) lanes", claims)
    assert lanes_eaten(eater) == int(lanes[1]) if lanes else lanes_eaten(eater)
    assert "upper right" not in claims or lanes_eaten({(-x, y) for x, y in eater})


@pytest.mark.parametrize("name", named("Reflectors"))
def test_a_reflector_turns_its_glider_and_is_whole_again(name):
    world = ls.load(name)
    start, claims = cells_of(world), claims_of(world)
    end = cells_of(world.step(480))
    reflector = start & end
    period = 1 if "stable" in claims else int(re.search(r"period (\d+)", claims)[1])
    assert [n for n in range(1, period + 1) if after(reflector, n) == reflector] == [period]
    way_in, way_out = heading(start - reflector), heading(end - reflector)
    assert f"by {({0: 90, -2: 180})[np.dot(way_in, way_out)]} degrees" in claims
    if spacing := re.search(r"(\d+) generations apart", claims):
        gap = int(spacing[1])
        second = after(moved(start - reflector, *(-gap * step for step in way_in)), 3 * gap)
        both = after(start | second, 480)
        assert both == end | after(moved(end - reflector, *(-gap * s for s in way_out)), 3 * gap)


@pytest.mark.parametrize("name", named("Guns"))
def test_a_gun_repeats_with_nothing_new_but_gliders(name):
    world = ls.load(name)
    claim = re.search(r"(a glider|two gliders) every (\d+)", claims_of(world))
    period, count = int(claim[2]), 1 + claim[1].startswith("two")
    before = cells_of(world.step(2 * period))
    later = cells_of(world.step(period))
    new = later - before
    assert before < later and len(new) == 5 * count
    for _ in range(count):
        x, y = min(new)
        glider = {cell for cell in new if abs(cell[0] - x) < 3 and abs(cell[1] - y) < 3}
        assert all(heading(glider))
        new -= glider


@pytest.mark.parametrize("name", named("Puffers"))
def test_a_puffer_grows_steadily(name):
    world = ls.load(name, engine="numba")
    gain, period = map(int, re.findall(r"\d+", claims_of(world)))
    world.step(6 * period)
    assert np.diff([world.step(period).population for _ in range(5)]).tolist() == [gain] * 4


@pytest.mark.parametrize(
    "name", named("Spaceships", "Still lifes", "Oscillators", "Methuselahs", "Other rules")
)
def test_the_description_is_true(name):
    world = ls.load(name, engine="numba")
    claim = automaton_of(world).notes.comments[0]
    number = int(re.findall(r"\d+", claim)[-1]) if "still life" not in claim else 1
    if size := re.search(r"of (\d+) cells", claim):
        assert world.population == int(size[1])
    if oblique := re.search(r"\((\d),(\d)\)c/", claim):
        assert first_repeat(world) == (number, sorted(map(int, oblique.groups())))
    elif "spaceship" in claim:
        cells, generations = re.search(r"(\d*)c/(\d+)", claim).groups()
        distance = int(cells or 1) * number / int(generations)
        assert first_repeat(world) == (number, [distance * ("diagonal" in claim), distance])
    elif "oscillat" in claim or "still life" in claim:
        assert first_repeat(world) == (number, [0, 0])
    elif "highway" in claim:
        early = np.diff(world.step(9000).populations(3 * number)[::number])
        late = np.diff(world.step(1000).populations(20 * number)[::number])
        assert len(set(early)) > 1 and set(late) == {12}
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
