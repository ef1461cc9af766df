import numpy as np
import pytest

from lifescope.engine.grid import bits


@pytest.mark.parametrize("shape", [0, 1, 50, (7, 9)])
def test_distinct_numbers_are_those_that_numpy_finds(shape):
    numbers = np.random.default_rng(1).integers(-9, 9, shape, np.int32)
    found = bits.distinct(numbers)
    assert np.array_equal(found, np.unique(numbers)) and found.dtype == numbers.dtype
