"""Worlds and models convert a user's array in the same way."""

import io

import numpy as np
import pandas as pd
import pytest
from gridkit import BoundedRectGrid
from scipy import sparse

import lifescope as ls
from lifescope.engine.grid.arrays import to_numpy

CELLS = np.array([[0, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    "wrap",
    [
        np.ndarray.tolist,
        sparse.csr_array,
        BoundedRectGrid,
        lambda cells: cells.astype(object),
        lambda cells: pd.DataFrame(cells).convert_dtypes(),
    ],
)
def test_every_kind_of_array_gives_its_numbers(wrap):
    array = to_numpy(wrap(CELLS))
    assert array.dtype.kind in "if" and np.array_equal(array, CELLS)


def test_a_mask_is_kept_only_on_request():
    rows = list(np.ma.masked_equal(CELLS, 1))
    assert not np.ma.isMaskedArray(to_numpy(rows))
    assert np.array_equal(to_numpy(rows, keeps_mask=True).mask, CELLS == 1)


def test_rows_of_different_lengths_are_refused():
    with pytest.raises(ls.OptionError, match="cannot read the mask: its rows differ in length"):
        to_numpy([[1, 0], [1]], "the mask")


def test_an_open_file_is_not_taken_for_a_tensor_although_it_can_detach():
    with pytest.raises(ls.OptionError, match="must hold bools or whole numbers"):
        ls.from_array(io.StringIO())
