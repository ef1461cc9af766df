"""The colours that a user asks for with `cmap`, `colors`, `labels`, `norm`, `vmin` and `vmax`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.grid.raster import StateColours
from lifescope.engine.rules import Rule
from lifescope.engine.system.errors import OptionError, describe_value
from lifescope.viewer.view.appearance import Rgb
from lifescope.viewer.view.colour_parsing import Rgba, colour_list, colour_map, rgba_of
from lifescope.viewer.view.limits import Limits
from lifescope.viewer.view.norms import Norm
from lifescope.viewer.view.themes import Theme, state_palette

_DEFAULT_MAP = "viridis"


class LayerChange(NamedTuple):
    """What the user has changed about one layer in the window. None leaves a setting as it was."""

    vmin: float | None = None
    vmax: float | None = None
    opacity: float | None = None
    is_visible: bool = True


@dataclass(frozen=True)
class Colours:
    """The user's choice of colours, as plain numbers that can be sent to another process.

    `Colours()` chooses nothing: worlds then have their rule's colours, or the theme's.
    """

    mapped: tuple[Rgb, ...] = ()
    """The colours of the colour map that the user gave as `cmap`, or an empty tuple."""
    listed: tuple[Rgb, ...] = ()
    """The colours passed as `colors` to `show` or `render`, or an empty tuple."""
    vmin: float | None = None
    vmax: float | None = None
    classes: tuple[tuple[float, Rgba], ...] = ()
    """The (cell value, colour) pairs that the user gave as a `colors` dict, if any.

    Cells with any other value are transparent.
    """
    labels: tuple[tuple[float, str], ...] = ()
    """The (cell value, name) pairs that the user gave as `labels`, for a legend."""
    norm: Norm | None = None
    is_origin_lower: bool = False
    """Whether an array's first row is drawn at the bottom."""
    changes: tuple[LayerChange, ...] = ()
    """The user's changes in the window to each layer's colour range, opacity and visibility.

    They are indexed by layer. Any layers past the end are unchanged.
    """

    @classmethod
    def of(
        cls,
        cmap: object = None,
        colors: object = None,
        vmin: object = None,
        vmax: object = None,
        labels: object = None,
        norm: object = None,
        origin: object = None,
    ) -> "Colours":
        """Parse the colour arguments of `show`, `render` or a `Layer`, or raise `OptionError`."""
        if cmap is not None and colors is not None:
            raise OptionError("cmap and colors both choose the colours; give only one of the two")
        if not (origin is None or (isinstance(origin, str) and origin in ("upper", "lower"))):
            raise OptionError(f'origin must be "upper" or "lower", not {describe_value(origin)}')
        own_norm = Norm.of(norm)
        low, high = _limit(vmin, "vmin", norm), _limit(vmax, "vmax", norm)
        is_dict = isinstance(colors, Mapping)
        if labels is None and isinstance(colors, Mapping):
            labels = {code: code.name for code in colors if isinstance(code, Enum)}
        return cls(
            mapped=() if cmap is None else colour_map(cmap),
            listed=() if colors is None or is_dict else colour_list(colors),
            vmin=low,
            vmax=high,
            classes=_classes(colors) if is_dict else (),
            labels=() if labels is None else _labels(labels),
            norm=own_norm,
            is_origin_lower=origin == "lower",
        )

    def __post_init__(self) -> None:
        low, high = self.vmin, self.vmax
        if low is not None and high is not None and low >= high:
            raise OptionError(f"vmin must be below vmax, but they are {low:g} and {high:g}")
        if self.norm and (self.classes or (self.labels and not self.norm.codes)):
            raise OptionError("a norm is for numbers, but these are classes; leave out norm")
        for name, limit in ("vmin", low), ("vmax", high):
            if self.norm and self.norm.is_log and limit is not None and limit <= 0:
                raise OptionError(f"{name} must be above 0 on a log scale, not {limit:g}")

    def filled_from(self, given: "Colours") -> "Colours":
        """Return this layer's colour settings, with any that are unset taken from `given`.

        `given` holds the settings that the user passed to `show` or `render`.
        """
        has_palette = self.mapped or self.listed or self.classes
        has_scale = self.mapped or self.norm or (self.vmin, self.vmax) != (None, None)
        takes_classes = self.classes or self.labels or not has_scale
        palette = self if has_palette or (given.classes and not takes_classes) else given
        norm = self.norm or given.norm
        has_codes = bool(norm and norm.codes)
        labels = self.labels or (given.labels if takes_classes or (self.norm and has_codes) else ())
        if palette.classes:
            return Colours(classes=palette.classes, labels=labels)
        low = given.vmin if self.vmin is None else self.vmin
        high = given.vmax if self.vmax is None else self.vmax
        norm = None if labels and not has_codes else norm
        return Colours(palette.mapped, palette.listed, low, high, labels=labels, norm=norm)

    def change_to(self, layer: int) -> LayerChange:
        """Return what the user has changed in the window about the layer with this number."""
        return self.changes[layer] if layer < len(self.changes) else LayerChange()

    def with_change(self, layer: int, **settings: Any) -> "Colours":
        """Return a copy of these colour settings with a change that the user made to one layer.

        `settings` may hold `vmin`, `vmax`, `opacity` and `is_visible`.
        """
        changes = [self.change_to(one) for one in range(max(len(self.changes), layer + 1))]
        changes[layer] = changes[layer]._replace(**settings)
        return replace(self, changes=tuple(changes))

    @property
    def is_given(self) -> bool:
        """Whether the user chose any colours, a `norm`, or either end of the colour scale."""
        has_limit = (self.vmin, self.vmax) != (None, None)
        return bool(self.mapped or self.listed or self.classes or self.norm or has_limit)

    def ramp(self) -> StateColours:
        """Return the colour map as an array of colours, from the lowest value to the highest.

        Each colour covers an equal part of the range of values.
        """
        return _ramp(self)

    def of_states(self, theme: Theme, rule: Rule) -> StateColours:
        """Return the colour of each of a rule's states: the user's choice, or else the default."""
        return _of_states(self, theme, rule)

    def for_raster(self, theme: Theme, rule: Rule) -> StateColours | None:
        """Return the palette for a world's raster, or None if the rule has only two states."""
        return self.of_states(theme, rule) if rule.states > 2 else None

    def check_suits(self, rule: Rule) -> None:
        """Raise `OptionError` if these colours cannot be used for a world that has this rule."""
        if self.is_origin_lower:
            raise OptionError(
                'origin="lower" is for arrays and simulations, as a world\'s y runs downwards',
                "show world.to_array() instead",
            )
        if 0 < len(self.listed) < rule.states:
            raise OptionError(
                f"{rule.name} has {rule.states} states, but there are colours for "
                f"{len(self.listed)}; give one for each, starting with state 0"
            )


def _limit(value: object, name: str, norm: object) -> float | None:
    """Return one end of a colour scale, `vmin` or `vmax`, as a number, or None if it is not given.

    The user may give it as `value`, or inside the matplotlib `norm`.
    """
    if (in_norm := getattr(norm, name, None)) is not None:
        if value is not None:
            raise OptionError(f"the norm has a {name} already; give {name} only once")
        value = in_norm
    if value is None:
        return None
    try:
        number = math.nan if isinstance(value, str | bytes | np.ma.MaskedArray) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise OptionError(f"{name} must be a finite number, not {describe_value(value)}")
    return number


def _code(value: Any, argument: str) -> float:
    """Convert a key of the user's `colors` or `labels` dict, a cell value, to a Python number."""
    value = getattr(value, "value", value)  # It may be a member of an Enum.
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value)):
        return int(value) if value == int(value) else float(str(value))  # type: ignore[call-overload]
    raise OptionError(
        f"the keys of {argument} must be numbers that the array holds, not {describe_value(value)}"
    )


def _classes(colors: Any) -> tuple[tuple[float, Rgba], ...]:
    if not colors:
        raise OptionError('colors is empty; give a dict such as {1: "red"}')
    return tuple((_code(code, "colors"), rgba_of(colour)) for code, colour in colors.items())


def _labels(labels: Any) -> tuple[tuple[float, str], ...]:
    named = dict(enumerate(labels)) if isinstance(labels, list | tuple | np.ndarray) else labels
    if not (isinstance(named, Mapping) and all(isinstance(one, str) for one in named.values())):
        raise OptionError(
            f'labels must be a dict of names such as {{1: "tree"}}, not {describe_value(labels)}'
        )
    return tuple((_code(code, "labels"), str(label)) for code, label in named.items())


@lru_cache(maxsize=16)
def _ramp(colours: Colours) -> StateColours:
    if not colours.listed:
        return _read_only(np.array(colours.mapped or colour_map(_DEFAULT_MAP)))
    if colours.norm and getattr(colours.norm.original, "Ncmap", None) == len(colours.listed):
        # A `BoundaryNorm` that was made for this many colours picks them by their positions.
        return _read_only(np.array(colours.listed))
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
    elif colours.classes:
        palette[: rule.states] = background = 255 * np.array(theme.background)
        for code, (*rgb, alpha) in colours.classes:
            if code in range(rule.states):
                palette[int(code)] = background + (rgb - background) * alpha / 255
    elif colours.is_given:
        norm, ramp, states = colours.norm, colours.ramp(), np.arange(rule.states)
        low = colours.vmin or int(bool(norm and norm.is_log))
        high = rule.states - 1 if colours.vmax is None else colours.vmax
        high = high if high > low else low + 1
        if norm:
            entries = norm.entries(states, norm.limits_for(Limits(low, high)), len(ramp))
        else:
            entries = len(ramp) * ((states - low) / (high - low))
        palette[: rule.states] = ramp[np.nan_to_num(entries).clip(0, len(ramp) - 1).astype(int)]
        palette[: rule.states][np.isnan(entries)] = 255 * np.array(theme.background)
    return _read_only(palette)


def _read_only(colours: NDArray[np.number]) -> StateColours:
    """Return `colours` rounded to uint8, in a read-only array that is safe to cache and share."""
    palette: StateColours = np.round(colours).astype(np.uint8)
    palette.flags.writeable = False
    return palette
