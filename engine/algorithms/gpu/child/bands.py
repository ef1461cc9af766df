"""A grid's cells on the GPU, cut into bands of rows that each fit in one storage binding.

A band has two buffers. The front one holds the current generation, and stepping writes the back
one. Each is laid out as `[row, bit plane, word]` in 32-bit words; a bit plane holds one bit of each
cell's state. Any mask of cells that must stay dead follows the cells, as `[row, word]`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from lifescope.engine.algorithms.gpu.child.device import BufferRange, Gpu
from lifescope.engine.grid import bits
from lifescope.engine.grid.bits import Words
from lifescope.engine.system.errors import GpuError

# These keep every dispatch within 65,535 workgroups an axis, and every index within an i32.
_MAX_WIDTH = 1 << 24
_MAX_HEIGHT = 1 << 30
_MAX_BAND_ROWS = 1 << 17
_MAX_BAND_BYTES = 1 << 30


@dataclass(frozen=True)
class Band:
    """A horizontal band of a grid: `rows` rows from row `top`, held in two GPU buffers."""

    top: int
    rows: int
    buffers: tuple[Any, Any]


class Bands:
    """A finite grid's cells on the GPU, cut into horizontal bands of nearly equal height.

    The grid starts empty.
    """

    def __init__(
        self, gpu: Gpu, width: int, height: int, planes: int, has_mask: bool = False
    ) -> None:
        self.has_mask = has_mask
        self.gpu = gpu
        self.width = width
        self.height = height
        self.planes = planes
        self.stride = 2 * bits.words_for(width)
        """The number of 32-bit words that hold one row of the grid, at one bit a cell."""
        self.front = 0
        """Which of a grid's two sets of GPU buffers, 0 or 1, holds the current generation."""
        self._row_bytes = 4 * planes * self.stride
        self._bytes_with_mask = 4 * (planes + has_mask) * self.stride
        limits = gpu.limits["max-storage-buffer-binding-size"], gpu.limits["max-buffer-size"]
        most_rows = min(min(*limits, _MAX_BAND_BYTES) // self._bytes_with_mask, _MAX_BAND_ROWS)
        if width > _MAX_WIDTH or height > _MAX_HEIGHT or not most_rows:
            raise GpuError(f"a {width}×{height} board has too long a side for {gpu.name}")
        count = bits.divided_up(height, most_rows)
        self.all = []
        for top, bottom in pairwise(height * band // count for band in range(count + 1)):
            size = (bottom - top) * self._bytes_with_mask
            self.all.append(Band(top, bottom - top, (gpu.storage(size), gpu.storage(size))))

    @property
    def nbytes(self) -> int:
        return 2 * self.height * self._bytes_with_mask

    @property
    def neighbours(self) -> list[tuple[Band, Band]]:
        """For each `Band` of rows, the `Band` above it and the `Band` below it, as a pair.

        The first and last bands count as neighbours of each other.
        """
        ring = self.all
        return [(ring[number - 1], ring[(number + 1) % len(ring)]) for number in range(len(ring))]

    def overlapping(self, top: int, bottom: int) -> Iterator[tuple[Band, int, int]]:
        """Split the grid's rows from `top` to `bottom - 1` by the `Band` of rows that holds them.

        Yield `(band, first, end)` for each part, whose rows are `first` to `end - 1`.
        """
        for band in self.all:
            first = max(top, band.top)
            end = min(bottom, band.top + band.rows)
            if first < end:
                yield band, first, end

    def write(self, top: int, words: Words) -> None:
        """Overwrite the cells in the grid's rows from `top` down with `words`, on the GPU.

        `words` has their states packed 64 cells to a word, and is indexed `[bit plane, row, word]`.
        """
        for band, first, end in self.overlapping(top, top + words.shape[1]):
            rows = words[:, first - top : end - top].transpose(1, 0, 2)
            self.gpu.write(band.buffers[self.front], (first - band.top) * self._row_bytes, rows)

    def write_mask(self, top: int, masked: Words) -> None:
        """Upload the mask, which marks cells that can never live, for the rows from `top` on.

        `masked` is indexed `[row, word]`. The GPU has one buffer for the current generation and one
        for the next, and the mask is written to both.
        """
        for band, first, end in self.overlapping(top, top + len(masked)):
            start = band.rows * self._row_bytes + 4 * self.stride * (first - band.top)
            for buffer in band.buffers:
                self.gpu.write(buffer, start, masked[first - top : end - top])

    def read(self, top: int, bottom: int) -> Words:
        """Return the cells in the grid's rows from `top` to `bottom - 1`, read from the GPU.

        Their states are packed 64 cells to a word, and indexed `[bit plane, row, word]`.
        """
        words = np.empty((bottom - top, self.planes, self.stride // 2), np.uint64)
        for band, first, end in self.overlapping(top, bottom):
            start = (first - band.top) * self._row_bytes
            size = (end - first) * self._row_bytes
            span = BufferRange(band.buffers[self.front], start, size)
            data = np.frombuffer(self.gpu.read(span), np.uint64)
            words[first - top : end - top] = data.reshape(-1, *words.shape[1:])
        return words.transpose(1, 0, 2)
