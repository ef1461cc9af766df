"""Runs a rule's logic circuit with numpy, an array operation for each gate, without compiling."""

import numpy as np

from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.rules.lookup import Lookup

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
    """Return the next generation of the cells `centre`, as a list of bit planes.

    Bit plane p holds bit p of each cell's state, packed 64 cells to a word. `centre` is indexed
    `[bit plane, word]`, with rows `stride` words apart. `west[p, i]` and `east[p, i]` are the words
    on each side of `centre[p, i]`. The first and last `stride` words serve only as neighbours, and
    are left out of the result. `odd_row` is all ones in the words of odd rows; only hexagonal grids
    with offset rows need it.
    """

    def cells(plane: int, dx: int) -> Words:
        """Return words of 64 cells in which each cell is replaced by the one `dx` to its east.

        `plane` says which bit of the states to return. A word's bit 0 is its westernmost cell.
        """
        if dx == 0:
            return centre[plane]  # type: ignore[no-any-return]
        shifted: Words = centre[plane] << _ONE if dx < 0 else centre[plane] >> _ONE
        shifted |= west[plane] >> _LAST if dx < 0 else east[plane] << _LAST
        return shifted

    odd = _PARITY[generation & 1]
    shared = circuit.along_row(cells, odd, odd_row)
    count = centre.shape[1] - 2 * stride
    outputs = circuit.across_rows(
        lambda index, dy: shared[index][(dy + 1) * stride : (dy + 1) * stride + count], odd
    )
    return _look_up(circuit.lookup, outputs) if circuit.lookup else outputs


def _look_up(lookup: Lookup, outputs: list[Words]) -> list[Words]:
    """Return the next generation's bit planes, by looking cells up in the rule's tables.

    Cells are packed 64 to a word, and words in which no cell may change are skipped.
    """
    may_change, own, keys = lookup.split_inputs(outputs)
    chosen = np.flatnonzero(may_change)
    answers = lookup.answers([bits.unpack(np.stack([bit[chosen] for bit in key])) for key in keys])
    planes = np.stack(own)
    planes[:, chosen] = bits.pack(answers, lookup.planes)
    return list(planes)
