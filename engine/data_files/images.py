"""Reads an image in its own colours, or as numbers if it is grey. Several frames make a film."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.data_files.quantity import Quantity
from lifescope.engine.formats.images import MAGIC, open_image, reworded_errors
from lifescope.engine.models.frame_series import FrameSeries
from lifescope.engine.models.layer import Layer
from lifescope.engine.system.memory import Budget

_GREY_MODES = "1", "L", "I", "F"  # Pillow's other modes of 16-bit grey begin with "I;".


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(MAGIC.match(file.read(16)))


def read(path: Path, budget: Budget) -> Quantity:
    from PIL import ImageOps

    with reworded_errors(str(path)):
        image = open_image(path, str(path), budget)
        pages = _pages_of(image)
        is_grey = image.mode.partition(";")[0] in _GREY_MODES
        mode = "RGBA" if image.has_transparency_data else "RGB"

    def read_frame(number: int) -> NDArray[Any]:
        with reworded_errors(str(path)):
            image.seek(pages[number])
            upright = ImageOps.exif_transpose(image)
            return np.asarray(upright if is_grey else upright.convert(mode))

    first = read_frame(0)
    frames = FrameSeries(len(pages), read_frame, first.nbytes)
    return Quantity(frames, Layer(cmap="gray" if is_grey else None), _has_two_colours(first))


def _pages_of(image: Any) -> list[int]:
    """Return the numbers of an image's frames, without any thumbnails or overviews among them."""
    numbers = range(getattr(image, "n_frames", 1))
    if image.format not in ("TIFF", "MPO"):
        return list(numbers)
    layouts = []
    for number in numbers:
        image.seek(number)
        layouts.append((image.size, image.mode))
    image.seek(0)
    return [number for number in numbers if layouts[number] == layouts[0]]


def _has_two_colours(pixels: NDArray[Any]) -> bool:
    colours = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)
    others = colours[(colours != colours[0]).any(axis=1)]
    return bool((others == others[:1]).all())
