"""Any two-state 3×3 rule is a table of 512 entries, one for each neighbourhood.

Hensel's letters, which name the arrangements of a number of neighbours up to symmetry.
"""

from enum import Enum
from functools import cache

import numpy as np
from numpy.typing import NDArray

TruthTable = NDArray[np.bool_]

# A neighbourhood's number is the sum of its live cells:
#   NW N      NE     256 128 64
#   W  CENTRE E       32  16  8
#   SW S      SE       4   2  1
NW, N, NE, W, CENTRE, E, SW, S, SE = (1 << bit for bit in reversed(range(9)))
ALL = np.arange(512)
ALIVE: TruthTable = (ALL & CENTRE) != 0


def bit_at(dx: int, dy: int) -> int:
    return NW >> (3 * (dy + 1) + dx + 1)


SQUARES = np.array([[(ALL & bit_at(dx, dy)) != 0 for dx in (-1, 0, 1)] for dy in (-1, 0, 1)])
"""Every neighbourhood, as `[row, column, number]`."""


class Neighbourhood(Enum):
    MOORE = ("", NW | N | NE | W | E | SW | S | SE)
    HEXAGONAL = ("H", NW | N | W | E | S | SE)
    VON_NEUMANN = ("V", N | W | E | S)

    def __init__(self, suffix: str, mask: int) -> None:
        self.suffix = suffix
        self.mask = mask
        self.size = mask.bit_count()
        self.counts = np.bitwise_count(ALL & mask)


_CLOCKWISE = (N, NE, E, SE, S, SW, W, NW)

# One arrangement of each kind. Five to seven neighbours are the complements of three to one.
_HENSEL_EXAMPLES = {
    1: {"c": NW, "e": N},
    2: {"a": NW | N, "c": NW | NE, "e": N | W, "i": W | E, "k": NE | W, "n": NE | SW},
    3: {
        "a": NW | N | W,
        "c": NW | NE | SW,
        "e": N | W | E,
        "i": NW | N | NE,
        "j": N | NE | W,
        "k": N | E | SW,
        "n": NW | NE | W,
        "q": N | NE | SW,
        "r": NW | W | E,
        "y": NW | E | SW,
    },
    4: {
        "a": NW | N | NE | W,
        "c": NW | NE | SW | SE,
        "e": N | W | E | S,
        "i": NW | NE | W | E,
        "j": N | W | E | SW,
        "k": NW | N | E | SW,
        "n": NW | N | NE | SW,
        "q": N | NE | E | SW,
        "r": NW | N | W | E,
        "t": NW | W | E | SW,
        "w": N | NE | W | SW,
        "y": NW | NE | E | SW,
        "z": NE | W | E | SW,
    },
}


def hensel_letters(count: int) -> str:
    return "".join(_HENSEL_EXAMPLES.get(min(count, 8 - count), ()))


@cache
def hensel_arrangements(count: int, letter: str) -> frozenset[int]:
    """Every rotation and reflection, as neighbourhood numbers with a dead centre."""
    example = _HENSEL_EXAMPLES[min(count, 8 - count)][letter]
    if count > 4:
        example ^= Neighbourhood.MOORE.mask
    places = [place for place, bit in enumerate(_CLOCKWISE) if example & bit]
    return frozenset(
        sum(_CLOCKWISE[(turn + mirror * place) % 8] for place in places)
        for turn in (0, 2, 4, 6)
        for mirror in (1, -1)
    )
