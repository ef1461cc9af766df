"""Adapts a rule's own colours, which were chosen for one background, to a theme's background.

Most rules' colours were chosen for dark grey. If a colour meant for a dark background would almost
vanish on a light theme, or the reverse, all the rule's colours swap light for dark and keep their
hue. What stood out still does, and different colours stay different:

    on dark     white   pale blue   yellow   dark red
    on light    black   navy        yellow   pink

Any colour that is then too near the background, as that yellow is, is moved away from it.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from lifescope.viewer.view.appearance import Appearance

Srgb = NDArray[np.floating]
"""Colours in sRGB from 0 to 1, indexed `[..., (red, green, blue)]`."""

_USUAL_BACKGROUND = 48, 48, 48
# Contrasts are ratios of luminance, as in WCAG. Those from 1 to the ample contrast are raised into
# the range from the least to the ample, so that they keep their order.
_LEAST_CONTRAST, _AMPLE_CONTRAST = 1.55, 2.5
# Okabe and Ito's colours, which colour-blind people can tell apart.
_FIRST_COLOURS = 0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7
_SENSITIVITY = 3, 4, 2  # The eye's rough sensitivity to differences of red, green and blue.


def background_of(appearance: Appearance) -> Srgb:
    """Return the background colour against which a rule's colours were meant to be seen."""
    return np.divide(appearance.colours.get(0, _USUAL_BACKGROUND), 255)


def keeps_background(appearance: Appearance) -> bool:
    """Return whether a rule's own background colour must be used in place of the theme's.

    A grey background can be replaced. One that has a hue, or lies under full-colour icons, is kept.
    """
    is_painted = appearance.icons is not None and not appearance.icons.is_grey
    return is_painted or bool(np.ptp(background_of(appearance)) > 0.04)


def adapted_to_background(colours: Srgb, rule_background: Srgb, background: Srgb) -> Srgb:
    """Return `colours`, adjusted so that they are easy to see against `background`.

    `rule_background` is the background colour that they were designed to be seen against, such as
    the one in a rule's file.
    """
    would_vanish = _contrast(colours, background).min() < _LEAST_CONTRAST
    if would_vanish and _is_light(rule_background) != _is_light(background):
        colours = colours + 1 - colours.max(1, keepdims=True) - colours.min(1, keepdims=True)
    return apart_from(colours.clip(0, 1), background)


def apart_from(colours: Srgb, background: Srgb) -> Srgb:
    """Move each colour towards black or white until it contrasts enough with the background."""
    contrasts = [1, _AMPLE_CONTRAST], [_LEAST_CONTRAST, _AMPLE_CONTRAST]
    wanted = np.interp(_contrast(colours, background), *contrasts)
    far_end = 0 if _is_light(background) else 1
    paths = colours + np.linspace(0, 1, 101)[:, None, None] * (far_end - colours)
    first_far_enough = (_contrast(paths, background) >= wanted).argmax(axis=0)
    return np.asarray(paths[first_far_enough, np.arange(len(colours))])


def well_separated(count: int, background: Srgb, foreground: Srgb) -> Srgb:
    """Return `count` colours that are easy to tell apart, for states that have no order.

    After the first few, each is the candidate that lies furthest from all those before it.
    """
    first = np.array([list(code.to_bytes(3)) for code in _FIRST_COLOURS]) / 255
    taken = [background, foreground, *apart_from(first, background)]
    candidates = np.array(list(product(np.linspace(0.1, 0.95, 11), repeat=3)))
    candidates = candidates[_contrast(candidates, background) >= _AMPLE_CONTRAST]
    distances = np.full(len(candidates), np.inf)
    for number in range(count + 2):
        if number == len(taken):
            taken.append(candidates[distances.argmax()])
        distances = np.minimum(distances, np.square(candidates - taken[number]) @ _SENSITIVITY)
    return np.array(taken)[2 : count + 2]


def _luminance(colours: Srgb) -> Srgb:
    linear = np.where(colours <= 0.04045, colours / 12.92, ((colours + 0.055) / 1.055) ** 2.4)
    return np.asarray(linear @ (0.2126, 0.7152, 0.0722))


def _is_light(colour: Srgb) -> bool:
    return bool(_luminance(colour) > 0.18)


def _contrast(colours: Srgb, background: Srgb) -> Srgb:
    """Return each colour's contrast with the background.

    It is below 1 for a colour that is lighter than a light background, or darker than a dark one.
    """
    ratio = (_luminance(colours) + 0.05) / (_luminance(background) + 0.05)
    return 1 / ratio if _is_light(background) else ratio
