"""Takes gridkit's place where it has no wheel, so that a test is skipped once it makes a grid."""

import pytest


class BoundedRectGrid:
    def __init__(self, *given, **named):
        pytest.skip("gridkit has no wheel for this Python and system")


class BoundedHexGrid(BoundedRectGrid):
    pass
