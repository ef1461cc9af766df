"""Random cells. A seed gives the same ones on every machine and numpy version.

The symmetries of a soup, under apgsearch's names.

Random cells fill a *wedge*, which has just one of every set of cells that must be alike. Turned and
mirrored copies of it then fill the rest. No cell gets two chances of life, so the density stays.

    C2       C4       D2_+     D2_x     D4_+     D4_x     D8
    OOOOO    OOO..    OOOOO    OOOOO    OOO..    OOOOO    OOO..
    OOOOO    OOO..    OOOOO    .OOOO    OOO..    .OOO.    .OO..
    OOO..    ..O..    OOOOO    ..OOO    OOO..    ..O..    ..O..
    .....    .....    .....    ...OO    .....    .....    .....
    .....    .....    .....    ....O    .....    .....    .....

A full name ends in the number of cells that touch the centre, which the sides' parities decide.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lifescope.engine.grid import algebra, bits
from lifescope.engine.grid.bits import Integers, Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.cells import cells_from_bands
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.orientations import (
    FLIP_X,
    FLIP_Y,
    HALF_TURN,
    OF_HEXAGONS,
    QUARTER_LEFT,
    TRANSPOSE,
    Symmetry,
)
from lifescope.engine.grid.ribbon import Ribbon
from lifescope.engine.system.errors import OptionError, quoted

Wedge = Callable[[Integers, int, int], tuple[Integers | int, Integers | int]]
"""From rows, the width and the height, to each row's first column and the one after its last."""

_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


@dataclass(frozen=True)
class SoupFamily:
    """The soups that are unchanged by a group of symmetries."""

    family: str
    endings: tuple[str, ...]
    """Of its full names, by the number of even sides. With a single mirror only rows count."""
    wedge: Wedge
    turns: tuple[Symmetry, ...]
    """Each doubles what has been filled so far."""

    @property
    def needs_square(self) -> bool:
        return any(turn.east[1] for turn in self.turns)

    @property
    def suits_hexagons(self) -> bool:
        return all(turn in OF_HEXAGONS for turn in self.turns)

    def name_for(self, width: int, height: int) -> str:
        sides = (height,) if len(self.endings) == 2 else (width, height)
        return self.family + self.endings[sum(side % 2 == 0 for side in sides)]

    def wedge_words(self, rows: slice, width: int, height: int) -> Words:
        """`[row, word]`"""
        y = np.arange(rows.start, rows.stop)[:, None]
        first, stop = self.wedge(y, width, height)
        left = 64 * np.arange(bits.words_for(width))
        return bits.low_bits((stop - left).clip(0)) & ~bits.low_bits((first - left).clip(0))

    def completed(self, wedge: Blocks, frame: Rect) -> Blocks:
        cells = wedge
        for turn in self.turns:
            if isinstance(cells, Ribbon):
                cells = Ribbon(frame, cells.lines | _turned_lines(cells, turn))
            else:
                whole = algebra.overlaid(cells, algebra.turned(cells, frame, turn)[0])
                assert isinstance(whole, Blocks)
                cells = whole
        return cells


def _turned_lines(ribbon: Ribbon, turn: Symmetry) -> Words:
    """A ribbon is never square, so the turn only reverses its rows, its columns or both."""
    flips_x, flips_y = (step < 0 for step in turn.map(1, 1))
    along, across = (flips_y, flips_x) if ribbon.is_tall else (flips_x, flips_y)
    lines = ribbon.lines[:, ::-1] if across else ribbon.lines
    if not along:
        return lines
    length = max(ribbon.rect.width, ribbon.rect.height)
    backwards = _REVERSED_BYTES[np.ascontiguousarray(lines).view(np.uint8)[..., ::-1]]
    return bits.crop(np.ascontiguousarray(backwards).view(np.uint64), -length % 64, length)


def _half(side: int) -> int:
    """With any middle line."""
    return (side + 1) // 2


def _upper_half(y: Integers, width: int, height: int) -> tuple[int, Integers]:
    is_middle = 2 * y + 1 == height
    return 0, np.where(is_middle, _half(width), width * (y < height // 2))


def _rotated_quarter(y: Integers, side: int, _: int) -> tuple[Integers, Integers]:
    is_middle = 2 * y + 1 == side
    return y * is_middle, _half(side) * (y < _half(side))


_NO_ENDING, _BY_CENTRE = ("", "", ""), ("_1", "_2", "_4")
_SOUP_FAMILIES = (
    SoupFamily("C1", _NO_ENDING, lambda y, width, height: (0, width), ()),
    SoupFamily("C2", _BY_CENTRE, _upper_half, (HALF_TURN,)),
    SoupFamily("C4", _BY_CENTRE, _rotated_quarter, (QUARTER_LEFT, HALF_TURN)),
    SoupFamily(
        "D2_+", ("1", "2"), lambda y, width, height: (0, width * (y < _half(height))), (FLIP_Y,)
    ),
    SoupFamily("D2_x", _NO_ENDING, lambda y, side, _: (y, side), (TRANSPOSE,)),
    SoupFamily(
        "D4_+",
        ("1", "2", "4"),
        lambda y, width, height: (0, _half(width) * (y < _half(height))),
        (FLIP_X, FLIP_Y),
    ),
    SoupFamily("D4_x", ("1", "2", "4"), lambda y, side, _: (y, side - y), (TRANSPOSE, HALF_TURN)),
    SoupFamily("D8", _BY_CENTRE, lambda y, side, _: (y, _half(side)), (TRANSPOSE, FLIP_X, FLIP_Y)),
)
SOUP_FAMILY_NAMES = tuple(symmetry.family for symmetry in _SOUP_FAMILIES)


def soup_family(name: object) -> SoupFamily:
    """By a family's name or a full one, in either case."""
    for symmetry in _SOUP_FAMILIES:
        sizes = [(1, 1), (2, 2)] + [(1, 2)] * (not symmetry.needs_square)
        names = symmetry.family, *(symmetry.name_for(*size) for size in sizes)
        if isinstance(name, str) and name.lower() in map(str.lower, names):
            return symmetry
    raise OptionError(
        f"there is no symmetry {quoted(name)}; use {', '.join(SOUP_FAMILY_NAMES)}, "
        "or a full name like D8_1"
    )


def nearest_symmetric_size(name: str, width: int, height: int) -> tuple[int, int]:
    """The largest within this one that can have the symmetry. A side of 1 may have to grow."""
    symmetry = soup_family(name)
    if symmetry.needs_square:
        width = height = min(width, height)
    narrower, lower = width - 1 or 2, height - 1 or 2
    sizes = [(width, height), (width, lower), (narrower, height), (narrower, lower)]
    return next(
        size
        for size in (sizes[::3] if symmetry.needs_square else sizes)
        if name.lower() in (symmetry.family.lower(), symmetry.name_for(*size).lower())
    )


_SIGNIFICANT_BITS = 14
_MAX_DIGITS = 64


@dataclass(frozen=True)
class Soup:
    width: int
    height: int
    density: float
    seed: int
    symmetry: str = "C1"
    """Its full name. A pickle that has none gets this."""

    def cells(self) -> Blocks:
        """Reads the density's binary digits from the last: ORing in a random word takes a
        probability p to (1 + p) / 2, and ANDing to p / 2."""
        places = min(_SIGNIFICANT_BITS - math.frexp(self.density)[1], _MAX_DIGITS)
        numerator = round(self.density * 2**places)
        digits = f"{numerator:0{places}b}".rstrip("0")[::-1]
        full = numerator >> places
        # A stream for each digit makes the cells independent of how the rows are banded.
        streams = [np.random.PCG64([self.seed, place]) for place in range(len(digits))]
        columns = bits.words_for(self.width)
        shape, frame = soup_family(self.symmetry), Rect.centred(self.width, self.height)

        def band(rows: slice) -> Words:
            words = np.zeros((1, rows.stop - rows.start, columns), np.uint64)
            if full:
                words = ~words
            else:
                for digit, stream in zip(digits, streams, strict=True):
                    combine = np.bitwise_or if digit == "1" else np.bitwise_and
                    combine(words, stream.random_raw(words.shape), out=words)
            words &= shape.wedge_words(rows, self.width, self.height)
            return words

        return shape.completed(cells_from_bands(frame, 1, band), frame)
