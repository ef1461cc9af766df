"""Black-and-white pictures: a pixel is a cell, and dark ones are alive."""

import io
import re
import warnings

import numpy as np

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.errors import FileError, LimitError
from lifescope.engine.formats.source import Context
from lifescope.engine.pattern import Pattern

# The first bytes of a file in each of `_FORMATS`, in their order. A TIFF starts in two ways.
MAGIC = re.compile(
    rb"\x89PNG|GIF8[79]a|BM.{4}\0{4}|P[1-6]\s+[#\d]|\xff\xd8\xff|II\*\0|MM\0\*|RIFF", re.DOTALL
)
_FORMATS = ("PNG", "GIF", "BMP", "PPM", "JPEG", "TIFF", "WEBP")
_MOST_GREY = 0.05  # Of the black or the white pixels, whichever are fewer.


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
            grey = np.asarray(upright if deep else upright.convert("L"))
            if deep and grey.max() > 255:
                grey = grey >> 8
            grey = grey.clip(0, 255).astype(np.uint8)
    except Image.DecompressionBombError:
        raise LimitError(f"{context.name}: the picture has too many pixels; use RLE") from None
    except LimitError:  # It is a ValueError too.
        raise
    except (OSError, SyntaxError, ValueError, TypeError, EOFError):
        raise FileError(f"{context.name}: the picture is damaged or cut short") from None
    if grey.max() == 1:
        # No eye could tell these apart, so it is a mask saved from an array.
        return Pattern(Blocks.from_states(grey))
    black, dark, light, white = np.bincount(grey.ravel() >> 6, minlength=4)
    if dark + light > _MOST_GREY * min(black, white):
        raise FileError(
            f"{context.name}: the picture has greys or colours; make it black and white"
        )
    return Pattern(Blocks.from_states((grey < 128).view(np.uint8)))
