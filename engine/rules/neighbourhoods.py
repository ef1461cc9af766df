"""Numbers the 512 neighbourhoods of 3×3 two-state cells, and names them by Hensel's letters.

A neighbourhood's number is the sum of the values of its live cells:

    NW N      NE     256 128 64
    W  CENTRE E       32  16  8
    SW S      SE       4   2  1

Any two-state rule is then a truth table that is indexed by that number. Hensel's letters, as in
B2-a/S12, name the arrangements of a number of live neighbours, up to rotation and reflection.
Hexagons have three letters of their own, as in B2o/S2m34H: o, m and p (ortho, meta and para).
"""

from enum import Enum
from functools import cache

import numpy as np
from numpy.typing import NDArray

TruthTable = NDArray[np.bool_]
"""A boolean for each of the 512 two-state 3×3 neighbourhoods, usually the centre's next state."""

NW, N, NE, W, CENTRE, E, SW, S, SE = (1 << bit for bit in reversed(range(9)))
ALL = np.arange(512)
"""The 512 two-state 3×3 neighbourhoods, as the numbers 0 to 511 with a bit for each cell."""
ALIVE: TruthTable = (ALL & CENTRE) != 0
"""Whether the centre cell is alive, in each of the 512 two-state 3×3 neighbourhoods."""


def bit_at(dx: int, dy: int) -> int:
    """Return the mask for the cell at (dx, dy), in a 3×3 neighbourhood that is held as 9 bits."""
    return NW >> (3 * (dy + 1) + dx + 1)


SQUARES = np.array([[(ALL & bit_at(dx, dy)) != 0 for dx in (-1, 0, 1)] for dy in (-1, 0, 1)])
"""The cells of all 512 two-state 3×3 neighbourhoods, as `[row, column, neighbourhood]`."""


class Neighbourhood(Enum):
    """The choice of which of the eight surrounding cells a rule counts as neighbours.

    `suffix` is its letter in a rule's text. `mask` has a bit for each counted cell, and `size` is
    the number of them. `counts` is the number that are alive in each of the 512 3×3 neighbourhoods.
    """

    MOORE = ("", NW | N | NE | W | E | SW | S | SE)
    HEXAGONAL = ("H", NW | N | W | E | S | SE)
    VON_NEUMANN = ("V", N | W | E | S)

    def __init__(self, suffix: str, mask: int) -> None:
        self.suffix = suffix
        self.mask = mask
        self.size = mask.bit_count()
        self.counts = np.bitwise_count(ALL & mask)


# These tables give one arrangement of live neighbours for each count and letter. An arrangement of
# more than half the neighbours is the complement of the one with the same letter in the table.
_HEXAGONAL_EXAMPLES = {
    2: {"o": N | E, "m": N | SE, "p": N | S},
    3: {"o": N | E | SE, "m": N | E | S, "p": N | SE | W},
}
_MOORE_EXAMPLES = {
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

_EXAMPLES = {Neighbourhood.MOORE: _MOORE_EXAMPLES, Neighbourhood.HEXAGONAL: _HEXAGONAL_EXAMPLES}
_CLOCKWISE = (N, NE, E, SE, S, SW, W, NW)


def hensel_letters(count: int, kind: Neighbourhood = Neighbourhood.MOORE) -> str:
    """Return the letters that may follow a neighbour count in a rule like B2a/S12, in order."""
    return "".join(_EXAMPLES.get(kind, {}).get(min(count, kind.size - count), ()))


@cache
def hensel_arrangements(
    count: int, letter: str, kind: Neighbourhood = Neighbourhood.MOORE
) -> frozenset[int]:
    """Return the 3×3 neighbourhoods that a term in Hensel's notation, such as `2a`, names.

    Each is a 9-bit number with a bit for each cell. Cells that are not neighbours in `kind`, such
    as the centre, are dead.
    """
    example = _EXAMPLES[kind][min(count, kind.size - count)][letter]
    if 2 * count > kind.size:
        example ^= kind.mask
    ring = [bit for bit in _CLOCKWISE if bit & kind.mask]
    places = [place for place, bit in enumerate(ring) if example & bit]
    # The smallest turn of a square moves each neighbour by two places, and of a hexagon by one.
    turns = range(0, kind.size, 2 if kind is Neighbourhood.MOORE else 1)
    return frozenset(
        sum(ring[(turn + mirror * place) % kind.size] for place in places)
        for turn in turns
        for mirror in (1, -1)
    )
