"""Waiting for another thread or process."""

import time

_HANG_SECONDS = 120


def wait_until(condition):
    """Poll until `condition()` is true, and fail if that takes so long that something has hung."""
    deadline = time.monotonic() + _HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
