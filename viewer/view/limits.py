"""Finds the lowest and highest numbers in a model's arrays, which set its colour scale.

The limits only widen as a model runs, so that its colours do not flicker. If an array is on a
device, such as a GPU, a sample of at most about a million of its cells is copied, in one read.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifescope.engine.models.field import Field

QUICK_CELLS = 1_100_000
"""The most cells that can be coloured afresh for every frame, roughly."""

_BAND_CELLS = 1 << 17  # The temporary arrays for a band of this many cells stay in the cache.
_SAMPLE_SIDE = 256
_DEVICE_SAMPLE_SIDE = 1025  # A side of up to 1,024 cells is read whole.
_LARGEST_EXACT_FLOAT32 = 1 << 24  # Every float32 beyond this is whole, whatever it measures.
_ALL = slice(None)


class Limits(NamedTuple):
    """The lowest and highest number found in a model's array, over all the steps examined.

    Both have the narrowest type (bool, int or float) that holds every number found. So an array of
    floats has int limits until a fraction appears in it.
    """

    low: float
    high: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def is_bool(self) -> bool:
        return isinstance(self.low, bool)

    @property
    def half_span(self) -> float:
        """The value `(high - low) / 2`, computed safely for huge floats and huge ints.

        Floats are halved first, to avoid overflow. Ints are subtracted first, to avoid rounding.
        """
        return (self.high - self.low) / 2 if self.is_whole else self.high / 2 - self.low / 2


def widest(seen: Limits | None, new: Limits | None) -> Limits | None:
    """Return the smallest (min, max) range that covers two ranges, either of which may be None."""
    if not (seen and new):
        return seen or new
    low, high = min(seen.low, new.low), max(seen.high, new.high)
    if not (seen.is_whole and new.is_whole):
        return Limits(float(low), float(high))
    # Bools that a step turns into 0 and 1 keep their colours.
    return seen if seen.is_bool and (low, high) == seen else Limits(int(low), int(high))


def limits_of(field: Field, rows: slice, columns: slice, is_log: bool) -> Limits | None:
    """Return the minimum and maximum finite values in some rows and columns of a model's array.

    Return None if there are no finite values there. For an RGB array, return 0 and the value that
    means full brightness, such as 255. If `is_log`, only positive values count.
    """
    if field.is_colour:
        return Limits(0, _white_of(field))
    values, missing = field.part(rows, columns)
    if values.dtype == bool and not is_log:
        return Limits(False, True)
    if missing is not None:
        values = values[~missing]
    if is_log:
        values = values[values > 0]
    if values.size and not np.isfinite(limits := [values.min(), values.max()]).all():
        values = values[np.isfinite(values)]
        limits = [values.min(initial=np.inf), values.max(initial=-np.inf)]
    if not values.size:
        return None
    low, high = map(float, limits)
    # The two limits are tried first, which spares most fields of real numbers a pass.
    may_be_whole = all(
        end.is_integer() and abs(end) <= _LARGEST_EXACT_FLOAT32 for end in (low, high)
    )
    if values.dtype.kind in "iu" or (may_be_whole and np.array_equal(values, np.rint(values))):
        return Limits(*map(int, limits))
    return Limits(low, high)


def _white_of(field: Field) -> int:
    """Judge from a sample whether an RGB array's channels run to 1, 255 or 65535."""
    if field.values.dtype == np.uint8:
        return 255
    sample = field.part(*_sample_of(field))[0]
    if sample.dtype.kind in "iu":
        return 255 if sample.max() <= 2 * 255 else 65535
    # A few floats often exceed the scale, as at a source of dye, so the majority picks the scale.
    lit = np.count_nonzero(sample > 0)
    return next((one for one in (1, 255) if 2 * np.count_nonzero(sample > 2 * one) <= lit), 65535)


def _sample_of(field: Field, most: int = _SAMPLE_SIDE) -> list[slice]:
    """Return a strided row slice and column slice that pick an evenly spaced sample of an array."""
    return [slice(None, None, 1 + side // most) for side in field.georeference.shape]


def is_sampled(field: Field) -> bool:
    """Return whether an array is too large to scan whole, every frame, for its range of values."""
    height, width = field.georeference.shape
    return height * width > (_SAMPLE_SIDE**2 if field.is_on_device else QUICK_CELLS)


def widen_in_bands(field: Field, seen: Limits | None, is_log: bool) -> Iterator[Limits | None]:
    """Widen the (min, max) pair `seen` to include an array's values, a band of rows at a time.

    Yield the pair so far after each band.
    """
    if field.is_on_device and not field.is_colour:
        field = field.cropped(*_sample_of(field, _DEVICE_SAMPLE_SIDE))
    for rows in [_ALL] if field.is_colour else bands(*field.values.shape):
        yield (seen := widest(seen, limits_of(field, rows, _ALL, is_log)))


def widened(field: Field, seen: Limits | None, exactly: bool, is_log: bool) -> Limits | None:
    """Return the (min, max) pair `seen`, widened to include all the values in an array.

    Unless `exactly` is true, only a sample of a large array is read.
    """
    if exactly or not is_sampled(field):
        return deque(widen_in_bands(field, seen, is_log), maxlen=1)[0]
    rows, columns = _sample_of(field)
    return widest(seen, limits_of(field, rows, columns, is_log))


def bands(height: int, width: int, multiple: int = 1) -> list[slice]:
    """Divide rows into bands that fit the CPU's cache.

    The height of each but the last is a multiple of `multiple`.
    """
    rows = max(1, _BAND_CELLS // width // multiple) * multiple
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]
