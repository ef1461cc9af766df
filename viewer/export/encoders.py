"""From pictures to a file of each kind."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import BinaryIO

from PIL import Image

from lifescope.engine.support.extras import require

Pictures = Iterator[Image.Image]


def _png(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    next(pictures).save(file, "PNG")


def _gif(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    frames = (picture.quantize(method=Image.Quantize.MAXCOVERAGE) for picture in pictures)
    duration = 10 * round(100 / fps)
    next(frames).save(file, "GIF", save_all=True, append_images=frames, loop=0, duration=duration)


def _mp4(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    """H.264 in 4:2:0, which every player takes. Each frame is encoded as it comes."""
    av = require("av", "video", "MP4")
    with av.open(file, "w", format="mp4") as film:
        first, rate = next(pictures), Fraction(fps).limit_denominator(1001)
        shape = {"width": first.width, "height": first.height, "pix_fmt": "yuv420p"}
        stream = film.add_stream("libx264", rate, {"crf": "18", "tune": "animation"}, **shape)
        for picture in chain([first], pictures):
            film.mux(stream.encode(av.VideoFrame.from_image(picture)))
        film.mux(stream.encode())


BY_SUFFIX = {".png": _png, ".gif": _gif, ".mp4": _mp4}
