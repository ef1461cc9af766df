"""Spreads numbers unevenly over a colour map: by their logarithms, or by one of matplotlib's norms.

matplotlib is never imported here. Its norms can exist only if the user has imported it already.
"""

import copy
import math
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.view.limits import Limits

_KNOTS = 257  # The number of places along a colour bar at which a norm's inverse is sampled.


@dataclass(frozen=True)
class Norm:
    """An uneven mapping from numbers to the entries of a colour map."""

    is_log: bool
    """Whether the mapping is logarithmic, in which case only positive numbers have a colour."""
    original: Any = None
    """A private copy of the matplotlib norm that the user gave, or None for `norm="log"`.

    The copy is never changed.
    """

    @classmethod
    def of(cls, given: Any) -> "Norm | None":
        """Parse the user's colour argument `norm`: "log", "linear" or one of matplotlib's norms.

        Return None for a plain linear colour scale.
        """
        if given is None or (isinstance(given, str) and given in ("linear", "log")):
            return cls(is_log=True) if given == "log" else None
        colors = sys.modules.get("matplotlib.colors")
        if not (colors and isinstance(given, colors.Normalize)):
            raise OptionError(
                f'norm must be "log" or one of matplotlib\'s norms, not {describe_value(given)}'
            )
        if type(given) is colors.Normalize:
            return None
        return cls(isinstance(given, colors.LogNorm), copy.deepcopy(given))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle this colour mapping, leaving out the user's matplotlib norm if it is unpicklable.

        That happens when it is made of lambdas. A child process gets a model's images ready
        coloured, so it never calls the norm.
        """
        with suppress(Exception):
            pickle.dumps(self.original)
            return Norm, (self.is_log, self.original)
        return Norm, (self.is_log,)

    @property
    def boundaries(self) -> tuple[float, ...]:
        """The edges of a `BoundaryNorm`'s bands. Any other norm has none."""
        return tuple(map(float, getattr(self.original, "boundaries", ())))

    @property
    def codes(self) -> tuple[int, ...]:
        """The integers that the colour bands of a matplotlib `BoundaryNorm` stand for, one each.

        For example, the boundaries 0.5, 1.5 and 2.5 give `(1, 2)`. The tuple is empty unless every
        band holds exactly one integer, and is empty for any other kind of norm.
        """
        if not all(map(math.isfinite, self.boundaries)):
            return ()
        firsts = list(map(math.ceil, self.boundaries))
        return tuple(firsts[:-1]) if all(b - a == 1 for a, b in pairwise(firsts)) else ()

    @property
    def centre(self) -> float | None:
        """The number that a diverging norm puts mid-way in the colour map, or None for others."""
        return getattr(self.original, "vcenter", None)

    def limits_for(self, limits: Limits) -> Limits:
        """Return the ends of the colour scale that this norm chooses for numbers within `limits`.

        A centred norm, for example, makes them symmetric.
        """
        if self.is_log:
            return limits
        norm = copy.deepcopy(self.original)
        with np.errstate(all="ignore"):
            norm.autoscale_None(np.array(limits, float))
        return Limits(float(norm.vmin), float(norm.vmax))

    def accepts(self, limits: Limits) -> bool:
        """Return whether this norm can spread a colour map over the range of values `limits`."""
        if self.is_log:
            return 0 < limits.low < limits.high
        if boundaries := self.boundaries:
            return limits == (boundaries[0], boundaries[-1])
        with suppress(ValueError, TypeError):
            low, high = self.entries(np.array(limits, float), limits, 1)
            return bool(low < high)
        return False

    def entries(self, values: NDArray[Any], limits: Limits, count: int) -> NDArray[np.floating]:
        """Return each number's place in a colour map of `count` entries, or NaN if it has none."""
        with np.errstate(all="ignore"):
            if self.is_log:
                low, high = map(math.log10, limits)
                is_single = values.dtype == np.float32 and high - low > 0.1
                logs = np.log10(values, dtype=np.float32 if is_single else np.float64)
                logs[values == 0] = np.nan
                logs -= low
                logs *= count / (high - low)
                return np.asarray(logs)
            shares = _with_limits(self.original, limits)(values)
            # matplotlib takes integers from a norm as the entries themselves.
            scale = 1.0 if shares.dtype.kind in "iu" else float(count)
            return np.asarray(np.ma.filled(shares * scale, np.nan))

    def knots(self, limits: Limits) -> tuple[float, ...]:
        """Return the numbers at evenly spaced places along a colour bar, from end to end."""
        if self.is_log or self.boundaries:
            return self.boundaries or tuple(limits)
        shares = np.linspace(0, 1, _KNOTS)
        with suppress(ValueError, TypeError), np.errstate(all="ignore"):
            numbers = _with_limits(self.original, limits).inverse(shares)
            knots = limits.low, *np.ma.filled(numbers, np.nan)[1:-1].tolist(), limits.high
            # A norm of the user's own may have no inverse, or inherit one that does not match it.
            is_inverse = np.allclose(self.entries(np.array(knots), limits, 1), shares, atol=1e-3)
            if is_inverse and (np.diff(knots) > 0).all():
                return knots
        return tuple(((1 - shares) * limits.low + shares * limits.high).tolist())


@lru_cache(maxsize=16)
def _with_limits(original: Any, limits: Limits) -> Any:
    norm = copy.deepcopy(original)
    with np.errstate(all="ignore"):
        norm.vmin, norm.vmax = limits
    return norm
