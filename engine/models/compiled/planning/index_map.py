"""Describes a view of an array by the index arithmetic that it stands for, without any memory.

Slices, integer indices, transposes and broadcasting all move through each axis of their source at
a fixed step. For an array `a` of shape (9, 9, 4):

    view[i, j] = a[1 + i, 8 - 2 * j, 3]          view = a[1:-1, ::-2, 3]

    IndexMap(shape=(7, 5), axes=(Axis(1, 1, follows=0), Axis(8, -2, follows=1), Axis(3)))
"""

import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]


class Axis(NamedTuple):
    """Describes how a numpy view, such as a slice, indexes one axis of its base array.

    If `view[i, j]` is `a[3, 8 - 2 * j]`, the last axis of `a` has `start=8`, `step=-2` and
    `follows=1`, because `j` indexes axis 1 of the view. The first axis has `start=3` and `step=0`.
    """

    start: int
    step: int = 0
    follows: int = -1


class IndexMap(NamedTuple):
    """Describes a numpy view, such as `a[1:, ::2]`, by index arithmetic alone, without any data.

    `shape` is the view's shape. `axes` gives the start and step along each axis of the base array,
    and the axis of the view that runs along it.
    """

    shape: Shape
    axes: tuple[Axis, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_transposed(self) -> bool:
        followed = [axis.follows for axis in self.axes if axis.step]
        return followed != sorted(followed)

    def select(self, part: "IndexMap") -> "IndexMap":
        """Given a view `part` of this view, return it as a view of the base array."""
        axes = []
        for axis in self.axes:
            if axis.step:
                start, step, follows = part.axes[axis.follows]
                axis = Axis(axis.start + axis.step * start, axis.step * step, follows)
            axes.append(axis)
        return IndexMap(part.shape, tuple(axes))

    def broadcast_to(self, shape: Shape) -> "IndexMap":
        """Return this view repeated to fill `shape`, or raise `ValueError` if it does not fit."""
        if np.broadcast_shapes(self.shape, shape) != shape:
            raise ValueError("the shapes do not match")
        added = len(shape) - len(self.shape)
        axes = (_axis(range(length), added + at) for at, length in enumerate(self.shape))
        return self.select(IndexMap(shape, tuple(axes)))

    def view_of(self, array: NDArray[Any]) -> NDArray[Any]:
        """Apply this description of a numpy view to a real `array`, and return the resulting view.

        Do not call it for a view that repeats cells by broadcasting.
        """
        if self == whole(array.shape):
            return array
        key: list[Any] = []
        for start, step, follows in self.axes:
            stop = start + step * self.shape[follows] if step else 0
            key.append(slice(start, stop if stop >= 0 else None, step) if step else start)
        order = np.argsort([axis.follows for axis in self.axes if axis.step])
        new_axes = (None if length == 1 else slice(None) for length in self.shape)
        view: NDArray[Any] = array[*key, ...].transpose(order)[*new_axes, ...]
        return view

    def offset_and_strides(self, strides: Sequence[int]) -> tuple[int, list[int]]:
        """Return this view's offset and strides, given the strides of the array that it views."""
        offset, own_strides = 0, [0] * len(self.shape)
        for (start, step, follows), stride in zip(self.axes, strides, strict=True):
            offset += start * stride
            if step:
                own_strides[follows] = step * stride
        return offset, own_strides


@lru_cache(maxsize=256)
def whole(shape: Shape) -> IndexMap:
    """Return the `IndexMap` of a view that takes every cell of an array of this shape."""
    return box([range(length) for length in shape])


def box(ranges: Sequence[range]) -> IndexMap:
    """Return the `IndexMap` of an array view that takes one range of positions on each axis."""
    axes = tuple(_axis(positions, at) for at, positions in enumerate(ranges))
    return IndexMap(tuple(map(len, ranges)), axes)


def slab(shape: Shape, axis: int, positions: range) -> IndexMap:
    """Return the `IndexMap` of an array view that slices one axis, and takes all of the others."""
    return box([positions if at == axis else range(length) for at, length in enumerate(shape)])


def transposed(shape: Shape, order: Sequence[int]) -> IndexMap:
    """Return the `IndexMap` of the view `array.transpose(order)`, for an array of this shape."""
    axes = tuple(_axis(range(length), order.index(at)) for at, length in enumerate(shape))
    return IndexMap(tuple(shape[at] for at in order), axes)


def indexed(shape: Shape, key: tuple[Any, ...]) -> IndexMap:
    """Return the view that `array[key]` gives, for a key of slices, integers, None and `...`.

    Raise `IndexError` or `TypeError` for any other key, and for an index that is out of range.
    """
    unnamed = len(shape) - sum(item is not None and item is not Ellipsis for item in key)
    ellipses = [at for at, item in enumerate(key) if item is Ellipsis]
    if unnamed < 0 or len(ellipses) > 1:
        raise IndexError("too many indices")
    at = ellipses[0] if ellipses else len(key)
    lengths: list[int] = []
    axes: list[Axis] = []
    for item in (*key[:at], *[slice(None)] * unnamed, *key[at + 1 :]):
        if item is None:
            lengths.append(1)
        elif type(item) is slice:
            positions = range(shape[len(axes)])[item]
            axes.append(_axis(positions, len(lengths)))
            lengths.append(len(positions))
        elif type(item) is int or isinstance(item, np.integer):
            axes.append(Axis(range(shape[len(axes)])[operator.index(item)]))
        else:
            raise TypeError("the index makes no view")
    return IndexMap(tuple(lengths), tuple(axes))


def c_strides(shape: Shape, itemsize: int) -> tuple[int, ...]:
    """Return the strides of a contiguous array in C order."""
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _axis(positions: range, follows: int) -> Axis:
    if len(positions) == 1:
        return Axis(positions.start)
    return Axis(positions.start, positions.step, follows)
