"""Defines `Quantity`, one variable of a data file, and helpers that the files' readers share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lifescope.engine.grid.arrays import NUMBER_KINDS
from lifescope.engine.models.frame_series import FrameSeries
from lifescope.engine.models.layer import Layer
from lifescope.engine.system.errors import FileError


@dataclass(frozen=True)
class Quantity:
    """One quantity in a data file, such as a temperature: its frames, and how to present them."""

    frames: FrameSeries
    layer: Layer = field(default_factory=Layer)
    """The colours and category names that the data file gives, as a `Layer` with no values."""
    is_pattern: bool = False
    """Whether a data file was clearly meant to hold a Life pattern.

    That is so if it names a rule, or if its array holds only 0 and 1, or only 0 and 255. If such a
    file cannot be opened as a world, the user is told why, and it is not shown as data.
    """


def check_real(dtype: np.dtype[Any], name: str) -> None:
    """Raise `FileError` unless the file called `name` holds bools or real numbers."""
    if dtype.kind not in NUMBER_KINDS:
        held = {"c": "complex numbers", "V": "records"}.get(dtype.kind, f"values of type {dtype}")
        raise FileError(f"{name} holds {held}, which cannot be drawn", "save real numbers")


def is_dead_or_alive(values: Any) -> bool:
    """Return whether an array has rows and columns, and holds only 0 and 1, or 0 and 255."""
    if values.ndim != 2:
        return False
    parts = np.array_split(values, 1 + values.size // (1 << 20))
    return any(
        all(np.isin(np.ma.compressed(part), (0, alive)).all() for part in parts)
        for alive in (1, 255)
    )
