"""Reads the frames of a film one at a time, so that the film may be larger than memory.

A memory-mapped array, a dask array and a DataArray that is still in its file all read only what is
indexed. Dask computes whole chunks, so frames that share a chunk are computed and kept together.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from lifescope.engine.models import data_arrays

_MOST_KEPT_BYTES = 64 << 20  # Recent frames are cached up to this size, but always at least one.


@dataclass(frozen=True)
class FrameSeries:
    """The frames of a film, each read when it is needed. A still picture has one frame."""

    length: int
    read: Callable[[int], Any]
    """A function that takes a frame's number, and returns that frame's grid of values.

    The grid may be an array, or anything else that `Field.of` accepts.
    """
    bytes_per_read: int = 0
    """How many bytes must be loaded or computed to get one frame of a stored film.

    It is 0 if the whole film is already in memory.
    """

    @classmethod
    def of(cls, frames: Any) -> "FrameSeries":
        """Make a film's frames from a list, or any kind of array whose first axis is time."""
        if not is_lazy(frames):
            is_mapped = _is_memory_mapped(frames)
            return cls(len(frames), frames.__getitem__, bytes_spanned(frames) if is_mapped else 0)
        frame_bytes = math.prod(frames.shape[1:]) * frames.dtype.itemsize
        chunk = _frames_per_chunk(frames)
        together = max(1, min(chunk, _MOST_KEPT_BYTES // frame_bytes))

        @lru_cache(max(1, _MOST_KEPT_BYTES // (together * frame_bytes)))
        def block(number: int) -> Any:
            return frames[number * together : (number + 1) * together].compute()

        def read(number: int) -> Any:
            return block(number // together)[number % together]

        return cls(len(frames), read, chunk * frame_bytes)

    def sample_numbers(self, most: int, most_bytes: int) -> Sequence[int]:
        """Return the indices of up to `most` frames, spread evenly through a film.

        Fewer are chosen if reading them would load more than `most_bytes` bytes. The result is
        empty if there would be fewer than two frames.
        """
        count = min(most, self.length, most_bytes // max(1, self.bytes_per_read))
        return [(self.length - 1) * step // (count - 1) for step in range(count) if count > 1]


def is_lazy(thing: Any) -> bool:
    """Return whether this is a dask array, or a DataArray whose values are not in memory."""
    if data_arrays.is_data_array(thing):
        return not thing.variable._in_memory
    return hasattr(thing, "__dask_graph__") and hasattr(thing, "chunks")


def _frames_per_chunk(frames: Any) -> int:
    """Return how many frames of a lazy array share a chunk, in dask or in the array's file."""
    if frames.chunks:
        return int(max(frames.chunks[0]))
    return int(frames.encoding.get("preferred_chunks", {}).get(frames.dims[0], 1))


def _is_memory_mapped(array: Any) -> bool:
    """Return whether an array is a `numpy.memmap`, or a view of one."""
    array = array.data if data_arrays.is_data_array(array) else array
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return isinstance(array, np.memmap)


def bytes_spanned(frames: Any) -> int:
    """Return the length of the stretch of memory in which one frame of an array lies.

    In Fortran order the frames are interleaved, so each of them spans the whole array.
    """
    frame = np.asarray(frames[0])
    steps = zip(frame.shape, frame.strides, strict=True)
    return sum((side - 1) * abs(stride) for side, stride in steps) + frame.itemsize
