"""Chooses the range, the ticks and the labels of each axis in a plot of numbers from a model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifescope.viewer.document.series import Floats, Plot
from lifescope.viewer.view import ticks
from lifescope.viewer.view.limits import Limits

LARGEST = 1e300
"""The magnitude to which plotted values are clipped, so that an axis's range cannot overflow."""

_SMALLEST = 1e-290  # A narrower range is taken to be constant, as its ticks would underflow.
_LEAST_GENERATIONS = 10
# The relative error that one step's rounding may leave in a total of float32 or float64 cells. Such
# errors can all have one sign, as when a kernel's weights do not quite add up to 1.
_FLOAT32_NOISE, _FLOAT64_NOISE = 3e-7, 1e-13
_SUM_NOISE = 4  # Adding up the cells leaves as much rounding error as this many steps do.
_MOST_DRIFT = 1e-3  # A total's change by more than this fraction is never put down to rounding.
_EXACT_COUNT = 1 << 23  # A float32 below this can have a fraction, so a whole one is a count.


class PlotAxis(NamedTuple):
    """The values at the two ends of an axis, and the label of each tick by its value."""

    low: float
    high: float
    ticks: dict[float, str]


def generation_range(xs: Floats) -> tuple[float, float]:
    return float(xs[0]), float(max(xs[-1], xs[0] + _LEAST_GENERATIONS))


def generation_axis(xs: Floats, most_ticks: int) -> PlotAxis:
    low, high = generation_range(xs)
    return PlotAxis(low, high, _ticks(low, high, most_ticks, is_whole=True))


def value_axis(
    lines: Sequence[Plot],
    most_ticks: int,
    is_float32: bool = False,
    cells: Limits | None = None,
    cell_count: int = 1,
) -> PlotAxis:
    """Return the vertical axis for lines that share a plot of numbers measured from a model.

    If the values differ only by rounding errors, the axis is made so wide that the lines look flat.

    The last three arguments help to estimate those errors, since a measured number is often a sum
    over the model's grid. `is_float32` says that the model computes in float32, `cells` is the
    range of the values in the grid, and `cell_count` is the number of cells in it.
    """
    values = np.concatenate([line.ys for line in lines])
    values = values[np.isfinite(values)].clip(-LARGEST, LARGEST)
    if not len(values):
        values = np.zeros(1)
    least, most = float(values.min()), float(values.max())
    size = max(-least, most)
    is_count = size < _EXACT_COUNT and np.array_equal(values, np.rint(values))
    if least < 0 < most and cells:
        # A total that is conserved at zero has the rounding errors of the cells that cancel in it.
        size = min(max(size, -cells.low, cells.high), LARGEST)
    if cells and cells.low < 0 < cells.high and all(map(_jitters, lines)):
        # A total of cells that nearly cancel has the rounding errors of its larger partial sums.
        likely = max(-cells.low, cells.high) * cell_count**0.5
        size = max(size, min(_size_before_cancelling(values, is_float32), likely, LARGEST))
    noise = 0 if is_count else size * (_FLOAT32_NOISE if is_float32 else _FLOAT64_NOISE)
    drift = min(noise * (_SUM_NOISE + lines[0].xs[-1]), size * _MOST_DRIFT)
    is_noise = most - least <= drift and not any(_exceeds_noise(line, noise) for line in lines)
    if is_noise or most - least <= _SMALLEST:
        margin = max(size / 10, is_count) if size > _SMALLEST else 1
    else:
        margin = (most - least) / 15
    low, high = least - margin, most + margin
    return PlotAxis(low, high, _ticks(low, high, most_ticks, is_count))


def _jitters(line: Plot) -> bool:
    """Return whether a plotted line often changes direction, as noise does and a trend does not."""
    changes = np.sign(np.diff(line.ys[np.isfinite(line.ys)].clip(-LARGEST, LARGEST)))
    changes = changes[changes != 0]
    return bool(4 * np.count_nonzero(np.diff(changes)) >= len(changes) - 1)


def _size_before_cancelling(values: Floats, is_float32: bool) -> float:
    """Estimate the magnitude of the large floats that were subtracted to give the small `values`.

    A small difference of large floats is a multiple of their last bit, so its own low bits are 0.
    """
    fractions, exponents = np.frexp(values[values != 0])
    bits = np.ldexp(fractions, 53).astype(np.int64)
    last_bits = np.ldexp((bits & -bits).astype(float), exponents - 53)
    return float(np.median(last_bits)) * 2.0 ** (24 if is_float32 else 53) if len(bits) else 0


def _exceeds_noise(line: Plot, noise: float) -> bool:
    """Return whether a plotted line changes by more than rounding error from any point to the next.

    `noise` is the rounding error that each generation may add.
    """
    changes = np.abs(np.diff(line.ys.clip(-LARGEST, LARGEST)))
    return bool((changes > noise * (_SUM_NOISE + np.diff(line.xs))).any())


def _ticks(low: float, high: float, most: int, is_whole: bool) -> dict[float, str]:
    """Return an axis's ticks: round numbers from `low` to `high`, each mapped to its label.

    The labels have enough digits to tell neighbouring ticks apart.
    """
    numbers = ticks.linear(Limits(low, high), is_whole, most)
    # The step is 1, 2 or 5 times a power of ten, and 1.5 keeps its logarithm from rounding down.
    last_digit = math.floor(math.log10(1.5 * (numbers[1] - numbers[0])))
    first_digit = math.floor(math.log10(max(-low, high)))
    if -5 < first_digit < 7 or (first_digit > 0 and last_digit < 4):
        return {tick: f"{tick:,.{max(0, -last_digit)}f}" for tick in map(float, numbers)}
    form = f".{max(1, first_digit - last_digit + 1)}g"
    return {tick: format(tick, form) for tick in map(float, numbers)}
