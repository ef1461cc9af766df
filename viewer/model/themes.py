"""Colours, as sRGB from 0 to 1."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.errors import OptionError, quoted
from lifescope.engine.topology import split_rule

Colour = tuple[float, float, float]
Palette = NDArray[np.float32]
"""An opaque RGBA colour for each of a texel's 256 values."""

# The faintest density is drawn this far from the paper, so that a lone glider can be seen.
_LEAST_TONE = 0.22


def _rgb(code: int) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255


@dataclass(frozen=True)
class Theme:
    name: str
    paper: Colour
    ink: Colour
    grid: Colour
    outside: Colour
    edge: Colour
    dying: tuple[Colour, ...]
    """A gradient over the states of a Generations rule, from 2 to the last."""
    history: tuple[Colour, ...]
    """States 2 to 6 of a History rule: once on, marked on, marked off, start on, wall."""
    panel: Colour
    text: Colour
    quiet_text: Colour
    accent: Colour


THEMES = (
    Theme(
        "light",
        paper=_rgb(0xFFFFFF),
        ink=_rgb(0x000000),
        grid=_rgb(0xCDD1D7),
        outside=_rgb(0xE9EBEF),
        edge=_rgb(0x9AA1AC),
        dying=tuple(map(_rgb, (0x2F6FDE, 0x39B5C4, 0xF0E3A8))),
        history=tuple(map(_rgb, (0xCFE0FA, 0x0B7A43, 0xF4A79D, 0xB86E00, 0x868C96))),
        panel=_rgb(0xF7F8FA),
        text=_rgb(0x0B0D10),
        quiet_text=_rgb(0x4A515C),
        accent=_rgb(0x1B5FD0),
    ),
    Theme(
        "dark",
        paper=_rgb(0x101318),
        ink=_rgb(0xF2F4F7),
        grid=_rgb(0x2C323C),
        outside=_rgb(0x07080B),
        edge=_rgb(0x4A5362),
        dying=tuple(map(_rgb, (0xFFB13B, 0xD9436B, 0x35245E))),
        history=tuple(map(_rgb, (0x1E3560, 0x6FE3A1, 0x9C3434, 0xFFD84D, 0x6E7683))),
        panel=_rgb(0x191D24),
        text=_rgb(0xE8EBF0),
        quiet_text=_rgb(0x8E97A5),
        accent=_rgb(0x74AAFF),
    ),
)


def theme_named(name: str) -> Theme:
    for theme in THEMES:
        if theme.name == str(name).lower():
            return theme
    known = " or ".join(theme.name for theme in THEMES)
    raise OptionError(f"there is no theme {quoted(str(name))}; use {known}")


@lru_cache(maxsize=16)
def palette_for(theme: Theme, rule: str, states: int, dense: bool) -> Palette:
    """For densities, or two states, a ramp from paper to ink; otherwise a colour for each state."""
    palette = np.ones((256, 4), np.float32)
    if dense or states == 2:
        tones = np.linspace(0, 1, 256)
        if dense:
            tones[1:] = _LEAST_TONE + (1 - _LEAST_TONE) * tones[1:] ** 0.7
        palette[:, :3] = _gradient((theme.paper, theme.ink), tones)
        return palette
    palette[:2, :3] = theme.paper, theme.ink
    if split_rule(rule)[0].endswith("History"):
        palette[2:states, :3] = theme.history
    else:
        palette[2:states, :3] = _gradient(theme.dying, np.linspace(0, 1, states - 2))
    return palette


def _gradient(stops: tuple[Colour, ...], places: NDArray[np.floating]) -> NDArray[np.floating]:
    at = np.linspace(0, 1, len(stops))
    return np.column_stack([np.interp(places, at, channel) for channel in zip(*stops, strict=True)])
