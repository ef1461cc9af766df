"""Black-and-white pictures: a pixel is a cell, and dark ones are alive."""

import io
import re
import warnings

import numpy as np

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import FileError, LimitError
from lifescope.engine.formats.source import Context
from lifescope.engine.pattern import Pattern

MAGIC = re.compile(
    rb"\x89PNG|GIF8[79]a|BM.{4}\0{4}|P[1-6]\s+[#\d]|\xff\xd8\xff|II\*\0|MM\0\*|RIFF", re.DOTALL
)
_FORMATS = ("PNG", "GIF", "BMP", "PPM", "JPEG", "TIFF", "WEBP")
_MOST_GREY = 0.02


def read(data: bytes, context: Context) -> Pattern:
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            context.budget.check(8 * image.width * image.height, f"the picture {context.name}")
            upright = ImageOps.exif_transpose(image)
            if upright.has_transparency_data:
                paper = Image.new("RGBA", upright.size, "white")
                upright = Image.alpha_composite(paper, upright.convert("RGBA"))
            # Converting clips 16-bit greys, where they need scaling.
            deep = upright.mode.startswith("I")
            grey = np.asarray(upright) >> 8 if deep else np.asarray(upright.convert("L"))
    except Image.DecompressionBombError:
        raise LimitError(f"{context.name}: the picture has too many pixels; use RLE") from None
    except (OSError, SyntaxError, ValueError):
        raise FileError(f"{context.name}: the picture is damaged or cut short") from None
    if np.mean((grey >= 64) & (grey < 192)) > _MOST_GREY:
        raise FileError(
            f"{context.name}: the picture has greys or colours; make it black and white"
        )
    return Pattern(Blocks.from_states((grey < 128).view(np.uint8)))
