"""Which of an array's cells are masked."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lifescope.engine.formats import arrays
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.topology import Flags
from lifescope.engine.system.errors import OptionError


def masked_in(held: arrays.Held, array: Any, georeference: Georeference) -> Flags | None:
    """By `mask=`, by the array's own mask, or for want of data. None if nothing could mask any."""
    found = [flags_of(held.mask, georeference.shape)]
    if np.ma.is_masked(held.cells):
        found.append(np.asarray(np.ma.getmask(held.cells)).reshape(georeference.shape))
    if held.georeference and held.marks_missing:
        found.append(georeference.missing(array.reshape(georeference.shape)))
    masks = [mask for mask in found if mask is not None]
    return reduce(np.logical_or, masks) if masks else None


def flags_of(mask: ArrayLike | None, shape: tuple[int, ...] | None = None) -> Flags | None:
    """From what was given as `mask=`, for cells of that shape."""
    if mask is None or mask is np.ma.nomask:
        return None
    given = arrays.as_numpy(mask, "the mask")
    own_shape = arrays.rows_and_columns(given.shape, "the mask")
    if shape and own_shape != shape:
        raise OptionError(f"the mask has the shape {own_shape}, but the cells have {shape}")
    flags: Flags = given.reshape(own_shape) != 0
    if given.dtype != bool and not np.isin(given, (0, 1, 255)).all():
        raise OptionError("a mask holds True where cells stay dead, and False elsewhere")
    return flags
