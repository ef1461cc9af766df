"""Arrays in another device's memory, such as a GPU's, of which only small parts are copied out.

    cells[::-1][:100:4]     a view, as in numpy: nothing is copied
    np.asarray(view)        one read of the view's cells
    cells[rows, columns]    with arrays of indices, one read of those cells' bounding box

The arrays of torch, CuPy and JAX are sliced on their own device, by the array API's indexing.
"""

import copy
import math
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifescope.engine.grid.arrays import is_cupy_array, is_tensor, to_numpy

Key = tuple[slice, ...]
"""The type of an index that says which cells of a GPU's array to read or write.

It has one slice for each axis, and each slice has a start, a stop and a positive step.
"""

_SUMMARY_CELLS = 4096  # Each array that `summary_of` returns has about this many numbers.


class DeviceCells:
    """An array in the memory of a device, such as a GPU, which is indexed like a numpy array."""

    def __init__(
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        read: Callable[[Key], NDArray[Any]],
        write: Callable[[Key, NDArray[Any]], None] | None = None,
    ) -> None:
        """Wrap an array on a device, such as a GPU, given functions that read and write it.

        `read(key)` returns some cells, and `write(key, values)` overwrites them. A key is a slice
        for each axis, and selects at least one cell. Without `write`, the array is read-only.
        """
        self.dtype = np.dtype(dtype)
        self.source: Any = None
        """The torch, CuPy or JAX array that this object wraps, or None if it wraps none."""
        self._read, self._write = read, write
        self._ranges = [range(side) for side in shape]
        """The indices that this array view selects along each axis of the underlying array."""
        self._axes = list(range(len(shape)))
        """The axis of the underlying array along which each axis of this array view runs."""

    @classmethod
    def of(cls, array: Any) -> "DeviceCells":
        """Wrap an array of torch, CuPy or JAX, without copying any of its cells."""
        plain = array.detach() if is_tensor(array) else array

        def read(key: Key) -> NDArray[Any]:
            return to_numpy(plain[key])

        def write(key: Key, values: NDArray[Any]) -> None:
            if is_tensor(plain):
                # A tensor that was made in inference mode can be changed only in that mode.
                with sys.modules["torch"].inference_mode():
                    plain[key] = plain.new_tensor(values)
            else:
                box = plain[key].copy()  # CuPy uploads only into a contiguous array.
                box.set(values)
                plain[key] = box

        dtype = read((slice(0, 0),) * plain.ndim).dtype
        cells = cls(plain.shape, dtype, read, write if is_mutable(array) else None)
        cells.source = array
        return cells

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self._ranges[axis]) for axis in self._axes)

    @property
    def ndim(self) -> int:
        return len(self._axes)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_writable(self) -> bool:
        return self._write is not None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Index this array, which is on a device such as a GPU, as numpy does.

        Slices and integers give a view that stays on the device. Index arrays give a numpy array.
        """
        index = index if isinstance(index, tuple) else (index,)
        if any(map(np.ndim, index)):
            box, within = self._box_round(index)
            return np.asarray(box)[within]
        view = copy.copy(self)
        view._ranges, view._axes = list(self._ranges), list(self._axes)
        for axis, one in zip(self._axes, index, strict=False):
            if isinstance(one, slice):
                view._ranges[axis] = self._ranges[axis][one]
            else:
                view._ranges[axis] = range(at := self._ranges[axis][one], at + 1)
                view._axes.remove(axis)
        return view

    def __setitem__(self, index: tuple[NDArray[np.intp], ...], values: Any) -> None:
        """Set the cells at some arrays of indices, by reading and writing their bounding box."""
        box, within = self._box_round(index)
        if box.size:
            assert self._write
            stored = np.array(self._read(box._key()), order="C")
            box._arranged(stored)[within] = values
            self._write(box._key(), stored)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if not self.size:
            return np.empty(self.shape, dtype or self.dtype)
        return np.array(self._arranged(self._read(self._key())), dtype, copy=copy)

    def sampled(self, rows: slice, columns: slice) -> tuple["DeviceCells", int]:
        """Copy the strided sample `[rows, columns]` of this device array to the host.

        Return a stand-in for this array, and the sample's size in bytes. The stand-in has this
        array's shape, and each of its cells has the value of a nearby sampled cell.
        """
        sample, shape = np.array(self[rows, columns]), self.shape

        def read(key: Key) -> NDArray[Any]:
            found = sample
            for axis, taken in enumerate((rows, columns)):
                start, _, step = taken.indices(shape[axis])
                wanted = np.arange(shape[axis])[key[axis]]
                found = found.take((wanted - start) // step, axis, mode="clip")
            return found[:, :, *key[2:]]

        return DeviceCells(shape, self.dtype, read), sample.nbytes

    def transpose(self, axes: Sequence[int]) -> "DeviceCells":
        view = copy.copy(self)
        view._axes = [self._axes[axis] for axis in axes]
        return view

    def swapaxes(self, one: int, other: int) -> "DeviceCells":
        return self.transpose([{one: other, other: one}.get(at, at) for at in range(self.ndim)])

    def reshape(self, shape: int | Sequence[int]) -> NDArray[Any]:
        """Copy this whole array from its device, and return it as a numpy array of `shape`."""
        return np.asarray(self).reshape(shape)

    def _key(self) -> Key:
        """Return the slices, with positive steps, that select this view from its base array."""
        rising = (one if one.step > 0 else one[::-1] for one in self._ranges)
        return tuple(slice(one[0], one[-1] + 1, one.step) for one in rising)

    def _arranged(self, stored: NDArray[Any]) -> NDArray[Any]:
        """Flip and transpose `stored` into the shape and order of this array view, without a copy.

        `stored` holds the view's cells as they were read from the device, in the order of the
        underlying array.
        """
        flips = tuple(slice(None, None, 1 if one.step > 0 else -1) for one in self._ranges)
        dropped = [axis for axis in range(stored.ndim) if axis not in self._axes]
        return stored[flips].transpose(dropped + self._axes).reshape(self.shape)

    def _box_round(self, index: tuple[Any, ...]) -> tuple["DeviceCells", tuple[Any, ...]]:
        """Return the smallest box of this array that holds the cells at `index`, as an array view.

        Also return the index of those cells within that box.
        """
        box, within = [], list[Any]()
        for one, side in zip(index, self.shape, strict=False):
            if isinstance(one, slice):
                box.append(one)
                within.append(slice(None))
            else:
                at = np.mod(one, side)
                box.append(slice(first := at.min(initial=side), at.max(initial=0) + 1))
                within.append(at - first)
        return self[tuple(box)], tuple(within)


def is_on_device(thing: Any) -> bool:
    """Return whether a value is an array of torch, CuPy, JAX or the like outside host memory."""
    if not (hasattr(type(thing), "__dlpack_device__") and hasattr(thing, "ndim")):
        return False
    try:
        return thing.__dlpack_device__()[0] not in (1, 3, 11)  # DLPack's CPU and pinned memory.
    except Exception:  # Each library has its own error for a device that DLPack cannot name.
        return True


def is_mutable(array: Any) -> bool:
    """Return whether a device's array can be changed in place. JAX's arrays cannot."""
    return is_tensor(array) or is_cupy_array(array)


def allocation_of(array: Any) -> object:
    """Return an identifier of a GPU array's memory, the same for the array and all its views."""
    if is_tensor(array):
        with suppress(RuntimeError):  # A sparse tensor has no storage.
            return array.device, array.untyped_storage().data_ptr()
    base = getattr(array, "base", None)
    return id(array) if base is None else allocation_of(base)


def summary_of(array: Any) -> list[NDArray[Any]]:
    """Return a few small arrays, computed on the device, that change when a device's array does.

    Sums along each axis show a change to any one cell, and an evenly spaced sample shows regular
    changes that leave the sums alone. The cells' bits are summed as integers, so that the order in
    which the device adds them does not matter.
    """
    if hasattr(array, "is_deleted") and array.is_deleted():
        return []  # JAX has reused the array's memory, and may crash if it is read.
    if math.prod(array.shape) <= _SUMMARY_CELLS:
        return [to_numpy(array)]
    library = sys.modules["torch"] if is_tensor(array) else np
    plain = array.detach() if is_tensor(array) else array
    bits = plain.view(getattr(library, f"int{8 * min(array.dtype.itemsize, 8)}"))
    most = round(_SUMMARY_CELLS ** (1 / bits.ndim))
    found = [bits[tuple(slice(None, None, 1 + side // most) for side in bits.shape)]]
    for axis, side in enumerate(bits.shape):
        others = tuple(one for one in range(bits.ndim) if one != axis)
        running, step = (bits.sum(others) if others else bits).cumsum(0), -(-side // _SUMMARY_CELLS)
        found.append(running[(side - 1) % step :: step])
    return list(map(to_numpy, found))
