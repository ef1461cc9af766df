"""Writes a sequence of images as a PNG, a GIF or an MP4."""

import os
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import BinaryIO

import numpy as np
from PIL import Image

from lifescope.engine.system.extras import require

Images = Iterator[Image.Image]

_QUANTISER = Image.Quantize.MAXCOVERAGE
_H264_OPTIONS = {
    "crf": "18",
    "tune": "animation",
    # Without these tags a player guesses the colour matrix from the film's size. The images are
    # sRGB, which has BT.709's primaries and a transfer function of its own.
    "colorspace": "bt709",
    "color_range": "tv",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
}


def _write_png(file: BinaryIO, images: Images, fps: float) -> None:
    next(images).save(file, "PNG")


def _write_gif(file: BinaryIO, images: Images, fps: float) -> None:
    frames = _gif_frames(images)
    # A GIF counts time in hundredths of a second.
    duration = 10 * round(100 / fps)
    next(frames).save(file, "GIF", save_all=True, append_images=frames, loop=0, duration=duration)


def _gif_frames(images: Images) -> Images:
    """Convert RGB images to GIF frames, each with its own palette of at most 256 colours.

    An image with more colours is approximated differently in each frame, which would make unchanged
    pixels flicker and enlarge the file. So in such an image the pixels that have not changed since
    the previous one are left transparent.
    """
    last_pixels, frame = None, None
    for image in images:
        pixels = None if image.getcolors(256) else np.asarray(image)
        if pixels is None or last_pixels is None or frame is None:
            frame = image.quantize(method=_QUANTISER)
        # If no pixel has changed, the last frame is repeated, and Pillow merges the two.
        elif (changed := (pixels != last_pixels).any(axis=2)).any():
            strip = Image.fromarray(pixels[changed][None]).quantize(255, _QUANTISER)
            palette = strip.getpalette() or []
            transparent = len(palette) // 3
            entries = np.full(changed.shape, transparent, np.uint8)
            entries[changed] = np.asarray(strip)[0]
            frame = Image.fromarray(entries)
            frame.putpalette([*palette, 0, 0, 0])
            frame.info["transparency"] = transparent
        last_pixels = pixels
        yield frame


def _write_mp4(file: BinaryIO, images: Images, fps: float) -> None:
    """Write images as an MP4 video, encoding each as it comes.

    The encoding is H.264 with 4:2:0 chroma, which every player takes.
    """
    av = require("av", "video", "MP4")
    first = next(images)
    rate = Fraction(fps).limit_denominator(1001)
    shape = {"width": first.width, "height": first.height, "pix_fmt": "yuv420p"}
    output = _DeferredErrorFile(file)
    with av.open(output, "w", format="mp4") as film:
        stream = film.add_stream("libx264", rate, dict(_H264_OPTIONS), **shape)
        for image in chain([first], images):
            # Left to the encoder, this conversion would use BT.601.
            rgb = av.VideoFrame.from_image(image)
            film.mux(stream.encode(rgb.reformat(format="yuv420p", dst_colorspace="ITU709")))
            output.raise_any_failure()
        film.mux(stream.encode())
    output.raise_any_failure()


class _DeferredErrorFile:
    """A file for PyAV that holds back any write error until `raise_any_failure` is called.

    If `write` raised the error, PyAV would print the traceback and raise a different one.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._failure: BaseException | None = None
        self._position = 0

    def write(self, data: bytes) -> int:
        try:
            if self._failure is None:
                self._file.seek(self._position)
                self._file.write(data)
        except BaseException as error:  # This includes Ctrl-C.
            self._failure = error
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Set the file position of the next write, ignoring `whence`.

        FFmpeg, which writes an MP4 through this object, seeks only from the start of the file.
        """
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure


BY_SUFFIX = {".png": _write_png, ".gif": _write_gif, ".mp4": _write_mp4}
"""A map from an exported picture's or video's suffix to its `write(file, images, fps)`."""
