"""Soups: random cells from a seed, with any of apgsearch's symmetries.

A seed gives the same cells on every machine and with every version of numpy.

For a symmetric soup, random cells fill a *wedge*, which has just one of every set of cells that
must be alike. Rotated and mirrored copies of it then fill the rest. No cell gets two chances of
life, so the density is unchanged. These are the wedges:

    C2       C4       D2_+     D2_x     D4_+     D4_x     D8
    OOOOO    OOO..    OOOOO    OOOOO    OOO..    OOOOO    OOO..
    OOOOO    OOO..    OOOOO    .OOOO    OOO..    .OOO.    .OO..
    OOO..    ..O..    OOOOO    ..OOO    OOO..    ..O..    ..O..
    .....    .....    .....    ...OO    .....    .....    .....
    .....    .....    .....    ....O    .....    .....    .....

Those are the names of *families*. A *full name*, such as D8_1, adds the number of cells that touch
the centre, which depends on whether the sides are odd or even.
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
"""A function that says which part of a symmetric soup is random, the rest being copies.

It takes row numbers and the soup's width and height. It returns that part's first column in each
row, and the column after its last.
"""

_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


@dataclass(frozen=True)
class SoupFamily:
    """One of apgsearch's soup symmetries, such as C2 or D8, and how to make a soup that has it."""

    family: str
    endings: tuple[str, ...]
    """The suffixes of a soup symmetry's name, such as the "_1" of D8_1.

    The soup's size picks the suffix: the index is the number of even values in (width, height). A
    symmetry that only mirrors top and bottom has two suffixes, and the height alone picks one.
    """
    wedge: Wedge
    turns: tuple[Symmetry, ...]
    """The rotations and reflections that copy a symmetric soup's random part to the rest.

    Each one doubles the filled area.
    """

    @property
    def needs_square(self) -> bool:
        """Whether a soup with this symmetry must be square, as the symmetry swaps x and y."""
        return any(turn.east[1] for turn in self.turns)

    @property
    def suits_hexagons(self) -> bool:
        """Whether a soup on a hexagonal grid can have this symmetry too."""
        return all(turn in OF_HEXAGONS for turn in self.turns)

    def name_for(self, width: int, height: int) -> str:
        """Return this soup symmetry's full name, such as D8_1, for a soup of the given size."""
        sides = (height,) if len(self.endings) == 2 else (width, height)
        return self.family + self.endings[sum(side % 2 == 0 for side in sides)]

    def wedge_words(self, rows: slice, width: int, height: int) -> Words:
        """Return a bit mask, `[row, word]`, of the random part of a symmetric soup.

        The mask covers only the rows `rows`. The rest of the soup is copied from the random part.
        """
        y = np.arange(rows.start, rows.stop)[:, None]
        first, stop = self.wedge(y, width, height)
        left = 64 * np.arange(bits.words_for(width))
        return bits.low_bits((stop - left).clip(0)) & ~bits.low_bits((first - left).clip(0))

    def completed(self, wedge: Blocks, frame: Rect) -> Blocks:
        """Return the symmetric soup that fills the rectangle `frame`, given its random part."""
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
    """Return the bit-packed cells of a long, thin pattern, flipped in x, y or both by `turn`."""
    flips_x, flips_y = (step < 0 for step in turn.map(1, 1))
    along, across = (flips_y, flips_x) if ribbon.is_tall else (flips_x, flips_y)
    lines = ribbon.lines[:, ::-1] if across else ribbon.lines
    if not along:
        return lines
    length = max(ribbon.rect.width, ribbon.rect.height)
    backwards = _REVERSED_BYTES[np.ascontiguousarray(lines).view(np.uint8)[..., ::-1]]
    return bits.crop(np.ascontiguousarray(backwards).view(np.uint64), -length % 64, length)


def _half(side: int) -> int:
    """Return half of a width or height, rounded up so as to include any middle cell."""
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
    """Return the soup symmetry with a name such as "D8" or "d8_1", or raise `OptionError`."""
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
    """Return the largest soup size, up to the given one, that can have a symmetry such as D8_1.

    As an exception, a width or height of 1 grows to 2 if the symmetry needs an even one.
    """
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
    """The recipe for a soup, from which the same cells can be made again."""

    width: int
    height: int
    density: float
    seed: int
    symmetry: str = "C1"
    """The soup's symmetry, as apgsearch names it, such as "D8_1".

    Old pickles lack this field, and get the default.
    """

    def cells(self) -> Blocks:
        """Make the soup's cells, centred on the origin.

        A random word has a density of 1/2. Any other density is built from its binary digits, last
        first. ORing in a random word takes a density p to (1 + p) / 2, and ANDing one in takes it
        to p / 2.
        """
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
