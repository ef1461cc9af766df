"""The graph of array operations that a traced step function has asked for, not yet computed.

A `Node` stands for one array whose values never change. Assigning to part of an array makes a new
node. Views are not nodes: each edge of the graph has an `IndexMap` that says which cells it reads.

    a[1:] = a[:-1] + 0.5          PIECES ──► add ──[:-1]──► INPUT a
                                    │         └──────────► INPUT 0.5
                                    └────────────────────► INPUT a

Every number is an input, so a parameter's value or the generation does not change the graph's
*form*: its operations, shapes, dtypes and edges. `flatten` gives that form as a hashable `Graph`,
under which its loops and its machine code are cached.
"""

import itertools
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.models.compiled.planning.index_map import IndexMap, Shape

DType = np.dtype[Any]

COMPILED_DTYPES = frozenset(map(np.dtype, "?bBhHiIqQfd"))
"""The dtypes that can be compiled: bool, all the integers, float32 and float64."""
MOST_AXES = 3


class Unsupported(Exception):
    """One operation cannot be compiled, so numpy must do it.

    Any message is shown to the user after the operation's name, as in "roll with no axis".
    """


class CannotTrace(BaseException):
    """A step function cannot be traced, so all of it must run in numpy.

    A user's `except Exception` does not catch this. The message is a clause that is shown to the
    user after "because", in which "it" is the step function.
    """


class OutOfRange(CannotTrace):
    """A kernel met a value for which it cannot give numpy's answer, such as a bad index."""


class NodeKind(Enum):
    """The kinds of node in the graph of traced array operations, other than ufuncs."""

    INPUT = auto()
    """An input to the graph of operations: an array whose values are already in memory."""
    WHERE = auto()
    """The operation `np.where(condition, a, b)`."""
    PIECES = auto()
    """A traced operation that assembles an array from its operands, each of which fills a region.

    Where regions overlap, the first wins. Assignment, `roll`, `pad`, `concatenate`, `astype` and
    `zeros` are all traced as this operation.
    """
    GATHER = auto()
    """Fancy indexing: the first operand, indexed by the others, an integer array for each axis."""
    DRAW = auto()
    """The operation `rng.random(shape)`, which makes an array of uniform random numbers.

    Its operands are the four 64-bit words of the state of numpy's PCG64 generator.
    """


class Read(NamedTuple):
    """The cells that a traced operation takes from one operand, and the dtype it casts them to."""

    cells: IndexMap
    dtype: DType


class Operation(NamedTuple):
    """One traced array operation: its function, shape and dtype, but not its operands' identity."""

    function: np.ufunc | NodeKind
    shape: Shape
    dtype: DType
    reads: tuple[Read, ...] = ()
    regions: tuple[IndexMap, ...] = ()
    """For an operation such as `np.concatenate`, the slice of the result that each argument fills.

    It is empty unless the operation's kind is `NodeKind.PIECES`.
    """
    is_slow: bool = False
    """Whether this operation is a ufunc that takes more than a few instructions, such as `exp`."""


_serial_numbers = itertools.count()


class Node:
    """One array in the graph of traced operations. It is *pending* until `array` has its values."""

    __slots__ = "array", "operands", "operation", "serial_number"

    def __init__(self, operation: Operation, operands: Sequence["Node"] = ()) -> None:
        self.operation, self.operands = operation, operands
        self.array: NDArray[Any] | None = None
        self.serial_number = next(_serial_numbers)

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Node":
        """Return an input node for the traced graph that holds `array`.

        The array must not change while the node is in use.
        """
        node = cls(_input(array.shape, array.dtype))
        node.array = array
        return node

    def set_result(self, array: NDArray[Any]) -> None:
        """Store the computed values of this lazily evaluated array, and forget how it was made.

        It becomes a leaf of the expression graph, which later operations simply read from memory.
        """
        self.operation, self.operands, self.array = _input(array.shape, array.dtype), (), array


@lru_cache(maxsize=256)
def _input(shape: Shape, dtype: DType) -> Operation:
    return Operation(NodeKind.INPUT, shape, dtype)


class Graph(NamedTuple):
    """The array operations of a user's step function, in order, without the arrays' contents."""

    operations: tuple[Operation, ...]
    operands: tuple[tuple[int, ...], ...]
    outputs: tuple[int, ...]


def flatten(outputs: Sequence[Node]) -> tuple[Graph, list[Node]]:
    """Return the `Graph` of array operations that computes `outputs`, and a list of its nodes.

    The `Graph` refers to each node by its index in that list.
    """
    found, waiting = set(outputs), list(outputs)
    while waiting:
        for operand in waiting.pop().operands:
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    nodes = sorted(found, key=lambda node: node.serial_number)
    number_of = {node: number for number, node in enumerate(nodes)}.__getitem__
    operations = tuple([node.operation for node in nodes])
    operands = tuple([tuple(map(number_of, node.operands)) for node in nodes])
    return Graph(operations, operands, tuple(map(number_of, outputs))), nodes
