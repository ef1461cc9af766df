"""Reads the @COLORS and @NAMES of a rule's file. A line that makes no sense is passed over."""

import re
from collections.abc import Iterable

import numpy as np

from lifescope.engine.system.errors import printable
from lifescope.viewer.view.appearance.looks import Rgb

_NUMBERS = re.compile(r"(?:(?:color|gradient) *=)?((?:[\s,]*\d{1,9}(?!\d)){4,6})", re.ASCII)
_NAMED = re.compile(r"(\d{1,3})\s+(\S.*)", re.ASCII)
_LONGEST_LINE = 200
_LONGEST_NAME = 60


def read_colours(lines: Iterable[str], states: int) -> dict[int, Rgb]:
    """Each line is `state r g b`, or two colours for a gradient from state 1 to the last."""
    colours: dict[int, Rgb] = {}
    gradient = None
    for line in lines:
        match = _NUMBERS.match(line[:_LONGEST_LINE])
        numbers = [int(digits) for digits in re.findall(r"\d+", match[1])] if match else []
        if len(numbers) == 6:
            if max(numbers) < 256:
                gradient = numbers
                colours = {0: colours[0]} if 0 in colours else {}
        elif numbers and numbers[0] < states and max(numbers[1:4]) < 256:
            colours[numbers[0]] = numbers[1], numbers[2], numbers[3]
    if gradient is None:
        return colours
    steps = np.floor(np.linspace(gradient[:3], gradient[3:], states - 1) + 0.5).astype(int)
    return {state: tuple(step) for state, step in enumerate(steps.tolist(), 1)} | colours


def read_names(lines: Iterable[str], states: int) -> dict[int, str]:
    """Each line is `state text`."""
    names = {}
    for line in lines:
        match = _NAMED.match(line[:_LONGEST_LINE])
        if match and int(match[1]) < states:
            name = printable(match[2])
            is_long = len(name) > _LONGEST_NAME
            names[int(match[1])] = name[: _LONGEST_NAME - 1] + "…" if is_long else name
    return names
