"""The mean colour of squares of cells."""

import numpy as np

from lifescope.engine.cells.bits import States

_LEAST_COVERAGE = 0.36
_TRUE_FROM = 0.5


def _coverage() -> States:
    shares = np.linspace(0, 1, 256)
    raised = _LEAST_COVERAGE + shares * (1 - _LEAST_COVERAGE / _TRUE_FROM)
    coverage = np.where(shares > 0, np.maximum(shares, raised), 0)
    return np.round(255 * coverage).astype(np.uint8)


COVERAGE = _coverage()
"""The alpha for each density. Below a half it is raised, so that a lone cell never vanishes."""
