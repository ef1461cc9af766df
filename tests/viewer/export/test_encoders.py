"""A GIF stores only the pixels that change, and still shows every frame truly."""

import io

import numpy as np
from PIL import Image, ImageSequence

from lifescope.viewer.export import encoders


def test_a_gif_keeps_a_background_of_many_colours_still_and_draws_changes_exactly():
    background = np.random.default_rng(1).integers(256, size=(40, 40, 3), dtype=np.uint8)
    frames = [background.copy() for _ in range(5)]
    for frame, side in zip(frames, (0, 5, 9, 9, 20), strict=True):
        frame[:side, :side] = 255, side, 0
    frames.append(background // 128 * 255)
    file = io.BytesIO()
    encoders.BY_SUFFIX[".gif"](file, map(Image.fromarray, frames), 10)
    first, *middle, last = (
        np.array(one.convert("RGB")) for one in ImageSequence.Iterator(Image.open(file))
    )
    for shown, side in zip(middle, (5, 9, 20), strict=True):
        first[:side, :side] = 255, side, 0
        assert np.array_equal(shown, first)
    assert np.array_equal(last, frames[-1])
