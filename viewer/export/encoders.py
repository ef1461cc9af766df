"""From pictures to a file of each kind."""

import os
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import BinaryIO

from PIL import Image

from lifescope.engine.system.extras import require

Pictures = Iterator[Image.Image]

_H264_OPTIONS = {
    "crf": "18",
    "tune": "animation",
    # Without these tags a player guesses the matrix from the film's size. The pictures are sRGB,
    # which has BT.709's primaries and a transfer function of its own.
    "colorspace": "bt709",
    "color_range": "tv",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
}


def _png(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    next(pictures).save(file, "PNG")


def _gif(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    frames = (picture.quantize(method=Image.Quantize.MAXCOVERAGE) for picture in pictures)
    # A GIF counts time in hundredths of a second.
    duration = 10 * round(100 / fps)
    next(frames).save(file, "GIF", save_all=True, append_images=frames, loop=0, duration=duration)


def _mp4(file: BinaryIO, pictures: Pictures, fps: float) -> None:
    """H.264 in 4:2:0, which every player takes. Each frame is encoded as it comes."""
    av = require("av", "video", "MP4")
    first = next(pictures)
    rate = Fraction(fps).limit_denominator(1001)
    shape = {"width": first.width, "height": first.height, "pix_fmt": "yuv420p"}
    output = _QuietFile(file)
    with av.open(output, "w", format="mp4") as film:
        stream = film.add_stream("libx264", rate, dict(_H264_OPTIONS), **shape)
        for picture in chain([first], pictures):
            # Left to the encoder, this conversion would use BT.601.
            rgb = av.VideoFrame.from_image(picture)
            film.mux(stream.encode(rgb.reformat(format="yuv420p", dst_colorspace="ITU709")))
            output.raise_any_failure()
        film.mux(stream.encode())
    output.raise_any_failure()


class _QuietFile:
    """Keeps a failure for later. PyAV would print its traceback, and raise another error."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._failure: BaseException | None = None
        self._position = 0

    def write(self, data: bytes) -> int:
        try:
            if self._failure is None:
                self._file.seek(self._position)
                self._file.write(data)
        except BaseException as error:  # Ctrl-C too.
            self._failure = error
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """FFmpeg seeks only from the start."""
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure


BY_SUFFIX = {".png": _png, ".gif": _gif, ".mp4": _mp4}
