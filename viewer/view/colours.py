"""The colours that a user asks for with `cmap`, `colors`, `vmin` and `vmax`."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.raster import StateColours
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.view import colour_names
from lifescope.viewer.view.colour_names import Rgb
from lifescope.viewer.view.themes import Theme, state_palette

_DEFAULT_MAP = "viridis"


@dataclass(frozen=True)
class Colours:
    """Plain numbers, so that a film's process needs none of the user's objects.

    `Colours()` asks for nothing: worlds then have their rule's colours, or the theme's.
    """

    mapped: tuple[Rgb, ...] = ()
    """The colours of `cmap`."""
    listed: tuple[Rgb, ...] = ()
    """Those of `colors`."""
    vmin: float | None = None
    vmax: float | None = None

    @classmethod
    def of(
        cls, cmap: object = None, colors: object = None, vmin: object = None, vmax: object = None
    ) -> "Colours":
        if cmap is not None and colors is not None:
            raise OptionError("cmap and colors both choose the colours; give only one of the two")
        low, high = _limit(vmin, "vmin"), _limit(vmax, "vmax")
        if low is not None and high is not None and low >= high:
            raise OptionError(f"vmin must be below vmax, but they are {low:g} and {high:g}")
        mapped = () if cmap is None else colour_names.colour_map(cmap)
        listed = () if colors is None else colour_names.colour_list(colors)
        return cls(mapped, listed, low, high)

    @property
    def is_given(self) -> bool:
        return self != Colours()

    def ramp(self) -> StateColours:
        """For numbers: a colour for each of some equal parts of the range from `vmin` to `vmax`."""
        return _ramp(self)

    def of_states(self, theme: Theme, rule: Rule) -> StateColours:
        """For a world. A state that has no colour in `colors` keeps its usual one."""
        return _of_states(self, theme, rule)

    def for_raster(self, theme: Theme, rule: Rule) -> StateColours | None:
        """What to ask a world's raster for. Two states need none, as densities say it all."""
        return self.of_states(theme, rule) if rule.states > 2 else None

    def check_suits(self, rule: Rule) -> None:
        if 0 < len(self.listed) < rule.states:
            raise OptionError(
                f"{rule.name} has {rule.states} states, but there are colours for "
                f"{len(self.listed)}; give one for each, starting with state 0"
            )


def _limit(value: object, name: str) -> float | None:
    if value is None:
        return None
    try:
        number = math.nan if isinstance(value, str | bytes | np.ma.MaskedArray) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise OptionError(f"{name} must be a finite number, not {describe_value(value)}")
    return number


@lru_cache(maxsize=16)
def _ramp(colours: Colours) -> StateColours:
    if not colours.listed:
        return _read_only(np.array(colours.mapped or colour_names.colour_map(_DEFAULT_MAP)))
    # Each listed colour has an entry of its own, so that it is exact.
    gaps = max(1, len(colours.listed) - 1)
    per_gap = -(-255 // gaps)
    entries, knots = range(gaps * per_gap + 1), per_gap * np.arange(len(colours.listed))
    channels = np.transpose(colours.listed)
    return _read_only(np.column_stack([np.interp(entries, knots, one) for one in channels]))


@lru_cache(maxsize=32)
def _of_states(colours: Colours, theme: Theme, rule: Rule) -> StateColours:
    palette = 255 * state_palette(theme, rule)[:, :3]
    if listed := colours.listed[: rule.states]:
        palette[: len(listed)] = listed
    elif colours.is_given:
        low = colours.vmin or 0
        high = rule.states - 1 if colours.vmax is None else colours.vmax
        shares = (np.arange(rule.states) - low) / (high - low if high > low else 1)
        ramp = colours.ramp()
        palette[: rule.states] = ramp[np.clip(len(ramp) * shares, 0, len(ramp) - 1).astype(int)]
    return _read_only(palette)


def _read_only(colours: NDArray[np.number]) -> StateColours:
    """As bytes, which every caller then shares."""
    palette: StateColours = np.round(colours).astype(np.uint8)
    palette.flags.writeable = False
    return palette
