"""Steps a finite grid with numpy, in bands of rows small enough to stay in the processor's cache.

Each bit plane (one bit of every cell's state) is treated as one long run of words, in which a
word's neighbours lie 1 and `stride` words away.
"""

import numpy as np

from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.codegen.arrays import step_words
from lifescope.engine.grid.bits import Integers, Words, population
from lifescope.engine.rules.circuit import Circuit

_BAND_WORDS = 12_000


class NumpyBoardStepper:
    """Steps a finite grid's array of cells with numpy, by one generation in each call."""

    def __init__(self, circuit: Circuit, edges: Edges, unmasked: Words | None) -> None:
        self._unmasked = None if unmasked is None else unmasked.reshape(-1)
        self._circuit = circuit
        self._edges = edges
        self._band = max(_BAND_WORDS, 8 * edges.stride)
        # A hexagonal grid with offset rows needs a mask of all ones in each odd row. The board's
        # array starts with row -1.
        pair = np.repeat(
            np.array([2**64 - 1, 0], np.uint64), edges.stride * circuit.has_offset_rows
        )
        self._odd_rows = np.tile(pair, self._band // (2 * edges.stride) + 3)

    def step(
        self,
        cells: Words,
        spare: Words,
        generation: int,
        wanted: int,
        stop: Stop,
        counts: Integers | None = None,
    ) -> int:
        edges = self._edges
        stride = self._edges.stride
        source = cells.reshape(len(cells), -1)
        target = spare.reshape(len(spare), -1)
        band = self._band
        last = source.shape[1] - stride - 1
        edges.fill(cells)
        try:
            # The ghost words are stepped like any others, and cleared afterwards.
            for start in range(stride + 1, last, band):
                if stop():
                    return 0
                end = min(start + band, last)
                rows = (source[:, start - stride + dx : end + stride + dx] for dx in (-1, 0, 1))
                west, centre, east = rows
                odd_row = self._odd_rows[(start - stride) % (2 * stride) :][: centre.shape[1]]
                planes = step_words(self._circuit, west, centre, east, stride, generation, odd_row)
                for plane, words in enumerate(planes):
                    if self._unmasked is None:
                        target[plane, start:end] = words
                    else:
                        np.bitwise_and(words, self._unmasked[start:end], target[plane, start:end])
        finally:
            edges.clear(cells)
        edges.clear(spare)
        if counts is not None:
            counts[0] = population(spare[:, 1:-1, 1 : 1 + edges.words])
        return 1
