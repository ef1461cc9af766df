"""Any two-state 3×3 rule is a table of 512 entries, one for each neighbourhood."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.bool_]

# A neighbourhood's number is the sum of its live cells:
#   NW N      NE     256 128 64
#   W  CENTRE E       32  16  8
#   SW S      SE       4   2  1
NW, N, NE, W, CENTRE, E, SW, S, SE = (1 << bit for bit in reversed(range(9)))
ALL = np.arange(512)
ALIVE: Table = (ALL & CENTRE) != 0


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
