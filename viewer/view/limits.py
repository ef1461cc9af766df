"""The least and the greatest of a field's numbers, which only ever widen."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifescope.engine.simulation.field import Field
from lifescope.engine.simulation.recording import Recording
from lifescope.engine.simulation.simulation import Model

QUICK_CELLS = 1_100_000
"""About as many as can be coloured for every frame."""

_BAND_CELLS = 1 << 17  # Their temporary arrays stay in the cache.
_SAMPLE_SIDE, _SAMPLE_FRAMES = 256, 32
_ALL = slice(None)


class Limits(NamedTuple):
    low: float
    high: float


def widest(one: Limits | None, other: Limits | None) -> Limits | None:
    if one and other:
        return Limits(min(one.low, other.low), max(one.high, other.high))
    return one or other


def limits_of(field: Field, rows: slice = _ALL, columns: slice = _ALL) -> Limits | None:
    """Of the finite numbers there, if there are any."""
    if field.is_colour:
        return None
    values, missing = field.part(rows, columns)
    if values.dtype == bool:
        return Limits(0, 1)
    if missing is not None:
        values = values[~missing]
    if values.size and not np.isfinite(limits := [values.min(), values.max()]).all():
        values = values[np.isfinite(values)]
        limits = [values.min(initial=np.inf), values.max(initial=-np.inf)]
    return Limits(*map(float, limits)) if values.size else None


def widening(field: Field, seen: Limits | None) -> Iterator[Limits | None]:
    """`seen`, widened by one band of rows after another."""
    for rows in bands(*field.place.shape):
        yield (seen := widest(seen, limits_of(field, rows)))


def widened(field: Field, seen: Limits | None, exactly: bool = True) -> Limits | None:
    """Unless `exactly`, by a sample of a large field."""
    height, width = field.place.shape
    if exactly or height * width <= QUICK_CELLS:
        return deque(widening(field, seen), maxlen=1)[0]
    rows, columns = (slice(None, None, 1 + side // _SAMPLE_SIDE) for side in (height, width))
    return widest(seen, limits_of(field, rows, columns))


def first_limits(model: Model, field: Field) -> Limits | None:
    """A film's come from several frames, so that its colours hardly change as it plays."""
    seen = widened(field, None)
    for other in model.some_fields(_SAMPLE_FRAMES) if isinstance(model, Recording) else ():
        seen = widened(other, seen, exactly=False)
    return seen


def bands(height: int, width: int, multiple: int = 1) -> list[slice]:
    rows = max(1, _BAND_CELLS // width // multiple) * multiple
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]
