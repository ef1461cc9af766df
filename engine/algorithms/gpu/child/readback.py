"""Population, bounds and rasters, worked out on the card by readback.wgsl.

Each wait for the card can cost a millisecond, so a raster brings the totals back with it.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.algorithms.gpu.child.bands import Band, Bands
from lifescope.engine.algorithms.gpu.child.device import (
    BufferRange,
    ComputeShader,
    Dispatch,
    DispatchQueue,
    Gpu,
)
from lifescope.engine.grid import bits, downsampling
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import StateColours
from lifescope.engine.rules import Rule
from lifescope.shaders import load_shader

_CHUNK = 32
_THREADS = 64
_TOTALS_BYTES = 24
_MAX_SHIFT = 30  # Any board is then a single texel of the least density, as at every larger shift.
_MAX_TINT_SHIFT = 6  # Which bounds a thread's work. Larger squares are added up from these.


@cache
def _kernels(card: Gpu) -> tuple[ComputeShader, dict[str, Any]]:
    program = ComputeShader(card, load_shader("readback"), reads=2, writes=2)
    return program, {
        name: program.pipeline(name) for name in ("measure", "count", "finish", "tint")
    }


class Measurement(NamedTuple):
    population: int
    bounds: Rect | None
    """From the board's corner."""

    @classmethod
    def from_bytes(cls, data: memoryview) -> "Measurement":
        found = np.frombuffer(data, np.uint32)
        low, high, _, _, right, bottom = found.tolist()
        # The shader can only take maxima from 0, so it keeps these two inverted.
        left, top = (~found[2:4]).tolist()
        population = (high << 32) | low
        return cls(population, Rect.between(left, top, right, bottom) if population else None)


class Readback:
    def __init__(self, bands: Bands, queue: DispatchQueue, rule: Rule) -> None:
        self._bands = bands
        self._queue = queue
        self._card = bands.card
        self._program, self._pipelines = _kernels(bands.card)
        # The shader looks states up in a table of every combination of planes.
        combinations = np.arange(1 << rule.planes)
        planes = [
            bits.pack(((combinations >> plane) & 1).astype(np.uint8), 1)
            for plane in range(rule.planes)
        ]
        self._states = states = bits.unpack(rule.decode(np.concatenate(planes)), len(combinations))
        self._table = self._card.storage(12 * len(states))
        self._card.write(self._table, 0, states.astype(np.uint32))
        self._palette = b""
        self._totals = self._card.storage(_TOTALS_BYTES)
        self._sums = self._card.storage(32)
        self._texels = self._card.storage(4)
        self._known_totals: Measurement | None = None

    def forget(self) -> None:
        """Is told that the cells have changed."""
        self._known_totals = None

    def totals(self) -> Measurement:
        if self._known_totals is None:
            self._known_totals = Measurement.from_bytes(self._card.read(self._measure()))
        return self._known_totals

    def texels(self, area: Rect, shift: int, palette: StateColours | None) -> States:
        """`area` is in texels from the board's corner."""
        if shift and palette is not None:
            return downsampling.exact_colours(self._colour_sums(area, shift, palette), shift)
        data = self._read(self._draw(area, min(shift, _MAX_SHIFT)))
        return np.frombuffer(data, np.uint8, area.width * area.height).reshape(
            area.height, area.width
        )

    def _read(self, span: BufferRange) -> memoryview:
        """Brings the totals along, if they are not known."""
        if self._known_totals is not None:
            return self._card.read(span)
        data = self._card.read(span, self._measure())
        self._known_totals = Measurement.from_bytes(data[span.size :])
        return data[: span.size]

    def _colour_sums(self, area: Rect, shift: int, palette: StateColours) -> downsampling.Sums:
        self._use(palette)
        fine = min(shift, _MAX_TINT_SHIFT)
        cells = Rect(*(number << shift for number in area))
        last = self._bands.all[-1]
        board = Rect(0, 0, 32 * self._bands.stride, last.top + last.rows)
        parts = (cells.overlap(board) or cells).coarsened(fine)
        dtype = np.dtype(np.uint16 if fine <= downsampling.PACKED_SHIFT else np.uint32)
        size = 4 * dtype.itemsize * parts.width * parts.height
        self._queue.run(self._summing("tint", parts, fine, size))
        sums = np.frombuffer(self._read(BufferRange(self._sums, 0, size)), dtype)
        return downsampling.merged_sums(
            sums.reshape(parts.height, parts.width, 4), shift - fine, shift - fine
        )

    def _use(self, palette: StateColours) -> None:
        """Puts its weights in the table, after the states. Writing waits, so only if it is new."""
        if palette.tobytes() != self._palette:
            weights = downsampling.sums_by_state(palette)[self._states]
            self._card.write(self._table, 4 * len(self._states), weights.view(np.uint32).ravel())
            self._palette = palette.tobytes()

    def _measure(self) -> BufferRange:
        """Sets the card to work, and says where the totals will be."""
        bands = self._bands
        dispatches = [
            self._dispatch(
                "measure",
                band,
                self._totals,
                (band.top, band.top + band.rows, *[0] * 5),
                bands.stride,
                bits.divided_up(band.rows, _CHUNK),
            )
            for band in bands.all
        ]
        self._card.clear(self._totals)
        self._queue.run(dispatches)
        return BufferRange(self._totals, 0, _TOTALS_BYTES)

    def _draw(self, area: Rect, shift: int) -> BufferRange:
        """As `_measure`, for the texels."""
        words = bits.divided_up(area.width * area.height, 4)
        if self._texels.size < 4 * words:
            self._texels = self._card.storage(4 * words)
        dispatches = self._summing("count", area, shift, 32 * words)
        job = 0, 0, shift, *area
        across = min(words, 1024 * _THREADS)
        down = bits.divided_up(words, across)
        finish = self._dispatch("finish", self._bands.all[0], self._sums, job, across, down)
        self._queue.run([*dispatches, finish])
        return BufferRange(self._texels, 0, 4 * words)

    def _summing(self, name: str, area: Rect, shift: int, size: int) -> list[Dispatch]:
        """Clears `size` bytes of sums, and gives the work that adds each band's cells to them."""
        if self._sums.size < size:
            self._sums = self._card.storage(size)
        self._card.clear(self._sums)
        chunk = min(1 << shift, _CHUNK)
        dispatches = []
        for band, first, end in self._bands.meeting(area.y << shift, area.bottom << shift):
            job = first, end, shift, *area
            chunks = (end - 1) // chunk - first // chunk + 1
            dispatches.append(self._dispatch(name, band, self._sums, job, area.width, chunks))
        return dispatches

    def _dispatch(
        self, name: str, band: Band, sums: Any, job: tuple[int, ...], across: int, down: int
    ) -> Dispatch:
        bands = self._bands
        buffers = band.buffers[bands.side], self._table, sums, self._texels
        return Dispatch(
            self._pipelines[name],
            self._program.bind(self._queue, *buffers),
            (bands.planes, bands.stride, band.top, *job),
            (bits.divided_up(across, _THREADS), down),
        )
