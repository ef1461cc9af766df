"""Reads the @ICONS of a rule's file: one word for a shape of ours, or blocks of pictures.

    XPM
    "7 14 2 1"       width, height, colours, and characters to a pixel
    ". c #000000"    a line for each colour
    "A c #FFFFFF"
    "...A..."        and one for each row: the icon of state 1, then of state 2, and so on

A block that makes no sense is passed over, and one that is cut short keeps its whole icons.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from lifescope.viewer.view.appearance import shapes
from lifescope.viewer.view.appearance.looks import Icons, Stack

_SIDES = 7, 15, 31
_LONGEST_LINE = 200
_HEADER = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})\s+([12])\b", re.ASCII)
_COLOUR = re.compile(r"\sc\s+#([0-9a-f]{12}|[0-9a-f]{6})\b", re.ASCII | re.IGNORECASE)
_BLACK = bytes(3)


def read_icons(lines: Iterable[str], states: int, is_hexagonal: bool) -> Icons | None:
    blocks: list[list[str]] = []
    for line in lines:
        if line in shapes.WORDS:
            # Those words make up for square cells, and hexagons are drawn as such.
            return None if is_hexagonal else shapes.for_word(line, states)
        if line == "XPM":
            blocks.append([])
        elif blocks and line.startswith('"'):
            blocks[-1].append(line[1:_LONGEST_LINE].partition('"')[0])

    by_side: dict[int, Stack] = {}
    for block in blocks:
        header = _HEADER.match(block[0]) if block else None
        if header and (side := int(header[1])) in _SIDES and side not in by_side:
            height, colours, letters = map(int, header.groups()[1:])
            rows = block[1 + colours :][: min(height, side * (states - 1))]
            if len(rows) >= side:
                by_side[side] = _stack(rows, side, letters, _key(block[1 : 1 + colours], letters))
    stacks = tuple(by_side[side] for side in sorted(by_side))
    if not any(stack.any() for stack in stacks):
        return None
    return Icons(stacks, is_grey=all((stack == stack[..., :1]).all() for stack in stacks))


def _key(lines: Sequence[str], letters: int) -> dict[str, bytes]:
    """The colour that each pixel's letters stand for."""
    key = {}
    for line in lines:
        if match := _COLOUR.search(line, letters):
            channels = bytes.fromhex(match[1])
            # With two bytes to a channel, the first is enough.
            key[line[:letters]] = channels[:: len(channels) // 3]
    return key


def _stack(rows: Sequence[str], side: int, letters: int, key: dict[str, bytes]) -> Stack:
    pixels = b"".join(
        key.get(row[at : at + letters], _BLACK)
        for row in rows[: len(rows) - len(rows) % side]
        for at in range(0, side * letters, letters)
    )
    return np.frombuffer(pixels, np.uint8).reshape(-1, side, side, 3)
