"""Chooses the round numbers that label a colour bar or the axis of a plot.

The numbers are `Fraction`s, which stay exact however large or close together the limits are.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from lifescope.viewer.view.limits import Limits

_MOST_TICKS, _MOST_BOUNDARIES = 9, 13
_FAR_FROM_ZERO = 1000  # A range this many times its own length from zero is labelled by an offset.
_UNEVEN_GAPS = 6
_UNEVEN_REACH = 0.055  # The share of a bar by which a tick may move to reach a round number.
_SLACK = Fraction(1, 10**6)  # The share of a bar by which rounding may put a tick past its end.


def linear(limits: Limits, is_whole: bool, most: int = _MOST_TICKS) -> list[Any]:
    """Return evenly spaced round numbers in `limits`, all whole if `is_whole` and two such fit.

    There are at most `most` numbers, unless that limit would leave only one.
    """
    low, high = map(Fraction, limits)
    slack, numbers = _SLACK * (high - low), list[Fraction]()
    for step in _steps(high - low):
        finer = _multiples(step, low - slack, high + slack)
        if len(numbers) > 1 and (len(finer) > most or (is_whole and step < 1)):
            break
        numbers = finer
    return numbers


def logarithmic(limits: Limits) -> list[Any]:
    """Return powers of ten in `limits`, and 2 and 5 times those if there is room.

    The list is empty if the limits are too close together for three such numbers.
    """
    low, high = map(math.log10, limits)
    slack = float(_SLACK) * (high - low)
    decades = Limits(low - slack, high + slack)
    if math.floor(decades.high) - math.ceil(decades.low) >= 2:
        return [Fraction(10) ** int(power) for power in linear(decades, is_whole=True)]
    powers = range(math.floor(low), math.ceil(high) + 1)
    numbers = [factor * Fraction(10) ** power for power in powers for factor in (1, 2, 5)]
    numbers = [one for one in numbers if decades.low <= _log10(one) <= decades.high]
    return numbers if len(numbers) >= 3 else []


def uneven(number_at: Callable[[float], float], centre: float | None) -> list[Any]:
    """Return the roundest number near each of a few evenly spaced positions along a colour bar.

    The `centre` of a diverging scale counts as the roundest of all.
    """
    numbers = []
    for gap in range(_UNEVEN_GAPS + 1):
        middle = gap / _UNEVEN_GAPS
        ends = max(0, middle - _UNEVEN_REACH), min(1, middle + _UNEVEN_REACH)
        low, high = (Fraction(number_at(end)) for end in ends)
        if centre is not None and low <= centre <= high:
            numbers.append(Fraction(float(centre)))
        elif low < high:
            near = (_multiples(step, low, high) for step in _steps(max(-low, high)))
            numbers.append(min(next(filter(None, near)), key=abs))
    return numbers


def thinned(boundaries: Sequence[float]) -> list[Any]:
    """Return every boundary between a colour bar's bands, or every n-th if they are many."""
    return list(map(Fraction, boundaries[:: -(-len(boundaries) // _MOST_BOUNDARIES)]))


def offset_of(limits: Limits) -> Fraction:
    """Return a round number to subtract from a colour bar's labels, or 0 if none is needed.

    Without an offset, a narrow range far from zero would have long labels that all look alike.
    """
    low, high = map(Fraction, limits)
    if abs(low) < _FAR_FROM_ZERO * (high - low):
        return Fraction(0)
    step = Fraction(10) ** (math.ceil(_log10(high - low)) + 1)
    return round(low / step) * step


def text_of(number: Fraction) -> str:
    """Write a tick's number briefly, as in 0.25, 1500, 2e6 or 1e-5."""
    digits, _, exponent = f"{float(number):.6g}".partition("e")
    return f"{digits}e{int(exponent)}" if exponent else digits


def _steps(largest: Fraction) -> Iterator[Fraction]:
    """Yield ever smaller round numbers, without end, as possible spacings for a scale's ticks.

    The first one exceeds `largest`. For example, 7 gives 50, 20, 10, 5, 2, 1, 1/2 and so on.
    """
    for power in count(math.ceil(_log10(largest)), -1):
        yield from (factor * Fraction(10) ** power for factor in (5, 2, 1))


def _multiples(step: Fraction, low: Fraction, high: Fraction) -> list[Fraction]:
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _log10(number: Fraction) -> float:
    """Return the logarithm of a fraction, even one that is beyond the range of floats."""
    return math.log10(number.numerator) - math.log10(number.denominator)
