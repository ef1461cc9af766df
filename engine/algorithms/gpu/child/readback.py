"""A grid's population, bounds and images, worked out on the GPU by `readback.wgsl`.

Only the results are copied back, never the cells. Each wait for the GPU can cost a millisecond, so
an image brings the population and the bounds back with it.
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

_CHUNK = 32  # This and `_THREADS` are the same as in the shader.
_THREADS = 64
_MEASUREMENT_BYTES = 24
_MAX_SHIFT = 30  # Any board is then a single texel of the least density, as at every larger shift.
_MAX_TINT_SHIFT = 6  # This bounds a thread's work. Larger texels are added up on the CPU.


@cache
def _compile(gpu: Gpu) -> tuple[ComputeShader, dict[str, Any]]:
    """Compile the shader that measures and draws a grid; return it and its pipelines by name."""
    shader = ComputeShader(gpu, load_shader("readback"), reads=2, writes=2)
    return shader, {name: shader.pipeline(name) for name in ("measure", "count", "finish", "tint")}


class Measurement(NamedTuple):
    """The number of live cells in a grid on the GPU, and their bounding box."""

    population: int
    bounds: Rect | None
    """The live cells' bounding box, counted from the grid's top left corner, or None if empty."""

    @classmethod
    def from_bytes(cls, data: memoryview) -> "Measurement":
        found = np.frombuffer(data, np.uint32)
        low, high, _, _, right, bottom = found.tolist()
        # The shader can only take maxima from 0, so it keeps these two inverted.
        left, top = (~found[2:4]).tolist()
        population = (high << 32) | low
        return cls(population, Rect.between(left, top, right, bottom) if population else None)


class Readback:
    """The GPU buffers and shaders that compute a grid's population, bounding box and image."""

    def __init__(self, bands: Bands, queue: DispatchQueue, rule: Rule) -> None:
        self._bands = bands
        self._queue = queue
        self._gpu = bands.gpu
        self._shader, self._pipelines = _compile(bands.gpu)
        # The shader looks states up in a table of every combination of planes.
        combinations = np.arange(1 << rule.planes)
        planes = [
            bits.pack(((combinations >> plane) & 1).astype(np.uint8), 1)
            for plane in range(rule.planes)
        ]
        self._states = states = bits.unpack(rule.decode(np.concatenate(planes)), len(combinations))
        self._table = self._gpu.storage(12 * len(states))
        self._gpu.write(self._table, 0, states.astype(np.uint32))
        self._palette = b""
        self._measurement_buffer = self._gpu.storage(_MEASUREMENT_BYTES)
        self._sums = self._gpu.storage(32)
        self._texels = self._gpu.storage(4)
        self._known_measurement: Measurement | None = None

    def invalidate(self) -> None:
        """Forget the grid's cached population and bounds, because the cells have changed."""
        self._known_measurement = None

    def measurement(self) -> Measurement:
        if self._known_measurement is None:
            self._known_measurement = Measurement.from_bytes(self._gpu.read(self._measure()))
        return self._known_measurement

    def texels(self, area: Rect, shift: int, palette: StateColours | None) -> States:
        """Return an image of `area`, which is given in texels from the grid's top left corner.

        A texel covers `2**shift` cells a side. If `shift` is 0, each texel holds a cell's state.
        Otherwise each holds the density of live cells, or a colour if there is a `palette`.
        """
        if shift and palette is not None:
            return downsampling.exact_colours(self._colour_sums(area, shift, palette), shift)
        data = self._read(self._draw(area, min(shift, _MAX_SHIFT)))
        return np.frombuffer(data, np.uint8, area.width * area.height).reshape(
            area.height, area.width
        )

    def _read(self, result: BufferRange) -> memoryview:
        """Copy `result`, a range of a buffer, from the GPU, and return its bytes.

        If the grid's population and bounds are not cached, the same round trip fetches them too.
        """
        if self._known_measurement is not None:
            return self._gpu.read(result)
        data = self._gpu.read(result, self._measure())
        self._known_measurement = Measurement.from_bytes(data[result.size :])
        return data[: result.size]

    def _colour_sums(self, area: Rect, shift: int, palette: StateColours) -> downsampling.Sums:
        """Return, for each texel in `area`, the per-channel sum of its cells' colours."""
        self._upload_palette(palette)
        fine = min(shift, _MAX_TINT_SHIFT)
        cells = Rect(*(number << shift for number in area))
        last = self._bands.all[-1]
        board = Rect(0, 0, 32 * self._bands.stride, last.top + last.rows)
        parts = (cells.overlap(board) or cells).coarsened(fine)
        dtype = np.dtype(np.uint16 if fine <= downsampling.PACKED_SHIFT else np.uint32)
        size = 4 * dtype.itemsize * parts.width * parts.height
        self._queue.run(self._prepare_sums("tint", parts, fine, size))
        sums = np.frombuffer(self._read(BufferRange(self._sums, 0, size)), dtype)
        return downsampling.merged_sums(
            sums.reshape(parts.height, parts.width, 4), shift - fine, shift - fine
        )

    def _upload_palette(self, palette: StateColours) -> None:
        """Copy the states' colours to the GPU, but only if changed, since copying is slow.

        The copy has to wait for the GPU to finish its work.
        """
        if palette.tobytes() != self._palette:
            weights = downsampling.sums_by_state(palette)[self._states]
            self._gpu.write(self._table, 4 * len(self._states), weights.view(np.uint32).ravel())
            self._palette = palette.tobytes()

    def _measure(self) -> BufferRange:
        """Have the GPU find the population and bounds; return the `BufferRange` that holds them."""
        bands = self._bands
        dispatches = [
            self._dispatch(
                "measure",
                band,
                self._measurement_buffer,
                (band.top, band.top + band.rows, *[0] * 5),
                bands.stride,
                bits.divided_up(band.rows, _CHUNK),
            )
            for band in bands.all
        ]
        self._gpu.clear(self._measurement_buffer)
        self._queue.run(dispatches)
        return BufferRange(self._measurement_buffer, 0, _MEASUREMENT_BYTES)

    def _draw(self, area: Rect, shift: int) -> BufferRange:
        """Have the GPU draw the cells in `area`, and return the range of a buffer with the image.

        Each texel covers `2**shift` cells a side, and is one byte: a cell's state if `shift` is 0,
        and otherwise the density of live cells.
        """
        words = bits.divided_up(area.width * area.height, 4)
        if self._texels.size < 4 * words:
            self._texels = self._gpu.storage(4 * words)
        dispatches = self._prepare_sums("count", area, shift, 32 * words)
        job = 0, 0, shift, *area
        across = min(words, 1024 * _THREADS)
        down = bits.divided_up(words, across)
        finish = self._dispatch("finish", self._bands.all[0], self._sums, job, across, down)
        self._queue.run([*dispatches, finish])
        return BufferRange(self._texels, 0, 4 * words)

    def _prepare_sums(self, name: str, area: Rect, shift: int, size: int) -> list[Dispatch]:
        """Return the GPU dispatches that total the cells covered by each texel of `area`.

        `name` is the shader's entry point: "count" counts live cells, and "tint" sums their
        colours. The buffer for the totals is first cleared, and is enlarged if it has fewer than
        `size` bytes.
        """
        if self._sums.size < size:
            self._sums = self._gpu.storage(size)
        self._gpu.clear(self._sums)
        chunk = min(1 << shift, _CHUNK)
        dispatches = []
        for band, first, end in self._bands.overlapping(area.y << shift, area.bottom << shift):
            job = first, end, shift, *area
            chunks = (end - 1) // chunk - first // chunk + 1
            dispatches.append(self._dispatch(name, band, self._sums, job, area.width, chunks))
        return dispatches

    def _dispatch(
        self, name: str, band: Band, sums: Any, job: tuple[int, ...], across: int, down: int
    ) -> Dispatch:
        """Return a dispatch of the GPU shader's entry point `name`, without submitting it.

        The dispatch has `across` by `down` threads.
        """
        bands = self._bands
        buffers = band.buffers[bands.front], self._table, sums, self._texels
        return Dispatch(
            self._pipelines[name],
            self._shader.bind(self._queue, *buffers),
            (bands.planes, bands.stride, band.top, *job),
            (bits.divided_up(across, _THREADS), down),
        )
