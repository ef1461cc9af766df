"""The arrays that scripts have, which are seldom plain ones of 0 and 1."""

import numpy as np
import pytest
from PIL import Image
from scipy import sparse

import lifescope as ls
from lifescope.engine.world import automaton_of

CELLS = np.random.default_rng(1).integers(0, 2, (9, 70), np.uint8)


class Tensor:
    dtype = "a library's own"

    def __array__(self, dtype=None, copy=None):
        return CELLS.astype(np.float16)


@pytest.mark.parametrize(
    "given",
    [
        255 * CELLS,
        255.0 * CELLS,
        CELLS[None],
        CELLS[..., None],
        CELLS.astype(object),
        CELLS.astype(">i4"),
        np.ma.array(CELLS),
        Image.fromarray(255 * CELLS),
        Image.fromarray(CELLS == 1),
        Tensor(),
        sparse.csr_matrix(CELLS),
        sparse.dok_array(CELLS == 1),
        sparse.coo_array(255.0 * CELLS),
    ],
    ids=lambda given: type(given).__name__,
)
@pytest.mark.parametrize("options", [{}, {"rule": "AntiLife"}, {"edges": "open"}], ids=str)
def test_it_makes_the_same_world_as_the_plain_array(given, options):
    assert ls.from_array(given, **options) == ls.from_array(CELLS, **options)


def test_255_is_alive_only_alone_and_where_it_is_no_state():
    assert ls.from_array([[0, 255]], rule="/2/256").to_array().tolist() == [[0, 255]]
    assert ls.from_array([[0, 255]], rule="/2/255").to_array().tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="state 255"):
        ls.from_array([[1, 255]])
    world = ls.from_array(0 * CELLS)
    world[:, :] = 255 * CELLS
    assert np.array_equal(world, CELLS)


@pytest.mark.parametrize("array", [255 * CELLS, CELLS[None]], ids=["255", "an axis"])
def test_a_file_that_would_be_written_back_otherwise_is_not_replaced_unasked(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    world = ls.load(tmp_path / "a.npy")
    assert np.array_equal(world, CELLS) and automaton_of(world).origin.loss


def test_a_vast_sparse_array_takes_only_the_memory_of_its_cells():
    side = 10**7
    blinker = sparse.coo_array(([1, 1, 1, 0], ([5, 5, 5, 9], [6, 7, 8, 9])), shape=(side, side))
    world = ls.from_array(blinker, memory="10MB").step()
    assert world.shape == (side, side) and world.population == world[4:7, 7].sum() == 3


def test_a_sparse_array_that_holds_no_state_says_where():
    with pytest.raises(ValueError, match=r"0.5 at \[1, 2\]"):
        ls.from_array(sparse.csr_array([[0, 1, 0], [0, 0, 0.5]]))
    with pytest.raises(ValueError, match="state 2"):
        ls.from_array(sparse.csr_array([[0, 2]]))
