"""A pattern's thumbnail, as text that can be cached and then drawn in any theme without its rule.

It is the rectangles, four bytes each, and then for each theme the colours that they use.
"""

import base64
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifescope.engine.pattern_data import PatternData
from lifescope.viewer.view.colours import Colours
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.thumbnail import sketch_states

_SIDE = 40


class Miniature(NamedTuple):
    width: int
    height: int
    runs: list[list[int]]
    """Each is one square high: its x, y and length, and its place among the colours."""
    colours: dict[str, list[int]]
    """By the theme's name, with red in the lowest byte. The background is the first."""


def encode(pattern: PatternData) -> str:
    rule = pattern.rule
    palettes = [Colours().of_states(theme, rule) for theme in THEMES]
    parts = sketch_states(pattern.cells, _SIDE, palettes[0][: rule.states])
    if not parts:
        return ""
    left, top = min(rect.x for rect, _ in parts), min(rect.y for rect, _ in parts)
    square = parts[0][0].height
    states = sorted({0, *(state for _, state in parts)})
    runs = bytearray()
    for rect, state in parts:
        runs.extend(cells // square for cells in (rect.x - left, rect.y - top, rect.width))
        runs.append(states.index(state))
    colours = np.array([palette[states] for palette in palettes], np.uint8).tobytes()
    return " ".join(base64.b64encode(data).decode() for data in (runs, colours))


@lru_cache(maxsize=64)
def decode(text: str) -> Miniature:
    first, second = (np.frombuffer(base64.b64decode(part), np.uint8) for part in text.split())
    runs = first.reshape(-1, 4).tolist()
    packed = second.reshape(len(THEMES), -1, 3) @ (1, 1 << 8, 1 << 16) + (255 << 24)
    return Miniature(
        max(x + length for x, _, length, _ in runs),
        max(y + 1 for _, y, _, _ in runs),
        runs,
        {theme.name: colours for theme, colours in zip(THEMES, packed.tolist(), strict=True)},
    )
