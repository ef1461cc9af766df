"""Scrolling with a trackpad, and with a mouse wheel, on macOS and Wayland."""

import pytest

from lifescope.viewer.hosts import trackpad


@pytest.mark.parametrize(
    ("notches", "swipe", "turns"),
    [
        (
            trackpad.notches_on_macos,
            [1, 3, 7, 10, 15, 30, 20, 11, 3],
            [6554 / 65536, 52431 / 65536],
        ),
        (trackpad.notches_on_wayland, [0.5, 4.25, 20.25, 41.5, 27.5, 6], [1, 1]),
    ],
)
def test_a_short_swipe_zooms_as_far_as_two_notches(notches, swipe, turns):
    for way in (1, -1):
        assert sum(notches(way * points * 0.1) for points in swipe) == pytest.approx(2 * way)
        assert sum(notches(way * turn) for turn in turns) == 2 * way
    assert notches(0) == 0
