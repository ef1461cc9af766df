"""Converts GLFW's scroll distances to notches of a mouse wheel, whichever device made them.

GLFW reports a trackpad and a wheel alike. On macOS and Wayland it counts ten points of a finger's
travel as one unit, so if each unit were a notch, a short swipe would zoom a thousandfold. Only the
numbers show which device has moved:

| | A wheel gives | A trackpad gives |
|---|---|---|
| macOS | 0.100006 and up, growing with its speed | whole tenths |
| Wayland | 1 or 1.5 a notch | any fraction |
"""

import math

_POINTS_PER_UNIT = 10
_POINTS_PER_NOTCH = 50
"""The distance, in points, that a finger travels on a trackpad to equal one notch of a wheel."""


def notches_on_macos(units: float) -> float:
    """Convert a scroll distance from GLFW on macOS to notches of a mouse wheel.

    An event from a real wheel counts as one notch, however fast the wheel turns.
    """
    points = units * _POINTS_PER_UNIT
    is_trackpad = math.isclose(points, round(points), abs_tol=1e-6)
    return points / _POINTS_PER_NOTCH if is_trackpad else math.copysign(1, units)


def notches_on_wayland(units: float) -> float:
    """Convert a scroll distance from GLFW on Wayland to notches of a mouse wheel.

    Only a trackpad's distance is scaled; a real wheel's is left as it is.
    """
    is_wheel = abs(units) >= 1 and (2 * units) % 1 == 0
    return units if is_wheel else units * _POINTS_PER_UNIT / _POINTS_PER_NOTCH
