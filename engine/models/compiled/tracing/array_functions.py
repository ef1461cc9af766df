"""Adds numpy's functions on whole arrays, such as `roll` and `pad`, to the traced graph.

A function that is named after one of numpy's takes only the arguments that can be compiled, with
each array as an `Operand`. For other arguments it raises one of `dispatch.REFUSALS`, and numpy then
does the work.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lifescope.engine.models.compiled.planning.graph import Node, NodeKind, Operation, Unsupported
from lifescope.engine.models.compiled.planning.index_map import (
    IndexMap,
    Shape,
    box,
    indexed,
    slab,
    whole,
)
from lifescope.engine.models.compiled.tracing import operations
from lifescope.engine.models.compiled.tracing.operations import (
    Operand,
    Value,
    cast,
    elementwise,
    pieces,
)

_SHORT_AXIS = 32  # A sum along a longer axis is left to numpy.

_add = partial(elementwise, np.add)


def where(condition: Value, chosen: Value, other: Value, /) -> Operand:
    return elementwise(NodeKind.WHERE, condition, chosen, other)


def clip(array: Operand, min: Any = None, max: Any = None, out: None = None) -> Operand:
    bounds = [one for one in (min, max) if one is not None]
    if out is not None or not bounds:
        raise Unsupported
    dtype = np.result_type(array.dtype, *(getattr(one, "dtype", one) for one in bounds))
    array.check_order()
    array = cast(array, dtype)
    if len(bounds) == 1:
        return elementwise(np.minimum if min is None else np.maximum, array, *bounds)
    # 0.0 equals -0.0, so it matters which of two equal values is taken. These choices are numpy's.
    are_numbers = all(type(one) is not Operand and one == one for one in bounds)
    for bound, is_beyond, is_within in (min, np.less, np.greater), (max, np.greater, np.less):
        if are_numbers:
            array = where(elementwise(is_beyond, array, bound), bound, array)
        else:
            is_nan = elementwise(np.not_equal, array, array)
            is_kept = elementwise(np.logical_or, elementwise(is_within, array, bound), is_nan)
            array = where(is_kept, array, bound)
    return array


def astype(array: Operand, dtype: Any) -> Operand:
    array.check_order()
    return cast(array, np.dtype(dtype))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Operand:
    lengths = as_shape(shape)
    if not isinstance(fill_value, int | float | np.generic):
        raise Unsupported
    value = operations.number(fill_value, np.dtype(dtype or np.asarray(fill_value).dtype))
    return pieces(lengths, value.dtype, [(whole(lengths), value)])


def full_like(array: Operand, fill_value: Any, dtype: Any = None) -> Operand:
    array.check_order()
    return full(array.shape, fill_value, dtype or array.dtype)


def as_shape(given: Any) -> Shape:
    """Convert an integer, or a tuple or list of integers, to an array's shape."""
    lengths = tuple(map(operator.index, given if type(given) in (tuple, list) else [given]))
    if min(lengths, default=0) < 1:
        raise Unsupported
    return lengths


# Moving cells.


def roll(a: Operand, shift: Any, axis: Any = None) -> Operand:
    if axis is None and len(a.shape) > 1:
        raise Unsupported("with no axis")
    a.check_order()
    is_one_axis = type(shift) is int and type(axis) is int
    moves = [(shift, axis)] if is_one_axis else np.broadcast(shift, 0 if axis is None else axis)
    for by, along in list(moves) or [(0, 0)]:
        operation = _roll(a.cells, a.dtype, operator.index(by), operator.index(along))
        a = Operand.of(Node(operation, [a.node] * len(operation.reads)))
    return a


@lru_cache(maxsize=1024)
def _roll(cells: IndexMap, dtype: Any, shift: int, axis: int) -> Operation:
    """Return the compiler's description of `np.roll` of the array view `cells` along one axis.

    The roll is described as two slices of the view joined together, or one if nothing moves. Each
    slice is a separate operand, so the caller must supply the same array for each.
    """
    axis = normalize_axis_index(axis, len(cells.shape))
    length = cells.shape[axis]
    cut = -shift % length
    array = Operand(Node(Operation(NodeKind.INPUT, (), dtype)), cells)
    return _rearranged(array, axis, [range(cut, length), range(cut)]).node.operation


def pad(
    array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0
) -> Operand:
    array.check_order()
    widths = np.broadcast_to(pad_width, (len(array.shape), 2))
    if widths.dtype.kind != "i" or widths.min() < 0:
        raise Unsupported
    sides = list(zip(array.shape, widths.tolist(), strict=True))
    if mode == "constant":
        shape = tuple(before + length + after for length, (before, after) in sides)
        inside = box([range(before, before + length) for length, (before, _) in sides])
        outside = operations.number(constant_values, array.dtype)
        return pieces(shape, array.dtype, [(inside, array), (whole(shape), outside)])
    if constant_values != 0 or any(max(ends) >= length for length, ends in sides):
        raise Unsupported
    for axis, (length, (before, after)) in enumerate(sides):
        last = length - 1
        starts, ends = {
            "wrap": ([range(length - before, length)], [range(after)]),
            "edge": ([range(1)] * before, [range(last, length)] * after),
            "reflect": ([range(before, 0, -1)], [range(last - 1, last - 1 - after, -1)]),
            "symmetric": ([range(before - 1, -1, -1)], [range(last, last - after, -1)]),
        }[mode]
        array = _rearranged(array, axis, [*starts, range(length), *ends])
    return array


def _rearranged(array: Operand, axis: int, runs: Sequence[range]) -> Operand:
    """Return an array made of the slices `runs` of `array`, joined in order along one axis."""
    return concatenate([array.select(slab(array.shape, axis, run)) for run in runs if run], axis)


def concatenate(arrays: Sequence[Operand], axis: int = 0) -> Operand:
    first = arrays[0].shape
    axis = normalize_axis_index(axis, len(first))
    shape = (*first[:axis], sum(array.shape[axis] for array in arrays), *first[axis + 1 :])
    parts, start = [], 0
    for array in arrays:
        array.check_order()
        region = slab(shape, axis, range(start, start + array.shape[axis]))
        if region.shape != array.shape:
            raise Unsupported
        parts.append((region, array))
        start += array.shape[axis]
    return pieces(shape, np.result_type(*(array.dtype for array in arrays)), parts)


def stack(arrays: Sequence[Operand], axis: int = 0) -> Operand:
    axis = normalize_axis_index(axis, len(arrays[0].shape) + 1)
    new_axis = *[slice(None)] * axis, None
    return concatenate([array.select(indexed(array.shape, new_axis)) for array in arrays], axis)


def take_cells(array: Operand, indices: Sequence[Operand]) -> Operand:
    """Return `array[indices]`, for arrays of integers that index the first of its axes."""
    array.check_order()
    if len(indices) > len(array.shape):
        raise Unsupported
    if array.cells != whole(array.node.operation.shape):
        array = cast(array, array.dtype)
    other_axes = array.shape[len(indices) :]
    new_axes = ..., *[None] * len(other_axes)
    leading = [index.select(indexed(index.shape, new_axes)) for index in indices]
    trailing = [Operand.of(Node.of(one)) for one in np.indices(other_axes, sparse=True)]
    return operations.gather(array.node, leading + trailing)


# Reductions along a short axis.


def total(array: Operand, axis: Any = None, dtype: Any = None, out: None = None) -> Operand:
    """Return `array.sum(axis)`, with the additions in numpy's order so that floats round alike."""
    dtype = np.dtype(dtype or np.zeros(0, array.dtype).sum().dtype)
    terms = [cast(one, dtype) for one in _slices_along(array, axis, out)]
    is_last = math.prod(array.shape[axis:][1:]) == 1
    if is_last and len(terms) >= 8:
        # Along the axis that is contiguous in memory, numpy keeps eight running sums.
        paired = len(terms) // 8 * 8
        sums = [reduce(_add, terms[first:paired:8]) for first in range(8)]
        while len(sums) > 1:
            sums = list(map(_add, sums[::2], sums[1::2]))
        terms = sums + terms[paired:]
    # numpy starts from zero, which makes a sum of negative zeros positive.
    return _add(reduce(_add, terms), dtype.type(0))


def mean(array: Operand, axis: Any = None, dtype: None = None, out: None = None) -> Operand:
    if dtype is not None:
        raise Unsupported
    sums = total(array, axis, array.dtype if array.dtype.kind == "f" else float, out)
    return elementwise(np.divide, sums, array.shape[axis])


def _logical_reduction(
    function: np.ufunc, array: Operand, axis: Any = None, out: None = None
) -> Operand:
    terms = [cast(one, np.dtype(bool)) for one in _slices_along(array, axis, out)]
    return reduce(partial(elementwise, function), terms)


def _slices_along(array: Operand, axis: Any, out: None) -> list[Operand]:
    if type(axis) is not int or out is not None or array.shape[axis] > _SHORT_AXIS:
        raise Unsupported
    array.check_order()
    before = [slice(None)] * (axis % len(array.shape))
    return [array.select(indexed(array.shape, (*before, at))) for at in range(array.shape[axis])]


Builder = Callable[..., Operand]

FUNCTIONS: dict[Any, Builder] = {
    np.where: where,
    np.roll: roll,
    np.pad: pad,
    np.concatenate: concatenate,
    np.stack: stack,
    np.copy: lambda array: astype(array, array.dtype),
    np.full_like: full_like,
    np.zeros_like: lambda array, dtype=None: full_like(array, 0, dtype),
    np.empty_like: lambda array, dtype=None: full_like(array, 0, dtype),
    np.ones_like: lambda array, dtype=None: full_like(array, 1, dtype),
    np.count_nonzero: lambda array, axis=None: total(astype(array, bool), axis, np.intp),
}
"""Maps each numpy function that can be compiled to a handler that records a call of it.

The compiler calls the handler in place of the function while it traces a model's step function.
"""

METHODS: dict[str, Builder] = {
    "copy": lambda array: cast(array, array.dtype),
    "astype": astype,
    "clip": clip,
    "sum": total,
    "mean": mean,
    "any": partial(_logical_reduction, np.logical_or),
    "all": partial(_logical_reduction, np.logical_and),
}
"""Maps the name of each ndarray method that can be compiled to a handler that records a call.

The handler for `a.sum(axis)` also serves `np.sum(a, axis)`, because numpy calls the method.
"""
