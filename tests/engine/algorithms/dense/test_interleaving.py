"""A board whose rows are interleaved in scratch memory gives the same cells as on numpy."""

import numpy as np
import pytest

import lifescope as ls
from lifescope.engine.algorithms.dense import interleaving, numba_stepper, sizes
from lifescope.engine.algorithms.dense.interleaving import interleaving_pays
from lifescope.engine.rules import parse_rule

WIDTHS = [961, 1023, 1024, 1025, 1500, 2048, 2111]


@pytest.fixture
def twins(monkeypatch):
    """Give a function that makes a soup on numpy, and on numba with interleaving at any depth."""
    monkeypatch.setattr(interleaving, "_SHIFTS_PER_CONVERSION", 0)
    return lambda rule: [ls.soup(seed=1, rule=rule, engine=name) for name in ("numpy", "numba")]


@pytest.mark.parametrize("edges", "TP")
@pytest.mark.parametrize("width", WIDTHS)
def test_cells_cross_the_segments_and_edges_of_a_row_of_any_width(twins, edges, width):
    plain, interleaved = twins(f"B3/S23:{edges}{width},131")
    for generations in (1, 8, 31):
        assert np.array_equal(plain.step(generations), interleaved.step(generations))
        assert (plain.population, plain.bounds) == (interleaved.population, interleaved.bounds)


@pytest.mark.parametrize("edges", "TP")
@pytest.mark.parametrize(
    "rule", ["B1357/S1357", "B013/S2", "B2/S34H", "345/2/4", "LifeHistory", "WireWorld"]
)
def test_other_rules_are_interleaved_too(twins, rule, edges):
    plain, interleaved = twins(f"{rule}:{edges}1100,131")
    assert np.array_equal(plain.step(45), interleaved.step(45))


@pytest.mark.parametrize("edges", "TP")
@pytest.mark.parametrize("width", [1024, 1100])
def test_bands_on_several_threads_count_each_cell_once(twins, monkeypatch, edges, width):
    monkeypatch.setattr(numba_stepper, "cores", lambda: 3)
    monkeypatch.setattr(sizes, "_THREAD_WORDS", 1)
    monkeypatch.setattr(sizes, "_BAND_WORDS", 1500)
    plain, interleaved = twins(f"B3/S23:{edges}{width},401")
    assert np.array_equal(plain.populations(20), interleaved.populations(20))
    assert np.array_equal(plain, interleaved)


@pytest.mark.parametrize(
    ("rule", "words", "generations", "pays"),
    [
        ("B3/S23", 16, 32, True),
        ("B3/S23", 15, 32, False),
        ("B3/S23", 64, 1, False),
        ("345/2/256", 64, 32, False),
        ("B3/S2-i34q", 64, 32, False),
    ],
)
def test_only_long_rows_of_small_rules_are_interleaved_and_only_for_many_generations(
    rule, words, generations, pays
):
    assert interleaving_pays(parse_rule(rule).circuit, words, generations) == pays
