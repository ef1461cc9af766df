"""Reads an image of two colours as a pattern, with a cell for each pixel.

The background colour is dead. It is the colour of any transparent pixels, or else the one that
fills both the border and most of the image. If neither test decides, the image must be black and
white, and black is alive.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.source import ReadContext
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system import notices
from lifescope.engine.system.errors import (
    FileError,
    LimitError,
    printable,
    reporting_damage,
)
from lifescope.engine.system.memory import Budget

# The first bytes of a file in each of `_FORMATS`, in their order. A TIFF starts in two ways.
MAGIC = re.compile(
    rb"\x89PNG|GIF8[79]a|BM.{4}\0{4}|P[1-6]\s+[#\d]|\xff\xd8\xff|II\*\0|MM\0\*|RIFF", re.DOTALL
)
_FORMATS = ("PNG", "GIF", "BMP", "PPM", "JPEG", "TIFF", "WEBP")
_MAX_STRAY = 0.05  # The pixels of neither colour allowed, as a share of the rarer colour's.
_DARK, _LIGHT = 64, 192  # Black has every channel below the first, and white none below the second.

Colour = tuple[int, ...]
Flags = NDArray[np.bool_]


def read(data: bytes, context: ReadContext) -> PatternData:
    image, opaque = _decode(data, context)
    if image.getextrema() in (((0, 1),) * 3, ((1, 1),) * 3):
        # Levels 0 and 1 look alike, so this image was saved from an array of states.
        return PatternData(Blocks.from_states(np.asarray(image.getchannel(0))))
    common, rare = _two_colours(image)
    if common == rare:
        # White cells on a transparent background differ from it only in being opaque.
        return PatternData(
            Blocks.empty() if opaque is None else Blocks.from_states(opaque.view("u1"))
        )
    is_rare = _in_rare_colour(image, common, rare, context.name)
    alive = is_rare ^ _is_rare_dead(is_rare, opaque, common, rare, context.name)
    return PatternData(Blocks.from_states(alive.view(np.uint8)))


def _decode(data: bytes, context: ReadContext) -> tuple[Any, Flags | None]:
    """Decode an image, and return it as RGB over white, with an array of which pixels are opaque.

    The array is None if every pixel is opaque.
    """
    from PIL import Image, ImageOps

    with reworded_errors(context.name):
        upright = ImageOps.exif_transpose(
            open_image(io.BytesIO(data), context.name, context.budget)
        )
        opaque = None
        if upright.has_transparency_data:
            upright = upright.convert("RGBA")
            opaque = np.asarray(upright.getchannel("A")) >= 128
            upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
        # Converting clips 16-bit greys, where they need scaling.
        if upright.mode.startswith("I") and (deep := np.asarray(upright)).max() > 255:
            upright = Image.fromarray((deep >> 8).clip(0, 255).astype(np.uint8))
        # Converting also rounds and clips floats, which can leave two colours out of many.
        if upright.mode == "F" and len(np.unique(np.asarray(upright))) > 2:
            raise _too_many_colours(context.name)
        return upright.convert("RGB"), None if opaque is None or opaque.all() else opaque


def open_image(source: Path | BinaryIO, name: str, budget: Budget) -> Any:
    """Open an image with Pillow, without decoding it, and check that it will fit in memory."""
    from PIL import Image

    image = Image.open(source, formats=_FORMATS)
    budget.check(16 * image.width * image.height, f"the picture {name}")
    return image


@contextmanager
def reworded_errors(name: str) -> Iterator[None]:
    """Turn Pillow's errors inside the block into lifescope's, and silence its warnings."""
    from PIL import Image

    with reporting_damage(name, "picture"), warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Image.DecompressionBombError:
            raise LimitError(
                f"{name}: the picture has too many pixels; shrink it, or give a pattern as RLE"
            ) from None


def _too_many_colours(name: str) -> FileError:
    return FileError(f"{name}: the picture has more than two colours; make it black and white")


def _two_colours(image: Any) -> tuple[Colour, Colour]:
    """Return an image's commonest colour, and the colour that stands out from it most.

    A JPEG has many shades near each of the two, so a colour's distance from the commonest counts
    for much more than its number of pixels.
    """
    counted = image.getcolors(256) or image.point(lambda level: (level & 0xF0) | 8).getcolors(4096)
    _, common = max(counted)

    def weight(entry: tuple[int, Colour]) -> float:
        return float(entry[0] * _colour_distance(entry[1], common) ** 4)

    return common, max(counted, key=weight)[1]


def _colour_distance(one: Colour, other: Colour) -> int:
    """Return the largest difference between two colours in any one channel."""
    return max(abs(first - second) for first, second in zip(one, other, strict=True))


def _in_rare_colour(image: Any, common: Colour, rare: Colour, name: str) -> Flags:
    """Return a bool array of the pixels that are nearer the colour `rare` than `common`.

    Raise `FileError` if too many pixels are near neither, so that the image is not two-coloured.
    """
    from PIL import ImageChops

    def distances(colour: Colour) -> NDArray[np.uint8]:
        table = [abs(level - own) for own in colour for level in range(256)]
        return np.asarray(reduce(ImageChops.lighter, image.point(table).split()))

    to_common, to_rare = distances(common), distances(rare)
    is_rare = to_rare < to_common
    strays = np.count_nonzero(np.minimum(to_common, to_rare) > _colour_distance(common, rare) // 4)
    count = np.count_nonzero(is_rare)
    if strays > _MAX_STRAY * min(count, is_rare.size - count):
        raise _too_many_colours(name)
    return is_rare


def _is_rare_dead(
    is_rare: Flags, opaque: Flags | None, common: Colour, rare: Colour, name: str
) -> bool:
    """Return whether the rarer of an image's two colours stands for dead cells."""
    if opaque is not None:
        return bool(is_rare.flat[opaque.argmin()])
    rim = np.concatenate([is_rare[0], is_rare[-1], is_rare[:, 0], is_rare[:, -1]])
    if (rim == rim[0]).all() and 2 * np.count_nonzero(is_rare == rim[0]) > is_rare.size:
        return bool(rim[0])
    dark, light = sorted((common, rare), key=sum)
    if max(dark) >= _DARK or min(light) < _LIGHT:
        raise FileError(
            f"{name}: neither colour fills both the picture's border and most of its area, so "
            "either could stand for dead cells",
            "give the picture a margin, or make it black on white",
        )
    if dark == common and is_rare.size > 100 and 3 * np.count_nonzero(is_rare) < is_rare.size:
        notices.tell(
            printable(
                f"{name} is mostly black, but has no border of one colour, so black was read as "
                "live cells"
            )
        )
    return light == rare
