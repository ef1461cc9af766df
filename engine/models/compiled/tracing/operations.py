"""Adds basic array operations to the traced graph, with the dtypes and shapes numpy would give.

Each function returns its result as an `Operand`, and computes nothing. For a case that it does not
cover it raises `Unsupported`, or the error that numpy's own checks give. Either way the caller then
leaves the operation to numpy.

A step repeats its operations in every generation, so the commonest `Operation`s are cached.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lifescope.engine.models.compiled.planning import ufuncs
from lifescope.engine.models.compiled.planning.graph import (
    COMPILED_DTYPES,
    MOST_AXES,
    DType,
    Node,
    NodeKind,
    Operation,
    Read,
    Unsupported,
)
from lifescope.engine.models.compiled.planning.index_map import IndexMap, Shape, whole

_MOST_ASSIGNED_STEP = 4  # Assigning to `a[::k]` splits each loop into k loops.
_NOT_IN_C_ORDER = "of an array that is transposed or in Fortran order"


class Operand(NamedTuple):
    """An argument or result of an array operation, as the compiler records it from a step function.

    For `a[1:]`, `node` stands for the whole array `a`, and `cells` describes the slice `[1:]`.
    """

    node: Node
    cells: IndexMap
    is_in_c_order: bool = True
    """Whether this array would be in C order if the step function ran in plain numpy."""

    @classmethod
    def of(cls, node: Node) -> "Operand":
        return cls(node, whole(node.operation.shape))

    @property
    def shape(self) -> Shape:
        return self.cells.shape

    @property
    def dtype(self) -> DType:
        return self.node.operation.dtype

    def select(self, part: IndexMap) -> "Operand":
        return Operand(self.node, self.cells.select(part), self.is_in_c_order)

    def check_order(self) -> None:
        """Raise `Unsupported` if numpy would not put a copy of this operand in C order.

        Compiled results are always in C order, and the order decides how a later `sum` rounds.
        """
        if not self.is_in_c_order or self.cells.is_transposed:
            raise Unsupported(_NOT_IN_C_ORDER)


Value = Operand | int | float | np.generic
"""An argument of a traced operation. A Python number takes its dtype from the other arguments."""
_Form = tuple[IndexMap, DType, bool] | DType | type
"""What a traced operation needs to know of one argument to work out its dtypes and shape."""


def number(value: Any, dtype: DType) -> Operand:
    """Return a number as a 0-d array that compiled operations can read, cast as by assignment."""
    array = np.empty((), dtype)
    array[()] = value
    return Operand(Node.of(array), whole(()))


def elementwise(function: np.ufunc | NodeKind, *values: Value) -> Operand:
    """Record for compiling a call of a ufunc with one result, or of `np.where`.

    For `np.where`, pass `NodeKind.WHERE` as `function`.
    """
    operation = _elementwise(function, *map(_form_of, values))
    nodes = [
        (value if type(value) is Operand else number(value, read.dtype)).node
        for value, read in zip(values, operation.reads, strict=True)
    ]
    return Operand(Node(operation, nodes), whole(operation.shape))


def _form_of(value: Value) -> _Form:
    if type(value) is Operand:
        return value.cells, value.node.operation.dtype, value.is_in_c_order
    if type(value) is int or type(value) is float:
        return type(value)
    if isinstance(value, np.generic | int | float):  # This includes a bool and an `IntEnum`.
        return np.asarray(value).dtype
    raise Unsupported


@lru_cache(maxsize=4096)
def _elementwise(function: np.ufunc | NodeKind, *forms: _Form) -> Operation:
    """Return the graph operation for a ufunc or `np.where`.

    `forms` describes each argument's shape and dtype, as `_form_of` does.
    """
    kinds: list[Any] = [form[1] if type(form) is tuple else form for form in forms]
    if isinstance(function, np.ufunc):
        if function.nout != 1 or function.signature:
            raise Unsupported
        *dtypes, dtype = function.resolve_dtypes((*kinds, None))
        if is_slow := not ufuncs.is_instruction(function, tuple(dtypes)):
            ufuncs.inner_loop(function, tuple(dtypes))
    else:
        dtype = np.result_type(*(kind() if type(kind) is type else kind for kind in kinds[1:]))
        dtypes, is_slow = [np.dtype(bool), dtype, dtype], False

    views = [form[0] if type(form) is tuple else whole(()) for form in forms]
    shape = np.broadcast_shapes(*(view.shape for view in views))
    arrays = [(form[0], form[2]) for form in forms if type(form) is tuple]
    in_order = [
        view.shape for view, is_in_order in arrays if is_in_order and not view.is_transposed
    ]
    # Where its operands disagree about the order of the axes, numpy chooses C order.
    if len(in_order) < len(arrays) and shape not in in_order:
        raise Unsupported(_NOT_IN_C_ORDER)
    _check(shape, dtype, *dtypes, *(kind for kind in kinds if type(kind) is not type))
    reads = (Read(view.broadcast_to(shape), one) for view, one in zip(views, dtypes, strict=True))
    return Operation(function, shape, dtype, tuple(reads), is_slow=is_slow)


def _check(shape: Shape, *dtypes: DType) -> None:
    """Raise `Unsupported` unless an operation with this shape and these dtypes can be compiled."""
    for dtype in dtypes:
        if dtype not in COMPILED_DTYPES:
            raise Unsupported(f"in {dtype}")
    if len(shape) > MOST_AXES:
        raise Unsupported(f"in {len(shape)} dimensions")
    if not shape or min(shape) < 1:
        raise Unsupported


Piece = tuple[IndexMap, Operand]
"""A region of an array, and the values that fill it, which are broadcast to the region's shape."""


def pieces(shape: Shape, dtype: DType, parts: Sequence[Piece]) -> Operand:
    """Record for compiling an array that is assembled from parts, as `np.concatenate` makes one.

    Each part is a region of the array and the values that fill it. Where regions overlap, the first
    one wins.
    """
    forms = [(region, part.cells, part.node.operation.dtype) for region, part in parts]
    node = Node(_pieces(shape, dtype, *forms), [part.node for _, part in parts])
    return Operand(node, whole(shape))


@lru_cache(maxsize=4096)
def _pieces(shape: Shape, dtype: DType, *forms: tuple[IndexMap, IndexMap, DType]) -> Operation:
    _check(shape, dtype, *(form[2] for form in forms))
    regions = tuple(form[0] for form in forms)
    if any(abs(axis.step) > _MOST_ASSIGNED_STEP for region in regions for axis in region.axes):
        raise Unsupported(f"to a slice with a step above {_MOST_ASSIGNED_STEP}")
    if not all(region.size for region in regions):
        raise Unsupported
    reads = tuple(Read(cells.broadcast_to(region.shape), dtype) for region, cells, _ in forms)
    return Operation(NodeKind.PIECES, shape, dtype, reads, regions)


def cast(array: Operand, dtype: DType) -> Operand:
    """Record for compiling a copy of an array in C order, cast to `dtype`."""
    return pieces(array.shape, dtype, [(whole(array.shape), array)])


def assigned(array: Node, region: IndexMap, value: Value) -> Operand:
    """Return the array that `array` would become if `value` were assigned to a region of it."""
    shape, dtype = array.operation.shape, array.operation.dtype
    parts = [(region, value if type(value) is Operand else number(value, dtype))]
    if region.size < math.prod(shape):
        parts.append((whole(shape), Operand.of(array)))
    return pieces(shape, dtype, parts)


def gather(source: Node, indices: Sequence[Operand]) -> Operand:
    """Record `source[indices]` for compiling, where `indices` has integers for each axis."""
    shape = np.broadcast_shapes(*(index.shape for index in indices))
    dtype = source.operation.dtype
    _check(shape, dtype, *(index.dtype for index in indices))
    for index in indices:
        index.check_order()
        if index.dtype.kind not in "iu" or index.dtype == np.uint64:
            raise Unsupported
    reads = (
        Read(whole(source.operation.shape), dtype),
        *(Read(index.cells.broadcast_to(shape), index.dtype) for index in indices),
    )
    operands = [source, *(index.node for index in indices)]
    return Operand.of(Node(Operation(NodeKind.GATHER, shape, dtype, reads), operands))


def draw(shape: Shape, dtype: DType, generator_words: Sequence[int]) -> Operand:
    """Record for compiling a draw of an array of uniform random numbers in [0, 1)."""
    _check(shape, dtype)
    word = np.dtype(np.uint64)
    reads = (Read(IndexMap(shape, ()), word),) * len(generator_words)
    operands = [number(one, word).node for one in generator_words]
    return Operand.of(Node(Operation(NodeKind.DRAW, shape, dtype, reads), operands))


def are_equal(one: Node, other: Node, depth: int = 6) -> bool:
    """Return whether two graph nodes are known to be equal, as when `a > 0` is written twice."""
    if one is other or one.operation != other.operation or not depth:
        return one is other
    if one.array is not None and other.array is not None:
        return not one.array.shape and one.array.tobytes() == other.array.tobytes()
    pairs = zip(one.operands, other.operands, strict=True)
    return all(are_equal(*pair, depth - 1) for pair in pairs)
