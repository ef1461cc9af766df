"""Runs a circuit with numpy, a whole array per gate. There is nothing to compile."""

import numpy as np

from lifescope.engine.cells.bits import Words
from lifescope.engine.rules.circuit import Circuit

_ONE = np.uint64(1)
_LAST = np.uint64(63)
_PARITY = np.array([[0], [2**64 - 1]], np.uint64)


def step_words(
    circuit: Circuit,
    west: Words,
    centre: Words,
    east: Words,
    stride: int,
    generation: int,
    odd_row: Words | None = None,
) -> list[Words]:
    """The next planes of `centre`, less `stride` words at each end.

    All three are `[plane, word]`, with rows `stride` words apart; `west` and `east` hold the word
    to that side of each word of `centre`.
    """

    def cells(plane: int, dx: int) -> Words:
        if dx == 0:
            return centre[plane]  # type: ignore[no-any-return]
        shifted: Words = centre[plane] << _ONE if dx < 0 else centre[plane] >> _ONE
        shifted |= west[plane] >> _LAST if dx < 0 else east[plane] << _LAST
        return shifted

    odd = _PARITY[generation & 1]
    shared = circuit.along_row(cells, odd, odd_row)
    count = centre.shape[1] - 2 * stride
    return circuit.across_rows(
        lambda index, dy: shared[index][(dy + 1) * stride : (dy + 1) * stride + count], odd
    )
