"""Pictures of two colours, a pixel to a cell.

The colour that fills the rim and most of the picture is dead, as is whatever is transparent.
Failing that, black on white is alive.
"""

import io
import re
import warnings
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.source import ReadContext
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system import notices
from lifescope.engine.system.errors import FileError, LimitError, printable

# The first bytes of a file in each of `_FORMATS`, in their order. A TIFF starts in two ways.
MAGIC = re.compile(
    rb"\x89PNG|GIF8[79]a|BM.{4}\0{4}|P[1-6]\s+[#\d]|\xff\xd8\xff|II\*\0|MM\0\*|RIFF", re.DOTALL
)
_FORMATS = ("PNG", "GIF", "BMP", "PPM", "JPEG", "TIFF", "WEBP")
_MOST_STRAY = 0.05  # Pixels of neither colour, as a share of the rarer colour's.
_DARK, _LIGHT = 64, 192

Colour = tuple[int, ...]
Flags = NDArray[np.bool_]


def read(data: bytes, context: ReadContext) -> PatternData:
    image, opaque = _opened(data, context)
    if image.getextrema() in (((0, 1),) * 3, ((1, 1),) * 3):
        # No eye could tell these apart, so it is a mask saved from an array.
        return PatternData(Blocks.from_states(np.asarray(image.getchannel(0))))
    common, rare = _two_colours(image)
    if common == rare:
        # White on nothing shows only in what is opaque.
        return PatternData(
            Blocks.empty() if opaque is None else Blocks.from_states(opaque.view("u1"))
        )
    is_rare = _in_rare_colour(image, common, rare, context.name)
    alive = is_rare ^ _is_rare_dead(is_rare, opaque, common, rare, context.name)
    return PatternData(Blocks.from_states(alive.view(np.uint8)))


def _opened(data: bytes, context: ReadContext) -> tuple[Any, Flags | None]:
    """As RGB on white paper, and its opaque pixels if it has any others."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            context.budget.check(16 * image.width * image.height, f"the picture {context.name}")
            upright = ImageOps.exif_transpose(image)
            opaque = None
            if upright.has_transparency_data:
                upright = upright.convert("RGBA")
                opaque = np.asarray(upright.getchannel("A")) >= 128
                upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
            # Converting clips 16-bit greys, where they need scaling.
            if upright.mode.startswith("I") and (deep := np.asarray(upright)).max() > 255:
                upright = Image.fromarray((deep >> 8).clip(0, 255).astype(np.uint8))
            return upright.convert("RGB"), None if opaque is None or opaque.all() else opaque
    except Image.DecompressionBombError:
        raise LimitError(f"{context.name}: the picture has too many pixels; use RLE") from None
    except LimitError:  # It is a ValueError too.
        raise
    except (OSError, SyntaxError, ValueError, TypeError, EOFError):
        raise FileError(f"{context.name}: the picture is damaged or cut short") from None


def _two_colours(image: Any) -> tuple[Colour, Colour]:
    """The commonest, and the one that stands out from it most. A JPEG has many near each."""
    counted = image.getcolors(256) or image.point(lambda level: (level & 0xF0) | 8).getcolors(4096)
    _, common = max(counted)

    def weight(entry: tuple[int, Colour]) -> float:
        return float(entry[0] * _gap(entry[1], common) ** 4)

    return common, max(counted, key=weight)[1]


def _gap(one: Colour, other: Colour) -> int:
    return max(abs(first - second) for first, second in zip(one, other, strict=True))


def _in_rare_colour(image: Any, common: Colour, rare: Colour, name: str) -> Flags:
    from PIL import ImageChops

    def distances(colour: Colour) -> NDArray[np.uint8]:
        table = [abs(level - own) for own in colour for level in range(256)]
        return np.asarray(reduce(ImageChops.lighter, image.point(table).split()))

    to_common, to_rare = distances(common), distances(rare)
    is_rare = to_rare < to_common
    strays = np.count_nonzero(np.minimum(to_common, to_rare) > _gap(common, rare) // 4)
    count = np.count_nonzero(is_rare)
    if strays > _MOST_STRAY * min(count, is_rare.size - count):
        raise FileError(f"{name}: the picture has more than two colours; make it black and white")
    return is_rare


def _is_rare_dead(
    is_rare: Flags, opaque: Flags | None, common: Colour, rare: Colour, name: str
) -> bool:
    if opaque is not None:
        return bool(is_rare.flat[opaque.argmin()])
    rim = np.concatenate([is_rare[0], is_rare[-1], is_rare[:, 0], is_rare[:, -1]])
    if (rim == rim[0]).all() and 2 * np.count_nonzero(is_rare == rim[0]) > is_rare.size:
        return bool(rim[0])
    dark, light = sorted((common, rare), key=sum)
    if max(dark) >= _DARK or min(light) < _LIGHT:
        raise FileError(
            f"{name}: neither colour fills the rim and most of it, so either could be dead",
            "give it a margin, or make it black on white",
        )
    if dark == common and is_rare.size > 100 and 3 * np.count_nonzero(is_rare) < is_rare.size:
        notices.tell(printable(f"{name} is mostly black; with no clear rim, black is alive"))
    return light == rare
