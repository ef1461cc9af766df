"""How dark a pixel of a two-state world is drawn, from the share of its cells that are alive.

Most patterns are nearly all background, and their true mean would be all but paper. So *bold*
tones are darker than the mean, the more so the fewer the cells. Others are the mean, raised only
so far that a lone cell shows.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.bits import States
from lifescope.engine.grid.downsampling import COVERAGE

_SHARES = np.linspace(0, 1, 256)
_LEAST_BOLD = 0.36
# A cell that is spread over several pixels would be faint in each of them.
_BOLD_EXPONENT = 0.7
_LEAST_FILLED = 0.25


def table(shift: int, is_bold: bool) -> States:
    """The tone of each value of a raster's texel, before texels are blended into pixels."""
    if shift == 0:
        return np.where(_SHARES > 0, 255, 0).astype(np.uint8)
    if not is_bold:
        return COVERAGE
    # A square of 2×2 cells is a quarter full with one of them, and needs little help.
    least = _LEAST_BOLD * (1 - 2.0**-shift)
    tones = np.where(_SHARES > 0, least + (1 - least) * _SHARES, 0)
    return np.round(255 * tones).astype(np.uint8)


def _raised(shares: NDArray[np.floating]) -> NDArray[np.floating]:
    """As screen.wgsl does for states."""
    return np.asarray(np.maximum(shares, np.minimum(2 * shares, _LEAST_FILLED)))


def palette(stops: Sequence[ArrayLike], is_bold: bool) -> NDArray[np.floating]:
    """The colour of each tone, through `stops` from the paper to the ink."""
    places = _SHARES**_BOLD_EXPONENT if is_bold else _raised(_SHARES)
    at = np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(places, at, channel) for channel in np.array(stops).T])
