"""Thins a long series for a plot."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_DRAWN_STRETCHES = 400


def extremes(values: Floats) -> NDArray[np.intp]:
    """The indices of few enough to draw: the ends, and the least and the most of each stretch."""
    length = -(-len(values) // _DRAWN_STRETCHES)
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    starts = length * np.arange(len(stretches))
    ends = [0, len(values) - 1]
    return np.concatenate([ends, starts + stretches.argmin(1), starts + stretches.argmax(1)])
