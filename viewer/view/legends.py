"""Each layer's legend: a colour bar for numbers, or named swatches for categories (classes).

Legends are plain values that can be pickled. The window, exported pictures and `plot` draw them.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lifescope.viewer.view import ticks
from lifescope.viewer.view.colour_parsing import Rgba
from lifescope.viewer.view.false_colour import ColourScale
from lifescope.viewer.view.limits import Limits

_LARGEST_EXPONENT = 300


class Tick(NamedTuple):
    """A labelled mark on a colour bar."""

    position: float
    """A tick's place along a colour bar, from 0 at the low end to 1 at the high end."""
    text: str


@dataclass(frozen=True)
class ColourBar:
    """The colour bar in a layer's legend. It spans exactly the range of the colour scale."""

    title: str
    limits: Limits
    colours: tuple[Rgba, ...]
    """The colours of a colour bar's equal bands, lowest first. Alpha is the layer's opacity."""
    ticks: tuple[Tick, ...]
    offset: str
    """Text such as "1000 +" if a colour bar's labels are counted from a round number, else ""."""
    knots: tuple[float, ...]
    """The data values at two or more evenly spaced points along a colour bar, from end to end.

    Unless the bar is logarithmic, the values between these points are found by interpolation.
    """
    is_log: bool = False

    def position_of(self, number: float) -> float:
        """Return a number's position along the colour bar, whose two ends are at 0 and 1.

        A number outside the bar's range gets a position below 0 or above 1.
        """
        if self.is_log:
            low, high = map(math.log10, self.limits)
            return (math.log10(number) - low) / (high - low) if number > 0 else -math.inf
        gaps = len(self.knots) - 1
        gap = min(max(bisect_right(self.knots, number) - 1, 0), gaps - 1)
        # Fractions neither overflow for huge floats nor round huge integers.
        start, end = map(Fraction, self.knots[gap : gap + 2])
        return float((gap + (Fraction(number) - start) / (end - start)) / gaps)

    def number_at(self, position: float) -> float:
        """Return the number at a position on the colour bar, which may be past either end."""
        if self.is_log:
            low, high = map(math.log10, self.limits)
            exponent = low + position * (high - low)
            return math.pow(10, min(max(exponent, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
        gaps = len(self.knots) - 1
        gap = min(max(math.floor(position * gaps), 0), gaps - 1)
        share = position * gaps - gap
        return (1 - share) * self.knots[gap] + share * self.knots[gap + 1]


class Swatch(NamedTuple):
    """One entry in a legend of categories: a cell value, with its name and its colour."""

    code: float
    label: str
    """The name of a category in a legend, or its cell value as text if it has no name."""
    colour: Rgba


@dataclass(frozen=True)
class Swatches:
    """The legend of a layer whose values are categories: a named colour for each."""

    title: str
    swatches: tuple[Swatch, ...]


Legend = ColourBar | Swatches


@dataclass(frozen=True, kw_only=True)
class ShownLayer:
    """All that the window, or a picture's legend, knows of one layer at one generation."""

    name: str
    """The layer's name. It is "" only if the model has a single layer, and that is unnamed."""
    units: str
    legend: Legend | None
    """The layer's legend, or None if its array holds colours itself."""
    opacity: float
    is_visible: bool
    dtype: np.dtype[Any]
    seen: Limits | None
    """The lowest and highest number found in the layer so far, or None if it has held none."""
    limits: Limits
    """The values at the two ends of a layer's colour scale, or its lowest and highest category."""
    can_be_painted: bool


def title_of(name: str, units: str) -> str:
    """Return a legend's title: a layer's name and its units, unless the name ends in units."""
    if name and units and not name.endswith((")", "]", f" {units}")):
        return f"{name} ({units})"
    return name or units


@lru_cache(maxsize=64)
def legend_of(title: str, scale: ColourScale, is_whole: bool, is_bool: bool) -> Legend:
    """Return the legend of a layer that has this colour scale.

    A layer of whole numbers gets whole ticks, and a layer of bools gets swatches. If a layer of
    bools has a title, and the user gave no `labels` and no entry for False in a `colors` dict, the
    only swatch is True's, labelled with that title.
    """
    classes, opaque = scale.colours.classes, replace(scale, opacity=1.0)
    if is_bool and not classes:
        both = opaque.colour(np.array([False, True]))[:, None].view(np.uint8).tolist()
        classes = (False, tuple(both[0])), (True, tuple(both[1]))
    if classes:
        labels = dict(scale.colours.labels)
        if is_bool and title and not labels and {code for code, _ in scale.colours.classes} <= {1}:
            title, labels, classes = "", {True: title}, classes[-1:]
        swatches = (
            Swatch(
                code, labels.get(code, str(code)), (*colour[:3], round(colour[3] * scale.opacity))
            )
            for code, colour in classes
            if colour[3]
        )
        return Swatches(title, tuple(swatches))
    limits, norm = scale.limits, scale.colours.norm
    knots = norm.knots(limits) if norm else tuple(limits)
    rgb = scale.colours.ramp()
    if norm and not norm.is_log:
        middles = np.divide(knots[:-1], 2) + np.divide(knots[1:], 2)
        rgb = opaque.colour(middles)[:, None].view(np.uint8)[:, :3]
    alpha = round(255 * scale.opacity)
    colours = tuple((red, green, blue, alpha) for red, green, blue in rgb.tolist())
    bar = ColourBar(title, limits, colours, (), "", knots, bool(norm and norm.is_log))

    offset = ticks.offset_of(limits)
    if norm and norm.boundaries:
        numbers = ticks.thinned(norm.boundaries)
    elif norm and norm.is_log:
        numbers = ticks.logarithmic(limits) or ticks.linear(limits, is_whole)
    elif norm and not _is_even(bar):
        numbers = ticks.uneven(bar.number_at, norm.centre)
    else:
        numbers = ticks.linear(limits, is_whole)
    marks = (
        Tick(min(max(bar.position_of(number), 0), 1), ticks.text_of(number - offset))
        for number in numbers
    )
    return replace(bar, ticks=tuple(marks), offset=f"{float(offset):.15g} +" if offset else "")


def _is_even(bar: ColourBar) -> bool:
    """Return whether a colour bar's scale is linear, as it is with matplotlib's `CenteredNorm`."""
    low, high = bar.limits
    shares = 0.25, 0.5, 0.75
    return all(abs(bar.position_of((1 - one) * low + one * high) - one) < 0.01 for one in shares)
