"""Suits a rule's own colours, which were chosen for one background, to a theme's paper.

Most were chosen for dark grey. If one would all but vanish on paper of the other kind, they all
swap light for dark and keep their hue, so what stood out still does, and no two become one:

    on dark     white   pale blue   yellow   dark red
    on light    black   navy        yellow   pink

Whatever is then too near the paper, as that yellow is, moves away from it.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from lifescope.viewer.view.appearance import Appearance

Srgb = NDArray[np.floating]
"""`[..., (red, green, blue)]`, from 0 to 1."""

_USUAL_BACKGROUND = 48, 48, 48
# Ratios of luminance, as in WCAG. Those from 1 up to the second are squeezed in above the first.
_LEAST_CONTRAST, _AMPLE_CONTRAST = 1.55, 2.5
# Okabe and Ito's, which the colour-blind can tell apart.
_FIRST_COLOURS = 0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7
_SENSITIVITY = 3, 4, 2  # Of the eye, roughly, to differences of red, green and blue.


def background_of(appearance: Appearance) -> Srgb:
    return np.divide(appearance.colours.get(0, _USUAL_BACKGROUND), 255)


def keeps_background(appearance: Appearance) -> bool:
    """A grey one is only paper. One with a hue, or under painted icons, is part of a picture."""
    is_painted = appearance.icons is not None and not appearance.icons.is_grey
    return is_painted or bool(np.ptp(background_of(appearance)) > 0.04)


def adapted_to_background(colours: Srgb, rule_background: Srgb, background: Srgb) -> Srgb:
    """`[state, channel]`, which were chosen for `rule_background`."""
    would_vanish = _contrast(colours, background).min() < _LEAST_CONTRAST
    if would_vanish and _is_light(rule_background) != _is_light(background):
        colours = colours + 1 - colours.max(1, keepdims=True) - colours.min(1, keepdims=True)
    return apart_from(colours.clip(0, 1), background)


def apart_from(colours: Srgb, background: Srgb) -> Srgb:
    """Each goes towards black or white for as far as it must, keeping their order."""
    contrasts = [1, _AMPLE_CONTRAST], [_LEAST_CONTRAST, _AMPLE_CONTRAST]
    wanted = np.interp(_contrast(colours, background), *contrasts)
    far_end = 0 if _is_light(background) else 1
    ways = colours + np.linspace(0, 1, 101)[:, None, None] * (far_end - colours)
    first_far_enough = (_contrast(ways, background) >= wanted).argmax(axis=0)
    return np.asarray(ways[first_far_enough, np.arange(len(colours))])


def well_separated(count: int, background: Srgb, foreground: Srgb) -> Srgb:
    """For states that have no order. After the first few, each is the furthest from the rest."""
    first = np.array([list(code.to_bytes(3)) for code in _FIRST_COLOURS]) / 255
    taken = [background, foreground, *apart_from(first, background)]
    free = np.array(list(product(np.linspace(0.1, 0.95, 11), repeat=3)))
    free = free[_contrast(free, background) >= _AMPLE_CONTRAST]
    room = np.full(len(free), np.inf)
    for number in range(count + 2):
        if number == len(taken):
            taken.append(free[room.argmax()])
        room = np.minimum(room, np.square(free - taken[number]) @ _SENSITIVITY)
    return np.array(taken)[2 : count + 2]


def _luminance(colours: Srgb) -> Srgb:
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    return np.asarray(linear @ (0.2126, 0.7152, 0.0722))


def _is_light(colour: Srgb) -> bool:
    return bool(_luminance(colour) > 0.18)


def _contrast(colours: Srgb, background: Srgb) -> Srgb:
    """Below 1 for what is even lighter than light paper, or darker than dark."""
    ratio = (_luminance(colours) + 0.05) / (_luminance(background) + 0.05)
    return 1 / ratio if _is_light(background) else ratio
