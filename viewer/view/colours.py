"""The colours that a user asks for with `cmap`, `colors`, `vmin` and `vmax`.

Reads colours and colour maps as matplotlib does, without needing it.

The `cmap` library knows matplotlib's maps and the colours of CSS. It lacks a few of matplotlib's
spellings, and reads others differently: there "g" is lime, and (1, 0, 0) is all but black.
"""

import math
import re
import sys
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifescope.engine.grid.arrays import is_sparse
from lifescope.engine.grid.raster import StateColours
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.view.themes import Theme, state_palette

Rgb = tuple[int, int, int]
"""sRGB, from 0 to 255."""

_LETTERS = {"g": "#008000", "c": "#00bfbf", "m": "#bf00bf", "y": "#bfbf00"}
_TABLEAU = "blue", "orange", "green", "red", "purple", "brown", "pink", "gray", "olive", "cyan"
_GREY_LEVEL = re.compile(r"[01]|[01]?\.\d+|[01]\.")
_CYCLE = re.compile(r"C\d")


def colour_map(value: Any) -> tuple[Rgb, ...]:
    """Its classes, or else 256 colours, from a name, a map or a list to blend."""
    import cmap

    try:
        function: Any
        if isinstance(value, str):
            function = _map_named(value)
        elif callable(value):
            function = value
        else:
            colours = np.divide(colour_list(value), 255)
            function = cmap.Colormap(colours if len(colours) > 1 else colours.repeat(2, axis=0))
        is_stepped = getattr(function, "interpolation", "") == "nearest"
        classes = function.num_colors if is_stepped else getattr(function, "N", 0)
        shares = (np.arange(classes) + 0.5) / classes if classes else np.linspace(0, 1, 256)
        return tuple(map(_as_bytes, np.reshape(function(shares), (len(shares), -1))))
    except Exception:  # The function may be the user's own.
        raise OptionError(
            f'{describe_value(value)} is no colour map; give a name like "viridis", or a Colormap'
        ) from None


def colour_list(value: Any) -> tuple[Rgb, ...]:
    # A ListedColormap has its colours by that name.
    value = getattr(value, "colors", value)
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping | Set)
    if (
        not is_list
        or is_sparse(value)
        or getattr(value, "ndim", 1) == 0
        or not (items := list(value))
    ):
        raise OptionError(
            f'colors must be a list such as ["white", "red"], not {describe_value(value)}'
        )
    return tuple(map(_colour, items))


def _map_named(name: str) -> Any:
    import cmap

    # A map that the user has registered is known to matplotlib alone.
    if (matplotlib := sys.modules.get("matplotlib")) and name in matplotlib.colormaps:
        return matplotlib.colormaps[name]
    # In full, since the library logs a warning for a name that several collections have.
    stem = name.removesuffix("_r")
    return cmap.Colormap(cmap.Colormap.catalog().resolve(stem) + name[len(stem) :])


def _colour(value: Any) -> Rgb:
    with suppress(TypeError, ValueError):
        channels = np.array(
            _colour_named(value) if isinstance(value, str) else list(np.ma.filled(value, np.nan))
        )
        if channels.dtype.kind in "iu" and channels.max() > 1:
            channels = channels / 255
        is_transparent = len(channels) == 4 and not channels[3]
        if not is_transparent:
            return _as_bytes(channels)
    raise OptionError(
        f'{describe_value(value)} is not a colour; give one such as "red", "#ff8800" or (1, 0.5, 0)'
    )


def _colour_named(name: str) -> ArrayLike:
    import cmap

    name = name.strip()
    if _GREY_LEVEL.fullmatch(name):
        return [float(name)] * 3
    if _CYCLE.fullmatch(name):
        name = f"tab:{_TABLEAU[int(name[1])]}"
    if name.startswith("tab:"):
        number = _TABLEAU.index(name.removeprefix("tab:").replace("grey", "gray"))
        return cmap.Colormap("tab10").color_stops.color_array[number]  # type: ignore[no-any-return]
    try:
        return list(cmap.Color(_LETTERS.get(name, name)).rgba)
    except ValueError:
        if colors := sys.modules.get("matplotlib.colors"):
            return list(colors.to_rgba(name))
        raise


def _as_bytes(channels: Any) -> Rgb:
    """From three or four numbers between 0 and 1. Alpha is left out."""
    if channels.shape not in ((3,), (4,)) or not ((channels >= 0) & (channels <= 1)).all():
        raise ValueError("not a colour")
    red, green, blue = (round(255 * float(channel)) for channel in channels[:3])
    return red, green, blue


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
        mapped = () if cmap is None else colour_map(cmap)
        listed = () if colors is None else colour_list(colors)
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
        return _read_only(np.array(colours.mapped or colour_map(_DEFAULT_MAP)))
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
