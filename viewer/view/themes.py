"""The themes, and the colour that each gives to every state of a rule."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.rules.extended import History, Super
from lifescope.engine.rules.rule import Rule
from lifescope.engine.rules.tables import TableRule
from lifescope.engine.system.errors import OptionError, quoted
from lifescope.viewer.view import contrast
from lifescope.viewer.view.appearance import Rgb, appearance_of

Colour = tuple[float, float, float]
"""Red, green and blue in sRGB, each from 0 to 1."""
Palette = NDArray[np.float32]
"""An opaque RGBA colour for each of the 256 values of a texel in a world's image."""

TRAIL_LENGTH = 32
"""The number of steps over which the trail of a dead cell fades."""


def as_bytes(colour: Colour) -> Rgb:
    red, green, blue = (round(255 * part) for part in colour)
    return red, green, blue


def _rgb(code: int) -> Colour:
    return (code >> 16) / 255, ((code >> 8) & 255) / 255, (code & 255) / 255


@dataclass(frozen=True)
class Theme:
    """A named set of colours for the cells, and for the user interface round them."""

    name: str
    background: Colour
    """The colour of dead cells."""
    foreground: Colour
    """The colour of live cells."""
    grid: Colour
    outside: Colour
    """The colour around a finite grid, and behind the window's toolbars and side panel."""
    edge: Colour
    """The colour of the outline round a finite grid, a colour bar or a swatch."""
    dying: tuple[Colour, ...]
    """The colour gradient for the dying states of a Generations rule, from state 2 to the last."""
    history: tuple[Colour, ...]
    """The colours of the LifeHistory rule's states 2 to 6.

    State 2 is a dead cell that was once alive, 3 a marked live cell, 4 a marked dead cell, 5 a live
    cell of the starting pattern, and 6 a boundary cell that never comes alive.
    """
    panel: Colour
    text: Colour
    quiet_text: Colour
    accent: Colour
    warning: Colour
    trails: tuple[Colour, ...] = ()
    """The colours that a dead cell fades through on its way to the background colour.

    If this is empty, dead cells vanish at once.
    """


_PLAIN = (
    Theme(
        "light",
        background=_rgb(0xFFFFFF),
        foreground=_rgb(0x000000),
        grid=_rgb(0xCDD1D7),
        outside=_rgb(0xF0F2F5),
        edge=_rgb(0x9AA1AC),
        dying=tuple(map(_rgb, (0x2F6FDE, 0x39B5C4, 0xF0E3A8))),
        history=tuple(map(_rgb, (0xCFE0FA, 0x0B7A43, 0xF4A79D, 0xB86E00, 0x868C96))),
        panel=_rgb(0xFAFBFC),
        text=_rgb(0x0B0D10),
        quiet_text=_rgb(0x4A515C),
        accent=_rgb(0x1B5FD0),
        warning=_rgb(0xB3261E),
    ),
    Theme(
        "dark",
        background=_rgb(0x101318),
        foreground=_rgb(0xF2F4F7),
        grid=_rgb(0x323945),
        outside=_rgb(0x1B2028),
        edge=_rgb(0x4A5362),
        dying=tuple(map(_rgb, (0xFFB13B, 0xD9436B, 0x35245E))),
        history=tuple(map(_rgb, (0x1E3560, 0x6FE3A1, 0x9C3434, 0xFFD84D, 0x6E7683))),
        panel=_rgb(0x262C36),
        text=_rgb(0xE8EBF0),
        quiet_text=_rgb(0xA6AFBC),
        accent=_rgb(0x74AAFF),
        warning=_rgb(0xFF8A80),
    ),
)
_LIGHT, _DARK = _PLAIN
THEMES = (
    *_PLAIN,
    replace(
        _DARK,
        name="trails",
        background=_rgb(0x070A14),
        foreground=_rgb(0xE6FBFF),
        grid=_rgb(0x253049),
        outside=_rgb(0x111626),
        panel=_rgb(0x1D243B),
        accent=_rgb(0x4FD0F0),
        trails=tuple(map(_rgb, (0x1FA2D6, 0x2A4FB0, 0x2B1F6E, 0x151238))),
    ),
    # Okabe and Ito's colours, ordered so that states differ in lightness too.
    replace(
        _LIGHT,
        name="colour-blind",
        background=_rgb(0xFFFDF7),
        dying=tuple(map(_rgb, (0x0072B2, 0x56B4E9, 0xF0E442))),
        history=tuple(map(_rgb, (0xF0E442, 0x0072B2, 0x56B4E9, 0xD55E00, 0xC8C8C8))),
        accent=_rgb(0x0072B2),
        warning=_rgb(0xA34700),
    ),
)


def theme_named(name: str) -> Theme:
    for theme in THEMES:
        if isinstance(name, str) and theme.name == name.lower():
            return theme
    known = ", ".join(theme.name for theme in THEMES)
    raise OptionError(f"there is no theme {quoted(name)}; use {known}")


def has_room_for_trails(states: int) -> bool:
    """Return whether a rule's states leave the highest `TRAIL_LENGTH` byte values unused.

    A raster uses those values for the fading trails of cells that died recently.
    """
    return states <= 256 - TRAIL_LENGTH


@lru_cache(maxsize=16)
def state_palette(theme: Theme, rule: Rule) -> Palette:
    """Return a palette of 256 colours, indexed by a raster's byte.

    A byte is a cell state, or a shade of the fading trail that a cell leaves when it dies. A state
    gets the colour that the rule defines for it, if any, or else the theme's colour.
    """
    appearance = appearance_of(rule)
    palette, states = np.ones((256, 4), np.float32), rule.states
    rule_background, keeps_background = (
        contrast.background_of(appearance),
        contrast.keeps_background(appearance),
    )
    background = rule_background if keeps_background else np.array(theme.background)
    if theme.trails:
        fading = (*theme.trails, tuple(background))
        palette[-TRAIL_LENGTH:, :3] = _gradient(fading, np.linspace(1, 0, TRAIL_LENGTH))
    palette[:1, :3] = background
    palette[1:2, :3] = contrast.adapted_to_background(
        np.array([theme.foreground]), np.array(theme.background), background
    )
    if isinstance(rule, History | Super):
        palette[2:7, :3] = theme.history
    elif isinstance(rule, TableRule):
        palette[2:states, :3] = contrast.well_separated(states - 2, background, palette[1, :3])
    else:
        palette[2:states, :3] = _gradient(theme.dying, np.linspace(0, 1, states - 2))

    if coloured := [state for state in appearance.colours if 0 < state < states]:
        own = np.array([appearance.colours[state] for state in coloured]) / 255
        palette[coloured, :3] = (
            own
            if keeps_background
            else contrast.adapted_to_background(own, rule_background, background)
        )
    return palette


def _gradient(stops: tuple[Colour, ...], positions: NDArray[np.floating]) -> NDArray[np.floating]:
    at = np.linspace(0, 1, len(stops))
    return np.column_stack(
        [np.interp(positions, at, channel) for channel in zip(*stops, strict=True)]
    )
