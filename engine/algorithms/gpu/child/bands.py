"""A board's cells on the card: `[row, plane, word]`, in bands that each fit one storage binding.

Any mask follows a band's cells in both its buffers, as `[row, word]`.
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
    top: int
    rows: int
    buffers: tuple[Any, Any]


class Bands:
    def __init__(
        self, card: Gpu, width: int, height: int, planes: int, has_mask: bool = False
    ) -> None:
        self.has_mask = has_mask
        self.card = card
        self.width = width
        self.height = height
        self.planes = planes
        self.stride = 2 * bits.words_for(width)
        """32-bit words in a plane of a row."""
        self.side = 0
        """Which of each band's two buffers holds the current generation."""
        self._row_bytes = 4 * planes * self.stride
        self._bytes_with_mask = 4 * (planes + has_mask) * self.stride
        limits = card.limits["max-storage-buffer-binding-size"], card.limits["max-buffer-size"]
        most_rows = min(min(*limits, _MAX_BAND_BYTES) // self._bytes_with_mask, _MAX_BAND_ROWS)
        if width > _MAX_WIDTH or height > _MAX_HEIGHT or not most_rows:
            raise GpuError(f"a {width}×{height} board has too long a side for {card.name}")
        count = bits.divided_up(height, most_rows)
        self.all = []
        for top, bottom in pairwise(height * band // count for band in range(count + 1)):
            size = (bottom - top) * self._bytes_with_mask
            self.all.append(Band(top, bottom - top, (card.storage(size), card.storage(size))))

    @property
    def nbytes(self) -> int:
        return 2 * self.height * self._bytes_with_mask

    @property
    def neighbours(self) -> list[tuple[Band, Band]]:
        """The band above each and the one below, as if the board wrapped."""
        ring = self.all
        return [(ring[number - 1], ring[(number + 1) % len(ring)]) for number in range(len(ring))]

    def meeting(self, top: int, bottom: int) -> Iterator[tuple[Band, int, int]]:
        """The bands that hold some of these rows, each with its first and end row."""
        for band in self.all:
            first = max(top, band.top)
            end = min(bottom, band.top + band.rows)
            if first < end:
                yield band, first, end

    def write(self, top: int, words: Words) -> None:
        """`[plane, row, word]`"""
        for band, first, end in self.meeting(top, top + words.shape[1]):
            rows = words[:, first - top : end - top].transpose(1, 0, 2)
            self.card.write(band.buffers[self.side], (first - band.top) * self._row_bytes, rows)

    def write_mask(self, top: int, masked: Words) -> None:
        """`[row, word]`"""
        for band, first, end in self.meeting(top, top + len(masked)):
            start = band.rows * self._row_bytes + 4 * self.stride * (first - band.top)
            for buffer in band.buffers:
                self.card.write(buffer, start, masked[first - top : end - top])

    def read(self, top: int, bottom: int) -> Words:
        words = np.empty((bottom - top, self.planes, self.stride // 2), np.uint64)
        for band, first, end in self.meeting(top, bottom):
            start = (first - band.top) * self._row_bytes
            size = (end - first) * self._row_bytes
            span = BufferRange(band.buffers[self.side], start, size)
            data = np.frombuffer(self.card.read(span), np.uint64)
            words[first - top : end - top] = data.reshape(-1, *words.shape[1:])
        return words.transpose(1, 0, 2)
