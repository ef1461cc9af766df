"""An image of two colours opens as a pattern, whatever its format and its colours."""

import numpy as np
import pytest
from helpers import reference
from helpers.pattern_samples import GLIDER
from helpers.reference import cells_of
from PIL import Image

import lifescope as ls


def two_coloured(path, background, foreground, margin, side=1):
    """Save an image of a glider with `side` pixels to a cell, and return its pixels as 0 and 1."""
    cells = np.pad(np.kron([[0, 1, 0], [0, 0, 1], [1, 1, 1]], np.ones((side, side), int)), margin)
    Image.fromarray(np.array([background, foreground], np.uint8)[cells]).save(path)
    return cells


@pytest.mark.parametrize(
    ("background", "foreground"),
    [
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (255, 255, 0)),
        ((255, 0, 0), (0, 130, 0)),  # As bright as each other.
        ((48, 48, 48), (50, 50, 50)),
        ((0, 0, 0, 0), (255, 255, 255, 255)),
        ((0, 0, 0, 0), (0, 200, 0, 255)),
    ],
)
def test_the_colour_that_fills_the_rim_is_dead(background, foreground, tmp_path):
    two_coloured(path := tmp_path / "a.png", background, foreground, margin=2)
    assert cells_of(ls.load(path)) == {(x + 2, y + 2): 1 for x, y in GLIDER}


def test_a_jpeg_has_two_colours_too_and_a_picture_with_no_margin_is_black_on_white(tmp_path):
    cells = two_coloured(path := tmp_path / "a.jpg", (0, 0, 0), (255, 255, 255), margin=5, side=3)
    assert cells_of(ls.load(path)) == reference.from_array(cells, 0, 0)
    two_coloured(path := tmp_path / "a.png", (255, 255, 255), (255, 255, 0), margin=0)
    with pytest.raises(ls.FileError, match="either could stand for dead cells"):
        ls.load(path)


def test_a_mask_of_zeros_and_ones_is_read_as_one(tmp_path):
    Image.fromarray(np.eye(20, dtype=np.uint8)).save(tmp_path / "mask.png")
    assert ls.load(tmp_path / "mask.png").population == 20


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.bmp", "a.tiff", "a.ppm"])
@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_dark_pixels_are_live_cells(name, mode, tmp_path):
    picture = Image.fromarray(np.array([[1, 0, 1], [1, 1, 0], [0, 0, 0]], bool)).convert(mode)
    picture.save(tmp_path / name)
    assert cells_of(ls.load((tmp_path / name).rename(tmp_path / "pattern.txt"))) == GLIDER


def test_transparent_pixels_are_dead_and_greys_are_refused(tmp_path):
    picture = Image.new("RGBA", (3, 2))
    picture.putpixel((2, 1), (0, 0, 0, 255))
    picture.save(tmp_path / "clear.png")
    assert cells_of(ls.load(tmp_path / "clear.png")) == {(2, 1): 1}
    Image.linear_gradient("L").save(tmp_path / "grey.png")
    with pytest.raises(ls.FileError, match="black and white"):
        ls.load(tmp_path / "grey.png")
