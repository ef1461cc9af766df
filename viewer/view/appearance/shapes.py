"""The icons that lifescope draws itself, each as a test of which points of a cell it covers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lifescope.viewer.view.appearance.values import Icons

IconMask = NDArray[np.bool_]
"""The shape of a cell's icon, as a square boolean image that is true inside the shape."""

WORDS = "circles", "diamonds", "hexagons", "triangles"
"""The words by which a rule file's @ICONS section may ask for a built-in shape."""
EAST, NORTH, WEST, SOUTH = range(4)

_SIDE = 63
_SAMPLES = 2  # The number of samples along each side of a pixel.

# The samples' coordinates run from -1 to 1 across the cell, with y growing downwards.
_ACROSS = (2 * np.arange(_SIDE * _SAMPLES) + 1) / (_SIDE * _SAMPLES) - 1
_X, _Y = np.meshgrid(_ACROSS, _ACROSS)

SQUARE: IconMask = np.ones(_X.shape, bool)
BAR: IconMask = abs(_Y) < 0.24
"""The icon shape of a horizontal bar across the middle of a cell."""


def disc(radius: float) -> IconMask:
    return np.asarray(np.hypot(_X, _Y) < radius)


def diamond(radius: float) -> IconMask:
    return np.asarray(abs(_X) + abs(_Y) < radius)


def arrow(direction: int) -> IconMask:
    head = (_X > 0) & (_X + 1.25 * abs(_Y) < 0.9)
    shaft = (abs(_Y) < 0.22) & (_X > -0.85) & (_X <= 0)
    return np.rot90(head | shaft, direction)


def dart(direction: int) -> IconMask:
    """Return the icon shape of an arrowhead with a notched back, pointing in `direction`."""
    return np.rot90((_X + 2.2 * abs(_Y) < 0.88) & (_X + 0.6 * abs(_Y) > -0.35), direction)


def icons_of(shapes: Sequence[IconMask]) -> Icons:
    """Return grey icons with antialiased edges, one for each boolean array in `shapes`."""
    samples = np.reshape(shapes, (-1, _SIDE, _SAMPLES, _SIDE, _SAMPLES))
    grey = np.round(255 * samples.mean(axis=(2, 4))).astype(np.uint8)
    return Icons((np.repeat(grey[..., None], 3, axis=3),))


def for_word(word: str, states: int) -> Icons | None:
    """Return the built-in icons that a rule file asks for with a word such as "circles".

    Return None if they do not suit a rule with this many states.
    """
    if word == "triangles":
        # Such a rule holds two triangles in each cell, one in each bit of its state.
        lower, upper = _Y > _X + 0.08, _Y < _X - 0.08
        return icons_of([lower, upper, lower | upper]) if states == 4 else None
    # The hexagon is sheared, to match a hexagonal neighbourhood that is drawn on square cells.
    by_word = {"circles": disc(0.95), "diamonds": diamond(1), "hexagons": abs(_X - _Y) < 1}
    return icons_of([by_word[word]])
