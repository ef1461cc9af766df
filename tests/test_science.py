"""What a script asks of a world: counts, frames, rectangles, rules and comparisons."""

import inspect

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
