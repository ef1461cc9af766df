"""An MP4 has the colours of its pictures when a player decodes it as its tags say."""

import io

import av
import numpy as np
import pytest
from PIL import Image

from lifescope.viewer.export.encoders import BY_SUFFIX

COLOURS = np.array(
    [(255, 0, 0), (0, 255, 0), (0, 0, 255), (34, 139, 34), (255, 165, 0), (0, 0, 0), (255,) * 3],
    np.uint8,
)
STRIPE = 32


def film_of_stripes(height):
    picture = Image.fromarray(np.tile(COLOURS.repeat(STRIPE, axis=0), (height, 1, 1)))
    file = io.BytesIO()
    BY_SUFFIX[".mp4"](file, iter([picture] * 2), 10)
    return av.open(io.BytesIO(file.getvalue()))


def rgb_by_bt709(y, cb, cr):
    """Decode 8-bit samples of limited range, with the luma weights of ITU-R BT.709."""
    luma = (y - 16) / 219
    red = luma + 2 * (1 - 0.2126) * (cr - 128) / 224
    blue = luma + 2 * (1 - 0.0722) * (cb - 128) / 224
    green = (luma - 0.2126 * red - 0.0722 * blue) / 0.7152
    return 255 * np.stack([red, green, blue], axis=-1)


def middle_of_each_stripe(plane):
    samples = np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)
    stripe = plane.width // len(COLOURS)
    return samples[plane.height // 2, stripe // 2 : plane.width : stripe].astype(float)


@pytest.mark.parametrize("height", [64, 720])
def test_the_bt709_matrix_gives_back_the_colours(height):
    with film_of_stripes(height) as film:
        _, frame = film.decode(video=0)
    decoded = rgb_by_bt709(*map(middle_of_each_stripe, frame.planes))
    assert np.abs(decoded - COLOURS).max() < 3


def test_the_tags_say_bt709_in_limited_range_with_the_srgb_curve():
    with film_of_stripes(64) as film:
        for tagged in (film.streams.video[0].codec_context, next(film.decode(video=0))):
            # These are the code points of ITU-T H.273, and FFmpeg's number for limited range.
            assert (tagged.colorspace, tagged.color_primaries, tagged.color_trc) == (1, 1, 13)
            assert tagged.color_range == 1
