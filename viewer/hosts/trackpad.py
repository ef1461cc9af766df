"""Tells a trackpad from a mouse's wheel, which GLFW reports alike.

On macOS and Wayland it counts ten points of a finger's travel as one notch, so that a short swipe
would zoom a thousandfold. Only the numbers show which of the two has moved:

| | A wheel gives | A trackpad gives |
|---|---|---|
| macOS | 0.100006 and up, growing with its speed | whole tenths |
| Wayland | 1 or 1.5 a notch | any fraction |
"""

import math

_POINTS_A_UNIT = 10
_POINTS_A_NOTCH = 50


def notches_on_macos(units: float) -> float:
    points = units * _POINTS_A_UNIT
    is_trackpad = math.isclose(points, round(points), abs_tol=1e-6)
    return points / _POINTS_A_NOTCH if is_trackpad else math.copysign(1, units)


def notches_on_wayland(units: float) -> float:
    is_wheel = abs(units) >= 1 and (2 * units) % 1 == 0
    return units if is_wheel else units * _POINTS_A_UNIT / _POINTS_A_NOTCH
